// Package revisions cuts releases from what refreshes have found, gives each app its spec in them, and retires them.
package revisions

import (
	"maps"
	"slices"
	"time"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Only a refresh can tell which of two commits is the later: one that was asked for after a commit
// was seen finds that commit or a later one. So a release is cut only from what refreshes have found.

// gatherFor is how long a finding waits for other refreshes, so that one commit makes one release.
const gatherFor = 2 * time.Second

// finding is a commit that the newest release lacks.
type finding struct {
	revision string
	by       model.Refresh
	// seenAt is since when it is known.
	seenAt time.Time
}

// Cut reports whether it has made a new one.
func Cut(w *model.World) bool {
	findings, firstFound := map[string]finding{}, time.Time{}
	for _, a := range w.Apps {
		a.Uncut = collectFindings(a, findings) || hasNewSpec(a)
		if a.Uncut {
			firstFound = model.Earliest(firstFound, a.Notes.Answered.Ended)
		}
		confirmBranches(a)
	}
	if firstFound.IsZero() {
		return false
	}
	if until := firstFound.Add(gatherFor); until.After(w.Now) && slices.ContainsFunc(w.Apps, mayFindMore) {
		w.Uncut = true
		w.WakeAt(until)
		return false
	}
	if until := model.Earliest(setsSettleAt(w), firstFound.Add(2*setsLag)); until.After(w.Now) {
		w.Uncut = true
		w.WakeAt(until)
		return false
	}
	cut(w, findings)
	return true
}

// setsLag is how long a set may take from the apps of one ring to those of another.
const setsLag = 30 * time.Second

// setsSettleAt is when the sets have given their new specs to all the apps that will get one. A set writes them one by one,
// in no order, and an earlier ring would pass a release that has the change only for a later one.
func setsSettleAt(w *model.World) time.Time {
	settleAt := w.Now
	// unchanged holds the sets that have an app with its old spec in a ring so far.
	unchanged := graph.Set{}
	for _, ring := range w.Rings {
		inEarlierRings := maps.Clone(unchanged)
		for a := range ring.Members {
			set, pause := a.Live.Set(), gatherFor
			if !a.AwaitsCut() {
				unchanged[set] = true
				continue
			}
			if inEarlierRings[set] && a.Record.Specs != nil {
				pause = setsLag
			}
			if at := a.Notes.SpecSince.Add(pause); at.After(settleAt) {
				settleAt = at
			}
		}
	}
	return settleAt
}

func mayFindMore(a *model.App) bool {
	return !a.Notes.Asked.At.IsZero() && !a.Record.Attempt.Begun() && a.World.Now.Sub(a.Notes.Asked.At) < gatherFor
}

func collectFindings(a *model.App, findings map[string]finding) (hasAny bool) {
	refresh := a.Notes.Answered
	for i, revision := range a.Found() {
		branch := a.Notes.Branches[i]
		known := a.World.Ledger.CommitAt(branch, a.World.Newest())
		if mayBeOlder := refresh.Release < known.From; mayBeOlder || known.Revision == revision {
			continue
		}
		hasAny = true
		next := finding{revision, refresh, refresh.Ended}
		if wasShownBefore := i < len(refresh.Shown) && refresh.Shown[i] == revision; wasShownBefore {
			next.seenAt = refresh.At
		}
		if other, exists := findings[branch]; !exists || next.replaces(other) {
			findings[branch] = next
		}
	}
	return hasAny
}

func (f finding) replaces(other finding) bool {
	if f.revision == other.revision {
		return f.seenAt.Before(other.seenAt)
	}
	return f.by.At.After(other.by.At)
}

// hasNewSpec reports a spec that only a new release can have. A child's may still be bound to the newest.
func hasNewSpec(a *model.App) bool {
	if a.Found() == nil {
		return false
	}
	return a.AwaitsCut() || changesSpec(a)
}

// confirmBranches notes the commits that the app's last refresh found still in place.
func confirmBranches(a *model.App) {
	refresh, ledger := a.Notes.Answered, &a.World.Ledger
	for i, revision := range a.Found() {
		commits := ledger.Branches[a.Notes.Branches[i]]
		if last := len(commits) - 1; last >= 0 && commits[last].Revision == revision && commits[last].Confirmed < refresh.Release {
			commits = slices.Clone(commits)
			commits[last].Confirmed = refresh.Release
			ledger.Branches[a.Notes.Branches[i]] = commits
		}
	}
}

func cut(w *model.World, findings map[string]finding) {
	previous, number := w.Newest(), max(w.Status.LastRelease, w.Snapshot.ReleasesTaken)+1
	// A refresh that was asked for once all of the release's changes were known confirms it.
	var allSeenAt time.Time
	specsChange := slices.ContainsFunc(w.Apps, changesSpec)
	if specsChange {
		allSeenAt = w.Now
	}
	if w.Ledger.Branches == nil {
		w.Ledger.Branches = map[string][]record.Commit{}
	}
	for branch, finding := range findings {
		commit := record.Commit{Revision: finding.revision, From: number, Confirmed: finding.by.Release}
		if isOnlyChange := len(findings) == 1 && !specsChange && finding.by.Release == previous; isOnlyChange {
			commit.Confirmed = number
		}
		w.Ledger.Branches[branch] = append(slices.Clone(w.Ledger.Branches[branch]), commit)
		if finding.seenAt.After(allSeenAt) {
			allSeenAt = finding.seenAt
		}
	}
	w.Status.LastRelease, w.Ledger.Live = number, w.Ledger.Live.With(number)
	for _, a := range w.Sorted {
		confirm := func(refresh *model.Refresh) {
			if refresh.Release == previous && !refresh.At.Before(allSeenAt) {
				refresh.Release = number
			}
		}
		confirm(&a.Notes.Asked)
		if !hasFoundOtherThan(a, number) {
			confirm(&a.Notes.Answered)
		}
		a.Uncut = false
	}
	for _, a := range w.Apps {
		confirmBranches(a)
	}
}

// hasFoundOtherThan is for two refreshes that were asked for at once, with a force-push between their answers. Each would pass for the later, and make a release in turn.
func hasFoundOtherThan(a *model.App, release int64) bool {
	return a.Record != nil && a.Found() != nil && !slices.Equal(a.Found(), a.RevisionsAt(release))
}

func changesSpec(a *model.App) bool {
	if version := a.SpecAt(a.World.Newest()); version != nil {
		return version.Hash != a.Spec
	}
	return a.Node.Parent == "" || hasNoReleaseLeft(a)
}

// hasNoReleaseLeft reports a child for which all are void, and whose parent has no change that would make another, as after a revert.
func hasNoReleaseLeft(a *model.App) bool {
	parent := a.World.Nodes[a.Node.Parent]
	areAllVoid := a.Record.LastSpec().IsVoid() && a.Record.LastSpec().Through >= a.World.Newest()
	return areAllVoid && (parent.Record == nil || parent.AtRest())
}
