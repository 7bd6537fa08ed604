package order

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Removal is an Application or an ApplicationSet that has left its parent's sources.
type Removal struct {
	// Apps are all that go with it.
	Apps []string
	// NeededBy are the apps that stay, and depend on one of Apps.
	NeededBy []string
	// Gates holds those before each of Apps, with its ring's.
	Gates map[string][]v1alpha1.TemplateCall
}

// findLeaving finds the apps that a selected parent is to prune. They are not released any more: their own sources may be gone too.
func (b *builder) findLeaving() {
	b.Leaving = map[string]argoapi.ResourceRef{}
	byLabel, setParents := labelMatcher(b.rules.Spec.Selector), b.setParents()
	for _, parent := range b.ids {
		for _, leftover := range b.apps[parent].Leftovers() {
			movedToAnother := b.parents[leftover.App()] != "" || setParents[leftover.Set()] != ""
			if leftover.App()+leftover.Set() == "" || leftover.App() == parent || movedToAnother || b.neverPruned(leftover) {
				continue
			}
			if policy, _ := b.policy(b.apps[parent]); !b.apps[parent].Prunes(policy.Prune) || !b.selects(b.apps[parent], byLabel) {
				continue
			}
			for _, id := range b.ids {
				if b.under(id, func(above string) bool { return b.apps[above].comesFrom(leftover) }) {
					b.Leaving[id] = leftover
				}
			}
		}
	}
}

func (a *App) comesFrom(resource argoapi.ResourceRef) bool {
	return a.ID() == resource.App() || a.Set() != "" && a.Set() == resource.Set()
}

func (b *builder) neverPruned(leftover argoapi.ResourceRef) bool {
	var annotations map[string]string
	if app := b.apps[leftover.App()]; app != nil {
		annotations = app.Annotations
	} else if set := b.sets[leftover.Set()]; set != nil {
		annotations = set.Annotations
	}
	return strings.Contains(annotations[argoapi.AnnotationSyncOptions], "Prune=false")
}

// asDeployed is the order in which the leaving apps are still their parents' children.
func (b *builder) asDeployed() *Order {
	in, rules := b.in, b.rules
	in.Apps, rules.Spec.IncludeSetApps = slices.Clone(in.Apps), true
	for i := range in.Apps {
		app := *in.Apps[i].Application
		app.Status.Resources = slices.Clone(app.Status.Resources)
		for j := range app.Status.Resources {
			resource := &app.Status.Resources[j]
			resource.RequiresPruning = resource.RequiresPruning && !b.IsLeaving(resource.App()) && resource.Set() == ""
		}
		in.Apps[i].Application = &app
	}
	deployed := newBuilder(in, rules)
	for id := range b.Leaving {
		deployed.include(id)
	}
	deployed.build()
	return deployed.Order
}

func (b *builder) departingIn(deployed *Order) map[string]*Node {
	nodes := map[string]*Node{}
	for id := range b.Leaving {
		if node := deployed.Nodes[id]; node != nil && node.Selected() {
			nodes[id] = &Node{ID: id, Policy: node.Policy, Trigger: node.Trigger, Rolled: node.Rolled}
		}
	}
	return nodes
}

func (b *builder) removals() map[argoapi.ResourceRef]Removal {
	members := map[argoapi.ResourceRef]graph.Set{}
	for id, leftover := range b.Leaving {
		if members[leftover] == nil {
			members[leftover] = graph.Set{}
		}
		members[leftover][id] = true
	}
	removals := map[argoapi.ResourceRef]Removal{}
	for leftover, apps := range members {
		removal := Removal{Apps: apps.Sorted(), Gates: map[string][]v1alpha1.TemplateCall{}}
		for id := range apps {
			removal.Gates[id] = b.gatesBefore(b.apps[id])
		}
		for _, id := range b.ids {
			if !b.IsLeaving(id) && b.needsAny(id, apps, leftover) {
				removal.NeededBy = append(removal.NeededBy, id)
			}
		}
		removals[leftover] = removal
	}
	return removals
}

func (b *builder) gatesBefore(app *App) []v1alpha1.TemplateCall {
	policy, _ := b.policy(app)
	for _, ring := range b.rules.Spec.Rings {
		if b.rules.matches(ring.Apps, app) {
			return slices.Concat(ring.Before, policy.Before)
		}
	}
	return policy.Before
}

// needsAny reports an app that names one of some apps, or their set, as its dependency. It need not be selected.
// Depending on a whole family does not count, nor does a rule that matches by label: those hold with one app fewer.
func (b *builder) needsAny(id string, apps graph.Set, leftover argoapi.ResourceRef) bool {
	app := b.apps[id]
	if namespaces := b.rules.Spec.Namespaces; namespaces != nil && !slices.Contains(namespaces, app.Namespace) || app.DeletionTimestamp != nil {
		return false
	}
	names, _ := ParseDependsOn(app.Annotations[v1alpha1.AnnotationDependsOn], app.Namespace) // a bad one is a fault of the app's
	if b.uses(v1alpha1.DependsOn) && slices.ContainsFunc(names, func(name string) bool {
		return apps[name] && !b.dropped(app, name) || name == setPrefix+leftover.Set()
	}) {
		return true
	}
	return b.Nodes[id] != nil && slices.ContainsFunc(b.rules.Spec.Dependencies, func(rule v1alpha1.Dependency) bool {
		named := func(name string) bool { return apps[argoapi.Qualify(name, b.rules.Namespace)] }
		ofSet := rule.DependsOn.ApplicationSet != "" && argoapi.Qualify(rule.DependsOn.ApplicationSet, b.rules.Namespace) == leftover.Set()
		return !rule.Drop && b.rules.matches(rule.Apps, app) && (ofSet || slices.ContainsFunc(rule.DependsOn.Names, named))
	})
}

// successorOf returns the app that stands for a renamed one, for as long as the parent keeps that. Otherwise it is "".
func (b *builder) successorOf(id string) string {
	if successor := b.in.Successors[id]; b.IsLeaving(id) && b.apps[successor] != nil {
		return successor
	}
	return ""
}

// IsLeaving reports an app that a parent is to prune.
func (o *Order) IsLeaving(id string) bool {
	_, leaving := o.Leaving[id]
	return leaving
}

// StillLeaving keeps some leftovers as such in the parents that cannot be compared any more. Argo CD shows no leftovers of those,
// so a typo would bring a renamed app back, to fight with its successor. It reports whether any was found.
func (in Input) StillLeaving(leftovers []argoapi.ResourceRef) (Input, bool) {
	isLeftover := func(r argoapi.Resource) bool { return slices.Contains(leftovers, r.ResourceRef) }
	hasHidden := func(app App) bool { return app.HasError() && slices.ContainsFunc(app.Status.Resources, isLeftover) }
	if len(leftovers) == 0 || !slices.ContainsFunc(in.Apps, hasHidden) {
		return in, false
	}
	in.Apps = slices.Clone(in.Apps)
	for i := range in.Apps {
		if !hasHidden(in.Apps[i]) {
			continue
		}
		parent := *in.Apps[i].Application
		parent.Status.Resources = slices.Clone(parent.Status.Resources)
		for j, resource := range parent.Status.Resources {
			if isLeftover(resource) {
				parent.Status.Resources[j].RequiresPruning, parent.Status.Resources[j].Status = true, argoapi.OutOfSync
			}
		}
		in.Apps[i].Application = &parent
	}
	return in, true
}
