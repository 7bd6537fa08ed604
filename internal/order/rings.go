package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Ring is a group of clusters with their apps. Two joins enclose those, and each ring's first follows the last of the ring before.
type Ring struct {
	v1alpha1.Ring
	// Own stands for the ring as a whole, and has its gates. It is not in the graph.
	Own *Node
	// Index is its place among the rings.
	Index       int
	Entry, Exit string
	// Clusters are sorted by name.
	Clusters []Cluster
	// PendingSet is an ApplicationSet of its apps that has yet to generate them all.
	PendingSet string
}

// Cluster is one of a ring's.
type Cluster struct {
	// Name is its apps' destination, and Title what people call it.
	Name, Title string
	// Apps are sorted.
	Apps []string
	// Skipped marks one that spec.skip names.
	Skipped bool
}

// AtOnce is how many of its clusters may be updated at a time. A share is rounded down, but never to none.
func (r *Ring) AtOnce() int {
	if r.MaxUpdate == nil {
		return len(r.Clusters)
	}
	limit, _ := intstr.GetScaledValueFromIntOrPercent(r.MaxUpdate, len(r.Clusters), false) // check reports a bad one
	return max(limit, 1)
}

const conventionRing = "ring"

// connectRings comes after simplify, which would drop its joins, and the edges that still order a cluster that is passed over.
func (b *builder) connectRings() {
	if len(b.rules.Spec.Rings) == 0 {
		return
	}
	for i, spec := range b.rules.Spec.Rings {
		ring := &Ring{Ring: spec, Index: i, Entry: b.join(fmt.Sprint("ring ", i, " start"), "ring "+spec.Name), Exit: b.join(fmt.Sprint("ring ", i, " end"), "after ring "+spec.Name)}
		ring.Own = &Node{ID: v1alpha1.RingPrefix + spec.Name, Ring: ring}
		ring.Own.Policy = v1alpha1.Policy{Before: spec.Before, After: spec.After, OnFailure: cmp.Or(spec.OnFailure, b.rules.Spec.OnFailure)}
		b.Nodes[ring.Entry].Ring, b.Nodes[ring.Exit].Ring, b.Rings = ring, ring, append(b.Rings, ring)
	}
	strays := b.assignRings()
	for _, ring := range b.Rings {
		b.refuseTwoSpellings(ring)
	}
	b.encloseRings()
	last := b.Rings[len(b.Rings)-1]
	for _, id := range strays {
		b.Graph.Connect(last.Exit, id, Reason{Convention: conventionRing, Detail: "an app in no ring comes after all of them", Place: b.rules.Place})
	}
	b.breakCycles()
}

// clusterOf takes a parent for a part of its children's cluster. It is empty where those are on several.
func (b *builder) clusterOf(node *Node) string {
	if node.Children == nil {
		return node.App.Spec.Destination.Cluster()
	}
	first := b.clusterOf(b.Nodes[node.Children[0]])
	if slices.ContainsFunc(node.Children[1:], func(child string) bool { return b.clusterOf(b.Nodes[child]) != first }) {
		return ""
	}
	return first
}

// namedRing returns the first that matches an app or, failing that, its parent.
func (b *builder) namedRing(node *Node) *Ring {
	if node == nil || b.clusterOf(node) == "" {
		return nil
	}
	if i := slices.IndexFunc(b.Rings, func(ring *Ring) bool { return b.rules.matches(ring.Apps, node.App) }); i >= 0 {
		return b.Rings[i]
	}
	return b.namedRing(b.Nodes[node.Parent])
}

// assignRings gives each cluster the last ring that any of its apps is in. It returns the apps that must come after all rings.
func (b *builder) assignRings() (strays []string) {
	named, ringOf := map[string]*Ring{}, map[string]*Ring{}
	selected := b.Selected()
	for _, id := range selected {
		if ring := b.namedRing(b.Nodes[id]); ring != nil {
			cluster := b.clusterOf(b.Nodes[id])
			if named[id] = ring; ringOf[cluster] == nil || ringOf[cluster].Index < ring.Index {
				ringOf[cluster] = ring
			}
		}
	}
	appsOn, leading := map[string][]string{}, graph.Set{}
	for _, id := range selected {
		node := b.Nodes[id]
		cluster := b.clusterOf(node)
		switch ring := ringOf[cluster]; {
		case ring == nil || named[id] == nil && node.Children != nil:
			strays = append(strays, id)
			continue
		case named[id] == nil:
			b.noteMisplaced(id, "is in no ring, and goes with its cluster in ring "+ring.Name)
		case named[id] != ring:
			b.noteMisplaced(id, fmt.Sprintf("is in ring %s, but its cluster %s is also in the later ring %s, and goes with that", named[id].Name, cluster, ring.Name))
		}
		b.enrol(node, ringOf[cluster], cluster)
		node.FollowsCluster = named[id] != nil && named[id] != node.Ring
		appsOn[cluster] = append(appsOn[cluster], id)
		maps.Copy(leading, graph.SetOf(append(b.Lineage(id), id)...))
	}
	for _, name := range slices.Sorted(maps.Keys(appsOn)) {
		isSkipped := slices.ContainsFunc(b.rules.Spec.Skip, func(skip v1alpha1.Skip) bool { return skip.Cluster == name })
		ringOf[name].Clusters = append(ringOf[name].Clusters, Cluster{name, b.Nodes[appsOn[name][0]].ClusterTitle(), appsOn[name], isSkipped})
	}
	return b.placeStrays(strays, leading)
}

// placeStrays leaves those in their places that manage a ring's app, or that one comes after.
func (b *builder) placeStrays(strays []string, leading graph.Set) (last []string) {
	needed := b.Graph.Ancestors(leading.Sorted()...)
	for _, id := range strays {
		isAbove := slices.ContainsFunc(b.Family(id), func(child string) bool { return needed[child] })
		switch {
		case leading[id] || isAbove:
		case needed[id]:
			b.noteMisplaced(id, "is in no ring, and is released ahead of the ring's apps that come after it")
		default:
			b.noteMisplaced(id, "is in no ring, and is released after all of them")
			last = append(last, id)
		}
	}
	return last
}

func (b *builder) noteMisplaced(id, clause string) {
	b.Misplaced = append(b.Misplaced, id+" "+clause)
	b.faults = append(b.faults, Fault{Name: FaultOutsideRings, Warning: true, Place: b.apps[id].Place, Apps: []string{id},
		Cause: id + " " + clause, Remedy: "Give all the apps of a cluster what one ring's selector matches."})
}

func (b *builder) enrol(node *Node, ring *Ring, cluster string) {
	node.Ring, node.Cluster = ring, cluster
	if node.Policy.OnFailure == b.rules.Spec.OnFailure {
		node.Policy.OnFailure = ring.Own.Policy.OnFailure
	}
	_, node.AddOn = argoapi.SplitID(node.App.Set())
	if rest := strings.Trim(strings.Replace(node.Name(), node.ClusterTitle(), "", 1), "-."); rest != node.Name() || node.AddOn == "" {
		node.AddOn = cmp.Or(rest, node.Name())
	}
	if set := b.sets[node.App.Set()]; set != nil && b.lacksApps(set) {
		ring.PendingSet = set.ID()
	}
}

// encloseRings connects only the first and the last apps of a ring to its joins.
func (b *builder) encloseRings() {
	sorted := b.Graph.Sorted()
	firsts := b.outermost(sorted, b.Graph.Before)
	slices.Reverse(sorted)
	lasts := b.outermost(sorted, b.Graph.After)
	reasonOf := func(ring *Ring) Reason {
		return Reason{Convention: conventionRing, Detail: "in ring " + ring.Name, Place: b.rules.Place}
	}
	for _, node := range firsts {
		b.Graph.Connect(node.Ring.Entry, node.ID, reasonOf(node.Ring))
	}
	for _, node := range lasts {
		b.Graph.Connect(node.ID, node.Ring.Exit, reasonOf(node.Ring))
	}
	for i, ring := range b.Rings {
		if ring.Clusters == nil {
			b.Graph.Connect(ring.Entry, ring.Exit, reasonOf(ring))
		}
		if i > 0 {
			b.Graph.Connect(b.Rings[i-1].Exit, ring.Entry, reasonOf(ring))
		}
	}
}

// outermost returns the rings' apps that have none of their own cluster on one side. sorted has that side first.
func (b *builder) outermost(sorted []string, side func(id string) []string) (apps []*Node) {
	nearest := map[string]string{}
	for _, id := range sorted {
		node, isInner := b.Nodes[id], false
		for _, neighbour := range side(id) {
			nearest[id], isInner = cmp.Or(nearest[id], nearest[neighbour]), isInner || nearest[neighbour] == node.Cluster
		}
		if node.Cluster != "" && !isInner {
			apps = append(apps, node)
		}
		nearest[id] = cmp.Or(node.Cluster, nearest[id])
	}
	return apps
}

// InLanes returns the order with each ring's maxUpdate as edges, for a workflow that has no controller to count: a cluster follows the one that many places before it.
func (o *Order) InLanes() (*Order, error) {
	if o.Rings == nil {
		return o, nil
	}
	laned := &Order{Graph: o.Graph.Subgraph(graph.SetOf(o.Graph.Nodes()...)), Nodes: maps.Clone(o.Nodes)}
	for _, ring := range o.Rings {
		reason := Reason{Convention: conventionRing, Detail: "maxUpdate of ring " + ring.Name}
		for i := ring.AtOnce(); i < len(ring.Clusters); i++ {
			join := &Node{ID: "~lane " + ring.Clusters[i].Name, Join: fmt.Sprintf("cluster %d of %s", i+1, ring.Name)}
			laned.Nodes[join.ID] = join
			laned.Graph.Add(join.ID)
			for _, id := range ring.Clusters[i-ring.AtOnce()].Apps {
				laned.Graph.Connect(id, join.ID, reason)
			}
			for _, id := range ring.Clusters[i].Apps {
				laned.Graph.Connect(join.ID, id, reason)
			}
		}
	}
	if cycles := laned.Graph.Cycles(); cycles != nil {
		return nil, Faults{{Name: FaultBadConfig, Cause: "maxUpdate cannot be kept, as an app waits for another cluster of its ring: " + Some(cycles[0].Nodes),
			Remedy: "Apply the AppGraph and let it release the apps, or remove that dependency."}}
	}
	laned.simplify(laned.Graph)
	maps.DeleteFunc(laned.Nodes, func(id string, _ *Node) bool { return !laned.Graph.Has(id) })
	return laned, nil
}

// Alone returns an order that has only the node, for a run of its gates.
func (n *Node) Alone() *Order {
	alone := &Order{Graph: graph.New[Reason](), Nodes: map[string]*Node{n.ID: n}}
	alone.Graph.Add(n.ID)
	return alone
}
