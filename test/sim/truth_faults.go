package sim

import "time"

// What syncdag can know: how far its view may lag, and what it has lost.

// blindSpot is how old syncdag's view may rightly be when it acts: Argo CD's lag, and its own cache's.
const blindSpot = 5 * time.Second

// attention is when the controller could look.
type attention struct {
	// deafSince and deafUntil enclose the last time in which watches delivered nothing.
	deafSince, deafUntil time.Time
	// awayUntil is when the controller is back.
	awayUntil time.Time
	// engineBackAt is when Argo Workflows is no longer down.
	engineBackAt time.Time
	// noticedBeforeFault is how far it had come when the last of those began.
	noticedBeforeFault time.Time
}

func (t *truth) isAway() bool { return t.now.Before(latest(t.awayUntil, t.deafUntil)) }

func (t *truth) isCaughtUp() bool {
	return t.now.After(latest(t.awayUntil, t.deafUntil).Add(blindSpot))
}

func (t *truth) noticedUpTo() time.Time {
	if t.isCaughtUp() {
		return t.now.Add(-blindSpot)
	}
	return t.noticedBeforeFault
}

// hasNoticed reports that the controller must have seen what happened at a time.
func (t *truth) hasNoticed(at time.Time) bool { return at.Before(t.noticedUpTo()) }

// horizon is where the blind spot begins.
func (t *truth) horizon() time.Time {
	horizon := t.now.Add(-blindSpot)
	if horizon.Before(t.deafUntil) {
		return t.deafSince.Add(-blindSpot)
	}
	return horizon
}

// recent returns the moments within the blind spot.
func (t *truth) recent() []moment {
	horizon, first := t.horizon(), max(len(t.past)-1, 0)
	for first > 0 && t.past[first].at.After(horizon) {
		first--
	}
	return t.past[first:]
}

func (t *truth) deafened(until time.Time) {
	t.noticedBeforeFault = t.noticedUpTo()
	if t.now.After(t.deafUntil.Add(blindSpot)) {
		t.deafSince = *t.now
	}
	t.deafUntil = until
}

func (t *truth) controllerStopped(pause time.Duration) {
	t.noticedBeforeFault = t.noticedUpTo()
	t.awayUntil = t.now.Add(pause)
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.unwatched = app.unwatched || app.syncBegan.After(t.horizon())
	}
}

func (t *truth) statusLost() {
	t.holdsStatus = t.openGap()
	t.forgetMoves()
	for i := range t.present.apps {
		t.loseRecord(&t.present.apps[i])
	}
}

func (t *truth) graphRestored() {
	t.statusLost()
	t.request = nil
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.predatesGraph = app.syncedByOthers
	}
}

func (t *truth) windowLost() { t.holdsWindow = t.openGap() }

func (t *truth) loseRecord(app *appTruth) {
	app.recordLost, app.mayHaveKept, app.formerRing = true, true, ""
	app.awaitsRepeat = false
	if app.carries {
		t.shedGates(app)
	}
	// Argo CD still tells of a rollback, and no longer that the app was resumed.
	app.mayBePinned = app.mayBePinned || app.lastFull.mayBeRollback()
	t.excuseResyncs(app.Name, lostRecord)
	t.noteFound(app)
}

// noteFound keeps what Argo CD may show of an app when a record is made.
func (t *truth) noteFound(app *appTruth) {
	app.foundWith = with(app.foundWith, app.content)
	for _, m := range t.recent() {
		app.foundWith = with(app.foundWith, m.app(app.Name).content)
	}
}
