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
	var ofRules, others Faults
	for i, dependency := range spec.Dependencies {
		ofRules = append(ofRules, b.unmatchedIn(fmt.Sprintf("spec.dependencies[%d].apps", i), dependency.Apps, known)...)
	}
	for i, override := range spec.Overrides {
		ofRules = append(ofRules, b.unmatchedIn(fmt.Sprintf("spec.overrides[%d].apps", i), override.Apps, known)...)
	}
	for i, ring := range spec.Rings {
		others = append(others, b.unmatchedIn(fmt.Sprintf("spec.rings[%d].apps", i), ring.Apps, known)...)
	}
	for _, fault := range ofRules {
		b.Unmatched = append(b.Unmatched, fault.Cause)
	}
	b.faults = slices.Concat(b.faults, ofRules, others,
		b.unknownNames("spec.parents", spec.Parents, known.apps), b.unknownNames("spec.sets", spec.Sets, known.sets),
		b.unknownNames("spec.suspendedApps", spec.SuspendedApps, known.apps))
}

func (b *builder) matchesNothing(field, clause string) Fault {
	return Fault{Name: FaultMatchesNothing, Warning: true, Place: b.rules.placeOf(field), Cause: field + " " + clause, Remedy: "Correct it, or remove it."}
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

func (b *builder) unmatchedIn(field string, selector v1alpha1.AppSelector, known names) Faults {
	faults := b.unknownNames(field, selector.Names, known.apps)
	if set := selector.ApplicationSet; set != "" {
		faults = append(faults, b.unknownNames(field, []string{set}, known.sets)...)
	}
	if faults == nil && selector.Selector != nil && !slices.ContainsFunc(b.ids, func(id string) bool { return b.rules.matches(selector, b.apps[id]) }) {
		return Faults{b.matchesNothing(field, "matches no app")}
	}
	return faults
}

func (b *builder) unknownNames(field string, patterns, known []string) (faults Faults) {
	for _, pattern := range patterns {
		id := argoapi.Qualify(pattern, b.rules.Namespace)
		_, exists := slices.BinarySearch(known, id)
		if !exists && !slices.ContainsFunc(known, func(id string) bool { return b.rules.Names([]string{pattern}, id) }) {
			faults = append(faults, b.matchesNothing(field, fmt.Sprintf("has %s, and nothing is called that%s", pattern, suggestion(id, known))))
		}
	}
	return faults
}
