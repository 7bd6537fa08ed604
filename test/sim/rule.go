package sim

import (
	"fmt"
	"slices"
)

// The checker is the files rule*.go, truth*.go and promise_*.go. It imports nothing of the product.
//
// The models tell the truth what people and Argo CD have done. Each promise has rules, and each rule compares what syncdag does with that truth.

// rule is one thing that must hold.
type rule struct {
	name string
	// excuses are the only cases in which it may be broken.
	excuses []excuse
	// judge is set for a rule about each operation that syncdag starts. The others have a check of their own.
	judge func(*truth, moment, syncStart) verdict
}

// excuse names a case in which a rule is not kept, or the checker cannot tell.
type excuse string

// These excuses are shared by the rules of several promises. docs/limits.md says what they mean to users.
const (
	// inBlindSpot is an edit or a change of health that came within seconds before an operation.
	inBlindSpot excuse = "blind spot"
	// lostRecord is what only the AppGraph's status knew, after that was lost.
	lostRecord excuse = "lost record"
)

type promise struct {
	name  string
	rules []*rule
}

var promises = []promise{keptOutPromise, wayOutPromise, orderPromise, autoSyncPromise, fleetPromise, rollbackPromise, progressPromise}

// verdict is what a rule makes of one case.
type verdict struct {
	applies bool
	// breach says what is wrong, or is empty.
	breach string
	excuse excuse
}

var notJudged, kept = verdict{}, verdict{applies: true}

func broken(format string, args ...any) verdict {
	return verdict{applies: true, breach: fmt.Sprintf(format, args...)}
}

func brokenIf(isBroken bool, format string, args ...any) verdict {
	if !isBroken {
		return kept
	}
	return broken(format, args...)
}

// unless waives a breach. The first excuse that fits is the one that counts.
func (v verdict) unless(fits bool, excuse excuse) verdict {
	if fits && v.fails() {
		v.excuse = excuse
	}
	return v
}

func (v verdict) fails() bool { return v.breach != "" && v.excuse == "" }

func (v verdict) severity() int {
	switch {
	case v.fails():
		return 3
	case v.breach != "":
		return 2
	case v.applies:
		return 1
	}
	return 0
}

// worse is for a rule that must hold of each of several things, so that the excuse of one hides no other.
func worse(a, b verdict) verdict {
	if b.severity() > a.severity() {
		return b
	}
	return a
}

// better is for a rule that must hold in one of several readings.
func better(a, b verdict) verdict {
	if !a.applies || b.severity() < a.severity() {
		return b
	}
	return a
}

// Violation is a rule that was broken.
type Violation struct{ Rule, Detail string }

// fail ends the script. Only its first violation is kept.
func (t *truth) fail(rule, detail string) {
	if t.violation.Rule == "" {
		t.violation = Violation{rule, detail}
	}
}

// enter counts a verdict, and fails on a breach that has no excuse.
func (t *truth) enter(r *rule, v verdict) {
	if !v.applies {
		return
	}
	t.tally.judged[r]++
	switch {
	case v.fails():
		t.fail(r.name, v.breach)
	case v.breach != "":
		t.waive(r, v.excuse)
	}
}

func (t *truth) waive(r *rule, excuse excuse) {
	if !slices.Contains(r.excuses, excuse) {
		t.fail(r.name, fmt.Sprintf("the checker uses the excuse %q, which this rule does not list", excuse))
	}
	t.tally.waived[waiver{r, excuse}]++
}

// checkOperation holds one of syncdag's to every rule.
func (t *truth) checkOperation(s syncStart) {
	for _, promise := range promises {
		for _, r := range promise.rules {
			if r.judge == nil {
				continue
			}
			v := t.judgeWithinBlindSpot(r, s)
			if v.fails() {
				v.breach = fmt.Sprintf("a %s takes %s to %d, but %s", s.kind, s.app, s.commit, v.breach)
			}
			t.enter(r, v)
		}
	}
}

// judgeWithinBlindSpot waives a breach that would have been none a few seconds ago, if the rule has that excuse.
func (t *truth) judgeWithinBlindSpot(r *rule, s syncStart) verdict {
	v := r.judge(t, t.present, s)
	wasFine := func(m moment) bool { return !r.judge(t, m, s).fails() }
	return v.unless(v.fails() && slices.Contains(r.excuses, inBlindSpot) && slices.ContainsFunc(t.recent(), wasFine), inBlindSpot)
}
