package status

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Notice is news for the AppGraph's subscribers. An attempt that was superseded makes none.
type Notice struct {
	Trigger string
	// App is empty for what is no single app's.
	App string
	// Revisions are shortened for people.
	Revisions string
	// Commit is the one that the news is about, where there is one. For a rollback, it is the one that was taken back.
	Commit record.GitCommit
	Cause  string
	// LeadTime is how long a released change had been known.
	LeadTime time.Duration
}

// The triggers of a Notice.
const (
	OnStarted        = "on-started"
	OnFailed         = "on-failed"
	OnApprovalNeeded = "on-approval-needed"
	OnStalled        = "on-stalled"
	OnReleased       = "on-released"
	OnBypassed       = "on-bypassed"
	OnComplete       = "on-complete"
	OnSuperseded     = "on-superseded"
	OnRolledBack     = "on-rolled-back"
	OnUnreachable    = "on-unreachable"
)

// Notices tells what the round has changed. What ends one release comes before the start of the next.
func (r Round) Notices() []Notice {
	return slices.Concat(r.ofReleasedApps(), r.ofBypasses(), r.ofCompleteReleases(), r.ofStartedReleases(),
		r.ofUnreachableClusters(), r.ofFailures(), r.ofRollbacks(), r.ofQuestions(), r.ofInvalidApps(), r.ofStall())
}

func (r Round) ofReleasedApps() (notices []Notice) {
	for _, released := range r.Released {
		a, revisions := r.Nodes[released.App], argoapi.Short(released.Revisions)
		notice := Notice{Trigger: OnReleased, App: a.ID, Revisions: revisions, Cause: a.ID + " is released at " + revisions, LeadTime: released.LeadTime}
		if a.IsRing() {
			notice.Commit = a.CommitIn(a.Ring.Promoted())
		} else {
			notice.Commit = a.CommitOf(a.Record.Released(), a.Stored.Revisions)
		}
		notices = append(notices, notice)
	}
	return notices
}

func (r Round) ofBypasses() (notices []Notice) {
	for _, bypass := range r.Bypasses {
		cause := bypass.App + " " + DescribeBypass(bypass)
		notices = append(notices, Notice{Trigger: OnBypassed, App: bypass.App, Revisions: argoapi.Short(bypass.Revisions), Commit: bypass.Commit, Cause: cause})
	}
	return notices
}

// ofCompleteReleases also ends each earlier release that has started and not failed, so that none is left under way.
func (r Round) ofCompleteReleases() (notices []Notice) {
	if r.Complete == nil {
		return nil
	}
	first := r.Nodes[r.Complete[0]]
	complete := Notice{
		Trigger: OnComplete, Revisions: argoapi.Short(first.Record.Revisions), Commit: first.CommitIn(r.CompleteAt),
		Cause: fmt.Sprintf("every app has passed release %d, which changed %s", r.CompleteAt, ordering.Some(r.Complete)),
	}
	for _, started := range r.StoredLedger().Started {
		switch {
		case started.Release == r.CompleteAt:
			complete.Commit = started.Commit
		case started.Release < r.CompleteAt && !started.Failed:
			cause := fmt.Sprintf("release %d has given way to release %d, which every app has passed", started.Release, r.CompleteAt)
			notices = append(notices, noticeOf(started, OnSuperseded, cause))
		}
	}
	return append(notices, complete)
}

func (r Round) ofStartedReleases() (notices []Notice) {
	for _, started := range r.Ledger.Started {
		if !slices.ContainsFunc(r.StoredLedger().Started, func(known record.Started) bool { return known.Release == started.Release }) {
			notices = append(notices, noticeOf(started, OnStarted, fmt.Sprintf("release %d has started, with %s", started.Release, started.App)))
		}
	}
	return notices
}

func noticeOf(started record.Started, trigger, cause string) Notice {
	return Notice{Trigger: trigger, Revisions: argoapi.Short([]string{started.Commit.ID}), Commit: started.Commit, Cause: cause}
}

func (r Round) ofUnreachableClusters() (notices []Notice) {
	for _, a := range r.newlyUnreachable() {
		notices = append(notices, Notice{Trigger: OnUnreachable, App: a.Ring.ID, Cause: describeUnreachable(a)})
	}
	return notices
}

func (r Round) ofFailures() (notices []Notice) {
	for _, a := range r.Recorded {
		failure, isFailed := a.Record.Failure, a.Record.State == v1alpha1.StateFailed
		tell := func(cause string) {
			notices = append(notices, Notice{Trigger: OnFailed, App: a.ID, Revisions: failure.Revision, Commit: failedCommit(a), Cause: cause})
		}
		// An app that the policy rolls back never has the state Failed.
		isRolledBackForIt := a.Blamed != nil && failure != nil && (a.IsUndoing() || a.IsRing() && a.Ring.Halted)
		switch {
		case isFailed && a.Stored.State != v1alpha1.StateFailed:
			tell(a.Record.Sentence())
		case !isFailed && isRolledBackForIt:
			tell(a.ID + " " + failure.Message)
		}
	}
	return notices
}

func failedCommit(a *model.App) record.GitCommit {
	if release := a.Record.Failure.Release; release != 0 {
		return a.CommitIn(release)
	}
	// The sync was someone else's.
	return a.CommitOf(record.Target{Revisions: a.Live.LastOperation().Revisions(), Spec: a.Spec}, a.Stored.Revisions)
}

// ofRollbacks has one for all the apps of a rollback, once it has gone as far as it can.
func (r Round) ofRollbacks() (notices []Notice) {
	var seen []*model.App
	for _, a := range r.Apps {
		hasJustEnded := a.Stored.Rollback == v1alpha1.RollbackRunning && !a.IsUndoing() && isSameRollback(a.StoredProgress().Undo, a.Record.Undo)
		isOfItsRollback := func(other *model.App) bool { return isSameRollback(a.Record.Undo, other.Record.Undo) }
		if !hasJustEnded || hasFailedAgain(a) || slices.ContainsFunc(seen, isOfItsRollback) {
			continue
		}
		seen = append(seen, a)
		apps := map[v1alpha1.RollbackPhase][]*model.App{}
		for _, other := range r.Apps {
			if isOfItsRollback(other) {
				apps[other.Record.Rollback] = append(apps[other.Record.Rollback], other)
			}
		}
		ended := slices.Concat(apps[v1alpha1.RollbackFailed], apps[v1alpha1.RollbackSucceeded])
		if len(ended) > 0 && !slices.ContainsFunc(apps[v1alpha1.RollbackRunning], r.isFreeToRollBack) {
			notices = append(notices, noticeOfRollback(ended[0], apps))
		}
	}
	return notices
}

// hasFailedAgain reports a rollback that is repeated until its cluster returns. People have been told of its first failure.
func hasFailedAgain(a *model.App) bool { return a.Record.Undo.Repeated && a.Record.Undo.Unreached }

func isSameRollback(one, other *record.Undo) bool {
	return one != nil && other != nil && !other.KeptOut && one.To == other.To && one.Cause == other.Cause && one.Request == other.Request
}

func (r Round) isFreeToRollBack(a *model.App) bool {
	return a.Record.Attempt != nil || !r.Choices[a].Block.Blocks() && r.Choices[a].UndoneAfter == nil
}

// noticeOfRollback tells of one app in full, and names the others.
func noticeOfRollback(first *model.App, apps map[v1alpha1.RollbackPhase][]*model.App) Notice {
	undo, cause := first.Record.Undo, first.Record.Sentence()
	name := func(label string, phase v1alpha1.RollbackPhase) {
		var others []string
		for _, a := range apps[phase] {
			if a != first {
				others = append(others, a.ID)
			}
		}
		if others != nil {
			cause += ". " + label + ": " + ordering.Some(others)
		}
	}
	name("It also failed for", v1alpha1.RollbackFailed)
	name("Rolled back with it", v1alpha1.RollbackSucceeded)
	name("Held up, and yet to be rolled back", v1alpha1.RollbackRunning)
	return Notice{Trigger: OnRolledBack, App: first.ID, Revisions: argoapi.Short(undo.Revisions), Commit: undo.Commit, Cause: cause}
}

func (r Round) ofQuestions() (notices []Notice) {
	for _, a := range r.Recorded {
		if !a.AwaitsApproval() || !isNewAnnouncement(a) {
			continue
		}
		asking := a.Record.Approval
		notices = append(notices, Notice{
			Trigger: OnApprovalNeeded, App: a.ID, Revisions: argoapi.Short(asking.AskedFor), Commit: a.CommitIn(asking.Release),
			Cause: a.Record.Sentence() + ". " + approveAdvice(r.Name(), &a.Record.AppStatus),
		})
	}
	return notices
}

func isNewAnnouncement(a *model.App) bool {
	before, now := cmp.Or(a.StoredProgress().Announced, &record.Announcement{}), a.Record.Announced
	return before.Release != now.Release || before.Gate != now.Gate || !before.At.Equal(now.At)
}

// ofInvalidApps tells only of the first, as one cause, such as a repository that is away, can make every app Invalid.
func (r Round) ofInvalidApps() []Notice {
	if slices.ContainsFunc(r.Snapshot.Status.Apps, func(rec v1alpha1.AppStatus) bool { return rec.State == v1alpha1.StateInvalid }) {
		return nil
	}
	for _, a := range r.Recorded {
		if a.Record.State == v1alpha1.StateInvalid {
			return []Notice{{
				Trigger: OnStalled, App: a.ID, Revisions: argoapi.Short(a.Revisions), Cause: a.Record.Sentence(),
				Commit: a.CommitOf(record.Target{Revisions: a.Revisions, Spec: a.Spec}, a.Stored.Revisions),
			}}
		}
	}
	return nil
}

func (r Round) ofStall() []Notice {
	now := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionStalled)
	before := meta.FindStatusCondition(r.Snapshot.Status.Conditions, v1alpha1.ConditionStalled)
	isKnown := before != nil && before.Status == now.Status && before.Reason == now.Reason
	hasItsOwnNotice := slices.Contains(States, v1alpha1.State(now.Reason)) || now.Reason == reasonRolledBack
	if now.Status != metav1.ConditionTrue || isKnown || hasItsOwnNotice {
		return nil
	}
	return []Notice{{Trigger: OnStalled, Cause: now.Message}}
}
