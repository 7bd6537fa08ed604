package logic

import (
	"cmp"
	"time"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// RepoServerRecheck is how often a step has Argo CD try a repo server that is away.
const RepoServerRecheck = 3 * time.Second

// refreshingAt turns a wait into a refresh once that is due. One that is under way would swallow it.
func (d Decision) refreshingAt(due time.Time, v View, app *argoapi.Application) Decision {
	if !v.Now.Before(due) && !app.RefreshPending() {
		d.Verb = Refresh
	}
	return d
}

// polling is for a wait for the app's status, which Argo CD may have lost.
func (s Step) polling(v View, app *argoapi.Application, message string) Decision {
	due := appsync.NextPoll(s.seen.epoch.since, s.seen.epoch.refreshed.Ended)
	return Decision{Message: message}.about(app).refreshingAt(due, v, app)
}

// awaitRefresh is pending until a refresh asked for in the app's present epoch has finished.
func (s Step) awaitRefresh(v View, app *argoapi.Application) (Decision, bool) {
	if !s.seen.epoch.refreshed.Ended.IsZero() {
		return Decision{}, false
	}
	return Decision{Message: app.AwaitedRefresh()}.refreshingAt(v.Now, v, app), true
}

// isAsPlanned reports an app that has had no operation or edit since the plan refreshed it.
func (t Target) isAsPlanned(app *argoapi.Application) bool {
	return app.LastOperation().Is(t.Operation) && !t.Unsettled && app.SpecHash() == t.Spec
}

// awaitRepoServer has Argo CD try again and again. By itself it would keep the error for minutes.
func (s Step) awaitRepoServer(v View, app *argoapi.Application) Decision {
	lastTry := cmp.Or(s.seen.epoch.refreshed.Ended, s.seen.epoch.since)
	waiting := decide(Idle, "waits for Argo CD's repo server: %s", app.ErrorCondition())
	return waiting.refreshingAt(lastTry.Add(RepoServerRecheck), v, app)
}
