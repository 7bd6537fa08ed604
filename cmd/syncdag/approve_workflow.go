package main

import (
	"context"
	"fmt"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/jsonpatch"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/review"
	"github.com/syncdag/syncdag/internal/runs"
	"github.com/syncdag/syncdag/internal/step"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// openGate is an approve gate that waits in a Workflow, and the revisions that it asks about.
type openGate struct {
	workflow  *wfv1.Workflow
	task      workflow.Task
	revisions []string
}

// answerWorkflow is for a gate that no AppGraph's status shows, as in a generated workflow.
func (a *approver) answerWorkflow(ctx context.Context, workflows []wfv1.Workflow) error {
	gate, others, err := a.findGate(ctx, workflows)
	switch {
	case err != nil:
		return err
	case gate != nil && a.release == 0 && (a.revision == "" || review.Names(a.revision, gate.revisions)):
		return a.answerGate(ctx, gate)
	case a.appGraph != nil && (a.revision != "" || a.release != 0):
		_, err := review.Named(a.record, a.revision, a.release)
		return err
	case gate != nil && a.release != 0:
		return badInput("only an AppGraph numbers its releases; use --revision")
	case gate != nil:
		return fmt.Errorf("the gate of %s asks about %s, and not %s", a.app, argoapi.Short(gate.revisions), a.revision)
	case a.appGraph != nil:
		return fmt.Errorf("%s is not waiting for approval: %s", a.app, a.record.Sentence())
	case others != nil:
		return fmt.Errorf("%s is not waiting for approval; these are: %s", a.app, ordering.Some(others))
	}
	return fmt.Errorf("%s is not waiting for approval, nor is any other app", a.app)
}

// findGate takes the newest Workflow's: an older one's gate is for a revision that has been passed over.
func (a *approver) findGate(ctx context.Context, workflows []wfv1.Workflow) (gate *openGate, others []string, err error) {
	for i := range slices.Backward(workflows) {
		wf := &workflows[i]
		tasks, err := workflow.Tasks(wf)
		ownStep := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.App == a.app && task.Gate == "" })
		if err != nil && ownStep >= 0 {
			return nil, nil, fmt.Errorf("%s: %w", wf.Name, err)
		}
		for _, task := range tasks {
			if task.Gate != templates.Approve || !task.ForPerson || task.Phase != wfv1.NodeRunning {
				continue
			}
			// The library's gate in an AppGraph's run is answered by an Approval.
			if task.App != a.app || wf.Labels[v1alpha1.LabelGraphUID] != "" && task.EndsAhead() {
				others = append(others, task.App)
				continue
			}
			gate = &openGate{workflow: wf, task: task}
			// Approving needs no right to read plans.
			store := step.PlanConfigMap{Client: a.connected, Key: client.ObjectKey{Namespace: wf.Namespace, Name: tasks[max(ownStep, 0)].Plan}}
			if plan, err := store.Load(ctx); err == nil {
				gate.revisions = plan.Apps[a.app].Revisions
			}
			return gate, nil, nil
		}
	}
	return nil, others, nil
}

func (a *approver) answerGate(ctx context.Context, gate *openGate) error {
	a.showReview(ctx, v1alpha1.Offer{Revisions: gate.revisions})
	if a.dryRun {
		return nil
	}
	ending := workflow.Ending{Phase: wfv1.NodeSucceeded, Message: a.signature(model.Signer(a.whoAmI(ctx).Username, false))}
	if a.reject {
		ending.Phase = wfv1.NodeFailed
		if err := runs.ForbidRetries(ctx, a.connected, gate.workflow); err != nil {
			return err
		}
	}
	if err := runs.Complete(ctx, a.connected, gate.workflow, map[string]workflow.Ending{gate.task.NodeID: ending}); jsonpatch.Overtaken(err) {
		return fmt.Errorf("the gate may have just ended; try again: %w", err)
	} else if err != nil {
		return err
	}
	a.sayf("✔ %s in %s was %s", a.app, gate.workflow.Name, ending.Message)
	return nil
}
