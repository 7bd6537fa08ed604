package model

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/record"
)

// App is one node of the order in a round. Its methods only answer questions.
type App struct {
	World *World
	ID    string
	Node  *ordering.Node
	Place *Place
	// Before are the nodes directly before it.
	Before []*App
	// Live is nil for a join, and for a dependency that does not exist.
	Live *argoapi.Application
	*Facts
	// Record is nil unless the app is selected. Stored is its entry in the status as the round found it, which is empty for a new app.
	Record *record.Record
	Stored *v1alpha1.AppStatus
	Notes  *Notes
	// Ring is set for a ring's apps, its two joins and its own record. Cluster is set for those apps.
	Ring    *Ring
	Cluster *Cluster

	// Removal is set where the App stands only for the gates of a deletion. It is then in no order.
	Removal *Removal

	// The rest is known once the round has observed.

	// Follows is a dependency that is about to be synced, where the app is to be resynced after one.
	Follows string
	// HooksFor is a release that a dependent is about to ship, and at which the app's hooks have yet to run, or 0.
	HooksFor int64
	// UpstreamFailed means that an app before it has failed or was rolled back.
	UpstreamFailed bool
	// KeptFromCommits means that a gate or a person would keep a new one from it. Its own stop or rejection does not.
	KeptFromCommits bool
	// Barriers are the open departures that it waits for.
	Barriers []*record.Departure
	// CarriedGates names the gates that it carries in this round, and CarriedFrom the app that had them.
	CarriedGates []string
	CarriedFrom  string
	// Uncut means that its last refresh has found something that no release has yet.
	Uncut bool
	// Blamed is the attempt that has just failed, where the release itself is the cause.
	Blamed *record.Attempt
	// Doing is a clause that says what its attempt is busy with.
	Doing string
	// PollAt is when its attempt needs a new status, or zero.
	PollAt time.Time
	// ProbeAt is when a verdict needs a new probe of it, or zero.
	ProbeAt time.Time

	parts []*Part
}

// Removal is an Application or a set that a parent is to prune.
type Removal struct {
	Leftover argoapi.ResourceRef
	// Apps are all that go with it.
	Apps []string
}

// Compared is what Argo CD last compared the app with. It is unknown where that was another spec, or ended in an error.
func (a *App) Compared() record.Target {
	if !a.Current || a.Error != "" {
		return record.Target{}
	}
	return record.Target{Revisions: a.Revisions, Spec: a.Spec}
}

// HasChange reports a revision or a spec other than the released one.
func (a *App) HasChange() bool { return !a.Compared().Equal(a.Record.Released()) }

// SpecAt returns the app's spec in a release, or nil.
func (a *App) SpecAt(release int64) *record.SpecVersion {
	for i := range a.Record.Specs {
		if version := &a.Record.Specs[i]; version.Covers(release) {
			return version
		}
	}
	return nil
}

// TargetAt returns what a release has for the app.
func (a *App) TargetAt(release int64) record.Target {
	version := a.SpecAt(release)
	if version == nil {
		return record.Target{}
	}
	return record.Target{Revisions: a.World.Ledger.RevisionsAt(version.Branches, release), Spec: version.Hash}
}

// OldestToTake is the first release that is older than neither what the app has nor what a person has asked for.
func (a *App) OldestToTake() int64 {
	if asked := a.Record.Asked; asked != nil {
		return max(asked.Release, a.Record.Deployed)
	}
	return a.Record.Deployed
}

// RevisionsAt returns the commits that a release has for the app's present sources, or nil.
func (a *App) RevisionsAt(release int64) []string {
	return a.World.Ledger.RevisionsAt(a.Notes.Branches, release)
}

// ReleasesWith returns the live releases that have a target for the app.
func (a *App) ReleasesWith(target record.Target) record.Releases {
	return a.World.Ledger.Live.Where(func(release int64) bool { return a.TargetAt(release).Equal(target) })
}

// WithSpec returns the Application with the sources of an earlier spec. It returns nil where
// those are not known, or more than its sources has changed since: an operation can pin nothing else.
func (a *App) WithSpec(hash string) *argoapi.Application {
	if hash == a.Spec {
		return a.Live
	}
	return a.Live.WithSources(a.Notes.Earlier[hash], hash)
}

// MayNeedSpec reports whether an earlier spec may still be synced or healed.
func (a *App) MayNeedSpec(hash string) bool {
	rec := a.Record
	stillAhead := func(version record.SpecVersion) bool { return version.Hash == hash && version.Through >= rec.Deployed }
	isInUse := hash == rec.Spec || rec.Attempt != nil && hash == rec.Attempt.Spec || slices.ContainsFunc(rec.Specs, stillAhead)
	mayBeReturnedTo := func(replaced record.Replaced) bool { return replaced.Spec == hash }
	return hash != a.Spec && (isInUse || slices.ContainsFunc(a.Past(), mayBeReturnedTo))
}

// Confirmed is the newest release that cannot lack a commit of the app's own, given that the app has another release.
func (a *App) Confirmed(has int64) int64 {
	branches := a.Notes.Branches
	if version := a.SpecAt(has); version != nil {
		branches = version.Branches
	}
	confirmed := has
	for _, branch := range branches {
		confirmed = min(confirmed, a.World.Ledger.CommitAt(branch, has).Confirmed)
	}
	return confirmed
}

// Refreshed reports a status that is known to be from after the app's last operation and edit.
func (a *App) Refreshed() bool { return a.Notes.Answered.Epoch == a.Epoch }

// RefreshedSince is Refreshed by a refresh that was asked for no earlier than a moment.
func (a *App) RefreshedSince(moment time.Time) bool {
	return a.Refreshed() && !a.Notes.Answered.At.Before(moment)
}

// ComparedSinceOperation is Refreshed, or as much by Argo CD's own comparisons. Those tell of the cluster, and nothing of git.
func (a *App) ComparedSinceOperation() bool {
	return a.Refreshed() || a.Notes.Comparisons.Suffice(a.Live)
}

// Fresh reports a status that can be believed: it is from after the last operation, or nothing new has been applied since the app was seen Ready.
func (a *App) Fresh() bool {
	untouched := !a.Record.Unverified && (a.Record.Spec == a.Spec || a.Record.Spec == "")
	return untouched || a.ComparedSinceOperation()
}

// WasComparedWith reports whether Argo CD has compared the app with a release, or with something later.
func (a *App) WasComparedWith(release int64) bool {
	compared, answered := a.Compared(), a.Notes.Answered
	// Argo CD's own comparisons tell nothing of git, which may have the mend for what has put the app in doubt.
	mayMissAMend := a.Record.Unverified && a.Record.Attempt == nil && !a.Refreshed()
	if release == 0 || !compared.Known() || !a.Fresh() || mayMissAMend || a.Uncut {
		return false
	}
	if answered.Release >= release && answered.Found.Equal(compared) {
		return true
	}
	needsOwnRefresh := a.Node.Policy.HardRefresh != nil && *a.Node.Policy.HardRefresh
	specIsKnown := a.Record.LastSpec().Hash == a.Spec && !a.Record.LastSpec().IsVoid()
	return !needsOwnRefresh && specIsKnown && slices.ContainsFunc(a.World.Ledger.Live, func(later int64) bool {
		return later >= release && slices.Equal(a.RevisionsAt(later), compared.Revisions)
	})
}

// Project returns the app's, or nil.
func (a *App) Project() *argoapi.AppProject { return a.World.Snapshot.Project(a.Live) }

// SyncedByOthers reports an app that auto-sync or RollingSync syncs, and that we only wait for.
func (a *App) SyncedByOthers() bool {
	return a.Node.Rolled || !a.World.Status.Hold.Covers(a.ID) && argoapi.RunsAhead(a.Live, a.Project())
}

// Held reports an app that a hold keeps from auto-sync.
func (a *App) Held() bool { return a.World.Status.Hold.Covers(a.ID) || a.Project().Holds(a.Live) }

// TurnedOff reports a held app whose auto-sync a person has turned off. We stand in for that, and so stop too.
func (a *App) TurnedOff() bool { return a.Record.Automated && !a.Live.AutoSyncs() }

// NeedsRequest reports an app that is released only when a person asks.
func (a *App) NeedsRequest() bool {
	return Paused(*a.World.Spec()) || a.Node.Trigger == v1alpha1.TriggerManual || a.TurnedOff()
}

// Suspended reports an app that a person has set aside.
func (a *App) Suspended() bool {
	return a.Record.RolledBack || a.World.Rules.Names(a.World.Spec().SuspendedApps, a.ID)
}

// Accepts returns what else counts as Ready for the app.
func (a *App) Accepts() argoapi.Accept { return Accepts(a.Node) }

// Prunes reports whether the app's syncs prune, by the present policy.
func (a *App) Prunes() bool { return a.Live.Prunes(a.Node.Policy.Prune) }

// NotReady says why others cannot rely on the app as Argo CD last compared it. Nothing vouches for the health of one outside the selection.
func (a *App) NotReady() string {
	why := a.Live.NotReady(a.Accepts())
	if why != "" && a.Record != nil && a.Holds(a.Compared()) && (a.DiffersOnlyInChildren() || a.MayDiffer() || a.alwaysDiffers()) {
		why = a.Live.NotReadyAllowing(a.Accepts(), true)
	}
	if why == "" && a.Node.External && a.Live.HealthMayBeStale() {
		return argoapi.StaleHealth
	}
	if why == "" && a.AwaitsOtherGraph() {
		return "has not passed in its own AppGraph"
	}
	return why
}

// AwaitsOtherGraph reports an app that another AppGraph releases, and has not passed with what Argo CD last compared, or that has left that one with something open.
func (a *App) AwaitsOtherGraph() bool {
	if a.Record != nil || a.Live == nil {
		return false
	}
	if isBarring := func(other *v1alpha1.AppGraphStatus) bool { return slices.Contains(other.Barring, a.ID) }; slices.ContainsFunc(a.World.Snapshot.Others, isBarring) {
		return true
	}
	theirs := a.World.Snapshot.OthersRecord(a.ID)
	if theirs == nil || theirs.PassedOver {
		return false
	}
	judged := record.Record{AppStatus: *theirs}
	return !judged.IsSound() || !judged.Released().Equal(a.Compared())
}

// DiffersOnlyInChildren reports a difference that says nothing of health, as each child is judged by itself.
// It can outlast every sync: Argo CD drops such fields as `prune: false` from an Application.
func (a *App) DiffersOnlyInChildren() bool {
	changed, _ := a.Live.Differing()
	isOther := func(r argoapi.ResourceRef) bool { return a.World.Snapshot.Apps[r.App()] == nil }
	return changed != nil && !slices.ContainsFunc(changed, isOther)
}

// MayDiffer reports whether a difference that is left after a sync lets the app be done.
func (a *App) MayDiffer() bool {
	isTolerated := a.Accepts().OutOfSync || a.differsAsBefore()
	return isTolerated && !a.Live.DiffersInJobs() || a.DiffersOnlyInChildren() && !a.SyncedByOthers()
}

// alwaysDiffers reports a released app whose difference has outlasted its last sync, or is back after a heal.
func (a *App) alwaysDiffers() bool {
	last := a.Live.LastOperation()
	changed, _ := a.Live.Differing()
	wasNotHealed := func(r argoapi.ResourceRef) bool { return !slices.Contains(last.Operation.Sync.Resources, r) }
	isBack := last.Heal() && last.Succeeded() && !slices.ContainsFunc(changed, wasNotHealed)
	return a.Record.IsSound() && !a.Live.DiffersInJobs() && (isBack || a.DiffersAsEver())
}

// differsAsBefore reports an app that has no difference which is new with its sync. None is in a Healthy first deployment.
// In an app that has passed, the same difference is drift, and a reason to sync.
func (a *App) differsAsBefore() bool {
	rec := a.Record
	if a.isFirstDeployment() {
		return a.Live.Status.Health.Status == argoapi.Healthy
	}
	changed, _ := a.Live.Differing()
	isNew := func(r argoapi.ResourceRef) bool { return !slices.Contains(rec.Lasting, r) }
	return rec.Unverified && changed != nil && !slices.ContainsFunc(changed, isNew)
}

// isFirstDeployment also holds for the first sync of a successor, once that has all its resources to itself.
func (a *App) isFirstDeployment() bool {
	attempt := a.Record.Attempt
	hasSynced := attempt != nil && attempt.Action == record.Sync && attempt.Stage > record.Syncing
	return a.Record.Revisions == nil || hasSynced && a.Live.Deployments() == 1 && a.Live.SharedResources() == nil
}

// Unhealthy says why a dependent must not be synced now. A difference alone stops nobody.
func (a *App) Unhealthy() string {
	if a.Record == nil {
		return a.NotReady()
	}
	if attempt := a.Record.Attempt; attempt.At(record.Verifying) || attempt == nil && a.Record.Unverified {
		return "has yet to be seen Ready"
	}
	return a.Live.WithoutExpiredJobs(argoapi.Accept{OutOfSync: true}).NotReadyAllowing(a.Accepts(), true)
}

// OwnSync returns the app's last operation if that is a full sync which a controller has started, or nil.
func (a *App) OwnSync() *argoapi.OperationState {
	last := a.Live.LastOperation()
	if _, _, ofController := ParseRunID(last.Run()); !ofController || !last.Full() || a.World.Snapshot.Contested[a.ID] != "" {
		return nil
	}
	return last
}

// RunCommand is what a person types to release the app.
func (a *App) RunCommand() string { return "syncdag run " + a.World.Name() + " --app " + a.ID }

// SkipCommand is what a person types to pass an app over.
func (w *World) SkipCommand(app string) string {
	return "syncdag skip " + w.Name() + " --app " + app + " --reason TEXT"
}

// Granted returns the offer that has been approved and whose sync has yet to begin, or nil.
func (a *App) Granted() *v1alpha1.Offer {
	if i := slices.IndexFunc(a.Record.Offers(), func(offer v1alpha1.Offer) bool { return offer.Approved != "" }); i >= 0 {
		return &a.Record.Offers()[i]
	}
	return nil
}

// OrdersNothing reports an app that no other waits for.
func (a *App) OrdersNothing() bool {
	leavesNothingOpen := a.Record != nil && a.Live.DeletionTimestamp != nil && a.Record.LeavesOpen() == ""
	return a.Node.Skipped || leavesNothingOpen
}

// Found returns the revisions of the app's last refresh, if they are those of its present sources.
func (a *App) Found() []string {
	if a.Notes.Answered.Found.Spec != a.Spec {
		return nil
	}
	return a.Notes.Answered.Found.Revisions
}

// FirstReleaseWith returns the next one to be cut where none has the revisions.
func (a *App) FirstReleaseWith(revisions []string) int64 {
	for _, release := range a.World.Ledger.Live {
		if release >= a.Record.Deployed && slices.Equal(a.RevisionsAt(release), revisions) {
			return release
		}
	}
	return a.World.Newest() + 1
}
