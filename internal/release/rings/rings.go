// Package rings judges the clusters of each ring, and moves its record on.
package rings

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/gates"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// JudgeClusters finds how each stands, and whether that stops the ring.
func JudgeClusters(ring *model.Ring) {
	rec := ring.Record
	var failed []string
	var beyondBudget *model.App
	budget := ring.Layout.MaxFailures
	for _, cluster := range ring.Clusters {
		_, cluster.Updating = slices.BinarySearch(rec.Updating, cluster.Name)
		_, hasFailed := slices.BinarySearch(rec.FailedClusters, cluster.Name)
		culprit, behind := noteMembers(cluster)
		if cluster.Contact.IsSuspect() {
			culprit = cmp.Or(culprit, cluster.Unreachable)
		}
		if behind == nil && cluster.Contact.Unconfirmed {
			behind = cluster.Members[0]
		}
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
	rec.FailClusters(failed)
	ring.StoppedBy = cmp.Or(ring.StoppedBy, beyondBudget)
}

// ShowPlaces says in each record where its app stands among the rings, and whether it is passed over.
func ShowPlaces(w *model.World) {
	for _, a := range w.Apps {
		a.Record.ShowPlace(record.FleetPlace{}, a.Node.Skipped)
	}
	for _, ring := range w.Rings {
		isWithinBudget := ring.IsWithinBudget()
		for a := range ring.Members {
			cluster := a.Cluster
			place := record.FleetPlace{Ring: ring.Layout.Name, Cluster: cluster.Name, ClusterName: a.Node.ClusterName, AddOn: a.Node.AddOn, Unreachable: cluster.Unreachable != nil}
			a.Record.ShowPlace(place, a.Node.Skipped || cluster.Skipped || cluster.IsTroubled() && isWithinBudget)
		}
	}
}

// noteMembers returns an app of the cluster that has failed with the ring's release, and one that has yet to pass it.
func noteMembers(cluster *model.Cluster) (failed, behind *model.App) {
	ring := cluster.Ring
	for _, a := range cluster.Members {
		rec, failure := a.Record, a.Record.Failure
		if rec.Unverified {
			ring.Record.Bypass(rec.Deployed)
		}
		if a.OrdersNothing() {
			continue
		}
		if a.IsOutOfSight() {
			cluster.Unreachable = cmp.Or(cluster.Unreachable, a)
		}
		switch {
		case !cluster.Skipped && rec.IsPinned():
			notePin(ring, a)
		case !cluster.Skipped && (rec.RolledBack || a.Node.Fault != nil && a.Node.Fault.Name == ordering.FaultCycle):
			haltRing(ring, a)
		case a.IsOutOfSight() && failure != nil && !failure.Tried && !failure.Final:
			// That failure is the cluster's.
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

// notePin keeps the ring from passing, while its other add-ons go on.
func notePin(ring *model.Ring, pinned *model.App) {
	ring.Pinned = append(ring.Pinned, pinned)
	if attempt := ring.Record.Attempt; attempt != nil && (attempt.Stage > record.Verifying || attempt.Action == record.Check) {
		attempts.Abandon(ring.App, "has "+pinned.ID+", which was rolled back")
	}
	ring.Record.TakeBackRing()
}

// haltRing keeps a release that has been rolled back from every cluster that lacks it, and from the rings after.
func haltRing(ring *model.Ring, by *model.App) {
	if !ring.Halted {
		ring.StoppedBy, ring.Halted = by, true
	}
	if by.Record.RolledBack {
		attempts.Abandon(ring.App, "has "+by.ID+", which was rolled back")
		ring.Record.Destabilize()
	}
	if undo := by.Record.Undo; undo.UndoesRelease() && undo.Applied {
		ring.Record.FindRingAt(undo.Revisions)
	}
}

// CarryThroughJoin carries failures down the order, through one of a ring's joins. It reports whether a gate or a stop keeps commits from what comes after that.
func CarryThroughJoin(join *model.App, behindGate bool) bool {
	ring := join.Ring
	if join == ring.Entry {
		ring.UpstreamFailed = join.UpstreamFailed
		gates.DropVoidOffers(ring.App)
		return behindGate || len(ring.Layout.Before) > 0 || ring.Halted || ring.Pinned != nil
	}
	join.UpstreamFailed = ring.UpstreamFailed || ring.StoppedBy != nil || ring.Pinned != nil || ring.Record.Failure != nil
	return behindGate || len(ring.Layout.After) > 0 || ring.Halted || ring.Pinned != nil
}

// Promote lets a ring's clusters have the release of its attempt.
func Promote(ring *model.Ring) {
	ring.Record.Promote()
	attempts.Enter(ring.App, record.Verifying)
	ring.World.Urgent = true
}

// EndRollout takes a ring whose clusters have its attempt's release on to the gates after it.
func EndRollout(ring *model.Ring) {
	attempts.EndTask(ring.App, record.Passed, ring.ID+" has its clusters at "+argoapi.Short(ring.Record.Attempt.Revisions))
	if len(ring.Layout.After) > 0 {
		attempts.Enter(ring.App, record.AtGatesAfter)
	} else {
		attempts.Pass(ring.App)
	}
}

// PassUnchanged notes a release that makes no difference to the ring. With every cluster in sight, it counts as given too.
// That is known only once the round has observed.
func PassUnchanged(ring *model.Ring, release int64) {
	if ring.SeesAllClusters() {
		ring.Record.TakeNoneBefore(release)
	}
	if ring.Record.Revisions == nil && ring.SeesAllClusters() {
		ring.Record.FindRingAt(revisionsOf(ring, release))
	}
	attempts.PassRingRelease(ring, release)
}
