package rings

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A cluster's turn is a probe, its syncs, and another probe. It holds a place in maxUpdate for all of that, unless it cannot move.

// admit counts the clusters that are at work. The free places stay with those that had one and go on, and then go to those that are ready, the skipped ones last.
func (j judge) admit() {
	var goingOn, ready, skipped []string
	for _, cluster := range j.Clusters {
		j.holdBackUntilProbed(cluster)
		has := func(is func(*model.App) bool) bool { return slices.ContainsFunc(cluster.Members, is) }
		isAtWork, isMoving := has(j.isAtWork), cluster.Updating && j.choices.IsMoving(cluster)
		if contact := cluster.Contact; contact.AwaitsVerdict() && !contact.IsBeingSynced() && !isAtWork && !isMoving {
			j.Probed = append(j.Probed, cluster)
		}
		switch {
		case isAtWork || cluster.Updating && awaitsProbe(cluster) && !isMoving:
			j.Updating = append(j.Updating, cluster.Name)
		case isMoving:
			goingOn = append(goingOn, cluster.Name)
		case !has(j.isReady):
		case cluster.Skipped:
			skipped = append(skipped, cluster.Name)
		case cluster.Updating:
			goingOn = append(goingOn, cluster.Name)
		default:
			ready = append(ready, cluster.Name)
		}
		j.noteAwaited(cluster)
	}
	queue := slices.Concat(goingOn, ready, skipped)
	j.Updating = append(j.Updating, queue[:min(max(j.Layout.AtOnce()-len(j.Updating), 0), len(queue))]...)
	slices.Sort(j.Updating)
}

// holdBackUntilProbed keeps the first sync of a turn from a cluster until it has answered. Otherwise one that is down could not be told from one that the sync cuts off.
func (j judge) holdBackUntilProbed(cluster *model.Cluster) {
	contact := cluster.Contact
	if contact.Unconfirmed || contact.IsLost() || j.World.Now.Sub(contact.AnsweredAt) < answerLasts {
		return
	}
	beginsToSync := func(a *model.App) bool {
		attempt := j.beginning(a)
		return attempt != nil && attempt.Action == record.Sync && attempt.IsOrdered()
	}
	if !slices.ContainsFunc(cluster.Members, beginsToSync) || witness(cluster) == nil {
		return
	}
	for _, a := range cluster.Members {
		if beginsToSync(a) {
			j.choices[a].Begins = false
		}
	}
	j.Probed = append(j.Probed, cluster)
}

// awaitsProbe reports a cluster whose verdict needs only time.
func awaitsProbe(cluster *model.Cluster) bool {
	return cluster.Contact.AwaitsVerdict() && witness(cluster) != nil
}

func (j judge) isAtWork(a *model.App) bool {
	if a.IsPausedByWindow() {
		return false
	}
	if attempt := cmp.Or(a.Record.Attempt, j.beginning(a)); attempt != nil {
		return attempt.IsOrdered()
	}
	// A sync that has lost its cluster may never end, so it counts only while Argo CD could still retry it.
	return a.OwnSync().InFlight() && (!a.IsOutOfSight() || plan.EndsOperation(a))
}

func (j judge) isReady(a *model.App) bool {
	return j.choices[a].IsReady && j.choices[a].Next.IsOrdered()
}

func (j judge) beginning(a *model.App) *record.Attempt {
	if choice := j.choices[a]; choice.Begins {
		return choice.Next
	}
	return nil
}

func (j judge) noteAwaited(cluster *model.Cluster) {
	isKept := func(a *model.App) bool { return j.choices[a].Block.Blocks() && a.Busy() && !a.OrdersNothing() }
	if i := slices.IndexFunc(cluster.Members, isKept); i >= 0 && j.Awaited == nil && cluster.IsSound() {
		j.Awaited = cluster.Members[i]
	}
}
