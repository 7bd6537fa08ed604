package release

import (
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
)

// applyOwnManifest applies only the AppGraph among an app's resources, at the revisions that were last compared.
func (r *round) applyOwnManifest() {
	manifest := r.Snapshot.Hold.OwnManifest
	if manifest == nil {
		return
	}
	app := manifest.App
	if block := guard.CheckManifest(*manifest, r.Now); block.Blocks() {
		r.WakeAt(block.Until)
		return
	}
	operation := app.PinnedOperation(model.RunID(r.Snapshot.AppGraph, 0), argoapi.KindHeal, app.Revisions())
	operation.Sync.Resources = []argoapi.ResourceRef{manifest.Resource}
	r.result.LateWrites = append(r.result.LateWrites, operateOn(app, operation, "AppGraphApplied", "applies only"))
}
