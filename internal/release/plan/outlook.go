package plan

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// IsMoving reports a cluster that is on its way to the release which its ring gives, and needs nothing but time.
// Whether it keeps its place, and whether its ring waits for it or takes a newer release, is all read from this.
func (c Choices) IsMoving(cluster *model.Cluster) bool {
	return !cluster.Contact.IsLost() && slices.ContainsFunc(cluster.Members, c.moves)
}

// HasPassed reports that the apps after this one may take a release, or a later one.
func (c Choices) HasPassed(a *model.App, release int64) bool {
	return c[a].Verified.Newest() >= release
}

// moves reports an app that has an attempt, can make one, or waits only for Argo CD or its parent to tell more.
func (c Choices) moves(a *model.App) bool {
	rec, choice, promoted := a.Record, c[a], a.Ring.Promoted()
	switch {
	case !a.MayTake(promoted):
		return false
	case rec.Attempt.At(record.Starting) && awaitsRepair(a):
		return false
	case rec.Attempt.At(record.Starting) && rec.Attempt.IsOrdered() && !choice.Available.Has(rec.Attempt.Release):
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

// Wants reports an app that needs its ring to give a release. One that is catching up has its ring's own to take first.
func (c Choices) Wants(a *model.App, release int64) bool {
	rec, ring := a.Record, a.Ring
	switch {
	case c.isBlocked(a) || a.PinnedLike() != nil:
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
