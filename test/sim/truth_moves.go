package sim

import (
	"slices"
	"time"
)

// What a workload takes along when its Application is renamed, relabelled or removed, and what it leaves behind.

type gatePair struct{ before, after Gates }

type moveTruth struct {
	// moved means that its Application has been renamed, relabelled or removed, or that a commit does so.
	moved bool
	// application is the newest that has been made for it, at madeAt.
	application string
	madeAt      time.Time
	// dropped means that its parent or set no longer declares it, and droppedInGit that its parent's newest commit does not.
	dropped, droppedInGit bool
	// renamedInGit means that its parent's newest commit has another name for it than its Application has.
	renamedInGit bool
	// carries means that its gates no longer select it, and bind it still. syncedSinceLoss means that it has been through those before.
	carries, syncedSinceLoss bool
	// mayWait means that a move, its own or another app's, may have left it a gate or a bar. That lasts until its next release in order.
	mayWait bool
	// gatedSince is when its gates last changed, and departedAt when its parent or set was first told to move it, until that is done.
	gatedSince, departedAt time.Time
	// mayStillWait lasts from then until all has settled.
	mayStillWait bool
	// gainedExtraAt is when it last applied one that it did not have.
	gainedExtraAt time.Time
	// isDismissed means that it is between names, and that a person has skipped it or taken its parent back to the old one.
	isDismissed bool
	// formerRing is the one that it has left since its last release, and formerFolder has that ring's values.
	formerRing, formerFolder string
	// overruledUpTo is the last push before its gates were edited in the cluster.
	overruledUpTo int
	// deletionApprovals counts the gates that its deletion has passed.
	deletionApprovals int
}

func (a *appTruth) isRemoved() bool { return a.dropped || a.droppedInGit }

// bar is what an app or a ring that has left keeps from the apps after it.
type bar struct {
	name  string
	later []string
	// passed is the newest push that it had passed.
	passed int
	since  time.Time
	// isForgotten means that the status has been lost since.
	isForgotten bool
	// isOfReorder means that the app stays, and the later ones have been taken from behind it.
	isOfReorder bool
}

// isReverted reports that an app has lost its change with no sync, and that no later app has one unless it has gone past the bar.
func (t *truth) isReverted(b bar) bool {
	lostItsChange := func(app appTruth) bool {
		hadOther := func(c commit) bool { return c.apps[app.Name] != app.content }
		since := min(max(app.commit, b.passed), t.git.last())
		return app.exists && !t.hasChange(app.Name) && slices.ContainsFunc((*t.git)[since:], hadOther)
	}
	isKeptBack := func(name string) bool {
		return t.hasChange(name) && !t.app(name).pinned && t.app(name).furthestPush <= b.passed
	}
	return slices.ContainsFunc(t.present.apps, lostItsChange) && !slices.ContainsFunc(b.later, isKeptBack)
}

func (t *truth) hasChange(name string) bool {
	app := t.app(name)
	return app.exists && app.content != t.git.at(t.git.last(), name)
}

// hasVerdictAgainstIt reports what surely keeps the apps after it waiting.
func (t *truth) hasVerdictAgainstIt(app *appTruth) bool {
	isBehind := app.content != t.git.at(t.git.last(), app.Name)
	isRejected := app.refusal.stands() && !app.refusal.isStop && !app.refusal.mayBeVoid
	hasFailed := app.syncFailed && !app.metOutage || app.isDegraded() && !app.predatesGraph
	isAtItsGate := app.owed.has("approve") || app.owed.has("smoke")
	isKnown := app.exists && !app.excluded && !app.recordLost && t.fleet.skips[app.Cluster].covers == 0
	staysRolledBack := app.pinned && !t.wasCorrected(app, t.git.last())
	if app.Ring != "" {
		// Its ring's budget may pass it over, and the ring's other clusters and gates vouch for what it has not finished.
		isKnown, isAtItsGate = isKnown && t.script.Rings[t.ringIndex(app)].Budget == 0, false
	}
	return isKnown && (hasFailed || isAtItsGate || isBehind && (isRejected || staysRolledBack))
}

func (t *truth) appsAfter(app *appTruth) (later []string) {
	for i := range t.present.apps {
		other := &t.present.apps[i]
		isKnownEdge := t.wasOrderedSince(app.Name, other.Name, t.noticedUpTo())
		if isKnownEdge || app.Ring != "" && t.ringIndex(other) > t.ringIndex(app) {
			later = append(later, other.Name)
		}
	}
	return later
}

func (t *truth) newestPassed(name string) (newest int) {
	for push := range *t.git {
		if t.passed[pass{name, push}] || t.seemedToPass[pass{name, push}] {
			newest = push
		}
	}
	return newest
}

// isBetweenNames reports an app that has left its place, while its parent has yet to make its successor.
func (t *truth) isBetweenNames(name string) bool {
	return slices.ContainsFunc(t.recent(), func(m moment) bool { return m.app(name).renamedInGit })
}

func (t *truth) isOrphan(name string) bool {
	app := t.app(name)
	return (app.renamedInGit || app.droppedInGit) && t.app(app.Parent).keepsOrphans()
}

func (a *appTruth) keepsOrphans() bool { return a.keepsLeftovers || a.excluded }

// hasOrphan reports a workload that two Applications may fight over, as they would under auto-sync.
func (t *truth) hasOrphan(app *appTruth) bool {
	return app.moved && app.Parent != "" && t.app(app.Parent).keepsOrphans()
}

// isOfOrphan reports a sync of the older of those two.
func (t *truth) isOfOrphan(s syncStart) bool {
	app := t.app(s.app)
	return t.hasOrphan(app) && s.application != app.application
}

// isForgottenRename reports one of those whose place only the lost status knew.
func (t *truth) isForgottenRename(name string) bool {
	return t.isBetweenNames(name) && t.app(name).recordLost
}

// departs comes just before a move. A label leaves no bar, as the order still holds.
func (t *truth) departs(name string, leavesItsPlace bool) {
	t.notePassed()
	app := t.app(name)
	app.moved = true
	if isTooLate := !app.refusal.isStop && !t.hasNoticed(app.refusal.at); isTooLate {
		// The move may reach syncdag first, which then turns the rejection down.
		app.refusal.mayBeVoid = true
	}
	if app.departedAt.IsZero() {
		app.departedAt = t.noticedUpTo()
	}
	t.mayBar(app)
	t.excuseResyncs(name, movedApp)
	if !leavesItsPlace {
		return
	}
	wasInTheClear := func(m moment) bool { return !t.hasVerdictAgainstIt(m.app(name)) }
	if t.isCaughtUp() && !slices.ContainsFunc(t.recent(), wasInTheClear) {
		t.bars = append(t.bars, bar{name: name, later: t.appsAfter(app), passed: t.newestPassed(name), since: *t.now})
	}
}

// leavesRing comes just before an app is removed or relabelled. A ring that had apps and has none passes nothing.
func (t *truth) leavesRing(name string) {
	app := t.app(name)
	t.keepWhatRingHasPassed(app)
	isBeside := func(other appTruth) bool { return other.Name != name && other.Ring == app.Ring && other.exists }
	isItsLast := app.Ring != "" && !slices.ContainsFunc(t.present.apps, isBeside)
	if isItsLast && t.hasNoticed(latest(t.adoptedAt, t.fleet.lastJoined[app.Ring])) && !app.recordLost {
		t.bars = append(t.bars, bar{name: app.Ring, later: t.appsInLaterRings(app), passed: t.newestPassedByRingOf(app), since: *t.now})
	}
}

// mayBar notes the apps that may have to wait for one that leaves, or be taken for its successor.
func (t *truth) mayBar(leaving *appTruth) {
	for i := range t.present.apps {
		app := &t.present.apps[i]
		cameAfter := func(m moment) bool { return slices.Contains(m.ancestors(app.Name), leaving.Name) }
		// An app in no ring goes after all rings, once none of theirs depends on it.
		mayChangeItsPlace := app.Ring == "" && leaving.Ring != ""
		app.mayWait = app.mayWait || app.releases == 0 || mayChangeItsPlace || slices.ContainsFunc(t.recent(), cameAfter)
	}
}

func (t *truth) settled() {
	t.disturbances = 0
	for i := range t.present.apps {
		t.present.apps[i].mayStillWait = false
	}
}

func (t *truth) appsInLaterRings(app *appTruth) (later []string) {
	for i := range t.present.apps {
		if other := &t.present.apps[i]; t.ringIndex(other) > t.ringIndex(app) {
			later = append(later, other.Name)
		}
	}
	return later
}

// newestPassedByRingOf is for the ring's last app. It is the last push where the ring may have passed a release without that.
func (t *truth) newestPassedByRingOf(app *appTruth) int {
	ring := t.script.Rings[t.ringIndex(app)]
	isBeside := func(other App) bool { return other.Ring == ring.Name && other.Cluster != app.Cluster }
	hadOtherClusters := slices.ContainsFunc(t.script.Apps, isBeside) || !t.fleet.lastJoined[ring.Name].IsZero()
	switch isSoaking := ring.Gate.has("soak") && t.now.Sub(app.healthySince) < soakFor; {
	case hadOtherClusters || t.fleet.skips[app.Cluster].covers > 0:
		return t.git.last()
	case isSoaking && app.inOrder && !app.syncedByOthers && !app.syncing:
		return min(t.newestPassed(app.Name), app.commit-1)
	}
	return t.newestPassed(app.Name)
}

// liftBars ends those of a workload that has come good, and of a ring that has an app again.
func (t *truth) liftBars() {
	for i := range t.bars {
		// To exclude an app is a person's word.
		t.bars[i].later = slices.DeleteFunc(t.bars[i].later, func(later string) bool { return t.app(later).excluded })
	}
	t.endBars(func(b bar) bool {
		if t.script.hasRing(b.name) {
			return !t.fleet.lastJoined[b.name].Before(b.since)
		}
		app := t.app(b.name)
		// A resume that comes with the move may reach syncdag first.
		if isResumed := t.request != nil && t.request.resumes && t.request.covers(app); isResumed && !t.hasNoticed(b.since) {
			return true
		}
		if !app.exists {
			return t.isReverted(b)
		}
		return !t.hasVerdictAgainstIt(app) || t.newestPassed(b.name) > b.passed
	})
}

// endBars counts each that has kept a change from a later app for longer than the blind spot.
func (t *truth) endBars(isOver func(bar) bool) {
	for _, b := range t.bars {
		if isOver(b) && t.hasNoticed(b.since) && slices.ContainsFunc(b.later, t.hasChange) {
			t.enter(barRule, kept)
		}
	}
	t.bars = slices.DeleteFunc(t.bars, isOver)
}

func (t *truth) noteAction(verb string) {
	if !slices.Contains([]string{"wait", "rest", "settle", "notice", "expect", "approve", "dismiss"}, verb) {
		t.disturbances++
	}
}

// dismissed follows the command that Stalled names, which ships what had been kept out.
func (t *truth) dismissed(name string) {
	t.endBars(func(b bar) bool { return b.name == name })
	if t.script.hasRing(name) {
		return
	}
	t.enter(needlessBarRule, brokenIf(t.disturbances <= 1, "%s was at rest when it left, and bars others", name))
	if app := t.app(name); app.moved {
		app.pinned, app.pinnedByHand, app.stoppedCommit = false, false, 0
		app.isDismissed = app.renamedInGit
	}
	t.remember()
}

// placed takes the gates that select the Application as it is now declared, or nil.
func (t *truth) placed(name string, renamed, dropped bool, selecting *gatePair) {
	app := t.app(name)
	app.dropped, app.moved, app.isDismissed = dropped, true, false
	switch has := (gatePair{app.Before, app.Gate}); {
	case selecting == nil && !app.carries && (app.recordLost || !app.gatedSince.Before(app.departedAt)):
		t.shedGates(app)
	case selecting == nil:
		app.syncedSinceLoss = app.syncedSinceLoss && app.carries && !renamed
		app.carries = true
	case *selecting == has:
		app.carries = false
	default:
		app.Before = selecting.before
		t.setGatesAfter(app, selecting.after)
		t.gatesWritten(app)
	}
	app.departedAt = time.Time{}
	t.reordered()
}

// noteNewcomer is for each new Application. Where the successor of an app cannot be told, it waits in that one's place.
func (t *truth) noteNewcomer(app *appTruth) {
	mayHaveLeft := func(other appTruth) bool { return other.Name != app.Name && (other.moved || other.recordLost) }
	app.mayWait = app.mayWait || slices.ContainsFunc(t.present.apps, mayHaveLeft)
}

func (t *truth) gatesWritten(app *appTruth) {
	app.carries, app.formerRing, app.gatedSince = false, "", *t.now
	t.reordered()
}

// replaceSuite is a person's edit of the AppGraph. It takes the old smoke test out of the spec, which lifts it where it is only carried.
func (t *truth) replaceSuite(app *appTruth) {
	app.suite++
	switch {
	case !app.Before.has("smoke") && !app.Gate.has("smoke"):
	case app.carries:
		t.shedGates(app)
	case !app.departedAt.IsZero():
		app.gatedSince = *t.now
	}
}

// shedGates is for those that it has passed once more, or that syncdag need not know of.
func (t *truth) shedGates(app *appTruth) {
	app.Before, app.carries, app.mayWait = "", false, true
	t.setGatesAfter(app, "")
}

// passedCarriedGates follows the start of a release. Those after the app are carried until it has passed.
func (a *appTruth) passedCarriedGates() {
	a.formerRing = ""
	if a.inOrder {
		a.mayStillWait, a.mayWait = a.mayStillWait || a.mayWait, false
	}
	if a.carries {
		a.Before, a.syncedSinceLoss = "", true
	}
}

func (t *truth) changesRing(name, ring, formerFolder string) {
	t.departs(name, true)
	t.leavesRing(name)
	app := t.app(name)
	if app.formerRing == "" && !app.recordLost && t.hasNoticed(app.gatedSince) {
		app.formerRing, app.formerFolder = app.Ring, formerFolder
	}
	app.exists, app.Ring, app.gatedSince = false, ring, *t.now
	t.joinsRing(app)
	app.exists = true
	for i := range t.bars {
		// It has been taken out from behind them, and so answers to its new ring.
		t.bars[i].later = slices.DeleteFunc(slices.Clone(t.bars[i].later), func(later string) bool { return later == name })
	}
}

// applicationDeleted may leave the workload another Application.
func (t *truth) applicationDeleted(name string, wasOperating, wasItsLast bool) {
	app := t.app(name)
	if wasOperating && app.syncing {
		app.syncing, app.ours, app.outcomeUnknown = false, false, true
	}
	// A rollback by hand goes with the Application, unless syncdag has seen where it went.
	app.pinnedByHand = app.pinnedByHand && !wasOperating && t.hasNoticed(app.syncEnded)
	if t.wasCorrected(app, t.git.last()) {
		// That is told by its content, which may be about to go.
		app.pinned = false
	}
	if wasItsLast {
		app.exists, app.outcomeUnknown, app.deletionApprovals = false, true, 0
	}
	t.reordered()
}

// forgetMoves follows the loss of the status, which alone knew of them.
func (t *truth) forgetMoves() {
	for i := range t.bars {
		t.bars[i].isForgotten = true
	}
}
