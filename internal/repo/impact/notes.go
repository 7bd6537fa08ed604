package impact

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Rename says that an app takes over the sources or the resources of one that goes.
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func (a *assessment) renames() []Rename {
	renames, owners := []Rename{}, map[string]string{}
	// Under its new name, an app may no longer be selected.
	var added []string
	for _, app := range a.after.Apps {
		if a.after.Has(app.ID()) && !a.before.Has(app.ID()) {
			added = append(added, app.ID())
		}
	}
	slices.Sort(added)
	if len(added) == 0 {
		return renames
	}
	for _, id := range a.RemovedApps {
		for _, trait := range a.before.Traits(id) {
			owners[trait] = id
		}
	}
	if len(owners) == 0 {
		return renames
	}
	for _, id := range added {
		traits := a.after.Traits(id)
		if shared := slices.IndexFunc(traits, func(trait string) bool { return owners[trait] != "" }); shared >= 0 {
			renames = append(renames, Rename{owners[traits[shared]], id})
		}
	}
	return renames
}

// selectionNotes name the apps that stay, and that only one side releases.
func selectionNotes(before, after Reading) (notes []string) {
	onlyIn := func(side, other Reading) []string {
		return slices.DeleteFunc(side.Order.Selected(), func(id string) bool { return !other.Has(id) || other.selects(id) })
	}
	if leaving := onlyIn(before, after); len(leaving) > 0 {
		notes = append(notes, "these are no longer selected, so they lose their order and gates: "+ordering.Some(leaving))
	}
	if joining := onlyIn(after, before); len(joining) > 0 {
		notes = append(notes, "these are now selected: "+ordering.Some(joining))
	}
	return notes
}

// gateNotes compares the gates of each app with those that it had, under its old name too.
func (a *assessment) gateNotes() (notes []string) {
	oldNames := map[string]string{}
	for _, rename := range a.RenamedApps {
		oldNames[rename.To] = rename.From
	}
	for _, id := range a.after.Order.Selected() {
		oldName := cmp.Or(oldNames[id], id)
		if !a.before.selects(oldName) {
			continue
		}
		if old, current := describeGates(a.before.Order.Nodes[oldName]), describeGates(a.after.Order.Nodes[id]); old != current {
			notes = append(notes, "the gates of "+id+" change from "+old+" to "+current)
		}
	}
	if old, current := describeRings(a.before.Order), describeRings(a.after.Order); old != current {
		notes = append(notes, "the rings change from "+old+" to "+current)
	}
	return notes
}

func describeRings(order *ordering.Order) string {
	if order == nil || order.Rings == nil {
		return "none"
	}
	var words []string
	for _, ring := range order.Rings {
		var clusters []string
		for _, cluster := range ring.Clusters {
			clusters = append(clusters, cluster.Name)
		}
		words = append(words, fmt.Sprintf("%s (%s: %s; %d at a time; %d may fail; gates %s)",
			ring.Name, ordering.Count(len(clusters), "cluster"), ordering.Some(clusters), ring.AtOnce(), ring.MaxFailures, describeGates(ring.Own)))
	}
	return strings.Join(words, ", then ")
}

func describeGates(node *ordering.Node) string {
	var words []string
	for _, call := range node.Policy.Before {
		words = append(words, "before: "+describeCall(call))
	}
	for _, call := range node.Policy.After {
		words = append(words, "after: "+describeCall(call))
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}

func describeCall(call v1alpha1.TemplateCall) string {
	text := strings.TrimPrefix(call.WorkflowTemplate+call.ClusterWorkflowTemplate+"/"+call.Template, "/")
	for _, name := range slices.Sorted(maps.Keys(call.Parameters)) {
		text += " " + name + "=" + call.Parameters[name]
	}
	if approvers := call.Approvers; approvers != nil {
		names := slices.Sorted(slices.Values(slices.Concat(approvers.Users, approvers.Groups)))
		text += fmt.Sprintf(" by %d of %s", max(approvers.Count, 1), cmp.Or(strings.Join(names, ", "), "anyone"))
	}
	return text
}

func (r Reading) appGraphs() map[string]*v1alpha1.AppGraphSpec {
	specs := map[string]*v1alpha1.AppGraphSpec{}
	for _, appGraph := range r.AppGraphs {
		specs[appGraph.Name] = &appGraph.Spec
	}
	return specs
}

func (r Reading) windows() map[string][]argoapi.Window {
	windows := map[string][]argoapi.Window{}
	for _, project := range r.Projects {
		windows[project.Name] = project.Spec.SyncWindows
	}
	return windows
}

func keysOfBoth[V any](one, other map[string]V) []string {
	keys := slices.Concat(slices.Collect(maps.Keys(one)), slices.Collect(maps.Keys(other)))
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

// holdNotes tell of changes to the AppGraphs, and to the windows that a hold stands among.
func holdNotes(before, after Reading) (notes []string) {
	oldSpecs, specs := before.appGraphs(), after.appGraphs()
	for _, name := range keysOfBoth(oldSpecs, specs) {
		if change := describeChange(oldSpecs[name], specs[name]); change != "" {
			notes = append(notes, "AppGraph "+name+" "+change)
		}
	}
	oldWindows, windows := before.windows(), after.windows()
	for _, name := range keysOfBoth(oldWindows, windows) {
		if !reflect.DeepEqual(oldWindows[name], windows[name]) {
			notes = append(notes, "the sync windows of project "+name+" change; a hold there is one of them")
		}
	}
	return notes
}

// describeChange takes nil for an AppGraph that is not there, and returns "" for no change.
func describeChange(old, current *v1alpha1.AppGraphSpec) string {
	switch {
	case old == nil:
		return "is added"
	case current == nil && old.Hold != nil:
		return "is removed, and its hold with it"
	case current == nil:
		return "is removed"
	case old.Hold != nil && current.Hold == nil:
		return "loses its hold, so auto-sync gets its apps back, past any gate"
	case old.Hold == nil && current.Hold != nil:
		return "gets a hold"
	}
	excepted := slices.DeleteFunc(slices.Clone(current.HoldExcept), func(name string) bool { return slices.Contains(old.HoldExcept, name) })
	switch {
	case len(excepted) > 0 && current.Hold != nil:
		return "takes these out of its hold, so auto-sync gets them back, past any gate: " + ordering.Some(excepted)
	case !reflect.DeepEqual(old.Hold, current.Hold) || !slices.Equal(old.HoldExcept, current.HoldExcept):
		return "changes its hold"
	case !reflect.DeepEqual(old, current):
		return "changes"
	}
	return ""
}
