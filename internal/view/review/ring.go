package review

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/view/fleet"
)

// addRing sums up what would change in a ring, by add-on.
func (r *Review) addRing(f Facts) {
	for _, ring := range fleet.Rings(f.AppGraph) {
		if ring.Record.Name != r.App {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(ring.AddOns)) {
			r.Changes = append(r.Changes, f.changesOfAddOn(ring.AddOns[name])...)
		}
		r.PassedOver = shortened(slices.Concat(ring.Clusters[fleet.Unreachable], ring.Clusters[fleet.Failed]))
	}
	if newest := f.AppGraph.Status.LastRelease; newest > r.Release {
		r.Missing = append(r.Missing, fmt.Sprintf("which apps and specs are this release's: those listed are of release %d, which is later", newest))
	}
}

// changesOfAddOn has one for each way in which clusters change, so that one which differs from the rest is not hidden.
func (f Facts) changesOfAddOn(records []*v1alpha1.AppStatus) (changes []Change) {
	places := map[string]int{}
	for _, record := range records {
		if record.State == v1alpha1.StateReleased {
			continue
		}
		change := f.changeOf(record.Name, f.revisionsInRelease(record.Name), "")
		change.AddOn, change.AllClusters = record.AddOn, len(records)
		if _, isKnown := places[change.likeness()]; !isKnown {
			places[change.likeness()] = len(changes)
			changes = append(changes, change)
		}
		like := &changes[places[change.likeness()]]
		like.Clusters = append(like.Clusters, record.ClusterTitle())
	}
	return changes
}

// likeness counts the resources that differ, as their names often have the cluster's.
func (c Change) likeness() string {
	spec, _ := json.Marshal(c.Spec) // plain data
	return fmt.Sprint(c.Released, c.Revisions, c.Sources, string(spec), len(c.Differing), len(c.Leftovers), len(c.Missing), c.HasMoved)
}

// revisionsInRelease returns those of a ring's app, or nil where one is not known. The ring's own offer names only the first few.
func (f Facts) revisionsInRelease(id string) (revisions []string) {
	app := f.Apps[id]
	if app == nil {
		return nil
	}
	compared, released := app.Revisions(), f.recordOf(id).Revisions
	for i, source := range app.Sources() {
		switch revision := f.revisionOf(source); {
		case revision != "":
			revisions = append(revisions, revision)
		case len(f.Offer.Revisions) == 1 && source.Chart == "":
			revisions = append(revisions, f.Offer.Revisions[0])
		case i >= len(compared):
			return nil
		case f.AppGraph.Status.LastRelease <= f.Offer.Release, slices.Contains(f.Offer.Revisions, compared[i]), slices.Contains(released, compared[i]):
			revisions = append(revisions, compared[i])
		default:
			return nil
		}
	}
	return revisions
}

// revisionOf returns what the offer's Release has for a source, or "".
func (f Facts) revisionOf(source argoapi.Source) string {
	for _, commit := range f.offeredRelease().Spec.Commits {
		if commit.Source == source.Branch() {
			return commit.Revision
		}
	}
	return ""
}
