package appsync

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// BeingProbed is the clause about an app whose probe has yet to end.
const BeingProbed = "is being checked with a dry run"

// Lacks says what a probe has found missing or different, as a clause about the app, or returns "".
func Lacks(probe *argoapi.Probe, goal Goal, policy Policy) string {
	missing, edited := probe.Drift()
	// A child is judged by itself, and Argo CD drops some fields of an Application.
	isNew := func(r argoapi.ResourceRef) bool { return !slices.Contains(goal.Lasting, r) && r.App() == "" }
	switch i := slices.IndexFunc(edited, isNew); {
	case missing != nil:
		return "lacks " + missing[0].String() + " of " + argoapi.Short(goal.Revisions)
	case i >= 0 && !policy.Accept.OutOfSync:
		return "differs from " + argoapi.Short(goal.Revisions) + " in " + edited[i].String()
	}
	return ""
}

// Objection says why a probe that has ended does not vouch for the app, or returns "".
func Objection(probe *argoapi.Probe, goal Goal, policy Policy) string {
	if probe.Failed() {
		return "could not be checked with a dry run: " + probe.Cause()
	}
	return Lacks(probe, goal, policy)
}

// needsProbe reports a status that cannot answer. A difference that is tolerated may be a resource that has gone, which Argo CD 3.4 calls Healthy.
func (c Check) needsProbe(seen Seen) bool {
	if !c.CanProbe {
		return false
	}
	if c.IsBehind {
		return c.App.Differs(false) || c.mayBeStale(seen)
	}
	changed, _ := c.App.Differing()
	return slices.ContainsFunc(changed, func(r argoapi.ResourceRef) bool { return r.App() == "" })
}

// doubt says why a status that looks Ready is not enough, or returns "".
func (c Check) doubt(seen Seen) string {
	switch {
	case !c.needsProbe(seen):
		return ""
	case c.Probe == nil || c.Probe.InFlight():
		return BeingProbed
	}
	return cmp.Or(c.objection(seen), c.outdated(seen))
}

// objection is that of a probe which is needed and has ended. Only waiting for one does not start a settle time again.
func (c Check) objection(seen Seen) string {
	if !c.needsProbe(seen) || c.Probe == nil || c.Probe.InFlight() {
		return ""
	}
	return Objection(c.Probe, c.Goal, c.Policy)
}

// outdated also wants a probe from after the settle time, in which the status hides drift.
func (c Check) outdated(seen Seen) string {
	settledAt := seen.ReadySince.Add(c.Settle)
	hasSettledSince := c.Settle > 0 && c.Probe.Asked.Before(settledAt) && !c.Now.Before(settledAt)
	if c.Probe.IsOutdated() || hasSettledSince {
		return BeingProbed
	}
	return ""
}

// askProbe repeats one that has found something, as Argo CD's cache may have been lagging.
func (c Check) askProbe(seen Seen) Decision {
	const firstPause = time.Second
	doubt := c.doubt(seen)
	switch isUnwell := !seen.UnwellSince.IsZero(); {
	case c.Probe == nil:
		return Decision{Verb: Probe, Message: doubt, At: c.Now}
	case c.Probe.InFlight():
		return Decision{Message: doubt}
	case c.Probe.Failed():
		return Decision{Verb: Probe, Message: doubt, At: c.Probe.Asked.Add(CacheRecheck)}
	case isUnwell && !c.Probe.Asked.Before(seen.UnwellSince.Add(c.Grace)):
		return Decision{Verb: Fail, Message: doubt + ", even after its sync; " + c.remedyForDifference()}
	case isUnwell:
		pause := min(max(c.Probe.Asked.Sub(seen.UnwellSince), firstPause), CacheRecheck)
		return Decision{Verb: Probe, Message: doubt, At: c.Probe.Asked.Add(pause)}
	}
	return Decision{Verb: Probe, Message: doubt, At: c.Probe.Asked.Add(firstPause)}
}
