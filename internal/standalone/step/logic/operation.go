package logic

import "github.com/syncdag/syncdag/internal/argoapi"

func newOperation(app *argoapi.Application, run string, target Target, prune bool) *argoapi.Operation {
	operation := app.PinnedOperation(run, argoapi.KindSync, target.Revisions)
	operation.Sync.Prune = prune
	if !target.autoSyncWouldApply(app, prune) {
		operation.ApplyOnlyDifferences(app)
	}
	return operation
}
