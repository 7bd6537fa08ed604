package sim

import (
	"cmp"
	"slices"
	"time"
)

// autoSyncPromise: apart from the order and the gates, an app gets what auto-sync would have given it.
var autoSyncPromise = promise{"as auto-sync", []*rule{
	{"doubling", []excuse{unknownOutcome, staleComparison, notCompared, lostRecord}, (*truth).judgeRepeat},
	{"going back", []excuse{orphan}, (*truth).judgeDirection},
	{"own hooks", []excuse{unseenHooks}, (*truth).judgeOwnHooks},
	{"heal target", []excuse{inBlindSpot, hiddenPartialSync, orphan}, (*truth).judgeHealTarget},
	healRule,
	probeRule,
	{"prune setting", []excuse{inBlindSpot}, onDeletion((*truth).judgePruneSetting)},
	{"takeover", []excuse{inBlindSpot, pruneOfRollback, unrenderedCommit}, onDeletion((*truth).judgeTakeover)},
	{"early deletion", []excuse{inBlindSpot, pruneOfRollback, editedOrder}, onDeletion((*truth).judgeLaterApps)},
	{"old order", []excuse{inBlindSpot, pruneOfRollback, editedOrder, lostRecord}, onDeletion((*truth).judgeFormerDependents)},
	pruneRule,
	cutShortRule,
	overwritingRule,
	schemaRule,
	{"parallelism", []excuse{inBlindSpot, lostRecord}, (*truth).judgeParallelism},
}}

var (
	healRule        = &rule{name: "heal", excuses: []excuse{controllerAway, stoppedByPerson, perhapsRolledBack, suspendedWorkflow, unrenderedCommit, notReleased, notTakenOver, lostRecord}}
	probeRule       = &rule{name: "probe target", excuses: []excuse{notReleased, inBlindSpot, hiddenPartialSync, orphan}}
	pruneRule       = &rule{name: "prune", excuses: []excuse{forgottenPrune}}
	cutShortRule    = &rule{name: "cut short"}
	overwritingRule = &rule{name: "overwriting"}
	schemaRule      = &rule{name: "schema"}
)

const (
	// unknownOutcome is a sync that another operation has replaced before syncdag could see how it ended.
	unknownOutcome excuse = "unknown outcome"
	// staleComparison is a difference that Argo CD shows, as its cache lags.
	staleComparison excuse = "stale comparison"
	// notCompared is a commit that a later one has overtaken. Argo CD compares only with the newest.
	notCompared excuse = "not compared"
	// unrenderedCommit is an app whose newest commit Argo CD cannot render. Auto-sync heals nothing then, and keeps no leftover of another repository for it.
	unrenderedCommit excuse = "unrendered commit"
	// notReleased is an app whose last sync has failed, or has yet to pass.
	notReleased excuse = "not released"
	// notTakenOver is a workload whose old Application has gone or cannot be vouched for. Any sync of a new one would apply the new name.
	notTakenOver excuse = "not taken over"
	// hiddenPartialSync is a person's, which another operation has replaced unseen. Argo CD keeps no trace of it, so it reads as drift.
	hiddenPartialSync excuse = "hidden partial sync"
	// pruneOfRollback deletes what the bad release had added, at once.
	pruneOfRollback excuse = "prune of a rollback"
	// editedOrder is a pair of apps that was not in that order all the while.
	editedOrder excuse = "edited order"
	// forgottenPrune is a leftover that stays until its app's next release. docs/removing.md says when.
	forgottenPrune excuse = "forgotten prune"
)

// judgeRepeat: an app gets no sync that auto-sync and a resync would not have given it.
func (t *truth) judgeRepeat(_ moment, s syncStart) verdict {
	app := t.app(s.app)
	if s.kind != release {
		return notJudged
	}
	takesItOver := app.owner != s.application || app.folder != s.folder
	differs := s.content != app.content || app.drifted || takesItOver || s.changesExtras || s.changesChildren
	mayHaveNewHooks := app.Hooks && s.commit != app.commit
	wasSyncedSince := func(name string) bool { return t.app(name).syncEnded.After(app.syncBegan.Add(-blindSpot)) }
	if differs || mayHaveNewHooks || app.syncFailed || s.wish.asked || slices.ContainsFunc(app.neededSinceSync, wasSyncedSince) {
		return kept
	}
	lostItsRecord := func(name string) bool { return t.app(name).recordLost }
	return broken("it has that content, and no dependency has been synced").
		unless(app.outcomeUnknown, unknownOutcome).
		unless(s.shown.commit == s.commit && s.shown.differs, staleComparison).
		unless(s.shown.commit != s.commit && (s.commit != app.commit || app.syncedByOthers), notCompared).
		unless(app.recordLost || slices.ContainsFunc(t.present.dependencies(s.app), lostItsRecord), lostRecord)
}

// judgeDirection also finds a rollback that nobody has asked for, as that counts as a release.
func (t *truth) judgeDirection(_ moment, s syncStart) verdict {
	app := t.app(s.app)
	if s.kind != release {
		return notJudged
	}
	goesBack := app.version != 0 && t.git.lastPushOf(app.Repository, s.commit) < app.commit && !t.git.isFrom(app.commit, s.app, s.content)
	return brokenIf(goesBack, "it has been synced to %d", app.commit).unless(t.hasOrphan(app), orphan)
}

func (t *truth) judgeOwnHooks(_ moment, s syncStart) verdict {
	app := t.app(s.app)
	if s.kind != release || !app.Hooks {
		return notJudged
	}
	return brokenIf(s.skipsHooks, "it leaves its hooks out").unless(!app.hooksAreKnown(), unseenHooks)
}

// judgeHealTarget: a sync of single resources passes no gate, so it may only restore what is deployed.
func (t *truth) judgeHealTarget(m moment, s syncStart) verdict {
	if s.kind != partial {
		return notJudged
	}
	app := m.app(s.app)
	return brokenIf(!app.wasGiven(s.content), "it has %v", app.content).
		unless(t.app(s.app).partialIsHidden, hiddenPartialSync).
		unless(t.hasOrphan(app), orphan)
}

// wasGiven also holds for what its last sync gave it, once another Application has changed or deleted that.
func (a *appTruth) wasGiven(given content) bool {
	return given == a.content || a.lastFull.found && a.owner != a.lastFull.application && given == a.lastFull.content
}

// checkProbe: Argo CD's notifications announce the revision of a dry run, so it is one that the app has been given.
func (t *truth) checkProbe(s syncStart) {
	app := t.app(s.app)
	t.checkProbeRate(app)
	isBeingSynced := app.syncedByOthers && t.now.Sub(app.syncBegan) < blindSpot
	t.enter(probeRule, brokenIf(!app.wasGiven(s.content), "%s is probed at %d, but it has %v", s.app, s.commit, app.content).
		unless(app.syncFailed, notReleased).
		unless(isBeingSynced, inBlindSpot).
		unless(app.partialIsHidden, hiddenPartialSync).
		unless(t.hasOrphan(app), orphan))
}

// hiddenDriftFound is how soon the drift of an app that is behind is found, where Argo CD's status shows no sign of it.
const hiddenDriftFound = 5 * time.Minute

// healDue finds a held app whose drift Argo CD shows. The pause between heals doubles.
func (t *truth) healDue(app *appTruth, shown comparison) due {
	isSetAside := !app.exists || app.excluded || app.suspended || app.closed || t.present.suspended
	isReachable := t.fleet.outages[app.Cluster] == nil
	if !t.script.Held || app.Auto || !app.drifted || !shown.differs || app.syncing || isSetAside || !isReachable {
		return due{}
	}
	// One whose change was reverted is behind until that has been checked.
	differs := func(c commit) bool { return c.apps[app.Name] != app.content }
	isBehind := shown.hasOtherValues || slices.ContainsFunc((*t.git)[min(app.commit, shown.commit):shown.commit+1], differs)
	var excuse excuse
	switch {
	case t.isAway():
		excuse = controllerAway
	case t.git.at(shown.commit, app.Name).flaw == "render":
		excuse = unrenderedCommit
	case app.recordLost && isBehind && app.syncIsHidden:
		excuse = lostRecord
	case app.isBetweenApplications() && !t.isHealedUnderFormerName(app):
		excuse = notTakenOver
	case app.syncFailed || app.owesGate() || !app.isHealthy() || app.hadPartialSync:
		excuse = notReleased
	}
	const firstPause, longestPause = 5 * time.Second, 10 * time.Minute
	pause := min(firstPause<<min(app.heals, 10), longestPause)
	if isBehind || app.isBetweenApplications() {
		pause += hiddenDriftFound
	}
	if excuse = cmp.Or(excuse, t.excuseOfApp(app)); excuse == movedApp {
		// A gate or a bar that a move has left keeps no heal away.
		excuse = ""
	}
	return due{"has drifted, and has not been healed", excuse, longestIdle + pause}
}

// isBetweenApplications reports a workload whose Application git has dropped or renamed, until a new one has applied it.
func (a *appTruth) isBetweenApplications() bool {
	return a.isRemoved() || a.renamedInGit || a.madeAt.After(a.syncBegan) || a.moved && a.owner != a.application
}

// isHealedUnderFormerName reports that its parent keeps the old Application for now, and that nobody else has touched that.
func (t *truth) isHealedUnderFormerName(app *appTruth) bool {
	isKept := app.Parent != "" && !t.hasOrphan(app) && app.owner == app.lastFull.application
	return isKept && !app.recordLost && !app.syncedByOthers && app.lastFull.by != byPerson
}

// onDeletion makes a rule about each operation of an AppGraph's that deletes something.
func onDeletion(judge func(*truth, moment, syncStart) verdict) func(*truth, moment, syncStart) verdict {
	return func(t *truth, m moment, s syncStart) verdict {
		if len(s.deletes) == 0 || !t.script.hasAppGraph() {
			return notJudged
		}
		return judge(t, m, s)
	}
}

func (t *truth) judgePruneSetting(m moment, s syncStart) verdict {
	return brokenIf(m.app(s.app).keepsLeftovers, "it is not to prune")
}

// judgeTakeover: what moves to another app is never deleted.
func (t *truth) judgeTakeover(m moment, s syncStart) verdict {
	for _, extra := range s.deletes {
		taker := (*t.git)[s.commit].extras[extra]
		if taker != "" && m.app(taker).exists && !m.app(taker).isRemoved() && !t.git.isFrom(s.commit, taker, m.app(taker).content) {
			isDroppedSince := (*t.git)[t.git.last()].extras[extra] == ""
			isApart := m.app(taker).Repository != m.app(s.app).Repository
			return broken("%s has yet to take over %s", taker, extra).
				unless(s.followsRollback, pruneOfRollback).
				unless(isApart && t.git.at(m.app(taker).head, taker).flaw == "render", unrenderedCommit).
				unless(isDroppedSince && t.git.at(s.commit, taker).flaw == "render", unrenderedCommit)
		}
	}
	return kept
}

// droppedBy is the push that made the leftovers. A prune of its own ends that release, whichever commit it is pinned to.
func (t *truth) droppedBy(s syncStart) int {
	if s.kind == prune {
		return t.git.droppedBy(s.app, s.deletes, t.app(s.app).commit)
	}
	return s.commit
}

// judgeUser: a leftover stays until an app that may use it has the push that dropped it.
func (t *truth) judgeUser(s syncStart, user appTruth) verdict {
	hasMovedOn := t.git.isFrom(min(s.commit, t.droppedBy(s)), user.Name, user.content)
	return brokenIf(!hasMovedOn, "%s has yet to be released, and may use %v", user.Name, s.deletes).unless(s.followsRollback, pruneOfRollback)
}

func (t *truth) judgeLaterApps(m moment, s syncStart) (v verdict) {
	droppedAt := t.pushedAt[t.droppedBy(s)]
	for _, other := range m.apps {
		isLaterOnItsCluster := other.Cluster == m.app(s.app).Cluster && slices.Contains(m.ancestors(other.Name), s.app)
		mayUse := isLaterOnItsCluster || slices.Contains(other.needs, s.app)
		if mayUse && other.Name != s.app && other.exists && !other.excluded {
			v = worse(v, t.judgeUser(s, other).unless(!t.wasOrderedSince(s.app, other.Name, droppedAt), editedOrder))
		}
	}
	return v
}

// judgeFormerDependents: so it does for an app that depended on its owner at that push, unless the edge has been turned round.
func (t *truth) judgeFormerDependents(m moment, s syncStart) (v verdict) {
	droppedAt := t.pushedAt[t.droppedBy(s)]
	for _, other := range m.apps {
		former, wasDropped := t.formerEdges[edge{s.app, other.Name}]
		isTurnedRound := slices.Contains(m.ancestors(s.app), other.Name)
		if !wasDropped || former.until.Before(droppedAt) || isTurnedRound || !other.exists || other.excluded {
			continue
		}
		v = worse(v, t.judgeUser(s, other).
			unless(former.since.After(droppedAt) || !former.wasNoticed, editedOrder).
			unless(other.recordLost, lostRecord))
	}
	return v
}

// mustPrune reports whether an app's leftovers have to go before the script has settled.
func (t *truth) mustPrune(name string) bool {
	app := t.app(name)
	return !app.keepsLeftovers && !app.mayHaveKept && !app.isRemoved()
}

// checkLeftovers takes the owner of each resource that git has dropped, or "" where it is gone.
func (t *truth) checkLeftovers(dropped owners) {
	for _, extra := range sortedKeys(dropped) {
		if owner := dropped[extra]; owner == "" {
			t.enter(pruneRule, kept)
		} else if app := t.app(owner); !app.keepsLeftovers && !app.isRemoved() {
			t.enter(pruneRule, broken("%s keeps %s", owner, extra).unless(app.mayHaveKept, forgottenPrune))
		}
	}
}

// checkTermination: a hook that is running is ended only by a person's stop.
func (t *truth) checkTermination(name string, hookIsRunning bool) {
	t.enter(cutShortRule, brokenIf(hookIsRunning && !t.app(name).refusal.isStop, "a hook of %s is ended, and nobody has stopped it", name))
}

// judgeParallelism leaves parents out, as their syncs may wait for their children's.
func (t *truth) judgeParallelism(m moment, s syncStart) verdict {
	if m.parallelism == 0 || !s.isFull() || t.script.isParent(s.app) {
		return notJudged
	}
	atWork, forgotten := 0, 0
	for _, app := range t.present.apps {
		// An Application that leaves has no record any more, and so takes no slot.
		hasLeft := app.isRemoved() || app.renamedInGit || app.lastFull.application != app.application
		if app.ours && !app.excluded && !hasLeft && !t.script.isParent(app.Name) {
			atWork++
			if app.recordLost {
				forgotten++
			}
		}
	}
	return brokenIf(atWork >= m.parallelism, "%d others are being synced", atWork).unless(atWork-forgotten < m.parallelism, lostRecord)
}
