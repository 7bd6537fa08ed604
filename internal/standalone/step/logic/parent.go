package logic

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// awaitSpec is pending until the plan holds the spec that the app should be synced with.
// A child's is known only once its parent has applied it: until then one commit
// could give new values to the old chart version.
func (s Step) awaitSpec(v View, app *argoapi.Application, target Target) (Decision, bool) {
	planned := app != nil && app.SpecHash() == target.Spec
	if !target.Fixed {
		if decision, pending := s.awaitParents(v, planned); pending {
			return decision, true
		}
	}
	open := !target.Fixed && (target.Spec == "" || s.Lineage != nil)
	switch {
	case app == nil:
		return decide(Idle, "does not exist yet"), true
	case planned && target.Error == "":
		return Decision{}, false
	case planned || target.Error != "" && !open:
		return decide(Fail, "%s", target.Error), true
	case !open && (s.WaitOnly || target.Action == Wait):
		return Decision{}, false
	case !open:
		return decide(Superseded, "has had its spec changed since this run was planned"), true
	}
	if decision, pending := s.awaitRefresh(v, app); pending {
		return decision, true
	}
	return decide(Fix, "is planned with its present spec"), true
}

// awaitParents goes from the top down, as a parent's own spec may still be about to change.
func (s Step) awaitParents(v View, specIsPlanned bool) (Decision, bool) {
	chain := append([]string{s.App}, s.Lineage...)
	for i := len(chain) - 1; i > 0; i-- {
		id, child := chain[i], chain[i-1]
		parent, target := v.Apps[id], v.Plan.Apps[id]
		switch {
		case slices.Contains(v.Plan.Failed, id) && (parent == nil || !parent.AppliedFor(child, v.Apps[child], target.Revisions)):
			return decide(Fail, "was not applied, because its parent %s failed", id), true
		case parent == nil:
			return decide(Idle, "waits for its parent %s, which does not exist", id), true
		case target.Action == Skip:
			continue
		case target.Action == "":
			return decide(Fail, "has the parent %s, which is not in the plan; add it to the plan's apps", id), true
		case parent.SpecHash() != target.Spec && target.Action != Wait:
			return decide(Idle, "waits for the spec of its parent %s to be planned", id), true
		case parent.ErrorCondition() != "":
			return decide(Fail, "waits for its parent %s, which has %s", id, parent.ErrorCondition()), true
		}
		last := parent.LastOperation()
		syncedByOthers := last.Full() && v.Plan.isOthers(last, target) && last.SyncResult != nil
		overtaken := syncedByOthers && parent.SpecHash() == target.Spec && !slices.Equal(last.Revisions(), target.Revisions)
		switch {
		case overtaken && !specIsPlanned:
			return decide(Superseded, "has a spec from %s of its parent %s, which is not the planned commit", argoapi.Short(last.Revisions()), id), true
		case overtaken, target.Same && last.Is(target.Operation), parent.AppliedFor(child, v.Apps[child], target.Revisions):
		case last.Failed() && !last.Is(target.Operation) && !s.repeats(v, last):
			return decide(Fail, "was not applied, because its parent %s failed to sync: %s", id, last.Cause()), true
		default:
			return decide(Idle, "waits for its parent %s to apply it", id), true
		}
	}
	return Decision{}, false
}

// Fix plans an app anew, as its step decided, and keeps what the plan knew of its operations.
func (p *Plan) Fix(app *argoapi.Application) {
	before := p.Apps[app.ID()]
	p.Observe(app.ID(), app)
	target := p.Apps[app.ID()]
	target.Fixed = true
	// An operation since the plan stays a later one, so that it is not undone.
	target.Operation, target.Unsettled = before.Operation, before.Unsettled
	p.Apps[app.ID()] = target
}
