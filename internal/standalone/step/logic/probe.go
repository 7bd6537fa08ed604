package logic

import (
	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// canBeProbed needs the target to be what is deployed. Auto-sync would take a probe for its own attempt.
func (t Target) canBeProbed(app *argoapi.Application, project *argoapi.AppProject) bool {
	isDeployed := t.reached(app) && app.SpecHash() == t.Spec && !app.NeverSynced()
	return isDeployed && project != nil && !t.runsAhead(app, project) && app.IsSafeToProbe()
}

// probeOf returns the app's newest operation if that is this run's probe of its target, or nil.
func (p *Plan) probeOf(app *argoapi.Application) *argoapi.Probe {
	target := p.Apps[app.ID()]
	if probe := app.ProbeOf(target.Revisions, target.Spec); probe != nil && p.Started(probe.OperationState) {
		return probe
	}
	return nil
}

// probing starts the probe that appsync wants, once that is due and nothing is in its way.
func probing(wanted appsync.Decision, v View, app *argoapi.Application, target Target) Decision {
	switch closed := v.Project.ClosedToPeople(app, v.Now); {
	case closed != "":
		return Decision{Message: "cannot be checked until a sync window opens: " + closed, extends: true}
	case v.Now.Before(wanted.At) || app.IsOperating():
		return Decision{Message: wanted.Message}
	}
	return Decision{Verb: Probe, Message: wanted.Message, Operation: app.ProbeOperation(v.Plan.ID, target.Revisions, v.Now)}
}

// NeedsProject reports whether a decision may depend on the app's project. After the step's own sync, only a probe does.
func (s Step) NeedsProject(v View) bool {
	app := v.Apps[s.App]
	if !s.Owns(v) {
		return app != nil
	}
	isPlain := !app.Differs(false) && !v.Plan.Apps[s.App].MovedOn(app)
	return app.LastOperation().Succeeded() && !isPlain
}
