package argoapi

import "time"

// Argo CD compares an app by itself after each sync, and again whenever a resource's health changes. It makes one
// comparison of an app at a time. So where the status changes twice after the sync has ended, the first change may be
// from a comparison that was under way, but the second is from one that began later. That is all that a refresh proves.
//
// reconciledAt can stand only for the first change: it has whole seconds, and 2.14 takes it at a comparison's end.

// Comparisons counts those that have changed an app's status since its last operation was seen to have ended.
type Comparisons struct {
	epoch string
	// since is when the count began, and last is the status at the last look.
	since time.Time
	last  comparison
	count int
}

// comparison holds fields that nothing but a comparison writes.
type comparison struct {
	health, sync string
	reconciledAt int64
}

// Seeing returns the count after one more look at the app, whose Epoch is given.
func (c Comparisons) Seeing(app *Application, epoch string, now time.Time) Comparisons {
	shown := comparison{health: app.Status.Health.Status, sync: app.Status.Sync.Status}
	if at := app.Status.ReconciledAt; at != nil {
		shown.reconciledAt = at.Unix()
	}
	switch {
	case app.LastOperation().InFlight():
		return Comparisons{}
	case c.epoch != epoch && app.reconciledAfterOperation() > 0:
		return Comparisons{epoch: epoch, since: now, last: shown, count: 1}
	case c.epoch != epoch:
		return Comparisons{epoch: epoch, since: now, last: shown}
	case shown != c.last:
		c.last = shown
		c.count++
	}
	return c
}

// reconciledAfterOperation is 0 for the second in which the last one ended, and negative where either time is unknown.
func (a *Application) reconciledAfterOperation() time.Duration {
	last, reconciled := a.LastOperation(), a.Status.ReconciledAt
	if last == nil || last.FinishedAt == nil || reconciled == nil {
		return -1
	}
	return reconciled.Sub(last.FinishedAt.Time)
}

// Suffice reports a status that needs no refresh. It is from after the sync, or shows a rollout whose end will be.
func (c Comparisons) Suffice(app *Application) bool {
	if c.count == 0 || !app.isComparedWithItsSync() {
		return false
	}
	isRollingOut := app.Status.Health.Status == Progressing && !app.Differs(false)
	return c.count > 1 || isRollingOut
}

// RefreshAt is when to ask for a status that does not Suffice. That is at once, unless Argo CD's own refresh is still to come and may find a rollout.
func (c Comparisons) RefreshAt(app *Application, now time.Time) time.Time {
	// That refresh is lost if Argo CD restarts.
	const patience = 10 * time.Second
	isToCome := c.count == 0 && app.reconciledAfterOperation() < 0 && app.isComparedWithItsSync()
	mayRollOut := app.Differs(false) || app.Status.Health.Status == Progressing
	if due := c.since.Add(patience); isToCome && mayRollOut && due.After(now) {
		return due
	}
	return now
}

// isComparedWithItsSync is the plain case. Argo CD's own comparisons may use cached refs, so only a refresh can place any other revision.
func (a *Application) isComparedWithItsSync() bool {
	last := a.LastOperation()
	return last.Succeeded() && last.Full() && !a.HasError() && a.StatusIsCurrent() && a.Targets(a.Revisions())
}
