package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/fleet"
	"github.com/syncdag/syncdag/internal/view/standing"
)

// fleetFlags name apps by their ring or their cluster.
type fleetFlags struct{ rings, clusters []string }

func addFleetFlags(command *cobra.Command) *fleetFlags {
	f := &fleetFlags{}
	command.Flags().StringSliceVar(&f.rings, "ring", nil, "only these rings, with their apps")
	command.Flags().StringSliceVar(&f.clusters, "cluster", nil, "only the apps on these clusters of a ring")
	return f
}

func (f *fleetFlags) namesNothing() bool { return f.rings == nil && f.clusters == nil }

// addTo adds the records that the flags name to some apps.
func (f *fleetFlags) addTo(apps []string, appGraph *v1alpha1.AppGraph) ([]string, error) {
	for _, record := range appGraph.Status.Apps {
		if slices.Contains(f.rings, ringOf(record)) || slices.ContainsFunc(f.clusters, record.IsOn) {
			apps = append(apps, record.Name)
		}
	}
	return apps, cmp.Or(requireRings(appGraph, f.rings), requireClusters(appGraph, f.clusters))
}

// ringOf takes an app's record, or a ring's own.
func ringOf(record v1alpha1.AppStatus) string {
	if ring, isRing := strings.CutPrefix(record.Name, v1alpha1.RingPrefix); isRing {
		return ring
	}
	return record.Ring
}

func requireRings(appGraph *v1alpha1.AppGraph, names []string) error {
	return requireKnown(appGraph, "ring", names, ringOf)
}

func requireClusters(appGraph *v1alpha1.AppGraph, names []string) error {
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return appGraph.Status.AppOn(name) != nil })
	return requireKnown(appGraph, "cluster", unknown, func(record v1alpha1.AppStatus) string { return record.ClusterTitle() })
}

// destinationOf takes a cluster's name or its destination. One that has left stays as it was typed.
func destinationOf(appGraph *v1alpha1.AppGraph, cluster string) string {
	if record := appGraph.Status.AppOn(cluster); record != nil {
		return record.Cluster
	}
	return cluster
}

func requireKnown(appGraph *v1alpha1.AppGraph, noun string, names []string, nameIn func(v1alpha1.AppStatus) string) error {
	known := graph.Set{}
	for _, record := range appGraph.Status.Apps {
		known[nameIn(record)] = true
	}
	delete(known, "")
	for _, name := range names {
		switch {
		case len(known) == 0:
			return badInput("%s has no rings with apps; see spec.rings", appGraph.Name)
		case !known[name]:
			return badInput("%s has no %s %s; the nearest name is %s", appGraph.Name, noun, name, ordering.Nearest(name, known.Sorted()))
		}
	}
	return nil
}

// writeFleet shows rings by add-ons, and of the apps only those that need a look.
func (c *cli) writeFleet(out io.Writer, appGraph *v1alpha1.AppGraph) {
	rings := fleet.Rings(appGraph)
	rows, header := [][]string{{"RING", "STATE", "CLUSTERS", "MESSAGE"}}, []string{"ADD-ON"}
	for _, ring := range rings {
		rows, header = append(rows, []string{ring.Name, standing.State(ring.Record), ring.Summary(), ring.Record.Message}), append(header, ring.Name)
	}
	c.writeRows(out, rows)
	rows = [][]string{nil, header}
	for _, addOn := range fleet.AddOns(rings) {
		row := []string{addOn}
		for _, ring := range rings {
			row = append(row, ring.Cell(addOn))
		}
		rows = append(rows, row)
	}
	c.writeRows(out, rows)
	const mostShown = 6
	splits := fleet.Splits(rings)
	for _, line := range splits[:min(len(splits), mostShown)] {
		_, _ = fmt.Fprintln(out, c.short(line))
	}
	writeRest(out, len(splits)-mostShown)
	notable := fleet.Notable(appGraph)
	if len(notable) > 0 {
		c.writeRows(out, append([][]string{nil}, appRows(notable[:min(len(notable), mostShown)])...))
	}
	writeRest(out, len(notable)-mostShown)
}

// writeClusters shows which version of each add-on runs on each cluster.
func (c *cli) writeClusters(out io.Writer, appGraph *v1alpha1.AppGraph) {
	rings := fleet.Rings(appGraph)
	addOns := fleet.AddOns(rings)
	rows := [][]string{append([]string{"CLUSTER", "RING", "STATE"}, addOns...)}
	for _, cluster := range fleet.Clusters(rings) {
		row := []string{cluster.Name, cluster.Ring, string(cluster.State)}
		for _, addOn := range addOns {
			row = append(row, cluster.Cell(addOn))
		}
		rows = append(rows, row)
	}
	c.writeRows(out, rows)
}

func writeRest(out io.Writer, count int) {
	if count > 0 {
		_, _ = fmt.Fprintf(out, "and %d more; --apps lists every app\n", count)
	}
}
