package adopt

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// ringLabels are how labels that group clusters are usually called, the likeliest first. Any prefix may come before one.
var ringLabels = []string{"ring", "stage", "env", "environment"}

// Grouping is how a label divides the clusters.
type Grouping struct {
	Label string
	// clusters holds those of each value.
	clusters map[string]graph.Set
}

func (g Grouping) values() []string { return slices.Sorted(maps.Keys(g.clusters)) }

func (g Grouping) String() string {
	var groups []string
	for _, value := range g.values() {
		groups = append(groups, value+" ("+ordering.Count(len(g.clusters[value]), "cluster")+")")
	}
	return ordering.Some(groups)
}

// groupBy takes an app's label or else its parent's, as rings do. A parent itself is on Argo CD's cluster, whatever it stands for.
func groupBy(order *ordering.Order, label string) Grouping {
	g := Grouping{label, map[string]graph.Set{}}
	for _, id := range order.Selected() {
		node := order.Nodes[id]
		value := inheritedLabel(order, id, label)
		if value == "" || node.Children != nil || node.App.Unexpanded {
			continue
		}
		if g.clusters[value] == nil {
			g.clusters[value] = graph.Set{}
		}
		g.clusters[value][node.App.Spec.Destination.Cluster()] = true
	}
	return g
}

func inheritedLabel(order *ordering.Order, id, label string) string {
	if own := order.Nodes[id].App.Labels[label]; own != "" {
		return own
	}
	// A parent of apps on several clusters is in no ring, and so passes none on.
	for _, parent := range order.Lineage(id) {
		if app := order.Nodes[parent].App; app != nil && app.Labels[label] != "" && isOnOneCluster(order, parent) {
			return app.Labels[label]
		}
	}
	return ""
}

func isOnOneCluster(order *ordering.Order, parent string) bool {
	clusters := graph.Set{}
	for _, id := range order.Family(parent) {
		if node := order.Nodes[id]; node.Children == nil && node.App != nil {
			clusters[node.App.Spec.Destination.Cluster()] = true
		}
	}
	return len(clusters) == 1
}

// check refuses a label that gives one cluster two values.
func (g Grouping) check() error {
	valueOf := map[string]string{}
	for _, value := range g.values() {
		for _, cluster := range g.clusters[value].Sorted() {
			if other := valueOf[cluster]; other != "" {
				return fmt.Errorf("cluster %s has apps with %s=%s and with %[2]s=%[4]s, and a ring is a group of clusters; order those with waves", cluster, g.Label, other, value)
			}
			valueOf[cluster] = value
		}
	}
	return nil
}

// FindGrouping looks for a label that could make two rings or more, where the rules have none.
func FindGrouping(in ordering.Input, rules ordering.Rules) (_ Grouping, found bool) {
	if rules.Spec.Rings != nil {
		return Grouping{}, false
	}
	order, _ := ordering.NewOrder(in, rules) // the proposal has reported its faults
	for _, label := range labelsCalled(order, ringLabels) {
		if grouping := groupBy(order, label); len(grouping.clusters) > 1 && grouping.check() == nil {
			return grouping, true
		}
	}
	return Grouping{}, false
}

// labelsCalled returns the apps' labels that have one of some names after any prefix, in the order of those.
func labelsCalled(order *ordering.Order, names []string) (found []string) {
	labels := graph.Set{}
	for _, id := range order.Selected() {
		for label := range order.Nodes[id].App.Labels {
			labels[label] = true
		}
	}
	for _, name := range names {
		for _, label := range labels.Sorted() {
			if path.Base(label) == name {
				found = append(found, label)
			}
		}
	}
	return found
}

// clusterLabels are how labels that name a cluster are usually called.
var clusterLabels = []string{"cluster", "cluster-name", "clusterName", "cluster_name"}

// FindClusterLabel looks for one that gives the clusters of the rings better names, and leaves no doubt. It returns "" where the rules have one.
func FindClusterLabel(in ordering.Input, rules ordering.Rules) string {
	if rules.Spec.Rings == nil || rules.Spec.ClusterLabel != "" {
		return ""
	}
	order, _ := ordering.NewOrder(in, rules) // the proposal reports its faults
	for _, label := range labelsCalled(order, clusterLabels) {
		rules.Spec.ClusterLabel = label
		named, faults := ordering.NewOrder(in, rules)
		isAmbiguous := slices.ContainsFunc(faults, func(fault ordering.Fault) bool { return fault.Name == ordering.FaultClusterName })
		namesAURL := slices.ContainsFunc(named.Selected(), func(id string) bool {
			return named.Nodes[id].ClusterName != "" && named.Nodes[id].App.Spec.Destination.Server != ""
		})
		if namesAURL && !isAmbiguous {
			return label
		}
	}
	return ""
}

// RingsInOrder reads LABEL=FIRST,SECOND. It wants each of the label's values, so that a typo leaves no cluster outside the rings.
func RingsInOrder(in ordering.Input, rules ordering.Rules, typed string) ([]v1alpha1.Ring, error) {
	label, list, _ := strings.Cut(typed, "=")
	values := strings.Split(list, ",")
	switch {
	case label == "" || slices.Contains(values, ""):
		return nil, errors.New("write a label and its values in their order, as in ring=canary,prod")
	case len(graph.SetOf(values...)) < len(values):
		return nil, errors.New("it has a value twice")
	case rules.Spec.Rings != nil:
		return nil, errors.New("the AppGraph that was read has rings already; edit those")
	}
	order, _ := ordering.NewOrder(in, rules) // the proposal reports its faults
	grouping := groupBy(order, label)
	if len(grouping.clusters) == 0 {
		return nil, fmt.Errorf("no app has the label %s; %s", label, whereToGetLabel(order))
	}
	if !slices.Equal(slices.Sorted(slices.Values(values)), grouping.values()) {
		return nil, fmt.Errorf("name just the values that the apps have, in your order: %s", strings.Join(grouping.values(), ", "))
	}
	return ringsFor(label, values), grouping.check()
}

func whereToGetLabel(order *ordering.Order) string {
	if slices.ContainsFunc(order.Selected(), func(id string) bool { return order.Nodes[id].App.Unexpanded }) {
		return "for a set that needs the cluster, pass --clusters or run this with no path"
	}
	return "a label of a cluster does not count, so copy it to the labels in each set's template"
}

var notInRingName = regexp.MustCompile(`[^a-z0-9]+`)

func ringsFor(label string, values []string) (rings []v1alpha1.Ring) {
	taken := graph.Set{}
	for i, value := range values {
		name := notInRingName.ReplaceAllString(strings.ToLower(value), "-")
		if len(name) > longestRingName || taken[name] {
			name = fmt.Sprint("ring-", i+1)
		}
		taken[name] = true
		rings = append(rings, v1alpha1.Ring{Name: name, Apps: v1alpha1.AppSelector{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{label: value}}}})
	}
	return rings
}
