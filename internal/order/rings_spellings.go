package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// FaultAmbiguousCluster is that of a name and a URL which may be one cluster. Only Argo CD's Secrets could tell.
const FaultAmbiguousCluster = "ambiguous-cluster"

// lookalikes are destinations that are written in the same way, and have the same add-ons.
type lookalikes struct {
	addOns   graph.Set
	clusters []Cluster
}

// refuseTwoSpellings keeps the halves of one cluster from being released side by side, with no order between them.
// A name and a URL that have an add-on in common are two clusters.
func (b *builder) refuseTwoSpellings(ring *Ring) {
	groups := b.lookalikesIn(ring)
	for _, group := range groups {
		own := group.clusters[0]
		mayBeItsOtherHalf := func(other *lookalikes) bool {
			hasCommonAddOn := slices.ContainsFunc(other.addOns.Sorted(), func(addOn string) bool { return group.addOns[addOn] })
			return other != group && !hasCommonAddOn && argoapi.MayBeOneCluster(own.Name, other.clusters[0].Name)
		}
		if i := slices.IndexFunc(groups, mayBeItsOtherHalf); i >= 0 {
			b.refuseClusters(group.clusters, groups[i].clusters[0])
		}
	}
}

func (b *builder) lookalikesIn(ring *Ring) (sorted []*lookalikes) {
	groups := map[string]*lookalikes{}
	for _, cluster := range ring.Clusters {
		addOns := graph.Set{}
		for _, id := range cluster.Apps {
			addOns[addOnOf(b.apps[id])] = true
		}
		key := fmt.Sprint(strings.Contains(cluster.Name, "://"), cluster.Name == argoapi.LocalCluster, addOns.Sorted())
		groups[key] = cmp.Or(groups[key], &lookalikes{addOns: addOns})
		groups[key].clusters = append(groups[key].clusters, cluster)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		sorted = append(sorted, groups[key])
	}
	return sorted
}

// addOnOf is the same for an app's likes on other clusters.
func addOnOf(app *App) string {
	if sources := app.Sources(); app.Set() == "" && len(sources) > 0 {
		return sources[0].Files()
	}
	return app.Set()
}

func (b *builder) refuseClusters(clusters []Cluster, other Cluster) {
	first := clusters[0]
	fault := Fault{
		Name: FaultAmbiguousCluster, Place: b.apps[first.Apps[0]].Place,
		Cause: fmt.Sprintf("%s goes to %s and %s to %s, which may be one cluster, so their order is unknown; write all the destinations of a ring by name, or all by URL",
			first.Apps[0], argoapi.WithoutPasswords(first.Name), other.Apps[0], argoapi.WithoutPasswords(other.Name)),
		Remedy: "In an ApplicationSet, use `name: '{{.name}}'` or `server: '{{.server}}'` in every template.",
	}
	for _, cluster := range clusters {
		fault.Apps = append(fault.Apps, cluster.Apps...)
	}
	b.faults = append(b.faults, fault)
	for _, id := range fault.Apps {
		b.Nodes[id].Fault = cmp.Or(b.Nodes[id].Fault, &fault)
	}
}
