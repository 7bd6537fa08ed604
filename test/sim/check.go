package sim

import (
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Violation is a rule that was broken.
type Violation struct{ Rule, Detail string }

func violation(rule, format string, args ...any) Violation {
	return Violation{rule, fmt.Sprintf(format, args...)}
}

func (t *truth) report(rule, format string, args ...any) {
	if t.violation.Rule == "" {
		t.violation = violation(rule, format, args...)
	}
}

// Excuse names a case in which a promise is not kept. Each is used in one place, counted, and told in docs/limits.md, or for prunes in docs/removing.md.
type Excuse string

// The excuses.
const (
	// BlindSpot is an edit or a change of health that came within seconds before an operation.
	BlindSpot Excuse = "blind spot"
	// LostRecord is what only the AppGraph's status knew, after that was lost.
	LostRecord Excuse = "lost record"
	// UnwatchedRollback is one by hand that cannot be told from a sync to what was then the newest commit.
	UnwatchedRollback Excuse = "unwatched rollback"
	// ForgottenRollback is one to a release that had yet to start when the record was lost.
	ForgottenRollback Excuse = "forgotten rollback"
	// ForgottenOutage is a sync that was ended for want of its cluster, and reads as a failure once the record is lost.
	ForgottenOutage Excuse = "forgotten outage"
	// ForgottenPrune is a leftover that stays until its app's next sync.
	ForgottenPrune Excuse = "forgotten prune"
)

// syncStart is an operation at the moment that it is written.
type syncStart struct {
	app, run string
	state    *argoapi.OperationState
	// revision is what it asks of git, and commit that of the revision, if found.
	revision string
	commit   int
	found    bool
	content  content
	// changesExtras and changesChildren mean that those differ from the commit.
	changesExtras, changesChildren bool
	// touchesExtras means that it would apply or delete one.
	touchesExtras bool
	// deletes are the extras that it would prune.
	deletes []string
	// shown is the status that Argo CD has for the app.
	shown argoapi.Status
}

// changesNothing reports a sync that runs no hook, and finds all as its commit has it.
func (s syncStart) changesNothing(app *appTruth) bool {
	return s.state.SkipsHooks() && s.content == app.content && !s.touchesExtras && !s.changesChildren
}

// promises judge an operation of syncdag's against one moment.
var promises = []func(*truth, moment, syncStart) Violation{
	(*truth).judgeKeptOut, (*truth).judgeOrder, (*truth).judgeRepeat, (*truth).judgeDeletions, (*truth).judgeParallelism,
	(*truth).judgeRings, (*truth).judgeUndo,
}

// check holds an operation to each promise. It keeps one if it would have at any moment within the blind spot.
func (t *truth) check(s syncStart) {
	if s.state.Initiator() != argoapi.Username {
		t.checkHold(s)
		return
	}
	if s.state.Full() {
		t.edges += len(slices.Compact(slices.Sorted(slices.Values(t.present.before(s.app)))))
	}
	for _, judge := range promises {
		found := judge(t, t.present, s)
		switch {
		case found.Rule == "":
		case slices.ContainsFunc(t.recent(), func(m moment) bool { return judge(t, m, s).Rule == "" }):
			t.excuses[BlindSpot]++
		case t.needsLostRecord(found, s) || slices.ContainsFunc(t.recent(), func(m moment) bool { return t.needsLostRecord(judge(t, m, s), s) }):
			t.excuses[LostRecord]++
		case t.followsUnwatchedRollback(found, s):
			t.excuses[UnwatchedRollback]++
		default:
			t.report(found.Rule, "%s syncs %s to %d, but %s", s.run, s.app, s.commit, found.Detail)
		}
	}
}

// needsLostRecord reports a fault that nothing in Argo CD could have told of: a stop, a rollback or a failure that its last operation does not show, or what has been synced already.
func (t *truth) needsLostRecord(found Violation, s syncStart) bool {
	lost := func(name string) bool { return t.app(name).recordLost }
	switch found.Rule {
	case "stop", "hidden rollback", "doubling":
		return lost(s.app) || slices.ContainsFunc(t.present.dependencies(s.app), lost)
	case "lost failure":
		return true
	}
	return false
}

// followsUnwatchedRollback reports a sync to another commit than the one that the rollback left.
func (t *truth) followsUnwatchedRollback(found Violation, s syncStart) bool {
	app := t.app(s.app)
	return found.Rule == "hidden rollback" && app.unwatched && app.leftByHand != 0 && s.commit != app.leftByHand
}
