package argoapi

import "slices"

// Differing splits the resources that are not in sync into those that a sync
// would apply and the leftovers that only pruning would remove.
func (a *Application) Differing() (changed []ResourceRef, leftovers int) {
	for i := range a.Status.Resources {
		switch resource := &a.Status.Resources[i]; {
		case !resource.differs():
		case resource.RequiresPruning:
			leftovers++
		default:
			changed = append(changed, resource.ResourceRef)
		}
	}
	return changed, leftovers
}

// differs is false for a hook, which has no status.
func (r Resource) differs() bool { return r.Status != Synced && r.Status != "" }

// Differs reports whether a sync would change anything.
func (a *Application) Differs(prune bool) bool {
	if a.Status.Sync.Status != OutOfSync {
		return a.Status.Sync.Status != Synced
	}
	isChanged := func(r Resource) bool { return r.differs() && !r.RequiresPruning }
	isLeftOver := func(r Resource) bool { return r.differs() && r.RequiresPruning }
	return prune || slices.ContainsFunc(a.Status.Resources, isChanged) || !slices.ContainsFunc(a.Status.Resources, isLeftOver)
}

// Prunes reports whether a sync prunes: as the user says, or else as the app's own policy does.
func (a *Application) Prunes(override *bool) bool {
	if override != nil {
		return *override
	}
	return a.Automated().Prune
}

// Emptied reports whether pruning would delete all that the app has.
func (a *Application) Emptied() bool {
	resources := a.Status.Resources
	return len(resources) > 0 && !slices.ContainsFunc(resources, func(r Resource) bool { return !r.RequiresPruning && !r.Hook })
}

// Leftovers returns the resources that are no longer in the app's sources.
func (a *Application) Leftovers() (leftovers []ResourceRef) {
	for i := range a.Status.Resources {
		if resource := &a.Status.Resources[i]; resource.Leftover() {
			leftovers = append(leftovers, resource.ResourceRef)
		}
	}
	return leftovers
}

// Difference is a hash of which resources a sync would change, or "" for none.
func (a *Application) Difference(prune bool) string {
	changed, _ := a.Differing()
	var names []string
	for _, resource := range changed {
		names = append(names, resource.Group+"/"+resource.Namespace+"/"+resource.String())
	}
	if prune {
		for _, resource := range a.Leftovers() {
			names = append(names, "prune "+resource.Group+"/"+resource.Namespace+"/"+resource.String())
		}
	}
	if names == nil {
		return ""
	}
	slices.Sort(names)
	return Hash(names...)
}

// SyncChangedNothing reports whether the same resources differ after the last sync as before it, at the same revisions.
// The status must be known to be fresh.
func (a *Application) SyncChangedNothing() bool {
	last := a.LastOperation()
	before := last.DifferenceBefore()
	return before != "" && a.SyncedTo(a.Revisions()) && before == a.Difference(last.Operation.Sync.Prune || last.DefersPrune())
}

func (r ResourceRef) isJob() bool { return r.Group == "batch" && r.Kind == "Job" }

// DiffersInJobs reports a Job that may have been deleted, as by its TTL. Nothing then shows whether it had failed, so that difference is never accepted.
func (a *Application) DiffersInJobs() bool {
	changed, _ := a.Differing()
	return slices.ContainsFunc(changed, ResourceRef.isJob)
}

// WithoutExpiredJobs returns the app as it would be had its Jobs not been deleted, where nothing else differs or that is accepted.
// Only a caller that knows that they completed with the present revisions and spec may use it.
func (a *Application) WithoutExpiredJobs(accept Accept) *Application {
	changed, leftovers := a.Differing()
	othersDiffer := slices.ContainsFunc(changed, func(r ResourceRef) bool { return !r.isJob() })
	if !a.DiffersInJobs() || othersDiffer && !accept.OutOfSync {
		return a
	}
	app, health := *a, Healthy
	app.Status.Resources = slices.Clone(a.Status.Resources)
	for i := range app.Status.Resources {
		if resource := &app.Status.Resources[i]; resource.isJob() && slices.Contains(changed, resource.ResourceRef) {
			resource.Status, resource.Health = Synced, Health{}
		} else if resource.Health.Status != "" && resource.Health.Status != Healthy && !resource.Hook {
			health = resource.Health.Status
		}
	}
	if leftovers == 0 && !othersDiffer {
		app.Status.Sync.Status = Synced
	}
	if app.Status.Health.Status == Missing {
		app.Status.Health.Status = health
	}
	return &app
}
