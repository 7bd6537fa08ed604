package hold

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// A suspended or refused AppGraph releases nothing. If one of its own held apps applies it from git,
// no commit could ever change that. So its own manifest alone is applied, as auto-sync would have.

func (k keeper) planOwnManifest(upkeep *Upkeep) {
	if !k.releasesNothing() {
		return
	}
	app, resource := ownManifest(k.Input, k.AppGraph)
	if app == nil {
		return
	}
	// A commit from before the hold was first recorded has been left alone so far, and stays so.
	if k.Status.Hold == nil {
		upkeep.Status.AppliedFrom = app.Revisions()
		return
	}
	upkeep.Status.AppliedFrom = k.Status.Hold.AppliedFrom
	if last := app.LastOperation(); last.AppliesOnly(resource.ResourceRef) {
		upkeep.Status.AppliedFrom = last.Revisions()
	}
	record := k.Status.Record(app.ID())
	standsInForAutoSync := upkeep.Status.Covers(app.ID()) && app.AutoSyncs() && !record.MayKeepOut()
	differs := resource.Status == argoapi.OutOfSync && app.StatusIsCurrent() && app.ErrorCondition() == ""
	if !standsInForAutoSync || !differs {
		return
	}
	// With no new commit the difference is a person's own edit, such as `syncdag suspend`.
	if slices.Equal(app.Revisions(), record.Revisions) || slices.Equal(app.Revisions(), upkeep.Status.AppliedFrom) {
		return
	}
	upkeep.OwnManifest = &model.Manifest{App: app, Project: k.Project(app), Resource: resource.ResourceRef}
}
