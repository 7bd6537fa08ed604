package plan

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Outlook is what an app of a ring needs to get on with the release that its ring gives.
// Whether a cluster keeps its place, a ring waits, or a ring takes a newer release is all read from it.
type Outlook int

// The outlooks.
const (
	// Stands has that release, or will not get it as things are. So it is free to ask for another.
	Stands Outlook = iota
	// Moves needs only time.
	Moves
	// Away needs its cluster to return.
	Away
)

// Outlook returns that of a ring's app.
func (c Choices) Outlook(a *model.App) Outlook {
	switch lost := a.Cluster.Unreachable; {
	case lost != nil && c.isRetried(lost):
		return Away
	case lost == nil && a.MayTake(a.Ring.Promoted()) && c.needsOnlyTime(a):
		return Moves
	}
	return Stands
}

// IsMoving reports a cluster with an app that Moves.
func (c Choices) IsMoving(cluster *model.Cluster) bool {
	return slices.ContainsFunc(cluster.Members, func(a *model.App) bool { return c.Outlook(a) == Moves })
}

// HasPassed reports that the apps after this one may take a release, or a later one.
func (c Choices) HasPassed(a *model.App, release int64) bool {
	return c[a].Verified.Newest() >= release
}

// needsOnlyTime reports an app that has an attempt, can make one, or waits only for Argo CD or its parent to tell more.
func (c Choices) needsOnlyTime(a *model.App) bool {
	rec, choice, promoted := a.Record, c[a], a.Ring.Promoted()
	switch {
	case rec.Attempt.At(record.Starting) && awaitsRepair(a):
		return false
	case rec.Attempt != nil:
		return !a.Live.LastOperation().AwaitsRetry() && !a.IsPausedByWindow()
	case c.HasPassed(a, promoted) || !choice.Available.Has(promoted):
		return false
	case choice.Block.Blocks() && choice.Block.Reason != guard.NewApp:
		return false
	case choice.Next != nil:
		return true
	case rec.Failure != nil || rec.Asked != nil:
		return false
	case rec.Passed.Has(promoted):
		// Only a refresh that finds its commits still in place lets it vouch for the release.
		return slices.Equal(a.RevisionsAt(promoted), a.RevisionsAt(a.World.Newest()))
	case !a.TargetAt(promoted).Known():
		return a.Node.Parent != "" && (rec.Specs == nil || rec.LastSpec().Through < promoted)
	}
	return !a.WasComparedWith(promoted)
}

// isRetried reports an app of a cluster that is out of reach, and whose return will show with no new release.
func (c Choices) isRetried(a *model.App) bool {
	if a.IsOutOfSight() {
		return true
	}
	promoted := a.Ring.Promoted()
	target := a.TargetAt(promoted)
	needsLaterRelease := a.OldestToTake() > promoted || !target.Known() || a.WithSpec(target.Spec) == nil
	canStart := a.MayTake(promoted) && c[a].Available.Has(promoted) && !awaitsRepair(a)
	return canStart && !needsLaterRelease
}

// Wants reports an app that needs its ring to give a release. One that is catching up has its ring's own to take first.
func (c Choices) Wants(a *model.App, release int64) bool {
	rec, ring := a.Record, a.Ring
	switch {
	case c.isBlocked(a) || c.Outlook(a) == Away || a.PinnedLike() != nil:
		return false
	case rec.OutOfBand:
		// Someone else's sync may have left nothing to give.
		return false
	case rec.Asked != nil:
		isOrdered := !rec.Asked.IgnoresDependencies
		return isOrdered && a.OldestToTake() <= release && !a.MayTake(a.OldestToTake())
	case !a.HasWork() || !hasWorkIn(a, release) || a.NeedsNoRing(release):
		return false
	}
	isBehind := ring.IsStable() && !c.HasPassed(a, ring.Promoted()) && a.TargetAt(ring.Promoted()).Known()
	return !isBehind || !c.IsMoving(a.Cluster)
}

// isBlocked is false for a closed window where the ring asks for approval, which can be given in a freeze.
func (c Choices) isBlocked(a *model.App) bool {
	block := c[a].Block
	mayAsk := block.Reason == guard.WindowClosed && a.Ring.ApproveGate() >= 0 && a.Barriers == nil
	return block.Blocks() && !mayAsk
}
