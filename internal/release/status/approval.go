package status

import (
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// ApproveCommand is what a person types to approve one offer, and no newer one. A generated workflow's has no number.
func ApproveCommand(appGraph, app string, offer v1alpha1.Offer) string {
	command := "syncdag approve " + app
	if v1alpha1.IsRing(app) {
		command += " --graph " + appGraph
	}
	switch {
	case offer.Release != 0:
		return fmt.Sprintf("%s --release %d", command, offer.Release)
	case len(offer.Revisions) > 0:
		return command + " --revision " + argoapi.Short(offer.Revisions)
	}
	return command
}

// approveAdvice is for an app or a ring that awaits approval.
func approveAdvice(appGraph string, rec *v1alpha1.AppStatus) string {
	atGate := v1alpha1.Offer{Release: rec.Approval.Release, Revisions: rec.Approval.AskedFor}
	return "Let it pass with `" + ApproveCommand(appGraph, rec.Name, atGate) + "`."
}

// describeSignatures has a clause for each approval that waits for more, also of a release that is no longer the one at the gate.
func describeSignatures(signatures []v1alpha1.Signature, atGate int64) (clauses string) {
	countApart := false
	for _, signature := range signatures {
		clauses += "; " + signature.By + " has approved"
		if signature.Release != atGate {
			clauses += fmt.Sprintf(" release %d", signature.Release)
		}
		if signature.InArgoCD {
			clauses += " in Argo CD"
		}
		countApart = countApart || slices.ContainsFunc(signatures, func(other v1alpha1.Signature) bool {
			return other.Release == signature.Release && other.InArgoCD != signature.InArgoCD
		})
	}
	if countApart {
		clauses += "; approvals in Argo CD do not add up with others, as one person may have a name in both"
	}
	return clauses
}
