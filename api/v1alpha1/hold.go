package v1alpha1

import "slices"

// Hold says how the controller maintains a hold.
type Hold struct {
	// LapseAfter gives apps back to auto-sync, in no order, once no controller has run for so long. The default is never.
	// Apps behind a gate or a rollback stay held.
	LapseAfter *Duration `json:"lapseAfter,omitempty"`
	// LapsePastGates gives those back too, so auto-sync deploys what nobody has approved.
	LapsePastGates bool `json:"lapsePastGates,omitempty"`
	// Force also holds a project that has allow windows, which people can then sync through by hand.
	Force bool `json:"force,omitempty"`
}

// HoldStatus is what the hold covers. The admission policy syncdag-hold reads it. Each list is sorted, and holds namespace/name.
type HoldStatus struct {
	// Apps are held. One leaves only when a person takes it out, or its Application is gone.
	// +listType=atomic
	Apps []string `json:"apps,omitempty"`
	// Sets are the ApplicationSets whose apps are held from the moment that they are created.
	// +listType=atomic
	Sets []string `json:"sets,omitempty"`
	// Parents are the apps whose children are held from the moment that they are created.
	// +listType=atomic
	Parents []string `json:"parents,omitempty"`
	// TrackingLabel is application.instanceLabelKey of argocd-cm. Where Argo CD tracks by label, that names a new child's parent.
	TrackingLabel string `json:"trackingLabel,omitempty"`
	// Exempt are left alone by the policy: new apps that proved not to be the AppGraph's, and those whose hold may lapse.
	// +listType=atomic
	Exempt []string `json:"exempt,omitempty"`
	// ExemptSets are the ApplicationSets of pull requests, whose new apps the policy leaves alone.
	// +listType=atomic
	ExemptSets []string `json:"exemptSets,omitempty"`
	// AppliedFrom are the revisions at which this AppGraph's own manifest was last dealt with, while it released nothing.
	// +listType=atomic
	AppliedFrom []string `json:"appliedFrom,omitempty"`
}

// Covers reports whether the app is held. The status may be nil.
func (h *HoldStatus) Covers(app string) bool {
	if h == nil {
		return false
	}
	_, found := slices.BinarySearch(h.Apps, app)
	return found
}
