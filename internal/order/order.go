package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/packed"
)

// Rules say which apps to order and how.
type Rules struct {
	Spec v1alpha1.AppGraphSpec
	// Namespace is what bare names in Spec refer to. If empty, they match in any namespace.
	Namespace string
	// Place is where Spec is written. FieldPlace finds a field such as spec.rings[1].name there, and is nil where Spec is in no file.
	Place      Place
	FieldPlace func(field string) Place
	// WaitForUnknown makes a dependency that is not in the input a wait-only node, not a fault.
	WaitForUnknown bool
	// Stored means that Spec is an AppGraph in a cluster, which releases no app of a set that it has not asked for.
	Stored bool
}

func (r Rules) placeOf(field string) Place {
	if r.FieldPlace == nil {
		return r.Place
	}
	return r.FieldPlace(field)
}

// StoredRules returns how an AppGraph orders apps once it is in a cluster.
func StoredRules(appGraph *v1alpha1.AppGraph) Rules {
	rules := Rules{Spec: appGraph.Spec, Namespace: appGraph.Namespace, Stored: true}
	if rules.Spec.Namespaces == nil {
		rules.Spec.Namespaces = []string{appGraph.Namespace}
	}
	return rules
}

// Reason says why an edge exists.
type Reason struct {
	// Convention is depends-on, dependencies, sync-wave, binary-tree, name-prefix, rolling-sync, ring or parent.
	Convention string `json:"convention"`
	Detail     string `json:"detail"`
	Place
}

const conventionParent = "parent"

func (r Reason) String() string {
	if r.File == "" {
		return r.Detail
	}
	return r.Detail + " (" + r.Place.String() + ")"
}

// Node is an app, or a join that stands for many edges.
type Node struct {
	// ID is namespace/name for an app. A join's starts with "~".
	ID string
	// Join describes a join, such as "after wave 3". It is empty for an app.
	Join string
	// App is nil for a join and for a dependency that is not in the input.
	App *App
	// External marks an app outside the selection: it is waited for and never synced.
	External bool
	// Rolled marks an app that its ApplicationSet syncs by RollingSync.
	Rolled bool
	// Skipped marks an app that spec.skip names. It waits for those before it, and none waits for it.
	Skipped  bool
	Parent   string
	Children []string
	// PendingSet is an ApplicationSet that the app manages, and that has yet to generate its apps.
	PendingSet string
	// Needs are the apps that must be Ready when this one starts: its depends-on
	// dependencies and its parents', each with all the apps that it manages.
	Needs  []string
	Policy v1alpha1.Policy
	// Trigger is the AppGraph's, or an override's.
	Trigger v1alpha1.Trigger
	// OnlyByName means that spec.keepManual keeps it from a run of all apps.
	OnlyByName bool
	// Ring is set for a ring's apps and its two joins. Cluster and AddOn are set for those apps.
	Ring           *Ring
	Cluster, AddOn string
	// FollowsCluster marks an app that is in its ring only as other apps of its cluster are, as while those are relabelled one by one.
	FollowsCluster bool
	// ClusterName is what spec.clusterLabel calls the app's cluster, in a ring or not. It is only for people and gates.
	ClusterName string
	// Fault is set where the node cannot be ordered.
	Fault *Fault
}

// Selected reports whether the node is an app that syncdag releases.
func (n *Node) Selected() bool { return n.Join == "" && !n.External }

// Order is the graph that an input declares.
type Order struct {
	// Graph is acyclic, even where cycles were reported, and has no redundant edge but across rings.
	Graph *graph.Graph[Reason]
	// Nodes describes every node of Graph.
	Nodes map[string]*Node
	// Declarations are the dependencies as they were written.
	Declarations []Declaration
	// Unmatched says which of the rules' dependencies and overrides apply to no app, so that an edge or a gate may be lost.
	Unmatched []string
	// Rings are in their order. Misplaced has a sentence about each app that is in none, or whose cluster is in two.
	Rings     []*Ring
	Misplaced []string
	// SetAppsLeftOut are the apps that only spec.includeSetApps would have released.
	SetAppsLeftOut []string
	// Previews are the apps that spec.excludePullRequests leaves out.
	Previews graph.Set
	// Removals describes each Application and ApplicationSet that a parent is to prune. Only stored AppGraphs have them.
	Removals map[argoapi.ResourceRef]Removal
	// Leaving holds the apps that go with those, each with its key of Removals.
	Leaving map[string]argoapi.ResourceRef
	// Deployed is Graph with the leaving apps still in their places.
	Deployed *graph.Graph[Reason]
	// Departing has a node for each leaving app that would be released if it stayed. Those have its rules, and no place in the order.
	Departing map[string]*Node
}

// Selects reports whether the app is released.
func (o *Order) Selects(id string) bool { return o.Nodes[id] != nil && o.Nodes[id].Selected() }

// Selected returns the apps that are released, sorted.
func (o *Order) Selected() []string {
	return slices.DeleteFunc(o.Graph.Nodes(), func(id string) bool { return !o.Nodes[id].Selected() })
}

// Family returns all the apps that an app manages, at any depth.
func (o *Order) Family(id string) []string {
	var family []string
	for _, child := range o.Nodes[id].Children {
		family = append(append(family, child), o.Family(child)...)
	}
	return family
}

// IsLowerWave reports whether an app comes directly before one that does not depend on it.
func (o *Order) IsLowerWave(id string) bool {
	seen := graph.Set{}
	for queue := o.Graph.After(id); len(queue) > 0; queue = queue[1:] {
		switch next := o.Nodes[queue[0]]; {
		case next.Join == "" && !slices.Contains(next.Needs, id):
			return true
		case next.Join != "" && !seen[next.ID]:
			seen[next.ID], queue = true, append(queue, o.Graph.After(next.ID)...)
		}
	}
	return false
}

// PackedNeeds returns the Needs of all nodes as a plan holds them, or "" where they are too few to fill a Workflow.
func (o *Order) PackedNeeds() string {
	const fewestWorthPacking = 500
	lists, entries := map[string][]string{}, 0
	for id, node := range o.Nodes {
		if node.Needs != nil {
			lists[id], entries = node.Needs, entries+len(node.Needs)
		}
	}
	if entries < fewestWorthPacking {
		return ""
	}
	return packed.Pack(lists)
}

// Lineage returns an app's parent, that one's parent, and so on.
func (o *Order) Lineage(id string) []string {
	var lineage []string
	for id = o.Nodes[id].Parent; id != ""; id = o.Nodes[id].Parent {
		lineage = append(lineage, id)
	}
	return lineage
}

type builder struct {
	*Order
	in      Input
	rules   Rules
	apps    map[string]*App
	ids     []string
	sets    map[string]*Set
	parents map[string]string
	// generatedChildren are the apps whose parent manages their set, and not them.
	generatedChildren graph.Set
	faults            Faults
	// setGroups holds the apps of each set that has been named as a dependency.
	setGroups map[string]*Group
}

// NewOrder builds the order of the input. It returns one even beside faults,
// in which the nodes that they affect are marked.
func NewOrder(in Input, rules Rules) (*Order, Faults) {
	b := newBuilder(in, rules)
	if rules.Stored {
		b.findLeaving()
	}
	b.build()
	b.Deployed = b.Graph
	if len(b.Leaving) > 0 {
		deployed := b.asDeployed()
		b.Removals, b.Deployed, b.Departing = b.removals(), deployed.Graph, b.departingIn(deployed)
	}
	return b.Order, b.faults
}

func newBuilder(in Input, rules Rules) *builder {
	b := &builder{
		Order: &Order{Graph: graph.New[Reason](), Nodes: map[string]*Node{}},
		in:    in, rules: rules, apps: map[string]*App{}, sets: map[string]*Set{}, setGroups: map[string]*Group{},
	}
	b.faults = rules.check()
	if in.SettingsUnread {
		b.faults = append(b.faults, Fault{Name: FaultSettingsUnread, Warning: true,
			Cause:  "reading " + argoapi.SettingsName + " is forbidden, so it is not known whether parents wait for their children's health, or whether global projects have sync windows",
			Remedy: "Run this as someone who may get that ConfigMap."})
	}
	b.index()
	b.findParents()
	b.findPreviews()
	return b
}

func (b *builder) build() {
	members := b.choose()
	b.declareDependencies(members)
	b.connectFamilies()
	b.connectDeclared()
	b.connectWaves(members)
	b.findNeeds()
	b.markPendingSets()
	b.nameClusters()
	b.findUnmatched()
	b.breakCycles()
	b.markFaults()
	b.simplify(b.Graph)
	maps.DeleteFunc(b.Nodes, func(id string, _ *Node) bool { return !b.Graph.Has(id) })
	b.connectRings()
	b.faults.Sort()
}

func (b *builder) uses(convention v1alpha1.Convention) bool {
	if len(b.rules.Spec.OrderBy) == 0 {
		return convention != v1alpha1.NamePrefix
	}
	return slices.Contains(b.rules.Spec.OrderBy, convention)
}

// ValidID reports whether id is a possible namespace/name.
func ValidID(id string) bool {
	namespace, name := argoapi.SplitID(id)
	return validation.IsDNS1123Label(namespace) == nil && validation.IsDNS1123Subdomain(name) == nil
}

func (b *builder) index() {
	apps := slices.Clone(b.in.Apps)
	slices.SortStableFunc(apps, func(x, y App) int {
		return cmp.Or(cmp.Compare(x.Place.File, y.Place.File), cmp.Compare(x.Place.Line, y.Place.Line))
	})
	for i := range apps {
		app, id := &apps[i], apps[i].ID()
		switch first := b.apps[id]; {
		case app.UID == "" && !ValidID(id):
			b.faults = append(b.faults, Fault{Name: FaultBadName, Place: app.Place,
				Cause:  fmt.Sprintf("%q is not a valid namespace/name for an Application", id),
				Remedy: "Set metadata.name and metadata.namespace, using lower-case letters, digits and '-'."})
		case first != nil:
			b.faults = append(b.faults, Fault{Name: FaultDuplicateApp, Place: app.Place, Apps: []string{id},
				Cause:  fmt.Sprintf("%s is defined twice; the other is at %s", id, cmp.Or(first.Place.String(), "an unknown place")),
				Remedy: "Rename one, or leave one out with --exclude."})
		default:
			b.apps[id] = app
		}
	}
	b.ids = slices.Sorted(maps.Keys(b.apps))
	for i := range b.in.Sets {
		b.sets[b.in.Sets[i].ID()] = &b.in.Sets[i]
	}
}

// include returns the node of an app, adding it as an external one if it is new.
func (b *builder) include(id string) *Node {
	if b.Nodes[id] == nil {
		b.Nodes[id] = &Node{ID: id, App: b.apps[id], External: true}
		b.Nodes[id].Policy, b.Nodes[id].Trigger = b.policy(b.apps[id])
		b.Nodes[id].OnlyByName = b.isKeptManual(b.apps[id]) && b.Nodes[id].Trigger == v1alpha1.TriggerManual
		b.Nodes[id].Skipped = b.skips(id)
		b.Graph.Add(id)
	}
	return b.Nodes[id]
}

func (b *builder) join(key, description string) string {
	id := "~" + key
	b.Nodes[id] = &Node{ID: id, Join: description}
	b.Graph.Add(id)
	return id
}

// markFaults also marks the join before a parent: its children inherit its place, which is now unknown.
func (b *builder) markFaults() {
	for _, fault := range b.faults {
		for _, id := range fault.Apps {
			if b.Nodes[id] == nil || fault.Warning {
				continue
			}
			for _, node := range []*Node{b.Nodes[id], b.Nodes[b.entry(id)]} {
				node.Fault = cmp.Or(node.Fault, &fault)
			}
		}
	}
}
