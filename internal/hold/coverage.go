package hold

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// The hold grows by itself. It shrinks only when a person takes an app out, or the Application is gone.

// heldBefore falls back on the windows, as the status may be lost or from a release that did not record the hold.
func (k keeper) heldBefore() graph.Set {
	if k.Status.Hold != nil {
		return graph.SetOf(k.Status.Hold.Apps...)
	}
	held := graph.Set{}
	for _, project := range k.Projects {
		for _, window := range k.present(project) {
			for id, app := range k.apps {
				matched := app.ProjectID() == project.ID() && window.Matches(app.Application) && slices.Contains(k.rules.Spec.Namespaces, app.Namespace)
				// A wildcard also matches apps that were never the AppGraph's.
				stranger := slices.Contains(window.Applications, wildcard) && len(k.Status.Apps) > 0 && k.Status.Record(id) == nil
				if matched && !stranger {
					held[id] = true
				}
			}
		}
	}
	return held
}

// coverage returns the apps to hold now, and those of them that are stranded.
func (k keeper) coverage(before graph.Set) (held graph.Set, stranded []string) {
	held = graph.Set{}
	for id := range k.apps {
		if k.wants(id) || k.wantsUntilGone(id) {
			held[id] = true
		}
	}
	for _, id := range before.Sorted() {
		switch app := k.apps[id]; {
		case held[id], k.excepted(id), k.gone(id):
		case app == nil, k.Order == nil, k.Order.IsLeaving(id), app.DeletionTimestamp != nil:
			held[id] = true
		case k.heldByAnother(id), k.takenOut(app) && !keepsOut(k.Status.Record(id), app.Application):
		case app.AutoSyncs():
			held[id] = true
			stranded = append(stranded, id)
		}
	}
	return held, stranded
}

func (k keeper) wants(id string) bool {
	return k.Order != nil && k.Order.Selects(id) && !k.Order.Nodes[id].Rolled && !k.excepted(id)
}

// wantsUntilGone reports an app that would be selected, were its parent not about to prune it. Its auto-sync would overwrite its successor.
func (k keeper) wantsUntilGone(id string) bool {
	if k.Order == nil || !k.Order.IsLeaving(id) || k.excepted(id) || k.heldByAnother(id) {
		return false
	}
	app := k.apps[id]
	return k.rules.Admits(app) && !k.Order.Previews[id] && (app.Set() == "" || k.rules.Spec.IncludeSetApps)
}

func (k keeper) excepted(id string) bool { return k.rules.Names(k.rules.Spec.HoldExcept, id) }

func (k keeper) gone(id string) bool {
	namespace, _ := argoapi.SplitID(id)
	return k.apps[id] == nil && slices.Contains(k.Watched, namespace)
}

func (k keeper) heldByAnother(id string) bool {
	return slices.ContainsFunc(k.OtherHolds, func(other *v1alpha1.HoldStatus) bool { return other.Covers(id) })
}

// takenOut reports an app that has just left the selection by an edit of the AppGraph, or of its own fields.
// That its parent no longer lists it is no such word: a typo or an outage can do that.
func (k keeper) takenOut(app *ordering.App) bool {
	justLeft := k.Status.Record(app.ID()) != nil
	specEdited := k.AppGraph.Generation != k.Status.ObservedGeneration
	rolled := k.Order.Selects(app.ID())
	excluded := k.rules.Excludes(app) || k.Order.Previews[app.ID()]
	deselected := (specEdited || !k.rules.Admits(app)) && !k.selectionLooksMistyped()
	return justLeft && (rolled || excluded || deselected)
}

func (k keeper) selectionLooksMistyped() bool {
	namesNoApp := func(pattern string) bool {
		return !slices.ContainsFunc(k.Apps, func(app ordering.App) bool { return k.rules.Names([]string{pattern}, app.ID()) })
	}
	namesNoSet := func(pattern string) bool {
		return !slices.ContainsFunc(k.Sets, func(set ordering.Set) bool { return k.rules.Names([]string{pattern}, set.ID()) })
	}
	return len(k.Order.Selected()) == 0 || slices.ContainsFunc(k.rules.Spec.Parents, namesNoApp) || slices.ContainsFunc(k.rules.Spec.Sets, namesNoSet)
}

// keepsOut reports an app that auto-sync would take past a gate or a rollback. The record may be nil.
func keepsOut(record *v1alpha1.AppStatus, app *argoapi.Application) bool {
	wouldSync := app.Differs(app.Automated().Prune) || !app.StatusIsCurrent()
	return record.MayKeepOut() && app.AutoSyncs() && app.DeletionTimestamp == nil && wouldSync
}

// undecided reports a new app of which a refused AppGraph cannot tell whether it is its own. The admission policy goes on judging it.
func (k keeper) undecided(app *ordering.App) bool {
	excluded := k.rules.Excludes(app) || slices.Contains(k.exemptSets, app.Set())
	return k.Order == nil && app.NeverSynced() && !k.excepted(app.ID()) && !excluded
}

// missed returns the automated apps that have the labels which the AppGraph asks for, and that only spec.parents or spec.sets leave out.
// A list of names goes out of date: a set that is added beside the named ones would reach every cluster at once.
func (k keeper) missed(held graph.Set) (ids []string) {
	if k.Order == nil || !k.rules.ChoosesByLabel() || !k.rules.ChoosesFamilies() {
		return nil
	}
	setAppsLeftOut := graph.SetOf(k.Order.SetAppsLeftOut...)
	for id, app := range k.apps {
		leftOut := setAppsLeftOut[id] || k.Order.Previews[id] || k.Order.IsLeaving(id) || k.excepted(id)
		if leftOut || k.Order.Selects(id) || held[id] || k.heldByAnother(id) {
			continue
		}
		if k.rules.Admits(app) && argoapi.RunsAhead(app.Application, k.Project(app.Application)) {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids
}

// families returns the parents and the sets whose new apps the AppGraph selects, where it chooses apps in that way.
func (k keeper) families() (parents, sets []string) {
	if k.Order == nil && k.Status.Hold != nil {
		return k.Status.Hold.Parents, k.Status.Hold.Sets
	}
	if k.Order == nil || !k.rules.ChoosesFamilies() {
		return nil, nil
	}
	allParents, allSets := graph.SetOf(k.spelledOut(k.rules.Spec.Parents)...), graph.SetOf(k.spelledOut(k.rules.Spec.Sets)...)
	for id, app := range k.apps {
		if !k.Order.Selects(id) {
			continue
		}
		if app.Children() != nil {
			allParents[id] = true
		}
		if k.rules.Spec.IncludeSetApps {
			for _, set := range app.Sets() {
				allSets[set] = true
			}
		}
	}
	for _, set := range k.Sets {
		if k.rules.Names(k.rules.Spec.Sets, set.ID()) {
			allSets[set.ID()] = true
		}
	}
	for _, set := range k.exemptSets {
		delete(allSets, set)
	}
	return allParents.Sorted(), allSets.Sorted()
}

// spelledOut returns namespace/name of those patterns that have no wildcard.
func (k keeper) spelledOut(patterns []string) (ids []string) {
	for _, pattern := range patterns {
		if !strings.ContainsAny(pattern, `*?[{\`) {
			ids = append(ids, argoapi.Qualify(pattern, k.rules.Namespace))
		}
	}
	return ids
}

// unseen names the apps that a window must cover although their project is not known: the
// children that parents have yet to create, and held apps in a namespace that is no longer watched.
func (k keeper) unseen(held graph.Set) (names []string) {
	add := func(id string) {
		if _, name := argoapi.SplitID(id); k.apps[id] == nil && !k.excepted(id) {
			names = append(names, name)
		}
	}
	for id := range held {
		add(id)
	}
	for id, app := range k.apps {
		if k.Order != nil && k.Order.Selects(id) {
			for _, child := range app.Children() {
				add(child)
			}
		}
	}
	return names
}
