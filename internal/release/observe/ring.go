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
		if attempt := ring.Record.Attempt; attempt.At(model.Verifying) && attempt.Release <= stored.Failure.Release {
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
		if len(specs) != 1 || specs[0].From <= ring.Given() || specs[0].Hash != a.Spec || !a.Live.NeverSynced() || a.RevisionsAt(ring.Given()) == nil {
			continue
		}
		if lent == nil {
			lent = unchangedSinceGiven(ring)
		}
		hasNoNewerCommit := slices.Equal(a.RevisionsAt(ring.Given()), a.RevisionsAt(a.World.Newest()))
		if byFiles, byBranches := likeness(a); lent[byFiles] || hasNoNewerCommit && lent[byBranches] {
			version := specs[0]
			version.From = ring.Given()
			a.Record.Specs = []model.SpecVersion{version}
		}
	}
}

// unchangedSinceGiven holds the likeness of each app that has been synced, and has its present spec in the ring's release.
func unchangedSinceGiven(ring *model.Ring) graph.Set {
	likes := graph.Set{}
	for a := range ring.Members {
		if version := a.SpecAt(ring.Given()); version != nil && version.Hash == a.Spec && !a.Live.NeverSynced() {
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
	record := ring.Record
	var failed []string
	var beyondBudget *model.App
	budget := ring.Layout.MaxFailures
	for _, cluster := range ring.Clusters {
		_, cluster.Updating = slices.BinarySearch(record.Updating, cluster.Name)
		_, hasFailed := slices.BinarySearch(record.FailedClusters, cluster.Name)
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
	record.FailedClusters, ring.StoppedBy = failed, cmp.Or(ring.StoppedBy, beyondBudget)
}

// notePlacesInFleet says in each record where its app stands among the rings, and whether it is passed over.
func notePlacesInFleet(w *model.World) {
	for _, a := range w.Apps {
		record := a.Record
		record.Ring, record.Cluster, record.AddOn, record.Unreachable = "", "", "", false
		record.PassedOver = a.Node.Skipped
	}
	for _, ring := range w.Rings {
		isWithinBudget := ring.IsWithinBudget()
		for a := range ring.Members {
			record, cluster := a.Record, a.Cluster
			record.Ring, record.Cluster, record.AddOn = ring.Layout.Name, cluster.Name, a.Node.AddOn
			record.Unreachable = cluster.Unreachable != nil
			record.PassedOver = record.PassedOver || cluster.Skipped || cluster.IsTroubled() && isWithinBudget
		}
	}
}

// noteMembers returns an app of the cluster that has failed with the ring's release, and one that has yet to pass it.
func noteMembers(cluster *model.Cluster) (failed, behind *model.App) {
	ring := cluster.Ring
	for _, a := range cluster.Members {
		record, failure := a.Record, a.Record.Failure
		if record.Unverified {
			noteBypass(ring, record.Deployed)
		}
		switch {
		case a.OrdersNothing():
			continue
		case !cluster.Skipped && (record.RolledBack || a.Node.Fault != nil && a.Node.Fault.Name == ordering.FaultCycle):
			haltRing(ring, a)
		case record.LostCluster || a.IsOutOfSight():
			cluster.Unreachable = a
		case failure != nil && (failure.Release >= ring.Given() || a.StaysFailed()):
			failed = a
			if (failure.Stopped || failure.Rejected) && !cluster.Skipped {
				ring.StoppedBy = cmp.Or(ring.StoppedBy, a)
			}
		case a.Error != "" || a.Node.Fault != nil:
			cluster.Invalid = a
		}
		if record.Passed.Newest() < ring.Given() {
			behind = a
		}
	}
	return failed, behind
}

// noteBypass makes the ring owe its gates for a release that one of its apps gets without it.
func noteBypass(ring *model.Ring, release int64) {
	if release > max(ring.Given(), ring.Record.Passed.Newest()) {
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
		ring.Record.Passed, ring.Record.Settled, ring.Record.Unverified = nil, 0, true
	}
}

// noteRingJoin is noteWhatFollows for one of a ring's joins. It reports whether a gate or a stop keeps commits from what comes after that.
func noteRingJoin(join *model.App, behindGate bool) bool {
	ring := join.Ring
	if join == ring.Entry {
		ring.Discredited = join.Discredited
		dropVoidOffers(ring.App)
		return behindGate || len(ring.Layout.Before) > 0 || ring.Halted
	}
	join.Discredited = ring.Discredited || ring.StoppedBy != nil || ring.Record.Failure != nil
	return behindGate || len(ring.Layout.After) > 0 || ring.Halted
}

// Give lets a ring's clusters have the release of its attempt.
func Give(ring *model.Ring) {
	record := ring.Record
	release := record.Attempt.Release
	if release != record.Deployed {
		record.FailedClusters = nil
	}
	record.Deployed, record.Unverified, record.Failure = release, true, nil
	keepOffers(ring.App, func(offer v1alpha1.Offer) bool { return offer.Release > release })
	enter(ring.App, model.Verifying)
	ring.World.Urgent = true
}

// EndRoll takes a ring whose clusters have its attempt's release on to the gates after it.
func EndRoll(ring *model.Ring) {
	endTask(ring.App, wfv1.NodeSucceeded, ring.ID+" has its clusters at "+argoapi.Short(ring.Record.Attempt.Revisions))
	if len(ring.Layout.After) > 0 {
		enter(ring.App, model.AtGatesAfter)
	} else {
		passRing(ring)
	}
}

func passRing(ring *model.Ring) {
	record, attempt := ring.Record, ring.Record.Attempt
	if attempt.Action == model.Sync {
		ring.World.Released = append(ring.World.Released, model.Released{App: ring.ID, Revisions: attempt.Revisions})
	}
	record.Attempt, record.Failure, record.Unverified, record.Revisions = nil, nil, false, attempt.Revisions
	record.Attempts, record.AttemptedAt = 0, nil
	if record.Bypassed <= attempt.Release {
		record.Bypassed = 0
	}
	if record.Approval != nil {
		record.Approval.Rejection = ""
	}
	settleRing(ring, attempt.Release)
}

// PassUnchanged notes a release that makes no difference to the ring. With every cluster in sight, it counts as given too.
// That is known only once the round has observed.
func PassUnchanged(ring *model.Ring, release int64) {
	if ring.SeesAllClusters() {
		ring.Record.Deployed = max(ring.Record.Deployed, release)
	}
	settleRing(ring, release)
}

// settleRing gives the release to the clusters that were passed over only if no gate could have kept it from them.
func settleRing(ring *model.Ring, release int64) {
	record := ring.Record
	passRelease(ring.App, release)
	if len(ring.Layout.Before) == 0 {
		record.Deployed = max(record.Deployed, release)
	}
	if record.Deployed <= release {
		record.Settled = record.Deployed
	}
	keepOffers(ring.App, func(offer v1alpha1.Offer) bool { return offer.Release > release })
}
