package plan

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// RingChoice is what is to become of a ring, beside the Choice of its record.
type RingChoice struct {
	// Promotes means that its attempt may let the clusters have its release, and EndsRollout that they have passed it.
	Promotes, EndsRollout bool
	// Passes is a release that makes no difference to it, or 0.
	Passes int64
	// Updating are the clusters that count against maxUpdate from now on, sorted.
	Updating []string
	// Probed are those whose turn begins or ends with a probe now.
	Probed []*model.Cluster
	// Awaited is an app that something of its own keeps from a release.
	Awaited *model.App
}

// chooseAtRingJoin makes the ring one more thing that comes before an app: its own apps, and those after it.
func chooseAtRingJoin(join *model.App, choice *Choice, choices Choices) {
	ring := join.Ring
	if join == ring.Entry {
		if ring.Layout.PendingSet != "" {
			choice.Verified = nil
		}
		choices[ring.App] = &Choice{Available: choice.Verified, Blocker: choice.Blocker, Stuck: choice.Stuck}
		// What it has passed stays its own, whatever has become of the rings before.
		if (ring.IsStable() || ring.Halted) && join.World.Ledger.Live.Has(ring.Promoted()) && join.Node.Fault == nil {
			choice.Verified = choice.Verified.With(ring.Promoted())
		}
		choice.Blocker = ring.App
		return
	}
	own := choices[ring.App]
	if own == nil || join.Node.Fault != nil {
		return
	}
	*choice = Choice{Available: own.Available, Verified: own.Available, Blocker: own.Blocker, Stuck: own.Stuck}
	if ring.Clusters == nil {
		return
	}
	choice.Verified = own.Available.Where(ring.Record.Passed.Has)
	if ring.StoppedBy != nil {
		choice.Verified = nil
	}
	if ring.HasWork() {
		hasFailed := ring.Record.Failure != nil && ring.Record.Attempt == nil
		choice.Blocker = ring.App
		choice.Stuck = own.Stuck || ring.StoppedBy != nil || ring.Pinned != nil || hasFailed
	}
}

// IsDone reports a cluster whose apps have all passed a release.
func (c Choices) IsDone(cluster *model.Cluster, release int64) bool {
	return !slices.ContainsFunc(cluster.Members, func(a *model.App) bool { return !a.OrdersNothing() && c[a].Verified.Newest() < release })
}

// RingAttempt begins after the gates that have been passed. revisions are those that people are shown.
func RingAttempt(ring *model.Ring, release int64, revisions []string, gatesPassed int) *record.Attempt {
	attempt := &record.Attempt{Release: release, Target: record.Target{Revisions: revisions}, Action: record.Sync, Stage: record.Starting, After: ring.Place.AfterHash}
	if gatesPassed < len(ring.Layout.Before) {
		attempt.Stage, attempt.Gate = record.AtGatesBefore, gatesPassed
	}
	return attempt
}

// ApprovedRingAttempt begins after the gate at which the offer was made.
func ApprovedRingAttempt(ring *model.Ring, offer *v1alpha1.Offer) *record.Attempt {
	attempt := RingAttempt(ring, offer.Release, offer.Revisions, ring.ApproveGate()+1)
	attempt.Approved = offer.Approved
	return attempt
}

// RingCheck has only the gates after the ring, for a release that its clusters have already.
func RingCheck(ring *model.Ring, release int64, revisions []string) *record.Attempt {
	attempt := RingAttempt(ring, release, revisions, len(ring.Layout.Before))
	attempt.Action, attempt.Stage = record.Check, record.Verifying
	return attempt
}

// MayPromote is false while the run with the ring's gates is not yet stored, or is suspended.
func MayPromote(ring *model.Ring) bool {
	return !model.HasGates(ring.Node) || !halted(ring.App).Blocks()
}
