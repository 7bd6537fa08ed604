package sim

import (
	"cmp"
	"slices"
	"time"
)

// orderPromise: no sync starts before all that the app depends on has passed that commit, and nothing waits for any other app.
var orderPromise = promise{"order", []*rule{
	{"order", []excuse{inBlindSpot, lostRecord, ancestorInMidSync, editedGate, betweenNames, orphan, returnsAsItWas}, inOrder((*truth).judgeAncestors)},
	{"parent first", []excuse{parentDoesNotRender, orphan}, inOrder((*truth).judgeSpec)},
	{"healthy dependency", []excuse{inBlindSpot, lostRecord, orphan, betweenNames}, inOrder((*truth).judgeHealth)},
	{"migration first", []excuse{inBlindSpot, unseenHooks, severalBranches, lostRecord, orphan, betweenNames}, inOrder((*truth).judgeMigrations)},
	resyncRule,
	independenceRule,
}}

var (
	resyncRule       = &rule{name: "resync", excuses: []excuse{lostRecord, perhapsRolledBack, movedApp}}
	independenceRule = &rule{name: "independence", excuses: []excuse{
		controllerAway, stoppedByPerson, perhapsRolledBack, suspendedWorkflow, noFreeSlot, ringsTurn, gateMayRunAgain, engineDown, excludedRelative, movedApp,
	}}
)

const (
	// ancestorInMidSync has passed the commit, and is on its way to another.
	ancestorInMidSync excuse = "ancestor in mid-sync"
	// betweenNames is an app that git has renamed, and that has no new Application yet. What that declares is not known.
	betweenNames excuse = "between names"
	// orphan is an Application that its parent has dropped, and may not prune. It has that parent's place in the order no more.
	orphan excuse = "orphan"
	// returnsAsItWas is a ring's app that was deleted, and gets back what it last ran. So do those before it.
	returnsAsItWas excuse = "returns as it was"
	// editedGate lets a later commit count for one from before the gates after an app were edited.
	editedGate excuse = "edited gate"
	// parentDoesNotRender lets a child in another repository keep its spec, as under auto-sync.
	parentDoesNotRender excuse = "parent does not render"
	// unseenHooks are those that syncdag has not seen the app's last sync run. Argo CD shows them nowhere else.
	unseenHooks excuse = "unseen hooks"
	// severalBranches leave it in doubt which commits a release has.
	severalBranches excuse = "several branches"
	// suspendedWorkflow is one with a step for the app.
	suspendedWorkflow excuse = "suspended workflow"
	// noFreeSlot is a limit on parallelism, while other apps are at work.
	noFreeSlot excuse = "no free slot"
	// ringsTurn is an app of a ring, which waits for more than its ancestors.
	ringsTurn excuse = "in a ring"
	// gateMayRunAgain is a gate after an ancestor, which runs for each resync too, or after an app whose record was lost.
	gateMayRunAgain excuse = "gate may run again"
	// engineDown keeps an app at a user's gate whose pod has run.
	engineDown excuse = "engine down"
	// excludedRelative is of an ancestor's family, which is waited for as a whole.
	excludedRelative excuse = "excluded relative"
)

// inOrder makes a rule about each release that is no hotfix. After a force-push, its revision can stand for either push.
func inOrder(judge func(t *truth, m moment, s syncStart, push int) verdict) func(*truth, moment, syncStart) verdict {
	return func(t *truth, m moment, s syncStart) (v verdict) {
		if s.kind != release || s.wish.forced {
			return notJudged
		}
		for _, push := range t.git.pushesOf(m.app(s.app).Repository, s.commit) {
			v = better(v, judge(t, m, s, push))
		}
		return v.unless(t.isOrphan(s.app) || t.isOfOrphan(s), orphan)
	}
}

func (t *truth) judgeAncestors(m moment, s syncStart, push int) (v verdict) {
	if t.mayHaveLostCycle(m, s.app) {
		return broken("it is behind a cycle").unless(true, betweenNames)
	}
	for _, name := range m.ancestors(s.app) {
		switch other := m.app(name); {
		case name == s.app:
			return broken("it is in a cycle")
		case other.isDismissed:
			v = worse(v, t.judgePassed(other, push).unless(true, betweenNames))
		case !other.exists:
			return broken("%s does not exist", name)
		default:
			v = worse(v, t.judgeContent(m, push, name, other.content).unless(other.syncing, ancestorInMidSync))
			v = worse(v, t.judgePassed(other, push).unless(t.hasOrphan(other), orphan))
		}
	}
	if v.excuse == parentDoesNotRender {
		// That is counted once, for the child itself.
		return kept
	}
	app := t.app(s.app)
	isNew := app.madeAt.After(app.syncBegan)
	return v.unless(slices.ContainsFunc(m.ancestors(s.app), t.isForgottenRename), lostRecord).
		unless(app.Ring != "" && isNew && s.content == app.lastFull.content, returnsAsItWas)
}

// mayHaveLostCycle reports that an app before this one has left, and may have taken the cycle with it.
func (t *truth) mayHaveLostCycle(m moment, name string) bool {
	return m.isCyclic && slices.ContainsFunc(m.ancestors(name), t.isBetweenNames)
}

func (t *truth) judgeSpec(m moment, s syncStart, push int) verdict {
	if m.app(s.app).Parent == "" {
		return notJudged
	}
	return t.judgeContent(m, push, s.app, s.content)
}

// judgeContent asks for the manifests and the spec of a push, or of a later one.
func (t *truth) judgeContent(m moment, push int, name string, has content) verdict {
	if t.git.isFrom(push, name, has) {
		return kept
	}
	v := broken("%s has the manifests of %d and the spec of %d", name, has.version, has.spec)
	lacksOnlyTheSpec := t.git.isFrom(push, name, content{version: has.version, spec: t.git.at(push, name).spec})
	for _, parent := range m.parents(name) {
		isBroken := func(c commit) bool { return c.apps[parent].flaw == "render" }
		isApart := m.app(parent).Repository != m.app(name).Repository
		v = v.unless(lacksOnlyTheSpec && isApart && slices.ContainsFunc((*t.git)[push:], isBroken), parentDoesNotRender)
	}
	return v
}

// judgePassed lets a later commit count, unless the app has a gate and there is no doubt which commits a release has.
func (t *truth) judgePassed(app *appTruth, push int) verdict {
	needsThatCommit := t.script.hasAppGraph() && t.script.hasOneBranch() && app.Gate != "" && !app.excluded && !app.Auto
	last := t.git.last()
	if needsThatCommit {
		last = push
	}
	if t.passed.hasAny(app.Name, push, last) {
		return kept
	}
	if push <= app.gateEditCovers {
		last = t.git.last()
	}
	return broken("%s has not been healthy and past its gate with that commit", app.Name).
		unless(t.passed.hasAny(app.Name, push, last), editedGate).
		unless(t.seemedToPass.hasAny(app.Name, push, last), lostRecord)
}

// judgeHealth has no blind spot for a sync that syncdag has started itself.
func (t *truth) judgeHealth(m moment, s syncStart, _ int) (v verdict) {
	for _, name := range m.dependencies(s.app) {
		other := m.app(name)
		v = worse(v, brokenIf(!other.isHealthy() || t.app(name).ours, "its dependency %s is %s, or in mid-sync", name, other.health).
			unless(t.isForgottenRename(name), lostRecord).
			unless(other.isDismissed || t.mayHaveLostCycle(m, s.app), betweenNames))
	}
	return v
}

// judgeMigrations: a change ships only once the hooks of its dependencies have run at that push or since.
func (t *truth) judgeMigrations(m moment, s syncStart, push int) (v verdict) {
	if !t.script.hasAppGraph() || m.suspended || s.content == m.app(s.app).content {
		return notJudged
	}
	for _, name := range m.dependencies(s.app) {
		other := m.app(name)
		if !other.Hooks || other.Auto || other.excluded || other.suspended {
			continue
		}
		v = worse(v, brokenIf(t.git.lastPushOf(other.Repository, other.commit) < push, "the hooks of %s last ran at %d", name, other.commit).
			unless(!other.hooksAreKnown(), unseenHooks).
			unless(t.isForgottenRename(name), lostRecord).
			unless(other.isDismissed || t.mayHaveLostCycle(m, s.app), betweenNames).
			unless(!t.script.hasOneBranch(), severalBranches))
	}
	return v
}

// hooksAreKnown reports that syncdag has seen a sync of the app run them.
func (a *appTruth) hooksAreKnown() bool {
	return !a.recordLost && !a.mayBePinned && !a.skippedHooks && a.commit != 0
}

// owedResync is what a dependency's sync has made due to an app, until the app's own next sync begins.
type owedResync struct {
	after  string
	excuse excuse
}

// oweResyncs follows a release of syncdag's that has changed an app, or was itself a resync.
func (t *truth) oweResyncs(synced string) {
	for i := range t.present.apps {
		app := &t.present.apps[i]
		if app.takesResyncs() && slices.Contains(t.present.dependencies(app.Name), synced) {
			app.resync = owedResync{after: synced}
			t.enter(resyncRule, kept)
			if app.mayBePinned && (app.syncing || !t.hasNoticed(app.syncEnded)) {
				app.resync.excuse = perhapsRolledBack
			}
			if t.app(synced).recordLost && t.isAway() {
				// No controller has seen that sync under way since.
				app.resync.excuse = lostRecord
			}
		}
	}
}

func (a *appTruth) takesResyncs() bool {
	return a.exists && !a.isRemoved() && !a.excluded && !a.neverResynced && !a.Auto
}

// excuseResyncs covers those that an app owes, and those that are owed for its sync.
func (t *truth) excuseResyncs(name string, excuse excuse) {
	for i := range t.present.apps {
		if app := &t.present.apps[i]; app.resync.after != "" && (app.Name == name || app.resync.after == name) {
			app.resync.excuse = excuse
		}
	}
}

// checkResyncs is for when all has settled.
func (t *truth) checkResyncs() {
	for i := range t.present.apps {
		app := &t.present.apps[i]
		switch owed := app.resync; {
		case owed.after == "":
		case owed.excuse != "":
			t.waive(resyncRule, owed.excuse)
		default:
			t.fail(resyncRule.name, app.Name+" has had no sync since that of its dependency "+owed.after)
		}
		app.resync = owedResync{}
	}
}

// longestIdle is more than an app may let a dependent go first, and then wait for the engine.
const longestIdle = 90 * time.Second

// releaseDue finds an app with a change that Argo CD shows, whose ancestors and parents all have the last commit.
func (t *truth) releaseDue(app *appTruth, shown comparison) due {
	m, last := t.present, t.git.last()
	hasChange := app.content != t.git.at(last, app.Name) && shown.commit == app.head
	if !hasChange || m.suspended || app.Auto || app.Gate.has("approve") || !t.isFreeToMove(app) {
		return due{}
	}
	ancestors := m.ancestors(app.Name)
	excuse := cmp.Or(t.excuseOfGraph(app), t.excuseOfApp(app))
	if app.Gate.has("smoke") && t.now.Before(t.engineBackAt) {
		excuse = cmp.Or(excuse, engineDown)
	}
	if app.Gate != "" && app.recordLost {
		excuse = cmp.Or(excuse, gateMayRunAgain)
	}
	for _, name := range slices.Concat(ancestors, m.parents(app.Name)) {
		other := m.app(name)
		isReleased := other.content == t.git.at(last, name) && other.isHealthy() && !other.drifted && !other.syncFailed
		if name == app.Name || !isReleased || !t.isFreeToMove(other) {
			return due{}
		}
		excuse = cmp.Or(excuse, t.excuseOfApp(other))
		if other.Gate != "" {
			excuse = cmp.Or(excuse, gateMayRunAgain)
		}
	}
	if slices.ContainsFunc(ancestors, m.hasExcludedRelative) {
		excuse = cmp.Or(excuse, excludedRelative)
	}
	return due{"has had a change and nothing to wait for", excuse, longestIdle}
}

func (t *truth) isFreeToMove(app *appTruth) bool {
	isSetAside := !app.exists || app.isRemoved() || app.excluded || app.suspended || app.closed
	isAtGate := app.Before != "" || app.owesGate()
	return !isSetAside && !isAtGate && !app.syncing && t.git.at(t.git.last(), app.Name).flaw == ""
}

func (t *truth) excuseOfGraph(app *appTruth) excuse {
	atWork := 0
	for _, other := range t.present.apps {
		if other.Name != app.Name && (other.syncing || other.version > 0 && !other.isHealthy()) {
			atWork++
		}
	}
	switch limit := t.present.parallelism; {
	case t.isAway():
		return controllerAway
	case limit > 0 && atWork >= limit:
		return noFreeSlot
	case app.Ring != "":
		return ringsTurn
	}
	return ""
}

// excuseOfApp is why syncdag may keep one app where it is.
func (t *truth) excuseOfApp(app *appTruth) excuse {
	switch {
	case app.refusal.holdsAt(app.head):
		return stoppedByPerson
	case app.mayBeRolledBack() || len(app.wish.rollBackTo) > 0:
		return perhapsRolledBack
	case app.paused.workflow != "":
		return suspendedWorkflow
	case app.carries || app.mayWait || app.mayStillWait || app.formerRing != "":
		return movedApp
	}
	return ""
}
