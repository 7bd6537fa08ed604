package controller

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
)

const (
	// holdRetry is how soon a window that could not be written, or a policy that has failed its trial, is tried again.
	holdRetry = 2 * time.Second
	// trialLasts is how long a passed trial is trusted. It is also more than the API server takes to pick a new policy up.
	trialLasts = time.Minute
	// maxMarkings keeps a pass short. Each mark that is written brings another pass.
	maxMarkings = 50
)

// policyTrials is what dry runs have shown of the admission policy.
type policyTrials struct {
	nextAt time.Time
	// failingSince is zero while the last one has passed.
	failingSince time.Time
}

func (t policyTrials) after(passed bool, now time.Time) policyTrials {
	if passed {
		return policyTrials{nextAt: now.Add(trialLasts)}
	}
	if t.failingSince.IsZero() {
		t.failingSince = now
	}
	return policyTrials{now.Add(holdRetry), t.failingSince}
}

func (t policyTrials) state(now time.Time) hold.PolicyState {
	switch {
	case t.failingSince.IsZero():
		return hold.PolicyWorks
	case now.Sub(t.failingSince) < trialLasts:
		return hold.PolicyUnproven
	}
	return hold.PolicyMissing
}

func (p *pass) owner() string { return argoapi.ID(p.graph.Namespace, p.graph.Name) }

// planHold takes a nil order for an AppGraph that is refused.
func (p *pass) planHold(ctx context.Context, in ordering.Input, order *ordering.Order) (hold.Upkeep, error) {
	snapshot := hold.Snapshot{Input: in, Watched: p.options.AppNamespaces, AppGraph: p.graph, Status: p.memory.state.Status, Order: order}
	snapshot.Tenant = p.graph.Namespace != p.options.AppNamespaces[0]
	graphs, err := p.allGraphs(ctx)
	for i := range graphs {
		if other := &graphs[i]; other.UID != p.graph.UID && other.Namespace == p.graph.Namespace && other.Spec.Hold != nil {
			snapshot.OtherHolds = append(snapshot.OtherHolds, other.Status.Hold)
		}
	}
	return hold.Maintain(snapshot, p.began), err
}

// writeWindows comes before the result's effects, so a parent's new children are held before it is synced.
func (p *pass) writeWindows(ctx context.Context) error {
	if p.upkeep.Changes == nil {
		return nil
	}
	// The cache may lack an edit by `syncdag unhold` or `uninstall`.
	if err := p.confirmGraph(ctx); err != nil {
		return err
	}
	var failures error
	for _, change := range p.upkeep.Changes {
		// The project that overtook this one's copy brings another pass.
		if err := change.Write(ctx, p.Direct, p.owner()); !jsonpatch.Overtaken(err) {
			failures = errors.Join(failures, err)
		}
	}
	if failures != nil {
		return errors.Join(failures, p.writeMarks(ctx))
	}
	return nil
}

func (p *pass) writeMarks(ctx context.Context) error {
	markings := p.upkeep.Markings
	if markings == nil {
		return nil
	}
	if err := p.confirmGraph(ctx); err != nil {
		return err
	}
	var failures error
	for _, marking := range markings[:min(len(markings), maxMarkings)] {
		// The app that overtook this one's copy brings another pass.
		if err := marking.Write(ctx, p.Direct, p.owner()); !jsonpatch.Overtaken(err) {
			failures = errors.Join(failures, client.IgnoreNotFound(err))
		}
	}
	return failures
}

func (p *pass) tryPolicy(ctx context.Context) {
	if trials := &p.memory.trials; p.upkeep.Witness != nil && !p.began.Before(trials.nextAt) {
		*trials = trials.after(hold.PolicyRefuses(ctx, p.Direct, p.owner(), p.upkeep.Witness), p.began)
	}
}

// reportHold also says when to look at it again. A window that could not be written stops no release.
func (p *pass) reportHold(unwritten error) (model.Hold, time.Time) {
	report, lookAgain := p.upkeep.Report(p.memory.trials.state(p.began)), p.upkeep.LookAgainAt
	if p.upkeep.Witness != nil {
		lookAgain = model.Earliest(lookAgain, p.memory.trials.nextAt)
	}
	if unwritten != nil {
		report.Trouble = "the hold's window could not be written: " + unwritten.Error()
		lookAgain = model.Earliest(lookAgain, p.began.Add(holdRetry))
	}
	return report, lookAgain
}

// wakeFreedApps brings the marks up to date first. It comes after the status is stored, or the admission policy would still refuse them.
func (p *pass) wakeFreedApps(ctx context.Context) error {
	var unmarked error
	// A window that has just been written may make a mark needless, and brings another pass.
	if p.upkeep.Changes == nil {
		unmarked = p.writeMarks(ctx)
	}
	for _, app := range p.upkeep.WronglyRefused {
		if err := hold.ClearRefusal(ctx, p.Direct, p.owner(), app); client.IgnoreNotFound(err) != nil && !jsonpatch.Overtaken(err) {
			return err
		}
	}
	return errors.Join(unmarked, hold.Refresh(ctx, p.Direct, p.upkeep.Freed))
}

// holdFacts are what a hold needs to know of an app that is in no order.
type holdFacts struct {
	isNew  bool
	traces string
}

func holdFactsOf(app *argoapi.Application) holdFacts {
	return holdFacts{app.NeverSynced(), hold.Traces(app)}
}
