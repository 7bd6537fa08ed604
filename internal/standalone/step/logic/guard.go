package logic

import (
	"slices"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// guardedStart is the only way to Start. The world may have moved on since the plan, so it checks what the step can see.
func (s Step) guardedStart(v View, app *argoapi.Application, target Target, reason string) Decision {
	if refusal, refused := s.refuseStart(v, app, target); refused {
		return refusal
	}
	if app.IsOperating() {
		makeWay := makeWayForSync(app.NewestOperation())
		makeWay.Reason = reason
		return makeWay
	}
	start := decide(Start, "syncs to %s, as %s", argoapi.Short(target.Revisions), reason)
	start.Reason = reason
	start.Operation = newOperation(app, v.Plan.ID, target, app.Prunes(s.Prune) && (target.Filled || app.Automated().AllowEmpty))
	if onlyDiffers := s.followed(v) == "" && !app.LastSyncFailed() && !app.NeverSynced() && !target.MovedOn(app); onlyDiffers {
		start.Operation.Note(argoapi.InfoDifference, app.Difference(app.Prunes(s.Prune)))
	}
	return start
}

// makeWayForSync is for a probe or a prune. A deferred prune may wait long for a confirmation, and is owed again after the sync.
func makeWayForSync(operation *argoapi.OperationState) Decision {
	switch {
	case operation.IsProbe():
		return decide(Idle, "%s", appsync.BeingProbed)
	case operation.Phase == argoapi.PhaseRunning:
		return decide(Terminate, "ends its prune, to be synced")
	}
	return decide(Idle, "waits for its prune to end")
}

func (s Step) refuseStart(v View, app *argoapi.Application, target Target) (Decision, bool) {
	tooManyFailed := v.Plan.MaxFailures > 0 && len(v.Plan.Failed) >= v.Plan.MaxFailures && !slices.Contains(v.Plan.Failed, s.App)
	switch {
	case tooManyFailed:
		return decide(Superseded, "was not synced: maxFailures (%d) was reached", v.Plan.MaxFailures), true
	case app.ErrorCondition() != "":
		return decide(Fail, "has %s", app.ErrorCondition()), true
	case app.DeletionTimestamp != nil:
		return decide(Fail, "is being deleted"), true
	}
	for _, id := range s.Needs {
		switch need, planned := v.Apps[id], v.Plan.Apps[id]; {
		case need != nil && planned.degradedSinceRelease(need):
			return decide(Fail, "depends on %s, which %s", id, planned.NotReady(need)).about(need), true
		case planned.NotReady(need) != "":
			return decide(Idle, "waits for %s, which %s", id, planned.NotReady(need)).about(need), true
		}
	}
	wouldBeEmptied := app.Prunes(s.Prune) && !app.Automated().AllowEmpty && !target.MovedOn(app) && app.Emptied()
	switch {
	case v.Project == nil:
		return decide(Idle, "waits for its project %s, which does not exist", app.ProjectID()), true
	case v.Project.Closed(app, v.Now) != "":
		return decide(Idle, "waits for a sync window: %s", v.Project.Closed(app, v.Now)), true
	case wouldBeEmptied:
		return decide(Fail, "has no resources at %s, so pruning would delete all of it; set automated.allowEmpty if that is meant", argoapi.Short(target.Revisions)), true
	}
	return Decision{}, false
}
