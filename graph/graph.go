// Package graph is a directed graph of named nodes whose edges remember why
// they exist. Every result is the same whatever the order of insertion.
package graph

import (
	"maps"
	"slices"
)

// Edge says that From comes before To.
type Edge[R any] struct {
	From, To string
	Reason   R
}

type node[R any] struct {
	before map[string]R
	after  map[string]struct{}
}

// Graph holds edges with reasons of type R. Make one with New.
type Graph[R any] struct {
	nodes map[string]*node[R]
}

// New returns an empty graph.
func New[R any]() *Graph[R] {
	return &Graph[R]{nodes: map[string]*node[R]{}}
}

// Add adds a node unless it is there.
func (g *Graph[R]) Add(name string) {
	if !g.Has(name) {
		g.nodes[name] = &node[R]{before: map[string]R{}, after: map[string]struct{}{}}
	}
}

// Has reports whether the node is there.
func (g *Graph[R]) Has(name string) bool { return g.nodes[name] != nil }

// Connect puts from before to, adding both. An edge keeps its first reason.
func (g *Graph[R]) Connect(from, to string, reason R) {
	g.Add(from)
	g.Add(to)
	if _, known := g.nodes[to].before[from]; !known {
		g.nodes[to].before[from] = reason
		g.nodes[from].after[to] = struct{}{}
	}
}

// Disconnect removes an edge between two nodes of the graph.
func (g *Graph[R]) Disconnect(from, to string) {
	delete(g.nodes[to].before, from)
	delete(g.nodes[from].after, to)
}

// Remove removes a node of the graph with its edges.
func (g *Graph[R]) Remove(name string) {
	for from := range g.nodes[name].before {
		g.Disconnect(from, name)
	}
	for to := range g.nodes[name].after {
		g.Disconnect(name, to)
	}
	delete(g.nodes, name)
}

// Bypass removes a node but keeps the order that ran through it.
// merge gives each new edge its reason from the two that it replaces.
func (g *Graph[R]) Bypass(name string, merge func(in, out R) R) {
	for from, in := range g.nodes[name].before {
		for to := range g.nodes[name].after {
			g.Connect(from, to, merge(in, g.Reason(name, to)))
		}
	}
	g.Remove(name)
}

// Reason returns the reason of an edge of the graph.
func (g *Graph[R]) Reason(from, to string) R { return g.nodes[to].before[from] }

// Nodes returns all names, sorted.
func (g *Graph[R]) Nodes() []string { return slices.Sorted(maps.Keys(g.nodes)) }

// Before returns the nodes directly before a node of the graph, sorted.
func (g *Graph[R]) Before(name string) []string {
	return slices.Sorted(maps.Keys(g.nodes[name].before))
}

// After returns the nodes directly after a node of the graph, sorted.
func (g *Graph[R]) After(name string) []string {
	return slices.Sorted(maps.Keys(g.nodes[name].after))
}

// Degree counts the edges into and out of a node of the graph.
func (g *Graph[R]) Degree(name string) (in, out int) {
	return len(g.nodes[name].before), len(g.nodes[name].after)
}

// Edges returns all edges, sorted by To and then From.
func (g *Graph[R]) Edges() []Edge[R] {
	var edges []Edge[R]
	for _, to := range g.Nodes() {
		for _, from := range g.Before(to) {
			edges = append(edges, Edge[R]{from, to, g.Reason(from, to)})
		}
	}
	return edges
}

// Subgraph returns a copy with only the given nodes and the edges among them.
func (g *Graph[R]) Subgraph(keep Set) *Graph[R] {
	sub := New[R]()
	for name := range keep {
		if !g.Has(name) {
			continue
		}
		sub.Add(name)
		for from, reason := range g.nodes[name].before {
			if keep[from] {
				sub.Connect(from, name, reason)
			}
		}
	}
	return sub
}
