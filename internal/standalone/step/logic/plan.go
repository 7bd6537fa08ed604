package logic

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/packed"
)

// Action is what a run does with an app.
type Action string

// The actions.
const (
	// Sync syncs the app if it needs it, and waits until it is Ready.
	Sync Action = "sync"
	// Wait only waits until the app is Ready.
	Wait Action = "wait"
	// Skip leaves the app alone: the run's event does not concern it.
	Skip Action = "skip"
)

// Plan fixes what one run releases. Steps sync to it and never to "latest", or
// a dependent could take a commit that its dependency has not seen.
// +kubebuilder:object:generate=true
type Plan struct {
	// ID tags the run's operations.
	ID string `json:"id"`
	// Commits holds one revision for each Source.Branch.
	Commits map[string]string `json:"commits,omitempty"`
	Apps    map[string]Target `json:"apps"`
	// MaxFailures stops new syncs once that many apps are in Failed. 0 is no limit.
	MaxFailures int      `json:"maxFailures,omitempty"`
	Failed      []string `json:"failed,omitempty"`
	// Superseded are the apps whose steps have left them to something newer.
	Superseded []string `json:"superseded,omitempty"`
	// Retries means that a person has asked for syncs that failed before this run to be repeated.
	Retries bool `json:"retries,omitempty"`
	// IgnoresGates lets the run sync apps that are behind a gate, a rollback or a suspension of an AppGraph.
	IgnoresGates bool `json:"ignoresGates,omitempty"`
	// Needs holds, packed, the dependencies of the steps that have NeedsInPlan.
	Needs string `json:"needs,omitempty"`
}

// NeedsInPlan stands for a step's dependencies in a run that is too large to list them in each step.
const NeedsInPlan = packed.InPlan

// Target is one app's part of a plan.
// +kubebuilder:object:generate=true
type Target struct {
	Action    Action   `json:"action"`
	Revisions []string `json:"revisions,omitempty"`
	// Spec is the app's SpecHash. It is empty where the app did not exist.
	Spec string `json:"spec,omitempty"`
	// Operation identifies the app's last operation. Unsettled means that it had not ended.
	Operation string `json:"operation,omitempty"`
	Unsettled bool   `json:"unsettled,omitempty"`
	// Same means that the app had no difference at Revisions, other than Leftovers.
	Same      bool `json:"same,omitempty"`
	Leftovers bool `json:"leftovers,omitempty"`
	// Filled means that the app was seen to have resources at Revisions, so pruning cannot empty it.
	Filled bool `json:"filled,omitempty"`
	// Fixed means that the app's step has planned it anew, once it existed and its parent had applied it.
	Fixed  bool           `json:"fixed,omitempty"`
	Accept argoapi.Accept `json:"accept,omitzero"`
	// LowerWave means that some apps after it need only its release, and not its health at all times.
	LowerWave bool `json:"lowerWave,omitempty"`
	// Held means that an AppGraph keeps auto-sync off the app, whether or not a sync window shows it.
	Held bool `json:"held,omitempty"`
	// Gated means that the app has gates which may ask for its Revisions.
	Gated bool `json:"gated,omitempty"`
	// Error says why the app could not be planned.
	Error string `json:"error,omitempty"`
	// Withdrawn says why the app's step must not start any more.
	Withdrawn string `json:"withdrawn,omitempty"`
}

// Started reports whether an operation is this plan's.
func (p *Plan) Started(operation *argoapi.OperationState) bool { return operation.Run() == p.ID }

// MayEnd reports whether a step may terminate an operation at its deadline. Only a person's stop ends a hook that is running.
func (p *Plan) MayEnd(operation *argoapi.OperationState) bool {
	return p.Started(operation) && (operation.Terminating() || !operation.HookRunning())
}

// NoteOperation keeps the operation that an app has before any commit is picked.
func (p *Plan) NoteOperation(id string, app *argoapi.Application) {
	if target := p.Apps[id]; app != nil {
		target.Operation, target.Unsettled = app.LastOperation().ID(), app.LastOperation().InFlight()
		p.Apps[id] = target
	}
}

// Observe plans a freshly refreshed app, or a nil one that does not exist. The
// first app seen on a branch decides that branch's commit. Observe reports
// whether the app was compared at exactly the planned revisions.
func (p *Plan) Observe(id string, app *argoapi.Application) (exact bool) {
	target := Target{Action: Sync}
	known, planned := p.Apps[id]
	if planned {
		target = Target{Action: known.Action, Accept: known.Accept, LowerWave: known.LowerWave, Withdrawn: known.Withdrawn}
		target.Held, target.Gated = known.Held, known.Gated
	}
	defer func() { p.Apps[id] = target }()
	if app == nil {
		return true
	}
	target.Spec, target.Operation = app.SpecHash(), app.LastOperation().ID()
	target.Unsettled = app.LastOperation().InFlight()
	sources, compared := app.Sources(), app.Revisions()
	if cause := app.ErrorCondition(); cause != "" {
		target.Error = "has " + cause
		return true
	}
	if !app.StatusIsCurrent() || len(compared) != len(sources) {
		target.Error = "has a spec that Argo CD has not compared"
		return false
	}
	if p.Commits == nil {
		p.Commits = map[string]string{}
	}
	for i, source := range sources {
		if _, picked := p.Commits[source.Branch()]; !picked {
			p.Commits[source.Branch()] = compared[i]
		}
		target.Revisions = append(target.Revisions, p.Commits[source.Branch()])
	}
	exact = slices.Equal(target.Revisions, compared)
	// An app that is past the picked commit may have been synced past it too. That must count as a sync after the plan, or it would be undone.
	if !exact {
		target.Operation, target.Unsettled = known.Operation, known.Unsettled
	}
	target.Same = exact && !app.Differs(false)
	target.Leftovers = target.Same && app.Differs(true)
	target.Filled = exact && !app.Emptied()
	return exact
}

// MovedOn reports whether the app has been compared with other revisions than the target's.
func (t Target) MovedOn(app *argoapi.Application) bool {
	return t.Revisions != nil && !slices.Equal(app.Revisions(), t.Revisions)
}

// reached reports whether the cluster is known to hold the app as it is at the target.
func (t Target) reached(app *argoapi.Application) bool {
	return app.SyncedTo(t.Revisions) || t.Same && app.LastOperation().Is(t.Operation)
}

// NotReady is Application.NotReady, except that the app may differ from a commit later than the target.
func (t Target) NotReady(app *argoapi.Application) string {
	if app != nil && t.MovedOn(app) && t.reached(app) {
		return app.NotReadyAllowing(t.Accept, true)
	}
	return app.NotReady(t.Accept)
}

// End notes how an app's step has ended, in place of how an earlier attempt did.
func (p *Plan) End(id string, verb Verb) {
	isApp := func(other string) bool { return other == id }
	p.Failed, p.Superseded = slices.DeleteFunc(p.Failed, isApp), slices.DeleteFunc(p.Superseded, isApp)
	switch verb {
	case Fail:
		p.Failed = append(p.Failed, id)
	case Superseded:
		p.Superseded = append(p.Superseded, id)
	}
}

// EndedAs returns what End has noted, or Done.
func (p *Plan) EndedAs(id string) Verb {
	switch {
	case slices.Contains(p.Failed, id):
		return Fail
	case slices.Contains(p.Superseded, id):
		return Superseded
	}
	return Done
}

// Withdraw keeps an app's step from starting a sync. why is a clause about the app.
func (p *Plan) Withdraw(id, why string) {
	if target, planned := p.Apps[id]; planned {
		target.Withdrawn = why
		p.Apps[id] = target
	}
}

// Stop withdraws every step.
func (p *Plan) Stop() {
	for id := range p.Apps {
		p.Withdraw(id, "was left alone, as the run was stopped")
	}
}

// Retry returns a plan for the same revisions, whose steps repeat the syncs that failed under this one.
func (p *Plan) Retry(id string) *Plan {
	again := p.DeepCopy()
	again.ID, again.Retries, again.Failed, again.Superseded = id, true, nil, nil
	for app, target := range again.Apps {
		target.Withdrawn = ""
		again.Apps[app] = target
	}
	return again
}
