// Package fleet sums up the status of an AppGraph that has rings, by cluster and by add-on.
package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// State sums up where a cluster stands.
type State string

// The states of a cluster. Pending has a change that it has yet to get.
const (
	Unreachable State = "Unreachable"
	Failed      State = "Failed"
	RolledBack  State = "RolledBack"
	Updating    State = "Updating"
	Pending     State = "Pending"
	Released    State = "Released"
)

// States has the worst first.
var States = []State{Unreachable, Failed, RolledBack, Updating, Pending, Released}

// Ring is one with its apps.
type Ring struct {
	Name   string
	Record v1alpha1.AppStatus
	// Clusters are sorted, and each has the state of its worst app.
	Clusters map[State][]string
	AddOns   map[string][]*v1alpha1.AppStatus
}

// StateOf is that of a cluster with only this app.
func StateOf(record *v1alpha1.AppStatus) State {
	switch state := record.State; {
	case record.Unreachable:
		return Unreachable
	case state == v1alpha1.StateFailed || state == v1alpha1.StateInvalid || record.Rollback == v1alpha1.RollbackFailed:
		return Failed
	case record.RolledBack && record.Rollback != v1alpha1.RollbackRunning:
		return RolledBack
	case state == v1alpha1.StateRunning:
		return Updating
	case state == v1alpha1.StateReleased:
		return Released
	}
	return Pending
}

// Rings returns an AppGraph's, in their order.
func Rings(appGraph *v1alpha1.AppGraph) (rings []Ring) {
	for _, spec := range appGraph.Spec.Rings {
		ring := Ring{Name: spec.Name, Clusters: map[State][]string{}, AddOns: map[string][]*v1alpha1.AppStatus{}}
		ring.Record = ptr.Deref(appGraph.Status.Record(v1alpha1.RingPrefix+spec.Name), v1alpha1.AppStatus{})
		for i := range appGraph.Status.Apps {
			record := &appGraph.Status.Apps[i]
			if record.Ring != spec.Name {
				continue
			}
			ring.AddOns[record.AddOn] = append(ring.AddOns[record.AddOn], record)
		}
		for _, cluster := range ring.ByCluster() {
			ring.Clusters[cluster.State] = append(ring.Clusters[cluster.State], cluster.Name)
		}
		rings = append(rings, ring)
	}
	return rings
}

// Summary counts its clusters, as in "9 released, 1 unreachable".
func (r Ring) Summary() string {
	var counts []string
	for _, state := range slices.Backward(States) {
		if count := len(r.Clusters[state]); count > 0 {
			counts = append(counts, fmt.Sprint(count, " ", word(state)))
		}
	}
	return cmp.Or(strings.Join(counts, ", "), "none")
}

func word(state State) string {
	if state == RolledBack {
		return "rolled back"
	}
	return strings.ToLower(string(state))
}

// Version is what some clusters run of an add-on.
type Version struct {
	// Revisions are shortened.
	Revisions string
	Clusters  []string
}

// running returns the revisions that an app's cluster has, shortened. Those may have yet to pass, or have failed.
func running(record *v1alpha1.AppStatus) string {
	if record.Unverified && record.LastSynced != "" {
		return record.LastSynced
	}
	return argoapi.Short(record.Revisions)
}

// Versions returns what the ring's clusters run of an add-on, the commonest first. One that has nothing yet is in none.
func (r Ring) Versions(addOn string) (versions []Version) {
	clusters := map[string][]string{}
	for _, record := range r.AddOns[addOn] {
		if revisions := running(record); revisions != "" {
			clusters[revisions] = append(clusters[revisions], record.ClusterTitle())
		}
	}
	for _, revisions := range slices.Sorted(maps.Keys(clusters)) {
		versions = append(versions, Version{revisions, slices.Sorted(slices.Values(clusters[revisions]))})
	}
	slices.SortStableFunc(versions, func(a, b Version) int { return len(b.Clusters) - len(a.Clusters) })
	return versions
}

// Cell tells of one add-on in the ring: how many clusters run each revision, and how many are in the worst state.
func (r Ring) Cell(addOn string) string {
	const mostVersions = 3
	records, versions := r.AddOns[addOn], r.Versions(addOn)
	if records == nil {
		return "-"
	}
	var parts []string
	for _, version := range versions {
		parts = append(parts, fmt.Sprintf("%d/%d %s", len(version.Clusters), len(records), version.Revisions))
	}
	if len(parts) > mostVersions {
		parts = append(parts[:mostVersions], "…")
	}
	cell := cmp.Or(strings.Join(parts, ", "), fmt.Sprintf("0/%d", len(records)))
	byState := map[State]int{}
	for _, record := range records {
		byState[StateOf(record)]++
	}
	if worst := States[slices.IndexFunc(States, func(state State) bool { return byState[state] > 0 })]; worst != Released {
		cell += fmt.Sprintf("; %d %s", byState[worst], word(worst))
	}
	return cell
}

// Splits has a line for each add-on of which a ring runs several versions. It names the clusters that run each.
func Splits(rings []Ring) (lines []string) {
	for _, ring := range rings {
		for _, addOn := range slices.Sorted(maps.Keys(ring.AddOns)) {
			var parts []string
			for _, version := range ring.Versions(addOn) {
				parts = append(parts, version.Revisions+" on "+ordering.Some(version.Clusters))
			}
			if len(parts) > 1 {
				lines = append(lines, fmt.Sprintf("%s in %s: %s", addOn, ring.Name, strings.Join(parts, "; ")))
			}
		}
	}
	return lines
}

// AddOns names those of all the rings, sorted.
func AddOns(rings []Ring) []string {
	names := graph.Set{}
	for _, ring := range rings {
		for name := range ring.AddOns {
			names[name] = true
		}
	}
	return names.Sorted()
}

// Notable returns the apps that a summary would hide, the worst first: those in no ring, and one of each cluster that needs a person.
func Notable(appGraph *v1alpha1.AppGraph) (records []v1alpha1.AppStatus) {
	shown := graph.Set{}
	for _, record := range appGraph.Status.Apps {
		needsPerson := slices.Index(States, StateOf(&record)) <= slices.Index(States, RolledBack) || record.AwaitsApproval()
		tellsWhy := record.Message != "" && record.WaitsFor == ""
		if !v1alpha1.IsRing(record.Name) && (record.Ring == "" || needsPerson && tellsWhy && !shown[record.Cluster]) {
			records, shown[record.Cluster] = append(records, record), true
		}
	}
	slices.SortStableFunc(records, func(a, b v1alpha1.AppStatus) int {
		return slices.Index(States, StateOf(&a)) - slices.Index(States, StateOf(&b))
	})
	return records
}
