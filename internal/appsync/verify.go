package appsync

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Argo CD compares only with the newest commit, so an app that has an earlier release is OutOfSync. Ready then means
// that a probe finds all of that release, and that a status which is known to have its changes shows nothing unwell.

const (
	// CacheRecheck is how often a difference is compared again while Argo CD's cache may be lagging.
	CacheRecheck = 5 * time.Second
	// behindSettle is how long an app that differs from a later commit, and cannot be probed, must stay Healthy.
	behindSettle = 2 * time.Second
)

// Check is the wait for an app to be Ready, once no sync of ours is to come.
type Check struct {
	App *argoapi.Application
	Goal
	Policy
	// NotReady is why the app's status does not count as Ready, or "".
	NotReady string
	// Refreshed is the last refresh that was asked for after its last operation and edit. It is zero where none has ended.
	Refreshed Span
	// Comparisons are Argo CD's own since then, which can take the place of that refresh.
	Comparisons argoapi.Comparisons
	// CanProbe is false where waiting must stand in for a probe. Probe is the app's newest operation if that is one of the goal.
	CanProbe bool
	Probe    *argoapi.Probe
	Now      time.Time
}

// IsFresh reports a status that need not be refreshed to be believed.
func (c Check) IsFresh() bool { return !c.Refreshed.Ended.IsZero() || c.Comparisons.Suffice(c.App) }

// Span is from when something was asked of Argo CD until it was seen to have ended.
type Span struct{ Asked, Ended time.Time }

// Seen is what a Check keeps from one look at the app to the next. Losing it costs only time.
type Seen struct {
	// CaughtUp is the operation whose changes Argo CD's cache was seen to have.
	CaughtUp string
	// UnwellSince is since when the app has looked as if it will never be Ready.
	UnwellSince time.Time
	ReadySince  time.Time
	// ProvenAt is since when a probe has shown that the cache has the goal's workloads. A refresh from before that may lack them.
	ProvenAt time.Time
}

// Look returns what is known after one more look. It comes before each Decide.
func (c Check) Look(seen Seen) Seen {
	if c.Probe != nil && c.Probe.Succeeded() && !c.Probe.ListsWorkloads() {
		seen.ProvenAt = cmp.Or(seen.ProvenAt, c.Now)
	} else {
		seen.ProvenAt = time.Time{}
	}
	if isFromAfterProof := !seen.ProvenAt.IsZero() && !c.Refreshed.Asked.Before(seen.ProvenAt); isFromAfterProof || c.App.ShowsLastSync() {
		seen.CaughtUp = c.App.LastOperation().ID()
	}
	if !c.IsFresh() {
		return seen
	}
	if c.isTerminal(seen) {
		seen.UnwellSince = cmp.Or(seen.UnwellSince, c.Now)
	} else {
		seen.UnwellSince = time.Time{}
	}
	if c.NotReady != "" || c.objection(seen) != "" {
		seen.ReadySince = time.Time{}
	} else if c.doubt(seen) == "" && !c.mayBeStale(seen) {
		seen.ReadySince = cmp.Or(seen.ReadySince, c.Now)
	}
	return seen
}

// Decide ends with Done once a status that can be believed has shown the app Ready for long enough.
func (c Check) Decide(seen Seen) Decision {
	graceEnds := seen.UnwellSince.Add(c.Grace)
	switch {
	case !c.IsFresh():
		return Decision{Verb: Refresh, Message: c.App.AwaitedRefresh(), At: c.Comparisons.RefreshAt(c.App, c.Now)}
	case c.NotReady == "" && c.doubt(seen) != "":
		return c.askProbe(seen)
	case c.NotReady == "" && c.mayBeStale(seen) && !seen.ProvenAt.IsZero():
		return Decision{Verb: Refresh, Message: argoapi.StaleHealth, At: c.Now}
	case c.NotReady == "" && c.mayBeStale(seen):
		return Decision{Verb: Refresh, Message: argoapi.StaleHealth, At: c.Refreshed.Ended.Add(CacheRecheck)}
	case c.NotReady == "":
		return c.settle(seen)
	case seen.UnwellSince.IsZero():
		return Decision{Message: c.NotReady + c.hint()}
	case c.Now.Before(graceEnds):
		return Decision{Message: c.NotReady, At: graceEnds}
	case c.health() != argoapi.Degraded && c.App.Differs(false) && !c.IsBehind:
		return Decision{Verb: Fail, Message: c.newDifference() + ", even after its sync; " + c.remedyForDifference()}
	}
	return Decision{Verb: Fail, Message: c.NotReady, IsAboutHealth: true}
}

// newDifference is NotReady without the resources that differed before, as those are not to blame.
func (c Check) newDifference() string {
	changed, _ := c.App.Differing()
	if c.NotReady != argoapi.OutOfSyncIn(changed) {
		return c.NotReady
	}
	wasThere := func(r argoapi.ResourceRef) bool { return slices.Contains(c.Lasting, r) }
	if fresh := slices.DeleteFunc(changed, wasThere); len(fresh) > 0 {
		return argoapi.OutOfSyncIn(fresh)
	}
	return c.NotReady
}

func (c Check) health() string { return c.App.Status.Health.Status }

func (c Check) mayBeStale(seen Seen) bool {
	return seen.CaughtUp != c.App.LastOperation().ID() && c.App.HealthMayBeStale()
}

// isTerminal reports whether an app that is not Ready is unlikely to become so by waiting.
func (c Check) isTerminal(seen Seen) bool {
	app := c.App
	switch {
	case c.NotReady == "":
		return c.needsProbe(seen) && c.Probe != nil && (Lacks(c.Probe, c.Goal, c.Policy) != "" || c.Probe.InFlight() && !seen.UnwellSince.IsZero())
	case app.HasError() || app.LastOperation().InFlight() || !app.StatusIsCurrent():
		return false
	case app.LastSyncFailed() || c.SyncFailed:
		return !c.ByOthers || app.Targets(app.Revisions()) || !app.Differs(false)
	case app.Children() != nil:
		// A parent's health follows its children's, which may be waiting for their turn.
		return false
	case c.health() == argoapi.Degraded:
		return !c.ByOthers || !app.Differs(false)
	case c.IsBehind:
		return app.DiffersInJobs() && !seen.UnwellSince.IsZero()
	}
	return !c.ByOthers && app.Differs(false) && (!c.Accept.OutOfSync || app.DiffersInJobs())
}

func (c Check) hint() string {
	switch {
	case c.health() == argoapi.Suspended:
		return " (acceptSuspended would count that as done)"
	case c.health() == argoapi.Missing && c.IsBehind:
		return " (a later commit adds a resource, which hides the health of the rest)"
	case c.App.Differs(false) && c.ByArgoCD:
		return " (it is automated and not held, so Argo CD syncs it)"
	}
	return ""
}

func (c Check) remedyForDifference() string {
	if c.App.DiffersInJobs() {
		return "nothing shows how a Job that has gone had ended, so give it a minute to live, or make it a hook"
	}
	return "correct the manifest, or set ignoreDifferences or acceptOutOfSync"
}

func (c Check) settle(seen Seen) Decision {
	settle := c.Settle
	if c.IsBehind && c.App.Differs(false) && !c.CanProbe {
		settle = max(settle, behindSettle)
	}
	if ends := seen.ReadySince.Add(settle); c.Now.Before(ends) {
		return Decision{Message: fmt.Sprintf("is %s, and must stay so for %s", c.health(), settle), At: ends}
	}
	return Decision{Verb: Done, Message: "is " + c.health() + " at " + argoapi.Short(c.Revisions)}
}
