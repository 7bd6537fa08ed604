package observe

import (
	"cmp"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Each release that reaches an app's first approve gate is kept as an offer,
// so it can still be approved after a newer one has taken its place there.

const (
	maxOffers = 20
	// maxOffersInAll bounds a status in which many apps wait. Each keeps at least two: the newest, and the one that its approvers were sent.
	maxOffersInAll = 1000
)

func question(a *model.App) string {
	return argoapi.Hash(string(a.World.Snapshot.AppGraph.UID), a.ID, a.Record.Basis, a.Place.AfterHash, a.Record.LastVerdict)
}

// noteApproval takes the signatures that together make a verdict.
func noteApproval(a *model.App, approvals []*v1alpha1.Approval) {
	last := approvals[len(approvals)-1]
	spec, signature := last.Spec, argoapi.OneLine(signatureOf(a.World, approvals))
	switch {
	case isAtGateFor(a, spec):
		noteVerdict(a, !spec.Reject, signature)
	case spec.Reject:
		keepOffers(a, func(offer v1alpha1.Offer) bool { return offer.Release != spec.Release })
		noteRejection(a, spec.Revisions, signature)
	default:
		grant(a, spec.Release, signature)
	}
	a.Record.LastVerdict = last.Name
}

// noteAnswerInWorkflow is for an approve gate whose node someone has ended. An Approval takes the attempt
// past the gate before the node is written, so nothing that the node says can be from one.
func noteAnswerInWorkflow(a *model.App, task *workflow.Task) {
	approves := task.Phase == wfv1.NodeSucceeded
	if approves && a.Gate().Approvers != nil {
		a.World.Urgent = true
		refuse(a, "its gate was passed in Argo Workflows, which proves no name")
		leaveRun(a)
		return
	}
	a.Record.LastVerdict = argoapi.Hash(question(a), task.NodeID)
	if approves {
		noteVerdict(a, true, "approved in Argo Workflows")
	} else {
		noteVerdict(a, false, argoapi.OneLine(model.Signature("rejected", "someone in Argo Workflows", task.Message)))
	}
}

// noteVerdict ends the approve gate that the app is at.
func noteVerdict(a *model.App, approves bool, signature string) {
	attempt := a.Record.Attempt
	a.World.Urgent = true
	if part := a.Part(); part != nil {
		a.World.NoteSigned(part.Run.Release, signature)
	}
	if !approves {
		noteRejection(a, attempt.Revisions, signature)
		fail(a, signature)
		return
	}
	endTask(a, wfv1.NodeSucceeded, signature)
	if attempt.Stage == record.AtGatesBefore {
		attempt.Approved = signature
	}
	if attempt.Stage == record.AtGatesBefore && attempt.Gate == a.ApproveGate() {
		grant(a, attempt.Release, signature)
	}
	passGate(a)
}

// grant takes the place of any earlier approval whose sync has yet to begin.
func grant(a *model.App, release int64, signature string) {
	for i := range a.Offers() {
		offer := &a.Offers()[i]
		offer.Approved = ""
		if offer.Release == release {
			offer.Approved = signature
		}
	}
}

func noteRejection(a *model.App, revisions []string, signature string) {
	a.Record.Approval = cmp.Or(a.Record.Approval, &v1alpha1.Asking{})
	a.Record.Approval.Rejection = argoapi.OneLine(argoapi.Short(revisions) + " was " + signature)
}

func keepOffers(a *model.App, keep func(v1alpha1.Offer) bool) {
	if asking := a.Record.Approval; asking != nil {
		asking.Offers = slices.DeleteFunc(asking.Offers, func(offer v1alpha1.Offer) bool { return !keep(offer) })
	}
}

func dropVoidOffers(a *model.App) {
	keepOffers(a, func(offer v1alpha1.Offer) bool {
		stillAhead := offer.Release >= a.Record.Deployed && offer.Release > a.Record.Passed.Newest()
		return stillAhead && !a.UpstreamFailed && a.World.Ledger.Live.Has(offer.Release) && a.WithSpec(offer.Spec) != nil
	})
}

// DropSkippedOffers voids those of releases that an app before this one has gone past without passing them.
func DropSkippedOffers(a *model.App, available record.Releases) {
	before := len(a.Offers())
	keepOffers(a, func(offer v1alpha1.Offer) bool {
		return available.Has(offer.Release) || offer.Release > available.Newest()
	})
	if len(a.Offers()) < before {
		a.World.WakeAt(a.World.Now)
	}
}

// NoteQuestions says in each record what may be approved, once the round's attempts are known.
func NoteQuestions(w *model.World) {
	asking := slices.DeleteFunc(slices.Clone(w.Recorded), func(a *model.App) bool { return a.Record.Approval == nil && !a.AwaitsApproval() })
	for _, a := range asking {
		noteQuestion(a, min(max(maxOffersInAll/len(asking), 2), maxOffers))
	}
}

func noteQuestion(a *model.App, room int) {
	asking, attempt := cmp.Or(a.Record.Approval, &v1alpha1.Asking{}), a.Record.Attempt
	asking.AskedFor, asking.Release, asking.Question = nil, 0, question(a)
	asking.Hotfix, asking.LastPassed = nil, a.Record.Passed.Newest()
	if a.AwaitsApproval() {
		asking.AskedFor, asking.Release = attempt.Revisions, attempt.Release
		asking.Hotfix = attempt.Hotfix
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
	a.Record.Approval = asking
	if !a.AwaitsApproval() && asking.FirstRelease == 0 && asking.Rejection == "" {
		a.Record.Approval = nil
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
func firstAsked(a *model.App, asking *v1alpha1.Asking) int64 {
	first := asking.Release
	if len(asking.Offers) > 0 {
		first = min(cmp.Or(first, asking.Offers[0].Release), asking.Offers[0].Release)
	}
	if earlier := asking.FirstRelease; earlier > a.Record.Passed.Newest() {
		return min(cmp.Or(first, earlier), earlier)
	}
	return first
}
