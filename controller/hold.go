package controller

import (
	"context"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/jsonpatch"
)

// holdRetry is how soon a hold that could not be written is tried again.
const holdRetry = 5 * time.Second

// keepHold comes before the verdict's effects, so a parent's new children are held before it is synced.
// A hold that cannot be written stops no release.
func (p *pass) keepHold(ctx context.Context) hold.Upkeep {
	upkeep := p.upkeep
	if upkeep.Changes == nil {
		return upkeep
	}
	// The cache may not show yet that `syncdag unhold` or `uninstall` has been here.
	edited, err := p.graphWasEdited(ctx)
	if edited {
		return upkeep
	}
	for _, change := range upkeep.Changes {
		if err != nil {
			break
		}
		// The project that overtook this one's copy brings another pass.
		if err = change.Write(ctx, p.direct, argoapi.ID(p.graph.Namespace, p.graph.Name)); jsonpatch.Overtaken(err) {
			err = nil
		}
	}
	if err != nil {
		upkeep.Trouble, upkeep.RenewAt = "the hold could not be written: "+err.Error(), time.Now().Add(holdRetry)
	}
	return upkeep
}
