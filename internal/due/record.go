package due

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// subject is one selected app with its record.
type subject struct {
	*assessment
	node   *generator.Node
	app    *argocd.Application
	record *v1alpha1.AppStatus
}

// newestDependencySync is what Against would be if the app were synced now.
func (s subject) newestDependencySync() int64 {
	var newest int64
	for _, id := range s.node.Needs {
		if record := s.records[id]; record != nil {
			newest = max(newest, record.Sync)
		}
	}
	return newest
}

// adopt starts the record of an app without syncing what is already in place.
func (s subject) adopt() {
	last := s.app.LastOperation()
	*s.record = v1alpha1.AppStatus{Name: s.node.ID, Operation: last.ID(), InFlight: last.InFlight(), Against: s.newestDependencySync()}
	ready := s.app.NotReady(Accept(s.node)) == ""
	switch {
	case ready && (!s.app.NeverSynced() || s.firstLook && len(s.app.Status.Resources) > 0):
		s.record.Revisions, s.record.Spec = s.app.Revisions(), s.app.SpecHash()
	case s.app.LastSyncFailed():
		s.noteFailedSync()
	case last != nil:
		s.record.Unverified = !s.firstLook || last.InFlight() || s.app.Status.Health.Status == argocd.Progressing
	}
}

func (s subject) noteFailedSync() {
	last := s.app.LastOperation()
	s.record.Failure = &v1alpha1.Failure{
		Target: attempt(last.Revisions(), s.app.SpecHash(), s.newestDependencySync()), Tried: s.firstLook || !s.worthRepeating(),
		Message: argocd.OneLine("failed to sync: " + last.Cause()),
	}
}

// noteOperation accounts for each operation once, whoever started it.
func (s subject) noteOperation() {
	record, last := s.record, s.app.LastOperation()
	if last == nil {
		record.Operation, record.InFlight, record.OffTarget = "", false, false
		return
	}
	if !last.Is(record.Operation) {
		record.InFlight, record.OffTarget = true, false
		if last.Full() {
			record.Unverified, record.Failure = true, nil
			record.OffTarget = !last.Ours() && !last.Operation.InitiatedBy.Automated
			if !s.dependencySyncedLater(last) {
				record.Against = s.newestDependencySync()
			}
		}
	}
	record.Operation = last.ID()
	if record.OffTarget {
		s.judgeRollback(last)
	}
	if !record.InFlight || last.InFlight() || record.OffTarget {
		return
	}
	record.InFlight = false
	switch {
	case !last.Full() || record.RolledBack:
	case last.Succeeded():
		s.status.Syncs++
		record.Sync = s.status.Syncs
	case record.Run == 0:
		s.noteFailedSync()
	}
}

// dependencySyncedLater matters where both syncs happened while the controller was away.
func (s subject) dependencySyncedLater(own *argocd.OperationState) bool {
	return own.StartedAt != nil && slices.ContainsFunc(s.node.Needs, func(id string) bool {
		if s.Apps[id] == nil {
			return false
		}
		theirs := s.Apps[id].LastOperation()
		return theirs.Full() && theirs.FinishedAt != nil && theirs.FinishedAt.After(own.StartedAt.Time)
	})
}

// judgeRollback tells a sync by hand to the app's target from one to another revision.
// The status may simply lag behind the person, so only a fresh one proves a rollback.
func (s subject) judgeRollback(last *argocd.OperationState) {
	asked := last.Operation.Sync
	symbolic := !slices.ContainsFunc(append([]string{asked.Revision}, asked.Revisions...), func(revision string) bool {
		return revision != "" && !slices.ContainsFunc(s.app.Sources(), func(source argocd.Source) bool {
			return source.TargetRevision == revision || source.TargetRevision == "" && revision == "HEAD"
		})
	})
	ownSources := asked.Source == nil && asked.Sources == nil || s.app.Targets(last.Revisions())
	if ownSources && (symbolic || slices.Equal(last.Revisions(), s.app.Revisions())) {
		s.record.OffTarget = false
		return
	}
	if target, surveyed := s.fresh(s.node.ID); surveyed && target.Error == "" && last.Is(target.Operation) && !target.Unsettled {
		s.record.OffTarget, s.record.RolledBack, s.record.Unverified = false, true, false
		s.record.Revisions, s.record.Spec = last.Revisions(), ""
	}
}

// noteStep takes the outcome of the app's step, once it has one.
func (s subject) noteStep() {
	record, step := s.record, s.Steps[s.node.ID]
	if record.Run == 0 || step.active() {
		return
	}
	record.Run = 0
	last := s.app.LastOperation()
	switch target := step.Target; {
	case step.Phase == Gone:
	case target.Action == argocd.Heal:
		s.noteAttempt()
	case step.Phase == Succeeded:
		record.Revisions, record.Spec = target.Revisions, target.Spec
		record.Failure, record.Attempts, record.AttemptedAt = nil, 0, nil
		// Gates may have outlasted the step, and someone may have synced since.
		record.Unverified = last.Full() && last.Run() != step.PlanID && !last.Is(target.Operation) && record.Unverified
	default:
		s.noteAttempt()
		record.Failure = &v1alpha1.Failure{
			Target: attempt(target.Revisions, target.Spec, s.newestDependencySync()), Message: step.Message, Final: step.Final,
			Tried: last.Full() && s.app.Targets(target.Revisions) && (!target.Force || last.Run() == step.PlanID) ||
				!target.Force && !s.app.NeverSynced() && !s.app.Differs(false) || target.Action == argocd.Wait,
		}
		record.Failure.Tried = record.Failure.Tried && !s.worthRepeating()
	}
}

// worthRepeating gives a sync that an outage cut short a few more chances at the same revision.
func (s subject) worthRepeating() bool {
	const mostAttempts = 5
	return s.app.LastOperation().Interrupted() && s.record.Attempts < mostAttempts
}

func (s subject) noteAttempt() {
	if at := s.record.AttemptedAt; at != nil && s.Now.Sub(at.Time) > 2*longestPause {
		s.record.Attempts = 0
	}
	s.record.Attempts++
	s.record.AttemptedAt = &metav1.Time{Time: s.Now}
}

// notePlanError makes an app that Argo CD will not refresh back off like a failed step.
func (s subject) notePlanError() {
	if target, surveyed := s.fresh(s.node.ID); surveyed && target.Error != "" && s.app.ErrorCondition() == "" && s.record.Run == 0 &&
		(s.record.Failure == nil || !s.record.Failure.Final) {
		s.noteAttempt()
		s.record.Failure = &v1alpha1.Failure{Target: s.wanted(), Message: argocd.OneLine(target.Error)}
	}
}

// wanted is the attempt that a release would make now.
func (s subject) wanted() string {
	return attempt(s.app.Revisions(), s.app.SpecHash(), s.newestDependencySync())
}
