package observe

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// openRing assumes the careful thing of a new record: the gates after the ring have not passed.
func openRing(ring *model.Ring) {
	if ring.Record.Name == "" {
		ring.Record.Name, ring.Record.Unverified = ring.ID, len(ring.Layout.After) > 0
	}
	notePlace(ring.App)
	inheritFailures(ring)
}

// inheritFailures fails the ring when an app that keeps it from passing is deleted. The later rings have the same add-on, and would get what broke it.
func inheritFailures(ring *model.Ring) {
	if ring.Record.FailedClusters == nil {
		return
	}
	w := ring.World
	for i := range w.Snapshot.Status.Apps {
		stored := &w.Snapshot.Status.Apps[i]
		holdsRingUp := stored.Ring == ring.Layout.Name && stored.Failure != nil && !stored.PassedOver && !stored.Unreachable
		if !holdsRingUp || !wasDeleted(w, stored.Name) {
			continue
		}
		if a := w.Nodes[stored.Name]; a != nil && a.Record != nil {
			a.Record.Failure = nil
		}
		if attempt := ring.Record.Attempt; attempt.At(record.Verifying) && attempt.Release <= stored.Failure.Release {
			clause := "had " + stored.Name + " fail, which was then deleted; a fix goes on by itself, and this release after `syncdag retry " + w.Name() + "`"
			endTask(ring.App, wfv1.NodeFailed, ring.ID+" "+clause)
			Fail(ring.App, v1alpha1.Failure{Message: clause, Final: true})
		}
	}
}

// wasDeleted also reports an Application that is still on its way out, or has been made anew.
func wasDeleted(w *model.World, id string) bool {
	live := w.Snapshot.Apps[id]
	return live == nil || live.DeletionTimestamp != nil || string(live.UID) != w.Snapshot.Ledger.Apps[id].UID
}

// lendRelease lets a new app start at its ring's release, where another cluster has its like in that and nothing of it has changed since.
func lendRelease(ring *model.Ring) {
	var lent graph.Set
	for a := range ring.Members {
		specs := a.Record.Specs
		if len(specs) != 1 || specs[0].From <= ring.Promoted() || specs[0].Hash != a.Spec || !a.Live.NeverSynced() || a.RevisionsAt(ring.Promoted()) == nil {
			continue
		}
		if lent == nil {
			lent = unchangedSincePromotion(ring)
		}
		hasNoNewerCommit := slices.Equal(a.RevisionsAt(ring.Promoted()), a.RevisionsAt(a.World.Newest()))
		if byFiles, byBranches := likeness(a); lent[byFiles] || hasNoNewerCommit && lent[byBranches] {
			version := specs[0]
			version.From = ring.Promoted()
			a.Record.Specs = []record.SpecVersion{version}
		}
	}
}

// unchangedSincePromotion holds the likeness of each app that has been synced, and has its present spec in the ring's release.
func unchangedSincePromotion(ring *model.Ring) graph.Set {
	likes := graph.Set{}
	for a := range ring.Members {
		if version := a.SpecAt(ring.Promoted()); version != nil && version.Hash == a.Spec && !a.Live.NeverSynced() {
			byFiles, byBranches := likeness(a)
			likes[byFiles], likes[byBranches] = true, true
		}
	}
	return likes
}

// likeness is the same for one add-on on different clusters. Only a set vouches that their parameters differ by cluster alone.
func likeness(a *model.App) (byFiles, byBranches string) {
	if a.Live.Set() == "" {
		sources, _ := json.Marshal(a.Sources) // they were decoded from JSON
		return string(sources), string(sources)
	}
	byFiles = a.Live.Set()
	for _, source := range a.Sources {
		byFiles += " " + source.Files()
	}
	return byFiles, a.Live.Set() + strings.Join(a.Notes.Branches, "")
}

// noteClusters finds how each stands, and whether that stops the ring.
func noteClusters(ring *model.Ring) {
	rec := ring.Record
	var failed []string
	var beyondBudget *model.App
	budget := ring.Layout.MaxFailures
	for _, cluster := range ring.Clusters {
		_, cluster.Updating = slices.BinarySearch(rec.Updating, cluster.Name)
		_, hasFailed := slices.BinarySearch(rec.FailedClusters, cluster.Name)
		culprit, behind := noteMembers(cluster)
		if cluster.Failed = culprit != nil || hasFailed && behind != nil; !cluster.Failed {
			continue
		}
		failed = append(failed, cluster.Name)
		if !cluster.Skipped {
			budget--
		}
		if budget < 0 && beyondBudget == nil {
			beyondBudget = cmp.Or(culprit, behind)
		}
	}
	rec.FailedClusters, ring.StoppedBy = failed, cmp.Or(ring.StoppedBy, beyondBudget)
}

// notePlacesInFleet says in each record where its app stands among the rings, and whether it is passed over.
func notePlacesInFleet(w *model.World) {
	for _, a := range w.Apps {
		rec := a.Record
		rec.Ring, rec.Cluster, rec.AddOn, rec.Unreachable = "", "", "", false
		rec.PassedOver = a.Node.Skipped
	}
	for _, ring := range w.Rings {
		isWithinBudget := ring.IsWithinBudget()
		for a := range ring.Members {
			rec, cluster := a.Record, a.Cluster
			rec.Ring, rec.Cluster, rec.AddOn = ring.Layout.Name, cluster.Name, a.Node.AddOn
			rec.Unreachable = cluster.Unreachable != nil
			rec.PassedOver = rec.PassedOver || cluster.Skipped || cluster.IsTroubled() && isWithinBudget
		}
	}
}

// noteMembers returns an app of the cluster that has failed with the ring's release, and one that has yet to pass it.
func noteMembers(cluster *model.Cluster) (failed, behind *model.App) {
	ring := cluster.Ring
	for _, a := range cluster.Members {
		rec, failure := a.Record, a.Record.Failure
		if rec.Unverified {
			noteBypass(ring, rec.Deployed)
		}
		switch {
		case a.OrdersNothing():
			continue
		case !cluster.Skipped && (rec.RolledBack || a.Node.Fault != nil && a.Node.Fault.Name == ordering.FaultCycle):
			haltRing(ring, a)
		case rec.LostCluster || a.IsOutOfSight():
			cluster.Unreachable = a
		case failure != nil && (failure.Release >= ring.Promoted() || a.StaysFailed()):
			failed = a
			if (failure.Stopped || failure.Rejected) && !cluster.Skipped {
				ring.StoppedBy = cmp.Or(ring.StoppedBy, a)
			}
		case a.Error != "" || a.Node.Fault != nil:
			cluster.Invalid = a
		}
		if rec.Passed.Newest() < ring.Promoted() {
			behind = a
		}
	}
	return failed, behind
}

// noteBypass makes the ring owe its gates for a release that one of its apps gets without it.
func noteBypass(ring *model.Ring, release int64) {
	if release > max(ring.Promoted(), ring.Record.Passed.Newest()) {
		ring.Record.Bypassed = cmp.Or(ring.Record.Bypassed, release)
	}
}

// haltRing keeps a release that has been rolled back from every cluster that lacks it, and from the rings after.
func haltRing(ring *model.Ring, by *model.App) {
	if !ring.Halted {
		ring.StoppedBy, ring.Halted = by, true
	}
	if by.Record.RolledBack {
		Abandon(ring.App, "has "+by.ID+", which was rolled back")
		ring.Record.Passed, ring.Record.Stable, ring.Record.Unverified = nil, 0, true
	}
}

// noteRingJoin is noteWhatFollows for one of a ring's joins. It reports whether a gate or a stop keeps commits from what comes after that.
func noteRingJoin(join *model.App, behindGate bool) bool {
	ring := join.Ring
	if join == ring.Entry {
		ring.UpstreamFailed = join.UpstreamFailed
		dropVoidOffers(ring.App)
		return behindGate || len(ring.Layout.Before) > 0 || ring.Halted
	}
	join.UpstreamFailed = ring.UpstreamFailed || ring.StoppedBy != nil || ring.Record.Failure != nil
	return behindGate || len(ring.Layout.After) > 0 || ring.Halted
}

// Promote lets a ring's clusters have the release of its attempt.
func Promote(ring *model.Ring) {
	rec := ring.Record
	release := rec.Attempt.Release
	if release != rec.Deployed {
		rec.FailedClusters = nil
	}
	rec.Deployed, rec.Unverified, rec.Failure = release, true, nil
	keepOffers(ring.App, func(offer v1alpha1.Offer) bool { return offer.Release > release })
	enter(ring.App, record.Verifying)
	ring.World.Urgent = true
}

// EndRollout takes a ring whose clusters have its attempt's release on to the gates after it.
func EndRollout(ring *model.Ring) {
	endTask(ring.App, wfv1.NodeSucceeded, ring.ID+" has its clusters at "+argoapi.Short(ring.Record.Attempt.Revisions))
	if len(ring.Layout.After) > 0 {
		enter(ring.App, record.AtGatesAfter)
	} else {
		passRing(ring)
	}
}

func passRing(ring *model.Ring) {
	rec, attempt := ring.Record, ring.Record.Attempt
	if attempt.Action == record.Sync {
		ring.World.Released = append(ring.World.Released, model.Released{App: ring.ID, Revisions: attempt.Revisions})
	}
	rec.Attempt, rec.Failure, rec.Unverified, rec.Revisions = nil, nil, false, attempt.Revisions
	rec.Attempts, rec.AttemptedAt = 0, nil
	if rec.Bypassed <= attempt.Release {
		rec.Bypassed = 0
	}
	if rec.Approval != nil {
		rec.Approval.Rejection = ""
	}
	stabilizeRing(ring, attempt.Release)
}

// PassUnchanged notes a release that makes no difference to the ring. With every cluster in sight, it counts as given too.
// That is known only once the round has observed.
func PassUnchanged(ring *model.Ring, release int64) {
	if ring.SeesAllClusters() {
		ring.Record.Deployed = max(ring.Record.Deployed, release)
	}
	stabilizeRing(ring, release)
}

// stabilizeRing gives the release to the clusters that were passed over only if no gate could have kept it from them.
func stabilizeRing(ring *model.Ring, release int64) {
	rec := ring.Record
	passRelease(ring.App, release)
	if len(ring.Layout.Before) == 0 {
		rec.Deployed = max(rec.Deployed, release)
	}
	if rec.Deployed <= release {
		rec.Stable = rec.Deployed
	}
	keepOffers(ring.App, func(offer v1alpha1.Offer) bool { return offer.Release > release })
}
