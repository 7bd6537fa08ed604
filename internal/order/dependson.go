package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// setPrefix marks an entry of depends-on that names an ApplicationSet.
const setPrefix = "applicationset:"

// ParseDependsOn reads a depends-on annotation: names separated by commas or
// white space, or written as a list. It returns them as namespace/name, sorted,
// with sets as "applicationset:namespace/name".
func ParseDependsOn(value, namespace string) ([]string, error) {
	names := graph.Set{}
	for _, entry := range strings.FieldsFunc(value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,[]"'`, r) }) {
		if entry == "-" {
			continue
		}
		name, _ := strings.CutPrefix(entry, setPrefix)
		id := argoapi.Qualify(name, namespace)
		if !ValidID(id) {
			return nil, fmt.Errorf("%q is not an app's name", entry)
		}
		names[strings.TrimSuffix(entry, name)+id] = true
	}
	return names.Sorted(), nil
}

// declareDependencies collects the edges of depends-on and of spec.dependencies.
func (b *builder) declareDependencies(members []string) {
	for _, id := range members {
		app := b.apps[id]
		value, declared := app.Annotations[v1alpha1.AnnotationDependsOn]
		if !declared || !b.uses(v1alpha1.DependsOn) {
			continue
		}
		place := app.PlaceOf(v1alpha1.AnnotationDependsOn)
		names, err := ParseDependsOn(value, app.Namespace)
		if err != nil {
			b.faults = append(b.faults, Fault{Name: FaultBadDependsOn, Place: place, Apps: []string{id},
				Cause:  fmt.Sprintf("depends-on of %s: %v", id, err),
				Remedy: "List names or namespace/name, separated by commas."})
		}
		for _, name := range names {
			reason := Reason{Convention: string(v1alpha1.DependsOn), Detail: "depends-on", Place: place}
			if set, isSet := strings.CutPrefix(name, setPrefix); isSet {
				b.dependOnSet(app, set, reason)
			} else {
				b.depend(app, name, reason)
			}
		}
	}
	for i, rule := range b.rules.Spec.Dependencies {
		if !rule.Drop {
			b.applyRule(members, rule, Reason{Convention: "dependencies", Detail: fmt.Sprintf("spec.dependencies[%d]", i), Place: b.rules.Place})
		}
	}
}

func (b *builder) dependOnSet(app *App, set string, reason Reason) {
	b.requireGenerated(app, set, reason)
	if b.setGroups[set] == nil {
		_, name := argoapi.SplitID(set)
		members := slices.DeleteFunc(slices.Clone(b.ids), func(id string) bool { return b.apps[id].Set() != set || b.IsLeaving(id) })
		b.setGroups[set] = newGroup("after set "+name, members...)
	}
	b.dependOnAll(app, b.setGroups[set], reason)
}

// dependOnAll makes a group of its own for an app that does not wait for every member.
func (b *builder) dependOnAll(app *App, group *Group, reason Reason) {
	hasDropRule := slices.ContainsFunc(b.rules.Spec.Dependencies, func(rule v1alpha1.Dependency) bool { return rule.Drop && b.rules.matches(rule.Apps, app) })
	if hasDropRule || b.under(app.ID(), group.has) {
		spared := func(id string) bool { return id == app.ID() || b.spares(app, id) }
		group = newGroup(group.description, slices.DeleteFunc(slices.Clone(group.Apps), spared)...)
	}
	if len(group.Apps) > 0 {
		b.Declarations = append(b.Declarations, Declaration{app.ID(), group, reason})
	}
}

// spares reports a dependency that is dropped, or that is above the app. A child already waits for its parent to apply it; "after the parent" would mean after itself.
func (b *builder) spares(app *App, dependency string) bool {
	return b.dropped(app, dependency) || b.under(b.parents[app.ID()], func(parent string) bool { return parent == dependency })
}

func (b *builder) requireGenerated(app *App, id string, reason Reason) {
	set := b.sets[id]
	if set != nil && (set.Expanded || set.UpToDate() && !slices.ContainsFunc(set.Status.Resources, func(r argoapi.ResourceRef) bool {
		return b.apps[argoapi.ID(set.Namespace, r.Name)] == nil
	})) {
		return
	}
	fault := Fault{Name: FaultSetNotGenerated, Place: reason.Place, Apps: []string{app.ID()},
		Cause:  fmt.Sprintf("%s depends on ApplicationSet %s, which has not generated its apps", app.ID(), id),
		Remedy: "Read the set from the cluster with --live, once it has generated them."}
	if set == nil {
		fault.Cause = fmt.Sprintf("%s depends on ApplicationSet %s, which does not exist%s", app.ID(), id, suggestion(id, slices.Sorted(maps.Keys(b.sets))))
		fault.Remedy = "Correct the name, or add the set."
	}
	b.faults = append(b.faults, fault)
}

func suggestion(id string, known []string) string {
	if nearest := Nearest(id, known); nearest != "" {
		return "; the nearest name is " + nearest
	}
	return ""
}

func (b *builder) depend(app *App, dependency string, reason Reason) {
	id := app.ID()
	if successor := b.successorOf(dependency); successor != "" && successor != id && !b.spares(app, dependency) {
		dependency = successor
	}
	if b.spares(app, dependency) || b.IsLeaving(dependency) {
		return
	}
	if b.apps[dependency] == nil && !b.rules.WaitForUnknown {
		b.faults = append(b.faults, Fault{Name: FaultUnknownDependency, Place: reason.Place, Apps: []string{id},
			Cause:  fmt.Sprintf("%s depends on %s, which does not exist%s", id, dependency, b.nearestApp(dependency, id)),
			Remedy: "Correct the name, add the app, or pass --external wait if it is defined elsewhere."})
		return
	}
	b.Declarations = append(b.Declarations, Declaration{id, newGroup("", dependency), reason})
}

func (b *builder) nearestApp(unknown, dependent string) string {
	// Each search reads every name, so a flood of faults gets no more of them.
	const mostSearches = 200
	if len(b.faults) > mostSearches {
		return ""
	}
	return suggestion(unknown, slices.DeleteFunc(slices.Clone(b.ids), func(id string) bool { return id == dependent }))
}

func (b *builder) dropped(app *App, id string) bool {
	return slices.ContainsFunc(b.rules.Spec.Dependencies, func(rule v1alpha1.Dependency) bool {
		if !rule.Drop || !b.rules.matches(rule.Apps, app) {
			return false
		}
		dependency := b.apps[id]
		if dependency == nil {
			return b.rules.Names(rule.DependsOn.Names, id)
		}
		return b.rules.matches(rule.DependsOn, dependency) && (!rule.SameCluster || sameCluster(app, dependency))
	})
}

func sameCluster(a, b *App) bool { return a.Spec.Destination.Cluster() == b.Spec.Destination.Cluster() }

func (b *builder) applyRule(members []string, rule v1alpha1.Dependency, reason Reason) {
	clusterOf := func(app *App) string {
		if rule.SameCluster {
			return app.Spec.Destination.Cluster()
		}
		return ""
	}
	candidates := map[string][]string{}
	for _, id := range b.ids {
		if app := b.apps[id]; b.rules.matches(rule.DependsOn, app) {
			candidates[clusterOf(app)] = append(candidates[clusterOf(app)], id)
		}
	}
	groups := map[string]*Group{}
	for cluster, apps := range candidates {
		groups[cluster] = newGroup("after dependencies", slices.DeleteFunc(apps, b.IsLeaving)...)
	}
	for _, id := range members {
		app := b.apps[id]
		if !b.rules.matches(rule.Apps, app) {
			continue
		}
		before := len(b.faults) + len(b.Declarations)
		namespace := cmp.Or(b.rules.Namespace, app.Namespace)
		if set := rule.DependsOn.ApplicationSet; set != "" {
			b.requireGenerated(app, argoapi.Qualify(set, namespace), reason)
		}
		for _, name := range rule.DependsOn.Names {
			named := func(known string) bool { return b.rules.Names([]string{name}, known) }
			if missing := argoapi.Qualify(name, namespace); ValidID(missing) && b.apps[missing] == nil && !slices.ContainsFunc(b.ids, named) {
				b.depend(app, missing, reason)
			}
		}
		if group := groups[clusterOf(app)]; group != nil {
			b.dependOnAll(app, group, reason)
			continue
		}
		// Going ahead would release the app before a dependency that is yet to be created.
		if len(b.faults)+len(b.Declarations) == before {
			b.faults = append(b.faults, Fault{Name: FaultUnknownDependency, Place: reason.Place, Apps: []string{id},
				Cause:  strings.TrimSuffix(fmt.Sprintf("%s depends on %s, which matches no app on cluster %s", id, reason.Detail, clusterOf(app)), " on cluster "),
				Remedy: "Correct dependsOn, or add the app. With sameCluster, both must name their cluster the same way."})
		}
	}
}
