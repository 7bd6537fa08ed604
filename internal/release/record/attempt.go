package record

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Asked is what a person wants of one app.
type Asked struct {
	Run                 int64 `json:"run"`
	Release             int64 `json:"release"`
	IgnoresDependencies bool  `json:"ignoresDependencies,omitempty"`
	// Hotfix is what the app's approvers are told of a request that ignores dependencies.
	Hotfix *v1alpha1.Hotfix `json:"hotfix,omitempty"`
}

// Action is what an attempt does.
type Action string

// The actions. Check is for an app that has the release already, or that someone else syncs. Delete has only gates.
const (
	Sync     Action = "sync"
	Check    Action = "check"
	RollBack Action = "rollback"
	Delete   Action = "delete"
)

// Stage is how far an attempt has come. It goes through them in this order.
type Stage int

// The stages.
const (
	AtGatesBefore Stage = iota
	// Starting waits for the moment at which the sync may start.
	Starting
	Syncing
	// Verifying waits for a fresh status that shows the app Ready.
	Verifying
	AtGatesAfter
	// Confirming waits for a status from after the last gate.
	Confirming
)

var stageNames = []string{
	AtGatesBefore: "GatesBefore", Starting: "Starting", Syncing: "Syncing", Verifying: "Verifying", AtGatesAfter: "GatesAfter", Confirming: "Confirming",
}

// MarshalText stores a stage by its name, so that another can be put before it.
func (s Stage) MarshalText() ([]byte, error) { return []byte(stageNames[s]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Stage) UnmarshalText(name []byte) error {
	place := slices.Index(stageNames, string(name))
	if place < 0 {
		return fmt.Errorf("unknown stage %q", name)
	}
	*s = Stage(place)
	return nil
}

// Attempt is an app's way through one release: its gates, its sync, and being seen Ready.
type Attempt struct {
	Release int64 `json:"release"`
	Target
	Action Action `json:"action"`
	Stage  Stage  `json:"stage"`
	// Gate counts those of the stage that have passed.
	Gate int `json:"gate,omitempty"`
	// Since is when the present gate or stage began, and Deadline when it times out, if it can.
	Since    time.Time `json:"since"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Extended means that the deadline starts again, as some of the time went to a person, a hook or a freeze.
	Extended bool `json:"extended,omitempty"`
	// ReadySince is zero while the app is not Ready.
	ReadySince time.Time `json:"readySince,omitzero"`
	// Run is the Workflow that shows it, or 0 while it needs one.
	Run int64 `json:"run,omitempty"`
	// After is a hash of the gates after the app, as they were when it began.
	After string `json:"after"`
	// Asked means that a person asked for it, and IgnoresDependencies that it is not to wait for others.
	Asked               bool `json:"asked,omitempty"`
	IgnoresDependencies bool `json:"ignoresDependencies,omitempty"`
	// Hotfix is that of Asked.
	Hotfix *v1alpha1.Hotfix `json:"hotfix,omitempty"`
	// Approved says who let it through a gate before the sync.
	Approved string `json:"approved,omitempty"`
	// Ungated means that it is a resync which can change nothing, and so has gone round the gates before the app and its ring.
	Ungated bool `json:"ungated,omitempty"`
	// NonEmpty means that the app was seen to have resources at the target, so pruning cannot empty it.
	NonEmpty bool `json:"filled,omitempty"`
	// NoOp means that the sync is to change nothing: it is for its hooks, or for a difference that the last one did not remove.
	NoOp bool `json:"inVain,omitempty"`
	// Colliding are the leftovers that its sync has failed on. They are pruned, and the sync starts again.
	Colliding []argoapi.ResourceRef `json:"colliding,omitempty"`
}

// Begun reports whether it is too late to keep the attempt from the cluster.
func (a *Attempt) Begun() bool { return a != nil && a.Stage >= Syncing }

// IsOrdered is false for a hotfix and for a rollback, which wait for no app before them.
func (a *Attempt) IsOrdered() bool { return !a.IgnoresDependencies && a.Action != RollBack }

// At reports whether there is an attempt, and it is at that stage.
func (a *Attempt) At(stage Stage) bool { return a != nil && a.Stage == stage }

// Ask notes a person's wish. The apps after this one wait until it has been checked.
func (r *Record) Ask(asked Asked) {
	r.Asked = &asked
	r.Passed = r.Passed.Below(asked.Release)
}

// DropAsked forgets a wish that cannot be met.
func (r *Record) DropAsked() { r.Asked = nil }

// BeginAttempt also meets a person's wish, if there is one.
func (r *Record) BeginAttempt(attempt *Attempt) {
	r.Attempt = attempt
	r.Asked = nil
}

// DropAttempt ends it with no outcome.
func (r *Record) DropAttempt() { r.Attempt = nil }

// Interrupt keeps the app, and all after it, from taking the attempt's release again.
func (r *Record) Interrupt() {
	r.Deployed = max(r.Deployed, r.Attempt.Release+1)
	r.Passed = nil
	r.Interruptions++
}

// Enter moves the attempt to a stage, and within one of gates to the gate after those that have passed.
func (a *Attempt) Enter(stage Stage, gatesPassed int, now time.Time, timeout time.Duration) {
	// A sync and the wait for Ready after it are one step, with one deadline.
	if continuesStep := a.Stage == Syncing && stage == Verifying; !continuesStep {
		a.Since = now
		a.SetDeadline(time.Time{}, false)
	}
	if a.Deadline.IsZero() && (stage == Syncing || stage == Verifying) {
		a.Deadline = now.Add(timeout)
	}
	a.Stage = stage
	a.Gate = gatesPassed
	a.SeeUnready()
}

// SetDeadline also says whether it will start again once it has come.
func (a *Attempt) SetDeadline(deadline time.Time, extended bool) {
	a.Deadline = deadline
	a.Extended = extended
}

// Extend notes that some of its time was not the app's.
func (a *Attempt) Extend() { a.Extended = true }

// SeeReady keeps the first moment of several in a row.
func (a *Attempt) SeeReady(now time.Time) { a.ReadySince = cmp.Or(a.ReadySince, now) }

// SeeUnready makes a settle time or a soak start again.
func (a *Attempt) SeeUnready() { a.ReadySince = time.Time{} }

// MoveToRun takes 0 for an attempt that needs a new one.
func (a *Attempt) MoveToRun(number int64) { a.Run = number }

// TakeGatesAfter takes the hash of gates that have been edited.
func (a *Attempt) TakeGatesAfter(hash string) { a.After = hash }

// Approve notes who has let it through a gate before its sync.
func (a *Attempt) Approve(signature string) { a.Approved = signature }

// SeeResources notes whether the app has any at the target.
func (a *Attempt) SeeResources(hasAny bool) { a.NonEmpty = hasAny }

// SkipSync is for an app that turns out to have its target, or to get it from someone else.
func (a *Attempt) SkipSync() { a.Action = Check }

// Collide notes the leftovers that its sync has failed on.
func (a *Attempt) Collide(leftovers []argoapi.ResourceRef) { a.Colliding = leftovers }

// FollowTo moves a check on to a later release, which someone else has synced the app to.
func (a *Attempt) FollowTo(release int64, target Target) {
	a.Release = release
	a.Target = target
}
