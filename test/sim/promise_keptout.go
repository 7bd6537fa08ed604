package sim

import (
	"slices"
	"time"
)

// keptOutPromise: what a person or a gate keeps out of a cluster stays out.
var keptOutPromise = promise{"kept out", []*rule{
	{"selection", []excuse{inBlindSpot}, (*truth).judgeSelection},
	{"suspension", []excuse{inBlindSpot}, (*truth).judgeSuspension},
	{"suspended workflow", []excuse{inBlindSpot, otherWorkflow}, (*truth).judgePause},
	{"window", []excuse{inBlindSpot}, (*truth).judgeWindow},
	{"stop", []excuse{inBlindSpot, lostRecord, severalBranches, otherWorkflow}, (*truth).judgeStop},
	{"gate", []excuse{inBlindSpot, betweenNames, orphan}, (*truth).judgeGates},
	holdRule,
}}

var holdRule = &rule{name: "hold", excuses: []excuse{notYetHeld, holdLostTwice}}

const (
	// otherWorkflow has been submitted for the app since its own was suspended, or between the stops of two.
	otherWorkflow excuse = "other workflow"
	// notYetHeld is an app that was made anew, selected again, or renamed and synced by hand, before the controller could take it in.
	notYetHeld excuse = "not yet held"
	// holdLostTwice is a lost status while the hold's window is lost too or lacks a new Application, before the controller could put one back.
	holdLostTwice excuse = "window and status lost"
)

func (t *truth) judgeSelection(m moment, s syncStart) verdict {
	return brokenIf(m.app(s.app).excluded, "it is excluded")
}

// judgeSuspension lets rollbacks through, and in a suspended AppGraph also what a person asks for.
func (t *truth) judgeSuspension(m moment, s syncStart) verdict {
	if s.kind == rollback || s.followsRollback || s.kind == newRules {
		return notJudged
	}
	isAsked := s.wish.asked || s.kind == prune && t.app(s.app).syncWasAsked
	return brokenIf(m.app(s.app).suspended || m.suspended && !isAsked, "it is suspended")
}

// judgePause is about `argo suspend`.
func (t *truth) judgePause(m moment, s syncStart) verdict {
	if !s.isFull() {
		return notJudged
	}
	paused := m.app(s.app).paused
	isItsStep := paused.workflow != "" && (paused.revision == s.revision || !t.script.hasAppGraph())
	return brokenIf(isItsStep, "its Workflow %s is suspended", paused.workflow).unless(t.app(s.app).paused.hasOtherWorkflow, otherWorkflow)
}

func (t *truth) judgeWindow(m moment, s syncStart) verdict {
	return brokenIf(m.app(s.app).closed, "its window is closed")
}

func (t *truth) judgeStop(m moment, s syncStart) verdict {
	if s.kind != release || s.wish.asked {
		return notJudged
	}
	app := m.app(s.app)
	if !t.script.hasAppGraph() {
		return brokenIf(app.refusal.isStop, "its Workflow was stopped")
	}
	lostItsRecord := func(name string) bool { return t.app(name).recordLost }
	// A commit to another branch that was yet to be noticed makes a new release.
	mayHaveNews := app.stoppedCommit < t.git.last() && !t.script.hasOneBranch()
	return brokenIf(app.stoppedCommit >= t.git.lastPushOf(app.Repository, s.commit), "it was stopped, and nobody has asked or committed since").
		unless(lostItsRecord(s.app) || slices.ContainsFunc(m.dependencies(s.app), lostItsRecord), lostRecord).
		unless(mayHaveNews, severalBranches).
		unless(t.app(s.app).escapedStop, otherWorkflow)
}

func (t *truth) judgeGates(m moment, s syncStart) verdict {
	if t.app(s.app).carries {
		return notJudged
	}
	// A parent's rollback can bring an earlier name back, with its gates, beside the Application that has shed them.
	app := t.app(s.app)
	return t.judgeAnswers(m, s, m.app(s.app).Before).
		unless(app.renamedInGit, betweenNames).
		unless(t.isOfOrphan(s), orphan)
}

// judgeAnswers leaves out a resync that can change nothing.
func (t *truth) judgeAnswers(m moment, s syncStart, gates Gates) verdict {
	if s.kind != release || gates == "" || s.changesNothing(m.app(s.app)) {
		return notJudged
	}
	lacksAnswers := func(kind string) bool {
		answers := t.approved[approval{s.app, kind, s.revision, anySpec}] + t.approved[approval{s.app, kind, s.revision, s.content.spec}]
		if kind == "approve" {
			answers += t.approvedInWorkflow[s.app]
		}
		return answers < gates.count(kind)
	}
	return brokenIf(slices.ContainsFunc(gates.kinds(), lacksAnswers), "that has not passed all of %s", gates)
}

// checkHold judges each time that auto-sync wants to sync an app.
func (t *truth) checkHold(name string, getsThrough bool) {
	app := t.app(name)
	if !t.script.Held || t.adoptedAt.IsZero() || app.Auto || app.excluded {
		return
	}
	lacksWindow := t.holdsWindow.isOpen || !t.hasNoticed(app.madeAt)
	t.enter(holdRule, brokenIf(getsThrough, "auto-sync syncs %s", name).
		unless(app.outsideHold.isOpen || !t.hasNoticed(app.madeAt) && app.lastFull.by == byPerson, notYetHeld).
		unless(lacksWindow && t.holdsStatus.isOpen, holdLostTwice))
}

// gap is the time from when a part of the hold is lost, until the controller must have put it back.
type gap struct {
	isOpen   bool
	openedAt time.Time
}

func (t *truth) openGap() gap { return gap{true, *t.now} }

// closeGaps takes it that no hold begins or grows while the AppGraph is suspended, or has a cycle.
func (t *truth) closeGaps() {
	isOver := func(g gap, keepsOpen func(moment) bool) bool {
		hinders := func(m moment) bool { return m.suspended || m.isCyclic || keepsOpen(m) }
		return g.isOpen && t.isCaughtUp() && t.hasNoticed(g.openedAt) && !slices.ContainsFunc(t.recent(), hinders)
	}
	for _, g := range []*gap{&t.holdsWindow, &t.holdsStatus} {
		if isOver(*g, func(moment) bool { return false }) {
			*g = gap{}
		}
	}
	for i := range t.present.apps {
		if app := &t.present.apps[i]; isOver(app.outsideHold, func(m moment) bool { return m.apps[i].excluded || !m.apps[i].exists }) {
			app.outsideHold = gap{}
		}
	}
}
