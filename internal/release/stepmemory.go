package release

import (
	"cmp"
	"fmt"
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
	// awaitingClearance is the age of the step's ticket.
	awaitingClearance
	// awaitingRepoServer is the time since Argo CD last tried to reach it.
	awaitingRepoServer
)

// stepMemory is what a step has seen so far.
type stepMemory struct {
	ownOperation, touched bool
	// These are epochs: one for which a refresh is under way, one for which
	// a refresh has finished, and one whose sync Argo CD's cache was seen to have.
	refreshing, refreshed, caughtUp string
	polls                           int
	polledAt                        time.Time
	timer                           timer
	timerStarted                    time.Time
	ticket                          Ticket
	// progress is the last message of its own operation, which has not changed since progressedAt.
	progress, failedHook string
	progressedAt         time.Time
}

// Epoch changes whenever an app's status could stop being fresh.
func Epoch(app *argoapi.Application) string {
	last := app.LastOperation()
	return fmt.Sprint(app.SpecHash(), last.ID(), last.InFlight())
}

func (m stepMemory) noticing(app *argoapi.Application, ownOperation bool, now time.Time) stepMemory {
	if m.ownOperation = m.ownOperation || ownOperation; app == nil {
		return m
	}
	if last := app.LastOperation(); ownOperation {
		if m.failedHook = cmp.Or(last.FailedHook(), m.failedHook); m.progress != last.Phase+last.Message || last.HookRunning() {
			m.progress, m.progressedAt = last.Phase+last.Message, now
		}
	}
	epoch := Epoch(app)
	if m.refreshing == epoch && !app.RefreshPending() {
		m.refreshed = epoch
	}
	if app.ShowsLastSync() {
		m.caughtUp = epoch
	}
	return m
}

func (m stepMemory) after(decision Decision, now time.Time) stepMemory {
	if decision.timer != m.timer || decision.Verb == Ask {
		m.timer, m.timerStarted = decision.timer, now
	}
	if decision.polls {
		if m.polledAt = cmp.Or(m.polledAt, now); decision.Verb == Refresh {
			m.polledAt, m.polls = now, m.polls+1
		}
	}
	m.ticket = decision.Ticket
	return m
}

// waited is how long a timer has been running.
func (m stepMemory) waited(which timer, now time.Time) time.Duration {
	if m.timer != which {
		return 0
	}
	return now.Sub(m.timerStarted)
}
