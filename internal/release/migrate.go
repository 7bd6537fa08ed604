package release

import "github.com/syncdag/syncdag/internal/argoapi"

// migrate brings records up to date whose spec hashes were stored without the nulls in Helm
// values. Otherwise such an app would look edited, and be synced where it was left alone.
func (r *round) migrate() {
	if r.status.HashesNulls {
		return
	}
	r.status.HashesNulls = true
	for id, record := range r.records {
		m := r.member(id)
		stored := argoapi.WithoutNulls(m.app.SpecHash())
		if record.Spec == stored {
			record.Spec = m.app.SpecHash()
		}
		if record.Failure != nil && record.Failure.Target == m.attempt(m.app.Revisions(), stored) {
			failure := *record.Failure
			failure.Target, record.Failure = m.nextAttempt(), &failure
		}
	}
}
