package plan

import (
	"slices"

	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
)

// undoneAfter holds, for each node, an app after it whose rollback has yet to end. That one goes first.
func undoneAfter(w *model.World) map[*model.App]*model.App {
	after := map[*model.App]*model.App{}
	for _, a := range slices.Backward(w.Sorted) {
		undone := after[a]
		if a.IsUndoing() {
			undone = a
		}
		if undone == nil {
			continue
		}
		for _, before := range a.Before {
			after[before] = undone
		}
	}
	return after
}

func undoAttempt(a *model.App, choice *Choice) *record.Attempt {
	undo := a.Record.Undo
	if choice.UndoneAfter != nil || a.Record.Attempt != nil {
		return nil
	}
	return RollbackAttempt(a, a.World.Newest(), undo.Target, true)
}

// PrunesAfterRollback reports an app that is back at an earlier release, and still has what the bad one added. The guard judges that as it does the rollback.
func PrunesAfterRollback(a *model.App, choice *Choice) bool {
	undo := a.Record.Undo
	isDue := a.IsUndoing() && undo.Added != nil && a.Record.Attempt.At(record.Verifying)
	return isDue && !choice.Block.Blocks() && !a.Live.LastOperation().InFlight() && a.WithSpec(undo.Spec) != nil
}
