package order

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Names reports whether one of the patterns, "name" or "namespace/name" with wildcards, matches id.
func (r Rules) Names(patterns []string, id string) bool {
	namespace, name := argoapi.SplitID(id)
	for i, pattern := range patterns {
		subject := id
		if !strings.Contains(pattern, "/") {
			if subject = name; r.Namespace != "" && namespace != r.Namespace {
				continue
			}
		}
		if argoapi.MatchesAny(patterns[i:i+1], subject) {
			return true
		}
	}
	return false
}

// labelMatcher matches everything for nil, and nothing for an invalid selector, which check reports.
func labelMatcher(selector *metav1.LabelSelector) labels.Selector {
	if selector == nil {
		return labels.Everything()
	}
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return labels.Nothing()
	}
	return compiled
}

func (r Rules) matches(selector v1alpha1.AppSelector, app *App) bool {
	return (selector.Names == nil || r.Names(selector.Names, app.ID())) &&
		(selector.ApplicationSet == "" || app.Set() != "" && r.Names([]string{selector.ApplicationSet}, app.Set())) &&
		labelMatcher(selector.Selector).Matches(labels.Set(app.Labels))
}

// choose adds the selected apps. It returns them with their parents, selected
// or not: the apps whose annotations count.
func (b *builder) choose() []string {
	spec := b.rules.Spec
	byLabel := labelMatcher(spec.Selector)
	for _, id := range b.ids {
		app := b.apps[id]
		if b.IsLeaving(id) || !b.selects(app, byLabel) {
			continue
		}
		_, throughSet := b.underNamedParent(id)
		if throughSet && !spec.IncludeSetApps {
			// It keeps its place in the order, so that later waves wait for it.
			b.SetAppsLeftOut = append(b.SetAppsLeftOut, id)
			b.include(id)
			continue
		}
		node := b.include(id)
		node.External = false
		if set := b.sets[app.Set()]; set != nil && set.Rolls() {
			if node.Rolled = b.rolls(app); !node.Rolled && b.rules.Stored && !spec.IncludeSetApps {
				node.Rolled, b.SetAppsLeftOut = true, append(b.SetAppsLeftOut, id)
			}
		}
		for parent := b.parents[id]; parent != ""; parent = b.parents[parent] {
			b.include(parent)
		}
	}
	return b.Graph.Nodes()
}

func (b *builder) selects(app *App, byLabel labels.Selector) bool {
	underParent, _ := b.underNamedParent(app.ID())
	isLeftOut := app.LeftOut || b.Previews[app.ID()]
	return !isLeftOut && b.rules.admits(app, byLabel) && (underParent || !b.rules.ChoosesFamilies())
}

// ChoosesFamilies reports whether an app must come from one of spec.parents or spec.sets.
func (r Rules) ChoosesFamilies() bool { return r.Spec.Parents != nil || r.Spec.Sets != nil }

// ChoosesByLabel reports a spec.selector that does not match everything.
func (r Rules) ChoosesByLabel() bool { return !labelMatcher(r.Spec.Selector).Empty() }

// Admits reports whether an app's own fields let it be selected, whatever manages it.
func (r Rules) Admits(app *App) bool { return r.admits(app, labelMatcher(r.Spec.Selector)) }

func (r Rules) admits(app *App, byLabel labels.Selector) bool {
	return byLabel.Matches(labels.Set(app.Labels)) &&
		(r.Spec.Namespaces == nil || slices.Contains(r.Spec.Namespaces, app.Namespace)) &&
		(r.Spec.Projects == nil || slices.Contains(r.Spec.Projects, app.Project())) &&
		!r.Excludes(app)
}

// Excludes reports whether spec.exclude matches the app.
func (r Rules) Excludes(app *App) bool {
	return slices.ContainsFunc(r.Spec.Exclude, func(excluded v1alpha1.AppSelector) bool { return r.matches(excluded, app) })
}

// skips is false for a generated workflow, which stops at any failure.
func (b *builder) skips(id string) bool {
	names := func(skip v1alpha1.Skip) bool { return skip.App != "" && b.rules.Names([]string{skip.App}, id) }
	return b.rules.Stored && slices.ContainsFunc(b.rules.Spec.Skip, names)
}

func (b *builder) policy(app *App) (v1alpha1.Policy, v1alpha1.Trigger) {
	policy, trigger := b.rules.Spec.Policy, b.rules.Spec.Trigger
	if b.isKeptManual(app) {
		trigger = v1alpha1.TriggerManual
	}
	for _, override := range b.rules.Spec.Overrides {
		if app != nil && b.rules.matches(override.Apps, app) {
			policy, trigger = policy.With(override.Policy), cmp.Or(override.Trigger, trigger)
		}
	}
	policy.Before, policy.After = cutAtLimit(policy.Before), cutAtLimit(policy.After)
	return policy, trigger
}

// isKeptManual reports an app that neither auto-sync nor RollingSync would sync, where the AppGraph leaves such apps to people.
func (b *builder) isKeptManual(app *App) bool {
	return b.rules.Spec.KeepManual && app != nil && !app.AutoSyncs() && !b.rolls(app)
}

// rolls reports an app that its set syncs. RollingSync never syncs one that matches none of its steps.
func (b *builder) rolls(app *App) bool {
	set := b.sets[app.Set()]
	return set != nil && set.Rolls() && (app.Unexpanded || RollingStep(set, app) >= 0)
}

// RequireApps reports an order that selects no app.
func RequireApps(in Input, order *Order) Faults {
	switch {
	case len(order.Selected()) > 0:
		return nil
	case len(in.Apps) > 0:
		return Faults{{Name: FaultNoApplications, Cause: fmt.Sprintf("none of the %d Applications is selected", len(in.Apps)),
			Remedy: "Check selector, projects, parents, namespaces and exclude."}}
	}
	return Faults{{Name: FaultNoApplications, Cause: "no Applications found",
		Remedy: "Point at files or folders that hold Argo CD Applications, pipe them to `-`, or use --live."}}
}

// ForFiles drops spec.parents where the input has none of them. It is then what a root applies, without the root's own manifest.
func (r Rules) ForFiles(in Input) Rules {
	hasAParent := slices.ContainsFunc(in.Apps, func(app App) bool { return r.Names(r.Spec.Parents, app.ID()) })
	if !hasAParent && r.Spec.Sets == nil {
		r.Spec.Parents = nil
	}
	return r
}
