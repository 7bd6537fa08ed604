// Package review tells a person what an approval is for, and finds the release that they name.
package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Review is what a person should see before approving some revisions of an app.
type Review struct {
	App       string   `json:"app"`
	Revisions []string `json:"revisions"`
	// Release is their number, for an app of an AppGraph.
	Release  int64    `json:"release,omitempty"`
	Released []string `json:"released,omitempty"`
	// Sources names each with its revision. It is nil where the app could not be read.
	Sources []string `json:"sources,omitempty"`
	// Commits are the subjects of those since Released, where a checkout has them.
	Commits []string `json:"commits,omitempty"`
	// SpecChanges are the fields of its sources that have changed. Their values are left out, as they may be secret.
	SpecChanges []string `json:"specChanges,omitempty"`
	// Gates are those that have ended in this release so far.
	Gates []string `json:"gates,omitempty"`
	// Newest is set where Argo CD has compared later revisions, and so lists no differences for these.
	Newest []string `json:"newest,omitempty"`
	// Differing would be applied, and Leftovers are no longer in the sources.
	Differing []string `json:"differing,omitempty"`
	Leftovers []string `json:"leftovers,omitempty"`
	// AddOns has, for a ring, a line about each add-on that would change. PassedOver are its clusters that would not get it now.
	AddOns     []string `json:"addOns,omitempty"`
	PassedOver []string `json:"passedOver,omitempty"`
	// Later is the number of the newest release, where a ring is asked about an earlier one.
	Later string `json:"later,omitempty"`
	// Others are the other revisions that may be approved, shortened, the oldest first.
	Others    []string `json:"others,omitempty"`
	Rejection string   `json:"rejection,omitempty"`
	// Command approves just this.
	Command string `json:"command,omitempty"`

	otherOffers []v1alpha1.Offer
}

// New takes a record that is empty where the app is in no AppGraph.
func New(id string, record v1alpha1.AppStatus, offer v1alpha1.Offer) Review {
	review := Review{App: id, Revisions: offer.Revisions, Release: offer.Release, Released: record.Revisions}
	if approval := record.Approval; approval != nil {
		for _, other := range approval.Offers {
			if other.Release != offer.Release {
				review.otherOffers = append(review.otherOffers, other)
			}
			if !slices.Equal(other.Revisions, offer.Revisions) {
				review.Others = append(review.Others, argoapi.Short(other.Revisions))
			}
		}
		review.Others, review.Rejection = slices.Compact(review.Others), approval.Rejection
	}
	return review
}

// Lines tell the review to a person.
func (r Review) Lines() []string {
	lines := []string{fmt.Sprintf("%s: to approve %s; released %s", r.App, argoapi.Short(r.Revisions), cmp.Or(argoapi.Short(r.Released), "none"))}
	if r.Release != 0 {
		lines[0] += fmt.Sprintf("; this is release %d", r.Release)
	}
	add := func(label string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			lines = append(lines, "  "+label+text)
		}
	}
	if len(r.Sources) > 1 {
		add("sources: ", r.Sources...)
	}
	for _, commit := range r.Commits {
		add("commit ", commit)
	}
	add("changed in its spec: ", r.SpecChanges...)
	for _, gate := range r.Gates {
		add("gate ", gate)
	}
	add("Argo CD lists differences only for the newest revision, ", argoapi.Short(r.Newest))
	add("differs: ", r.Differing...)
	add("no longer in git: ", r.Leftovers...)
	for _, addOn := range r.AddOns {
		add("", addOn)
	}
	add("may be passed over, and catch up later: ", r.PassedOver...)
	if v1alpha1.IsRing(r.App) {
		add("differences are those of the newest release, which is later than this one: ", r.Later)
	} else if r.Sources == nil {
		lines = append(lines, "  what differs is not shown, as you may not read the Application")
	} else if r.Newest == nil && r.Differing == nil && r.Leftovers == nil {
		lines = append(lines, "  no resource differs, but a sync runs the app's hooks")
	}
	add("before this, ", r.Rejection)
	if r.otherOffers != nil {
		add("also on offer: ", describe(r.otherOffers))
	}
	return lines
}

// Offers are what may be approved or rejected, the oldest first. What a later gate asks about is one too.
func Offers(record v1alpha1.AppStatus) []v1alpha1.Offer {
	asking := cmp.Or(record.Approval, &v1alpha1.Asking{})
	if !record.AwaitsApproval() || slices.ContainsFunc(asking.Offers, func(offer v1alpha1.Offer) bool { return offer.Release == asking.Release }) {
		return asking.Offers
	}
	return append(slices.Clone(asking.Offers), v1alpha1.Offer{Release: asking.Release, Revisions: asking.AskedFor})
}

// AskedFor returns the offer that is at the gate of an app which awaits approval.
func AskedFor(record v1alpha1.AppStatus) v1alpha1.Offer {
	offers := Offers(record)
	return offers[slices.IndexFunc(offers, func(offer v1alpha1.Offer) bool { return offer.Release == record.Approval.Release })]
}

// Doubt says why an answer that names no release may be meant for another than the one at the app's gate, or returns "".
func Doubt(record v1alpha1.AppStatus) string {
	switch asking := record.Approval; {
	case len(Offers(record)) > 1:
		return record.Name + " has several releases on offer"
	case asking.FirstRelease != 0 && asking.FirstRelease != asking.Release:
		return fmt.Sprintf("%s had release %d at its gate, and now has another", record.Name, asking.FirstRelease)
	}
	return ""
}

// Describe names an offer, as in "4f2a9c1 (release 7)".
func Describe(offer v1alpha1.Offer) string {
	if offer.Release == 0 {
		return argoapi.Short(offer.Revisions)
	}
	return fmt.Sprintf("%s (release %d)", argoapi.Short(offer.Revisions), offer.Release)
}

func describe(offers []v1alpha1.Offer) string {
	var texts []string
	for _, offer := range offers {
		texts = append(texts, Describe(offer))
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

// Matches reports whether an offer has the revisions and the release that a person has named. Either may be left out.
func Matches(offer v1alpha1.Offer, typed string, release int64) bool {
	return (typed == "" || argoapi.Names(typed, offer.Revisions)) && (release == 0 || offer.Release == release)
}

// Named returns the offer that a person has named by its revisions, its release or both. Of releases that are the same to the app, it takes the newest.
func Named(record v1alpha1.AppStatus, typed string, release int64) (v1alpha1.Offer, error) {
	named := slices.DeleteFunc(slices.Clone(Offers(record)), func(offer v1alpha1.Offer) bool { return !Matches(offer, typed, release) })
	if len(named) == 0 {
		return v1alpha1.Offer{}, fmt.Errorf("%s cannot be approved at %s. A release must have reached its gate since it was last released, with nothing before it failed or rolled back since. These can be: %s",
			record.Name, cmp.Or(typed, fmt.Sprint("release ", release)), describe(Offers(record)))
	}
	newest := named[len(named)-1]
	if slices.ContainsFunc(named, func(offer v1alpha1.Offer) bool {
		return offer.Spec != newest.Spec || !slices.Equal(offer.Revisions, newest.Revisions)
	}) {
		return v1alpha1.Offer{}, fmt.Errorf("%s could be any of %s; name one with --release", typed, describe(named))
	}
	return newest, nil
}
