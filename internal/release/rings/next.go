package rings

import (
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
)

// next returns an attempt at the release that has been approved, or else at the newest that all its apps have been compared with.
func (j judge) next() *record.Attempt {
	offer := j.Granted()
	if offer == nil || !j.own.Available.Has(offer.Release) || !j.isWanted(offer.Release) {
		return j.newest()
	}
	if !j.OnlyAsks() {
		return plan.ApprovedRingAttempt(j.Ring, offer)
	}
	if newer := j.newest(); newer.At(record.AtGatesBefore) && newer.Release > offer.Release {
		return newer
	}
	return nil
}

func (j judge) newest() *record.Attempt {
	rec := j.Record
	for _, release := range slices.Backward(j.candidates()) {
		hasFailedWithIt := rec.Failure != nil && release <= rec.Failure.Release && (rec.Failure.Final || !j.backoffHasEnded())
		if release < j.Promoted() || release == j.Promoted() && !j.OwesGates(release) || hasFailedWithIt || j.Halted {
			return nil
		}
		if !j.wereComparedWith(release) {
			continue
		}
		owesGates := j.OwesGates(release) && !model.Paused(*j.World.Spec())
		switch {
		case j.isWanted(release):
			return plan.RingAttempt(j.Ring, release, revisionsOf(j.Ring, release), 0)
		case owesGates && j.haveRelease(release):
			return plan.RingCheck(j.Ring, release, revisionsOf(j.Ring, release))
		}
		return nil
	}
	return nil
}

// candidates end with a release that a person has asked for, where only a request releases the app: it covers no later commit.
func (j judge) candidates() record.Releases {
	for _, release := range j.own.Available {
		if release > j.Promoted() && j.isRequested(release) {
			return j.own.Available.Below(release + 1)
		}
	}
	return j.own.Available
}

func (j judge) isRequested(release int64) bool {
	for a := range j.Members {
		if a.Record.Asked != nil && a.NeedsRequest() && j.choices.Wants(a, release) {
			return true
		}
	}
	return false
}

func (j judge) backoffHasEnded() bool { return !j.BackoffEnds().After(j.World.Now) }

func (j judge) wereComparedWith(release int64) bool {
	for a := range j.Members {
		cluster, parent := a.Cluster, a.World.Nodes[a.Node.Parent]
		if cluster.Skipped || cluster.Unreachable != nil || j.choices[a].Block.IsUnfit() || a.Record.Attempt != nil || j.choices.HasPassed(a, release) {
			continue
		}
		isBound := a.TargetAt(release).Known() || parent != nil && parent.Ring == j.Ring
		if !isBound || !a.WasComparedWith(release) {
			return false
		}
	}
	return true
}

// revisionsOf are the first few that are new to the ring's apps or, where none is, that they have.
func revisionsOf(ring *model.Ring, release int64) []string {
	const maxShown = 3
	fresh, all := graph.Set{}, graph.Set{}
	for a := range ring.Members {
		for _, revision := range a.TargetAt(release).Revisions {
			all[revision] = true
			if !slices.Contains(a.Record.Revisions, revision) {
				fresh[revision] = true
			}
		}
	}
	for _, revisions := range []graph.Set{fresh, all} {
		if len(revisions) > 0 {
			return revisions.Sorted()[:min(len(revisions), maxShown)]
		}
	}
	return []string{fmt.Sprint("release-", release)}
}
