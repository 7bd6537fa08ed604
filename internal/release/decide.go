// Package release decides all that happens to an AppGraph's apps, and does no I/O. docs/architecture.md follows one commit through it.
//
// A round has four stages: observe enters what has happened, judge says what is to be done,
// this package turns that into records and effects, and wording says where things stand.
package release

import (
	"reflect"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/judge"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/observe"
	"github.com/syncdag/syncdag/internal/release/wording"
)

// Verdict is what Decide found. Its effects must be applied in the order of its fields.
type Verdict struct {
	// State and Memory are for the next Snapshot.
	model.State
	Memory model.Memory

	// Keep are the specs to store.
	Keep []v1alpha1.EarlierSpec
	// Signed are for the history, which must have them before any Workflow does.
	Signed []model.Signed
	// Writes are independent of each other. One that fails is simply decided again.
	Writes []AppWrite
	// Store means that the state must be stored now, and none of what follows be done unless it is. Otherwise changes may be gathered for a moment.
	// So a Workflow never says more than the stored records do.
	Store bool
	// LateWrites replace an operation, and so what Argo CD knows of the last sync.
	LateWrites []AppWrite
	Submit     []*wfv1.Workflow
	Nodes      []NodeWrite
	// SpentApprovals, SpentSpecs and SpentRuns are to be deleted.
	SpentApprovals []string
	SpentSpecs     []v1alpha1.EarlierSpec
	SpentRuns      []*wfv1.Workflow
	// Diagnose are the apps whose unhealthy resource is wanted, by Memory.Diagnosed.
	Diagnose []string
	Events   []wording.Event
	Notices  []wording.Notice
	// Bypasses are for the history.
	Bypasses []model.Bypass

	// Wake is when time alone may change the verdict. It is zero for never.
	Wake time.Time
	// Automation counts the apps that Argo CD would sync by itself.
	Automation wording.Automation
}

// round is one call of Decide.
type round struct {
	wording.Round
	verdict *Verdict
}

// Decide is the only place where an operation on an AppGraph's app begins. It changes nothing that it is given.
func Decide(snapshot model.Snapshot, now time.Time) Verdict {
	w := model.NewWorld(snapshot, now)
	r := &round{wording.Round{World: w}, &Verdict{}}
	if snapshot.Refusal != "" {
		return r.refuse()
	}
	observe.Update(w)

	r.Choices = judge.Choose(w)
	r.RingChoices = judge.ChooseForRings(w, r.Choices)
	r.enterChoices()
	r.enterRingChoices()
	r.matchParts()
	answering := r.startRuns()
	r.writeToApps()
	r.writeNodes()
	r.tidy()

	observe.NoteQuestions(w)
	observe.NoteNews(w)
	r.Automation = wording.AutomationOf(w)
	r.Describe()
	r.answer(answering)
	return r.conclude()
}

func (r *round) enterChoices() {
	for _, a := range r.Recorded {
		choice := r.Choices[a]
		switch {
		case choice.Interrupts:
			observe.Interrupt(a, choice.Abandon)
		case choice.Abandon != "":
			observe.Abandon(a, choice.Abandon)
		}
		if choice.Begins {
			observe.Begin(a, choice.Next)
		}
		if choice.Abandon != "" {
			r.WakeAt(r.Now)
		}
		observe.DropSkippedOffers(a, choice.Available)
		if !a.IsRing() {
			r.wakeFor(a, choice)
		}
	}
}

func (r *round) enterRingChoices() {
	for _, ring := range r.Rings {
		choice := r.RingChoices[ring]
		switch {
		case choice.Gives:
			observe.Give(ring)
		case choice.EndsRoll:
			observe.EndRoll(ring)
		case choice.Passes != 0:
			observe.PassUnchanged(ring, choice.Passes)
		}
		if failure := ring.Record.Failure; failure != nil && !failure.Final && ring.BackoffEnds().After(r.Now) {
			r.WakeAt(ring.BackoffEnds())
		}
		if choice.Gives || choice.EndsRoll || choice.Passes != 0 || !slices.Equal(choice.Updating, ring.Record.Updating) {
			r.WakeAt(r.Now)
		}
		ring.Record.Updating = choice.Updating
	}
}

// othersRecheck is how often a wait for another AppGraph's app is looked at again, as it may have become a loop.
const othersRecheck = 10 * time.Second

func (r *round) wakeFor(a *model.App, choice *judge.Choice) {
	later := func(moment time.Time) {
		if moment.After(r.Now) {
			r.WakeAt(moment)
		}
	}
	later(choice.Obstacle.Until)
	later(judge.GivesUpAt(a))
	if a.Record.Failure != nil {
		later(a.RetryAt())
	}
	if a.Record.Attempt.Begun() && choice.Next != nil {
		later(judge.StuckAt(a))
	}
	if blocker := choice.Blocker; blocker != nil && blocker.Record == nil && a.Busy() {
		later(r.Now.Add(othersRecheck))
	}
}

func (r *round) conclude() Verdict {
	verdict, before := r.verdict, r.Snapshot.Status
	verdict.State, verdict.Memory = r.Result()
	verdict.Events, verdict.Notices, verdict.Automation = append(verdict.Events, r.Events()...), r.Notices(), r.Automation
	verdict.Bypasses, verdict.Signed = r.Bypasses, r.Signed
	verdict.Wake = model.Earliest(r.Wake, r.ChangesAt())
	awaited := r.Status.Answer != before.Answer || wording.IsReady(r.Status) && !wording.IsReady(before) || r.Status.ObservedGeneration != before.ObservedGeneration
	// The admission policy reads the hold from the stored status.
	holdChanged := !reflect.DeepEqual(r.Status.Hold, before.Hold)
	restsOnIt := verdict.LateWrites != nil || verdict.Submit != nil || verdict.Nodes != nil || verdict.SpentApprovals != nil || verdict.SpentRuns != nil
	verdict.Store = r.Urgent || awaited || holdChanged || restsOnIt
	return *verdict
}

// refuse keeps the records, so that correcting the spec loses nothing.
func (r *round) refuse() Verdict {
	if request := observe.Unanswered(r.World); request != nil {
		r.Status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: r.Snapshot.Refusal}
	}
	r.DescribeRefusal()
	return Verdict{State: model.State{Status: r.Status, Ledger: r.Snapshot.Ledger, Unreadable: r.Snapshot.Unreadable}, Memory: r.Snapshot.Memory, Store: true, Notices: r.Notices()}
}
