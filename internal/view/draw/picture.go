// Package draw shows an order: on a terminal, or as DOT, Mermaid or JSON. It also lays one out for a web page.
package draw

import (
	"slices"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Picture is an order as every format shows it. It is also the JSON output.
type Picture struct {
	Nodes []Node `json:"nodes"`
	Edges []Edge `json:"edges"`
	// CriticalPath is the longest chain of apps. It is empty where no order is declared.
	CriticalPath []string `json:"criticalPath"`
	// Incomplete means that something which may hold more apps could not be read.
	Incomplete bool `json:"incomplete,omitempty"`
	// Unrendered are the apps with a source that could not be rendered whole.
	Unrendered []string `json:"unrendered,omitempty"`
}

// Node is an app, or a join that stands for all edges from those before it to those after it.
type Node struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Join  bool   `json:"join,omitempty"`
	// Stage is 1 for an app that waits for none, and otherwise one more than the last that it waits for.
	Stage    int    `json:"stage"`
	Parent   string `json:"parent,omitempty"`
	External bool   `json:"external,omitempty"`
	Critical bool   `json:"critical,omitempty"`
	// Unexpanded marks a node that stands for all the apps of a set.
	Unexpanded bool `json:"unexpanded,omitempty"`
	// State is "Ready" or why the app is not. Only live apps have one.
	State string `json:"state,omitempty"`
	ordering.Place
}

// Edge says that From comes before To.
type Edge struct {
	From     string          `json:"from"`
	To       string          `json:"to"`
	Reason   ordering.Reason `json:"reason"`
	Critical bool            `json:"critical,omitempty"`
}

// Ready is the State of an app with nothing wrong.
const Ready = "Ready"

// New lays out an order. state returns an app's State; it may be nil.
func New(order *ordering.Order, state func(*ordering.Node) string) Picture {
	picture := Picture{Nodes: []Node{}, Edges: []Edge{}, CriticalPath: []string{}}
	weight := func(id string) float64 {
		if order.Nodes[id].Join != "" {
			return 0
		}
		return 1
	}
	next := map[string]string{}
	path := order.Graph.LongestPath(weight)
	if isNoChain := len(path) < 2; isNoChain {
		path = nil
	}
	for i, id := range path {
		if next[id] = ""; i+1 < len(path) {
			next[id] = path[i+1]
		}
		if weight(id) > 0 {
			picture.CriticalPath = append(picture.CriticalPath, id)
		}
	}
	namespaces := map[string]bool{}
	for id, node := range order.Nodes {
		if namespace, _ := argoapi.SplitID(id); node.Join == "" {
			namespaces[namespace] = true
		}
	}
	stages := map[string]int{}
	for _, id := range order.Graph.Sorted() {
		node := order.Nodes[id]
		for _, from := range order.Graph.Before(id) {
			stages[id] = max(stages[id], stages[from])
			picture.Edges = append(picture.Edges, Edge{from, id, order.Graph.Reason(from, id), next[from] == id})
		}
		stages[id] += int(weight(id))
		_, critical := next[id]
		shown := Node{ID: id, Label: id, Join: node.Join != "", Stage: stages[id], Parent: node.Parent, External: node.External, Critical: critical}
		if shown.Join {
			shown.Label = node.Join
		} else if len(namespaces) == 1 {
			_, shown.Label = argoapi.SplitID(id)
		}
		if node.App != nil {
			if shown.Place, shown.Unexpanded = node.App.Place, node.App.Unexpanded; shown.Unexpanded {
				_, set := argoapi.SplitID(node.App.Set())
				shown.Label = "set " + set + " (not expanded)"
			}
		}
		if state != nil && !shown.Join {
			shown.State = state(node)
		}
		picture.Nodes = append(picture.Nodes, shown)
	}
	slices.SortStableFunc(picture.Nodes, func(a, b Node) int { return a.Stage - b.Stage })
	return picture
}

// HowToBegin is for a picture with no edge.
const HowToBegin = "No order is declared, so all apps sync at once. To begin, give an Application the annotation " +
	v1alpha1.AnnotationDependsOn + ", or see what `syncdag suggest --live` finds."

// Stages counts the apps of the longest chain.
func (p Picture) Stages() (last int) {
	for _, node := range p.Nodes {
		last = max(last, node.Stage)
	}
	return last
}

// Doubt says why the picture may be incomplete, or returns "".
func (p Picture) Doubt() string {
	switch {
	case len(p.Unrendered) > 0:
		return "This may be incomplete: any Applications in what could not be rendered of " + ordering.Some(p.Unrendered) + " are missing."
	case p.Incomplete:
		return "This may be incomplete; see the warnings."
	}
	return ""
}

func (p Picture) index() map[string]int {
	index := make(map[string]int, len(p.Nodes))
	for i, node := range p.Nodes {
		index[node.ID] = i
	}
	return index
}

// Printable keeps text from a cluster or a file name from steering a terminal or ending a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
