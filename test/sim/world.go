package sim

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/workflow"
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
	// Rests holds where the apps stood at each "rest" and "settle".
	Rests []map[string]Standing
	// SyncsBeforeSettling counts each app's successful full syncs up to the end of the script.
	SyncsBeforeSettling map[string]int
	Log                 []string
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
	// extras holds those of each commit, and liveExtras those in the cluster.
	extras     []owners
	liveExtras owners
	// truth holds what people have declared, and judges what happens.
	truth      *truth
	argoCD     map[string]*argoApp
	engines    map[string]*engine
	executors  map[string]*executorRun
	controller *controller
	cancelled  map[string]bool
	tasksOf    map[*wfv1.Workflow][]workflow.Task
	// deafUntil is when watches deliver events again.
	deafUntil time.Time
	request   *v1alpha1.Request
	// submitted counts Workflows. Those after a restore are numbered from restoredAfter, so that names tell them apart.
	submitted, restoredAfter int64
	// actedAt is the time of the last verb that may give a reason for another run.
	began, actedAt time.Time
	result         Result
}

// Run plays a script, and then stops all faults and checks that everything converges.
func Run(script Script) Result {
	w := &world{
		script: script, git: history{{}}, extras: []owners{{}}, liveExtras: owners{}, began: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), argoCD: map[string]*argoApp{}, engines: map[string]*engine{},
		executors: map[string]*executorRun{}, cancelled: map[string]bool{}, tasksOf: map[*wfv1.Workflow][]workflow.Task{},
	}
	w.clock = clock{now: w.began, random: rand.New(rand.NewPCG(script.Seed, 0))}
	w.truth = newTruth(script.Apps, &w.now, &w.git)
	w.api = api{
		apps: newKind[argoapi.Application](w), projects: newKind[argoapi.AppProject](w), graphs: newKind[v1alpha1.AppGraph](w),
		workflows: newKind[wfv1.Workflow](w), plans: newKind[release.Plan](w),
	}
	w.commit(nil, "")
	for _, app := range script.Apps {
		if app.Parent == "" {
			w.createApp(app, 0)
		}
	}
	w.declareWindows()
	if w.after(time.Minute, w.poll); script.hasAppGraph() {
		w.createGraph()
		w.startController()
	}
	for _, action := range script.Actions {
		w.act(action)
	}
	w.result.SyncsBeforeSettling = maps.Clone(w.truth.syncs)
	w.act(Action{"settle"})
	w.result.Violation, w.result.Edges = w.truth.violation, w.truth.edges
	return w.result
}

// changesNoIntent are the verbs that give no reason for another run.
var changesNoIntent = []string{"wait", "rest", "notice", "crash", "deafen", "stop"}

func (w *world) act(action Action) {
	if !w.failed() {
		w.logf("> %v", action)
		if !slices.Contains(changesNoIntent, action[0]) {
			w.truth.peopleActed()
			w.actedAt = w.now
		}
		verbs[action[0]](w, action[1:])
		w.truth.remember()
	}
}

func (w *world) failed() bool { return w.truth.violation.Rule != "" }

func (w *world) logf(format string, args ...any) {
	w.result.Log = append(w.result.Log, fmt.Sprintf("%8.3f ", w.now.Sub(w.began).Seconds())+fmt.Sprintf(format, args...))
}

func (w *world) pass(duration time.Duration) {
	end := w.now.Add(duration)
	for running := true; running && !w.failed(); {
		running = w.step(end)
	}
	for _, app := range w.script.Apps {
		if live := w.apps.live[id(app.Name)]; live != nil && w.script.hasAppGraph() {
			compared, _ := w.git.resolve(live.Status.Sync.Revision)
			w.truth.checkNotIdle(app.Name, compared)
		}
	}
}

func (w *world) childrenOf(parent string) (children []App) {
	for _, app := range w.truth.present.apps {
		if app.Parent == parent {
			children = append(children, app.App)
		}
	}
	return children
}

func (w *world) sets() (sets []ordering.Set) {
	if slices.ContainsFunc(w.script.Apps, func(app App) bool { return app.Set != "" }) {
		set := &argoapi.ApplicationSet{}
		set.Namespace, set.Name = namespace, "fleet"
		sets = append(sets, ordering.Set{ApplicationSet: set, Expanded: true})
	}
	return sets
}

func gate(name string) []v1alpha1.TemplateCall {
	return map[string][]v1alpha1.TemplateCall{"approve": {{Template: "approve"}}, "smoke": {{WorkflowTemplate: "checks", Template: "smoke"}}}[name]
}

// spec is the AppGraph that people have declared.
func (w *world) spec() v1alpha1.AppGraphSpec {
	spec := v1alpha1.AppGraphSpec{Steps: w.script.Steps, RunHistory: 3, Suspend: w.truth.present.suspended, NewAppDelay: ptr.To[v1alpha1.Duration]("0s")}
	spec.Workflow.Inline, spec.Timeout, spec.Grace = true, ptr.To[v1alpha1.Duration]("90s"), ptr.To[v1alpha1.Duration]("5s")
	for _, app := range w.truth.present.apps {
		named := v1alpha1.AppSelector{Names: []string{app.Name}}
		spec.Overrides = append(spec.Overrides, v1alpha1.Override{Apps: named, Policy: v1alpha1.Policy{Before: gate(app.Before), After: gate(app.Gate)}})
		if app.excluded {
			spec.Exclude = append(spec.Exclude, named)
		}
		if app.suspended {
			spec.SuspendedApps = append(spec.SuspendedApps, app.Name)
		}
	}
	return spec
}

func (w *world) createGraph() {
	appGraph := &v1alpha1.AppGraph{Spec: w.spec()}
	appGraph.Namespace, appGraph.Name, appGraph.UID, appGraph.Generation = namespace, graphName, types.UID("graph"+w.nextVersion()), 1
	w.graphs.put(graphName, appGraph)
}

func (w *world) declareGraph() {
	w.editGraph(func(appGraph *v1alpha1.AppGraph) {
		appGraph.Spec, appGraph.Generation = w.spec(), appGraph.Generation+1
	})
}

func (w *world) declareWindows() {
	project := &argoapi.AppProject{}
	for _, app := range w.truth.present.apps {
		if app.closed {
			project.Spec.SyncWindows = append(project.Spec.SyncWindows, argoapi.Window{Kind: "deny", Schedule: "* * * * *", Duration: "1h", Applications: []string{app.Name}})
		}
	}
	w.projects.put(projectName, project)
}

// statusStored reads what the controller has written, as the command line and people do.
func (w *world) statusStored(before, status v1alpha1.AppGraphStatus) {
	if answer := status.Answer; w.request != nil && answer != nil && answer.ID == w.request.ID {
		w.truth.answered(*w.request, release.RunName(graphName, answer.Run))
		w.request = nil
		w.editGraph(func(appGraph *v1alpha1.AppGraph) { appGraph.Annotations = nil })
	}
	for _, record := range status.Apps {
		if !slices.ContainsFunc(before.Apps, func(old v1alpha1.AppStatus) bool {
			return old.Sentence() == record.Sentence() && old.State == record.State && slices.Equal(old.Revisions, record.Revisions)
		}) {
			w.logf("status: %s %v: %s", record.State, record.Revisions, record.Sentence())
			w.truth.checkRecord(record)
		}
	}
}

func (w *world) unfinished() (names []string) {
	return slices.DeleteFunc(sortedKeys(w.workflows.live), func(name string) bool { return w.workflows.live[name].Status.Fulfilled() })
}

func (w *world) noteStandings() {
	standings := map[string]Standing{}
	for _, app := range w.truth.present.apps {
		standings[app.Name] = Standing{Version: app.version}
	}
	for _, record := range ptr.Deref(w.graphs.live[graphName], v1alpha1.AppGraph{}).Status.Apps {
		_, name := argoapi.SplitID(record.Name)
		standings[name] = Standing{standings[name].Version, record.State, record.Gate}
	}
	w.result.Rests = append(w.result.Rests, standings)
}

// convergeWithin bounds a release of all apps with pods and gates on a slow engine, after a step has run into its deadline.
const convergeWithin = 30 * time.Minute

// settle ends all faults, has people do what only they can, and waits for everything to be released.
func (w *world) settle() {
	w.mend()
	released := false
	for end := w.now.Add(convergeWithin); !released && !w.failed() && w.now.Before(end); w.pass(5 * time.Second) {
		w.answerGates("", wfv1.NodeSucceeded)
		if released = w.truth.unreleased()+w.strayExtra() == "" && len(w.unfinished()) == 0; !w.script.hasAppGraph() {
			if !released {
				w.release()
			}
			continue
		}
		status := w.graphs.live[graphName].Status
		released = released && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady)
		w.helpApps(status)
	}
	if !released {
		w.truth.report("convergence", "%s; unfinished: %v", w.truth.unreleased()+w.strayExtra(), w.unfinished())
	}
	w.noteStandings()
}

// mend takes away all that rightly keeps an app from being released.
func (w *world) mend() {
	if w.controller != nil {
		w.controller.writesLeft = -1
	}
	var flawed []string
	present := &w.truth.present
	for i := range present.apps {
		app := &present.apps[i]
		if app.excluded, app.suspended, app.closed = false, false, false; w.git[w.git.head()][app.Name].flaw != "" {
			flawed = append(flawed, app.Name)
		}
	}
	if present.suspended = false; present.hasCycle() {
		for _, app := range w.script.Apps {
			w.redeclare(app.Name, func(app *App) { app.After = nil })
		}
	}
	w.truth.reordered()
	w.declareGraph()
	w.declareWindows()
	verbs["unpause"](w, nil)
	// A sync that has lost its step and its series is nobody's, and only a person may end it.
	for _, app := range present.apps {
		if app.recordLost || w.truth.refusedByPerson {
			w.terminate(id(app.Name), func(*argoapi.OperationState) bool { return w.argoCD[app.Name].hangs })
		}
	}
	if flawed != nil {
		w.commit(flawed, "")
	}
	w.notice(nil)
}

// helpApps resumes and retries only those apps for which a person has given the controller a reason to wait.
func (w *world) helpApps(status v1alpha1.AppGraphStatus) {
	var failed []string
	for _, record := range status.Apps {
		_, name := argoapi.SplitID(record.Name)
		switch app := w.truth.app(name); {
		case record.State == v1alpha1.StateSuspended && app.mayBeRolledBack():
			verbs["resume"](w, []string{name})
		case record.State == v1alpha1.StateFailed && (app.syncedBack || w.truth.refusedByPerson):
			failed = append(failed, name)
		}
	}
	// They are asked for together, as one may wait for another.
	if failed != nil {
		verbs["run"](w, failed)
	}
}
