package logic

import (
	"cmp"
	"time"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// stepMemory is what a step has seen so far.
type stepMemory struct {
	lookedAt     time.Time
	ownOperation bool
	failedHook   string
	// hookRuns is about the step's own sync. extended is appsync.Deadline's.
	hookRuns, extended bool
	epoch              epochMemory
	comparisons        argoapi.Comparisons
	// ready is zero unless the last decision came from the wait for the app to be Ready.
	ready appsync.Seen
}

// epochMemory is what has been asked of Argo CD since the app's last operation or edit.
type epochMemory struct {
	id    string
	since time.Time
	// asked is when the refresh under way was asked for, and refreshed the last that has ended.
	asked     time.Time
	refreshed appsync.Span
}

func (m stepMemory) noticing(app *argoapi.Application, ownOperation bool, now time.Time) stepMemory {
	m.hookRuns = ownOperation && app.LastOperation().HookRunning()
	// A step that begins beside its hook has had a deadline go to that, and the rest of the sync needs a full one.
	if isFirstLook := m.lookedAt.IsZero(); isFirstLook {
		m.extended = m.hookRuns
	}
	m.lookedAt = now
	m.ownOperation = m.ownOperation || ownOperation
	if app == nil {
		return m
	}
	if ownOperation {
		m.failedHook = cmp.Or(app.LastOperation().FailedHook(), m.failedHook)
	}
	if id := app.Epoch(); id != m.epoch.id {
		m.epoch = epochMemory{id: id, since: now}
	}
	if !m.epoch.asked.IsZero() && !app.RefreshPending() {
		m.epoch.refreshed = appsync.Span{Asked: m.epoch.asked, Ended: now}
		m.epoch.asked = time.Time{}
	}
	m.comparisons = m.comparisons.Seeing(app, m.epoch.id, now)
	return m
}
