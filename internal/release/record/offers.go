package record

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Each release that reaches an app's first approve gate is kept as an offer,
// so it can still be approved after a newer one has taken its place there.

// Offers are the releases that may be approved, the oldest first.
func (r *Record) Offers() []v1alpha1.Offer {
	if r.Approval == nil {
		return nil
	}
	return r.Approval.Offers
}

// KeepOffers voids all others.
func (r *Record) KeepOffers(keep func(v1alpha1.Offer) bool) {
	if r.Approval != nil {
		r.Approval.Offers = slices.DeleteFunc(r.Approval.Offers, func(offer v1alpha1.Offer) bool { return !keep(offer) })
	}
}

// DropOffers voids them all.
func (r *Record) DropOffers() { r.KeepOffers(func(v1alpha1.Offer) bool { return false }) }

// DropOffer voids that of one release.
func (r *Record) DropOffer(release int64) {
	r.KeepOffers(func(offer v1alpha1.Offer) bool { return offer.Release != release })
}

func (r *Record) dropOffersThrough(release int64) {
	r.KeepOffers(func(offer v1alpha1.Offer) bool { return offer.Release > release })
}

// Grant takes the place of any earlier approval whose sync has yet to begin.
func (r *Record) Grant(release int64, signature string) {
	for i := range r.Offers() {
		offer := &r.Approval.Offers[i]
		offer.Approved = ""
		if offer.Release == release {
			offer.Approved = signature
		}
	}
}

// Reject notes who has turned revisions down.
func (r *Record) Reject(revisions []string, signature string) {
	r.openQuestion()
	r.Approval.Rejection = argoapi.OneLine(argoapi.Short(revisions) + " was " + signature)
}

// TakeVerdict changes the app's question, so that no answer counts twice.
func (r *Record) TakeVerdict(name string) { r.LastVerdict = name }

// RefuseApproval takes "" once one has counted.
func (r *Record) RefuseApproval(why string) {
	r.openQuestion()
	r.Approval.Refusal = argoapi.OneLine(why)
}

// ListSignatures takes the Approvals that wait for more people.
func (r *Record) ListSignatures(signatures []v1alpha1.Signature) { r.Approval.Signatures = signatures }

// CarrySignaturesTo keeps those of other releases than the attempt's in force under a new question.
func (r *Record) CarrySignaturesTo(question string) {
	r.openQuestion()
	for i := range r.Approval.Signatures {
		if signature := &r.Approval.Signatures[i]; signature.Release != r.Attempt.Release {
			signature.Question = question
		}
	}
}

// PutQuestion takes nil where there is nothing to approve or to tell.
func (r *Record) PutQuestion(asking *v1alpha1.Asking) { r.Approval = asking }

func (r *Record) openQuestion() { r.Approval = cmp.Or(r.Approval, &v1alpha1.Asking{}) }
