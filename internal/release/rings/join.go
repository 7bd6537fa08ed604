package rings

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// goneFor is how long a deleted app may come back with what it had. After that it is new.
const goneFor = 24 * time.Hour

// RememberGone keeps what each ring has passed of its deleted apps, as a slip in a generator is soon mended.
func RememberGone(w *model.World) {
	for _, ring := range w.Rings {
		gone := map[string]record.Gone{}
		for id, app := range ring.Record.Gone {
			a := w.Nodes[id]
			if hasReturned := a != nil && a.Live != nil && !a.Live.NeverSynced(); !hasReturned && w.Now.Sub(app.At) < goneFor {
				gone[id] = app
			}
		}
		for i := range w.Snapshot.Status.Apps {
			if stored := &w.Snapshot.Status.Apps[i]; stored.Ring == ring.Layout.Name && wasDeleted(w, stored.Name) {
				if target := passedBy(ring, stored); target.Known() {
					gone[stored.Name] = record.Gone{Target: target, At: w.Now}
				}
			}
		}
		if len(gone) == 0 {
			gone = nil
		}
		ring.Record.RememberGone(gone)
	}
}

// passedBy returns what an app had in the release that its ring has passed, unless it ran something else.
func passedBy(ring *model.Ring, stored *v1alpha1.AppStatus) record.Target {
	ledger, release := &ring.World.Ledger, ring.Promoted()
	last := record.Record{AppStatus: *stored, Progress: ledger.Apps[stored.Name]}
	i := slices.IndexFunc(last.Specs, func(version record.SpecVersion) bool { return version.Covers(release) })
	if i < 0 || !ring.IsStable() || !last.IsSound() || !last.Passed.Has(release) || last.Deployed > release {
		return record.Target{}
	}
	return record.Target{Revisions: ledger.RevisionsAt(last.Specs[i].Branches, release), Spec: last.Specs[i].Hash}
}

// wasDeleted also holds for an app that has been made anew since the last round.
func wasDeleted(w *model.World, id string) bool {
	a := w.Nodes[id]
	return a == nil || a.Record == nil || a.Stored.Name != "" && a.Record.UID != w.Ledger.Apps[id].UID
}

// LendRelease lets each new app start with what its ring runs, where that is beyond doubt. It then needs no gate.
func LendRelease(ring *model.Ring) {
	var passed graph.Set
	rolledBack := rolledBackCluster(ring)
	for a := range ring.Members {
		if !isNew(a) {
			continue
		}
		if rolledBack != nil {
			lend(a, revisionsOfLike(a, rolledBack))
			continue
		}
		if a.Record.Specs[0].From <= ring.Promoted() {
			continue
		}
		if passed == nil {
			passed = unchangedSincePromotion(ring)
		}
		if hasLikeIn(a, passed) {
			a.Record.BackdateSpec(ring.Promoted())
		} else if gone := ring.Record.Gone[a.ID]; gone.Spec == a.Spec && ring.IsStable() && !isAwaitedBySibling(a) {
			// While the ring has yet to pass its release, the app would vouch for that with an earlier commit.
			lend(a, gone.Revisions)
		}
	}
}

// isNew reports an app that has had one spec and no sync, in a ring that has given a release.
func isNew(a *model.App) bool {
	specs, promoted := a.Record.Specs, a.Ring.Promoted()
	hasOneSpec := len(specs) == 1 && specs[0].Hash == a.Spec && specs[0].Through > promoted
	return hasOneSpec && a.Live.NeverSynced() && a.Record.Attempt == nil && a.World.Ledger.Live.Has(promoted)
}

func hasLikeIn(a *model.App, passed graph.Set) bool {
	revisions := a.RevisionsAt(a.Ring.Promoted())
	hasNoNewerCommit := slices.Equal(revisions, a.RevisionsAt(a.World.Newest()))
	byFiles, byBranches := likeness(a)
	return revisions != nil && (passed[byFiles] || hasNoNewerCommit && passed[byBranches])
}

// isAwaitedBySibling reports an app of the same cluster that has yet to take the ring's release. That would count on more than a loan has.
func isAwaitedBySibling(a *model.App) bool {
	return slices.ContainsFunc(a.Cluster.Members, func(other *model.App) bool {
		return !other.Live.NeverSynced() && other.Record.Passed.Newest() < a.Ring.Promoted()
	})
}

// rolledBackCluster returns one whose apps have been taken back to an earlier release, or nil.
func rolledBackCluster(ring *model.Ring) *model.Cluster {
	for a := range ring.Members {
		if a.Record.Undo.UndoesRelease() && !a.Cluster.Skipped && !a.OrdersNothing() {
			return a.Cluster
		}
	}
	return nil
}

// revisionsOfLike returns what another cluster runs of the app's add-on, or nil where that has other files or an earlier spec, or is not at rest.
func revisionsOfLike(a *model.App, cluster *model.Cluster) []string {
	files, _ := likeness(a)
	for _, like := range cluster.Members {
		rec := like.Record
		isAtRest := rec.IsSound() || rec.Undo.UndoesRelease() && rec.Rollback == v1alpha1.RollbackSucceeded
		if theirs, _ := likeness(like); theirs != files || !isAtRest {
			continue
		}
		target := rec.Released()
		if rec.RolledBack {
			target = rec.Undo.Target
		}
		if target.Spec == like.Spec {
			return target.Revisions
		}
	}
	return nil
}

// lend gives the app some revisions in its ring's release, by a branch for each that never moves.
func lend(a *model.App, revisions []string) {
	if len(revisions) != len(a.Sources) {
		return
	}
	var branches []string
	for _, revision := range revisions {
		branch := argoapi.Hash("lent", revision)
		a.World.Ledger.Branches[branch] = []record.Commit{{Revision: revision, Confirmed: a.World.Newest()}}
		branches = append(branches, branch)
	}
	a.Record.LendTarget(a.Ring.Promoted(), branches)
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
