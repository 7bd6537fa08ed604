package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/packed"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
)

// recordFor bounds the write of a step's outcome, which may come after its deadline.
const recordFor = 5 * time.Second

// Outcome is how a step ended.
type Outcome struct {
	// Verb is Done, Fail or Superseded.
	Verb logic.Verb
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

// ErrHalted ends a step whose Workflow may start no sync. It is no outcome: the step can be run again.
var ErrHalted = errors.New("the workflow may start no sync")

// ErrNeedsTime ends a step whose time has gone to a person or to a hook. It is no
// outcome: the step is run again with a new deadline, and its sync goes on meanwhile.
var ErrNeedsTime = errors.New("has waited for a person or a hook, so its deadline starts again")

// Run carries a step out, reporting each new thing that it does or waits for.
// Reaching the deadline of ctx fails the step and stops its sync, unless a hook is running. If ctx is
// cancelled instead, the sync goes on for a restarted step to adopt, and Run returns the error.
func (c Cluster) Run(ctx context.Context, step *logic.Step, store PlanStore, report func(Progress)) (Outcome, error) {
	return Environment{Cluster: c, Report: report}.run(ctx, step, store)
}

func (env Environment) run(ctx context.Context, step *logic.Step, store PlanStore) (Outcome, error) {
	run := &stepRun{Environment: env, step: step, store: store, last: logic.Decision{Message: "could not be read"}}
	err := env.Cluster.follow(ctx, step.App, func(h *handle) (bool, error) { return run.advance(ctx, h) }, slices.Concat(step.Lineage, namedNeeds(step))...)
	if errors.Is(err, context.Canceled) || errors.Is(err, ErrHalted) {
		return Outcome{}, err
	}
	ctx = context.WithoutCancel(ctx)
	outcome := Outcome{run.last.Verb, step.App + " " + run.last.Message}
	stopped := (*interrupted)(nil)
	switch {
	case errors.As(err, &stopped) && step.OutlastsDeadline() && env.Restarts:
		return Outcome{}, fmt.Errorf("%s %w", step.App, ErrNeedsTime)
	case errors.As(err, &stopped):
		outcome = Outcome{logic.Fail, "timed out: " + outcome.Message + run.cause(ctx)}
		ending := run.terminate(ctx)
		if errors.Is(ending, errHookRuns) && env.Restarts {
			return Outcome{}, fmt.Errorf("%s %w", step.App, ErrNeedsTime)
		}
		if err := errors.Join(stopped.trouble, ending); err != nil {
			outcome.Message += fmt.Sprintf(" (%v)", err)
		}
	case err != nil:
		outcome = Outcome{logic.Fail, fmt.Sprintf("%s: %v", step.App, err)}
	case outcome.Verb == logic.Superseded:
		outcome.Message = workflow.SupersededPrefix + outcome.Message
	case outcome.Verb == logic.Fail:
		outcome.Message += run.cause(ctx)
	}
	if err := run.record(ctx, outcome); err != nil {
		env.Report(Progress{Message: step.App + ": could not note the outcome in the plan: " + err.Error()})
	}
	outcome.Message = argoapi.OneLine(outcome.Message)
	if run.unchecked != "" {
		outcome.Message += " (warning: " + run.unchecked + ")"
	}
	return outcome, nil
}

func namedNeeds(step *logic.Step) []string {
	if slices.Contains(step.Needs, logic.NeedsInPlan) {
		return nil
	}
	return step.Needs
}

type stepRun struct {
	Environment
	step  *logic.Step
	store PlanStore
	plan  *logic.Plan
	last  logic.Decision
	// unchecked is what the step could not check before its sync.
	unchecked string
}

// cause is a clause to add to the last message, where an app's health is behind that.
func (r *stepRun) cause(ctx context.Context) string {
	if r.last.Unhealthy == "" || r.Diagnose == nil {
		return ""
	}
	return r.Diagnose(ctx, r.last.Unhealthy)
}

func (r *stepRun) view(ctx context.Context, h *handle) (logic.View, error) {
	plan, err := r.store.Load(ctx)
	if err != nil {
		return logic.View{}, err
	}
	r.plan = plan
	if slices.Contains(r.step.Needs, logic.NeedsInPlan) {
		lists, err := packed.Unpack(plan.Needs)
		if err != nil {
			return logic.View{}, apierrors.NewBadRequest(err.Error())
		}
		r.step.Needs = lists.Of(r.step.App)
	}
	view := logic.View{Plan: plan, Apps: map[string]*argoapi.Application{h.id: h.app}}
	// Once the sync is ours, no other app bears on it.
	if !r.step.Owns(view) {
		for _, id := range slices.Concat(r.step.Lineage, r.step.Needs) {
			if view.Apps[id], err = r.Cluster.App(ctx, id); err != nil {
				return logic.View{}, err
			}
		}
		// What a parent has applied must already show in its child.
		if r.step.Lineage != nil {
			if err := h.read(ctx); err != nil {
				return logic.View{}, err
			}
			view.Apps[h.id] = h.app
		}
	}
	if r.step.NeedsProject(view) {
		view.Project, err = r.Cluster.Project(ctx, h.app)
	}
	view.Now = time.Now()
	return view, err
}

func (r *stepRun) advance(ctx context.Context, h *handle) (finished bool, err error) {
	if h.app != nil && h.app.HasArmedProbe() {
		if err := h.patch(ctx, h.app.DisarmPatch()); err != nil {
			return false, err
		}
	}
	view, err := r.view(ctx, h)
	if err != nil {
		return false, err
	}
	var decision logic.Decision
	decision, *r.step = r.step.Move(view)
	if decision, err = r.unlessForbidden(ctx, view, decision); err != nil {
		return false, err
	}
	switch decision.Verb {
	case logic.Refresh:
		if err = h.patch(ctx, h.app.RefreshPatch(false)); err == nil {
			r.step.Asked()
		}
	case logic.Fix:
		err = r.store.Update(ctx, func(plan *logic.Plan) { plan.Fix(h.app) })
	case logic.Start:
		if err = r.start(ctx, h, decision.Operation); errors.Is(err, ErrHalted) {
			return true, err
		}
		r.unchecked = view.Project.Unchecked
	case logic.Probe:
		err = h.patch(ctx, h.app.StartPatch(decision.Operation))
	case logic.Terminate:
		err = h.patch(ctx, h.app.TerminatePatch())
	case logic.Idle:
	case logic.Done, logic.Fail, logic.Superseded:
		if r.last = decision; decision.Verb == logic.Done && view.Plan.Apps[h.id].LowerWave {
			h.markVerified(ctx)
		}
		return true, nil
	}
	if err == nil {
		if decision.Message != r.last.Message {
			r.Report(Progress{h.id + " " + argoapi.OneLine(decision.Message), h.app != nil && h.app.LastOperation().Pending()})
		}
		r.last = decision
	}
	return false, err
}

// unlessForbidden asks the AppGraphs just before a sync, as one may have been suspended or resumed since the plan.
func (r *stepRun) unlessForbidden(ctx context.Context, view logic.View, decision logic.Decision) (logic.Decision, error) {
	makesWayForSync := decision.Verb == logic.Terminate && !r.step.Owns(view)
	if view.Plan.IgnoresGates || decision.Verb != logic.Start && !makesWayForSync {
		return decision, nil
	}
	id := r.step.App
	claims, err := r.Cluster.Claims(ctx, map[string]*argoapi.Application{id: view.Apps[id]})
	if forbidden := claims[id].Forbidden; forbidden != "" {
		return logic.Decision{Verb: logic.Fail, Message: forbidden}, nil
	}
	return decision, err
}

func (r *stepRun) start(ctx context.Context, h *handle, operation *argoapi.Operation) error {
	if r.MayStart != nil {
		if err := r.MayStart(ctx); err != nil {
			return err
		}
	}
	if err := h.patch(ctx, h.app.StartPatch(operation)); err != nil {
		return err
	}
	r.step.Started()
	return nil
}

// markVerified tells later runs that the app's last sync ended well. Without the mark they are only more careful.
func (h *handle) markVerified(ctx context.Context) {
	if last := h.app.NewestOperation(); last.Succeeded() && !last.IsProbe() && !last.Verified() && h.app.Status.Health.Status == argoapi.Healthy {
		_ = h.patch(ctx, verifiedPatch(last))
	}
}

var errHookRuns = errors.New("its sync goes on, as a hook is running")

// terminate keeps a sync from outliving its deadline, as retry.limit: -1 would.
func (r *stepRun) terminate(ctx context.Context) error {
	if r.plan == nil {
		return nil
	}
	isSpared := false
	err := r.Cluster.TerminateOwn(ctx, r.step.App, func(operation *argoapi.OperationState) bool {
		isSpared = r.plan.Started(operation) && !r.plan.MayEnd(operation)
		return r.plan.MayEnd(operation)
	})
	if isSpared {
		return errHookRuns
	}
	return err
}

// record tells others how the step ended: children wait for their parent, and maxFailures counts.
func (r *stepRun) record(ctx context.Context, outcome Outcome) error {
	if r.plan == nil || r.plan.EndedAs(r.step.App) == outcome.Verb {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, recordFor)
	defer cancel()
	return r.store.Update(ctx, func(plan *logic.Plan) { plan.End(r.step.App, outcome.Verb) })
}
