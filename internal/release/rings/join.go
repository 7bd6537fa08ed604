package rings

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
)

// LendRelease lets a new app start at its ring's release, where another cluster has its like in that and nothing of it has changed since.
func LendRelease(ring *model.Ring) {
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
			a.Record.BackdateSpec(ring.Promoted())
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
