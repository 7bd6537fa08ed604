package sim

import (
	"maps"
	"strconv"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/executor"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
)

// executorRun does the I/O of one executor, as executor.Executor does. Its moves are the product's.
type executorRun struct {
	process
	w    *world
	name string
	// claimed is set once the cache shows the executor's own name.
	holder  string
	claimed bool
	record  executor.Record
	working map[string]*process
	endings map[string]workflow.Ending
	exit    func(succeeded bool, message string)
}

func (w *world) startExecutor(name, holder string, exit func(bool, string)) *executorRun {
	e := &executorRun{
		process: process{clock: &w.clock}, w: w, name: name, holder: holder, exit: exit,
		working: map[string]*process{}, endings: map[string]workflow.Ending{},
	}
	e.look, w.workflows.watchers, w.executors[name] = e.advance, append(w.workflows.watchers, &e.process), e
	e.wake()
	return e
}

// startRunner starts an executor outside the controller, which takes the Workflow over from any other.
func (w *world) startRunner(name string, exit func(bool, string)) {
	holder := strconv.Itoa(w.version)
	w.editWorkflow(name, func(wf *wfv1.Workflow) {
		metav1.SetMetaDataAnnotation(&wf.ObjectMeta, v1alpha1.AnnotationExecutor, holder)
	})
	w.startExecutor(name, holder, exit)
}

func (e *executorRun) kill() {
	e.dead = true
	for _, running := range e.working {
		running.dead = true
	}
}

func (e *executorRun) mayStart() bool {
	wf := e.w.workflows.live[e.name]
	return wf != nil && executor.MayStart(wf, e.holder, e.w.now)
}

func (e *executorRun) advance() {
	wf := e.w.workflows.cached[e.name]
	holds := wf != nil && wf.Annotations[v1alpha1.AnnotationExecutor] == e.holder
	if e.claimed = e.claimed || holds; !e.claimed {
		return
	}
	if holds && workflow.Stopped(wf) {
		e.w.cancelSyncs(e.name)
	}
	if !holds || wf.Status.Fulfilled() {
		e.kill()
		return
	}
	if e.record.Workflow != wf {
		e.record, _ = executor.Read(wf) // the nodes are never offloaded
	}
	moves := executor.Next(e.record, graph.SetOf(sortedKeys(e.working)...), e.endings, e.w.now)
	for _, name := range moves.Cancel {
		e.working[name].dead = true
		delete(e.working, name)
	}
	for _, start := range moves.Start {
		e.begin(start.Task)
	}
	switch {
	case len(moves.Write) > 0:
		if unchanged := e.w.workflows.live[e.name] == wf; unchanged {
			e.w.editWorkflow(e.name, func(wf *wfv1.Workflow) { maps.Copy(wf.Status.Nodes, moves.Write) })
		}
	case moves.Finished:
		e.kill()
		e.exit(!moves.Failed, "the executor ended")
	case !moves.Wake.IsZero():
		e.wakeIn(moves.Wake.Sub(e.w.now))
	}
}

func (e *executorRun) begin(task workflow.Task) {
	started := e.w.now
	e.working[task.Name] = e.w.startStep(e.record.Workflow, task.Step, workflow.Inputs(e.record.Workflow, e.record.Nodes, task), e, func(outcome step.Outcome, halted bool) {
		if delete(e.working, task.Name); halted {
			e.wakeIn(time.Second)
			return
		}
		e.endings[task.Name] = executor.EndingOf(outcome, started, e.w.now)
		e.wake()
	})
}

// cancelSyncs does what runs.CancelSyncs does.
func (w *world) cancelSyncs(name string) {
	plan := w.plans.live[name]
	if plan == nil || w.cancelled[name] {
		return
	}
	w.cancelled[name] = true
	w.editPlan(name, (*logic.Plan).Stop)
	for _, app := range sortedKeys(plan.Apps) {
		w.terminate(app, func(operation *argoapi.OperationState) bool { return operation.Run() == plan.ID })
	}
}
