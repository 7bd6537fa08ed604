package rings

import (
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// A cluster is judged by probes, and by what was applied:
//
//	before its turn    after being given the release    it is
//	does not answer                                     down: passed over within the budget, and tried again
//	answers            fails, and answers               failed: the release is to blame, and onFailure acts
//	answers            does not answer                  suspect: it counts as failed, but rolls nothing back

const (
	// answerLasts is how old an answer may be when a cluster's turn begins.
	answerLasts = 5 * time.Second
	// askEvery is how often a cluster is probed while a sync or its rollout goes on. One that is cut off would show neither's end.
	askEvery = 30 * time.Second
	// firstPause doubles with each probe that a cluster misses.
	firstPause = 5 * time.Second
)

// Examine enters the syncs, the failures and the probes of each cluster. It leaves only those failures Blamed after which the cluster has answered.
func Examine(ring *model.Ring) {
	for _, cluster := range ring.Clusters {
		if !slices.ContainsFunc(cluster.Members, (*model.App).CanBeProbed) {
			judgeUnprobed(cluster)
			continue
		}
		noteSyncs(cluster)
		noteFailures(cluster)
		hear(cluster)
		if cluster.Contact.IsSuspect() {
			endAttempts(cluster)
		}
		contact := &cluster.Contact
		if !contact.IsLost() && !contact.Unconfirmed && contact.Given <= ring.Record.Stable {
			contact.Clear()
		}
		if hasNewDoubt(cluster) {
			contact.Ask(ring.World.Now)
		}
	}
}

// ExcuseGate keeps onFailure from a ring whose gate has failed while no cluster that counts could be reached.
func ExcuseGate(ring *model.Ring) {
	isInSight := func(cluster *model.Cluster) bool { return !cluster.Skipped && !cluster.Contact.IsLost() }
	if !slices.ContainsFunc(ring.Clusters, isInSight) {
		ring.Blamed = nil
	}
}

// judgeUnprobed is for a cluster with nothing deployed, which is simply synced. Only a sync that applied something has surely reached it.
func judgeUnprobed(cluster *model.Cluster) {
	cluster.Contact = record.Contact{}
	for _, a := range cluster.Members {
		if hasJustFailed(a) && a.Live.LastOperation().FailedWithNoEffect() {
			a.Blamed = nil
			a.Record.ExcuseFailure()
		}
	}
}

// hasJustFailed leaves out a verdict that onFailure does not act on, such as a stop.
func hasJustFailed(a *model.App) bool {
	failure := a.Record.Failure
	isNew := failure != nil && failure != a.Stored.Failure
	return isNew && (a.Blamed != nil || !failure.Final)
}

func noteSyncs(cluster *model.Cluster) {
	contact, now := &cluster.Contact, cluster.Ring.World.Now
	isQuiet := true
	for _, a := range cluster.Members {
		if release := syncedRelease(a); release != 0 {
			contact.Give(release)
			isQuiet = isQuiet && a.Record.Attempt == nil
		}
	}
	if isQuiet && contact.IsBeingSynced() {
		contact.Rest(now)
		if contact.IsLost() {
			contact.Ask(now)
		}
	}
}

// syncedRelease returns that of a sync which is under way or has just failed, or 0. On a lost cluster, only one that has succeeded counts.
func syncedRelease(a *model.App) int64 {
	attempt := a.Record.Attempt
	switch {
	case attempt.At(record.Verifying):
	case a.Cluster.Contact.IsLost():
		return 0
	case attempt.At(record.Syncing):
	case attempt == nil && a.Record.Unverified && hasJustFailed(a):
		// It may have begun and failed between two rounds.
		attempt = a.StoredProgress().Attempt
	default:
		return 0
	}
	if attempt == nil || attempt.Action != record.Sync {
		return 0
	}
	return attempt.Release
}

func noteFailures(cluster *model.Cluster) {
	for _, a := range cluster.Members {
		if hasJustFailed(a) {
			cluster.Contact.Accuse(a.ID, a.Blamed, a.World.Now)
			a.Blamed = nil
		}
	}
}

// hear enters the answer to the open question, if it has come.
func hear(cluster *model.Cluster) {
	contact, w := &cluster.Contact, cluster.Ring.World
	if contact.AskAt.IsZero() {
		return
	}
	hasTold := func(answer model.Answer) bool {
		return slices.ContainsFunc(cluster.Members, func(a *model.App) bool { return a.Probed(contact.AskAt) == answer })
	}
	switch {
	case hasTold(model.Reached):
		for _, a := range cluster.Members {
			a.Blamed = contact.Accused[a.ID]
			if contact.IsLost() && a.Record.Failure != nil {
				a.Record.EndBackoff()
			}
		}
		contact.Answer(w.Now)
	case hasTold(model.Unreached):
		excuseApps(cluster)
		contact.Miss(w.Now.Add(min(firstPause<<min(contact.Misses, 10), model.MaxBackoff)))
		if contact.IsSuspect() && contact.Misses == 1 {
			takeBackRelease(cluster)
		}
		w.Urgent = true
	}
}

func excuseApps(cluster *model.Cluster) {
	for _, a := range cluster.Members {
		if _, isAccused := cluster.Contact.Accused[a.ID]; isAccused {
			a.Record.ExcuseFailure()
		}
	}
}

// cutOff is tried again once the cluster answers, which checks the app anew.
func cutOff(release int64) v1alpha1.Failure {
	return v1alpha1.Failure{Release: release, Message: fmt.Sprintf("lost its cluster after release %d", release)}
}

// takeBackRelease fails the apps that have passed it, as that may have been by a status which had outlived the cluster.
func takeBackRelease(cluster *model.Cluster) {
	for _, a := range cluster.Members {
		rec := a.Record
		if rec.Deployed >= cluster.Contact.Given && rec.IsSound() && rec.Attempt == nil {
			attempts.FailAt(a, rec.Released(), cutOff(rec.Deployed))
		}
	}
}

// endAttempts spares a person's, and a sync that may yet succeed. Argo CD's retries would update the cluster out of its turn.
func endAttempts(cluster *model.Cluster) {
	for _, a := range cluster.Members {
		attempt := a.Record.Attempt
		isHopeless := attempt.At(record.Syncing) && a.Live.LastOperation().AwaitsRetry() || attempt.At(record.Verifying)
		if isHopeless && !attempt.Asked && attempt.Action != record.RollBack {
			attempts.FailWith(a, cutOff(attempt.Release))
		}
	}
}

// hasNewDoubt reports a reason to probe a cluster outside the start and the end of its turn.
func hasNewDoubt(cluster *model.Cluster) bool {
	contact, w := cluster.Contact, cluster.Ring.World
	if contact.IsLost() {
		mayBeBack := func(a *model.App) bool { return w.HasNewRequest() && w.Asks(a.ID) || a.HasJustBeenRolledBack() }
		return w.WasEdited() || slices.ContainsFunc(cluster.Members, mayBeBack)
	}
	if contact.IsBeingSynced() && w.Now.Sub(contact.AnsweredAt) >= askEvery {
		return true
	}
	return slices.ContainsFunc(cluster.Members, func(a *model.App) bool {
		return a.Notes.ErrorSince.After(contact.AnsweredAt) || a.Live.LastProbe() != nil && a.Probed(contact.AnsweredAt) == model.Unreached
	})
}

// witness returns the app by which the cluster can be probed now, or nil. After a miss it is the next one, as a probe can also fail for a reason of the app's own.
func witness(cluster *model.Cluster) *model.App {
	var atRest, verifying []*model.App
	for _, a := range cluster.Members {
		attempt := a.Record.Attempt
		switch {
		case attempt.At(record.Starting) || a.Live.LastOperation().InFlight() || !a.CanBeProbed():
		case guard.Guard{}.Check(a, guard.Operation{Kind: guard.Probe}).Blocks():
		case attempt.At(record.Verifying):
			verifying = append(verifying, a)
		default:
			atRest = append(atRest, a)
		}
	}
	candidates := append(atRest, verifying...)
	if candidates == nil {
		return nil
	}
	return candidates[cluster.Contact.Misses%len(candidates)]
}

// Ask has the clusters probed that are in question, and stores what is known of all.
func Ask(ring *model.Ring, due []*model.Cluster) {
	w := ring.World
	for _, cluster := range due {
		cluster.Contact.Ask(w.Now)
	}
	contacts := map[string]record.Contact{}
	for _, cluster := range ring.Clusters {
		contact := cluster.Contact
		if !contact.AskAt.IsZero() {
			wantProbe(cluster)
		} else if contact.IsBeingSynced() {
			w.WakeAt(contact.AnsweredAt.Add(askEvery))
		}
		if !contact.AskAt.IsZero() || !contact.AnsweredAt.IsZero() || contact.Given != 0 {
			contacts[cluster.Name] = contact
		}
	}
	if len(contacts) == 0 {
		contacts = nil
	}
	ring.Record.KeepContacts(contacts)
}

func wantProbe(cluster *model.Cluster) {
	const lookEvery = 2 * time.Second
	since, w := cluster.Contact.AskAt, cluster.Ring.World
	switch a := witness(cluster); {
	case since.After(w.Now):
		w.WakeAt(since)
	case a == nil:
		// No event tells that a window has opened.
		w.WakeAt(w.Now.Add(lookEvery))
	default:
		a.WantProbe(since)
	}
}
