// Package impact works out what a change to a repository will release, with no cluster.
package impact

import (
	"context"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
	"github.com/syncdag/syncdag/internal/view/draw"
)

// Report is also the JSON output.
type Report struct {
	Base string `json:"base"`
	// Apps are those that will be synced, in order.
	Apps         []App    `json:"apps"`
	RemovedApps  []string `json:"removedApps"`
	AddedEdges   []Edge   `json:"addedEdges"`
	RemovedEdges []Edge   `json:"removedEdges"`
	// RenamedApps are among the removed and the added ones too.
	RenamedApps []Rename `json:"renamedApps"`
	// LostGates are those that apps no longer have to pass.
	LostGates []LostGate `json:"lostGates"`
	// Notes say what else a reviewer should know, such as that a gate goes or the hold changes.
	Notes []string `json:"notes"`
	// Unrendered says where the report rests on an assumption.
	Unrendered []string `json:"unrendered"`
	// Unaccounted are the changed files that may sync more apps than Apps.
	Unaccounted []Unaccounted `json:"unaccounted"`
	// Unread are the changed files that no app reads.
	Unread []string `json:"unread"`
	// Incomplete means that something is unrendered or unaccounted for.
	Incomplete bool `json:"incomplete"`

	picture draw.Picture
}

// What happens to an app.
const (
	Added    = "added"
	Released = "released"
	Resynced = "resynced"
)

// App is one that will be synced.
type App struct {
	ID     string `json:"id"`
	Stage  int    `json:"stage"`
	Action string `json:"action"`
	Why    string `json:"why"`
	// Ring and Cluster are set for an app of a ring.
	Ring    string `json:"ring,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// Gates are such as "before: approve".
	Gates []string `json:"gates,omitempty"`
}

// Edge says that From comes before To.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Reading is a repository on one side of the change.
type Reading struct {
	manifest.Result
	Order *ordering.Order
	Rules ordering.Rules
	// Several are the rules of each AppGraph, where there are several and so none is in Rules.
	Several []ordering.Rules
	// Top is the folder of the checkout. Given are the files that flags name, as absolute paths.
	Top   string
	Given []string
	// Faults are those of reading and ordering.
	Faults ordering.Faults
}

func (r Reading) selects(id string) bool {
	return r.Order.Nodes[id] != nil && r.Order.Nodes[id].Selected()
}

// assessment is a report in the making.
type assessment struct {
	Report
	base          Base
	before, after Reading
	synced        map[string]App
	differences   map[string]manifest.Difference
	// ungated are the resyncs that go round their gates, and so run no hook that the change adds.
	ungated graph.Set
	// shipping are those of the synced apps that do not merely follow a dependency, in order.
	shipping []*ordering.Node
}

// Assess compares the two sides of a change to some files. Its only error is that of the context.
func Assess(ctx context.Context, base Base, changed []string, before, after Reading) (Report, error) {
	a := &assessment{base: base, before: before, after: after, synced: map[string]App{}, differences: map[string]manifest.Difference{}, ungated: graph.Set{}}
	a.Report = Report{
		Base: base.Commit, Apps: []App{}, Notes: []string{}, Unrendered: []string{}, Unaccounted: []Unaccounted{}, Unread: []string{},
		RemovedApps: append([]string{}, slices.DeleteFunc(before.Order.Selected(), after.Has)...),
		AddedEdges:  edgesOnlyIn(after.Order, before.Order), RemovedEdges: edgesOnlyIn(before.Order, after.Order),
	}
	// Dependencies come first, so a resync is passed on.
	for _, id := range after.Order.Graph.Sorted() {
		if after.selects(id) && ctx.Err() == nil {
			a.assessApp(after.Order.Nodes[id])
		}
	}
	// A sync for hooks is passed on to nobody, so those come last.
	a.addHookSyncs(ctx)
	a.noteSkippedHooks()
	a.picture = draw.New(after.Order.Only(graph.SetOf(slices.Collect(maps.Keys(a.synced))...)), nil)
	for _, node := range a.picture.Nodes {
		if app, found := a.synced[node.ID]; found {
			app.Stage = node.Stage
			a.Apps = append(a.Apps, app)
		}
	}
	a.RenamedApps = a.renames()
	a.LostGates = a.lostGates()
	a.Notes = slices.Concat(a.Notes, holdNotes(before, after), selectionNotes(before, after), a.gateNotes())
	a.noteGaps()
	a.accountFor(changed)
	a.Incomplete = len(a.Unrendered)+len(a.Unaccounted) > 0
	// What was cut short looks as if it could not be rendered.
	return a.Report, ctx.Err()
}

func (a *assessment) assessApp(node *ordering.Node) {
	var difference manifest.Difference
	if a.before.Has(node.ID) && !node.App.Unexpanded {
		difference = manifest.Compare(a.before.Result, a.after.Result, node.ID, a.base.Branch)
	}
	a.differences[node.ID] = difference
	if difference.Unrendered != "" {
		a.Unrendered = append(a.Unrendered, node.ID+": "+difference.Unrendered)
	}
	followed := slices.IndexFunc(node.Needs, func(need string) bool { return a.synced[need].ID != "" })
	switch {
	case !a.before.Has(node.ID):
		a.ship(node, Added, "it is new")
	case difference.Why != "":
		a.ship(node, Released, difference.Why)
	case difference.NewCommit && node.Trigger == v1alpha1.TriggerAnyRevision:
		a.ship(node, Resynced, "the trigger is AnyRevision")
	case followed >= 0 && node.Policy.Resync != v1alpha1.ResyncNever && !node.Rolled:
		a.resync(node, node.Needs[followed])
	}
}

// ship adds an app that is synced for a reason of its own.
func (a *assessment) ship(node *ordering.Node, action, why string) {
	a.shipping = append(a.shipping, node)
	a.add(node, action, why, gatesBefore(node))
}

// resync adds an app that follows a dependency. With no hooks that can change nothing, so it passes no gate before it.
func (a *assessment) resync(node *ordering.Node, dependency string) {
	hooks, areAll := a.before.Hooks(node.ID)
	if slices.ContainsFunc(hooks, manifest.Hook.KeepsData) {
		return
	}
	before := gatesBefore(node)
	if hasNoHooks := hooks == nil && areAll && !node.App.Unexpanded; hasNoHooks && before != nil {
		before, a.ungated[node.ID] = nil, true
	}
	a.add(node, Resynced, "it follows "+dependency, before)
}

func (a *assessment) add(node *ordering.Node, action, why string, before []string) {
	app := App{ID: node.ID, Action: action, Why: why, Gates: slices.Concat(before, gates("after", node.Policy.After))}
	if ring := node.Ring; ring != nil {
		app.Ring, app.Cluster = ring.Name, node.Cluster
		app.Why += ", on " + node.ClusterTitle() + " in ring " + ring.Name
		app.Gates = append(app.Gates, gates("after the ring", ring.After)...)
	}
	a.synced[node.ID] = app
}

func gatesBefore(node *ordering.Node) (names []string) {
	if node.Ring != nil {
		names = gates("before the ring", node.Ring.Before)
	}
	return append(names, gates("before", node.Policy.Before)...)
}

func (a *assessment) noteGaps() {
	for _, gap := range a.after.LikelyGaps {
		a.Unrendered = append(a.Unrendered, describe(gap))
	}
	for _, fault := range a.before.Faults {
		if !fault.Warning && fault.Name != ordering.FaultNoApplications {
			a.Unrendered = append(a.Unrendered, "at the base: "+describe(fault))
		}
	}
}

// describe names the file where the cause names no app.
func describe(fault ordering.Fault) string {
	if fault.File == "" || fault.Apps != nil {
		return fault.Cause
	}
	return fault.Place.String() + ": " + fault.Cause
}

func gates(when string, calls []v1alpha1.TemplateCall) (names []string) {
	for _, call := range calls {
		names = append(names, when+": "+call.Template)
	}
	return names
}

// edgesOnlyIn leaves out an edge that the other order keeps by way of other apps.
func edgesOnlyIn(order, other *ordering.Order) []Edge {
	edges := []Edge{}
	for _, to := range order.Graph.Nodes() {
		if order.Nodes[to].Join != "" {
			continue
		}
		kept := graph.Set{}
		if other.Graph.Has(to) {
			kept = other.Graph.Ancestors(to)
		}
		for _, from := range appsBefore(order, to) {
			if !kept[from] {
				edges = append(edges, Edge{from, to})
			}
		}
	}
	return edges
}

// appsBefore looks through joins.
func appsBefore(order *ordering.Order, id string) []string {
	seen, apps := graph.Set{}, graph.Set{}
	for queue := order.Graph.Before(id); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; order.Nodes[next].Join == "" {
			apps[next] = true
		} else if !seen[next] {
			seen[next], queue = true, append(queue, order.Graph.Before(next)...)
		}
	}
	return apps.Sorted()
}
