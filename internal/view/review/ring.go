package review

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/fleet"
)

// AddRing sums up what would change in a ring, by add-on.
func (r *Review) AddRing(appGraph *v1alpha1.AppGraph, apps []ordering.App) {
	live := map[string]*argoapi.Application{}
	for _, app := range apps {
		live[app.ID()] = app.Application
	}
	if newest := appGraph.Status.LastRelease; newest > r.Release {
		r.Later = fmt.Sprint(newest)
	}
	for _, ring := range fleet.Rings(appGraph) {
		if ring.Record.Name != r.App {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(ring.AddOns)) {
			if change := describeAddOn(ring.AddOns[name], live); change != "" {
				r.AddOns = append(r.AddOns, name+": "+change)
			}
		}
		r.PassedOver = shortened(slices.Concat(ring.Clusters[fleet.Unreachable], ring.Clusters[fleet.Failed]))
	}
}

// describeAddOn returns "" for one that changes on no cluster.
func describeAddOn(records []*v1alpha1.AppStatus, live map[string]*argoapi.Application) string {
	changing, from, to, differing, leftovers := 0, graph.Set{}, graph.Set{}, graph.Set{}, graph.Set{}
	note := ""
	for _, record := range records {
		if record.State == v1alpha1.StateReleased {
			continue
		}
		changing++
		from[cmp.Or(argoapi.Short(record.Revisions), "none")] = true
		app := live[record.Name]
		if app == nil {
			continue
		}
		to[argoapi.Short(app.Revisions())] = true
		if record.Spec != "" && record.Spec != app.SpecHash() {
			note = "; its spec has changed"
		}
		changed, _ := app.Differing()
		for _, resource := range changed {
			differing[resource.String()] = true
		}
		for _, resource := range app.Leftovers() {
			leftovers[resource.String()] = true
		}
	}
	if changing == 0 {
		return ""
	}
	text := fmt.Sprintf("%d of %s, from %s", changing, ordering.Count(len(records), "cluster"), ordering.Some(from.Sorted()))
	add := func(label string, names graph.Set) {
		if len(names) > 0 {
			text += label + ordering.Some(names.Sorted())
		}
	}
	add(" to ", to)
	add("; differs: ", differing)
	add("; no longer in git: ", leftovers)
	return text + note
}
