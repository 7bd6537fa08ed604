package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	// Argo CD drops a status that the API server failed to take, and looks again only after minutes.
	lookAgainAfter = 15 * time.Second
	// movedOnSettle is how long an app that differs from a later commit must stay Healthy.
	movedOnSettle = 2 * time.Second
)

// Step releases one app. Set the exported fields, then call Next until it ends.
// It keeps nothing that a restarted step could not find out again.
type Step struct {
	App string
	// WaitOnly never syncs, whatever the plan says.
	WaitOnly bool
	// Needs are the depends-on dependencies, which must be Ready when the sync starts.
	Needs []string
	// Lineage is the app's parent, that one's parent, and so on.
	Lineage []string
	// Resync syncs an app with no difference when one of Needs was synced in this run.
	Resync bool
	Prune  *bool
	Settle time.Duration
	Grace  time.Duration
	// Again repeats this run's sync if it had already failed when the step began: `argo retry`.
	Again bool

	sawOwn      bool
	refreshing  string // the epoch for which a refresh is under way
	refreshed   string // the epoch for which one has finished
	caughtUp    string // the epoch whose sync Argo CD's cache was seen to have
	unchecked   string // what the step could not check before its sync
	looks       int
	lookedAt    time.Time
	readySince  time.Time
	unwellSince time.Time
}

// View is the cluster as a step sees it at one moment.
type View struct {
	Now  time.Time
	Plan *Plan
	// Apps holds the step's app, Needs and Lineage. One that does not exist is nil.
	Apps    map[string]*Application
	Project *AppProject
}

// Verb is a kind of Decision.
type Verb int

// The verbs. Done, Fail and Superseded end the step.
const (
	// Idle waits for something to change.
	Idle Verb = iota
	// Refresh asks Argo CD to compare the app again.
	Refresh
	// Fix plans the app anew, from its present spec.
	Fix
	// Start writes Decision.Operation.
	Start
	// Terminate stops this run's own operation.
	Terminate
	Done
	Fail
	Superseded
)

// Decision is what a step should do next.
type Decision struct {
	Verb Verb
	// Message is a clause about the app, such as "is Progressing".
	Message   string
	Operation *Operation
}

func decide(verb Verb, format string, args ...any) Decision {
	return Decision{Verb: verb, Message: fmt.Sprintf(format, args...)}
}

// Next decides what to do now. It never blocks, and touches only the step's own memory.
func (s *Step) Next(v View) Decision {
	app, target := v.Apps[s.App], v.Plan.Apps[s.App]
	if target.Action == "" {
		return decide(Fail, "is not in the plan; add it to the plan's apps")
	}
	if target.Action == Skip {
		return decide(Done, "is not concerned by this event")
	}
	if app == nil && target.Spec != "" && s.Lineage == nil {
		return decide(Fail, "was deleted")
	}
	if s.owns(v) {
		return s.followOwn(v, app, target)
	}
	if target.Withdrawn != "" {
		return decide(Superseded, "%s", target.Withdrawn)
	}
	if decision, pending := s.awaitSpec(v, app, target); pending {
		return decision
	}
	last := app.LastOperation()
	later := last != nil && !last.Is(target.Operation)
	foreign := later && last.Full() && !v.Plan.follows(last)
	mayNotSync := s.WaitOnly || target.Action == Wait || RunsAhead(app, v.Project)
	switch {
	case last.InFlight() && (mayNotSync || !foreign || last.Pending() || last.SyncResult == nil || app.Targets(target.Revisions)):
		return s.idle("is being synced by %s: %s", last.Initiator(), last.Cause())
	case mayNotSync:
		return s.verify(v, app, target, false)
	case foreign && !app.Targets(target.Revisions):
		return decide(Superseded, "was synced to %s by %s after this run was planned", Short(last.Revisions()), last.Initiator())
	case foreign && last.Succeeded() || later && !last.Full() && target.MovedOn(app) && !v.Plan.follows(last):
		// After someone's partial sync of a later commit, ours would undo it.
		return s.verify(v, app, target, true)
	case last == nil && !app.NeverSynced() && target.MovedOn(app):
		return decide(Superseded, "has a later revision, and no record of which one was synced last")
	case foreign && !s.Again:
		return decide(Fail, "failed to sync: %s", last.Cause())
	}
	if decision, pending := s.awaitFreshStatus(app, target); pending {
		return decision
	}
	reason := s.syncReason(v, app, target)
	if reason == "" {
		return s.verify(v, app, target, true)
	}
	return s.start(v, app, target, reason)
}

func (s *Step) idle(format string, args ...any) Decision {
	s.readySince, s.unwellSince = time.Time{}, time.Time{}
	return decide(Idle, format, args...)
}

// lookAgain turns a long wait for the app's status into a refresh, less and less often.
func (s *Step) lookAgain(v View, app *Application, waiting Decision) Decision {
	s.lookedAt = cmp.Or(s.lookedAt, v.Now)
	if v.Now.Sub(s.lookedAt) >= lookAgainAfter<<min(s.looks, 4) && !app.RefreshPending() {
		s.lookedAt, s.looks, waiting.Verb = v.Now, s.looks+1, Refresh
	}
	return waiting
}

// owns reports whether the app's last operation is this step's, to be followed to its end.
func (s *Step) owns(v View) bool {
	app, target := v.Apps[s.App], v.Plan.Apps[s.App]
	if app == nil {
		return false
	}
	last := app.LastOperation()
	if last.Run() != v.Plan.ID || !slices.Equal(last.Revisions(), target.Revisions) {
		return false
	}
	s.sawOwn = s.sawOwn || !last.Failed() || !s.Again
	return s.sawOwn
}

func (s *Step) followOwn(v View, app *Application, target Target) Decision {
	switch last := app.LastOperation(); {
	case last.Pending():
		return s.idle("waits for Argo CD to start the sync")
	case last.Phase == phaseRunning && last.RetryCount > 0 && target.Withdrawn != "":
		return decide(Terminate, "stops retrying: %s", target.Withdrawn)
	case last.InFlight():
		return s.lookAgain(v, app, s.idle("is syncing to %s: %s", Short(target.Revisions), last.Cause()))
	case last.Failed():
		return decide(Fail, "failed to sync: %s", last.Cause())
	case app.SpecHash() != target.Spec:
		return decide(Superseded, "has had its spec changed since the sync")
	}
	return s.verify(v, app, target, true)
}

// Asked tells the step that the Refresh it decided on was written to the app, as given.
func (s *Step) Asked(app *Application) { s.refreshing = epoch(app) }

// epoch changes whenever a status could stop being fresh.
func epoch(app *Application) string {
	last := app.LastOperation()
	return fmt.Sprint(app.SpecHash(), last.ID(), last.InFlight())
}

// awaitRefresh is pending until a refresh asked for in the app's present epoch has finished.
func (s *Step) awaitRefresh(app *Application) (Decision, bool) {
	switch now := epoch(app); {
	case s.refreshed == now:
		return Decision{}, false
	case app.RefreshPending():
		// Ours, or one that would swallow ours.
		return s.idle("%s", app.awaitedRefresh()), true
	case s.refreshing == now:
		s.refreshed = now
		return Decision{}, false
	}
	return decide(Refresh, "is being refreshed"), true
}

// awaitFreshStatus is pending while the status may be from before the last operation.
func (s *Step) awaitFreshStatus(app *Application, target Target) (Decision, bool) {
	if app.LastOperation().Is(target.Operation) && !target.Unsettled && app.SpecHash() == target.Spec {
		return Decision{}, false
	}
	return s.awaitRefresh(app)
}

func (s *Step) syncReason(v View, app *Application, target Target) string {
	if target.Action == Heal {
		if changed, _ := app.differing(); changed == nil || target.MovedOn(app) {
			return ""
		}
		return "it has drifted"
	}
	// A later commit has reverted the planned one; not even a resync may bring it back.
	if target.Action == Sync && target.MovedOn(app) && !target.reached(app) && app.LastOperation().Succeeded() && !app.Differs(false) {
		return ""
	}
	if reason := target.SyncReason(app, app.Prunes(s.Prune)); reason != "" || !s.Resync {
		return reason
	}
	for _, id := range s.Needs {
		if dependency := v.Apps[id]; dependency != nil {
			last, planned := dependency.LastOperation(), v.Plan.Apps[id]
			if last.Full() && (last.Run() == v.Plan.ID || planned.Action != "" && (planned.Unsettled || !last.Is(planned.Operation))) {
				return id + " was synced"
			}
		}
	}
	return ""
}

// start checks what a node's phase cannot prove, and then syncs.
func (s *Step) start(v View, app *Application, target Target, reason string) Decision {
	if limit := v.Plan.MaxFailures; limit > 0 && len(v.Plan.Failed) >= limit && !slices.Contains(v.Plan.Failed, s.App) {
		return decide(Superseded, "was not synced: maxFailures (%d) was reached", limit)
	}
	if cause := app.ErrorCondition(); cause != "" && target.Action != RollBack {
		return decide(Fail, "has %s", cause)
	}
	if app.DeletionTimestamp != nil {
		return decide(Fail, "is being deleted")
	}
	for _, id := range s.Needs {
		if why := v.Plan.Apps[id].NotReady(v.Apps[id]); why != "" {
			return s.idle("waits for %s, which %s", id, why)
		}
	}
	if v.Project == nil {
		return s.idle("waits for its project %s, which does not exist", app.ProjectID())
	}
	if closed := v.Project.Closed(app, v.Now); closed != "" {
		return s.idle("waits for a sync window: %s", closed)
	}
	prune := app.Prunes(s.Prune)
	if prune && !app.Automated().AllowEmpty {
		if !target.MovedOn(app) && app.Emptied() {
			return decide(Fail, "has no resources at %s, so pruning would delete all of it; set automated.allowEmpty if that is meant", Short(target.Revisions))
		}
		prune = target.Filled
	}
	s.sawOwn, s.unchecked = false, v.Project.Unchecked
	return Decision{Start, "syncs to " + Short(target.Revisions) + ", as " + reason, app.newOperation(v.Plan.ID, target, prune)}
}
