// Package release decides all that happens to an AppGraph's apps, and does no I/O. docs/architecture.md follows one commit through it.
//
// A round has four stages: observe enters what has happened, plan says what is to be done,
// this package turns that into records and effects, and status says where things stand.
package release

import (
	"reflect"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/gates"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/observe"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/rings"
	"github.com/syncdag/syncdag/internal/release/runs"
	"github.com/syncdag/syncdag/internal/release/status"
)

// Result is what Decide found. Its effects must be applied in the order of its fields.
type Result struct {
	// State and Memory are for the next Snapshot.
	record.State
	Memory model.Memory

	// Keep are the specs to store.
	Keep []v1alpha1.EarlierSpec
	// Writes are independent of each other. One that fails is simply decided again.
	Writes []AppWrite
	// Store means that the state must be stored now, and none of what follows be done unless it is. Otherwise changes may be gathered for a moment.
	// So a Workflow never says more than the stored records do.
	Store bool
	// LateWrites replace an operation, and so what Argo CD knows of the last sync.
	LateWrites []AppWrite
	Runs       runs.Effects
	// SpentApprovals and SpentSpecs are to be deleted.
	SpentApprovals []string
	SpentSpecs     []v1alpha1.EarlierSpec
	// Diagnose are the apps whose unhealthy resource is wanted, by Memory.Diagnosed.
	Diagnose []string
	Events   []status.Event
	Notices  []status.Notice
	// Bypasses and Rejections are for the history.
	Bypasses   []model.Bypass
	Rejections []model.Rejection

	// Wake is when time alone may change the result. It is zero for never.
	Wake time.Time
	// Automation counts the apps that Argo CD would sync by itself.
	Automation status.Automation
}

// round is one call of Decide.
type round struct {
	status.Round
	guard  guard.Guard
	result *Result
}

// Decide is the only place where an operation on an AppGraph's app begins. It changes nothing that it is given.
func Decide(snapshot model.Snapshot, now time.Time) Result {
	w := model.NewWorld(snapshot, now)
	r := &round{Round: status.Round{World: w}, result: &Result{}}
	if snapshot.Refusal != "" {
		return r.refuse()
	}
	observe.Update(w)

	r.guard = guard.New(w)
	r.Choices = plan.Choose(w, r.guard)
	r.RingChoices = rings.Choose(w, r.Choices)
	r.enterChoices()
	r.enterRingChoices()
	followed := runs.Follow(w, r.guard, r.Choices)
	r.result.Runs, r.result.Events = followed.Effects, followed.Events
	r.writeToApps()
	r.applyOwnManifest()
	r.tidy()

	gates.Ask(w)
	observe.NoteStartedReleases(w)
	r.Automation = status.AutomationOf(w)
	r.Describe()
	followed.Answer(w, r.Choices)
	return r.conclude()
}

func (r *round) enterChoices() {
	for _, a := range r.Recorded {
		choice := r.Choices[a]
		switch {
		case choice.Interrupts:
			attempts.Interrupt(a, choice.Abandon.Clause())
		case choice.Abandon.Blocks():
			attempts.Abandon(a, choice.Abandon.Clause())
		}
		if choice.Begins {
			attempts.Begin(a, choice.Next)
		}
		if choice.Abandon.Blocks() {
			r.WakeAt(r.Now)
		}
		gates.DropSkippedOffers(a, choice.Available)
		if !a.IsRing() {
			r.wakeFor(a, choice)
		}
	}
}

func (r *round) enterRingChoices() {
	for _, ring := range r.Rings {
		choice := r.RingChoices[ring]
		switch {
		case choice.Promotes:
			rings.Promote(ring)
		case choice.EndsRollout:
			rings.EndRollout(ring)
		case choice.Passes != 0:
			rings.PassUnchanged(ring, choice.Passes)
		}
		if failure := ring.Record.Failure; failure != nil && !failure.Final && ring.BackoffEnds().After(r.Now) {
			r.WakeAt(ring.BackoffEnds())
		}
		if choice.Promotes || choice.EndsRollout || choice.Passes != 0 || !slices.Equal(choice.Updating, ring.Record.Updating) {
			r.WakeAt(r.Now)
		}
		ring.Record.AdmitClusters(choice.Updating)
		rings.Ask(ring, choice.Probed)
	}
}

// recheckOf is how soon a wait for an app outside the graph is looked at again. Another AppGraph's status brings no round, and the wait may have become a loop.
func (r *round) recheckOf(outsider *model.App) time.Duration {
	if theirs := r.Snapshot.OthersRecord(outsider.ID); theirs != nil && outsider.AwaitsOtherGraph() && theirs.Failure == nil && !theirs.AwaitsApproval() {
		return time.Second
	}
	return 10 * time.Second
}

func (r *round) wakeFor(a *model.App, choice *plan.Choice) {
	later := func(moment time.Time) {
		if moment.After(r.Now) {
			r.WakeAt(moment)
		}
	}
	later(choice.Block.Until)
	later(choice.Freeze.Until)
	later(plan.GivesUpAt(a))
	if choice.AwaitsProbe {
		later(plan.RulesOutDriftUntil(a))
	}
	if a.Record.Failure != nil {
		later(a.RetryAt())
	}
	if a.Record.Attempt.At(record.Starting) {
		later(plan.KeptWaitingAt(a))
	}
	if a.Record.Attempt.Begun() && choice.Next != nil {
		later(plan.StuckAt(a))
	}
	if blocker := choice.Blocker; blocker != nil && blocker.Record == nil && a.Busy() {
		later(r.Now.Add(r.recheckOf(blocker)))
	}
}

func (r *round) conclude() Result {
	result, before := r.result, r.Snapshot.Status
	result.State, result.Memory = r.Result()
	result.Events, result.Notices, result.Automation = append(result.Events, r.Events()...), r.Notices(), r.Automation
	result.Bypasses, result.Rejections = r.Bypasses, r.Rejections
	result.Wake = model.Earliest(r.Wake, r.ChangesAt())
	awaited := r.Status.Answer != before.Answer || status.IsReady(r.Status) && !status.IsReady(before) || r.Status.ObservedGeneration != before.ObservedGeneration
	// The admission policy reads the hold from the stored status.
	holdChanged := !reflect.DeepEqual(r.Status.Hold, before.Hold)
	restsOnIt := result.LateWrites != nil || !result.Runs.IsEmpty() || result.SpentApprovals != nil
	result.Store = r.Urgent || awaited || holdChanged || restsOnIt
	return *result
}

// refuse keeps the records, so that correcting the spec loses nothing.
func (r *round) refuse() Result {
	if request := observe.Unanswered(r.World); request != nil {
		r.Status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: r.Snapshot.Refusal}
	}
	r.DescribeRefusal()
	r.applyOwnManifest()
	state := record.State{Status: r.Status, Ledger: r.Snapshot.Ledger, Unreadable: r.Snapshot.Unreadable}
	return Result{State: state, Memory: r.Snapshot.Memory, Store: true, LateWrites: r.result.LateWrites, Notices: r.Notices(), Wake: r.Wake}
}
