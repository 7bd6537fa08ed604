package sim

import (
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
)

// release generates a workflow and submits it, unless one is under way.
func (w *world) release() {
	if len(w.unfinished()) > 0 {
		return
	}
	in := ordering.Input{Sets: w.sets()}
	for _, declared := range w.truth.present.apps {
		app := w.newApplication(declared.App, 0)
		in.Apps = append(in.Apps, ordering.App{Application: app})
		if declared.Parent != "" {
			in.Apps[len(in.Apps)-1].Parent = id(declared.Parent)
		}
	}
	rules := ordering.Rules{Spec: w.spec()}
	order, faults := ordering.NewOrder(in, rules)
	if faults.Err() != nil {
		return
	}
	wf, _ := must(workflow.Write(order, workflow.Options{Rules: rules})).Objects[0].(*wfv1.Workflow)
	wf.Name = model.RunName("release", w.submitted+1)
	w.truth.workflowGenerated()
	w.submit(wf)
	if w.script.Steps == v1alpha1.StepsLocal {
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
