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
	return RollbackAttempt(a, undo.Target)
}

// RollbackAttempt passes no gate, and waits for no app before it.
func RollbackAttempt(a *model.App, target record.Target) *record.Attempt {
	return &record.Attempt{Release: a.World.Newest(), Target: target, Action: record.RollBack, Stage: record.Starting, After: a.Place.AfterHash, IgnoresDependencies: true}
}

// paceRollbacks holds those in a ring to its maxUpdate. A cluster goes on with what it has begun, and one that was out of reach comes last.
func paceRollbacks(ring *model.Ring, choices Choices) {
	isAtWork := func(a *model.App) bool {
		return a.IsUndoing() && a.Record.Attempt != nil && !choices[a].Abandon.Blocks()
	}
	isReady := func(a *model.App) bool { return a.IsUndoing() && choices[a].Begins && !a.Record.Undo.AllAtOnce }
	hasBegun := func(a *model.App) bool { return a.Record.Undo != nil && a.Record.Undo.Applied }
	isRepeated := func(a *model.App) bool { return a.IsUndoing() && a.Record.Undo.Repeated }
	places := ring.Layout.AtOnce()
	var begun, waiting, repeated []*model.Cluster
	for _, cluster := range ring.Clusters {
		switch has := func(is func(*model.App) bool) bool { return slices.ContainsFunc(cluster.Members, is) }; {
		case has(isAtWork):
			places--
		case !has(isReady):
		case has(isRepeated):
			repeated = append(repeated, cluster)
		case has(hasBegun):
			begun = append(begun, cluster)
		default:
			waiting = append(waiting, cluster)
		}
	}
	queue := slices.Concat(begun, waiting, repeated)
	for _, cluster := range queue[min(max(places, 0), len(queue)):] {
		for _, a := range cluster.Members {
			if isReady(a) {
				choices[a].Begins = false
			}
		}
	}
}

// PrunesAfterRollback reports an app that is back at an earlier release, and still has what the bad one added. The guard judges that as it does the rollback.
func PrunesAfterRollback(a *model.App, choice *Choice) bool {
	undo := a.Record.Undo
	isDue := a.IsUndoing() && undo.Applied && undo.Added != nil && a.Record.Attempt.At(record.Verifying)
	return isDue && !choice.Block.Blocks() && !a.Live.IsOperating() && a.WithSpec(undo.Spec) != nil
}
