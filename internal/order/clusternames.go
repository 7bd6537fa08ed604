package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// A cluster is known by its apps' destination. A name only stands for that, so a wrong label cannot merge or split clusters.

// FaultClusterName is that of a name which could stand for several clusters, or of a cluster with several names.
const FaultClusterName = "ambiguous-cluster-name"

// ClusterTitle is what people call the cluster of a ring's app.
func (n *Node) ClusterTitle() string { return cmp.Or(n.ClusterName, n.Cluster) }

// nameClusters reads spec.clusterLabel. One app's label is enough for its whole cluster.
func (b *builder) nameClusters() {
	label := b.rules.Spec.ClusterLabel
	if validation.IsQualifiedName(label) != nil {
		return // there is none, or check has reported it
	}
	selected := b.Selected()
	hasLabel := func(id string) bool { return b.apps[id].Labels[label] != "" }
	if len(selected) > 0 && !slices.ContainsFunc(selected, hasLabel) {
		b.doubtName(Fault{Name: FaultMatchesNothing, Warning: true, Place: b.rules.placeOf("spec.clusterLabel"),
			Cause:  fmt.Sprintf("spec.clusterLabel is %s, and no app has that label%s", label, suggestion(label, b.labelsOf(selected))),
			Remedy: "Correct it, or add the label to the apps, as in their ApplicationSet's template."})
	}
	names := b.clusterNames(selected)
	for _, id := range selected {
		b.Nodes[id].ClusterName = names[b.clusterOf(b.Nodes[id])]
	}
	b.resolveSkips(names)
}

// doubtName also tells the status, as a gate that is given a URL in place of the name may check nothing.
func (b *builder) doubtName(fault Fault) {
	b.faults = append(b.faults, fault)
	b.Unmatched = append(b.Unmatched, fault.Cause)
}

func (b *builder) labelsOf(apps []string) []string {
	labels := graph.Set{}
	for _, id := range apps {
		for label := range b.apps[id].Labels {
			labels[label] = true
		}
	}
	return labels.Sorted()
}

// clusterNames has the name of each destination, where that is beyond doubt.
func (b *builder) clusterNames(apps []string) map[string]string {
	label := b.rules.Spec.ClusterLabel
	names, namedBy, ambiguous := map[string]string{}, map[string]string{}, graph.Set{}
	// A destination is a name too, as people may type either.
	clusterCalled := map[string]string{argoapi.LocalCluster: argoapi.LocalCluster}
	for _, id := range apps {
		cluster := b.clusterOf(b.Nodes[id])
		clusterCalled[cluster] = cluster
	}
	refuse := func(id, cluster, cause, remedy string) {
		if !ambiguous[cluster] {
			b.doubtName(Fault{Name: FaultClusterName, Warning: true, Place: b.apps[id].Place, Apps: []string{id},
				Cause: fmt.Sprintf("%s has %s=%s, but %s, so its cluster goes by %s", id, label, b.apps[id].Labels[label], cause, cluster), Remedy: remedy})
		}
		ambiguous[cluster] = true
	}
	for _, id := range apps {
		cluster, name := b.clusterOf(b.Nodes[id]), b.apps[id].Labels[label]
		other := clusterCalled[name]
		switch {
		// Argo CD's own cluster has a name. The parents of other clusters' apps are there, with those clusters' labels.
		case name == "" || cluster == "" || cluster == argoapi.LocalCluster:
		case names[cluster] != "" && names[cluster] != name:
			refuse(id, cluster, fmt.Sprintf("%s beside it has %s=%s", namedBy[cluster], label, names[cluster]), "Give all the apps of a cluster the same value.")
		case other != "" && other != cluster:
			refuse(id, cluster, "that also stands for the destination "+other, "Give each cluster a name of its own. If the two are one cluster, write its destination in one way.")
			ambiguous[other] = ambiguous[other] || names[other] == name
		case names[cluster] == "":
			names[cluster], namedBy[cluster], clusterCalled[name] = name, id, cluster
		}
	}
	maps.DeleteFunc(names, func(cluster, _ string) bool { return ambiguous[cluster] })
	return names
}

// resolveSkips puts destinations in place of the names in the builder's own copy of spec.skip.
func (b *builder) resolveSkips(names map[string]string) {
	destinations := map[string]string{}
	for cluster, name := range names {
		destinations[name] = cluster
	}
	skips := slices.Clone(b.rules.Spec.Skip)
	for i, skip := range skips {
		skips[i].Cluster = cmp.Or(destinations[skip.Cluster], skip.Cluster)
	}
	b.rules.Spec.Skip = skips
}
