package graph

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// parse reads edges written as "a>b b>c".
func parse(edges string) *Graph[string] {
	g := New[string]()
	for edge := range strings.FieldsSeq(edges) {
		from, to, _ := strings.Cut(edge, ">")
		g.Connect(from, to, edge)
	}
	return g
}

func reasons(edges []Edge[string]) string {
	var all []string
	for _, edge := range edges {
		all = append(all, edge.Reason)
	}
	return strings.Join(all, " ")
}

func TestCyclesNameOnlyTheLoop(t *testing.T) {
	for edges, want := range map[string][]string{
		"a>b b>c":                     nil,
		"a>a":                         {"a>a"},
		"x>b b>c c>d d>b d>e":         {"b>c c>d d>b"},
		"a>b b>c c>a b>a":             {"a>b b>a"},
		"a>b b>a b>m m>y y>z z>y z>e": {"a>b b>a", "y>z z>y"},
	} {
		var got []string
		for _, cycle := range parse(edges).Cycles() {
			got = append(got, reasons(cycle.Loop))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", edges, got, want)
		}
	}
}

func TestLongestPathFollowsWeight(t *testing.T) {
	path := parse("a>b b>c c>e a>d d>e").LongestPath(func(name string) float64 { return map[bool]float64{true: 5, false: 1}[name == "d"] })
	if !slices.Equal(path, []string{"a", "d", "e"}) {
		t.Errorf("got %v", path)
	}
}

func TestReduceKeepsReachabilityAndNoRedundantEdge(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// The largest spans more than one block.
	for _, size := range []int{2, 5, 10, 30, 30, 30, 1500} {
		var edges []string
		for range 3 * size {
			to := 1 + random.IntN(size-1)
			edges = append(edges, fmt.Sprintf("n%d>n%d", random.IntN(to), to))
		}
		whole, reduced := parse(strings.Join(edges, " ")), parse(strings.Join(edges, " "))
		reduced.Reduce()
		for _, name := range whole.Nodes() {
			before := reduced.Before(name)
			implied := reduced.Ancestors(before...)
			if !maps.Equal(whole.Ancestors(name), reduced.Ancestors(name)) || slices.ContainsFunc(before, func(from string) bool { return implied[from] }) {
				t.Fatalf("size %d: %s lost an ancestor or kept a redundant edge", size, name)
			}
		}
	}
}
