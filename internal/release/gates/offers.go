package gates

import (
	"cmp"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

const (
	maxOffers = 20
	// maxOffersInAll bounds a status in which many apps wait. Each keeps at least two: the newest, and the one that its approvers were sent.
	maxOffersInAll = 1000
)

// DropVoidOffers voids those that the app can no longer take.
func DropVoidOffers(a *model.App) {
	a.Record.KeepOffers(func(offer v1alpha1.Offer) bool {
		stillAhead := offer.Release >= a.Record.Deployed && offer.Release > a.Record.Passed.Newest()
		return stillAhead && !a.UpstreamFailed && a.World.Ledger.Live.Has(offer.Release) && a.WithSpec(offer.Spec) != nil
	})
}

// DropSkippedOffers voids those of releases that an app before this one has gone past without passing them, or that its ring has gone past.
func DropSkippedOffers(a *model.App, available record.Releases) {
	before := len(a.Record.Offers())
	a.Record.KeepOffers(func(offer v1alpha1.Offer) bool {
		isBehindItsRing := a.Cluster != nil && offer.Release < a.Ring.Promoted()
		return !isBehindItsRing && (available.Has(offer.Release) || offer.Release > available.Newest())
	})
	if len(a.Record.Offers()) < before {
		a.World.WakeAt(a.World.Now)
	}
}

// Ask says in each record what may be approved, once the round's attempts are known.
func Ask(w *model.World) {
	asking := slices.DeleteFunc(slices.Clone(w.Recorded), func(a *model.App) bool { return a.Record.Approval == nil && !a.AwaitsApproval() })
	for _, a := range asking {
		noteQuestion(a, min(max(maxOffersInAll/len(asking), 2), maxOffers))
	}
	for _, a := range w.Recorded {
		noteAnnouncement(a)
	}
}

func noteQuestion(a *model.App, room int) {
	if hasReachedLaterGate(a) {
		renewQuestion(a)
	}
	asking, attempt := ptr.Deref(a.Record.Approval, v1alpha1.Asking{}), a.Record.Attempt
	asking.AskedFor, asking.Release, asking.Question = nil, 0, question(a)
	asking.Hotfix, asking.LastPassed = nil, a.Record.LastPassed()
	if a.AwaitsApproval() {
		asking.AskedFor, asking.Release = attempt.Revisions, attempt.Release
		asking.Hotfix = attempt.Hotfix
	}
	asking.Loses, asking.Deletes = a.CarriedGates, nil
	if a.Removal != nil {
		const maxListed = 50
		asking.Deletes = a.Removal.Apps[:min(len(a.Removal.Apps), maxListed)]
	}
	isOffer := a.AwaitsApproval() && attempt.Stage == record.AtGatesBefore && attempt.Gate == a.ApproveGate() && !attempt.IgnoresDependencies
	if isOffer && !slices.ContainsFunc(asking.Offers, func(offer v1alpha1.Offer) bool { return offer.Release == attempt.Release }) {
		asking.Offers = append(asking.Offers, v1alpha1.Offer{Release: attempt.Release, Revisions: attempt.Revisions, Spec: attempt.Spec, Prunes: attempt.NonEmpty})
	}
	for len(asking.Offers) > room {
		spare := spareOffer(a, asking.Offers)
		asking.Offers = slices.Delete(asking.Offers, spare, spare+1)
	}
	if len(asking.Offers) == 0 {
		asking.Offers = nil
	}
	asking.FirstRelease = firstAsked(a, asking)
	a.Record.PutQuestion(&asking)
	if !a.AwaitsApproval() && asking.FirstRelease == 0 && asking.Rejection == "" {
		a.Record.PutQuestion(nil)
	}
}

// spareOffer is the oldest that is not approved. One whose command the approvers were sent goes only if the newest would have to,
// and one that somebody has signed goes after that.
func spareOffer(a *model.App, offers []v1alpha1.Offer) int {
	isOpen := func(offer v1alpha1.Offer) bool { return offer.Approved == "" }
	isUnsigned := func(offer v1alpha1.Offer) bool { return isOpen(offer) && !isSigned(a, offer) }
	isUntold := func(offer v1alpha1.Offer) bool { return isUnsigned(offer) && offer.Release != a.AnnouncedRelease() }
	for _, isSpare := range []func(v1alpha1.Offer) bool{isUntold, isUnsigned} {
		if spare := slices.IndexFunc(offers[:len(offers)-1], isSpare); spare >= 0 {
			return spare
		}
	}
	return slices.IndexFunc(offers, isOpen)
}

func isSigned(a *model.App, offer v1alpha1.Offer) bool {
	isOfOffer := func(signature v1alpha1.Signature) bool { return signature.Release == offer.Release }
	return a.Record.Approval != nil && slices.ContainsFunc(a.Record.Approval.Signatures, isOfOffer)
}

// firstAsked outlasts its offer, as a person may have looked at that one, and have yet to answer.
func firstAsked(a *model.App, asking v1alpha1.Asking) int64 {
	first := asking.Release
	if len(asking.Offers) > 0 {
		first = min(cmp.Or(first, asking.Offers[0].Release), asking.Offers[0].Release)
	}
	if earlier := asking.FirstRelease; earlier > a.Record.Passed.Newest() {
		return min(cmp.Or(first, earlier), earlier)
	}
	return first
}
