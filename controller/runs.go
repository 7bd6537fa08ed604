package controller

import (
	"context"
	"errors"
	"fmt"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/release"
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
	if !p.withoutEngine {
		if err := p.Cached.List(ctx, namesakes, client.MatchingLabels{v1alpha1.LabelGraph: p.graph.Name}); err != nil {
			return err
		}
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
	for _, run := range snapshot.State.Runs() {
		number := run.Number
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
	wasNotTaken := known.Workflow != nil && known.Workflow.UID == "" && cached == nil
	if wasNotTaken || known.Workflow != nil && cached != nil && version(known.Workflow) >= version(cached) {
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
			return view, ignoreAbsence(err)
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

// ignoreAbsence is for a Workflow that does not exist, or whose kind does not.
func ignoreAbsence(err error) error {
	if meta.IsNoMatchError(err) {
		return nil
	}
	return client.IgnoreNotFound(err)
}

func (p *pass) writeWorkflows(ctx context.Context, result release.Result) (failures error) {
	for _, wf := range result.Runs.Submit {
		p.submit(ctx, wf)
	}
	for _, wf := range result.Runs.Stop {
		failures = errors.Join(failures, client.IgnoreNotFound(runs.Shutdown(ctx, p.Direct, wf)))
	}
	for _, write := range result.Runs.Nodes {
		// The Workflow that overtook this one's copy brings another pass.
		if err := runs.WriteNodes(ctx, p.Direct, write.Workflow, write.Nodes, write.Changed); !jsonpatch.Overtaken(err) {
			failures = errors.Join(failures, client.IgnoreNotFound(err))
		}
	}
	return failures
}

// submit keeps a Workflow that the API server does not take, as its run goes on without it.
func (p *pass) submit(ctx context.Context, wf *wfv1.Workflow) {
	number := model.Number(wf, v1alpha1.LabelRun)
	before := p.memory.read[number]
	delete(p.memory.read, number)
	err := client.IgnoreAlreadyExists(runs.Submit(ctx, p.Direct, wf.DeepCopy(), p.graph.Spec.Workflow.ByReference))
	if err == nil {
		log.FromContext(ctx).Info("submitted a run", "workflow", wf.Name)
		return
	}
	view := model.RunView{Workflow: wf, Recorded: workflow.TasksAt(wf, nil), TriedAt: p.Now()}
	if isRefusal(err) {
		view.Broken = fmt.Sprintf("is in a run that could not be submitted: %v", err)
	} else {
		view.Unsubmitted = err.Error()
	}
	p.memory.read[number] = view
	if before.Unsubmitted == "" {
		p.Events.Eventf(p.graph, corev1.EventTypeWarning, "SubmitFailed", "Workflow %s: %v", wf.Name, err)
	}
	p.Wake(client.ObjectKeyFromObject(p.graph))
}
