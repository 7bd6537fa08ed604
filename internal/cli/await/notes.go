package await

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func (l Look) hasCommit(revisions []string) bool {
	return slices.ContainsFunc(revisions, func(revision string) bool { return l.Relation(revision) == Contains })
}

// wasNotSynced reports an app that is released with the commit only because that made no difference to it.
func (l Look) wasNotSynced(record *v1alpha1.AppStatus) bool {
	return l.hasCommit(record.Revisions) && record.LastSynced != "" && !l.hasCommit(strings.Split(record.LastSynced, ","))
}

// noteOnHooks is for a released app. Argo CD does not compare hooks, so the commit may have changed one.
func (j judge) noteOnHooks(id string) string {
	record := j.World.Nodes[id].Record
	if record.HooksRanAt == nil || j.hasCommit(record.HooksRanAt) || !j.wasNotSynced(&record.AppStatus) {
		return ""
	}
	return id + " showed no difference, so it was not synced and its hooks did not run; `trigger: AnyRevision` syncs it on every commit"
}

// NoteSetbacks tells of the released apps that never passed the commit itself, or were rolled back from it, and have since taken a later one.
// That may be its revert. The runs are the oldest first.
func (l Look) NoteSetbacks(apps []App, runs []v1alpha1.Run) {
	had, failedAt, returnedTo := map[string]bool{}, map[string][]string{}, map[string][]string{}
	for _, run := range runs {
		for _, part := range run.Apps {
			switch {
			case part.Outcome == v1alpha1.OutcomeSuperseded:
			case part.Outcome == v1alpha1.OutcomeFailed && !had[part.Name] && l.hasCommit(part.Revisions):
				had[part.Name], failedAt[part.Name] = true, part.Revisions
			case part.Outcome == v1alpha1.OutcomeReleased && slices.Equal(part.Revisions, failedAt[part.Name]):
				delete(failedAt, part.Name)
			case part.Outcome != v1alpha1.OutcomeRolledBack:
				had[part.Name] = l.hasCommit(part.Revisions)
			case had[part.Name] && !l.hasCommit(part.Revisions):
				returnedTo[part.Name] = part.Revisions
			}
		}
	}
	for i, app := range apps {
		switch goneOn := ", and has gone on to " + argoapi.Short(app.Revisions); {
		case !app.Released:
		case returnedTo[app.Name] != nil:
			apps[i].Note = app.Name + " had the commit, was rolled back from it to " + argoapi.Short(returnedTo[app.Name]) + goneOn
		case failedAt[app.Name] != nil:
			apps[i].Note = app.Name + " failed or was rejected with the commit, at " + argoapi.Short(failedAt[app.Name]) + goneOn
		}
	}
}
