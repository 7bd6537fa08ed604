package graph

import (
	"iter"
	"maps"
	"slices"
)

// Set is a set of node names. It holds only true values.
type Set map[string]bool

// SetOf returns the set of the names.
func SetOf(names ...string) Set {
	set := make(Set, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

// Sorted returns the names in order.
func (s Set) Sorted() []string { return slices.Sorted(maps.Keys(s)) }

// Ancestors returns every node from which a path leads to one of the names.
func (g *Graph[R]) Ancestors(names ...string) Set {
	return g.reach(names, func(n *node[R]) iter.Seq[string] { return maps.Keys(n.before) })
}

// Descendants returns every node to which a path leads from one of the names.
func (g *Graph[R]) Descendants(names ...string) Set {
	return g.reach(names, func(n *node[R]) iter.Seq[string] { return maps.Keys(n.after) })
}

func (g *Graph[R]) reach(names []string, neighbours func(*node[R]) iter.Seq[string]) Set {
	found := Set{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if !g.Has(queue[0]) {
			continue
		}
		for next := range neighbours(g.nodes[queue[0]]) {
			if !found[next] {
				found[next] = true
				queue = append(queue, next)
			}
		}
	}
	return found
}

// Levels groups the nodes by the length of the longest path that leads to them.
// Nodes on or after a cycle are left out.
func (g *Graph[R]) Levels() [][]string {
	var levels [][]string
	var level []string
	unmet := make(map[string]int, len(g.nodes))
	for name, n := range g.nodes {
		if unmet[name] = len(n.before); len(n.before) == 0 {
			level = append(level, name)
		}
	}
	for len(level) > 0 {
		slices.Sort(level)
		levels = append(levels, level)
		var next []string
		for _, name := range level {
			for to := range g.nodes[name].after {
				if unmet[to]--; unmet[to] == 0 {
					next = append(next, to)
				}
			}
		}
		level = next
	}
	return levels
}

// Sorted returns the nodes of an acyclic graph, each after all that come before it.
func (g *Graph[R]) Sorted() []string { return slices.Concat(g.Levels()...) }

// LongestPath returns the path of an acyclic graph whose nodes weigh most together.
func (g *Graph[R]) LongestPath(weight func(name string) float64) []string {
	total, previous := map[string]float64{}, map[string]string{}
	last := ""
	for _, name := range g.Sorted() {
		for _, from := range g.Before(name) {
			if previous[name] == "" || total[from] > total[name] {
				total[name], previous[name] = total[from], from
			}
		}
		total[name] += weight(name)
		if last == "" || total[name] > total[last] {
			last = name
		}
	}
	var path []string
	for ; last != ""; last = previous[last] {
		path = append(path, last)
	}
	slices.Reverse(path)
	return path
}
