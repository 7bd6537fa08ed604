package sim

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// verbs are what a script can do. One that does not apply at the moment does nothing.
var verbs map[string]func(w *world, args []string)

func init() {
	verbs = map[string]func(w *world, args []string){
		"wait":   func(w *world, args []string) { w.pass(duration(args[0])) },
		"rest":   func(w *world, _ []string) { w.pass(150 * time.Second); w.noteStandings() },
		"settle": func(w *world, _ []string) { w.settle() },

		"commit": func(w *world, args []string) { w.commit(args, "") },
		"break":  func(w *world, args []string) { w.commit(args[:1], args[1]) },
		"revert": func(w *world, args []string) { w.revert(args[0]) },
		"respec": func(w *world, args []string) { w.respec(args[0]) },
		"add":    func(w *world, args []string) { w.addExtra(args[0]) },
		"move":   (*world).moveExtra,
		"drop":   (*world).moveExtra,
		"notice": (*world).notice,
		"drift":  func(w *world, args []string) { w.drift(args[0]) },

		"depend": func(w *world, args []string) {
			w.redeclare(args[0], func(app *App) { app.After = append(slices.Clone(app.After), args[1]) })
		},
		"undepend": func(w *world, args []string) {
			w.redeclare(args[0], func(app *App) {
				app.After = slices.DeleteFunc(slices.Clone(app.After), func(s string) bool { return s == args[1] })
			})
		},
		"wave":    func(w *world, args []string) { w.redeclare(args[0], func(app *App) { app.Wave = number(args[1]) }) },
		"before":  editing(func(app *appTruth, args []string) { app.Before = gateName(args[1]) }),
		"gate":    editing(func(app *appTruth, args []string) { app.Gate, app.owesGate = gateName(args[1]), false }),
		"exclude": editing(func(app *appTruth, _ []string) { app.excluded = true; app.loseRecord() }),
		"include": editing(func(app *appTruth, _ []string) { app.excluded = false }),
		"close":   func(w *world, args []string) { w.setWindow(args[0], true) },
		"open":    func(w *world, args []string) { w.setWindow(args[0], false) },

		"run": func(w *world, args []string) { w.ask(v1alpha1.Request{Apps: ids(args)}) },
		"force": func(w *world, args []string) {
			w.ask(v1alpha1.Request{Apps: ids(args), IgnoreDependencies: true, Reason: "hotfix"})
		},
		"rollback":        (*world).rollBack,
		"retry":           (*world).retry,
		"stop":            (*world).stop,
		"suspend":         func(w *world, args []string) { w.suspend(args, true) },
		"resume":          func(w *world, args []string) { w.suspend(args, false) },
		"approve":         func(w *world, args []string) { w.answerGates(append(args, "")[0], wfv1.NodeSucceeded) },
		"reject":          func(w *world, args []string) { w.answerGates(args[0], wfv1.NodeFailed) },
		"approve-earlier": (*world).approveEarlier,
		"handsync":        (*world).syncByHand,

		"crash":        (*world).crash,
		"clear-status": (*world).clearStatus,
		"restore":      (*world).restore,
		"delete-run":   (*world).deleteRun,
		"deafen":       func(w *world, args []string) { w.deafen(duration(args[0])) },
		"fake-success": func(w *world, args []string) { w.fakeSuccess(args[0]) },

		"release":   func(w *world, _ []string) { w.release() },
		"evict":     func(w *world, _ []string) { w.replaceExecutors(true) },
		"take-over": func(w *world, _ []string) { w.replaceExecutors(false) },
		"pause":     func(w *world, _ []string) { w.pause(true) },
		"unpause":   func(w *world, _ []string) { w.pause(false) },
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(text string) int             { return must(strconv.Atoi(text)) }
func duration(text string) time.Duration { return must(time.ParseDuration(text)) }

func gateName(word string) string {
	if word == "none" {
		return ""
	}
	return word
}

func ids(names []string) (qualified []string) {
	for _, name := range names {
		qualified = append(qualified, id(name))
	}
	return qualified
}

func (w *world) orAll(names []string) []string {
	if len(names) == 0 {
		for _, app := range w.script.Apps {
			names = append(slices.Clone(names), app.Name)
		}
	}
	return names
}

func (w *world) push(change func(contents map[string]content)) {
	contents := maps.Clone(w.git[w.git.head()])
	change(contents)
	w.git, w.extras = append(w.git, contents), append(w.extras, maps.Clone(w.extras[w.git.head()]))
	w.logf("commit %d: %v", w.git.head(), contents)
}

func (w *world) commit(names []string, flaw string) {
	w.push(func(contents map[string]content) {
		for _, name := range w.orAll(names) {
			contents[name] = content{len(w.git), contents[name].spec, flaw}
		}
	})
}

func (w *world) revert(name string) {
	if earlier := w.git[w.git[w.git.head()][name].version-1][name]; earlier.version > 0 {
		w.truth.app(name).pinnedByHand = false
		w.push(func(contents map[string]content) {
			contents[name] = content{earlier.version, contents[name].spec, earlier.flaw}
		})
	}
}

// respec changes a child's Application in its parent's manifests, and the child's own in the same commit.
func (w *world) respec(name string) {
	if parent := w.truth.app(name).Parent; parent != "" {
		w.push(func(contents map[string]content) {
			contents[name], contents[parent] = content{version: len(w.git), spec: len(w.git)}, content{version: len(w.git), spec: contents[parent].spec}
		})
	}
}

func (w *world) notice(names []string) {
	for _, name := range w.orAll(names) {
		if w.argoCD[name] != nil {
			w.editApp(name, askToRefresh)
		}
	}
}

func (w *world) drift(name string) {
	if a := w.argoCD[name]; a != nil && a.workload.version > 0 {
		a.change(workload{a.workload.content, a.workload.health, true})
	}
}

func (w *world) redeclare(name string, change func(*App)) {
	declared := &w.truth.app(name).App
	change(declared)
	if w.truth.reordered(); w.argoCD[name] != nil {
		w.editApp(name, func(app *argoapi.Application) { declareOrder(app, *declared) })
	}
}

// editing makes a verb that changes the AppGraph's spec.
func editing(change func(app *appTruth, args []string)) func(*world, []string) {
	return func(w *world, args []string) {
		change(w.truth.app(args[0]), args)
		w.truth.reordered()
		w.declareGraph()
	}
}

func (w *world) setWindow(name string, closed bool) {
	w.truth.app(name).closed = closed
	w.truth.disturbed()
	w.declareWindows()
}

// ask waits for the last request's answer, as the command line does.
func (w *world) ask(request v1alpha1.Request) {
	if w.request != nil || !w.script.hasAppGraph() {
		return
	}
	request.ID, w.request = w.nextVersion(), &request
	if request.Resume {
		w.truth.resumed(request.Apps)
	}
	w.editGraph(func(appGraph *v1alpha1.AppGraph) {
		appGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: string(must(json.Marshal(request)))}
	})
}

func (w *world) commitsBack(count string) string {
	return strconv.Itoa(max(w.git.head()-number(count), 1))
}

func (w *world) rollBack(args []string) {
	revision := args[1]
	if revision != "missing" {
		revision = w.commitsBack(revision)
	}
	w.ask(v1alpha1.Request{Apps: ids(args[:1]), Revisions: []string{revision}})
}

func (w *world) retry([]string) {
	var failed []string
	for _, record := range w.graphs.live[graphName].Status.Apps {
		if record.State == v1alpha1.StateFailed {
			failed = append(failed, record.Name)
		}
	}
	if failed != nil {
		w.ask(v1alpha1.Request{Apps: failed})
	}
}

func (w *world) stop([]string) {
	for _, name := range w.unfinished() {
		w.truth.stopped(name)
		for _, app := range w.stillToSync(name) {
			w.truth.app(app).stoppedIn = name
		}
		w.editWorkflow(name, func(wf *wfv1.Workflow) { wf.Spec.Shutdown = wfv1.ShutdownStrategyStop })
		w.cancelSyncs(name)
	}
}

// stillToSync are the apps that a run has yet to sync to the newest commit, and that no other run may be about to take over.
func (w *world) stillToSync(run string) (names []string) {
	plan := w.plans.live[run]
	if plan == nil || !w.script.hasAppGraph() {
		return nil
	}
	// What follows a step that has not passed is no longer in the run.
	if someHaveLeft := len(plan.Failed)+len(plan.Superseded) > 0; someHaveLeft || w.workflows.live[run].CreationTimestamp.Time.Before(w.actedAt) {
		return nil
	}
	for _, app := range w.truth.present.apps {
		target := plan.Apps[id(app.Name)]
		forNewestCommit := target.Ancestry != "" && target.Withdrawn == "" && slices.Equal(target.Revisions, []string{strconv.Itoa(w.git.head())})
		if forNewestCommit && !app.syncing && app.version != w.git[w.git.head()][app.Name].version {
			names = append(names, app.Name)
		}
	}
	return names
}

func (w *world) suspend(names []string, suspended bool) {
	if len(names) == 0 {
		w.truth.present.suspended = suspended
	} else if w.truth.app(names[0]).suspended = suspended; !suspended {
		w.ask(v1alpha1.Request{Apps: ids(names), Resume: true})
	}
	w.truth.disturbed()
	w.declareGraph()
}

// answerGates ends the approve gates of an app, or with "" of all.
func (w *world) answerGates(name string, phase wfv1.NodePhase) {
	for _, run := range w.unfinished() {
		wf := w.workflows.live[run]
		for _, task := range workflow.TasksAt(wf, wf.Status.Nodes) {
			if task.Gate == templates.Approve && task.Phase == wfv1.NodeRunning && (name == "" || task.App == id(name)) {
				w.logf("%s: the gate %s is answered: %s", run, task.Name, phase)
				w.truth.gateAnswered(task.NodeID, run, phase == wfv1.NodeSucceeded)
				if plan := w.plans.live[run]; plan != nil && phase == wfv1.NodeSucceeded && plan.Apps[task.App].Revisions != nil {
					_, app := argoapi.SplitID(task.App)
					w.truth.commitApproved(app, plan.Apps[task.App].Revisions[0])
				}
				w.endGate(run, task.NodeID, phase)
			}
		}
	}
}

// approveEarlier approves the oldest revision that the status offers, for the first app that has one.
func (w *world) approveEarlier([]string) {
	if w.request != nil || !w.script.hasAppGraph() {
		return
	}
	for _, record := range w.graphs.live[graphName].Status.Apps {
		if record.Approval != nil && len(record.Approval.Offers) > 0 {
			_, name := argoapi.SplitID(record.Name)
			w.logf("%s is approved at %v", name, record.Approval.Offers[0].Revisions)
			w.truth.commitApproved(name, record.Approval.Offers[0].Revisions[0])
			w.ask(v1alpha1.Request{Apps: []string{record.Name}, Approve: record.Approval.Offers[0].Revisions})
			return
		}
	}
}

func (w *world) endGate(run, nodeID string, phase wfv1.NodePhase) {
	if wf := w.workflows.live[run]; wf != nil && wf.Status.Nodes[nodeID].Phase == wfv1.NodeRunning {
		w.editWorkflow(run, func(wf *wfv1.Workflow) {
			node := wf.Status.Nodes[nodeID]
			node.Phase, node.FinishedAt = phase, *w.timestamp()
			wf.Status.Nodes[nodeID] = node
		})
	}
}

// syncByHand names the commit, as Argo CD's API server does.
func (w *world) syncByHand(args []string) {
	if live := w.apps.live[id(args[0])]; live != nil && !live.LastOperation().InFlight() {
		operation := &argoapi.Operation{Sync: argoapi.SyncOperation{Revision: w.commitsBack(args[1])}, InitiatedBy: argoapi.Initiator{Username: "admin"}}
		compared, _ := w.git.resolve(live.Status.Sync.Revision)
		w.truth.handSyncBegan(args[0], number(operation.Sync.Revision), compared)
		// A resume that has not returned yet may take effect before this sync or after it.
		if w.request != nil && w.request.Resume {
			w.truth.resumed(w.request.Apps)
		}
		w.editApp(args[0], func(app *argoapi.Application) { app.Operation, app.Status.OperationState = operation, nil })
	}
}

// crash kills the controller now, or just before its n-th write from now.
func (w *world) crash(args []string) {
	if w.truth.disturbed(); number(args[0]) == 0 {
		w.controller.crash()
	}
	w.controller.writesLeft = number(args[0]) - 1
}

func (w *world) clearStatus([]string) {
	w.truth.statusLost()
	w.editGraph(func(appGraph *v1alpha1.AppGraph) { appGraph.Status = v1alpha1.AppGraphStatus{} })
}

// restore deletes the AppGraph with its runs, and creates it again with no status.
func (w *world) restore([]string) {
	w.truth.statusLost()
	for _, name := range sortedKeys(w.workflows.live) {
		w.deleteWorkflow(name)
	}
	w.request, w.restoredAfter = nil, w.submitted
	w.createGraph()
}

func (w *world) deleteRun([]string) {
	if names := w.unfinished(); len(names) > 0 {
		w.truth.disturbed()
		w.deleteWorkflow(names[0])
	}
}

func (w *world) deafen(duration time.Duration) {
	w.deafUntil = latest(w.deafUntil, w.now.Add(duration))
	w.truth.deafened(w.deafUntil)
}

// fakeSuccess marks the node of an executor's step as succeeded, as a person can with `argo node set` and `argo resume`.
func (w *world) fakeSuccess(name string) {
	for _, run := range w.unfinished() {
		if wf := w.workflows.live[run]; wf.Status.Nodes[wf.NodeID(run+"."+name)].Outputs != nil {
			w.truth.refusedByPerson = true
			w.endGate(run, wf.NodeID(run+"."+name), wfv1.NodeSucceeded)
		}
	}
}

// release generates a workflow and submits it, unless one is under way.
func (w *world) release() {
	if len(w.unfinished()) > 0 {
		return
	}
	in := ordering.Input{Sets: w.sets()}
	for _, declared := range w.truth.present.apps {
		app := newApplication(declared.App, 0)
		in.Apps = append(in.Apps, ordering.App{Application: app, Parent: map[bool]string{true: id(declared.Parent)}[declared.Parent != ""]})
	}
	rules := ordering.Rules{Spec: w.spec()}
	order, faults := ordering.NewOrder(in, rules)
	if faults.Err() != nil {
		return
	}
	wf, _ := must(workflow.Write(order, workflow.Options{Rules: rules})).Objects[0].(*wfv1.Workflow)
	wf.Name = release.RunName("release", w.submitted+1)
	if w.submit(wf); w.script.Steps == v1alpha1.StepsLocal {
		w.startRunner(wf.Name, func(bool, string) {})
	}
}

// replaceExecutors starts a second executor for each Workflow, once the first is dead or beside it.
func (w *world) replaceExecutors(evict bool) {
	for _, name := range w.unfinished() {
		first := w.executors[name]
		if first == nil || first.dead {
			continue
		}
		delay := time.Duration(0)
		if evict {
			first.kill()
			delay = w.script.Engine + w.lag(10*time.Second)
		}
		w.after(delay, func() { w.startRunner(name, first.exit) })
	}
}

func (w *world) pause(suspended bool) {
	for _, name := range w.unfinished() {
		w.truth.paused(name, suspended)
		w.editWorkflow(name, func(wf *wfv1.Workflow) { wf.Spec.Suspend = ptr.To(suspended) })
	}
}
