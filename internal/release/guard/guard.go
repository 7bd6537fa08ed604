// Package guard says whether an app may have an operation, and gives a typed reason where it may not.
package guard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Kind is that of an operation.
type Kind int

// The kinds. A heal and a prune only restore and tidy what is deployed, so they wait for no other app.
const (
	Sync Kind = iota
	Rollback
	Heal
	Prune
	// A Probe changes nothing, so it is also for an app that is set aside.
	Probe
)

// Operation is one that an app might have.
type Operation struct {
	Kind Kind
	// Asked and Approved are a person's word.
	Asked, Approved     bool
	IgnoresDependencies bool
	// PassesWindow means that it counts as a sync by hand for sync windows. A rollback always does.
	PassesWindow bool
	// Revisions are those that a person asks a rollback to.
	Revisions []string
}

// Wanted returns the sync or the rollback that the app's record calls for.
func Wanted(a *model.App) Operation {
	if a.IsUndoing() {
		return Operation{Kind: Rollback, Asked: true, IgnoresDependencies: true}
	}
	if asked := a.Record.Asked; asked != nil {
		wanted := AskedFor(asked.IgnoresDependencies, nil)
		wanted.PassesWindow = asked.Hotfix.PassesWindow()
		return wanted
	}
	wanted := Operation{Approved: a.Granted() != nil}
	if attempt := a.Record.Attempt; attempt != nil && !attempt.Begun() {
		wanted.Asked, wanted.IgnoresDependencies = attempt.Asked, attempt.IgnoresDependencies
		wanted.PassesWindow = attempt.Hotfix.PassesWindow()
		if attempt.Action == record.RollBack {
			wanted.Kind = Rollback
		}
	}
	return wanted
}

// AskedFor is a person's sync or, with revisions, their rollback.
func AskedFor(ignoresDependencies bool, revisions []string) Operation {
	operation := Operation{Asked: true, IgnoresDependencies: ignoresDependencies, Revisions: revisions}
	if revisions != nil {
		operation.Kind = Rollback
	}
	return operation
}

// Guard holds what is known of the whole graph.
type Guard struct {
	failures int
	// newestApp is when the last Application was created.
	newestApp time.Time
}

// New is for one round, once that has observed.
func New(w *model.World) (g Guard) {
	for _, a := range w.Apps {
		if a.Record.Failure != nil && !a.OrdersNothing() && !a.IsOutOfSight() {
			g.failures++
		}
		if created := a.Live.CreationTimestamp.Time; created.After(g.newestApp) {
			g.newestApp = created
		}
	}
	return g
}

// Check says what keeps an app from an operation. It reads only the present.
func (g Guard) Check(a *model.App, operation Operation) Block {
	if operation.Kind == Probe {
		return checkProbe(a)
	}
	if block := unfit(a, operation); block.Blocks() {
		return block
	}
	if block := setAside(a, operation); block.Blocks() {
		return block
	}
	isUpkeep := operation.Kind == Heal || operation.Kind == Prune
	if !operation.Asked && !isUpkeep && !a.Busy() {
		return Block{}
	}
	if block := window(a.Project(), a.Live, operation.PassesWindow || operation.Kind == Rollback, a.World.Now); block.Blocks() || isUpkeep {
		return block
	}
	return g.inGraph(a, operation)
}

func checkProbe(a *model.App) Block {
	switch {
	case a.World.Snapshot.Contested[a.ID] != "":
		return Contested.With(a.World.Snapshot.Contested[a.ID])
	case a.Live.DeletionTimestamp != nil:
		return BeingDeleted.With()
	case a.Live.SkipsReconcile():
		return SkipsReconcile.With(a.Live.AwaitedRefresh())
	}
	return window(a.Project(), a.Live, true, a.World.Now)
}

// CheckManifest is Check for applying only the AppGraph, which comes before every rule of that AppGraph's.
func CheckManifest(manifest model.Manifest, now time.Time) Block {
	if last := manifest.App.NewestOperation(); last.InFlight() {
		return OtherSync.With(last.Initiator())
	}
	return window(manifest.Project, manifest.App, false, now)
}

// unfit is for an app that cannot be ordered or compared. A rollback needs no comparison, and a heal no order.
func unfit(a *model.App, operation Operation) Block {
	needsComparison, overdue := operation.Kind != Rollback, a.RefreshIsOverdue()
	lacksOrder := a.Node.Fault != nil && operation.Kind != Heal
	switch fault := a.Node.Fault; {
	case a.World.Snapshot.Contested[a.ID] != "":
		return Contested.With(a.World.Snapshot.Contested[a.ID])
	case lacksOrder && (fault.Name == ordering.FaultUnknownDependency || fault.Name == ordering.FaultSetNotGenerated):
		return MissingDependency.With(fault.Cause)
	case lacksOrder:
		return BadOrder.With(fault.Cause)
	case a.Live.DeletionTimestamp != nil:
		return BeingDeleted.With()
	case a.IsOutOfSight() && needsComparison && (!operation.Asked || a.Error != ""):
		return ClusterUnreachable.With(a.WhyOutOfSight())
	case a.Error != "" && needsComparison:
		return ComparisonError.With(a.Error)
	case a.Live.SkipsReconcile() && a.Busy():
		return SkipsReconcile.With(a.Live.AwaitedRefresh())
	case overdue && a.Notes.Asked.Hydration != nil:
		return NotHydrated.With()
	case overdue:
		return NotRefreshed.With()
	}
	return Block{}
}

func setAside(a *model.App, operation Operation) Block {
	spec, rollsBack := a.World.Spec(), operation.Kind == Rollback
	isPersons := operation.Asked || operation.Approved
	keepsRollback := operation.Kind == Heal && !a.World.Rules.Names(spec.SuspendedApps, a.ID)
	// A prune only ends a sync that was allowed.
	needsTrigger := !isPersons && operation.Kind != Prune
	switch endangered := a.World.Snapshot.Hold.Endangering[a.ID]; {
	case a.Suspended() && !rollsBack && !keepsRollback:
		return AppSuspended.With()
	case spec.Suspend && !operation.Asked:
		return GraphSuspended.With()
	case model.Paused(*spec) && needsTrigger:
		return GraphManual.With()
	case a.TurnedOff() && !isPersons:
		return AutoSyncOff.With(a.RunCommand())
	case a.Node.Trigger == v1alpha1.TriggerManual && needsTrigger:
		return AppManual.With(a.RunCommand())
	case rollsBack && a.SyncedByOthers():
		return NotHeld.With()
	case operation.Revisions != nil && len(operation.Revisions) != len(a.Sources):
		return WrongRevisionCount.With(fmt.Sprint(len(a.Sources)))
	case endangered != "" && !operation.Asked:
		return EndangersHold.With(endangered, a.RunCommand())
	}
	return Block{}
}

// windowsRecheck is how often a closed sync window is looked at again.
const windowsRecheck = 2 * time.Second

func window(project *argoapi.AppProject, app *argoapi.Application, isByHand bool, now time.Time) Block {
	closed := project.Closed(app, now)
	if isByHand {
		closed = project.ClosedToPeople(app, now)
	}
	if closed != "" {
		return WindowClosed.With(closed).LookAgainAt(now.Add(windowsRecheck))
	}
	return Block{}
}

var leftBehind = map[record.Unresolved]string{
	record.LeftFailed:     "has left its place after a failure",
	record.LeftRejected:   "has left its place after a rejection",
	record.LeftRolledBack: "has left its place while it was rolled back",
	record.LeftUnfinished: "has left its place with a release that it had not passed",
	record.LeftReordered:  "came before it until the order changed",
	record.LeftEmptied:    "has lost its last cluster, and so passes nothing",
}

func barred(a *model.App) Block {
	if a.Barriers == nil {
		return Block{}
	}
	departure := a.Barriers[0]
	if departure.Open == record.LeftRenamed {
		return Renaming.For(departure.Awaited(), departure.App)
	}
	left := leftBehind[departure.Open]
	if departure.Successor != "" {
		left += ", and " + departure.Successor + " has passed no new release since"
	}
	block := Barred.With(departure.App, left, a.World.SkipCommand(departure.App))
	block.WaitsFor = departure.Successor
	return block
}

// takesFromRolledBack is for a new app beside one that stays, as after a rename under a parent that does not prune. It would bring the bad release back.
func takesFromRolledBack(a *model.App) Block {
	if !a.Live.NeverSynced() {
		return Block{}
	}
	for _, shared := range a.Live.SharedResources() {
		if owner := a.World.Nodes[shared.Owner]; owner != nil && owner.Record != nil && owner.Record.RolledBack {
			return OwnerRolledBack.For(owner.ID, shared.String())
		}
	}
	return Block{}
}

func (g Guard) inGraph(a *model.App, operation Operation) Block {
	if isOrdered := operation.Kind == Sync && !operation.IgnoresDependencies; isOrdered {
		if block := cmp.Or(barred(a), takesFromRolledBack(a)); block.Blocks() {
			return block
		}
	}
	for _, id := range a.Node.Needs {
		need := a.World.Nodes[id]
		if need != nil && !operation.IgnoresDependencies && !mayBeMending(need) && need.Unhealthy() != "" {
			return DependencyUnhealthy.For(id, need.Unhealthy())
		}
	}
	maxFailures := a.World.Spec().MaxFailures
	switch lowerWavesKnown := lowerWavesKnownAt(a, g.newestApp); {
	case operation.Asked || operation.Approved:
	case maxFailures > 0 && g.failures >= maxFailures && a.Record.Failure == nil:
		return MaxFailures.With(fmt.Sprint(maxFailures))
	case lowerWavesKnown.After(a.World.Now):
		return NewApp.With().LookAgainAt(lowerWavesKnown)
	}
	return Block{}
}

func mayBeMending(a *model.App) bool {
	return a.Record != nil && (a.Busy() || a.Live.LastOperation().InFlight())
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
