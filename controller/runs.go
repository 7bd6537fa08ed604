package controller

import (
	"context"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// isRun leaves out the copies that `argo resubmit` makes, which have a run's labels but not its name.
func isRun(wf *wfv1.Workflow) bool {
	return wf.Labels[v1alpha1.LabelGraphUID] != "" && wf.Name == model.RunName(wf.Labels[v1alpha1.LabelGraph], model.Number(wf, v1alpha1.LabelRun))
}

func (p *pass) readRuns(ctx context.Context, snapshot *model.Snapshot) error {
	namesakes := &wfv1.WorkflowList{}
	if err := p.Cached.List(ctx, namesakes, client.MatchingLabels{v1alpha1.LabelGraph: p.graph.Name}); err != nil {
		return err
	}
	snapshot.Runs = map[int64]model.RunView{}
	for i := range namesakes.Items {
		wf := &namesakes.Items[i]
		number := model.Number(wf, v1alpha1.LabelRun)
		snapshot.RunsTaken, snapshot.ReleasesTaken = max(snapshot.RunsTaken, number), max(snapshot.ReleasesTaken, model.Number(wf, v1alpha1.LabelRelease))
		if isRun(wf) && p.owns(wf) && wf.DeletionTimestamp == nil {
			snapshot.Runs[number] = model.RunView{Workflow: wf}
		}
	}
	read := map[int64]model.RunView{}
	for _, number := range snapshot.OpenRuns() {
		view, err := p.readRun(ctx, number, snapshot.Runs[number].Workflow)
		if err != nil {
			return err
		}
		delete(snapshot.Runs, number)
		if view.Workflow != nil {
			snapshot.Runs[number], read[number] = view, view
		}
	}
	p.memory.read = read
	return nil
}

func (p *pass) owns(object client.Object) bool {
	return object.GetLabels()[v1alpha1.LabelGraphUID] == string(p.graph.UID)
}

// readRun returns no Workflow for a run that is lost.
func (p *pass) readRun(ctx context.Context, number int64, cached *wfv1.Workflow) (view model.RunView, err error) {
	known := p.memory.read[number]
	wasRefused := known.Workflow != nil && known.Workflow.UID == ""
	if wasRefused || known.Workflow != nil && cached != nil && version(known.Workflow) >= version(cached) {
		return known, nil
	}
	// The cache may not have a new run yet, and keeps little of a finished one.
	wf := cached
	if wf == nil || wf.Status.Fulfilled() {
		key := client.ObjectKey{Namespace: workflow.Namespace(p.graph.Spec), Name: model.RunName(p.graph.Name, number)}
		if cached != nil {
			key = client.ObjectKeyFromObject(cached)
		}
		wf = &wfv1.Workflow{}
		if err := p.Direct.Get(ctx, key, wf); err != nil || !p.owns(wf) || wf.DeletionTimestamp != nil {
			return view, client.IgnoreNotFound(err)
		}
	}
	if view.Workflow, err = runs.WithSpec(ctx, p.Direct, wf); err != nil {
		return model.RunView{}, err
	}
	nodes, unreadable := workflow.Nodes(view.Workflow)
	if unreadable != nil {
		view.Broken = "is in " + wf.Name + ", which cannot be followed: " + unreadable.Error()
	}
	view.Nodes, view.Recorded = nodes, workflow.TasksAt(view.Workflow, nodes)
	return view, nil
}
