package gates

import (
	"cmp"
	"fmt"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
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
	switch why, witness := whyNotSoaking(a); {
	case why != "" && witness.Live.Status.Health.Status == argoapi.Degraded:
		attempt.SeeUnready()
		attempts.FailForHealth(a, why)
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

// endSoak needs a status from after the soak, as a watch that has stalled shows no change either.
func endSoak(a, witness *model.App, duration time.Duration) {
	if !witness.RefreshedSince(a.Record.Attempt.ReadySince.Add(duration)) {
		witness.PollAt = a.World.Now
		attempts.Wait(a, a.Doing)
		return
	}
	attempts.EndTask(a, record.Passed, fmt.Sprintf("%s has stayed Ready for %s", a.ID, duration))
	passGate(a)
}

// whyNotSoaking also returns the app that it tells of, which for a ring is one of those that have its release.
func whyNotSoaking(a *model.App) (why string, witness *model.App) {
	if !a.IsRing() {
		return a.NotReadyWithTarget(), a
	}
	attempt := a.Record.Attempt
	why, witness = "has no cluster in sight", a
	for member := range a.Ring.Members {
		hasRelease := attempt.At(record.AtGatesBefore) || member.Record.Passed.Newest() >= attempt.Release
		switch {
		case !hasRelease || member.IsOutOfSight() || member.Cluster.Skipped || member.Node.Skipped:
		case member.Unhealthy() != "":
			return "has " + member.ID + ", which " + member.Unhealthy(), member
		default:
			why, witness = "", member
		}
	}
	return why, witness
}
