package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
)

func (r Round) ofRing(ring *model.Ring) standing {
	rec, choice := ring.Record, r.Choices[ring.App]
	attempt := rec.Attempt
	switch {
	case ring.Clusters == nil:
		return standing{state: v1alpha1.StateReleased}
	case attempt != nil && !attempt.At(record.Verifying):
		return r.ofAttempt(ring.App)
	case rec.Failure != nil && attempt == nil && !ring.Halted:
		return standing{state: v1alpha1.StateFailed, message: rec.Failure.Message}
	case ring.StoppedBy != nil && (ring.Halted || rec.Updating == nil):
		return standing{state: v1alpha1.StateWaiting, message: describeStop(ring), waitsFor: ring.StoppedBy.ID}
	case rec.Updating != nil:
		return standing{state: v1alpha1.StateRunning, message: r.describeRollout(ring) + "; updating " + ordering.Some(titlesOf(ring, rec.Updating))}
	case ring.Pinned != nil:
		return standing{state: v1alpha1.StateWaiting, message: "cannot pass while " + ring.Pinned[0].ID + " is rolled back", waitsFor: ring.Pinned[0].ID}
	case !ring.HasWork():
		return standing{state: v1alpha1.StateReleased}
	case model.Paused(*r.Spec()) && attempt == nil:
		return standing{state: v1alpha1.StateDue, message: "its apps have changes"}
	}
	return r.ofWaitingRing(ring, choice)
}

func (r Round) ofWaitingRing(ring *model.Ring, choice *plan.Choice) standing {
	wait := func(other *model.App) standing {
		return standing{state: v1alpha1.StateWaiting, message: "waits for " + other.ID, waitsFor: other.ID}
	}
	switch awaited := r.RingChoices[ring].Awaited; {
	case ring.Layout.PendingSet != "":
		return standing{state: v1alpha1.StateWaiting, message: "waits for ApplicationSet " + ring.Layout.PendingSet + " to generate its apps"}
	case choice.Blocker != nil && ring.Record.Attempt == nil:
		return wait(choice.Blocker)
	case ring.IsBeyondBudget():
		first := ring.Troubled()[0]
		standing := standing{state: v1alpha1.StateWaiting, message: describeBudget(ring)}
		if other := cmp.Or(first.Unreachable, first.Invalid); other != nil {
			standing.waitsFor = other.ID
		}
		return standing
	case awaited != nil:
		return wait(awaited)
	case slices.ContainsFunc(ring.Clusters, awaitsVerdict):
		cluster := ring.Clusters[slices.IndexFunc(ring.Clusters, awaitsVerdict)]
		return standing{state: v1alpha1.StateWaiting, message: "waits until " + cluster.Title + " can be probed, as after a sync window"}
	case ring.Record.Attempt != nil:
		return standing{state: v1alpha1.StateRunning, message: r.describeRollout(ring)}
	}
	return standing{state: v1alpha1.StateRunning, message: "is being checked"}
}

func awaitsVerdict(cluster *model.Cluster) bool {
	return !cluster.Skipped && cluster.Contact.AwaitsVerdict()
}

func (r Round) describeRollout(ring *model.Ring) string {
	done, release := 0, ring.Promoted()
	if attempt := ring.Record.Attempt; attempt.Begun() {
		release = attempt.Release
	}
	for _, cluster := range ring.Clusters {
		if r.Choices.IsDone(cluster, release) {
			done++
		}
	}
	return fmt.Sprintf("has release %d on %d of %s", release, done, ordering.Count(len(ring.Clusters), "cluster"))
}

func describeStop(ring *model.Ring) string {
	if !isStoppedBySuspect(ring) {
		return "is stopped by " + ring.StoppedBy.ID
	}
	cluster := ring.StoppedBy.Cluster
	return fmt.Sprintf("is stopped, as %s has not answered since it was given release %d, which may have cut it off; it goes on once that answers and is checked, or after `%s`",
		cluster.Title, cluster.Contact.Given, skipCommand(ring.World.Name(), cluster.Title))
}

func isStoppedBySuspect(ring *model.Ring) bool {
	return ring.StoppedBy != nil && !ring.Halted && ring.StoppedBy.Cluster.Contact.IsSuspect()
}

func describeBudget(ring *model.Ring) string {
	troubled := ring.Troubled()
	return fmt.Sprintf("cannot pass without %s, as its maxFailures is %d and one cluster must pass; it goes on once that is mended, or after `%s`",
		describeClusters(troubled), ring.Layout.MaxFailures, skipCommand(ring.World.Name(), troubled[0].Title))
}

// titlesOf takes sorted destinations.
func titlesOf(ring *model.Ring, clusters []string) (titles []string) {
	for _, cluster := range ring.Clusters {
		if _, isListed := slices.BinarySearch(clusters, cluster.Name); isListed {
			titles = append(titles, cluster.Title)
		}
	}
	return titles
}

func skipCommand(appGraph, cluster string) string {
	return fmt.Sprintf("syncdag skip %s --cluster %s --reason TEXT", appGraph, cluster)
}

func describeClusters(clusters []*model.Cluster) string {
	var names []string
	for _, cluster := range clusters {
		if cluster.Unreachable != nil {
			names = append(names, cluster.Title+" (unreachable)")
		} else {
			names = append(names, cluster.Title+" (failed)")
		}
	}
	return ordering.Some(names)
}

// wayPastPin is "" for any app but one that is pinned in a ring.
func wayPastPin(a *model.App) string {
	if a.Ring == nil || !slices.Contains(a.Ring.Pinned, a) {
		return ""
	}
	return "; " + a.Ring.ID + " passes without it only after `" + a.World.SkipCommand(a.ID) + "`"
}

// ringStall finds a ring that has a release to pass, and more clusters out of reach than it may pass over.
func (r Round) ringStall() string {
	for _, ring := range r.Rings {
		if isStoppedBySuspect(ring) {
			return ring.ID + " " + describeStop(ring)
		}
		if ring.Record.State == v1alpha1.StateWaiting && ring.StoppedBy == nil && ring.IsBeyondBudget() {
			return ring.ID + " " + describeBudget(ring)
		}
	}
	return ""
}

// troubled are the clusters of all rings that have failed or cannot be reached, and that nobody has skipped.
func (r Round) troubled() (clusters []*model.Cluster) {
	for _, ring := range r.Rings {
		clusters = append(clusters, ring.Troubled()...)
	}
	return clusters
}

// newlyUnreachable has an app of each cluster that could be reached when the status was last made.
func (r Round) newlyUnreachable() (apps []*model.App) {
	for _, cluster := range r.troubled() {
		if a := cluster.Unreachable; a != nil && !a.Stored.Unreachable {
			apps = append(apps, a)
		}
	}
	return apps
}

func describeUnreachable(a *model.App) string {
	sentence := fmt.Sprintf("cluster %s of %s cannot be reached", a.Cluster.Title, a.Ring.ID)
	if a.Cluster.Contact.IsSuspect() {
		sentence += ", and " + a.WhyOutOfSight()
	}
	if a.Record.PassedOver {
		sentence += "; it is passed over, and catches up when it returns"
	}
	return sentence
}
