package order

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
)

// stronger picks the reason that says most, for an edge that replaces two.
func stronger(in, out Reason) Reason {
	if out.Convention == conventionParent {
		return in
	}
	return out
}

// simplify drops redundant edges, and joins that save none.
func (o *Order) simplify(g *graph.Graph[Reason]) {
	for again := true; again; {
		g.Reduce()
		again = false
		for _, id := range g.Nodes() {
			if node := o.Nodes[id]; node.Join != "" && node.Fault == nil {
				if in, out := g.Degree(id); in*out <= in+out {
					g.Bypass(id, stronger)
					again = true
				}
			}
		}
	}
}

// Only returns the order among some of the apps, keeping what ran through the others.
func (o *Order) Only(apps graph.Set) *Order {
	names := apps.Sorted()
	between, above := maps.Clone(apps), o.Graph.Ancestors(names...)
	for id := range o.Graph.Descendants(names...) {
		if above[id] {
			between[id] = true
		}
	}
	part := &Order{Graph: o.Graph.Subgraph(between), Nodes: map[string]*Node{}}
	for _, id := range part.Graph.Nodes() {
		switch node := o.Nodes[id]; {
		case apps[id]:
			own := *node
			own.Children = slices.DeleteFunc(slices.Clone(node.Children), func(child string) bool { return !apps[child] })
			if !apps[own.Parent] {
				own.Parent = ""
			}
			part.Nodes[id] = &own
		case node.Join != "":
			part.Nodes[id] = &Node{ID: id, Join: node.Join}
		default:
			part.Nodes[id] = &Node{ID: id, Join: "past " + node.Name()}
		}
	}
	part.simplify(part.Graph)
	maps.DeleteFunc(part.Nodes, func(id string, _ *Node) bool { return !part.Graph.Has(id) })
	return part
}

// Part returns the order in which only the chosen apps are released. What they
// come after is waited for, or with wait false, ignored.
func (o *Order) Part(chosen graph.Set, wait bool) *Order {
	part := &Order{Graph: o.Graph, Nodes: map[string]*Node{}}
	if !wait {
		o = o.Only(chosen)
		part.Graph = o.Graph
	}
	part.Rings = o.Rings
	for id, node := range o.Nodes {
		own := *node
		own.External = own.External || !chosen[id] && own.Join == ""
		if !wait {
			own.Needs = slices.DeleteFunc(slices.Clone(own.Needs), func(need string) bool { return !chosen[need] })
		}
		part.Nodes[id] = &own
	}
	return part
}

// Name is an app's name without its namespace.
func (n *Node) Name() string { return n.ID[strings.IndexByte(n.ID, '/')+1:] }

// breakCycles reports each cycle and removes its edges, so that the rest stays usable.
func (b *builder) breakCycles() {
	for _, cycle := range b.Graph.Cycles() {
		fault := b.describeCycle(cycle)
		if slices.ContainsFunc(cycle.Loop, func(edge graph.Edge[Reason]) bool { return edge.Reason.Convention == conventionRing }) {
			fault.Remedy = "No app can wait for one of a later ring. Remove that dependency, or move a cluster to another ring."
		}
		b.faults = append(b.faults, fault)
		inside := graph.SetOf(cycle.Nodes...)
		for _, id := range cycle.Nodes {
			b.Nodes[id].Fault = &fault
			for _, from := range b.Graph.Before(id) {
				if inside[from] {
					b.Graph.Disconnect(from, id)
				}
			}
		}
	}
}

func (b *builder) describeCycle(cycle graph.Cycle[Reason]) Fault {
	fault := Fault{Name: FaultCycle, Remedy: "Remove one of these edges, or change a wave so that it agrees with depends-on."}
	for _, id := range cycle.Nodes {
		if b.Nodes[id].Join == "" {
			fault.Apps = append(fault.Apps, id)
		}
	}
	// A parent's joins read as the parent; a wave's join is folded into the edge that leaves it.
	name := func(id string) string {
		if family, isFamily := strings.CutPrefix(id, "~"+familyKey); isFamily {
			_, parent, _ := strings.Cut(family, " ")
			return parent
		}
		if b.Nodes[id].Join != "" {
			return ""
		}
		return id
	}
	start := slices.IndexFunc(cycle.Loop, func(edge graph.Edge[Reason]) bool { return name(edge.From) != "" })
	loop := slices.Concat(cycle.Loop[start:], cycle.Loop[:start])
	path := []string{name(loop[0].From)}
	var lines []string
	for _, edge := range loop {
		from, to := path[len(path)-1], name(edge.To)
		if to == "" || to == from && edge.Reason.Convention == conventionParent {
			continue
		}
		path = append(path, to)
		lines = append(lines, fmt.Sprintf("\n    %s before %s: %s", from, to, edge.Reason))
		if fault.File == "" {
			fault.Place = edge.Reason.Place
		}
	}
	// A long loop is as easy to find from its start.
	const shown = 8
	if hidden := len(lines) - shown; hidden > 1 {
		path = append(path[:shown+1], "…", path[0])
		lines = append(lines[:shown], fmt.Sprintf("\n    and %d more edges", hidden))
	}
	fault.Cause = "cycle: " + strings.Join(path, " → ") + strings.Join(lines, "")
	return fault
}
