package revisions

import (
	"maps"
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// maxLive bounds the releases that apps may still take.
const maxLive = 32

// AllAtRest reports that nothing is under way.
func AllAtRest(w *model.World) bool {
	return !slices.ContainsFunc(w.Apps, (*model.App).Busy) && !slices.ContainsFunc(w.Rings, (*model.Ring).HasWork)
}

// Retire keeps only the newest and the rings' own while nothing is under way, and otherwise drops the oldest that nobody needs.
func Retire(w *model.World) {
	live := w.Ledger.Live
	if AllAtRest(w) {
		live = live.Where(func(release int64) bool {
			return release == w.Newest() || slices.ContainsFunc(w.Rings, func(ring *model.Ring) bool { return ring.Promoted() == release })
		})
	}
	if len(live) > maxLive {
		need := needOfReleases(w)
		least := slices.MinFunc(live[:len(live)-1], func(a, b int64) int { return need[a] - need[b] })
		live = live.Where(func(release int64) bool { return release != least })
	}
	w.Ledger.Live = live
	used := map[string]bool{}
	for _, a := range w.Recorded {
		a.Record.KeepReleases(live)
		for _, version := range append(slices.Clone(a.Record.Specs), record.SpecVersion{Branches: a.Notes.Branches}) {
			for _, branch := range version.Branches {
				used[branch] = true
			}
		}
	}
	maps.DeleteFunc(w.Ledger.Branches, func(branch string, _ []record.Commit) bool { return !used[branch] })
	for branch, commits := range w.Ledger.Branches {
		if len(commits) > 1 {
			w.Ledger.Branches[branch] = slices.DeleteFunc(slices.Clone(commits), func(commit record.Commit) bool {
				return !slices.ContainsFunc(live, func(release int64) bool { return w.Ledger.CommitAt(branch, release) == commit })
			})
		}
	}
}

// needOfReleases ranks them: being under way counts most, then being the last that some app has passed or was announced with, and then being on offer.
func needOfReleases(w *model.World) map[int64]int {
	need := map[int64]int{}
	rank := func(release int64, rank int) { need[release] = max(need[release], rank) }
	for _, ring := range w.Rings {
		rank(ring.Promoted(), 3)
	}
	for _, a := range w.Recorded {
		for _, offer := range a.Record.Offers() {
			rank(offer.Release, 1)
		}
		rank(a.Record.Passed.Newest(), 2)
		rank(a.AnnouncedRelease(), 2)
		if attempt := a.Record.Attempt; attempt != nil {
			rank(attempt.Release, 3)
		}
		if offer := a.Granted(); offer != nil {
			rank(offer.Release, 3)
		}
	}
	return need
}
