// Package await tells whether an AppGraph has released a commit.
package await

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/status"
)

// Look is an AppGraph at one moment, with the order of its apps as they were read after it.
type Look struct {
	AppGraph *v1alpha1.AppGraph
	Order    *ordering.Order
	// Managers holds the Application that manages each app. The order lacks one that is not selected.
	Managers map[string]*argoapi.Application
	// Relation tells how a revision stands to the commit.
	Relation func(revision string) Relation
	// IsOn tells whether the commit is known to be on a source's branch. It may be nil.
	IsOn func(argoapi.Source) bool
	// Released are the apps that earlier looks have found released.
	Released graph.Set
	// FindsGates asks for each App's Gate.
	FindsGates bool
}

// Managers makes those of a Look.
func Managers(in ordering.Input) map[string]*argoapi.Application {
	managers := map[string]*argoapi.Application{}
	for _, app := range in.Apps {
		for _, child := range app.Children() {
			managers[child] = app.Application
		}
	}
	return managers
}

// App is where one app stands with the commit.
type App struct {
	Name     string `json:"name"`
	Released bool   `json:"released"`
	// Revisions are those that it was last released at.
	Revisions []string `json:"revisions,omitempty"`
	// Message follows what it waits for to the root cause, and Remedy says what to do about that.
	Message string `json:"message,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
	// WaitsFor is the app that holds it up.
	WaitsFor string `json:"waitsFor,omitempty"`
	// Gate is set where it waits for nothing but a person.
	Gate *Gate `json:"gate,omitempty"`
	// Stuck means that it needs another commit or a person's repair. Culprit is the app or the ring that the verdict is about.
	Stuck   bool   `json:"failed,omitempty"`
	Culprit string `json:"-"`
	// NotSynced means that it is released as the commit made no difference to it, and Note has what else that word would hide.
	NotSynced bool   `json:"notSynced,omitempty"`
	Note      string `json:"note,omitempty"`
	// Changing means that it differs from git, or has yet to pass with what it was synced to.
	Changing bool `json:"-"`
}

// judge is one Look, worked through in order.
type judge struct {
	Look
	World    *model.World
	records  map[string]*v1alpha1.AppStatus
	branches graph.Set
	named    []string
	// concerned holds the apps that the commit may change, and whether each has been released with it.
	concerned map[string]bool
}

// Standings tells of the named apps or, with none, of all that the commit may change:
// those that follow its branch, those that they manage, and those that depend on them.
func Standings(look Look, named []string) []App {
	j := judge{look, look.world(), map[string]*v1alpha1.AppStatus{}, look.branches(), named, map[string]bool{}}
	for i, record := range look.AppGraph.Status.Apps {
		j.records[record.Name] = &look.AppGraph.Status.Apps[i]
	}
	selected := slices.DeleteFunc(look.Order.Graph.Sorted(), func(id string) bool { return !look.Order.Nodes[id].Selected() })
	apps := []App{}
	for _, id := range parentsFirst(look.Order, selected) {
		j.noteConcern(id)
	}
	for _, id := range selected {
		concerned := j.isConcerned(id)
		ring := look.Order.Nodes[id].Ring
		isNamedByRing := ring != nil && slices.Contains(named, ring.Own.ID)
		if concerned && (named == nil || isNamedByRing) || !isNamedByRing && slices.Contains(named, id) {
			apps = append(apps, j.describe(id))
		}
	}
	// An app that is kept manual may differ for good. It is awaited by name, or where the commit is for no other.
	isLeftToPeople := func(app App) bool { return look.Order.Nodes[app.Name].OnlyByName && !slices.Contains(named, app.Name) }
	if others := slices.DeleteFunc(slices.Clone(apps), isLeftToPeople); len(others) > 0 {
		apps = others
	}
	for _, ring := range look.Order.Rings {
		if standing, isConcerned := j.ofRing(ring); isConcerned {
			apps = append(apps, standing)
		}
	}
	if look.FindsGates {
		j.noteGates(apps)
	}
	return apps
}

// parentsFirst keeps the order of the apps, but for putting each after its parent and its dependencies. A parent is no edge of the graph.
func parentsFirst(order *ordering.Order, apps []string) (sorted []string) {
	visited := graph.Set{}
	var visit func(id string)
	visit = func(id string) {
		if visited[id] || !order.Selects(id) {
			return
		}
		visited[id] = true
		visit(order.Nodes[id].Parent)
		for _, need := range order.Nodes[id].Needs {
			visit(need)
		}
		sorted = append(sorted, id)
	}
	for _, id := range apps {
		visit(id)
	}
	return sorted
}

// ofRing tells of one whose gates have yet to follow its apps.
func (j judge) ofRing(ring *ordering.Ring) (standing App, isConcerned bool) {
	id, appsAreReleased := ring.Own.ID, true
	for _, cluster := range ring.Clusters {
		for _, member := range cluster.Apps {
			if released, concerned := j.concerned[member]; concerned {
				isConcerned, appsAreReleased = true, appsAreReleased && released
			}
		}
	}
	record := j.records[id]
	if !isConcerned || record == nil || j.named != nil && !slices.Contains(j.named, id) {
		return App{}, false
	}
	hasPassedIt := !record.Unverified || j.hasCommit(record.Revisions)
	standing = App{Name: id, Released: appsAreReleased && (j.Released[id] || hasPassedIt), Revisions: record.Revisions}
	if !standing.Released {
		standing = j.heldUp(standing, j.explain(id))
	}
	return standing, true
}

func (j judge) heldUp(app App, why status.Explanation) App {
	app.Message, app.Remedy, app.WaitsFor = why.Sentence, why.Remedy, j.records[app.Name].WaitsFor
	app.Culprit = j.culprit(why)
	app.Stuck = app.Culprit != ""
	return app
}

// branches are those on which the commit has been found, also if they have moved on since.
func (l Look) branches() graph.Set {
	branches := graph.Set{}
	note := func(id string, revisions []string) {
		if node := l.Order.Nodes[id]; node != nil && node.Selected() && len(node.App.Sources()) == len(revisions) {
			for i, source := range node.App.Sources() {
				if l.Relation(revisions[i]) == Contains {
					branches[source.Branch()] = true
				}
			}
		}
	}
	for id, revisions := range l.Revisions {
		note(id, revisions)
	}
	// Argo CD names no commit for an app that it cannot render, and the commit may break all that follow its branch.
	for _, id := range l.Order.Selected() {
		if app := l.Order.Nodes[id].App; l.IsOn != nil && app.CannotBeRendered() {
			for _, source := range app.Sources() {
				if l.IsOn(source) {
					branches[source.Branch()] = true
				}
			}
		}
	}
	return branches
}

// Revisions yields all that each app is known to have been compared with, released at or offered at.
func (l Look) Revisions(yield func(id string, revisions []string) bool) {
	for _, id := range l.Order.Selected() {
		if app := l.Order.Nodes[id].App; app.StatusIsCurrent() && !yield(id, app.Revisions()) {
			return
		}
	}
	for _, record := range l.AppGraph.Status.Apps {
		if !yield(record.Name, record.Revisions) {
			return
		}
		for _, offer := range cmp.Or(record.Approval, &v1alpha1.Asking{}).Offers {
			if !yield(record.Name, offer.Revisions) {
				return
			}
		}
	}
}

// Lagging returns the apps that Argo CD has yet to compare with the commit: all of them, until it is known which branch has it.
func (l Look) Lagging(named []string) (apps []*argoapi.Application) {
	j, found := judge{Look: l, branches: l.branches()}, graph.Set{}
	for id, revisions := range l.Revisions {
		found[id] = found[id] || l.hasCommit(revisions)
	}
	for _, id := range l.Order.Selected() {
		app := l.Order.Nodes[id].App.Application
		mayGetIt := len(j.branches) == 0 || j.following(app) != nil || slices.Contains(named, id)
		if mayGetIt && !found[id] {
			apps = append(apps, app)
		}
	}
	return apps
}

// Applications returns those of some apps of the order.
func (l Look) Applications(ids []string) (apps []*argoapi.Application) {
	for _, id := range ids {
		apps = append(apps, l.Order.Nodes[id].App.Application)
	}
	return apps
}

// WithParents returns an app and those above it. A ring has none.
func (l Look) WithParents(id string) []*argoapi.Application {
	var ids []string
	for node := l.Order.Nodes[id]; node != nil && node.App != nil; node = l.Order.Nodes[node.Parent] {
		ids = append(ids, node.ID)
	}
	apps := l.Applications(ids)
	if manager := l.Managers[id]; manager != nil && !slices.Contains(ids, manager.ID()) {
		apps = append(apps, manager)
	}
	return apps
}

// following returns the places of an app's sources that follow a branch with the commit.
func (j judge) following(app *argoapi.Application) (places []int) {
	for i, source := range app.Sources() {
		if j.branches[source.Branch()] {
			places = append(places, i)
		}
	}
	return places
}

func (j judge) noteConcern(id string) {
	node, record := j.Order.Nodes[id], j.records[id]
	app, concerned, othersFirst := node.App.Application, false, false
	for _, other := range append([]string{node.Parent}, node.Needs...) {
		if released, known := j.concerned[other]; known {
			concerned, othersFirst = true, othersFirst || !released
		}
	}
	places := j.following(app)
	switch {
	case !concerned && places == nil, record != nil && record.PassedOver && (!slices.Contains(j.named, id) || slices.Contains(j.named, v1alpha1.RingPrefix+record.Ring)):
	case record != nil && record.RolledBack:
		// A rollback to an earlier release returns to what has passed, and is a verdict only on what came after that.
		j.concerned[id] = record.Rollback == v1alpha1.RollbackSucceeded && j.hasCommit(record.Revisions)
	case j.Released[id]:
		j.concerned[id] = true
	case record == nil || node.PendingSet != "":
		j.concerned[id] = false
	case places == nil:
		j.concerned[id] = !othersFirst && isSettled(record, app)
	default:
		hasCommit := !slices.ContainsFunc(places, func(i int) bool { return i >= len(record.Revisions) || j.Relation(record.Revisions[i]) != Contains })
		j.concerned[id] = hasCommit && (!othersFirst && isSettled(record, app) || j.hasMovedOn(id))
	}
}

func isSettled(record *v1alpha1.AppStatus, app *argoapi.Application) bool {
	return record.State == v1alpha1.StateReleased && record.Message == "" && record.Spec == app.SpecHash()
}

// hasMovedOn reports an app whose release stands, although it is busy with later revisions.
// If the released ones were not synced, they may have made no difference only because its parent had yet to apply its spec.
func (j judge) hasMovedOn(id string) bool {
	node, record := j.Order.Nodes[id], j.records[id]
	parentReleased, parentConcerned := j.concerned[node.Parent]
	hasItsSpec := record.LastSynced == "" || !parentConcerned || parentReleased && record.Spec == node.App.SpecHash()
	return !slices.Equal(record.Revisions, node.App.Revisions()) && hasItsSpec
}

func (j judge) describe(id string) App {
	released, concerned := j.concerned[id]
	live, record := j.Order.Nodes[id].App.Application, j.records[id]
	if record == nil {
		return App{Name: id, Message: id + " has yet to be seen by the controller", Remedy: "`syncdag check` tells whether it is running."}
	}
	app := App{Name: id, Released: released, Revisions: record.Revisions}
	if released {
		app.NotSynced, app.Note = j.wasNotSynced(record), j.noteOnHooks(id)
		return app
	}
	app.Changing = live.Differs(false) || record.Unverified
	why := j.explain(id)
	root, parent := why.Chain[len(why.Chain)-1], j.Order.Nodes[id].Parent
	switch isIdle := root.State == v1alpha1.StateReleased && root.Message == ""; {
	case !concerned && record.State != v1alpha1.StateInvalid:
		app.Message, app.Remedy = j.Unseen(live)
	case isIdle && j.isUnreleased(parent):
		// The parent may have a new spec for it.
		ofParent := j.describe(parent)
		app.Message, app.Remedy, app.WaitsFor = id+" waits for its parent: "+ofParent.Message, ofParent.Remedy, parent
		app.Stuck, app.Culprit = ofParent.Stuck, ofParent.Culprit
	case isIdle:
		app.Message, app.Remedy = fmt.Sprintf("%s is released at %s so far", id, argoapi.Short(record.Revisions)), "`syncdag status` shows what holds it up."
		if j.hasUnknown(record.Revisions) {
			app.Remedy = fetchAdvice
		}
	default:
		return j.heldUp(app, why)
	}
	return app
}

const fetchAdvice = "If that is a later commit, run this in a checkout that has it, or pass --fetch."

func (l Look) hasUnknown(revisions []string) bool {
	return slices.ContainsFunc(revisions, func(revision string) bool { return l.Relation(revision) == Unknown })
}

// Unseen says what Argo CD has found for an app instead of the commit.
func (l Look) Unseen(app *argoapi.Application) (message, remedy string) {
	if cause := app.ErrorCondition(); cause != "" {
		return argoapi.OneLine(app.ID() + " has " + cause), "Correct that."
	}
	message = fmt.Sprintf("Argo CD has not seen the commit; for %s it has %s", app.ID(), argoapi.Short(app.Revisions()))
	if l.hasUnknown(app.Revisions()) {
		return message, fetchAdvice
	}
	return message, "Push the commit to a branch that the apps follow."
}
