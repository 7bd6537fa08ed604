package sim

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

const (
	graphName   = "g"
	projectName = "default"
)

// Result is how a script went.
type Result struct {
	// Violation has no Rule where all went well.
	Violation Violation
	// Edges counts, for each sync, the apps directly before it.
	Edges int
	Tally Tally
	// Rests holds where the apps stood at each "rest" and "settle".
	Rests []map[string]Standing
	// SyncsBeforeSettling counts each app's successful full syncs up to the end of the script.
	SyncsBeforeSettling map[string]int
	// Outline is short, and Log is only kept by Trace.
	Outline, Log []string
}

// Standing is the commit that an app's workload comes from, and the app's state if it is selected.
type Standing struct {
	Version int
	State   v1alpha1.State
	Gate    string
}

type world struct {
	clock
	api
	script Script
	git    history
	// liveExtras are those in the cluster.
	liveExtras owners
	// truth holds what people have declared, and judges what happens.
	truth *truth
	// argoCD is by the name of the Application. deployments, placed and overrides are by that of the workload.
	argoCD      map[string]*argoApp
	deployments map[string]*deployment
	placed      map[string]placement
	overrides   map[string]override
	// folders are all that sources have had.
	folders []string
	// keepsOldNames means that the dependents of a renamed child go on naming its former Application.
	keepsOldNames bool
	// appliedGates are those of the commit that the AppGraph was last applied from.
	appliedGates map[string]committedGates
	engines      map[string]*engine
	executors    map[string]*executorRun
	controller   *controllerRun
	cancelled    map[string]bool
	schemas      fieldSchemas
	// calledDone holds each app whose step a person has marked as succeeded, with the UID of that Workflow.
	calledDone map[string]string
	// deafUntil is when watches deliver events again.
	deafUntil time.Time
	request   *v1alpha1.Request
	// refusedAt is when a person has stopped a ring, or rejected a ring or an app, until it is seen released.
	refusedAt map[string]time.Time
	submitted int64
	began     time.Time
	logs      bool
	outline   outline
	result    Result
}

// Run plays a script, and then stops all faults and checks that everything converges.
func Run(script Script) Result { return play(script, false) }

// Trace is Run with a log.
func Trace(script Script) Result { return play(script, true) }

func play(script Script, logs bool) Result {
	w := &world{
		script: script, logs: logs, git: history{emptyCommit()}, liveExtras: owners{}, began: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC),
		argoCD: map[string]*argoApp{}, engines: map[string]*engine{}, executors: map[string]*executorRun{}, cancelled: map[string]bool{}, calledDone: map[string]string{},
	}
	w.schemas, w.refusedAt = fieldSchemas{}, map[string]time.Time{}
	w.deployments, w.placed, w.overrides, w.folders = map[string]*deployment{}, map[string]placement{}, map[string]override{}, []string{""}
	w.clock = clock{now: w.began, random: rand.New(rand.NewPCG(script.Seed, 0))}
	w.truth = newTruth(script, &w.now, &w.git)
	w.api = api{
		apps: newKind[argoapi.Application](w), projects: newKind[argoapi.AppProject](w), graphs: newKind[v1alpha1.AppGraph](w),
		workflows: newKind[wfv1.Workflow](w), plans: newKind[logic.Plan](w), approvals: newKind[v1alpha1.Approval](w), specs: newKind[v1alpha1.EarlierSpec](w),
	}
	w.apps.trim = trimmed
	w.setUp()
	for _, action := range script.Actions {
		w.act(action)
	}
	w.result.SyncsBeforeSettling = maps.Clone(w.truth.syncs)
	w.act(Action{"settle"})
	w.result.Violation, w.result.Edges, w.result.Tally = w.truth.violation, w.truth.edges, w.truth.tally
	w.result.Outline = w.outline.lines
	return w.result
}

// setUp has auto-sync deploy held apps first, as they are before `syncdag init`.
func (w *world) setUp() {
	for _, app := range w.script.Apps {
		w.overrideGates(app)
	}
	w.commit(nil, "")
	w.declareWindows()
	for _, app := range w.childrenOf("") {
		w.createApp(app, 0)
	}
	w.after(time.Minute, w.poll)
	if !w.script.hasAppGraph() {
		return
	}
	for w.script.Held && (w.truth.undeployed() != "" || w.now.Sub(w.began) < time.Minute) {
		w.pass(time.Minute)
	}
	w.createGraph()
	w.startController()
	if w.script.Held {
		w.pass(10 * time.Second)
	}
	w.truth.adopted()
}

func (w *world) act(action Action) {
	if !w.failed() {
		w.logf("> %v", action)
		w.outline.action(action)
		w.truth.noteAction(action[0])
		verbs[action[0]](w, action[1:])
		w.truth.remember()
	}
}

func (w *world) failed() bool { return w.truth.violation.Rule != "" }

func (w *world) logf(format string, args ...any) {
	if w.logs {
		w.result.Log = append(w.result.Log, fmt.Sprintf("%8.3f ", w.now.Sub(w.began).Seconds())+fmt.Sprintf(format, args...))
	}
}

// lookEvery is how often the checker looks for what is overdue.
const lookEvery = 5 * time.Second

func (w *world) pass(duration time.Duration) {
	for end := w.now.Add(duration); w.now.Before(end) && !w.failed(); {
		next := model.Earliest(end, w.now.Add(lookEvery))
		for running := true; running && !w.failed(); {
			running = w.step(next)
		}
		if w.controller != nil {
			w.truth.look(w.comparisonOf)
		}
	}
}

func (w *world) childrenOf(parent string) (children []App) {
	for i := range w.truth.present.apps {
		if app := &w.truth.present.apps[i]; app.Parent == parent {
			children = append(children, app.App)
		}
	}
	return children
}

func (w *world) sets() (sets []ordering.Set) {
	if slices.ContainsFunc(w.script.Apps, func(app App) bool { return app.Set != "" }) {
		set := &argoapi.ApplicationSet{}
		set.Namespace, set.Name, set.Status.Conditions = namespace, "fleet", []argoapi.SetCondition{{Type: "ResourcesUpToDate", Status: "True"}}
		sets = append(sets, ordering.Set{ApplicationSet: set, Expanded: true})
	}
	return sets
}

// statusStored reads what the controller has written, as the command line and people do.
func (w *world) statusStored(before, status v1alpha1.AppGraphStatus) {
	w.outline.status(status)
	if answer := status.Answer; w.request != nil && answer != nil && answer.ID == w.request.ID {
		w.logf("the answer is %s", must(json.Marshal(answer)))
		if w.request.Stop {
			w.stopAnswered(answer.Stopped, before)
		}
		w.truth.rollbackAnswered(promisedRollbacks(*w.request, *answer))
		w.truth.answered(answer.Refused != "")
		w.request = nil
		w.editGraph(func(appGraph *v1alpha1.AppGraph) { appGraph.Annotations = nil })
	}
	for _, record := range status.Apps {
		old := ptr.Deref(before.Record(record.Name), v1alpha1.AppStatus{})
		if old.Sentence() != record.Sentence() || old.State != record.State || !slices.Equal(old.Revisions, record.Revisions) {
			w.logf("status: %s %v: %s", record.State, record.Revisions, record.Sentence())
			w.checkRecord(record)
			w.forgetRefusal(record)
		}
	}
}

// checkRecord has the checker compare what a record claims with the truth.
func (w *world) checkRecord(record v1alpha1.AppStatus) {
	switch name := nameOf(record.Name); {
	case record.Name != w.id(name) || w.truth.app(name).isRemoved():
	case record.State == v1alpha1.StateReleased && record.Message == "" && record.Revisions != nil:
		w.truth.checkCalledReleased(name, commitIn(record.Revisions))
	case record.RolledBack:
		w.truth.checkCalledRolledBack(name)
	}
}

func (w *world) unfinished() []string {
	return slices.DeleteFunc(sortedKeys(w.workflows.live), func(name string) bool { return w.workflows.live[name].Status.Fulfilled() })
}

func (w *world) records() []v1alpha1.AppStatus {
	return ptr.Deref(w.graphs.live[graphName], v1alpha1.AppGraph{}).Status.Apps
}

func nameOf(id string) string {
	if ring, isRing := strings.CutPrefix(id, v1alpha1.RingPrefix); isRing {
		return ring
	}
	_, name := argoapi.SplitID(id)
	return workloadOf(name)
}

func (w *world) noteStandings() {
	standings := map[string]Standing{}
	for _, app := range w.truth.present.apps {
		standings[app.Name] = Standing{Version: app.version}
	}
	for _, record := range w.records() {
		if name := nameOf(record.Name); record.Name == w.id(name) || v1alpha1.IsRing(record.Name) {
			standings[name] = Standing{standings[name].Version, record.State, record.Gate}
		}
	}
	w.result.Rests = append(w.result.Rests, standings)
}
