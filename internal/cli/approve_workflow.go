package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
	"github.com/syncdag/syncdag/templates"
)

// openGate is an approve gate that waits in a Workflow, and what it asks about.
type openGate struct {
	workflow *wfv1.Workflow
	task     workflow.Task
	offer    v1alpha1.Offer
}

// answerWorkflow is for a gate that no AppGraph's status shows, as in a generated workflow.
func (a *approver) answerWorkflow(ctx context.Context, workflows []wfv1.Workflow) error {
	gates, others, err := a.findGates(ctx, workflows)
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(gates), func(gate openGate) bool { return !review.Matches(gate.offer, a.revision, a.release) })
	switch {
	case len(named) > 0:
		gate, err := a.meantGate(ctx, named)
		if err != nil {
			return err
		}
		return a.answerGate(ctx, gate)
	case gates != nil && a.release != 0 && gates[0].offer.Release == 0:
		return badInput("only an AppGraph numbers its releases; use --revision")
	case gates != nil:
		asked := review.Describe(gates[len(gates)-1].offer)
		return fmt.Errorf("the gate of %s asks about %s, and not %s", a.app, asked, cmp.Or(a.revision, fmt.Sprint("release ", a.release)))
	case a.appGraph != nil && a.isNamed():
		_, err := review.Named(a.record, a.revision, a.release)
		return err
	case a.appGraph != nil:
		return fmt.Errorf("%s is not waiting for approval: %s", a.app, a.record.Sentence())
	case others != nil:
		return fmt.Errorf("%s is not waiting for approval; these are: %s", a.app, ordering.Some(others))
	}
	return fmt.Errorf("%s is not waiting for approval, nor is any other app", a.app)
}

// findGates returns the app's, the oldest Workflow's first, and the other apps that wait at one.
func (a *approver) findGates(ctx context.Context, workflows []wfv1.Workflow) (gates []openGate, others []string, err error) {
	for i := range workflows {
		wf := &workflows[i]
		tasks, err := workflow.Tasks(wf)
		if err != nil && slices.ContainsFunc(tasks, func(task workflow.Task) bool { return task.App == a.app }) {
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
			gates = append(gates, openGate{wf, task, review.InWorkflow(ctx, a.connected, wf, a.app)})
		}
	}
	return gates, others, nil
}

// meantGate takes the newest of those that ask about the same.
func (a *approver) meantGate(ctx context.Context, gates []openGate) (openGate, error) {
	if len(gates) == 1 || a.dryRun {
		return gates[len(gates)-1], nil
	}
	var offers []v1alpha1.Offer
	newest := map[string]openGate{}
	for _, gate := range gates {
		name := review.Describe(gate.offer)
		if name == "" {
			return openGate{}, fmt.Errorf("%s waits in several workflows, and the plan of %s cannot be read; `syncdag stop` those that you do not mean", a.app, gate.workflow.Name)
		}
		if _, isKnown := newest[name]; !isKnown {
			offers = append(offers, gate.offer)
		}
		newest[name] = gate
	}
	if len(offers) == 1 {
		return gates[len(gates)-1], nil
	}
	offer, err := a.which(ctx, a.app+" waits at its gate in several workflows", offers)
	return newest[review.Describe(offer)], err
}

func (a *approver) answerGate(ctx context.Context, gate openGate) error {
	a.showReview(ctx, gate.offer)
	if a.dryRun {
		a.endDryRun(gate.offer)
		return nil
	}
	ending := workflow.Ending{Phase: wfv1.NodeSucceeded, Message: a.signature(record.Signer(a.whoAmI(ctx).Username, false))}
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
