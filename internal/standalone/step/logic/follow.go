package logic

import (
	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// followOwn waits for the step's own operation, and then for the app.
func (s Step) followOwn(v View, app *argoapi.Application, target Target) Decision {
	last := app.LastOperation()
	retrying := last.Phase == argoapi.PhaseRunning && last.RetryCount > 0 && !last.HookRunning()
	switch sync := appsync.Follow(app, target.Revisions, s.seen.failedHook); {
	case retrying && target.Withdrawn != "":
		return decide(Terminate, "stops retrying: %s", target.Withdrawn)
	case sync.Verb == appsync.Wait:
		return s.polling(v, app, sync.Message)
	case sync.Verb == appsync.Fail:
		return Decision{Verb: Fail, Message: sync.Message}.about(app)
	case app.SpecHash() != target.Spec:
		return decide(Superseded, "has had its spec changed since the sync")
	}
	return s.verify(v, app, target, true)
}
