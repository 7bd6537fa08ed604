package order

import (
	"fmt"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// findUnmatched warns of what the rules name and the input lacks. That stops nothing, as an app may be yet to come.
func (b *builder) findUnmatched() {
	if len(b.ids) == 0 {
		return
	}
	spec := b.rules.Spec
	known := b.knownNames()
	for i, dependency := range spec.Dependencies {
		b.Unmatched = append(b.Unmatched, b.unmatchedIn(fmt.Sprintf("spec.dependencies[%d].apps", i), dependency.Apps, known)...)
	}
	for i, override := range spec.Overrides {
		b.Unmatched = append(b.Unmatched, b.unmatchedIn(fmt.Sprintf("spec.overrides[%d].apps", i), override.Apps, known)...)
	}
	var emptyRings []string
	for i, ring := range spec.Rings {
		emptyRings = append(emptyRings, b.unmatchedIn(fmt.Sprintf("spec.rings[%d].apps", i), ring.Apps, known)...)
	}
	for _, cause := range slices.Concat(b.Unmatched, emptyRings,
		b.unknownNames("spec.parents", spec.Parents, known.apps), b.unknownNames("spec.sets", spec.Sets, known.sets),
		b.unknownNames("spec.suspendedApps", spec.SuspendedApps, known.apps)) {
		b.faults = append(b.faults, Fault{Name: FaultMatchesNothing, Warning: true, Place: b.rules.Place, Cause: cause, Remedy: "Correct it, or remove it."})
	}
}

// names are those of the apps and sets that exist, or that a parent is about to create. Each list is sorted.
type names struct{ apps, sets []string }

func (b *builder) knownNames() names {
	apps, sets := graph.SetOf(b.ids...), graph.SetOf(slices.Collect(maps.Keys(b.sets))...)
	for _, app := range b.apps {
		maps.Copy(apps, graph.SetOf(app.Children()...))
		maps.Copy(sets, graph.SetOf(app.Sets()...))
		if app.Set() != "" {
			sets[app.Set()] = true
		}
	}
	return names{apps.Sorted(), sets.Sorted()}
}

func (b *builder) unmatchedIn(field string, selector v1alpha1.AppSelector, known names) []string {
	causes := b.unknownNames(field, selector.Names, known.apps)
	if set := selector.ApplicationSet; set != "" {
		causes = append(causes, b.unknownNames(field, []string{set}, known.sets)...)
	}
	if causes == nil && selector.Selector != nil && !slices.ContainsFunc(b.ids, func(id string) bool { return b.rules.matches(selector, b.apps[id]) }) {
		return []string{field + " matches no app"}
	}
	return causes
}

func (b *builder) unknownNames(field string, patterns, known []string) (causes []string) {
	for _, pattern := range patterns {
		id := argoapi.Qualify(pattern, b.rules.Namespace)
		_, exists := slices.BinarySearch(known, id)
		if !exists && !slices.ContainsFunc(known, func(id string) bool { return b.rules.Names([]string{pattern}, id) }) {
			causes = append(causes, fmt.Sprintf("%s has %s, and nothing is called that%s", field, pattern, suggestion(id, known)))
		}
	}
	return causes
}
