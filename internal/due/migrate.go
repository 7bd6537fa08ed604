package due

import (
	"strings"
)

// addNullsToHashes brings records up to date whose spec hashes were stored without the nulls in
// Helm values. Otherwise such an app would look edited, and be synced where it was left alone.
func (a *assessment) addNullsToHashes() {
	a.status.HashesNulls = true
	for id, record := range a.records {
		app := a.Apps[id]
		hash := app.SpecHash()
		stored, _, hasNulls := strings.Cut(hash, "+")
		if !hasNulls {
			continue
		}
		if record.Spec == stored {
			record.Spec = hash
		}
		against := a.subject(id).newestDependencySync()
		if record.Failure != nil && record.Failure.Target == attempt(app.Revisions(), stored, against) {
			failure := *record.Failure
			failure.Target, record.Failure = attempt(app.Revisions(), hash, against), &failure
		}
	}
}
