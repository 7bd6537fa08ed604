package gates

import (
	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

func question(a *model.App) string {
	return argoapi.Hash(string(a.World.Snapshot.AppGraph.UID), a.ID, a.Record.Basis, a.Place.AfterHash, a.Record.LastVerdict)
}

// hasReachedLaterGate reports an attempt that has just come to an approve gate other than the one at which releases are offered.
func hasReachedLaterGate(a *model.App) bool {
	if !a.AwaitsApproval() {
		return false
	}
	task, before := a.Record.Attempt.Task(), a.StoredProgress().Attempt
	return task != record.GateName(record.AtGatesBefore, a.ApproveGate()) && (before == nil || before.Task() != task)
}

// renewQuestion keeps an answer that was meant for an earlier gate from counting at this one, whether it is still on its way or waits for more people.
func renewQuestion(a *model.App) {
	a.Record.TakeVerdict(question(a))
	a.Record.CarrySignaturesTo(question(a))
}

// noteApproval takes the signatures that together make a verdict.
func noteApproval(a *model.App, approvals []*v1alpha1.Approval) {
	last := approvals[len(approvals)-1]
	spec, signature := last.Spec, argoapi.OneLine(signatureOf(a.World, approvals))
	switch {
	case isAtGateFor(a, spec):
		noteVerdict(a, !spec.Reject, signature)
	case spec.Reject:
		a.Record.DropOffer(spec.Release)
		a.Record.Reject(spec.Revisions, signature)
		a.World.Rejections = append(a.World.Rejections, model.Rejection{App: a.ID, Signature: signature, Release: spec.Release, Revisions: spec.Revisions})
	default:
		a.Record.Grant(spec.Release, signature)
	}
	a.Record.TakeVerdict(last.Name)
}

// noteAnswerInWorkflow is for an approve gate whose node someone has ended. An Approval takes the attempt
// past the gate before the node is written, so nothing that the node says can be from one.
func noteAnswerInWorkflow(a *model.App, task *workflow.Task) {
	approves := task.Phase == wfv1.NodeSucceeded
	if approves && a.Gate().Approvers != nil {
		a.World.Urgent = true
		a.Record.RefuseApproval("its gate was passed in Argo Workflows, which proves no name")
		attempts.LeaveRun(a)
		return
	}
	a.Record.TakeVerdict(argoapi.Hash(question(a), task.NodeID))
	if approves {
		noteVerdict(a, true, "approved in Argo Workflows")
	} else {
		noteVerdict(a, false, argoapi.OneLine(record.Signature("rejected", "someone in Argo Workflows", task.Message)))
	}
}

// noteVerdict ends the approve gate that the app is at.
func noteVerdict(a *model.App, approves bool, signature string) {
	attempt := a.Record.Attempt
	a.World.Urgent = true
	if !approves {
		a.Record.Reject(attempt.Revisions, signature)
		attempts.Fail(a, signature)
		return
	}
	attempts.EndTask(a, record.Passed, signature)
	if attempt.Stage == record.AtGatesBefore {
		attempt.Approve(signature)
	}
	if attempt.Stage == record.AtGatesBefore && attempt.Gate == a.ApproveGate() {
		a.Record.Grant(attempt.Release, signature)
	}
	passGate(a)
}
