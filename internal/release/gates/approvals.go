package gates

import (
	"cmp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// An Approval stays until it has made a verdict, or never can. So those that wait for more people need no record of their own.

// CountApprovals turns them into verdicts.
func CountApprovals(w *model.World) {
	waiting := map[*model.App][]*v1alpha1.Approval{}
	for i := range w.Snapshot.Approvals {
		approval := &w.Snapshot.Approvals[i]
		switch a := w.Nodes[approval.Spec.App]; {
		case a == nil || a.Record == nil || !isCurrent(a, approval):
			w.Spent = append(w.Spent, approval.Name)
		case canTakeVerdict(a):
			waiting[a] = countApproval(a, approval, waiting[a])
		case isListed(a, approval):
			waiting[a] = append(waiting[a], approval)
		}
	}
	for _, a := range w.Recorded {
		if a.Record.Approval != nil {
			noteSignatures(a, waiting[a])
		}
	}
}

// isCurrent is false for an Approval from before the app's last verdict, or from before its gates were edited.
func isCurrent(a *model.App, approval *v1alpha1.Approval) bool {
	return approval.Spec.Question == question(a) || isListed(a, approval)
}

// isListed reports whether the record has the Approval among those that wait for more people.
func isListed(a *model.App, approval *v1alpha1.Approval) bool {
	return a.Record.Approval != nil && slices.ContainsFunc(a.Record.Approval.Signatures, func(signature v1alpha1.Signature) bool {
		return signature.Approval == approval.Name && signature.Question == question(a)
	})
}

// outlasts reports whether a waiting Approval is for another offer, which a verdict leaves open.
func outlasts(a *model.App, waiting, verdict v1alpha1.ApprovalSpec) bool {
	isOpen := slices.ContainsFunc(a.Record.Offers(), func(offer v1alpha1.Offer) bool { return offer.Release == waiting.Release && offer.Approved == "" })
	return isOpen && (waiting.Release > verdict.Release || verdict.Reject && waiting.Release != verdict.Release)
}

// canTakeVerdict is false while the app's attempt has no run, or is at a task whose end has yet to be entered.
func canTakeVerdict(a *model.App) bool {
	return !a.NeedsRun() && (!a.AwaitsApproval() || !isEndedInWorkflow(a))
}

// countApproval takes the app's Approvals that wait for more people, and returns those that do afterwards.
func countApproval(a *model.App, approval *v1alpha1.Approval, waiting []*v1alpha1.Approval) []*v1alpha1.Approval {
	w, spec := a.World, approval.Spec
	agreeing := slices.DeleteFunc(slices.Clone(waiting), func(other *v1alpha1.Approval) bool { return !addUp(other.Spec, spec) })
	if why := whyNotCounted(a, approval, agreeing); why != "" {
		a.Record.RefuseApproval(why)
		w.Spent = append(w.Spent, approval.Name)
		return waiting
	}
	agreeing = append(agreeing, approval)
	if approvers := gateFor(a, spec).Approvers; approvers != nil && !spec.Reject && len(agreeing) < approvers.Count {
		return append(waiting, approval)
	}
	var stillWaiting []*v1alpha1.Approval
	for _, other := range append(waiting, approval) {
		if outlasts(a, other.Spec, spec) {
			stillWaiting = append(stillWaiting, other)
		} else {
			w.Spent = append(w.Spent, other.Name)
		}
	}
	noteApproval(a, agreeing)
	a.Record.RefuseApproval("")
	return stillWaiting
}

// addUp reports whether two Approvals count together. Nothing tells which user of Argo CD is which user of Kubernetes,
// so one of each may be the same person.
func addUp(earlier, later v1alpha1.ApprovalSpec) bool {
	return !later.Reject && earlier.Release == later.Release && earlier.InArgoCD() == later.InArgoCD()
}

func isAtGateFor(a *model.App, spec v1alpha1.ApprovalSpec) bool {
	attempt := a.Record.Attempt
	return a.AwaitsApproval() && attempt.Release == spec.Release && slices.Equal(attempt.Revisions, spec.Revisions)
}

// gateFor returns the gate that an Approval answers, or nil.
func gateFor(a *model.App, spec v1alpha1.ApprovalSpec) *v1alpha1.TemplateCall {
	isMeant := func(offer v1alpha1.Offer) bool {
		return offer.Release == spec.Release && slices.Equal(offer.Revisions, spec.Revisions)
	}
	switch {
	case isAtGateFor(a, spec):
		return a.Gate()
	case a.ApproveGate() >= 0 && slices.ContainsFunc(a.Record.Offers(), isMeant):
		return &a.Node.Policy.Before[a.ApproveGate()]
	}
	return nil
}

func whyNotCounted(a *model.App, approval *v1alpha1.Approval, agreeing []*v1alpha1.Approval) string {
	spec, gate := approval.Spec, gateFor(a, approval.Spec)
	switch {
	case gate == nil:
		return "no release with that number and " + argoapi.Short(spec.Revisions) + " is at its gate"
	case spec.InArgoCD() && spec.By != a.World.Snapshot.ControllerUser:
		return spec.By + " cannot answer for a user of Argo CD; only the controller can"
	case gate.Approvers == nil:
		return ""
	case !a.World.Snapshot.Proven[approval.Name]:
		return "its gate has approvers, and no name can be proven without the admission policy " + v1alpha1.SignaturePolicy + "; run `syncdag install` again"
	case spec.InArgoCD() && !isApprover(spec, gate.Approvers):
		return spec.Person() + " is not among the users of its approvers, and no group counts in Argo CD: " + cmp.Or(ordering.Some(gate.Approvers.Users), "none")
	case !isApprover(spec, gate.Approvers):
		return spec.By + " is not among its approvers: " + ordering.Some(slices.Concat(gate.Approvers.Users, gate.Approvers.Groups))
	case slices.ContainsFunc(agreeing, func(other *v1alpha1.Approval) bool { return other.Spec.Person() == spec.Person() }):
		return spec.Person() + " has approved already, and its gate needs someone else"
	}
	return ""
}

func isApprover(spec v1alpha1.ApprovalSpec, approvers *v1alpha1.Approvers) bool {
	namesNobody := len(approvers.Users)+len(approvers.Groups) == 0
	inGroup := slices.ContainsFunc(spec.Groups, func(group string) bool { return slices.Contains(approvers.Groups, group) })
	return namesNobody || inGroup && !spec.InArgoCD() || slices.Contains(approvers.Users, spec.Person())
}

func noteSignatures(a *model.App, waiting []*v1alpha1.Approval) {
	var signatures []v1alpha1.Signature
	for _, approval := range waiting {
		spec := approval.Spec
		signatures = append(signatures, v1alpha1.Signature{
			Approval: approval.Name, By: spec.Person(), Release: spec.Release, InArgoCD: spec.InArgoCD(), Question: question(a),
		})
	}
	if !slices.Equal(signatures, a.Record.Approval.Signatures) {
		a.Record.ListSignatures(signatures)
		a.World.Urgent = true
	}
}

func signatureOf(w *model.World, approvals []*v1alpha1.Approval) string {
	verdict := "approved"
	var signers, reasons []string
	for _, approval := range approvals {
		signers = append(signers, signerOf(w, approval))
		if approval.Spec.Reason != "" {
			reasons = append(reasons, approval.Spec.Reason)
		}
		if approval.Spec.Reject {
			verdict = "rejected"
		}
	}
	return record.Signature(verdict, strings.Join(signers, " and "), strings.Join(reasons, "; "))
}

func signerOf(w *model.World, approval *v1alpha1.Approval) string {
	proven := w.Snapshot.Proven[approval.Name]
	if approval.Spec.InArgoCD() {
		return record.ArgoCDSigner(approval.Spec.ArgoCDUser, proven)
	}
	return record.Signer(approval.Spec.By, proven)
}
