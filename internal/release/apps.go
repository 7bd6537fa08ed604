package release

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/departures"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/prune"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

// AppWrite is a patch that fails if its app has changed since it was read.
type AppWrite struct {
	App   *argoapi.Application
	Patch client.Patch
	// Operation is set where it starts one. It may be written only after live reads have shown that the AppGraph and the
	// app's projects are unedited: a cache can show a change to an app before the gate, the exclusion or the window that came first.
	Operation *argoapi.Operation
	// Once it is written, Refresh goes to Memory.Asked and Event is told, where they are set.
	Refresh *model.Refresh
	Event   *status.Event
}

func operate(app *argoapi.Application, operation *argoapi.Operation) AppWrite {
	return AppWrite{App: app, Patch: app.StartPatch(operation), Operation: operation}
}

// operateOn is operate for an operation that is in no run, and names its resources.
func operateOn(app *argoapi.Application, operation *argoapi.Operation, reason, verb string) AppWrite {
	var names []string
	for _, resource := range operation.Sync.Resources {
		names = append(names, resource.String())
	}
	write := operate(app, operation)
	write.Event = ptr.To(status.Normal(reason, app.ID()+" "+verb+" "+strings.Join(names, ", ")))
	return write
}

// writeToApps gives each app at most one write, as a second would fail the first one's lock.
func (r *round) writeToApps() {
	starts, waits := plan.Starts(r.World, r.Choices)
	departures.HandOver(r.World, starts)
	r.Waits, r.Prunings = waits, prune.Judge(r.World, r.guard)
	written, refreshAt := map[*model.App]bool{}, plan.RefreshTimes(r.World, r.Choices)
	write := func(list *[]AppWrite, a *model.App, write AppWrite) { *list, written[a] = append(*list, write), true }
	for _, a := range starts {
		if a.IsUndoing() {
			write(&r.result.LateWrites, a, operate(a.Live, syncOperation(a)))
		} else {
			write(&r.result.Writes, a, operate(a.Live, syncOperation(a)))
		}
	}
	writtenOutside := graph.Set{}
	for _, a := range r.Maintained() {
		heal, pruning := plan.JudgeHeal(a, r.guard), r.Prunings[a]
		r.WakeAt(model.Earliest(waits[a].Until, heal.Wake, pruning.Wake))
		var outsiders []*argoapi.Application
		for _, app := range pruning.Uncompared {
			if neighbour := r.Nodes[app.ID()]; neighbour != nil {
				refreshAt[neighbour] = r.Now
			} else {
				outsiders = append(outsiders, app)
			}
		}
		r.refreshOutsiders(a, outsiders, writtenOutside)
		switch {
		case written[a]:
		case plan.EndsOperation(a):
			write(&r.result.LateWrites, a, AppWrite{App: a.Live, Patch: a.Live.TerminatePatch()})
		case plan.EndsPredecessorsSync(a):
			write(&r.result.LateWrites, a, AppWrite{App: a.Predecessor(), Patch: a.Predecessor().TerminatePatch()})
		case a.Live.LastProbe() != nil && a.Live.IsOperating():
		case plan.PrunesAfterRollback(a, r.Choices[a]):
			write(&r.result.LateWrites, a, operateOn(a.Live, pruneOperation(a, a.Record.Undo.Target, a.Record.Undo.Added, argoapi.InfoAfterRollback), "Pruning", "is rolled back, and prunes"))
		case heal.NeedsRefresh || pruning.Next != nil && !a.Refreshed():
			refreshAt[a] = r.Now
		case heal.Target.Known():
			write(&r.result.LateWrites, a, operateOn(a.Live, healOperation(a, heal), "Restoring", "restores at the released revision"))
		case pruning.Next != nil:
			write(&r.result.LateWrites, a, operateOn(a.Live, pruneOperation(a, pruning.Target, pruning.Next, argoapi.InfoPrune), "Pruning", "prunes"))
		}
		r.notePruning(a)
		if a.Notes.Diagnosing && !r.Snapshot.Memory.NotesOf(a.ID).Diagnosing {
			r.result.Diagnose = append(r.result.Diagnose, a.ID)
		}
	}
	free := slices.DeleteFunc(slices.Clone(r.Maintained()), func(a *model.App) bool { return written[a] })
	probed, wake := plan.Probes(r.World, r.guard, r.Choices, free)
	r.WakeAt(wake)
	for _, a := range probed {
		write(&r.result.LateWrites, a, operate(a.Live, probeOperation(a)))
	}
	for _, a := range free {
		if !written[a] && a.Live.HasArmedProbe() {
			write(&r.result.Writes, a, AppWrite{App: a.Live, Patch: a.Live.DisarmPatch()})
		}
	}
	r.refresh(refreshAt, written)
}

func (r *round) notePruning(a *model.App) {
	pruning, judged := r.Prunings[a]
	if pruning.AwaitsOutsider {
		a.Notes.AwaitsOutsiderSince = cmp.Or(a.Notes.AwaitsOutsiderSince, r.Now)
	} else {
		a.Notes.AwaitsOutsiderSince = time.Time{}
	}
	if !judged {
		return
	}
	for _, leaving := range pruning.Deletions {
		if leaving.Record.Deletion == record.DeletionPending {
			leaving.Record.MakeDeletionDue()
			r.WakeAt(r.Now)
		}
	}
	if pruning.IsOwed() {
		a.Record.KeepPruning(a.Dropping(), pruning.NewClaims)
	} else {
		a.Record.EndPrune()
	}
	if !a.Live.Differs(false) {
		a.Record.SeeLastingDifference(a.Live.Difference(a.Prunes()))
	}
}

// pinnedTo takes 0 for an operation that is in no run.
func pinnedTo(a *model.App, target record.Target, kind string, run int64) *argoapi.Operation {
	operation := a.WithSpec(target.Spec).PinnedOperation(model.RunID(a.World.Snapshot.AppGraph, run), kind, target.Revisions)
	if a.Record.Automated {
		operation.Note(argoapi.InfoForAutoSync, "true")
	}
	return operation
}

// syncOperation reads the app's policy as it is now, and not as it was when the attempt began.
func syncOperation(a *model.App) *argoapi.Operation {
	attempt := a.Record.Attempt
	if attempt.Action == record.RollBack {
		// A person is waiting to hear whether it worked, so it has no retries.
		operation := pinnedTo(a, attempt.Target, argoapi.KindRollback, attempt.Run)
		operation.Retry = argoapi.Retry{}
		return operation
	}
	operation := pinnedTo(a, attempt.Target, argoapi.KindSync, attempt.Run)
	operation.Note(argoapi.InfoRelease, strconv.FormatInt(attempt.Release, 10))
	if a.Prunes() && prune.IsDeferred(a) {
		deferPrune(a, operation)
	} else {
		operation.Sync.Prune = a.Prunes()
	}
	if attempt.Ungated {
		operation.SkipHooks()
	}
	if attempt.Ungated || !autoSyncWouldApply(a) {
		operation.ApplyOnlyDifferences(a.Live)
		if isKnownToBeSame := attempt.Equal(a.Compared()) || a.Record.DiffersFrom == 0; isKnownToBeSame {
			operation.Note(argoapi.InfoResync, "true")
		}
	}
	allowInherited(a, operation)
	return operation
}

// deferPrune keeps the app's health with the sync. By the time that is seen under way, a poor health may be its own doing.
func deferPrune(a *model.App, operation *argoapi.Operation) {
	operation.Note(argoapi.InfoPrune, "true")
	if health := a.Live.Status.Health.Status; health != argoapi.Healthy {
		operation.Note(argoapi.InfoHealthBefore, health)
	}
}

// allowInherited lifts the refusal of shared resources where their owners have let go of all, as those wait for this app in turn.
func allowInherited(a *model.App, operation *argoapi.Operation) {
	if a.SharesOnlyWhatIsLetGo() {
		operation.DropSyncOption(argoapi.FailOnShared)
	}
}

// autoSyncWouldApply reports a difference. Applying an app for any other reason would only reset what its ignoreDifferences protects.
func autoSyncWouldApply(a *model.App) bool {
	// Argo CD can show another app's resource as Synced. Unless it is applied, it goes with that app.
	takesOver := a.Live.NeverSynced() && a.Live.SharedResources() != nil || a.Inherited() != nil
	attempt, rec := a.Record.Attempt, a.Record
	if attempt.Equal(a.Compared()) {
		return takesOver || a.ShowsDifference(attempt.Target)
	}
	return takesOver || rec.Unverified || rec.DiffersFrom != 0 && rec.DiffersFrom <= attempt.Release || attempt.Approved != "" && !a.Holds(attempt.Target)
}

func probeOperation(a *model.App) *argoapi.Operation {
	target := a.ProbeTarget()
	return a.WithSpec(target.Spec).ProbeOperation(model.RunID(a.World.Snapshot.AppGraph, 0), target.Revisions, a.World.Now)
}

// healOperation names the resources, so Argo CD runs no hook.
func healOperation(a *model.App, heal plan.Heal) *argoapi.Operation {
	target := heal.Target
	operation := pinnedTo(a, target, argoapi.KindHeal, 0)
	operation.Sync.Resources, operation.Retry = heal.Resources, argoapi.Retry{}
	if !target.Equal(a.Compared()) {
		operation.ApplyOnlyDifferences(a.Live)
	}
	// It replaces the operation that would tell of these if the record were lost.
	if a.Record.PruneOwed {
		operation.Note(argoapi.InfoPrune, "true")
	}
	if a.Record.RolledBack && !a.Record.Undo.OnlyKeepsOut() {
		operation.Note(argoapi.InfoAfterRollback, "true")
	}
	if a.Inherited() != nil {
		operation.ApplyUnchanged()
	}
	allowInherited(a, operation)
	return operation
}

// pruneOperation deletes only those of the resources that the revisions lack.
func pruneOperation(a *model.App, target record.Target, resources []argoapi.ResourceRef, mark string) *argoapi.Operation {
	operation := pinnedTo(a, target, argoapi.KindPrune, 0)
	operation.Sync.Prune, operation.Sync.Resources = true, resources
	operation.Note(mark, "true")
	return operation
}
