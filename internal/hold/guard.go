package hold

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// needsGuardMark asks whether an app can ever wait, and not whether it does now: Sync takes the newest commit,
// which the controller may have yet to see. The policy lets through a sync of just what the app has.
func (k keeper) needsGuardMark(app *ordering.App, hold *v1alpha1.HoldStatus, present []argoapi.Condition) bool {
	id, held := app.ID(), hold.Covers(app.ID())
	switch {
	case k.excepted(id):
		return false
	case k.Order == nil, held && !k.Order.Selects(id):
		// A typo takes no guard away.
		return hasKind(present, guardMark)
	case !k.wants(id):
		return false
	}
	node := k.Order.Nodes[id]
	if !ptr.Deref(node.Policy.RefuseManualSync, false) {
		return false
	}
	leftToAutoSync := !held && argoapi.RunsAhead(app.Application, k.Project(app.Application))
	hasGate := len(node.Policy.Before) > 0 || len(node.Policy.After) > 0
	comesAfterAnother := node.Parent != "" || len(k.Order.Graph.Before(id)) > 0
	return (hasGate || comesAfterAnother) && !leftToAutoSync
}

// RefusesManualSyncs reports whether a spec asks for that, for any app.
func RefusesManualSyncs(spec *v1alpha1.AppGraphSpec) bool {
	return slices.Contains(refusalSettings(spec), true)
}

// SyncPassesApprovers reports a spec that has approvers, and whose author has yet to choose what the Sync button may do.
func SyncPassesApprovers(spec *v1alpha1.AppGraphSpec) bool {
	return v1alpha1.Policy{Before: spec.Gates()}.HasApprovers() && refusalSettings(spec) == nil
}

// What `init` and `check` say where SyncPassesApprovers.
const (
	ApproversRisk   = "anyone who may press Sync in Argo CD passes the approvers"
	ApproversRemedy = "Set spec.refuseManualSync to true, or to false if that is meant."
)

func refusalSettings(spec *v1alpha1.AppGraphSpec) (settings []bool) {
	if spec.RefuseManualSync != nil {
		settings = append(settings, *spec.RefuseManualSync)
	}
	for _, override := range spec.Overrides {
		if override.RefuseManualSync != nil {
			settings = append(settings, *override.RefuseManualSync)
		}
	}
	return settings
}
