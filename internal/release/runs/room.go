package runs

import (
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

// A Workflow keeps its place in a full engine while it waits for a person, which may be for days.

// othersRecheck is how often such a run looks whether a gate of another AppGraph needs its place.
const othersRecheck = 30 * time.Second

// makeRoomInEngine ends those runs while a gate is queued. Their questions stay open, in runs that are queued behind that gate.
func (r *round) makeRoomInEngine() {
	for _, run := range r.Runs {
		switch {
		case !r.onlyWaitsForPerson(run):
		case r.hasQueuedGate():
			end(r.World, run, "was left to another run, to make room in Argo Workflows")
		case r.Snapshot.Others != nil:
			r.WakeAt(r.Now.Add(othersRecheck))
		}
	}
}

func (r *round) onlyWaitsForPerson(run *model.Run) (waits bool) {
	if !run.IsOpen() || run.Phase() != wfv1.WorkflowRunning || workflow.Suspended(run.Workflow) {
		return false
	}
	for part := range run.EachPart {
		switch a := r.Nodes[part.App]; {
		case a == nil:
		case isAskedIn(a, run) || a.IsIn(run) && !a.AwaitsApproval():
			return false
		case a.IsIn(run):
			waits = true
		}
	}
	return waits
}

func (r *round) hasQueuedGate() bool {
	isQueued := func(app v1alpha1.AppStatus) bool { return app.Reason == status.ReasonEngineFull }
	hasOne := func(graph *v1alpha1.AppGraphStatus) bool { return slices.ContainsFunc(graph.Apps, isQueued) }
	return slices.ContainsFunc(r.Recorded, status.IsQueuedInEngine) || slices.ContainsFunc(r.Snapshot.Others, hasOne)
}
