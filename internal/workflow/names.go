package workflow

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/templates"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Argo evaluates "depends" as an expression, in which these words mean something else.
var expressionWords = graph.SetOf("and", "contains", "else", "false", "if", "in", "let", "matches", "nil", "not", "or", "true")

// taskNames gives each task a name that Argo accepts and no other task has.
type taskNames struct {
	of    map[string]string
	taken graph.Set
}

func newTaskNames(order *ordering.Order, reserved ...string) *taskNames {
	names := &taskNames{of: map[string]string{}, taken: graph.SetOf(reserved...)}
	namesakes := map[string]int{}
	for _, node := range order.Nodes {
		if node.Join == "" {
			namesakes[node.Name()]++
		}
	}
	// Joins sort last, so apps get the first pick.
	for _, id := range order.Graph.Nodes() {
		node := order.Nodes[id]
		wish := node.Join
		if wish == "" {
			if wish = node.Name(); namesakes[wish] > 1 {
				wish = id
			}
		}
		names.of[id] = names.claim(strings.Replace(wish, " -", " minus-", 1), id)
	}
	return names
}

// numberedTaskNames are for a workflow that would be too large with its apps' names.
func numberedTaskNames(order *ordering.Order) *taskNames {
	names := &taskNames{of: map[string]string{}, taken: graph.SetOf(templates.Plan)}
	for i, id := range order.Graph.Nodes() {
		names.of[id] = names.claim("t"+strconv.Itoa(i), id)
	}
	return names
}

// claim returns wish, or as little changed as it must be. owner keeps a changed name stable.
func (n *taskNames) claim(wish, owner string) string {
	// Argo allows 128 characters; this leaves room for a hash and a count.
	const longest = 100
	name := strings.NewReplacer(".", "-", "/", "-", " ", "-", ":", "-").Replace(wish)
	if unicode.IsDigit(rune(name[0])) || expressionWords[name] {
		name = "app-" + name
	}
	if n.taken[name] || len(name) > longest+7 {
		name = name[:min(len(name), longest)] + "-" + argoapi.Hash(name, owner)[:6]
	}
	// Counting always ends. Hashing again could come round in a loop.
	for stem, count := name, 2; n.taken[name]; count++ {
		name = stem + "-" + strconv.Itoa(count)
	}
	n.taken[name] = true
	return name
}
