package sim

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/workflow"
)

// controller does the I/O around release.Decide, as the package controller does. It looks only when an event or the verdict wakes it.
type controller struct {
	process
	w *world
	// writesLeft is how many more writes it makes before it crashes, or negative for no limit.
	writesLeft     int
	uid            string
	status, stored v1alpha1.AppGraphStatus
	changedAt      time.Time
	memory         release.Memory
	refreshes      []*process
	layout         *release.Layout
	layoutKey      string
}

func (w *world) startController() {
	c := &controller{process: process{clock: &w.clock}, w: w, writesLeft: -1}
	c.look, w.controller = c.reconcile, c
	w.apps.relist()
	w.projects.relist()
	w.graphs.relist()
	w.workflows.relist()
	w.plans.relist()
	for _, watchers := range []*[]*process{&w.apps.watchers, &w.projects.watchers, &w.graphs.watchers, &w.workflows.watchers, &w.plans.watchers} {
		*watchers = append(*watchers, &c.process)
	}
	c.wake()
}

func (c *controller) crash() {
	if c.dead {
		return
	}
	c.w.logf("the controller crashes")
	c.dead = true
	c.forget()
	for name, hosted := range c.w.executors {
		hosted.kill()
		delete(c.w.executors, name)
	}
	c.w.after(c.w.lag(15*time.Second), c.w.startController)
}

func (c *controller) forget() {
	c.uid = ""
	for _, refresh := range c.refreshes {
		refresh.dead = true
	}
}

// mayWrite counts a write, which is where the controller can be made to crash.
func (c *controller) mayWrite() bool {
	if c.writesLeft--; c.writesLeft == -1 {
		c.crash()
	}
	return !c.dead
}

func (c *controller) reconcile() {
	w := c.w
	for _, name := range sortedKeys(w.workflows.cached) {
		if wf := w.workflows.cached[name]; w.executors[name] == nil && !wf.Status.Fulfilled() && w.script.Steps == v1alpha1.StepsController {
			w.startExecutor(name, "", nil)
		}
	}
	appGraph := w.graphs.cached[graphName]
	if c.uid != string(appGraph.UID) {
		c.forget()
		c.uid, c.status, c.stored, c.memory, c.changedAt = string(appGraph.UID), appGraph.Status, appGraph.Status, release.Memory{}, time.Time{}
	}
	if cleared := appGraph.Status.Conditions == nil && appGraph == w.graphs.live[graphName]; cleared {
		c.stored = v1alpha1.AppGraphStatus{}
	}
	verdict := release.Decide(c.snapshot(appGraph), w.now)
	live := w.graphs.live[graphName]
	edited := live.UID != appGraph.UID || live.Generation != appGraph.Generation || w.projects.live[projectName] != w.projects.cached[projectName]
	if edited && verdict.ChangedApps() != nil {
		return
	}
	for _, effect := range verdict.Effects {
		if !c.apply(verdict, effect) {
			c.wakeIn(100 * time.Millisecond)
			return
		}
	}
	c.remember(verdict)
	if !verdict.Wake.IsZero() {
		c.wakeIn(verdict.Wake.Sub(w.now))
	}
	if due := c.changedAt.Add(600 * time.Millisecond); due.After(w.now) {
		c.wakeIn(due.Sub(w.now))
	} else if !c.changedAt.IsZero() && !c.store(c.status) {
		c.wakeIn(100 * time.Millisecond)
	}
}

func (c *controller) remember(verdict release.Verdict) {
	if c.status, c.memory = verdict.Status, verdict.Memory; c.changedAt.IsZero() && !reflect.DeepEqual(c.status, c.stored) {
		c.changedAt = c.w.now
	}
}

func (c *controller) snapshot(appGraph *v1alpha1.AppGraph) release.Snapshot {
	w := c.w
	in := ordering.Input{Sets: w.sets()}
	var key strings.Builder
	fmt.Fprint(&key, appGraph.UID, appGraph.Generation)
	for _, name := range sortedKeys(w.apps.cached) {
		app := w.apps.cached[name]
		in.Apps = append(in.Apps, ordering.App{Application: app})
		key.WriteString(name + app.Annotations[v1alpha1.AnnotationSyncWave] + app.Annotations[v1alpha1.AnnotationDependsOn] + strings.Join(app.Children(), "") + ";")
	}
	if key.String() != c.layoutKey {
		order, _ := ordering.NewOrder(in, release.Rules(appGraph)) // faults are marked on their nodes
		c.layout, c.layoutKey = release.NewLayout(order), key.String()
	}
	snapshot := release.Snapshot{
		AppGraph: appGraph, Status: c.status, Stored: c.stored, Memory: c.memory, Layout: c.layout, NumbersTaken: w.restoredAfter, Apps: w.apps.cached, Runs: map[int64]*release.Run{},
		Project: func(*argoapi.Application) *argoapi.AppProject { return w.projects.cached[projectName] },
	}
	workflows, needsParts := maps.Clone(w.workflows.cached), release.NeedsParts(c.status)
	for number := range release.HeldRuns(c.status) {
		if name := release.RunName(graphName, number); workflows[name] == nil {
			set(workflows, name, w.workflows.live[name])
		}
	}
	for _, wf := range workflows {
		number := release.RunNumber(wf)
		if wf.Labels[v1alpha1.LabelGraphUID] != c.uid {
			snapshot.NumbersTaken = max(snapshot.NumbersTaken, number)
			continue
		}
		if snapshot.Runs[number] = release.NewRun(wf, appGraph.Spec, w.now); needsParts(number, wf.Status.Fulfilled()) {
			c.readParts(snapshot.Runs[number], wf)
		}
	}
	return snapshot
}

func (c *controller) readParts(run *release.Run, wf *wfv1.Workflow) {
	w, hosted := c.w, cmp.Or(c.w.executors[wf.Name], &executorRun{})
	if w.tasksOf[wf] == nil {
		w.tasksOf[wf] = workflow.TasksAt(wf, wf.Status.Nodes)
	}
	tasks, plan := workflow.Advance(wf, w.tasksOf[wf], hosted.endings), w.plans.cached[wf.Name]
	for _, task := range tasks {
		if plan == nil || task.Phase.FailedOrError() && task.Gate == "" && plan.EndedAs(task.App) == release.Done {
			plan = w.plans.live[wf.Name]
		}
	}
	if run.Useless = plan == nil; run.Useless {
		return
	}
	run.PlanID, run.Parts = plan.ID, release.Parts(wf, tasks, plan)
	for app, ticket := range hosted.tickets {
		part := run.Parts[app]
		part.Target.Ticket, part.Target.Cleared = ticket.asked, ticket.cleared
		run.Parts[app] = part
	}
}

// apply reports whether the next effect may follow.
func (c *controller) apply(verdict release.Verdict, effect release.Effect) bool {
	w := c.w
	if !c.mayWrite() {
		return false
	}
	switch effect := effect.(type) {
	case release.Clear:
		c.clear(effect)
		return true
	case release.Withdraw:
		w.logf("run %d: withdraws %v", effect.Run, effect.Reasons)
		w.editPlan(release.RunName(graphName, effect.Run), func(plan *release.Plan) {
			for app, why := range effect.Reasons {
				plan.Withdraw(app, why)
			}
		})
		return true
	case release.Store:
		if !c.store(verdict.Status) {
			return false
		}
	}
	c.remember(verdict)
	switch effect := effect.(type) {
	case release.Submit:
		return c.submit(effect)
	case release.BeginRefresh:
		c.refreshes = append(c.refreshes, w.startPlanning(effect.Survey.Apps, func(plan *release.Plan) {
			c.memory = c.memory.Planned(effect.ID, plan)
			c.wake()
		}))
	case release.Prune:
		if w.patchApp(effect.App, func(app *argoapi.Application) { app.Operation, app.Status.OperationState = effect.Operation, nil }) == nil {
			return false
		}
		w.logf("%s prunes %v", effect.App.Name, effect.Operation.Sync.Resources)
		w.operationBegan(effect.App.Name, "", effect.Operation)
	case release.Restore:
		if w.patchApp(effect.App, func(app *argoapi.Application) { app.Operation, app.Status.OperationState = effect.Operation, nil }) == nil {
			return false
		}
		w.logf("%s is restored at %s", effect.App.Name, effect.Operation.Sync.Revision)
		w.operationBegan(effect.App.Name, "", effect.Operation)
	case release.CloseGates:
		for _, node := range sortedKeys(effect.Nodes) {
			w.endGate(release.RunName(graphName, effect.Run), node, wfv1.NodeFailed)
		}
	case release.DeleteRun:
		if name := release.RunName(graphName, effect.Run); w.workflows.live[name] != nil {
			w.deleteWorkflow(name)
		}
	}
	return true
}

func (c *controller) clear(effect release.Clear) {
	name := release.RunName(graphName, effect.Run)
	hosted := c.w.executors[name]
	if hosted == nil {
		if plan := c.w.plans.live[name]; plan != nil && plan.Apps[effect.App].Cleared != effect.Ticket {
			c.w.editPlan(name, func(plan *release.Plan) { plan.Clear(effect.App, effect.Ticket) })
		}
		return
	}
	hosted.tickets[effect.App] = tickets{hosted.tickets[effect.App].asked, effect.Ticket}
	for _, task := range sortedKeys(hosted.working) {
		hosted.working[task].wake()
	}
}

func (c *controller) submit(effect release.Submit) bool {
	name := effect.Workflow.Name
	if c.w.workflows.live[name] != nil {
		return false
	}
	// The finalizer of a deleted AppGraph comes after its last round, and deletes what that has submitted.
	if string(c.w.graphs.live[graphName].UID) != c.uid {
		return false
	}
	c.w.logf("%s is submitted for %v", name, sortedKeys(effect.Plan.Apps))
	delete(c.w.executors, name)
	if c.w.submit(effect.Workflow); !c.mayWrite() {
		return false
	}
	c.w.plans.put(name, effect.Plan)
	return true
}

func (c *controller) store(status v1alpha1.AppGraphStatus) bool {
	if reflect.DeepEqual(status, c.stored) {
		c.changedAt = time.Time{}
		return true
	}
	if !c.mayWrite() {
		return false
	}
	live := c.w.graphs.live[graphName]
	if string(live.UID) != c.uid || c.stored.Conditions != nil && (live.Status.Conditions == nil || live.Status.LastRun != c.stored.LastRun) {
		c.forget()
		return false
	}
	c.w.editGraph(func(appGraph *v1alpha1.AppGraph) { appGraph.Status = status })
	c.w.statusStored(c.stored, status)
	c.stored, c.changedAt = status, time.Time{}
	return true
}
