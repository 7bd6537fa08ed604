package graph

import "slices"

// Cycle is a group of nodes that all come before each other.
type Cycle[R any] struct {
	// Nodes is the whole group, sorted.
	Nodes []string
	// Loop is a shortest loop through the group's first node.
	Loop []Edge[R]
}

// Cycles returns one Cycle for each strongly connected group of nodes.
func (g *Graph[R]) Cycles() []Cycle[R] {
	suspects := make(Set, len(g.nodes))
	for name := range g.nodes {
		suspects[name] = true
	}
	for _, name := range g.Sorted() {
		delete(suspects, name)
	}
	var cycles []Cycle[R]
	for _, group := range g.Subgraph(suspects).components() {
		if loop := g.Subgraph(SetOf(group...)).shortestLoop(group[0]); loop != nil {
			cycles = append(cycles, Cycle[R]{Nodes: group, Loop: loop})
		}
	}
	slices.SortFunc(cycles, func(a, b Cycle[R]) int { return slices.Compare(a.Nodes, b.Nodes) })
	return cycles
}

// components is Kosaraju's algorithm.
func (g *Graph[R]) components() [][]string {
	var visit func(name string, next func(string) []string, seen Set, finished *[]string)
	visit = func(name string, next func(string) []string, seen Set, finished *[]string) {
		if seen[name] {
			return
		}
		seen[name] = true
		for _, neighbour := range next(name) {
			visit(neighbour, next, seen, finished)
		}
		*finished = append(*finished, name)
	}
	var finished []string
	forward, backward := Set{}, Set{}
	for _, name := range g.Nodes() {
		visit(name, g.After, forward, &finished)
	}
	var groups [][]string
	for _, name := range slices.Backward(finished) {
		var group []string
		if visit(name, g.Before, backward, &group); group != nil {
			slices.Sort(group)
			groups = append(groups, group)
		}
	}
	return groups
}

func (g *Graph[R]) shortestLoop(start string) []Edge[R] {
	previous := map[string]string{}
	for queue := []string{start}; len(queue) > 0 && previous[start] == ""; queue = queue[1:] {
		for _, to := range g.After(queue[0]) {
			if previous[to] == "" {
				previous[to] = queue[0]
				queue = append(queue, to)
			}
		}
	}
	if previous[start] == "" {
		return nil
	}
	var loop []Edge[R]
	for to := start; loop == nil || to != start; to = previous[to] {
		loop = append(loop, Edge[R]{previous[to], to, g.Reason(previous[to], to)})
	}
	slices.Reverse(loop)
	return loop
}
