package argocd

import "slices"

// awaitSpec is pending until the plan holds the spec that the app should be synced with.
// A child's is known only once its parent has applied it: until then one commit
// could give new values to the old chart version.
func (s *Step) awaitSpec(v View, app *Application, target Target) (Decision, bool) {
	planned := app != nil && app.SpecHash() == target.Spec
	if !target.Fixed {
		if decision, pending := s.awaitParents(v, planned); pending {
			return decision, true
		}
	}
	open := !target.Fixed && (target.Spec == "" || s.Lineage != nil)
	switch {
	case app == nil:
		return s.idle("does not exist yet"), true
	case planned && target.Error == "":
		return Decision{}, false
	case planned || target.Error != "" && !open:
		return decide(Fail, "%s", target.Error), true
	case !open && (s.WaitOnly || target.Action == Wait):
		return Decision{}, false
	case !open:
		return decide(Superseded, "has had its spec changed since this run was planned"), true
	}
	if decision, pending := s.awaitRefresh(app); pending {
		return decision, true
	}
	return decide(Fix, "is planned with its present spec"), true
}

// awaitParents goes from the top down, as a parent's own spec may still be about to change.
func (s *Step) awaitParents(v View, specIsPlanned bool) (Decision, bool) {
	chain := append([]string{s.App}, s.Lineage...)
	for i := len(chain) - 1; i > 0; i-- {
		id, child := chain[i], chain[i-1]
		parent, target := v.Apps[id], v.Plan.Apps[id]
		switch {
		case slices.Contains(v.Plan.Failed, id) && (parent == nil || !parent.AppliedFor(child, v.Apps[child], target.Revisions)):
			return decide(Fail, "was not applied, because its parent %s failed", id), true
		case parent == nil:
			return s.idle("waits for its parent %s, which does not exist", id), true
		case target.Action == Skip:
			continue
		case target.Action == "":
			return decide(Fail, "has the parent %s, which is not in the plan; add it to the plan's apps", id), true
		case parent.SpecHash() != target.Spec && target.Action != Wait:
			return s.idle("waits for the spec of its parent %s to be planned", id), true
		case parent.ErrorCondition() != "":
			return decide(Fail, "waits for its parent %s, which has %s", id, parent.ErrorCondition()), true
		}
		last := parent.LastOperation()
		overtaken := last.Full() && !last.Is(target.Operation) && !last.Pending() && last.SyncResult != nil &&
			parent.SpecHash() == target.Spec && !slices.Equal(last.Revisions(), target.Revisions) && !v.Plan.follows(last)
		switch {
		case overtaken && !specIsPlanned:
			return decide(Superseded, "has a spec from %s of its parent %s, which is not the planned commit", Short(last.Revisions()), id), true
		case overtaken, target.Same && last.Is(target.Operation), parent.AppliedFor(child, v.Apps[child], target.Revisions):
		case last.Failed() && !last.Is(target.Operation) && !s.Again:
			return decide(Fail, "was not applied, because its parent %s failed to sync: %s", id, last.Cause()), true
		default:
			return s.idle("waits for its parent %s to apply it", id), true
		}
	}
	return Decision{}, false
}

// Fix plans an app anew, as its step decided, and keeps what the plan knew of its operations.
func (p *Plan) Fix(app *Application) {
	before := p.Apps[app.ID()]
	p.Observe(app.ID(), app)
	target := p.Apps[app.ID()]
	target.Fixed = true
	// An operation since the plan stays a later one, so that it is not undone.
	target.Operation, target.Unsettled = before.Operation, before.Unsettled
	p.Apps[app.ID()] = target
}
