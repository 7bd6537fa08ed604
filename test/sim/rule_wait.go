package sim

import "time"

// wait is the time for which something has been due to an app, by a rule that is about what does not happen.
type wait struct {
	since time.Time
	// excuse is the last that syncdag had for doing nothing, at excusedAt.
	excuse    excuse
	excusedAt time.Time
	isWaived  bool
}

type waitKey struct {
	rule *rule
	app  string
}

// due is what a rule finds at one look.
type due struct {
	// what is empty where nothing is due.
	what string
	// excuse is empty where nothing stands in the way.
	excuse excuse
	within time.Duration
}

// await judges each wait once. One that lasts too long is waived if it has had an excuse of late.
func (t *truth) await(r *rule, app string, due due) {
	key := waitKey{r, app}
	if due.what == "" {
		delete(t.waits, key)
		return
	}
	if t.waits[key] == nil {
		t.waits[key] = &wait{since: *t.now, excusedAt: *t.now}
		t.enter(r, kept)
	}
	w := t.waits[key]
	if due.excuse != "" {
		w.excuse, w.excusedAt = due.excuse, *t.now
	}
	switch idle := t.now.Sub(w.excusedAt); {
	case idle > due.within:
		t.fail(r.name, app+" "+due.what+", for "+idle.String())
	case t.now.Sub(w.since) > due.within && !w.isWaived:
		w.isWaived = true
		t.waive(r, w.excuse)
	}
}

func (t *truth) endWaitsOf(app string) {
	for key := range t.waits {
		if key.app == app {
			delete(t.waits, key)
		}
	}
}

// look is called every few seconds.
func (t *truth) look(shown func(app string) comparison) {
	t.notePassed()
	for i := range t.present.apps {
		if app := &t.present.apps[i]; !t.adoptedAt.IsZero() {
			t.await(independenceRule, app.Name, t.releaseDue(app, shown(app.Name)))
			t.await(rollbackHappensRule, app.Name, t.rollbackDue(app))
			t.await(healRule, app.Name, t.healDue(app, shown(app.Name)))
		}
	}
}

// These excuse syncdag from acting.
const (
	// controllerAway is one that is down, or whose watches deliver nothing.
	controllerAway excuse = "controller away"
	// stoppedByPerson is an app that a person has stopped or rejected.
	stoppedByPerson excuse = "stopped"
	// perhapsRolledBack is an app that was rolled back, is about to be, or has had a sync that could be taken for that.
	perhapsRolledBack excuse = "perhaps rolled back"
)
