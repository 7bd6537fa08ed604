package status

import (
	"fmt"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
)

// enginesTime is far more than an engine takes to pick a Workflow or a gate up. It lets the engine restart.
const enginesTime = 70 * time.Second

// ReasonEngineFull is that of an app for which IsQueuedInEngine holds.
const ReasonEngineFull = "EngineFull"

// IsQueuedInEngine reports an app whose gate is in a Workflow that the engine has put off.
func IsQueuedInEngine(a *model.App) bool {
	return a.AwaitsEngine() && a.Part().Run.Phase() == wfv1.WorkflowPending
}

func (r Round) hasLasted(since time.Time) bool { return r.Now.Sub(since) >= enginesTime }

// ChangesAt is when time alone changes what is said, or zero.
func (r Round) ChangesAt() (at time.Time) {
	await := func(since time.Time) {
		if !r.hasLasted(since) {
			at = model.Earliest(at, since.Add(enginesTime))
		}
	}
	for _, run := range r.Runs {
		if run.Phase() == "" {
			await(run.Started)
		}
	}
	for _, a := range r.Recorded {
		if a.AwaitsEngine() {
			await(a.Record.Attempt.Since)
		}
	}
	return model.Earliest(at, r.departuresChangeAt())
}

// engineStall tells of a gate that the engine has left alone for too long, or returns "".
func (r Round) engineStall() string {
	for _, a := range r.Recorded {
		if a.AwaitsEngine() && !workflow.Suspended(a.Part().Run.Workflow) && r.hasLasted(a.Record.Attempt.Since) {
			return fmt.Sprintf("%s waits for Argo Workflows to start its gate %s; `syncdag check` tells why", a.ID, a.Gate().Template)
		}
	}
	return ""
}

// engineTrouble says why the newest run has no Workflow at work, or returns "".
func (r Round) engineTrouble() string {
	for _, run := range slices.Backward(r.Runs) {
		switch name := model.RunName(r.Name(), run.Number); {
		case run.Unsubmitted != "":
			return name + " cannot be submitted: " + run.Unsubmitted
		case run.Broken != "":
			return "each app of " + name + " " + run.Broken
		case run.Workflow != nil && run.Phase() == "" && r.hasLasted(run.Started):
			return "Argo Workflows has not taken up " + name
		}
	}
	return ""
}

// setEngineCondition has one only while something is wrong.
func (r Round) setEngineCondition() {
	if trouble := r.engineTrouble(); trouble != "" {
		message := trouble + ". Apps are released all the same, but for gates that are pods; `syncdag check` tells why"
		r.setCondition(v1alpha1.ConditionEngineDown, true, "EngineDown", argoapi.OneLine(message))
		return
	}
	meta.RemoveStatusCondition(&r.Status.Conditions, v1alpha1.ConditionEngineDown)
}
