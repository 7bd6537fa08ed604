package record

// RingProgress is what a ring's record has beyond an app's.
type RingProgress struct {
	// Stable is the release that it gives to a cluster that returns or joins: the last that it has both given and passed.
	Stable int64 `json:"settled,omitempty"`
	// Bypassed is a release that an app has got without the ring, such as by a hotfix, until the gates after the ring have passed it.
	Bypassed int64 `json:"bypassed,omitempty"`
	// Updating and FailedClusters are sorted.
	Updating       []string `json:"updating,omitempty"`
	FailedClusters []string `json:"failedClusters,omitempty"`
}
