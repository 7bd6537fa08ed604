package v1alpha1

// Approval is kept for an app with an approve gate before it, while it has something to release.
type Approval struct {
	// AskedFor are the revisions that its gate asks about now, one for each source.
	AskedFor []string `json:"askedFor,omitempty"`
	// Offers are what may be approved, the oldest first.
	Offers []Offer `json:"offers,omitempty"`
	// Sources holds the sources of each offer's spec, as JSON.
	Sources map[string]string `json:"sources,omitempty"`
	// Basis is a hash of the app's gates and of all that comes before it. The offers stand only while it does.
	Basis string `json:"basis,omitempty"`
	// Rejection tells of the last request that was turned down.
	Rejection string `json:"rejection,omitempty"`
	// Drift follows what happens in the cluster meanwhile, for self-heal.
	Drift Drift `json:"drift,omitzero"`
}

// Offer is a change that has reached an app's approve gate, so all before the app has passed with it.
type Offer struct {
	// Revisions has one for each source.
	Revisions []string `json:"revisions"`
	// Spec is a hash of the app's spec at the time.
	Spec string `json:"spec"`
	// Prunes means that the app was seen to have resources to prune at Revisions, and others to keep.
	Prunes bool `json:"prunes,omitempty"`
	// Approved says who has approved it, until its sync begins.
	Approved string `json:"approved,omitempty"`
}

// Drift is how an app looked when it was last compared with a change that has not been released.
type Drift struct {
	// Compared is a hash of that change.
	Compared string `json:"compared,omitempty"`
	// Differing counts the resources that differed, and Missing means that one of them did not exist.
	Differing int  `json:"differing,omitempty"`
	Missing   bool `json:"missing,omitempty"`
	// HealOwed is set from when that got worse until a self-heal begins.
	HealOwed bool `json:"healOwed,omitempty"`
}

// AwaitsApproval reports whether the app is at an approve gate before its sync.
func (s *AppStatus) AwaitsApproval() bool { return s.Approval != nil && s.Approval.AskedFor != nil }
