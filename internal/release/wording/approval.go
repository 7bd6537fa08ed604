package wording

import (
	"fmt"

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
func approveAdvice(appGraph string, record *v1alpha1.AppStatus) string {
	atGate := v1alpha1.Offer{Release: record.Approval.Release, Revisions: record.Approval.AskedFor}
	return "Let it pass with `" + ApproveCommand(appGraph, record.Name, atGate) + "`."
}
