package live

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/fleet"
)

func (w words) fleet(appGraph *v1alpha1.AppGraph) *Fleet {
	rings := fleet.Rings(appGraph)
	shown := &Fleet{AddOns: append([]string{}, fleet.AddOns(rings)...), Rings: []Ring{}, Clusters: []Cluster{}, Splits: fleet.Splits(rings)}
	for _, ring := range rings {
		clusters := clustersOf(ring, shown.AddOns, stateOf)
		own := Ring{Step: w.step(ring.Record), Summary: countClusters(clusters)}
		own.ID, own.Label = v1alpha1.RingPrefix+ring.Name, ring.Name
		for _, addOn := range shown.AddOns {
			own.Versions = append(own.Versions, ring.Cell(addOn))
		}
		shown.Rings, shown.Clusters = append(shown.Rings, own), append(shown.Clusters, clusters...)
	}
	sortClusters(shown.Clusters)
	for _, record := range appGraph.Status.Apps {
		if record.Ring == "" && !v1alpha1.IsRing(record.Name) {
			shown.Others = append(shown.Others, w.app(record))
		}
	}
	return shown
}

// clustersOf returns a ring's, by name.
func clustersOf(ring fleet.Ring, addOns []string, stateOf func(v1alpha1.AppStatus) string) (clusters []Cluster) {
	byName := map[string]*Cluster{}
	for column, addOn := range addOns {
		for _, record := range ring.AddOns[addOn] {
			name := record.ClusterTitle()
			cell := Cell{record.Name, stateOf(*record), record.Release}
			if byName[name] == nil {
				byName[name] = &Cluster{Name: name, Ring: ring.Name, Worst: cell, Cells: make([][]Cell, len(addOns))}
			}
			cluster := byName[name]
			cluster.Cells[column] = append(cluster.Cells[column], cell)
			if urgency(cell.State) < urgency(cluster.Worst.State) {
				cluster.Worst = cell
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		clusters = append(clusters, *byName[name])
	}
	return clusters
}

// sortClusters moves only those that need a person, so that rows stay put while a release passes through.
func sortClusters(clusters []Cluster) {
	ordinary := urgency(string(v1alpha1.StateRunning))
	slices.SortStableFunc(clusters, func(a, b Cluster) int {
		return min(urgency(a.Worst.State), ordinary) - min(urgency(b.Worst.State), ordinary)
	})
}

// countClusters gives, for example, "10 clusters: 1 unreachable, 9 released".
func countClusters(clusters []Cluster) string {
	var states, counts []string
	for _, cluster := range clusters {
		states = append(states, cluster.Worst.State)
	}
	for _, look := range legend(states) {
		if look.Count > 0 {
			counts = append(counts, fmt.Sprint(look.Count, " ", strings.ToLower(look.Label)))
		}
	}
	return strings.TrimSuffix(ordering.Count(len(clusters), "cluster")+": "+strings.Join(counts, ", "), ": ")
}
