package gates

import (
	"cmp"
	"fmt"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
	durations "github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

func soak(a *model.App, gate v1alpha1.TemplateCall) {
	attempt := a.Record.Attempt
	duration, badDuration := durations.Parse(cmp.Or(gate.Parameters["duration"], v1alpha1.DefaultSoak.String()))
	timeout, badTimeout := durations.Parse(cmp.Or(gate.Parameters["timeout"], v1alpha1.DefaultTimeout.String()))
	if err := cmp.Or(badDuration, badTimeout); err != nil {
		attempts.Fail(a, fmt.Sprintf("%v; write it as %s", err, durations.Examples))
		a.Blamed = nil
		return
	}
	attempt.SetDeadline(attempt.Since.Add(duration+timeout), attempt.Extended)
	objector := firstObjector(a)
	switch why, witness := whyNotSoaking(a); {
	case why != "" && witness.Live.Status.Health.Status == argoapi.Degraded:
		attempt.SeeUnready()
		attempts.FailForHealth(a, why)
	case why != "" && isOnlyBeingHealed(witness):
		attempts.Wait(a, "is at its gate soak, and "+why)
	case why == "" && objector != nil:
		attempt.SeeUnready()
		objector.ProbeAt = objector.Probe().Asked.Add(appsync.CacheRecheck)
		attempts.WaitForProbe(a, objector, "is at its gate soak, and "+about(a, objector, objection(objector)))
	case why != "":
		attempt.SeeUnready()
		attempts.Wait(a, "is at its gate soak, and "+why)
	default:
		attempts.StartReady(a, duration)
		a.Doing = fmt.Sprintf("is at its gate soak, and must stay Ready for %s", duration)
		if attempts.HasStayedReady(a, duration) {
			endSoak(a, witness, duration)
		}
	}
}

// isOnlyBeingHealed starts no soak again, or that of an app which always differs would never end. The drift itself has, if it was new.
func isOnlyBeingHealed(a *model.App) bool {
	last := a.Live.LastOperation()
	return last.Heal() && last.InFlight() && a.Live.Status.Health.Status == argoapi.Healthy
}

// endSoak needs a status from after the soak, as a watch that has stalled shows no change either.
// It also needs a probe, as the status shows neither a cluster that has died nor the drift of an app that is behind.
func endSoak(a, witness *model.App, duration time.Duration) {
	end := a.Record.Attempt.ReadySince.Add(duration)
	var unprobed *model.App
	for _, soaking := range soakingApps(a) {
		if soaking.CanBeProbed() && soaking.Probed(end) != model.Reached {
			soaking.WantProbe(end)
			unprobed = soaking
		}
	}
	if !witness.RefreshedSince(end) {
		witness.PollAt = a.World.Now
		attempts.Wait(a, a.Doing)
		return
	}
	if unprobed != nil {
		attempts.WaitForProbe(a, unprobed, a.Doing)
		return
	}
	attempts.EndTask(a, record.Passed, fmt.Sprintf("%s has stayed Ready for %s", a.ID, duration))
	passGate(a)
}

// soakingApps are the app itself or, for a ring, those that have its release and count.
func soakingApps(a *model.App) (apps []*model.App) {
	if !a.IsRing() {
		return []*model.App{a}
	}
	attempt := a.Record.Attempt
	for member := range a.Ring.Members {
		hasRelease := attempt.At(record.AtGatesBefore) || member.Record.Passed.Newest() >= attempt.Release
		if hasRelease && !member.IsOutOfSight() && !member.Cluster.Skipped && !member.Node.Skipped {
			apps = append(apps, member)
		}
	}
	return apps
}

// whyNotSoaking goes by the status. It also returns the app that it tells of.
func whyNotSoaking(a *model.App) (why string, witness *model.App) {
	if unchecked := firstUncheckable(a); unchecked != nil {
		return about(a, unchecked, "cannot be checked, as its spec has changed since its sync"), unchecked
	}
	if !a.IsRing() {
		return a.NotReadyWithTarget(), a
	}
	why, witness = "has no cluster in sight", a
	for _, member := range soakingApps(a) {
		if member.Unhealthy() != "" {
			return about(a, member, member.Unhealthy()), member
		}
		why, witness = "", member
	}
	return why, witness
}

// firstUncheckable returns a soaking app whose release no probe can vouch for, or nil. Before a sync, the new spec is what waits.
func firstUncheckable(a *model.App) *model.App {
	for _, soaking := range soakingApps(a) {
		if a.Record.Attempt.At(record.AtGatesAfter) && soaking.HasOutgrownProbes() {
			return soaking
		}
	}
	return nil
}

// firstObjector returns a soaking app whose last probe speaks against it, or nil.
func firstObjector(a *model.App) *model.App {
	for _, soaking := range soakingApps(a) {
		if objection(soaking) != "" {
			return soaking
		}
	}
	return nil
}

func objection(a *model.App) string {
	probe := a.Probe()
	if probe == nil || probe.InFlight() || probe.CouldNotRender() || !a.CanBeProbed() {
		return ""
	}
	return appsync.Objection(probe, a.GoalOf(a.ProbeTarget()), a.WaitPolicy())
}

// about turns a clause about a soaking app into one about the app or the ring that is at the gate.
func about(a, soaking *model.App, clause string) string {
	if a == soaking {
		return clause
	}
	return "has " + soaking.ID + ", which " + clause
}
