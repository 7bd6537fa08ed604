package release

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
)

// ownManifest returns the AppGraph among an app's resources, where a commit to it is to be applied ahead of all else.
func (r *round) ownManifest() *model.Manifest {
	if manifest := r.Snapshot.Hold.OwnManifest; manifest != nil {
		return manifest
	}
	a := r.Manager()
	if a == nil || !a.HasNewRules() || a.HasFailedRules() || a.SyncedByOthers() || a.StaysFailed() || !a.Refreshed() {
		return nil
	}
	// It counts as the first part of the app's own sync, but waits for no other app.
	wanted := guard.Wanted(a)
	wanted.IgnoresDependencies = true
	if wanted.Kind != guard.Sync || r.guard.Check(a, wanted).Blocks() {
		return nil
	}
	return &model.Manifest{App: a.Live, Project: a.Project(), Resource: a.OwnResource().ResourceRef}
}

// applyOwnManifest applies only that resource, at the revisions that were last compared. It comes before any other write to its app.
func (r *round) applyOwnManifest() {
	manifest := r.ownManifest()
	if manifest == nil {
		return
	}
	app := manifest.App
	if block := guard.CheckManifest(*manifest, r.Now); block.Blocks() {
		r.WakeAt(block.Until)
		return
	}
	operation := app.PinnedOperation(model.RunID(r.Snapshot.AppGraph, 0), argoapi.KindHeal, app.Revisions())
	operation.Sync.Resources, operation.Retry = []argoapi.ResourceRef{manifest.Resource}, argoapi.Retry{}
	isOfApp := func(write AppWrite) bool { return write.App.ID() == app.ID() }
	r.result.Writes = slices.DeleteFunc(r.result.Writes, isOfApp)
	r.result.LateWrites = append(slices.DeleteFunc(r.result.LateWrites, isOfApp), operateOn(app, operation, "AppGraphApplied", "applies only"))
}
