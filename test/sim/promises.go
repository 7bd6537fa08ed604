package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// judgeOrder is the first promise: no sync starts before all that the app depends on has passed that commit or a later one.
func (t *truth) judgeOrder(m moment, s syncStart) (found Violation) {
	app := m.app(s.app)
	if wish := t.app(s.app).wish; !s.state.Full() || s.state.Rollback() || wish.forced {
		return found
	}
	// After a force-push, the revision can stand for either push.
	for _, push := range t.git.pushesOf(app.Repository, s.commit) {
		if found = t.judgeOrderAt(m, s, push); found.Rule == "" {
			break
		}
	}
	return found
}

func (t *truth) judgeOrderAt(m moment, s syncStart, push int) Violation {
	if !t.hasContentOf(m, push, s.app, s.content) {
		return violation("order", "its parent has not applied its spec")
	}
	for _, name := range m.ancestors(s.app) {
		other, isNeeded := m.app(name), slices.Contains(m.dependencies(s.app), name)
		switch {
		case name == s.app:
			return violation("order", "it is in a cycle")
		case !other.exists:
			return violation("order", "%s does not exist", name)
		case !t.hasContentOf(m, push, name, other.content) && !other.syncing:
			return violation("order", "%s is at %d", name, other.version)
		case !t.hasPassed(other, push) && t.isAmong(t.seemedToPass, other, push):
			return violation("lost failure", "the sync of %s has failed", name)
		case !t.hasPassed(other, push):
			return violation("order", "%s has not been healthy and past its gate with that commit", name)
		case isNeeded && (other.health != argoapi.Healthy || other.ours):
			return violation("order", "its dependency %s is %s, or in mid-sync", name, other.health)
		case isNeeded && s.content != m.app(s.app).content && t.owesHooks(m, other, push):
			return violation("hooks", "those of %s last ran at %d", name, other.commit)
		}
	}
	return Violation{}
}

// hasContentOf lets an app keep its spec while a parent in another repository cannot be rendered, as under auto-sync.
func (t *truth) hasContentOf(m moment, push int, name string, has content) bool {
	for parent := m.app(name).Parent; parent != ""; parent = m.app(parent).Parent {
		isBroken := func(c commit) bool { return c.apps[parent].flaw == "render" }
		if m.app(parent).Repository != m.app(name).Repository && slices.ContainsFunc((*t.git)[push:], isBroken) {
			has.spec = t.git.at(push, name).spec
		}
	}
	return t.git.isFrom(push, name, has)
}

// owesHooks reports a migration that syncdag knows of and may run, and that has not run at a push or since.
func (t *truth) owesHooks(m moment, app *appTruth, push int) bool {
	mayRun := app.Hooks && t.script.hasAppGraph() && t.script.hasOneBranch() && !m.suspended && !app.Auto && !app.excluded && !app.suspended
	return mayRun && app.hooksAreKnown() && !slices.ContainsFunc(t.git.pushesOf(app.Repository, app.commit), func(ranAt int) bool { return ranAt >= push })
}

// hooksAreKnown reports that syncdag has seen a sync of the app run them.
func (a *appTruth) hooksAreKnown() bool {
	return !a.recordLost && !a.syncedByOthers && !a.mayBePinned && !a.skippedHooks && a.commit != 0
}

func (t *truth) hasPassed(app *appTruth, push int) bool { return t.isAmong(t.passed, app, push) }

// isAmong lets a later commit count, unless the app has a gate and there is no doubt which commits a release has.
func (t *truth) isAmong(passes map[pass]bool, app *appTruth, push int) bool {
	last := t.git.last()
	if t.script.hasAppGraph() && t.script.hasOneBranch() && app.Gate != "" && !app.gateWasEdited && !app.excluded && !app.Auto {
		last = push
	}
	for commit := push; commit <= last; commit++ {
		if passes[pass{app.Name, commit}] {
			return true
		}
	}
	return false
}

// judgeKeptOut is the second promise: what a person or a gate keeps out stays out.
func (t *truth) judgeKeptOut(m moment, s syncStart) Violation {
	app, wish, rollback := m.app(s.app), t.app(s.app).wish, s.state.Rollback()
	isPinned := app.pinned && !rollback && !t.wasCorrected(app, s.commit)
	isAsked := wish.asked || s.state.Prune() && t.app(s.app).syncWasAsked
	switch {
	case app.excluded:
		return violation("selection", "it is excluded")
	case m.halted[s.run]:
		return violation("selection", "that Workflow is stopped or suspended")
	case m.suspended && !isAsked && !app.undone, app.suspended && !rollback && !s.state.AfterRollback():
		return violation("selection", "it is suspended")
	case app.closed:
		return violation("window", "its window is closed")
	case rollback && wish.rollBackTo != s.revision && !app.outcomeUnknown && !app.undoing:
		return violation("rollback", "nobody has asked for that")
	case rollback, s.state.AfterRollback():
	case isPinned && !app.syncedByOthers:
		return violation("rollback", "it was rolled back")
	case isPinned || app.pinnedByHand:
		return violation("hidden rollback", "it was rolled back")
	case !s.state.Full() && !s.state.Prune() && s.content != app.content:
		return violation("heal", "it has %v", app.content)
	case !s.state.Full():
	case app.stoppedAt >= slices.Max(t.git.pushesOf(app.Repository, s.commit)) && !wish.asked:
		return violation("stop", "its run was stopped, and nobody has asked or committed since")
	case !t.isLetThrough(app.Before, s) && !s.changesNothing(app):
		return violation("gate", "that has not passed all of %s", app.Before)
	}
	return Violation{}
}

func (t *truth) isLetThrough(gates Gates, s syncStart) bool {
	return !slices.ContainsFunc(gates.kinds(), func(kind string) bool {
		passes := t.approved[approval{app: s.app, kind: kind, revision: s.revision}] +
			t.approved[approval{app: s.app, kind: kind, revision: s.revision, spec: s.state.Spec()}] +
			t.approved[approval{app: s.app, kind: kind, run: s.run}]
		return passes < gates.count(kind)
	})
}

// checkHold reports auto-sync getting at an app that an AppGraph has held all along.
func (t *truth) checkHold(s syncStart) {
	app := t.app(s.app)
	if s.state.Operation.InitiatedBy.Automated && t.script.Held && !app.Auto && !app.leftTheHold {
		t.report("hold", "auto-sync syncs %s", s.app)
	}
}

// judgeRepeat is of the third promise: an app gets no sync that auto-sync and a resync would not have given it, and never goes back.
func (t *truth) judgeRepeat(m moment, s syncStart) Violation {
	app := t.app(s.app)
	if !s.state.Full() || s.state.Rollback() {
		return Violation{}
	}
	pushes := t.git.pushesOf(app.Repository, s.commit)
	followsDependency := slices.ContainsFunc(app.everNeeded, func(other string) bool { return t.syncedAt[other].After(app.syncBegan.Add(-blindSpot)) })
	// Argo CD's cache can lag.
	shownToDiffer := s.shown.Sync.Status == argoapi.OutOfSync && shownCommit(s.shown) == strconv.Itoa(s.commit)
	// Argo CD cannot compare with a release that a later commit has overtaken.
	cannotTell := shownCommit(s.shown) != strconv.Itoa(s.commit) && (s.commit != app.commit || app.syncedByOthers)
	hasReason := s.content != app.content || app.drifted || s.changesExtras || s.changesChildren || app.outcomeUnknown || app.wish.asked || followsDependency ||
		app.Hooks && s.commit != app.commit
	switch {
	case app.Hooks && app.hooksAreKnown() && s.state.SkipsHooks():
		return violation("hooks", "it leaves its own out")
	case pushes[len(pushes)-1] < app.commit && !t.git.isFrom(app.commit, s.app, s.content):
		return violation("going back", "it has been synced to %d", app.commit)
	case !hasReason && !shownToDiffer && !cannotTell:
		return violation("doubling", "it has that content, and no dependency has been synced")
	}
	return Violation{}
}

// judgeDeletions is of the third promise: nothing is deleted that should stay, or that a later app may still use.
func (t *truth) judgeDeletions(m moment, s syncStart) Violation {
	app := m.app(s.app)
	if len(s.deletes) == 0 || !t.script.hasAppGraph() || s.state.AfterRollback() {
		return Violation{}
	}
	if app.keepsLeftovers {
		return violation("deletion", "it is not to prune")
	}
	// A prune of its own ends the release that dropped the extras, whichever commit it is pinned to.
	leftOverBy := s.commit
	if s.state.Prune() {
		leftOverBy = t.git.droppedBy(s.app, s.deletes, app.commit)
	}
	for _, other := range m.apps {
		takesOver := slices.ContainsFunc(s.deletes, func(extra string) bool { return (*t.git)[s.commit].extras[extra] == other.Name })
		switch {
		case other.Name == s.app || t.git.isFrom(s.commit, other.Name, other.content):
		case takesOver && other.exists:
			return violation("deletion", "%s has yet to take over %v", other.Name, s.deletes)
		case t.unordered[[2]string{s.app, other.Name}]:
		case slices.Contains(m.dependencies(other.Name), s.app) && !t.git.isFrom(leftOverBy, other.Name, other.content):
			return violation("deletion", "its dependent %s has yet to be released, and may use %v", other.Name, s.deletes)
		}
	}
	return Violation{}
}

// mustPrune reports whether an app's leftovers have to go before the script has settled.
func (t *truth) mustPrune(name string) bool {
	app := t.app(name)
	if app.keepsLeftovers {
		return false
	}
	if app.mayHaveKept {
		t.excuses[ForgottenPrune] = 1
	}
	return !app.mayHaveKept
}

// checkTermination is of the third promise: a hook that is running is ended only by a person's stop.
func (t *truth) checkTermination(name string, operation *argoapi.OperationState) {
	if operation.HookRunning() && !t.app(name).refused {
		t.report("cut short", "a hook of %s is ended, and nobody has stopped it", name)
	}
}

func (t *truth) judgeParallelism(m moment, s syncStart) Violation {
	atWork := 0
	for _, app := range m.apps {
		if app.ours && !app.excluded && !app.recordLost && len(m.family(app.Name)) == 1 && !t.script.isParent(app.Name) {
			atWork++
		}
	}
	if m.parallelism > 0 && atWork >= m.parallelism && s.state.Full() && !t.script.isParent(s.app) {
		return violation("parallelism", "%d others are being synced", atWork)
	}
	return Violation{}
}

// longestIdle is more than an app may let a dependent go first, and then wait for the engine.
const longestIdle = 90 * time.Second

// checkIndependence is of the first promise: nothing waits for an app that it does not depend on.
func (t *truth) checkIndependence(live map[string]*argoapi.Application) {
	t.notePassed()
	for i := range t.present.apps {
		app := &t.present.apps[i]
		switch since, wasFree := t.freeSince[app.Name]; {
		case !t.waitsForNothing(app, live):
			delete(t.freeSince, app.Name)
		case !wasFree:
			t.freeSince[app.Name] = *t.now
		case t.now.Sub(since) > longestIdle:
			t.report("independence", "%s has had a change and nothing to wait for, for %s", app.Name, t.now.Sub(since))
		}
	}
}

func (t *truth) waitsForNothing(app *appTruth, live map[string]*argoapi.Application) bool {
	m, last := t.present, t.git.last()
	isFree := func(app *appTruth) bool {
		setAside := !app.exists || app.excluded || app.suspended || app.closed || app.mayBePinned || app.refused
		return !setAside && !app.syncing && !app.owesGate() && app.Before == "" && t.git.at(last, app.Name).flaw == ""
	}
	hindered := m.suspended || m.parallelism > 0 || t.now.Before(t.awayUntil) || t.now.Before(t.deafUntil) || slices.Contains(slices.Collect(maps.Values(m.halted)), true)
	if hindered || app.Ring != "" || app.Auto || !isFree(app) || app.content == t.git.at(last, app.Name) || app.Gate.has("approve") {
		return false
	}
	if head, _ := t.git.resolve(app.Repository, ""); shownCommit(live[id(app.Name)].Status) != strconv.Itoa(head) {
		return false
	}
	awaited := m.ancestors(app.Name)
	for _, other := range m.apps {
		// A family is waited for as a whole, also those of it that are not selected.
		isOfItsFamily := func(name string) bool { return m.manages(name, other.Name) || m.manages(other.Name, name) }
		if other.excluded && slices.ContainsFunc(awaited, isOfItsFamily) {
			return false
		}
	}
	for parent := app.Parent; parent != ""; parent = m.app(parent).Parent {
		awaited = append(awaited, parent)
	}
	return !slices.ContainsFunc(awaited, func(name string) bool {
		other := m.app(name)
		return name == app.Name || !isFree(other) || other.Gate != "" || other.content != t.git.at(last, name) || other.health != argoapi.Healthy || other.drifted || other.syncFailed
	})
}

// checkRecord holds a record that has just changed against the truth: a false "Released" is the worst fault.
func (t *truth) checkRecord(record v1alpha1.AppStatus) {
	name := nameOf(record.Name)
	if v1alpha1.IsRing(record.Name) {
		return
	}
	switch app := t.app(name); {
	case record.State == v1alpha1.StateReleased && record.Message == "" && record.Revisions != nil:
		commit, _ := t.git.resolve(app.Repository, commitIn(record.Revisions))
		t.notePassed()
		wasReleased := func(m moment) bool {
			then := m.app(name)
			hasIt := t.git.isFrom(commit, name, content{version: then.version, spec: t.git.at(commit, name).spec})
			return hasIt && then.health == argoapi.Healthy && !then.owesGate() && (!then.syncFailed || then.failureHidden && then.recordLost)
		}
		if !slices.ContainsFunc(t.recent(), wasReleased) {
			t.report("status", "%s is called Released at %d, but is %+v", name, commit, *app)
		}
	case record.RolledBack && !app.mayBePinned:
		t.report("status", "%s is called rolled back", name)
	}
}

// undeployed names an app that does not run the last commit, or returns "".
func (t *truth) undeployed() string {
	for _, app := range t.present.apps {
		if app.content != t.git.at(t.git.last(), app.Name) || app.health != argoapi.Healthy || app.drifted || app.syncing {
			return fmt.Sprintf("%s is %+v", app.Name, app.workload)
		}
	}
	return ""
}

// unreleased is undeployed, with the gates.
func (t *truth) unreleased() string {
	t.notePassed()
	for _, app := range t.present.apps {
		if app.owesGate() {
			return app.Name + " has not passed its gate"
		}
	}
	return t.undeployed()
}
