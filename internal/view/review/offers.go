package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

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
