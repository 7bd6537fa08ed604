package sim

import (
	"fmt"
	"slices"
	"time"
)

// progressPromise: syncdag never freezes, and its status is true.
var progressPromise = promise{"progress", []*rule{convergenceRule, releasedRule, rolledBackRule, restRule, panicRule}}

var (
	// convergenceRule: once the faults stop, all is released within a bound.
	convergenceRule = &rule{name: "convergence", excuses: []excuse{forgottenOutage}}
	releasedRule    = &rule{name: "called released", excuses: []excuse{inBlindSpot, lostRecord, orphan}}
	rolledBackRule  = &rule{name: "called rolled back"}
	// restRule: the controller is in no loop.
	restRule  = &rule{name: "rest"}
	panicRule = &rule{name: "panic"}
)

// forgottenOutage is a sync that was ended for want of its cluster. It reads as a failure once the record is lost, and needs a retry.
const forgottenOutage excuse = "forgotten outage"

// checkCalledReleased holds the status against the truth: a false "Released" is the worst fault.
func (t *truth) checkCalledReleased(name, revision string) {
	t.notePassed()
	commit, _ := t.git.resolve(t.app(name).Repository, revision)
	judge := func(m moment) verdict {
		app := m.app(name)
		hasIt := t.git.isFrom(commit, name, content{version: app.version, spec: t.git.at(commit, name).spec})
		if !hasIt || !app.isHealthy() || app.owesGate() {
			return broken("%s is called Released at %d, but is %+v, and owes %q", name, commit, app.workload, app.owed).
				unless(hasIt && app.isHealthy() && t.hasOrphan(app), orphan)
		}
		return brokenIf(app.syncFailed, "%s is called Released, but its sync has failed", name).unless(app.failureHidden && app.recordLost, lostRecord)
	}
	v := judge(t.present)
	wasFine := func(m moment) bool { return !judge(m).fails() }
	t.enter(releasedRule, v.unless(v.fails() && slices.ContainsFunc(t.recent(), wasFine), inBlindSpot))
}

// checkProbeRate comes with each probe.
func (t *truth) checkProbeRate(app *appTruth) {
	const mostInARow, pause = 8, time.Second
	if t.now.Sub(app.probedAt) > pause {
		app.probesInARow = 0
	}
	app.probedAt = *t.now
	app.probesInARow++
	t.enter(restRule, brokenIf(app.probesInARow > mostInARow, "%s is probed in a loop", app.Name))
}

func (t *truth) checkCalledRolledBack(name string) {
	t.remember()
	mayBe := slices.ContainsFunc(t.recent(), func(m moment) bool { return m.app(name).mayBeRolledBack() })
	t.enter(rolledBackRule, brokenIf(!mayBe, "%s is called rolled back, with no cause", name))
}

// undeployed names an app that does not run the last commit, or returns "".
func (t *truth) undeployed() string {
	for _, app := range t.present.apps {
		if app.isRemoved() {
			continue
		}
		if app.content != t.git.at(t.git.last(), app.Name) || !app.isHealthy() || app.drifted || app.syncing {
			return fmt.Sprintf("%s is %+v", app.Name, app.workload)
		}
	}
	return ""
}

// unreleased is undeployed, with the gates.
func (t *truth) unreleased() string {
	t.notePassed()
	for _, app := range t.present.apps {
		if app.owesGate() && !app.isRemoved() && !t.hasOrphan(&app) {
			return app.Name + " has not passed its gate"
		}
	}
	return t.undeployed()
}
