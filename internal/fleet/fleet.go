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
	case state == v1alpha1.StateFailed || state == v1alpha1.StateInvalid:
		return Failed
	case record.RolledBack:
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
		worst := map[string]State{}
		for i := range appGraph.Status.Apps {
			record := &appGraph.Status.Apps[i]
			if record.Ring != spec.Name {
				continue
			}
			ring.AddOns[record.AddOn] = append(ring.AddOns[record.AddOn], record)
			if state, known := worst[record.Cluster]; !known || slices.Index(States, StateOf(record)) < slices.Index(States, state) {
				worst[record.Cluster] = StateOf(record)
			}
		}
		for _, cluster := range slices.Sorted(maps.Keys(worst)) {
			ring.Clusters[worst[cluster]] = append(ring.Clusters[worst[cluster]], cluster)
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

// Cell tells of one add-on in the ring: how many are released, the commonest revision, and the worst of the rest.
func (r Ring) Cell(addOn string) string {
	records, byState, byRevision := r.AddOns[addOn], map[State]int{}, map[string]int{}
	if records == nil {
		return "-"
	}
	for _, record := range records {
		byState[StateOf(record)]++
		byRevision[argoapi.Short(record.Revisions)]++
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(byRevision)), func(a, b string) int { return byRevision[a] - byRevision[b] })
	cell := strings.TrimSpace(fmt.Sprintf("%d/%d %s", byState[Released], len(records), commonest))
	if worst := States[slices.IndexFunc(States, func(state State) bool { return byState[state] > 0 })]; worst != Released {
		cell += fmt.Sprintf(", %d %s", byState[worst], word(worst))
	}
	return cell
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
