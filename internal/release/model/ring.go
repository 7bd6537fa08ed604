package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A ring has a record and attempts as an app has, so its gates, approvals and runs need no path of their own.
// Where an app is synced, a ring gives the release to its clusters. It gives one at a time.

// Ring is one in a round.
type Ring struct {
	// App holds its record. Its Live is an empty Application.
	*App
	Layout      *ordering.Ring
	Entry, Exit *App
	Clusters    []*Cluster

	// The rest is known once the round has observed.

	// StoppedBy is an app whose failure is beyond the budget, or that was stopped, rejected or rolled back.
	StoppedBy *App
	// Halted means that not even a cluster that has failed may try again, as that app was rolled back or cannot be ordered.
	Halted bool
	// Pinned are its apps that a person has taken to a revision of their own.
	Pinned []*App
}

// Cluster is one of a ring's in a round.
type Cluster struct {
	*ordering.Cluster
	Ring    *Ring
	Members []*App
	// Contact is the round's copy of the one in its ring's record.
	Contact record.Contact
	// Failed is set from a failure until the cluster has the release, or the ring gives another.
	Failed bool
	// Unreachable stands for a cluster that is lost, and Invalid is an app that cannot be compared or ordered. Each is one of its apps, or nil.
	Unreachable, Invalid *App
	// Updating means that it counts against maxUpdate.
	Updating bool
}

// IsRing reports the App that holds a ring's record.
func (a *App) IsRing() bool { return a.Ring != nil && a.Ring.App == a }

// IsOutsideOrder reports a ring's record or a deletion's. Each has runs of its own, for its gates.
func (a *App) IsOutsideOrder() bool { return a.IsRing() || a.Removal != nil }

// Members yields the apps of all its clusters.
func (r *Ring) Members(yield func(*App) bool) {
	for _, cluster := range r.Clusters {
		for _, a := range cluster.Members {
			if !yield(a) {
				return
			}
		}
	}
}

// Promoted is the last release that it has let its clusters have, or 0.
func (r *Ring) Promoted() int64 { return r.Record.Deployed }

// IsStable reports that it has passed the release which it has given.
func (r *Ring) IsStable() bool { return r.Promoted() != 0 && r.Promoted() == r.Record.Stable }

// OnlyAsks reports a ring with an approve gate, all of whose apps are in closed windows. What is approved then waits as an offer.
func (r *Ring) OnlyAsks() bool {
	for a := range r.Members {
		if a.Project().Closed(a.Live, r.World.Now) == "" {
			return false
		}
	}
	return r.ApproveGate() >= 0
}

// OwesGates reports that the ring must go through the gates after it to pass a release, even if that makes no difference to it now.
func (r *Ring) OwesGates(release int64) bool {
	rec := r.Record
	return rec.Unverified || rec.Failure != nil || rec.Bypassed != 0 && release >= rec.Bypassed
}

// HasWork reports a ring with an attempt or a gate to pass, or an app that is waited for and has not passed all that is known of it.
func (r *Ring) HasWork() bool {
	rec := r.Record
	if rec.Attempt != nil || r.OwesGates(r.World.Newest()) && r.Clusters != nil {
		return true
	}
	for a := range r.Members {
		if !a.Record.PassedOver && a.Busy() {
			return true
		}
	}
	return false
}

// Troubled returns the clusters that count against maxFailures.
func (r *Ring) Troubled() []*Cluster {
	return slices.DeleteFunc(slices.Clone(r.Clusters), func(c *Cluster) bool { return c.Skipped || !c.IsTroubled() })
}

// SeesAllClusters reports that none is troubled or skipped.
func (r *Ring) SeesAllClusters() bool {
	return !slices.ContainsFunc(r.Clusters, func(c *Cluster) bool { return !c.IsSound() })
}

// IsWithinBudget reports whether the ring may go on without its troubled clusters.
func (r *Ring) IsWithinBudget() bool { return r.StoppedBy == nil && !r.IsBeyondBudget() }

// IsBeyondBudget also holds where no cluster is left, as one must pass.
func (r *Ring) IsBeyondBudget() bool {
	troubled := len(r.Troubled())
	return troubled > r.Layout.MaxFailures || troubled > 0 && !slices.ContainsFunc(r.Clusters, (*Cluster).IsSound)
}

// IsTroubled reports one that has failed, cannot be reached, or has an app that cannot be compared.
func (c *Cluster) IsTroubled() bool { return c.Failed || c.Unreachable != nil || c.Invalid != nil }

// IsSound reports one that is neither troubled nor skipped.
func (c *Cluster) IsSound() bool { return !c.Skipped && !c.IsTroubled() }

// HasItsTurn is false for all while the ring is over its maxUpdate, as when a cluster returns in mid-sync.
func (c *Cluster) HasItsTurn() bool {
	return c.Updating && len(c.Ring.Record.Updating) <= c.Ring.Layout.AtOnce()
}

// MayTake reports whether an app's ring lets it be synced to a release now.
func (a *App) MayTake(release int64) bool {
	ring := a.Ring
	attempt := ring.Record.Attempt
	switch {
	case release != ring.Promoted():
		return false
	case ring.Halted:
		return a.HasLoan()
	case ring.StoppedBy != nil && !a.Cluster.Failed || a.PinnedLike() != nil:
		return false
	}
	return ring.IsStable() || attempt.Begun() && attempt.Release == release
}

// HasChangedRings reports an app that was in another ring, or in none, in the last round.
// A cluster's apps are relabelled one by one, so it also holds when one that has followed the others gets its own label.
func (a *App) HasChangedRings() bool {
	if a.Cluster == nil || a.Stored.Name == "" {
		return false
	}
	hasCaughtUp := !a.Node.FollowsCluster && a.World.Snapshot.Memory.NotesOf(a.ID).FollowsCluster
	return hasCaughtUp || a.Stored.Ring != a.Ring.Layout.Name
}

// HasLoan reports a new app that has, in its ring's release, the earlier commits which the ring really runs.
func (a *App) HasLoan() bool {
	version := a.SpecAt(a.Ring.Promoted())
	return version != nil && version.Lent
}

// PinnedLike returns a pinned app of the same add-on in the ring, or nil. A pin may mean a bad release.
func (a *App) PinnedLike() *App {
	for _, pinned := range a.Ring.Pinned {
		if set := a.Live.Set(); pinned.Node.AddOn == a.Node.AddOn || set != "" && pinned.Live.Set() == set {
			return pinned
		}
	}
	return nil
}

// IsPausedByWindow reports a sync that Argo CD has stopped for as long as a freeze lasts.
func (a *App) IsPausedByWindow() bool {
	return a.Live.LastOperation().HeldByWindow() && a.Project().Closed(a.Live, a.World.Now) != ""
}

// NeedsNoRing reports an app that has work in a release, but that it cannot change: a check, as after a revert or
// someone else's sync, or a resync. So it does not wait for its ring to give that release.
func (a *App) NeedsNoRing(release int64) bool {
	rec, target := a.Record, a.TargetAt(release)
	switch {
	case rec.OutOfBand || rec.RolledBack || rec.Failure != nil:
		return false
	case rec.Attempt != nil || rec.Asked != nil || !target.Equal(a.Compared()):
		return false
	case a.NeedsSync(target):
		return !rec.Unverified && a.NeedsNoGate(target)
	}
	return rec.DiffersFrom != 0 || rec.Unverified
}

// RefreshTimeout is a little more than Argo CD allows its repo server.
const RefreshTimeout = 90 * time.Second

// RefreshIsOverdue reports a request that Argo CD has not answered in time.
func (a *App) RefreshIsOverdue() bool {
	asked := a.Notes.Asked
	return !asked.At.IsZero() && a.World.Now.Sub(asked.At) >= RefreshTimeout
}

// IsOutOfSight reports a ring's app whose cluster has not answered its last probe.
func (a *App) IsOutOfSight() bool { return a.Cluster != nil && a.Cluster.Contact.IsLost() }

// WhyOutOfSight is a clause about the cluster of such an app.
func (a *App) WhyOutOfSight() string {
	if contact := a.Cluster.Contact; contact.IsSuspect() {
		return fmt.Sprintf("release %d may have cut it off", contact.Given)
	}
	return cmp.Or(a.Error, "it has failed a dry run of what is deployed")
}

// AwaitsCut reports a ring's app whose set has given it a spec that only the next release can have. Its like in other rings must get theirs in the same one.
func (a *App) AwaitsCut() bool {
	isUnbound := a.Record.LastSpec().Hash != a.Spec
	return a.Cluster != nil && isUnbound && a.World.Newest() <= a.Notes.SpecAfter && a.Live.Set() != ""
}

func (w *World) addRings() {
	w.Recorded = w.Apps
	for _, layout := range w.Snapshot.Layout.Rings {
		id := layout.Own.ID
		ring := &Ring{Layout: layout, Entry: w.Nodes[layout.Entry], Exit: w.Nodes[layout.Exit]}
		ring.App = &App{World: w, ID: id, Node: layout.Own, Place: w.Snapshot.Layout.places[id], Live: &argoapi.Application{}, Facts: &Facts{}, Record: &record.Record{}, Notes: &Notes{}, Ring: ring}
		ring.loadRecord()
		ring.Entry.Ring, ring.Exit.Ring = ring, ring
		for i := range layout.Clusters {
			cluster := &Cluster{Cluster: &layout.Clusters[i], Ring: ring, Contact: ring.Record.Contacts[layout.Clusters[i].Name]}
			for _, member := range cluster.Apps {
				a := w.Nodes[member]
				a.Ring, a.Cluster, cluster.Members = ring, cluster, append(cluster.Members, a)
			}
			ring.Clusters = append(ring.Clusters, cluster)
		}
		w.Nodes[id], w.Rings, w.Recorded = ring.App, append(w.Rings, ring), append(slices.Clip(w.Recorded), ring.App)
	}
}
