package logic

import (
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Step releases one app. Set the exported fields, then call Move until it ends.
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

	seen stepMemory
	// follows is set only in a forecast: one of Needs that is going to be synced.
	follows string
}

// View is the cluster as a step sees it at one moment.
type View struct {
	Now  time.Time
	Plan *Plan
	// Apps holds the step's app, Needs and Lineage. One that does not exist is nil.
	Apps    map[string]*argoapi.Application
	Project *argoapi.AppProject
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
	// Probe writes Decision.Operation, which is a dry run.
	Probe
	// Terminate stops the operation under way.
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
	Operation *argoapi.Operation
	// Reason says why the app needs a sync, where the step starts one or makes way for it.
	Reason string
	// Unhealthy is the app whose health is what the step waits for, or fails for.
	Unhealthy string

	// extends marks a wait that is not the app's time: one for a person, or for a window that keeps a probe out.
	extends bool
	ready   appsync.Seen
}

func decide(verb Verb, format string, args ...any) Decision {
	return Decision{Verb: verb, Message: fmt.Sprintf(format, args...)}
}

// Move returns what to do now, and the step that is to decide next.
func (s Step) Move(v View) (Decision, Step) {
	s.seen = s.seen.noticing(v.Apps[s.App], s.Owns(v), v.Now)
	decision := s.decide(v)
	s.seen.ready = decision.ready
	s.seen.extended = s.seen.extended || decision.extends
	return decision, s
}

// OutlastsDeadline reports whether the step is to go on with a new deadline, now that it has reached one.
func (s Step) OutlastsDeadline() bool {
	return appsync.Deadline{Extended: s.seen.extended}.StartsAgain(s.seen.hookRuns)
}

// Asked tells the step that the Refresh it decided on was written to the app.
func (s *Step) Asked() { s.seen.epoch.asked = s.seen.lookedAt }

// Started tells the step that the Start it decided on was written to the app.
func (s *Step) Started() { s.seen.ownOperation = true }

// Owns reports whether the app's last operation is this step's, to be followed to its end.
func (s Step) Owns(v View) bool {
	app := v.Apps[s.App]
	if app == nil {
		return false
	}
	last := app.LastOperation()
	ofThisRun := last.Run() == v.Plan.ID && !last.Prune() && slices.Equal(last.Revisions(), v.Plan.Apps[s.App].Revisions)
	failedBeforeRetry := last.Failed() && s.Again && !s.seen.ownOperation
	return ofThisRun && !failedBeforeRetry
}

// repeats reports whether a person has asked for a failed operation to be tried again.
func (s Step) repeats(v View, failed *argoapi.OperationState) bool {
	return s.Again || v.Plan.Retries && failed.Run() != v.Plan.ID
}

// isOthers reports an operation that came after the plan.
func (p *Plan) isOthers(last *argoapi.OperationState, target Target) bool {
	return last != nil && !last.Is(target.Operation) && !last.Prune()
}

func (s Step) decide(v View) Decision {
	app, target := v.Apps[s.App], v.Plan.Apps[s.App]
	deleted := app == nil && target.Spec != "" && s.Lineage == nil
	switch {
	case target.Action == "":
		return decide(Fail, "is not in the plan; add it to the plan's apps")
	case target.Action == Skip:
		return decide(Done, "is not concerned by this event")
	case deleted:
		return decide(Fail, "was deleted")
	case s.Owns(v):
		return s.followOwn(v, app, target)
	case target.Withdrawn != "":
		return decide(Superseded, "%s", target.Withdrawn)
	case app.RepoServerAway():
		return s.awaitRepoServer(v, app)
	}
	if decision, pending := s.awaitSpec(v, app, target); pending {
		return decision
	}
	if s.WaitOnly || target.Action == Wait || target.runsAhead(app, v.Project) {
		if last := app.LastOperation(); last.InFlight() && !last.Prune() {
			return awaitOperation(app)
		}
		return s.verify(v, app, target, false)
	}
	if decision, applies := s.yieldToOthers(v, app, target); applies {
		return decision
	}
	if decision, pending := s.awaitRefresh(v, app); pending && !target.isAsPlanned(app) {
		return decision
	}
	if reason := SyncReason(app, target, app.Prunes(s.Prune), s.followed(v)); reason != "" {
		return s.guardedStart(v, app, target, reason)
	}
	return s.verify(v, app, target, true)
}

// runsAhead reports an app that auto-sync is to sync.
func (t Target) runsAhead(app *argoapi.Application, project *argoapi.AppProject) bool {
	return !t.Held && argoapi.RunsAhead(app, project)
}

func awaitOperation(app *argoapi.Application) Decision {
	last := app.LastOperation()
	return decide(Idle, "is being synced by %s: %s", last.Initiator(), last.Cause()).about(app)
}

// about notes where it is an app's health that a decision comes from.
func (d Decision) about(app *argoapi.Application) Decision {
	if app == nil {
		return d
	}
	if health := app.Status.Health.Status; health == argoapi.Progressing || health == argoapi.Degraded {
		d.Unhealthy = app.ID()
	}
	d.extends = app.AwaitsPerson()
	return d
}

// yieldToOthers keeps the step from overwriting an operation, or from undoing one that came after the plan.
func (s Step) yieldToOthers(v View, app *argoapi.Application, target Target) (Decision, bool) {
	last := app.LastOperation()
	var (
		fullSince    = v.Plan.isOthers(last, target) && last.Full()
		partialSince = v.Plan.isOthers(last, target) && !last.Full()
		resolved     = !last.InFlight() || last.SyncResult != nil
		wiped        = last == nil && !app.NeverSynced()
	)
	switch {
	case fullSince && resolved && !app.Targets(target.Revisions):
		return decide(Superseded, "was synced to %s by %s after this run was planned", argoapi.Short(last.Revisions()), last.Initiator()), true
	case last.InFlight() && !last.Prune():
		return awaitOperation(app), true
	case fullSince && last.Succeeded(), partialSince && target.MovedOn(app):
		return s.verify(v, app, target, true), true
	case fullSince && !s.repeats(v, last):
		return decide(Fail, "failed to sync: %s", last.Cause()), true
	case wiped && target.MovedOn(app):
		return decide(Superseded, "has a later revision, and no record of which one was synced last"), true
	}
	return Decision{}, false
}

// followed returns a dependency that has been synced since the plan, if the app is to be resynced after one.
func (s Step) followed(v View) string {
	if own := v.Apps[s.App]; !s.Resync || own != nil && own.KeepsDataInHook() {
		return ""
	}
	if s.follows != "" {
		return s.follows
	}
	for _, id := range s.Needs {
		if v.Apps[id] == nil {
			continue
		}
		last, planned := v.Apps[id].LastOperation(), v.Plan.Apps[id]
		sincePlan := planned.Action != "" && (planned.Unsettled || !last.Is(planned.Operation))
		if last.Full() && !last.Rollback() && (last.Run() == v.Plan.ID || sincePlan) && !v.Apps[id].SyncChangedNothing() {
			return id
		}
	}
	return ""
}
