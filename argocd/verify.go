package argocd

import (
	"cmp"
	"time"
)

// verify waits until a fresh status shows the app Ready. released says that no sync is still expected.
func (s *Step) verify(v View, app *Application, target Target, released bool) Decision {
	if app.showsLastSync() {
		s.caughtUp = epoch(app)
	}
	if decision, pending := s.awaitFreshStatus(app, target); pending {
		return decision
	}
	why := target.NotReady(app)
	if why == "" && app.NeverSynced() && len(app.Status.Resources) == 0 && !app.AutoSyncs() {
		why = "has never been synced"
	}
	if why == "" && s.caughtUp != epoch(app) && app.HealthMayBeStale() {
		return s.awaitCache(v, app)
	}
	if why == "" {
		return s.settle(v, app, target)
	}
	s.readySince = time.Time{}
	if target.Withdrawn != "" {
		return decide(Superseded, "%s", target.Withdrawn)
	}
	if !unwell(app, target, released) {
		return s.lookAgain(v, app, s.idle("%s", why+s.hint(v, app)))
	}
	health := app.Status.Health.Status
	s.unwellSince = cmp.Or(s.unwellSince, v.Now)
	switch {
	case v.Now.Sub(s.unwellSince) < s.Grace:
		return s.lookAgain(v, app, decide(Idle, "%s", why))
	case target.MovedOn(app) && health != Degraded && app.ErrorCondition() == "":
		return decide(Superseded, "%s, at the later revision %s", why, Short(app.Revisions()))
	case app.Differs(false) && health != Degraded && app.SyncedTo(target.Revisions):
		return decide(Fail, "%s, even after its sync; correct the manifest, or set ignoreDifferences or acceptOutOfSync", why)
	}
	return decide(Fail, "%s", why)
}

// awaitCache refreshes the app until its difference has either gone or outlasted the lag of Argo CD's cache.
func (s *Step) awaitCache(v View, app *Application) Decision {
	waiting := s.idle("%s", StaleHealth)
	if v.Now.Sub(s.lookedAt) >= cacheRecheck && !app.RefreshPending() {
		s.lookedAt, waiting.Verb = v.Now, Refresh
	}
	return waiting
}

// unwell reports whether an app that is not Ready is unlikely to become so by waiting.
func unwell(app *Application, target Target, released bool) bool {
	switch health := app.Status.Health.Status; {
	case app.ErrorCondition() != "":
		return true
	case app.LastSyncFailed():
		return released || app.Targets(app.Revisions())
	case app.Children() != nil:
		// A parent's health follows its children's, which may be waiting for their turn.
		return false
	case health == Degraded:
		return released || !app.Differs(false)
	case target.MovedOn(app) && target.reached(app):
		// Resources that the later commit adds hide the health of the rest.
		return released && health == Missing
	}
	return released && app.Differs(false) && !target.Accept.OutOfSync
}

func (s *Step) hint(v View, app *Application) string {
	switch {
	case app.Status.Health.Status == Suspended:
		return " (acceptSuspended would count that as done)"
	case app.Differs(false) && RunsAhead(app, v.Project):
		return " (it is automated and not held, so Argo CD syncs it)"
	}
	return ""
}

func (s *Step) settle(v View, app *Application, target Target) Decision {
	s.unwellSince, s.readySince = time.Time{}, cmp.Or(s.readySince, v.Now)
	settle := s.Settle
	if target.MovedOn(app) && app.Differs(false) {
		settle = max(settle, movedOnSettle)
	}
	if v.Now.Sub(s.readySince) < settle {
		return decide(Idle, "is %s, and must stay so for %s", app.Status.Health.Status, settle)
	}
	return decide(Done, "is %s at %s", app.Status.Health.Status, Short(target.Revisions))
}
