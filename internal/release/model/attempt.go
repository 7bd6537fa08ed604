package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// ApproveGate is the place of the first approve gate before the app, or -1.
func (a *App) ApproveGate() int {
	return slices.IndexFunc(a.Node.Policy.Before, func(gate v1alpha1.TemplateCall) bool { return gate.Is(templates.Approve) })
}

// PartFor returns what a run must have for the rest of an attempt.
func (a *App) PartFor(attempt *record.Attempt) workflow.Part {
	part := workflow.Part{Revisions: attempt.Revisions, Rollback: attempt.Action == record.RollBack}
	if attempt.Stage == record.AtGatesBefore {
		part.Before = a.Node.Policy.Before[attempt.Gate:]
	}
	switch {
	case attempt.Stage == record.AtGatesAfter:
		part.After = a.Node.Policy.After[attempt.Gate:]
	case !part.Rollback && attempt.Stage != record.Confirming:
		part.After = a.Node.Policy.After
	}
	part.Terms = GatesHash(part.Before) + " " + GatesHash(part.After)
	if workflow.TakesFacts(slices.Concat(part.Before, part.After)...) {
		part.Facts = a.factsOf(attempt)
		part.Terms = part.Facts.Hash() + " " + part.Terms
	}
	return part
}

func (a *App) factsOf(attempt *record.Attempt) workflow.Facts {
	if !a.IsRing() {
		cluster := cmp.Or(a.Node.ClusterName, a.Live.Spec.Destination.Cluster())
		return workflow.Facts{Release: attempt.Release, Revisions: attempt.Revisions, Clusters: []string{cluster}}
	}
	// A ring's attempt names only its first few revisions.
	all := graph.Set{}
	for member := range a.Ring.Members {
		maps.Copy(all, graph.SetOf(member.TargetAt(attempt.Release).Revisions...))
	}
	return workflow.Facts{Release: attempt.Release, Revisions: all.Sorted(), Clusters: a.Ring.Layout.GatedClusters()}
}

// Gate returns the one that the app's attempt is at, or nil.
func (a *App) Gate() *v1alpha1.TemplateCall {
	switch attempt := a.Record.Attempt; {
	case attempt.At(record.AtGatesBefore):
		return &a.Node.Policy.Before[attempt.Gate]
	case attempt.At(record.AtGatesAfter):
		return &a.Node.Policy.After[attempt.Gate]
	}
	return nil
}

// AwaitsApproval reports an attempt that is at an approve gate.
func (a *App) AwaitsApproval() bool { return a.Gate() != nil && a.Gate().Is(templates.Approve) }

// IsAtSoak reports an attempt that is at a soak gate.
func (a *App) IsAtSoak() bool { return a.Gate() != nil && a.Gate().Is(templates.Soak) }

// Part returns the one that shows the app's attempt, or nil.
func (a *App) Part() *Part {
	if a.Record.Attempt == nil {
		return nil
	}
	return a.World.Run(a.Record.Attempt.Run).Part(a.ID)
}

// ShownTask returns the one that the app's attempt is at, as its Workflow has it, or nil.
func (a *App) ShownTask() *workflow.Task {
	if part := a.Part(); part != nil {
		return part.Shown(a.Record.Attempt.Task())
	}
	return nil
}

// AwaitsPerson reports an attempt at a gate that only a person can end.
func (a *App) AwaitsPerson() bool {
	return a.AwaitsApproval() || a.Gate() != nil && a.ShownTask() != nil && a.ShownTask().ForPerson
}

// AwaitsEngine reports an attempt at a user's gate that Argo Workflows has yet to start.
func (a *App) AwaitsEngine() bool {
	return a.Gate() != nil && !workflow.BuiltIn(*a.Gate()) && a.ShownTask() != nil && a.ShownTask().Phase == ""
}

// NeedsRun reports an attempt that is in none. A ring has one only for its gates.
func (a *App) NeedsRun() bool {
	return a.Record.Attempt != nil && a.Record.Attempt.Run == 0 && (!a.IsRing() || HasGates(a.Node))
}

// IsIn reports that the app's attempt is in a run.
func (a *App) IsIn(run *Run) bool {
	return a.Record != nil && a.Record.Attempt != nil && a.Record.Attempt.Run == run.Number
}

// Fits reports a part that has just what is left of an attempt.
func (a *App) Fits(part *Part, attempt *record.Attempt) bool {
	wanted, step := a.PartFor(attempt), part.Shown(record.Step)
	return step != nil && step.Terms() == wanted.Terms && part.Rollback == wanted.Rollback && step.Revisions() == workflow.RevisionsText(wanted.Revisions)
}

// HasGatesAfter reports whether the part has those that an attempt has after its sync.
func (p *Part) HasGatesAfter(attempt record.Attempt) bool {
	step, rollsBack := p.Shown(record.Step), attempt.Action == record.RollBack
	return step != nil && p.Rollback == rollsBack && (rollsBack || strings.HasSuffix(step.Terms(), " "+attempt.After))
}

// UnusedParts are the app's parts that an attempt could still begin in, the oldest first.
func (a *App) UnusedParts() (parts []*Part) {
	for _, part := range a.parts {
		if part.Unused() && !a.IsIn(part.Run) {
			parts = append(parts, part)
		}
	}
	return parts
}

// Timeout is the deadline of the app's sync. A parent may be waiting for the health of its children, which have their own.
func (a *App) Timeout() time.Duration {
	if a.IsRing() || a.Removal != nil {
		return v1alpha1.DefaultTimeout
	}
	family := len(a.Live.Children())
	if a.Node.Children != nil {
		family = max(family, len(a.World.Snapshot.Layout.Family(a.ID)))
	}
	return a.Node.Policy.Timeout.Or(v1alpha1.DefaultTimeout) * time.Duration(family+1)
}

// StuckAfter is how long an attempt may make no progress while a newer release waits. It doubles with
// each one in a row that was ended, so that a steady stream of commits cannot starve a slow app.
func (a *App) StuckAfter() time.Duration { return 30 * time.Second << min(a.Record.Interruptions, 10) }

// NotReadyWithTarget says why the app is not Ready with its attempt's target, or returns "".
func (a *App) NotReadyWithTarget() string {
	attempt := a.Record.Attempt
	isBehind := !attempt.Equal(a.Compared())
	hasTarget := attempt.Action != record.Check || !a.SyncedByOthers() || a.Holds(attempt.Target)
	why := a.Live.NotReadyAllowing(a.Accepts(), attempt.At(record.AtGatesBefore) || hasTarget && (isBehind || a.MayDiffer()))
	switch {
	case why != "":
		return why
	case a.HasFailedSync():
		return "has not been synced since its sync failed"
	case a.Record.OutOfBand || !hasTarget && isBehind && a.Record.Attempt.At(record.Verifying):
		return "was synced by someone else, and is being checked"
	case isBehind && a.Live.DiffersInJobs() && !a.Notes.UnhealthySince.IsZero():
		return "was unwell, and has a Job that may have gone since"
	}
	return ""
}

// HasFailedSync asks the record, as any later operation hides a failure in Argo CD.
func (a *App) HasFailedSync() bool {
	return a.Record.Attempt.Action == record.Check && a.Record.SyncOwed && a.Record.Failure != nil
}
