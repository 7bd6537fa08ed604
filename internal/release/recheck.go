package release

import "time"

// Argo CD keeps an error until it next looks at the app, which is minutes after an outage has ended.
// So apps with an error are refreshed, at pauses of a fifth of the time that they have had it.
const (
	shortestRecheckPause = 2 * time.Second
	// After longestRecheckPause Argo CD has looked by itself.
	longestRecheckPause = 3 * time.Minute
	// recheckID is that of a BeginRefresh whose plan is of no use.
	recheckID = 0
)

// rechecks holds the apps that have an error.
type rechecks struct {
	apps     map[string]recheck
	underWay bool
}

type recheck struct{ errorSince, last time.Time }

// due is zero for never.
func (c recheck) due() time.Time {
	pause := max(c.last.Sub(c.errorSince)/5, shortestRecheckPause)
	if pause > longestRecheckPause {
		return time.Time{}
	}
	return c.last.Add(pause)
}

// recheckErrors returns the refresh that is due, if any, what to remember, and when the next is due.
func (r *round) recheckErrors() (effects []Effect, next rechecks, wake time.Time) {
	next = rechecks{map[string]recheck{}, r.Memory.rechecks.underWay}
	survey := Survey{Apps: map[string]Target{}, Timeout: refreshTimeout}
	for _, id := range r.Layout.sorted {
		if app := r.Apps[id]; app == nil || app.ErrorCondition() == "" {
			continue
		}
		check, known := r.Memory.rechecks.apps[id]
		switch due := check.due(); {
		case !known:
			check = recheck{r.now, r.now}
		case !next.underWay && !due.IsZero() && !due.After(r.now):
			check.last, survey.Apps[id] = r.now, Target{Action: Wait}
		}
		next.apps[id], wake = check, earliest(wake, check.due())
	}
	if len(survey.Apps) > 0 {
		effects, next.underWay = []Effect{BeginRefresh{recheckID, survey}}, true
	}
	if next.underWay {
		return effects, next, time.Time{}
	}
	return effects, next, wake
}
