package rings

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
)

// haveRelease reports that at least one cluster has passed it, and all but those that may be passed over.
func (j judge) haveRelease(release int64) bool {
	if j.StoppedBy != nil || j.Pinned != nil {
		return false
	}
	done, passedOver := 0, 0
	for _, cluster := range j.Clusters {
		switch {
		case cluster.Skipped:
		case cluster.Contact.AwaitsVerdict():
			return false
		case j.choices.IsDone(cluster, release):
			done++
		case cluster.IsTroubled():
			passedOver++
		default:
			return false
		}
	}
	return passedOver <= j.Layout.MaxFailures && (done > 0 || passedOver == 0)
}

// makesProgress leaves out the clusters that wait for a place, as those that have one may be stuck.
func (j judge) makesProgress() bool {
	hasFreePlace := len(j.Updating) < j.Layout.AtOnce()
	return slices.ContainsFunc(j.Clusters, func(cluster *model.Cluster) bool {
		_, hasPlace := slices.BinarySearch(j.Updating, cluster.Name)
		return (hasPlace || hasFreePlace) && j.choices.IsMoving(cluster) || awaitsProbe(cluster)
	})
}

// isOvertaken reports that an app has gone on to a later release, which the ring can take too. The app may never have
// run this one, as after a revert, so the ring cannot vouch for it.
func (j judge) isOvertaken(release int64) bool {
	if model.Paused(*j.World.Spec()) {
		return false
	}
	for a := range j.Members {
		if deployed := a.Record.Deployed; deployed > release && deployed <= j.own.Available.Newest() {
			return true
		}
	}
	return false
}

func (j judge) isWanted(release int64) bool {
	for a := range j.Members {
		if j.choices.Wants(a, release) {
			return true
		}
	}
	return false
}
