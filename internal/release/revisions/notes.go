package revisions

import (
	"maps"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
)

// TakeNotes keeps what Argo CD shows only for a moment.
func TakeNotes(a *model.App) {
	notes, now := a.Notes, a.World.Now
	noteSpec(a)
	if !slices.Equal(notes.Shown, a.Revisions) {
		notes.Shown, notes.ShownSince = a.Revisions, now
	}
	noteEndOfRefresh(a)
	notes.Comparisons = notes.Comparisons.Seeing(a.Live, a.Epoch, now)
	attempts.NoteStarting(a)
	if notes.ProgressedAt.IsZero() {
		notes.ProgressedAt = now
	}
	if a.Error == "" {
		notes.ErrorSince = time.Time{}
	} else if notes.ErrorSince.IsZero() {
		notes.ErrorSince = now
	}
	if !a.Live.AwaitsArgoCD() {
		notes.Unanswered = model.Silence{}
	} else if notes.Unanswered.Since.IsZero() || notes.Unanswered.Generation != a.Live.Generation {
		notes.Unanswered = model.Silence{Generation: a.Live.Generation, Since: now}
	}
}

func noteSpec(a *model.App) {
	notes := a.Notes
	if notes.Spec != a.Spec {
		if notes.Spec != "" {
			notes.KeepEarlierSpec(notes.Spec, notes.Sources)
		}
		notes.Spec, notes.Branches = a.Spec, model.BranchKeys(a.Sources)
		notes.SpecSince, notes.SpecAfter = a.World.Now, a.World.Newest()
	}
	notes.Sources = a.Sources
}

// RecallEarlierSpecs reads the stored ones into the notes.
func RecallEarlierSpecs(w *model.World) {
	for i := range w.Snapshot.EarlierSpecs {
		if stored := &w.Snapshot.EarlierSpecs[i]; w.Nodes[stored.App] != nil {
			w.Nodes[stored.App].Notes.KeepEncodedSpec(stored.Hash, stored.Sources)
		}
	}
}

// RecallReleasedSpec finds the sources of a spec that was replaced while no controller ran, as the last operation may have them.
func RecallReleasedSpec(a *model.App) {
	released := a.Record.Spec
	if released == "" || released == a.Spec || a.Notes.Earlier[released] != nil {
		return
	}
	if sources := a.Live.LastOperation().Sources(); a.Live.WithSources(sources, released) != nil {
		a.Notes.KeepEarlierSpec(released, sources)
	}
}

// noteEndOfRefresh relies on the snapshot showing each app at least as the controller last wrote it.
func noteEndOfRefresh(a *model.App) {
	refresh := a.Notes.Asked
	if refresh.At.IsZero() || refresh.Hydration != nil || a.Live.RefreshPending() {
		return
	}
	refresh.Ended = a.World.Now
	if compared := a.Compared(); refresh.Spec == a.Spec && len(compared.Revisions) == len(a.Notes.Branches) {
		refresh.Found = compared
	}
	a.Notes.Asked, a.Notes.Answered = model.Refresh{}, refresh
}

// ForgetEarlierSpecs drops those that nothing needs any more.
func ForgetEarlierSpecs(a *model.App) {
	if a.Notes.Earlier != nil {
		a.Notes.Earlier = maps.Clone(a.Notes.Earlier)
		maps.DeleteFunc(a.Notes.Earlier, func(hash string, _ []argoapi.Source) bool { return !a.MayNeedSpec(hash) })
	}
}
