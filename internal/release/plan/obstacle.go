package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

const (
	invalid = v1alpha1.StateInvalid
	waiting = v1alpha1.StateWaiting
)

// Obstacle keeps an app from an operation.
type Obstacle struct {
	// State is what the app is in for it, if it has work.
	State v1alpha1.State
	// Why is a clause about the app. It is empty where nothing is in the way.
	Why      string
	WaitsFor string
	// Unfit means that the app cannot be ordered or compared, which is told even if it has no work.
	Unfit bool
	// NeedsAsking means that only a person's request releases the app.
	NeedsAsking bool
	// Until is when to look again, where no event will tell that it has gone.
	Until time.Time
}

// intent is what an operation would be for.
type intent struct {
	// heals and prunes restore and tidy what is released, and wait for no other app.
	heals, prunes bool
	// asked and approved are a person's word.
	asked, approved     bool
	ignoresDependencies bool
	rollBackTo          []string
}

func intentOf(a *model.App) intent {
	if a.IsUndoing() {
		return intent{asked: true, ignoresDependencies: true, rollBackTo: a.Record.Undo.Revisions}
	}
	if asked := a.Record.Asked; asked != nil {
		return intent{asked: true, ignoresDependencies: asked.IgnoresDependencies, rollBackTo: asked.RollBackTo}
	}
	wish := intent{approved: a.Granted() != nil}
	if attempt := a.Record.Attempt; attempt != nil && !attempt.Begun() {
		wish.asked, wish.ignoresDependencies = attempt.Asked, attempt.IgnoresDependencies
		if attempt.Action == record.RollBack {
			wish.rollBackTo = attempt.Revisions
		}
	}
	return wish
}

// windowsRecheck is how often a closed sync window is looked at again.
const windowsRecheck = 2 * time.Second

// obstacleTo is the one function that says whether an app may be synced, healed, pruned or rolled back. It reads only the present.
func obstacleTo(a *model.App, wish intent, counts counts) Obstacle {
	w, spec := a.World, a.World.Spec()
	rollsBack := wish.rollBackTo != nil
	if state, why := unfit(a, rollsBack); why != "" {
		return Obstacle{State: state, Why: why, Unfit: true}
	}
	unasked := !wish.asked && !wish.approved && !wish.prunes
	switch {
	case a.Suspended() && !rollsBack:
		return Obstacle{State: v1alpha1.StateSuspended, Why: "is suspended"}
	case spec.Suspend && !wish.asked:
		return Obstacle{State: v1alpha1.StateDue, Why: "was left alone, as its AppGraph is suspended"}
	case model.Paused(*spec) && unasked:
		return Obstacle{State: v1alpha1.StateDue, Why: "is released only when asked"}
	case a.TurnedOff() && !wish.asked && !wish.approved:
		return Obstacle{State: waiting, Why: "has had its auto-sync turned off; turn it on again, or release it once with `" + a.RunCommand() + "`", NeedsAsking: true}
	case a.Node.Trigger == v1alpha1.TriggerManual && unasked:
		return Obstacle{State: waiting, Why: "has the trigger Manual; `" + a.RunCommand() + "` releases it", NeedsAsking: true}
	case rollsBack && a.SyncedByOthers():
		return Obstacle{State: waiting, Why: "is automated and not held, so Argo CD would undo a rollback"}
	case rollsBack && !a.IsUndoing() && len(wish.rollBackTo) != len(a.Sources):
		return Obstacle{State: waiting, Why: fmt.Sprintf("has %d sources, and needs a revision for each", len(a.Sources))}
	case w.Snapshot.Hold.Endangering[a.ID] != "" && !wish.asked:
		return Obstacle{State: waiting, Why: w.Snapshot.Hold.Endangering[a.ID] + "; `" + a.RunCommand() + "` releases it all the same"}
	}
	if !wish.asked && !wish.heals && !wish.prunes && !a.Busy() {
		return Obstacle{}
	}
	if project := a.Project(); project != nil && project.Closed(a.Live, w.Now) != "" {
		return Obstacle{State: waiting, Why: "waits for a sync window: " + project.Closed(a.Live, w.Now), Until: w.Now.Add(windowsRecheck)}
	}
	if wish.heals || wish.prunes {
		return Obstacle{}
	}
	return obstacleInGraph(a, wish, counts)
}

func obstacleInGraph(a *model.App, wish intent, counts counts) Obstacle {
	spec := a.World.Spec()
	for _, id := range a.Node.Needs {
		// One that is busy may be about to mend.
		need := a.World.Nodes[id]
		if isIdle := need != nil && (need.Record == nil || !need.Busy() && !need.Live.LastOperation().InFlight()); isIdle && !wish.ignoresDependencies && need.Unhealthy() != "" {
			return Obstacle{State: waiting, Why: "waits for " + id + ", which " + need.Unhealthy(), WaitsFor: id}
		}
	}
	switch lowerWavesKnown := lowerWavesKnownAt(a, time.Unix(counts.newestApp, 0)); {
	case wish.asked || wish.approved:
	case spec.MaxFailures > 0 && counts.failures >= spec.MaxFailures && a.Record.Failure == nil:
		return Obstacle{State: waiting, Why: fmt.Sprintf("waits, as maxFailures (%d) is reached", spec.MaxFailures)}
	case lowerWavesKnown.After(a.World.Now):
		return Obstacle{State: waiting, Why: "is new, and waits a moment for lower waves to be created", Until: lowerWavesKnown}
	}
	return Obstacle{}
}

// unfit says why an app cannot be ordered or compared, if so. A rollback needs no comparison.
func unfit(a *model.App, rollsBack bool) (v1alpha1.State, string) {
	asked, overdue := a.Notes.Asked, a.RefreshIsOverdue()
	switch fault := a.Node.Fault; {
	case a.World.Snapshot.Contested[a.ID] != "":
		return invalid, a.World.Snapshot.Contested[a.ID]
	case fault != nil && (fault.Name == ordering.FaultUnknownDependency || fault.Name == ordering.FaultSetNotGenerated):
		return waiting, fault.Cause
	case fault != nil:
		return invalid, fault.Cause
	case a.Live.DeletionTimestamp != nil:
		return waiting, "is being deleted"
	case a.IsOutOfSight() && !rollsBack:
		return waiting, "waits for its cluster, which cannot be reached: " + cmp.Or(a.Error, "Argo CD has not refreshed the app in time")
	case a.Error != "" && !rollsBack:
		return invalid, "has " + a.Error
	case a.Live.SkipsReconcile() && a.Busy():
		return invalid, a.Live.AwaitedRefresh()
	case overdue && asked.Hydration != nil:
		return invalid, "was not hydrated by Argo CD in time; is its hydrator enabled?"
	case overdue:
		return invalid, "was not refreshed by Argo CD in time"
	}
	return invalid, escapesGates(a)
}

// lowerWavesKnownAt is when a new app stops waiting for lower waves, which cannot be
// missed by name. A parent creates its children wave by wave, so they need not wait.
func lowerWavesKnownAt(a *model.App, newestApp time.Time) time.Time {
	conventions := a.World.Spec().OrderBy
	byWave := (len(conventions) == 0 || slices.Contains(conventions, v1alpha1.SyncWave)) && (a.Node.Parent == "" || a.Cluster != nil && a.Live.Set() != "")
	if !a.Live.NeverSynced() || !byWave && !slices.Contains(conventions, v1alpha1.NamePrefix) {
		return time.Time{}
	}
	// Each further app extends the wait, up to a bound.
	const maxDelays = 6
	delay := a.World.Spec().NewAppDelay.Or(v1alpha1.DefaultNewAppDelay)
	return model.Earliest(a.Live.CreationTimestamp.Add(maxDelays*delay), newestApp.Add(delay))
}

// escapesGates says why a new app must not take over the resources of one with gates, as after a rename, or returns "".
func escapesGates(a *model.App) string {
	if len(a.Node.Policy.Before) > 0 || !a.Live.NeverSynced() {
		return ""
	}
	for _, shared := range a.Live.SharedResources() {
		if owner := shared.Owner; hasGateBefore(a.World.Snapshot.Layout, owner) {
			return fmt.Sprintf("would take over the resources of %s, and lacks its gates; in spec.overrides, give them to this app or take them from that one", owner)
		}
	}
	return ""
}

func hasGateBefore(layout *model.Layout, id string) bool {
	if layout.Selects(id) {
		return len(layout.Nodes[id].Policy.Before) > 0
	}
	return slices.Contains(layout.Removals[layout.Leaving[id]].Gated, id)
}
