package order

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// findUnmatched warns of what the rules name and the input lacks. That stops nothing, as an app may be yet to come.
// spec.pruneAnyway is not checked: it names apps that have left git.
func (b *builder) findUnmatched() {
	if len(b.ids) == 0 {
		return
	}
	known := b.knownNames()
	ofEdgesAndGates := b.unmatchedEdgesAndGates(known)
	for _, fault := range ofEdgesAndGates {
		b.Unmatched = append(b.Unmatched, fault.Cause)
	}
	b.faults = slices.Concat(b.faults, ofEdgesAndGates, b.unmatchedChoices(known), b.unmatchedExceptions(known))
}

func (b *builder) unmatchedEdgesAndGates(known names) (faults Faults) {
	for i, dependency := range b.rules.Spec.Dependencies {
		faults = append(faults, b.unmatchedIn(fmt.Sprintf("spec.dependencies[%d].apps", i), dependency.Apps, known)...)
	}
	for i, override := range b.rules.Spec.Overrides {
		faults = append(faults, b.unmatchedIn(fmt.Sprintf("spec.overrides[%d].apps", i), override.Apps, known)...)
	}
	return faults
}

// unmatchedChoices is about the fields that choose apps.
func (b *builder) unmatchedChoices(known names) Faults {
	spec := b.rules.Spec
	faults := slices.Concat(
		b.unknownNames("spec.parents", spec.Parents, known.apps),
		b.unknownNames("spec.sets", spec.Sets, known.sets),
		b.unknownWords("spec.projects", spec.Projects, known.projects),
		b.unknownWords("spec.namespaces", spec.Namespaces, known.namespaces),
	)
	for i, ring := range spec.Rings {
		faults = append(faults, b.unmatchedIn(fmt.Sprintf("spec.rings[%d].apps", i), ring.Apps, known)...)
	}
	for i, dependency := range spec.Dependencies {
		field := fmt.Sprintf("spec.dependencies[%d].dependsOn.names", i)
		switch {
		case dependency.Drop:
			faults = append(faults, b.unknownNames(field, dependency.DependsOn.Names, known.dependencies)...)
		case b.matchesAnApp(dependency.DependsOn):
			// A plain name that is missing is an unknown dependency, and so is a rule that matches no app at all.
			faults = append(faults, b.unknownAmong(field, dependency.DependsOn.Names, known.apps, isGlob)...)
		}
	}
	return faults
}

// unmatchedExceptions checks only plain names: a glob or a selector may keep out what has yet to come, such as previews.
func (b *builder) unmatchedExceptions(known names) Faults {
	spec := b.rules.Spec
	faults := slices.Concat(
		b.unknownNames("spec.suspendedApps", spec.SuspendedApps, known.apps),
		b.unknownAmong("spec.holdExcept", spec.HoldExcept, known.apps, isPlainName),
	)
	for i, excluded := range spec.Exclude {
		field := fmt.Sprintf("spec.exclude[%d]", i)
		faults = append(faults, b.unknownAmong(field+".names", excluded.Names, known.apps, isPlainName)...)
		faults = append(faults, b.unknownAmong(field+".applicationSet", []string{excluded.ApplicationSet}, known.sets, isPlainName)...)
	}
	for i, skip := range spec.Skip {
		field := fmt.Sprintf("spec.skip[%d]", i)
		faults = append(faults, b.unknownNames(field+".app", []string{skip.App}, known.apps)...)
		faults = append(faults, b.unknownWords(field+".cluster", []string{skip.Cluster}, known.clusters)...)
	}
	return faults
}

// names are those of the things that exist, or that a parent is about to create. Each list is sorted.
type names struct {
	apps, sets, projects, namespaces, clusters []string
	// dependencies are the apps, and also the missing ones that something depends on.
	dependencies []string
}

func (b *builder) knownNames() names {
	apps, sets := graph.SetOf(b.ids...), graph.SetOf(slices.Collect(maps.Keys(b.sets))...)
	projects, namespaces, clusters, dependencies := graph.Set{}, graph.Set{}, graph.Set{}, graph.Set{}
	for _, app := range b.apps {
		maps.Copy(apps, graph.SetOf(app.Children()...))
		maps.Copy(sets, graph.SetOf(app.Sets()...))
		if app.Set() != "" {
			sets[app.Set()] = true
		}
		projects[app.Project()] = true
		namespaces[app.Namespace] = true
		clusters[app.Spec.Destination.Cluster()] = true
	}
	for _, project := range b.in.Projects {
		projects[project.Name] = true
	}
	if slices.ContainsFunc(b.rules.Spec.Dependencies, func(rule v1alpha1.Dependency) bool { return rule.Drop }) {
		dependencies = b.namedDependencies()
		maps.Copy(dependencies, apps)
	}
	return names{
		apps: apps.Sorted(), sets: sets.Sorted(), dependencies: dependencies.Sorted(),
		projects: projects.Sorted(), namespaces: namespaces.Sorted(), clusters: clusters.Sorted(),
	}
}

// namedDependencies are those of all depends-on annotations.
func (b *builder) namedDependencies() graph.Set {
	named := graph.Set{}
	for _, app := range b.apps {
		ids, _ := ParseDependsOn(app.Annotations[v1alpha1.AnnotationDependsOn], app.Namespace) // a bad one has its own fault
		maps.Copy(named, graph.SetOf(ids...))
	}
	return named
}

func (b *builder) unmatchedIn(field string, selector v1alpha1.AppSelector, known names) Faults {
	faults := slices.Concat(
		b.unknownNames(field+".names", selector.Names, known.apps),
		b.unknownNames(field+".applicationSet", []string{selector.ApplicationSet}, known.sets),
	)
	// A name or a set alone may stand for apps that are about to be created.
	narrows := selector.Selector != nil || selector.Names != nil && selector.ApplicationSet != ""
	if len(faults) == 0 && narrows && !b.matchesAnApp(selector) {
		return Faults{matchesNothing(b.rules.placeOf(field), field+" matches no app")}
	}
	return faults
}

func (b *builder) matchesAnApp(selector v1alpha1.AppSelector) bool {
	return slices.ContainsFunc(b.ids, func(id string) bool { return b.rules.matches(selector, b.apps[id]) })
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, `*?[{`) }

func isPlainName(pattern string) bool { return !isGlob(pattern) }

func (b *builder) unknownNames(field string, patterns, known []string) Faults {
	return b.unknownAmong(field, patterns, known, func(string) bool { return true })
}

// unknownAmong takes the patterns that are set and to be checked, and finds those that match none of the known IDs.
func (b *builder) unknownAmong(field string, patterns, known []string, isChecked func(pattern string) bool) (faults Faults) {
	for i, pattern := range patterns {
		id := argoapi.Qualify(pattern, b.rules.Namespace)
		if _, exists := slices.BinarySearch(known, id); exists || pattern == "" || !isChecked(pattern) {
			continue
		}
		if !slices.ContainsFunc(known, func(id string) bool { return b.rules.Names([]string{pattern}, id) }) {
			faults = append(faults, b.nothingIsCalled(field, i, pattern, suggestion(id, known)))
		}
	}
	return faults
}

// unknownWords is for names that have no namespace and no wildcards.
func (b *builder) unknownWords(field string, words, known []string) (faults Faults) {
	for i, word := range words {
		if word != "" && !slices.Contains(known, word) {
			faults = append(faults, b.nothingIsCalled(field, i, word, suggestion(word, known)))
		}
	}
	return faults
}

// nothingIsCalled points at the line of a list's entry, or of the field where that is no list.
func (b *builder) nothingIsCalled(field string, index int, name, suggested string) Fault {
	place := b.rules.placeOf(fmt.Sprintf("%s[%d]", field, index))
	rule := strings.TrimSuffix(strings.TrimSuffix(field, ".names"), ".applicationSet")
	return matchesNothing(place, fmt.Sprintf("%s has %s, and nothing is called that%s", rule, name, suggested))
}

func matchesNothing(place Place, cause string) Fault {
	return Fault{Name: FaultMatchesNothing, Warning: true, Place: place, Cause: cause, Remedy: "Correct it, or remove it."}
}
