package rings

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
)

// admit counts the clusters that are at work. The free places stay with those that had one and are moving, and then go to those that are ready, the sound ones first.
func (j judge) admit() {
	var moving, sound, troubled []string
	for _, cluster := range j.Clusters {
		isAtWork := func(a *model.App) bool {
			attempt := cmp.Or(a.Record.Attempt, j.beginning(a))
			// A sync that has lost its cluster may never end, so it counts only while Argo CD could still retry it.
			isBeingEnded := attempt == nil && a.OwnSync().InFlight() && (!a.Record.LostCluster || plan.EndsOperation(a))
			return (attempt != nil && attempt.IsOrdered() || isBeingEnded) && !a.IsOutOfSight() && !a.IsPausedByWindow()
		}
		isReady := func(a *model.App) bool { return j.choices[a].IsReady && j.choices[a].Next.IsOrdered() }
		switch {
		case slices.ContainsFunc(cluster.Members, isAtWork):
			j.Updating = append(j.Updating, cluster.Name)
		case cluster.Updating && j.choices.IsMoving(cluster):
			moving = append(moving, cluster.Name)
		case !slices.ContainsFunc(cluster.Members, isReady):
		case cluster.Unreachable != nil || cluster.Skipped:
			troubled = append(troubled, cluster.Name)
		default:
			sound = append(sound, cluster.Name)
		}
		j.noteAwaited(cluster)
	}
	ready := slices.Concat(moving, sound, troubled)
	j.Updating = append(j.Updating, ready[:min(max(j.Layout.AtOnce()-len(j.Updating), 0), len(ready))]...)
	slices.Sort(j.Updating)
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
