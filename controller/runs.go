package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/runs"
	"github.com/syncdag/syncdag/internal/workflow"
)

// readRun is one version of a Workflow with its tasks.
type readRun struct {
	wf         *wfv1.Workflow
	tasks      []workflow.Task
	unreadable error
}

// runsOf leaves out the copies that `argo resubmit` makes, which have a run's labels but not its name.
func runsOf(ctx context.Context, reader client.Reader, appGraph *v1alpha1.AppGraph, options ...client.ListOption) (map[int64]*wfv1.Workflow, error) {
	list := &wfv1.WorkflowList{}
	err := reader.List(ctx, list, append(options, client.MatchingLabels{v1alpha1.LabelGraphUID: string(appGraph.UID)})...)
	workflows := map[int64]*wfv1.Workflow{}
	for i := range list.Items {
		if wf := &list.Items[i]; wf.Name == RunName(appGraph.Name, release.RunNumber(wf)) {
			workflows[release.RunNumber(wf)] = wf
		}
	}
	return workflows, err
}

func (p *pass) readRuns(ctx context.Context, snapshot *release.Snapshot) (err error) {
	if p.workflows, err = runsOf(ctx, p.cached, p.graph); err != nil {
		return err
	}
	held := release.HeldRuns(p.memory.status)
	maps.DeleteFunc(p.memory.rejected, func(number int64, _ *release.Run) bool { return !held[number] })
	snapshot.Runs = maps.Clone(p.memory.rejected)
	needsParts, read := release.NeedsParts(p.memory.status), map[int64]*readRun{}
	for number, wf := range p.workflows {
		if held[number] = needsParts(number, wf.Status.Fulfilled()); !held[number] {
			snapshot.Runs[number] = release.NewRun(wf, p.graph.Spec, p.began)
		}
	}
	for number, needed := range held {
		if !needed {
			continue
		}
		if read[number], err = p.readWorkflow(ctx, number); err != nil {
			return err
		} else if read[number] == nil {
			continue
		}
		if snapshot.Runs[number], err = p.describeRun(ctx, read[number]); err != nil {
			return err
		}
	}
	for number := range p.memory.read {
		if read[number] == nil {
			p.plans.forget(p.runKey(number))
		}
	}
	p.memory.read = read
	snapshot.NumbersTaken, err = p.numbersTaken(ctx)
	return err
}

func (p *pass) runKey(number int64) client.ObjectKey {
	if wf := p.workflows[number]; wf != nil {
		return client.ObjectKeyFromObject(wf)
	}
	return client.ObjectKey{Namespace: workflow.Namespace(p.graph.Spec), Name: RunName(p.graph.Name, number)}
}

// readWorkflow returns nil for a run that is lost.
func (p *pass) readWorkflow(ctx context.Context, number int64) (*readRun, error) {
	wf := p.workflows[number]
	if known := p.memory.read[number]; wf != nil && known != nil && known.wf.ResourceVersion == wf.ResourceVersion {
		return known, nil
	}
	// The cache may not have a new run yet, and keeps little of a finished one.
	if wf == nil || wf.Status.Fulfilled() {
		wf = &wfv1.Workflow{}
		if err := p.direct.Get(ctx, p.runKey(number), wf); err != nil || wf.Labels[v1alpha1.LabelGraphUID] != string(p.graph.UID) {
			return nil, client.IgnoreNotFound(err)
		}
		p.workflows[number] = wf
	}
	wf, err := runs.WithSpec(ctx, p.direct, wf)
	if err != nil || wf.DeletionTimestamp != nil {
		return nil, err
	}
	read := &readRun{wf: wf}
	read.tasks, read.unreadable = workflow.Tasks(wf)
	return read, nil
}

func (p *pass) describeRun(ctx context.Context, read *readRun) (*release.Run, error) {
	wf, store := read.wf, p.plan(client.ObjectKeyFromObject(read.wf))
	// Tickets are read before endings, so that each comes with the endings that let its step begin.
	tickets := p.executors.tickets(wf)
	tasks := workflow.Advance(wf, read.tasks, p.executors.endings(wf))
	plan, err := store.Load(ctx)
	// A step notes in the plan why it ended, which the cache may not have yet.
	if err == nil && slices.ContainsFunc(tasks, func(task workflow.Task) bool {
		return task.Phase.FailedOrError() && task.Gate == "" && plan.EndedAs(task.App) == release.Done
	}) {
		plan, err = store.PlanConfigMap.Load(ctx)
	}
	run := release.NewRun(wf, p.graph.Spec, time.Now())
	switch {
	case apierrors.IsNotFound(err) || run.Useless:
		if run.Useless = true; p.memory.rejected[release.RunNumber(wf)] != nil {
			run.Parts = p.memory.rejected[release.RunNumber(wf)].Parts
		}
		return run, nil
	case err != nil:
		return nil, err
	case read.unreadable != nil:
		run.Parts = release.FailedParts(plan, "is in "+wf.Name+", which cannot be followed: "+read.unreadable.Error(), true)
	default:
		run.Parts = release.Parts(wf, tasks, plan)
	}
	for id, ticket := range tickets {
		part := run.Parts[id]
		part.Target.Ticket, part.Target.Cleared = ticket.asked, ticket.cleared
		run.Parts[id] = part
	}
	run.PlanID = plan.ID
	return run, nil
}

// numbersTaken is the highest number among the runs of namesake AppGraphs.
func (p *pass) numbersTaken(ctx context.Context) (highest int64, err error) {
	namesakes := &wfv1.WorkflowList{}
	err = p.cached.List(ctx, namesakes, client.MatchingLabels{v1alpha1.LabelGraph: p.graph.Name})
	for i := range namesakes.Items {
		if wf := &namesakes.Items[i]; wf.Labels[v1alpha1.LabelGraphUID] != string(p.graph.UID) {
			highest = max(highest, release.RunNumber(wf))
		}
	}
	return highest, err
}
