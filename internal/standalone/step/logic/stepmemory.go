package logic

import (
	"cmp"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// timer names a wait whose length counts.
type timer int

const (
	_ timer = iota
	// settling is the time that an app has been Ready, and unwell the time that it has looked as if it never will be.
	settling
	unwell
	// awaitingRepoServer is the time since Argo CD last tried to reach it.
	awaitingRepoServer
)

// stepMemory is what a step has seen so far.
type stepMemory struct {
	ownOperation bool
	// These are epochs: one for which a refresh is under way, one for which
	// a refresh has finished, and one whose sync Argo CD's cache was seen to have.
	refreshing, refreshed, caughtUp string
	polls                           int
	polledAt                        time.Time
	timer                           timer
	timerStarted                    time.Time
	failedHook                      string
}

func (m stepMemory) noticing(app *argoapi.Application, ownOperation bool) stepMemory {
	m.ownOperation = m.ownOperation || ownOperation
	if app == nil {
		return m
	}
	if ownOperation {
		m.failedHook = cmp.Or(app.LastOperation().FailedHook(), m.failedHook)
	}
	epoch := app.Epoch()
	if m.refreshing == epoch && !app.RefreshPending() {
		m.refreshed = epoch
	}
	if app.ShowsLastSync() {
		m.caughtUp = epoch
	}
	return m
}

func (m stepMemory) after(decision Decision, now time.Time) stepMemory {
	if decision.timer != m.timer {
		m.timer, m.timerStarted = decision.timer, now
	}
	if decision.polls {
		if m.polledAt = cmp.Or(m.polledAt, now); decision.Verb == Refresh {
			m.polledAt, m.polls = now, m.polls+1
		}
	}
	return m
}

// waited is how long a timer has been running.
func (m stepMemory) waited(which timer, now time.Time) time.Duration {
	if m.timer != which {
		return 0
	}
	return now.Sub(m.timerStarted)
}
