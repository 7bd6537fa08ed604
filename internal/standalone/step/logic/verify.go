package logic

import (
	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// verify waits until appsync finds the app Ready. released says that no sync is still expected.
func (s Step) verify(v View, app *argoapi.Application, target Target, released bool) Decision {
	check := s.readyCheck(v, app, target, released)
	seen := check.Look(s.seen.ready)
	var decision Decision
	switch {
	case !check.IsFresh() || check.NotReady == "":
		decision = s.adopt(check.Decide(seen), check, v)
	case target.Withdrawn != "":
		decision = decide(Superseded, "%s", target.Withdrawn)
	case app.RepoServerAway():
		decision = s.awaitRepoServer(v, app)
	case target.degradedSinceRelease(app) && (released || app.LastOperation().Verified()):
		decision = decide(Done, "%s, but has nothing to release, so higher waves go on", check.NotReady)
	default:
		decision = s.adopt(check.Decide(seen), check, v)
	}
	decision.ready = seen
	return decision
}

func (s Step) readyCheck(v View, app *argoapi.Application, target Target, released bool) appsync.Check {
	check := appsync.Check{
		App:         app,
		Goal:        appsync.Goal{Revisions: target.Revisions, IsBehind: target.isBehind(app), ByOthers: !released},
		Policy:      appsync.Policy{Accept: target.Accept, Grace: s.Grace, Settle: s.Settle},
		NotReady:    target.NotReady(app),
		Refreshed:   s.seen.epoch.refreshed,
		Comparisons: s.seen.comparisons,
		Now:         v.Now,
	}
	check.CanProbe = released && target.canBeProbed(app, v.Project)
	check.Probe = v.Plan.probeOf(app)
	check.ByArgoCD = check.ByOthers && target.runsAhead(app, v.Project)
	if onlyHooks := len(app.Status.Resources) == 0; check.NotReady == "" && onlyHooks && app.NeverSynced() && !app.AutoSyncs() {
		check.NotReady = "has never been synced"
	}
	if check.Refreshed.Ended.IsZero() && target.isAsPlanned(app) {
		// The plan's refresh had ended by then.
		check.Refreshed.Ended = s.seen.epoch.since
	}
	return check
}

// isBehind reports an app that has the target, and can be judged beside a later commit. Resources which that adds hide the health of the rest.
func (t Target) isBehind(app *argoapi.Application) bool {
	return t.MovedOn(app) && t.reached(app) && app.Status.Health.Status != argoapi.Missing
}

// adopt makes a decision of appsync the step's. A run has one plan, so an app that only a later commit can make Ready is left to a later run.
func (s Step) adopt(decision appsync.Decision, check appsync.Check, v View) Decision {
	app, target := check.App, v.Plan.Apps[s.App]
	needsLaterRun := target.MovedOn(app) && !check.IsBehind && app.Status.Health.Status != argoapi.Degraded
	switch {
	case decision.Verb == appsync.Done:
		return Decision{Verb: Done, Message: decision.Message}
	case decision.Verb == appsync.Fail && needsLaterRun:
		return decide(Superseded, "%s, at the later revision %s", check.NotReady, argoapi.Short(app.Revisions()))
	case decision.Verb == appsync.Fail:
		return Decision{Verb: Fail, Message: decision.Message}.about(app)
	case decision.Verb == appsync.Refresh:
		return Decision{Message: decision.Message}.refreshingAt(decision.At, v, app)
	case decision.Verb == appsync.Probe:
		return probing(decision, v, app, target)
	}
	return s.polling(v, app, decision.Message)
}

// degradedSinceRelease reports a lower wave that is unwell for some other reason than a release. Under the controller
// it would be in no run, and hold up only the apps that depend on it.
func (t Target) degradedSinceRelease(app *argoapi.Application) bool {
	last := app.LastOperation()
	nothingPending := t.Same && last.Is(t.Operation) && last.Succeeded() && app.SpecHash() == t.Spec && app.ErrorCondition() == ""
	beforeOurTime := !last.Ours() && !app.Targets(t.Revisions)
	return t.LowerWave && nothingPending && (last.Verified() || beforeOurTime) && app.Status.Health.Status == argoapi.Degraded
}
