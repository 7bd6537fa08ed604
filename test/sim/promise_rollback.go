package sim

import (
	"fmt"
	"slices"
	"time"
)

// rollbackPromise: a rollback happens, returns just what has changed to what has passed, takes dependents first, and stays.
var rollbackPromise = promise{"rollbacks", []*rule{
	{"rollback target", []excuse{lostRecord, perhapsARelease, orphan}, (*truth).judgeRollbackTarget},
	{"reverse order", []excuse{perhapsARelease, severalRollbacks, editedOrder}, (*truth).judgeReverseOrder},
	{"rollback stays", []excuse{inBlindSpot, perhapsARelease, lostRecord, unwatchedRollback, orphan}, (*truth).judgePin},
	{"needless rollback", []excuse{perhapsARelease, notCompared, lostRecord, movedApp}, (*truth).judgeNeed},
	{"rollback's pace", []excuse{severalRollbacks, lostRecord}, (*truth).judgePace},
	{"rollback's prune", []excuse{notCompared}, onDeletion((*truth).judgeMovedResources)},
	rollbackHappensRule,
}}

var rollbackHappensRule = &rule{name: "rollback happens", excuses: []excuse{controllerAway, suspendedWorkflow, otherWorkFirst, mayNotSync}}

const (
	// perhapsARelease is a sync to a commit that both a rollback and a release could have chosen.
	perhapsARelease excuse = "perhaps a release"
	// severalRollbacks were asked for or set off at once, so it cannot be told which one a sync is of.
	severalRollbacks excuse = "several rollbacks"
	// unwatchedRollback is one by hand that cannot be told from a sync to what was then the newest commit.
	unwatchedRollback excuse = "unwatched rollback"
	// otherWorkFirst is a sync that has yet to end, or another app's rollback.
	otherWorkFirst excuse = "other work first"
	// mayNotSync is a closed window, or an order that cannot be worked out.
	mayNotSync excuse = "may not sync"
)

// rollbackTruth is an app's part in rollbacks. An "undo" is one to an earlier release, as against one to a named revision.
type rollbackTruth struct {
	// undoCauses are the requests and failures for which syncdag may undo the app, until its next full sync.
	undoCauses []string
	// undoneFor are those of its last full sync, if that was an undo. bad and badCommit are what it had before.
	undoneFor []string
	bad       content
	badCommit int
	// pinned is set by a rollback of syncdag's and pinnedByHand by a person's, until the app is resumed.
	pinned, pinnedByHand bool
	// mayBePinned is set by anything that could be taken for one, until the app is resumed or released.
	mayBePinned bool
	// awaitsRepeat means that its undo has not reached its cluster, and that nothing has been done to it since.
	awaitsRepeat bool
	// resumedMeanwhile means that it was resumed while its undo was under way.
	resumedMeanwhile bool
	// leftByHand is the commit that a person took it back from, to one that it never had. unwatched means that no controller saw that begin.
	leftByHand int
	unwatched  bool
	// handCommit is that of its last sync by hand.
	handCommit int
	// passedWith is all that it has been healthy and past its gate with. A hotfix may have had what no commit has.
	passedWith []content
	// foundWith is what it had while syncdag had no record of it, or what a person had it rolled back to. A rollback may return to that.
	foundWith []content
	// rolledBackTo is the revision of syncdag's last sync of it, if that was a rollback.
	rolledBackTo string
	// changedBy is the last push with which a sync has changed it, failed, or come from someone else. perhapsChangedBy is the last of which Argo CD could not tell.
	changedBy, perhapsChangedBy int
	// canReturn means that syncdag has replaced what it had passed with, and has seen all that happened to it since.
	canReturn bool
	// rollbackDueSince is when a person was given to expect a rollback that has yet to begin.
	rollbackDueSince time.Time
}

func (a *appTruth) wasUndone() bool { return a.undoneFor != nil }

func (a *appTruth) mayBeRolledBack() bool { return a.mayBePinned || a.undoCauses != nil }

// noteUndoCauses enters the request that is waiting, and each failure that the policy may act on.
func (t *truth) noteUndoCauses() {
	for i := range t.present.apps {
		t.forgetCalledOffRollback(&t.present.apps[i])
	}
	note := func(cause string, covers func(*appTruth) bool) {
		for i := range t.present.apps {
			if app := &t.present.apps[i]; covers(app) {
				app.undoCauses = with(app.undoCauses, cause)
			}
		}
	}
	if request := t.request; request != nil && request.undoes {
		// A move to another ring may reach syncdag after the request.
		wasCovered := func(app *appTruth) bool {
			return request.covers(app) || slices.ContainsFunc(t.recent(), func(m moment) bool { return request.covers(m.app(app.Name)) })
		}
		note("request "+request.id, wasCovered)
	}
	if !t.fleet.rollsBackApps() {
		return
	}
	for i := range t.present.apps {
		if failed := &t.present.apps[i]; t.mayHaveFailed(failed) {
			cause := fmt.Sprint("failure of ", failed.Name, " in its release ", failed.releases)
			note(cause, func(app *appTruth) bool { return app == failed || t.fleet.rollsBackRings() && app.Ring == failed.Ring })
		}
	}
	for ring, at := range t.fleet.gateFailedAt {
		if !t.hasNoticed(at.Add(longestEnginePass)) {
			note(fmt.Sprint("gate of ", ring, " at ", at), func(app *appTruth) bool { return app.Ring == ring })
		}
	}
}

// longestEnginePass is how long the engine may take to tell that a gate's pod has ended.
const longestEnginePass = 15 * time.Second

func (t *truth) mayHaveFailed(app *appTruth) bool {
	didNotRender := func(m moment) bool { return t.git.at(m.app(app.Name).head, app.Name).flaw == "render" }
	doesNotRender := t.git.at(t.git.last(), app.Name).flaw == "render" || slices.ContainsFunc(t.recent(), didNotRender)
	isOverdue := app.ours && t.now.Sub(app.syncBegan) > stepTimeout-blindSpot
	return app.syncFailed || isOverdue || app.mayBeBlamed || app.isDegraded() || app.drifted || doesNotRender || t.hasOrphan(app)
}

// mayBeUndo reports a sync of syncdag's that has a cause and may go back, or repeats an undo which did not end well.
func (t *truth) mayBeUndo(s syncStart) bool {
	app := t.app(s.app)
	hasEarlierValues := s.content.spec < app.lastFull.content.spec || s.folder != app.folder && s.folder == app.formerFolder
	repeatsSyncByHand := s.commit == app.furthestPush && app.lastFull.by == byPerson
	// A new Application, or one that Argo CD had not compared with it, may have been given another commit with the content that it had.
	wasSyncedToSame := s.commit != app.commit && s.content == app.content && (app.madeAt.After(t.adoptedAt) || app.perhapsChangedBy >= app.commit)
	mayGoBack := s.commit < app.furthestPush || hasEarlierValues || repeatsSyncByHand || wasSyncedToSame
	return app.undoCauses != nil && mayGoBack && s.found || app.wasUndone() && app.isRolledBackAgainBy(s)
}

// isRolledBackAgainBy reports a sync that repeats a rollback which did not end well, was overtaken by one that failed, or was of another Application.
func (a *appTruth) isRolledBackAgainBy(s syncStart) bool {
	if !s.found {
		return s.revision == a.lastFull.revision
	}
	return s.revision == a.rolledBackTo && (a.outcomeUnknown || a.recordLost || !a.lastFull.found || s.application != a.lastFull.application)
}

// surelyGoesBack reports a sync that no release could have made.
func (t *truth) surelyGoesBack(s syncStart) bool {
	app := t.app(s.app)
	return !s.found || t.git.lastPushOf(app.Repository, s.commit) < app.commit
}

func (t *truth) judgeRollbackTarget(_ moment, s syncStart) verdict {
	app := t.app(s.app)
	if !s.undoes || s.isToNamedRevision() {
		return notJudged
	}
	seemedToPass := false
	for commit := range *t.git {
		seemedToPass = seemedToPass || t.git.at(commit, s.app) == s.content && t.seemedToPass[pass{s.app, commit}]
	}
	isKnownGood := slices.Contains(app.foundWith, s.content) || slices.Contains(app.passedWith, s.content)
	return brokenIf(!isKnownGood, "it has never passed with %v", s.content).
		unless(seemedToPass, lostRecord).
		unless(s.isInDoubt, perhapsARelease).
		unless(t.hasOrphan(app), orphan)
}

// judgeReverseOrder cannot know which apps an undo is for until each begins. So it looks for an earlier app that has gone first.
func (t *truth) judgeReverseOrder(m moment, s syncStart) verdict {
	app := m.app(s.app)
	if !s.undoes || s.isToNamedRevision() {
		return notJudged
	}
	v := t.judgeRepeatedUndo(app)
	for i := range m.apps {
		other := &m.apps[i]
		isShared := func(cause string) bool { return slices.Contains(app.undoCauses, cause) }
		if !other.lastFull.undoes || other.resumedMeanwhile || !slices.ContainsFunc(other.undoneFor, isShared) {
			continue
		}
		earlier, later := other, app
		if other.ours && t.comesAfter(other, app) {
			earlier, later = app, other
		} else if !t.comesAfter(app, other) || !other.syncBegan.After(app.syncBegan) {
			continue
		}
		since := other.syncBegan.Add(-blindSpot)
		wereInTheirRings := later.Ring != "" && latest(earlier.gatedSince, later.gatedSince).Before(since)
		wasOrdered := wereInTheirRings || t.wasOrderedSince(earlier.Name, later.Name, since)
		v = worse(v, broken("%s is rolled back before %s has been", earlier.Name, later.Name).
			unless(s.isInDoubt || other.lastFull.isInDoubt, perhapsARelease).
			unless(len(app.undoCauses) > 1 || len(other.undoneFor) > 1 || app.wasUndone() && app.isRolledBackAgainBy(s), severalRollbacks).
			unless(!wasOrdered || later.madeAt.After(since), editedOrder))
	}
	return v
}

// judgeRepeatedUndo: a ring's cluster that has been away is rolled back in that order too, whenever it returns.
func (t *truth) judgeRepeatedUndo(app *appTruth) verdict {
	goesFirst := func(later appTruth) bool {
		return later.awaitsRepeat && !later.moved && later.Cluster == app.Cluster && slices.Contains(t.present.ancestors(later.Name), app.Name)
	}
	isRepeat := app.awaitsRepeat && app.undoCauses == nil && app.Ring != ""
	return brokenIf(isRepeat && slices.ContainsFunc(t.present.apps, goesFirst), "an app after it is yet to be tried again")
}

func (t *truth) comesAfter(later, earlier *appTruth) bool {
	inLaterRing := earlier.Ring != "" && t.ringIndex(later) > t.ringIndex(earlier)
	return inLaterRing || slices.Contains(t.present.ancestors(later.Name), earlier.Name)
}

// judgePin: nothing but another rollback moves an app that was rolled back, until it is resumed or git is corrected.
func (t *truth) judgePin(m moment, s syncStart) verdict {
	then, app := m.app(s.app), t.app(s.app)
	onlyRestores := s.kind == partial && s.content == app.content
	if s.kind == rollback || s.followsRollback || onlyRestores || !app.mayBePinned {
		return notJudged
	}
	// syncdag knows its own rollbacks, so only one by hand can be in the blind spot.
	isPinned := app.pinned && !t.wasCorrected(app, s.commit)
	// Argo CD tells only of the last operation.
	isHidden := app.syncedByOthers || app.moved || then.pinnedByHand
	return brokenIf(isPinned || then.pinnedByHand && app.pinnedByHand, "it was rolled back").
		unless(app.lastFull.isInDoubt, perhapsARelease).
		unless(t.isOfOrphan(s), orphan).
		unless(isHidden && app.recordLost, lostRecord).
		unless(isHidden && app.unwatched && app.leftByHand != 0 && s.commit != app.leftByHand, unwatchedRollback)
}

// wasCorrected reports that git has been reverted for an app that was undone, or has given it another spec, by a push.
func (t *truth) wasCorrected(app *appTruth, revision int) bool {
	last := t.git.lastPushOf(app.Repository, revision)
	return app.wasUndone() && slices.ContainsFunc((*t.git)[min(app.badCommit+1, last+1):last+1], func(c commit) bool {
		inGit := c.apps[app.Name]
		return inGit == app.content || inGit == app.lastFull.content || inGit.spec != app.bad.spec
	})
}

// judgeNeed: an app to which nothing else was deployed is left alone.
func (t *truth) judgeNeed(_ moment, s syncStart) verdict {
	app := t.app(s.app)
	if !s.undoes || s.isToNamedRevision() || s.revision == app.rolledBackTo {
		return notJudged
	}
	push := t.git.pushesOf(app.Repository, s.commit)[0]
	return brokenIf(!s.changes(app) && app.changedBy <= push, "no sync has changed it since").
		unless(s.isInDoubt, perhapsARelease).
		unless(app.perhapsChangedBy > push, notCompared).
		unless(app.recordLost, lostRecord).
		unless(app.moved, movedApp)
}

func (s *syncStart) changes(app *appTruth) bool {
	takesItOver := app.owner != s.application || app.folder != s.folder
	return s.content != app.content || app.drifted || takesItOver || s.changesExtras || s.changesChildren
}

// judgePace holds rollbacks to a ring's maxUpdate.
func (t *truth) judgePace(m moment, s syncStart) verdict {
	app := t.app(s.app)
	if s.kind != rollback || s.isInDoubt || app.Ring == "" || app.formerRing != "" {
		return notJudged
	}
	ring := t.script.Rings[t.ringIndex(app)]
	isAtWork := func(other *appTruth) bool {
		return other.ours && other.lastFull.kind == rollback && !other.lastFull.isInDoubt
	}
	mayBeEnded := func(other *appTruth) bool {
		return other.undoCauses != nil || other.resumedMeanwhile || other.refusal.stands()
	}
	var atWork []*appTruth
	for cluster, apps := range m.clustersOf(ring) {
		if i := slices.IndexFunc(apps, isAtWork); i >= 0 && cluster != app.Cluster {
			atWork = append(atWork, apps[i])
		}
	}
	return brokenIf(ring.AtOnce > 0 && len(atWork) >= ring.AtOnce, "%d other clusters are being rolled back", len(atWork)).
		unless(slices.ContainsFunc(atWork, mayBeEnded), severalRollbacks).
		unless(slices.ContainsFunc(atWork, func(other *appTruth) bool { return other.recordLost }), lostRecord)
}

// judgeMovedResources: a rollback deletes nothing that the cluster had before, in another app.
func (t *truth) judgeMovedResources(_ moment, s syncStart) (v verdict) {
	for _, extra := range s.deletes {
		if wasShown, hasMoved := t.movedExtras[extra]; s.followsRollback {
			v = worse(v, brokenIf(hasMoved && (*t.git)[s.commit].extras[extra] != "", "%s has only moved to it", extra).unless(!wasShown, notCompared))
		}
	}
	return v
}

// noteChange comes as a sync that touches the workload begins.
func (t *truth) noteChange(app *appTruth, s syncStart) {
	push, isOwnRelease := t.git.lastPushOf(app.Repository, s.commit), s.by == bySyncdag && s.kind == release
	switch {
	case s.by != bySyncdag || s.isFull() && s.changes(app):
		app.changedBy = max(app.changedBy, push)
	case (isOwnRelease || s.isInDoubt) && (s.shown.commit != s.commit || s.shown.differs || app.lastFull.mayBeRollback()):
		app.perhapsChangedBy = max(app.perhapsChangedBy, push)
	}
	if s.by == bySyncdag && !s.isFull() {
		return
	}
	wasReleased := app.isHealthy() && t.now.Sub(app.healthySince) > longestIdle && !app.syncFailed && !app.owesGate() && !app.mayBeBlamed && !app.refusal.stands()
	replacesGood := wasReleased && s.content != app.content && t.isCaughtUp() && app.lastFull.by != byPerson
	app.canReturn = isOwnRelease && (app.canReturn || replacesGood) && !app.recordLost && !app.mayBeRolledBack()
	if !isOwnRelease {
		app.rollbackDueSince = time.Time{}
	}
	if s.kind == rollback && s.found {
		app.rolledBackTo = s.revision
	} else if isOwnRelease && s.found {
		app.rolledBackTo = ""
	}
}

// rollbackAnswered takes the apps that the person is told will be rolled back. Some must be, whatever the answer says.
func (t *truth) rollbackAnswered(promised []string) {
	for _, app := range t.askedFor() {
		hasLastChange := !slices.ContainsFunc(t.present.apps, func(other appTruth) bool {
			return other.Name != app.Name && (other.furthestPush >= app.changedBy || other.recordLost || other.moved)
		})
		isMeant := len(t.request.apps) == 1 || hasLastChange && t.script.hasOneBranch() && !t.script.isParent(app.Name)
		mustReturn := t.request.undoes && isMeant && app.canReturn && !app.Auto && !app.moved && t.hasNoticed(app.syncBegan) && !t.fleet.rollsBackApps()
		// A person's sync that syncdag sees only after the request ends the rollback.
		meetsSyncByHand := app.lastFull.by == byPerson && !t.hasNoticed(app.syncBegan)
		if (mustReturn || slices.Contains(promised, app.Name)) && !meetsSyncByHand {
			app.rollbackDueSince = *t.now
		}
	}
}

// rollbacksStopped follows a stop, which also ends those that wait for their turn.
func (t *truth) rollbacksStopped() {
	for i := range t.present.apps {
		t.present.apps[i].rollbackDueSince = time.Time{}
	}
}

// forgetCalledOffRollback is for what ends one before it has begun.
func (t *truth) forgetCalledOffRollback(app *appTruth) {
	isResumed := t.request != nil && t.request.resumes && t.request.covers(app)
	isStopped := app.refusal.stands() && !app.refusal.at.Before(app.rollbackDueSince.Add(-blindSpot))
	isLost := app.recordLost || !app.exists || app.excluded || app.moved
	if isLost || isResumed {
		app.canReturn = false
	}
	if isLost || isResumed || isStopped {
		app.rollbackDueSince = time.Time{}
	}
}

func (t *truth) rollbackDue(app *appTruth) due {
	if app.rollbackDueSince.IsZero() {
		return due{}
	}
	goesFirst := func(other appTruth) bool {
		isBeingChecked := other.lastFull.kind == rollback && t.now.Sub(other.syncEnded) < stepTimeout
		isHeldUp := other.mayBeRolledBack() && (other.closed || other.paused.workflow != "")
		return other.syncing || other.Name != app.Name && (isBeingChecked || isHeldUp)
	}
	lacksDependency := func(other appTruth) bool { return !other.exists || other.moved }
	var excuse excuse
	switch {
	case t.isAway():
		excuse = controllerAway
	case app.paused.workflow != "":
		excuse = suspendedWorkflow
	case app.closed || t.present.isCyclic || slices.ContainsFunc(t.present.apps, lacksDependency):
		excuse = mayNotSync
	case slices.ContainsFunc(t.present.apps, goesFirst):
		excuse = otherWorkFirst
	}
	return due{"was to be rolled back, and has not been", excuse, longestIdle}
}
