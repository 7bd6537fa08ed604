package observe

import (
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// pass ends an attempt that has been through all its stages.
func pass(a *model.App) {
	if a.IsRing() {
		passRing(a.Ring)
		return
	}
	rec, attempt, w := a.Record, a.Record.Attempt, a.World
	notePast(a)
	syncedByOthers := !slices.Equal(rec.Revisions, attempt.Revisions) && a.Live.SyncedTo(attempt.Revisions)
	if attempt.Action == record.Sync || syncedByOthers {
		released := model.Released{App: a.ID, Revisions: attempt.Revisions}
		if rec.PendingSince != nil {
			released.LeadTime = w.Now.Sub(rec.PendingSince.Time)
		}
		w.Released, rec.Unannounced = append(w.Released, released), true
	}
	noteReleased(a, attempt.Target)
	clearFailure(a)
	rec.Attempt, rec.Unverified, rec.Applied = nil, false, record.Target{}
	rec.Attempts, rec.AttemptedAt, rec.Interruptions = 0, nil, 0
	rec.LostCluster, rec.Undo, rec.Rollback, rec.HealthBefore = false, nil, "", ""
	rec.Deployed = max(rec.Deployed, attempt.Release)
	if rec.DiffersFrom <= attempt.Release || a.OwnSyncReason(a.Compared()) == "" {
		rec.DiffersFrom = 0
	}
	// A hotfix or an adopted sync may have had another spec than the release turns out to have.
	if version := a.SpecAt(attempt.Release); version != nil && version.Hash == attempt.Spec {
		passRelease(a, attempt.Release)
	}
	keepOffers(a, func(offer v1alpha1.Offer) bool { return offer.Release > attempt.Release })
	if rec.Approval != nil {
		rec.Approval.Rejection = ""
	}
}

// clearFailure keeps a stop or a verdict that is about a later release than the app's attempt.
func clearFailure(a *model.App) {
	if failure := a.Record.Failure; failure != nil && (!failure.Final || failure.Release <= a.Record.Attempt.Release) {
		a.Record.Failure = nil
	}
}

// failForHealth is fail with the resource that is behind the app's health, once the controller has found that.
func failForHealth(a *model.App, clause string) {
	health := a.Live.Status.Health.Status
	switch {
	case health != argoapi.Progressing && health != argoapi.Degraded:
		fail(a, clause)
	case a.Notes.Diagnosis != nil:
		fail(a, clause+*a.Notes.Diagnosis)
	default:
		a.Notes.Diagnosing, a.Doing = true, clause
	}
}

// fail ends the attempt at the task that it is at. A gate's failure is a verdict, and is never tried again by itself.
func fail(a *model.App, clause string) {
	attempt, gate := a.Record.Attempt, a.Gate()
	endTask(a, wfv1.NodeFailed, v1alpha1.SentenceAbout(a.ID, clause))
	failure := v1alpha1.Failure{Message: clause, Final: gate != nil, Rejected: a.AwaitsApproval()}
	if gate != nil {
		failure.Message = "failed its gate " + gate.Template + ": " + clause
	}
	if part, place := a.Position(); gate != nil && !workflow.BuiltIn(*gate) && part != nil {
		failure.Workflow, failure.Node = argoapi.ID(part.Run.Workflow.Namespace, part.Run.Workflow.Name), part.Task(place).FailedPodNodeID
	}
	a.Record.LostCluster = hasLostItsCluster(a)
	failure.Tried = attempt.Begun() && !a.Record.LostCluster && !worthRepeating(a)
	if failure.Tried && attempt.Action != record.RollBack && !isOutage(a) {
		a.Blamed = attempt
	}
	Fail(a, failure)
}

// hasLostItsCluster reports an attempt whose step cannot reach a ring's cluster.
func hasLostItsCluster(a *model.App) bool {
	attempt := a.Record.Attempt
	isAtItsStep := attempt.Begun() && attempt.Action != record.RollBack && a.Gate() == nil
	return a.Cluster != nil && isAtItsStep && (a.Live.LastOperation().LostItsCluster() || a.IsOutOfSight())
}

// Fail ends the app's attempt with a failure. After a rollback's, all is as its operation has left it.
func Fail(a *model.App, failure v1alpha1.Failure) {
	rec, attempt := a.Record, a.Record.Attempt
	rec.Attempt = nil
	if attempt.Action == record.RollBack {
		endUndo(a, failure.Message)
		return
	}
	keepOffers(a, func(offer v1alpha1.Offer) bool { return offer.Release != attempt.Release })
	countAttempt(a)
	if earlier := rec.Failure; earlier != nil && earlier.Final && earlier.Release > attempt.Release {
		rec.Passed = nil
		return
	}
	failure.Release = attempt.Release
	noteFailure(a, attempt.Target, failure)
}

// noteFailure keeps every release from the apps after this one, until it has passed another.
func noteFailure(a *model.App, target record.Target, failure v1alpha1.Failure) {
	a.Record.Failure, a.Record.Passed = &failure, nil
	if failure.Final {
		// No retry would show that the cluster has returned, so the app waits for a person and not for that.
		a.Record.LostCluster = false
	}
	failure.Target, failure.Revision, failure.Message = a.TryOf(target), argoapi.Short(target.Revisions), argoapi.OneLine(failure.Message)
	a.World.Urgent = true
}

// isOutage reports that Argo CD has not done its part, or could not.
func isOutage(a *model.App) bool {
	last, attempt := a.Live.LastOperation(), a.Record.Attempt
	isUnanswered := attempt.At(record.Verifying) && !a.Refreshed()
	return last.Pending() || last.Interrupted() || last.LostItsCluster() || isUnanswered || a.Live.RepoServerAway() || a.Live.CannotSeeItsCluster()
}

// worthRepeating gives a sync that an outage cut short a few more chances at the same revision.
func worthRepeating(a *model.App) bool {
	const maxAttempts = 5
	return a.Live.LastOperation().Interrupted() && a.Record.Attempts+1 < maxAttempts
}

// countAttempt lengthens the pause before the next retry or self-heal. A long quiet time starts the count again.
func countAttempt(a *model.App) {
	rec, now := a.Record, a.World.Now
	if rec.AttemptedAt != nil && now.Sub(rec.AttemptedAt.Time) > 2*max(model.MaxBackoff, a.PeriodicPause()) {
		rec.Attempts = 0
	}
	rec.Attempts++
	rec.AttemptedAt = &metav1.Time{Time: now}
}
