package logic

import (
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

const (
	// Argo CD drops a status that the API server failed to take, and looks again only after minutes.
	firstPollAfter = 15 * time.Second
	// cacheRecheck is how often a difference is compared again while Argo CD's cache may be lagging.
	cacheRecheck = 5 * time.Second
	// RepoServerRecheck is how often a step has Argo CD try a repo server that is away.
	RepoServerRecheck = 3 * time.Second
	// movedOnSettle is how long an app that differs from a later commit must stay Healthy.
	movedOnSettle = 2 * time.Second
)

// awaitRefresh is pending until a refresh asked for in the app's present epoch has finished.
func (s Step) awaitRefresh(app *argoapi.Application) (Decision, bool) {
	switch {
	case s.seen.refreshed == app.Epoch():
		return Decision{}, false
	case app.RefreshPending():
		// Ours, or one that would swallow ours.
		return decide(Idle, "%s", app.AwaitedRefresh()), true
	}
	return decide(Refresh, "is being refreshed"), true
}

// awaitFreshStatus is pending while the status may be from before the last operation.
func (s Step) awaitFreshStatus(app *argoapi.Application, target Target) (Decision, bool) {
	if asPlanned := app.LastOperation().Is(target.Operation) && !target.Unsettled && app.SpecHash() == target.Spec; asPlanned {
		return Decision{}, false
	}
	return s.awaitRefresh(app)
}

// awaitRepoServer has Argo CD try again and again. By itself it would keep the error for minutes.
func (s Step) awaitRepoServer(v View, app *argoapi.Application) Decision {
	waiting := decide(Idle, "waits for Argo CD's repo server: %s", app.ErrorCondition())
	switch {
	case app.RefreshPending():
	case s.seen.waited(awaitingRepoServer, v.Now) >= RepoServerRecheck:
		waiting.Verb = Refresh
	default:
		waiting.timer = awaitingRepoServer
	}
	return waiting
}

// polling turns a long wait for the app's status into a refresh, less and less often.
func (s Step) polling(v View, app *argoapi.Application, waiting Decision) Decision {
	overdue := !s.seen.polledAt.IsZero() && v.Now.Sub(s.seen.polledAt) >= firstPollAfter<<min(s.seen.polls, 4)
	if waiting.polls = true; overdue && !app.RefreshPending() {
		waiting.Verb = Refresh
	}
	return waiting
}

// verify waits until a fresh status shows the app Ready. released says that no sync is still expected.
func (s Step) verify(v View, app *argoapi.Application, target Target, released bool) Decision {
	if decision, pending := s.awaitFreshStatus(app, target); pending {
		return decision
	}
	why := target.NotReady(app)
	if onlyHooks := len(app.Status.Resources) == 0; why == "" && onlyHooks && app.NeverSynced() && !app.AutoSyncs() {
		why = "has never been synced"
	}
	switch {
	case why == "" && s.seen.caughtUp != app.Epoch() && app.HealthMayBeStale():
		return s.awaitCache(v, app)
	case why == "":
		return s.settle(v, app, target)
	case target.Withdrawn != "":
		return decide(Superseded, "%s", target.Withdrawn)
	case app.RepoServerAway():
		return s.awaitRepoServer(v, app)
	case target.degradedSinceRelease(app) && (released || app.LastOperation().Verified()):
		return decide(Done, "%s, but has nothing to release, so higher waves go on", why)
	case !hopeless(app, target, released):
		return s.polling(v, app, decide(Idle, "%s", why+hint(app, v.Project)).about(app))
	case s.seen.waited(unwell, v.Now) < s.Grace:
		return s.polling(v, app, Decision{Message: why, timer: unwell, Unhealthy: Decision{}.about(app).Unhealthy})
	}
	return giveUp(app, target, why).about(app)
}

// degradedSinceRelease reports a lower wave that is unwell for some other reason than a release. Under the controller
// it would be in no run, and hold up only the apps that depend on it.
func (t Target) degradedSinceRelease(app *argoapi.Application) bool {
	last := app.LastOperation()
	nothingPending := t.Same && last.Is(t.Operation) && last.Succeeded() && app.SpecHash() == t.Spec && app.ErrorCondition() == ""
	beforeOurTime := !last.Ours() && !app.Targets(t.Revisions)
	return t.LowerWave && nothingPending && (last.Verified() || beforeOurTime) && app.Status.Health.Status == argoapi.Degraded
}

func giveUp(app *argoapi.Application, target Target, why string) Decision {
	switch degraded := app.Status.Health.Status == argoapi.Degraded; {
	case degraded:
	case target.MovedOn(app) && app.ErrorCondition() == "":
		return decide(Superseded, "%s, at the later revision %s", why, argoapi.Short(app.Revisions()))
	case app.Differs(false) && app.SyncedTo(target.Revisions):
		return decide(Fail, "%s, even after its sync; correct the manifest, or set ignoreDifferences or acceptOutOfSync", why)
	}
	return decide(Fail, "%s", why)
}

// awaitCache refreshes the app until its difference has either gone or outlasted the lag of Argo CD's cache.
func (s Step) awaitCache(v View, app *argoapi.Application) Decision {
	waiting := Decision{Message: argoapi.StaleHealth, polls: true}
	if v.Now.Sub(s.seen.polledAt) >= cacheRecheck && !app.RefreshPending() {
		waiting.Verb = Refresh
	}
	return waiting
}

// hopeless reports whether an app that is not Ready is unlikely to become so by waiting.
func hopeless(app *argoapi.Application, target Target, released bool) bool {
	switch health := app.Status.Health.Status; {
	case app.ErrorCondition() != "":
		return true
	case app.LastSyncFailed():
		return released || app.Targets(app.Revisions())
	case app.Children() != nil:
		// A parent's health follows its children's, which may be waiting for their turn.
		return false
	case health == argoapi.Degraded:
		return released || !app.Differs(false)
	case target.MovedOn(app) && target.reached(app):
		// Resources that the later commit adds hide the health of the rest.
		return released && health == argoapi.Missing
	}
	return released && app.Differs(false) && !target.Accept.OutOfSync
}

func hint(app *argoapi.Application, project *argoapi.AppProject) string {
	switch {
	case app.Status.Health.Status == argoapi.Suspended:
		return " (acceptSuspended would count that as done)"
	case app.Differs(false) && argoapi.RunsAhead(app, project):
		return " (it is automated and not held, so Argo CD syncs it)"
	}
	return ""
}

func (s Step) settle(v View, app *argoapi.Application, target Target) Decision {
	settle := s.Settle
	if target.MovedOn(app) && app.Differs(false) {
		settle = max(settle, movedOnSettle)
	}
	if s.seen.waited(settling, v.Now) < settle {
		waiting := decide(Idle, "is %s, and must stay so for %s", app.Status.Health.Status, settle)
		waiting.timer = settling
		return waiting
	}
	return decide(Done, "is %s at %s", app.Status.Health.Status, argoapi.Short(target.Revisions))
}
