package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Layout is an order with what every round needs of it worked out once.
type Layout struct {
	*ordering.Order
	// Apps are the selected ones, sorted by name.
	Apps []string
	// Recorded are those and the rings, sorted by name.
	Recorded []string
	// Edges holds, sorted, the nodes directly before each that has any. It is nil where none has.
	Edges map[string][]string
	// NeedLists holds each list of dependencies that a selected app has, by its hash. Many apps can share a long one.
	NeedLists map[string][]string
	// ringGates are those before each ring.
	ringGates map[*ordering.Ring][]string
	// sorted has each node after all that come before it, and parentsFirst each selected app after its parent.
	sorted, parentsFirst []string
	places               map[string]*Place
}

// Place is where a node stands in the order.
type Place struct {
	before []string
	// Ancestry is a hash that changes with anything that the node waits for.
	Ancestry string
	// Chain is the number of apps in the longest chain that begins with the node.
	Chain int
	// BeforeHash and AfterHash are the GatesHash of its gates.
	BeforeHash, AfterHash string
	// Gates are its own, with its ring's before it. Family is that of its Identity.
	Gates  record.Gates
	Family string
	// Needs is its key in Layout.NeedLists, or "" with no dependencies.
	Needs string
	// BehindGate means that an app with gates, or a ring, decides which releases reach it.
	BehindGate bool
	// Siblings names the group of apps with gates that must pass the same release for some later app to get it.
	Siblings string
}

// NewLayout prepares an order.
func NewLayout(order *ordering.Order) *Layout {
	l := &Layout{Order: order, Apps: order.Selected(), sorted: order.Graph.Sorted(), places: map[string]*Place{}, ringGates: map[*ordering.Ring][]string{}}
	for _, ring := range order.Rings {
		l.ringGates[ring] = NameGates(ring.Before, nil).Before
	}
	for _, id := range l.sorted {
		node := order.Nodes[id]
		place := &Place{before: order.Graph.Before(id), BeforeHash: GatesHash(node.Policy.Before), AfterHash: GatesHash(node.Policy.After)}
		parts := append([]string{id, node.Parent, fmt.Sprint(node.External, node.Fault != nil)}, node.Needs...)
		for _, from := range place.before {
			// A cluster that joins one ring changes nothing for the next.
			if node.Ring != nil && node.Join != "" {
				break
			}
			parts = append(parts, l.places[from].Ancestry)
		}
		place.Gates, place.Family = l.gatesOf(node), familyOf(node)
		place.Ancestry = argoapi.Hash(parts...)
		place.BehindGate = node.Ring != nil || slices.ContainsFunc(place.before, func(from string) bool { return l.places[from].BehindGate || HasGates(order.Nodes[from]) })
		l.places[id] = place
	}
	for _, id := range slices.Backward(l.sorted) {
		place := l.places[id]
		if order.Nodes[id].Selected() {
			place.Chain++
		}
		for _, from := range place.before {
			l.places[from].Chain = max(l.places[from].Chain, place.Chain)
		}
	}
	l.parentsFirst = slices.DeleteFunc(slices.Clone(l.sorted), func(id string) bool { return !order.Selects(id) })
	slices.SortStableFunc(l.parentsFirst, func(a, b string) int { return len(order.Lineage(a)) - len(order.Lineage(b)) })
	l.groupSiblings()
	l.listEdges()
	l.listNeeds()
	l.Recorded = slices.Clone(l.Apps)
	for _, ring := range order.Rings {
		l.places[ring.Own.ID] = &Place{Ancestry: l.places[ring.Entry].Ancestry, BeforeHash: GatesHash(ring.Before), AfterHash: GatesHash(ring.After)}
		l.Recorded = append(l.Recorded, ring.Own.ID)
	}
	slices.Sort(l.Recorded)
	return l
}

func (l *Layout) gatesOf(node *ordering.Node) record.Gates {
	gates := NameGates(node.Policy.Before, node.Policy.After)
	gates.Ring = l.ringGates[node.Ring]
	return gates
}

// NameGates gives each its hash.
func NameGates(before, after []v1alpha1.TemplateCall) (gates record.Gates) {
	for _, gate := range before {
		gates.Before = append(gates.Before, GatesHash([]v1alpha1.TemplateCall{gate}))
	}
	for _, gate := range after {
		gates.After = append(gates.After, GatesHash([]v1alpha1.TemplateCall{gate}))
	}
	return gates
}

func familyOf(node *ordering.Node) string {
	if node.App == nil || node.App.Set()+node.Parent == "" {
		return ""
	}
	return argoapi.Hash(cmp.Or(node.App.Set(), node.Parent), node.Cluster)
}

func (l *Layout) listEdges() {
	for _, edge := range l.Graph.Edges() {
		if l.Edges == nil {
			l.Edges = map[string][]string{}
		}
		l.Edges[edge.To] = l.places[edge.To].before
	}
}

func (l *Layout) listNeeds() {
	// The order gives apps with the same dependencies the same slice.
	hashes := map[*string]string{}
	for _, id := range l.Apps {
		needs := l.Nodes[id].Needs
		if len(needs) == 0 {
			continue
		}
		if l.NeedLists == nil {
			l.NeedLists = map[string][]string{}
		}
		if hashes[&needs[0]] == "" {
			hashes[&needs[0]] = argoapi.Hash(needs...)
		}
		l.places[id].Needs = hashes[&needs[0]]
		l.NeedLists[l.places[id].Needs] = needs
	}
}

// groupSiblings joins the gated apps that are the nearest ones on different ways to some node.
func (l *Layout) groupSiblings() {
	joinedTo, nearest := map[string]string{}, map[string]string{}
	leader := func(id string) string {
		for joinedTo[id] != "" {
			id = joinedTo[id]
		}
		return id
	}
	for _, id := range l.sorted {
		for _, from := range l.places[id].before {
			nearest[id] = cmp.Or(nearest[id], nearest[from])
			if own, other := leader(nearest[id]), leader(nearest[from]); other != "" && other != own {
				joinedTo[other] = own
			}
		}
		if HasGates(l.Nodes[id]) {
			nearest[id] = id
		}
	}
	for id, place := range l.places {
		if HasGates(l.Nodes[id]) {
			place.Siblings = leader(id)
		}
	}
}

// HasGates reports an app that must pass each release by itself.
func HasGates(node *ordering.Node) bool {
	return node.Selected() && len(node.Policy.Before)+len(node.Policy.After) > 0
}

// GatesHash changes with any gate or parameter.
func GatesHash(gates []v1alpha1.TemplateCall) string {
	if len(gates) == 0 {
		return "none"
	}
	encoded, _ := json.Marshal(gates) // plain data
	return argoapi.Hash(string(encoded))
}

// Accepts returns what else counts as Ready for an app.
func Accepts(node *ordering.Node) argoapi.Accept {
	return argoapi.Accept{OutOfSync: ptr.Deref(node.Policy.AcceptOutOfSync, false), Suspended: ptr.Deref(node.Policy.AcceptSuspended, false)}
}
