package argocd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncdag/syncdag/internal/packed"
)

// recordFor bounds the write of a step's outcome, which may come after its deadline.
const recordFor = 5 * time.Second

// Outcome is how a step ended.
type Outcome struct {
	// Verb is Done, Fail or Superseded.
	Verb Verb
	// Message is one line that names the app.
	Message string
}

// Progress is something new that a step does or waits for.
type Progress struct {
	// Message is one line that names the app.
	Message string
	// Queued means that the app has a sync that Argo CD has yet to pick up.
	Queued bool
}

// SupersededPrefix starts the message of a step that left its app to something newer.
const SupersededPrefix = "superseded: "

// Run carries a step out, reporting each new thing that it does or waits for.
// Reaching the deadline of ctx fails the step and stops its sync. If ctx is
// cancelled instead, the sync goes on for a restarted step to adopt, and Run returns the error.
func (c Cluster) Run(ctx context.Context, step *Step, store PlanStore, report func(Progress)) (Outcome, error) {
	run := &stepRun{Cluster: c, step: step, store: store, report: report, last: decide(Idle, "could not be read")}
	err := c.follow(ctx, step.App, func(h *handle) (bool, error) { return run.advance(ctx, h) }, step.Lineage...)
	if errors.Is(err, context.Canceled) {
		return Outcome{}, err
	}
	ctx = context.WithoutCancel(ctx)
	outcome := Outcome{run.last.Verb, step.App + " " + run.last.Message}
	stopped := (*interrupted)(nil)
	switch {
	case errors.As(err, &stopped):
		outcome = Outcome{Fail, "timed out: " + outcome.Message}
		if err := errors.Join(stopped.trouble, run.terminate(ctx)); err != nil {
			outcome.Message += fmt.Sprintf(" (%v)", err)
		}
	case err != nil:
		outcome = Outcome{Fail, fmt.Sprintf("%s: %v", step.App, err)}
	case outcome.Verb == Superseded:
		outcome.Message = SupersededPrefix + outcome.Message
	}
	if err := run.record(ctx, outcome); err != nil {
		report(Progress{Message: step.App + ": could not note the outcome in the plan: " + err.Error()})
	}
	outcome.Message = OneLine(outcome.Message)
	if step.unchecked != "" {
		outcome.Message += " (warning: " + step.unchecked + ")"
	}
	return outcome, nil
}

// OneLine makes a message fit for a node or a status.
func OneLine(message string) string {
	const longest = 400
	runes := []rune(strings.Join(strings.Fields(message), " "))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(runes)
}

type stepRun struct {
	Cluster
	step   *Step
	store  PlanStore
	report func(Progress)
	plan   *Plan
	last   Decision
}

func (r *stepRun) view(ctx context.Context, h *handle) (View, error) {
	plan, err := r.store.Load(ctx)
	if err != nil {
		return View{}, err
	}
	r.plan = plan
	if slices.Contains(r.step.Needs, NeedsInPlan) {
		lists, err := packed.Unpack(plan.Needs)
		if err != nil {
			return View{}, apierrors.NewBadRequest(err.Error())
		}
		r.step.Needs = lists.Of(r.step.App)
	}
	view := View{Plan: plan, Apps: map[string]*Application{h.id: h.app}}
	// Once the sync is ours, nothing else bears on it.
	if !r.step.owns(view) {
		for _, id := range slices.Concat(r.step.Lineage, r.step.Needs) {
			if view.Apps[id], err = r.App(ctx, id); err != nil {
				return View{}, err
			}
		}
		// What a parent has applied must already show in its child.
		if r.step.Lineage != nil {
			if err := h.read(ctx); err != nil {
				return View{}, err
			}
			view.Apps[h.id] = h.app
		}
		if h.app != nil {
			view.Project, err = r.Project(ctx, h.app)
		}
	}
	view.Now = time.Now()
	return view, err
}

func (r *stepRun) advance(ctx context.Context, h *handle) (finished bool, err error) {
	view, err := r.view(ctx, h)
	if err != nil {
		return false, err
	}
	decision := r.step.Next(view)
	switch decision.Verb {
	case Refresh:
		if err = h.patch(ctx, h.app.refreshPatch(false)); err == nil {
			r.step.Asked(h.app)
		}
	case Fix:
		err = r.store.Update(ctx, func(plan *Plan) { plan.Fix(h.app) })
	case Start:
		if err = h.patch(ctx, h.app.startPatch(decision.Operation)); err == nil {
			r.step.sawOwn = true
		}
	case Terminate:
		err = h.patch(ctx, h.app.terminatePatch())
	case Idle:
	case Done, Fail, Superseded:
		r.last = decision
		return true, nil
	}
	if err == nil {
		if decision.Message != r.last.Message {
			r.report(Progress{r.step.App + " " + OneLine(decision.Message), h.app != nil && h.app.LastOperation().Pending()})
		}
		r.last = decision
	}
	return false, err
}

// terminate keeps a sync from outliving its deadline, as retry.limit: -1 would.
func (r *stepRun) terminate(ctx context.Context) error {
	if r.plan == nil {
		return nil
	}
	return r.TerminateOwn(ctx, r.step.App, func(operation *OperationState) bool {
		return operation.Run() == r.plan.ID || r.plan.follows(operation)
	})
}

// record tells the other steps of a failure: children wait for their parent, and maxFailures counts.
func (r *stepRun) record(ctx context.Context, outcome Outcome) error {
	if r.plan == nil || slices.Contains(r.plan.Failed, r.step.App) == (outcome.Verb == Fail) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recordFor)
	defer cancel()
	return r.store.Update(ctx, func(plan *Plan) {
		plan.Failed = slices.DeleteFunc(plan.Failed, func(id string) bool { return id == r.step.App })
		if outcome.Verb == Fail {
			plan.Fail(r.step.App)
		}
	})
}
