package record

import (
	"cmp"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Standing is what people are shown of an app. No decision about it reads that.
type Standing struct {
	State                                    v1alpha1.State
	Reason, Message, WaitsFor, Gate, Pruning string
	Run                                      int64
}

// Show puts a standing into the status.
func (r *Record) Show(standing Standing) {
	r.State, r.Reason, r.Message, r.WaitsFor = standing.State, standing.Reason, standing.Message, standing.WaitsFor
	r.Gate, r.Pruning, r.Run = standing.Gate, standing.Pruning, standing.Run
	r.Release = cmp.Or(r.Passed.Newest(), r.Release)
	if r.RolledBack {
		r.Release = 0
	}
}

// FleetPlace is where an app stands among the rings. It is zero outside them.
type FleetPlace struct {
	Ring, Cluster, ClusterName, AddOn string
	Unreachable                       bool
}

// ShowPlace also says whether other apps go on without this one.
func (r *Record) ShowPlace(place FleetPlace, passedOver bool) {
	r.Ring, r.Cluster, r.AddOn = place.Ring, place.Cluster, place.AddOn
	r.ClusterName = place.ClusterName
	r.Unreachable, r.PassedOver = place.Unreachable, passedOver
}

// ShowGated says whether something can keep a commit out of the app.
func (r *Record) ShowGated(gated bool) { r.Gated = gated }

func (r *Record) texts() []*string {
	texts := []*string{&r.Message, &r.Pruning}
	if r.Failure != nil {
		texts = append(texts, &r.Failure.Message)
	}
	if r.Approval != nil {
		texts = append(texts, &r.Approval.Rejection)
	}
	return texts
}

// TextSize counts its messages, and their bytes.
func (r *Record) TextSize() (count, size int) {
	for _, text := range r.texts() {
		count, size = count+min(len(*text), 1), size+len(*text)
	}
	return count, size
}

// ShortenTexts cuts each message to about so many bytes.
func (r *Record) ShortenTexts(longest int) {
	const ellipsis = "…"
	// Earlier rounds share the failure.
	r.Failure = r.Failure.DeepCopy()
	for _, text := range r.texts() {
		if len(*text) > longest+len(ellipsis) {
			*text = strings.ToValidUTF8((*text)[:longest], "") + ellipsis
		}
	}
}
