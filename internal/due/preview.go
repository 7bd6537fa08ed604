package due

import (
	"cmp"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/graph"
)

// Forecast is what a run would do with one app.
type Forecast struct {
	App string `json:"app"`
	// Action is sync, wait, none or fail.
	Action    string   `json:"action"`
	Revisions []string `json:"revisions,omitempty"`
	Why       string   `json:"why"`
	// Hooks are those that would run again although the app has no difference.
	Hooks []string `json:"hooks,omitempty"`
}

// Preview tells, in order, what releasing the chosen apps would do. The facts
// need only the surveyed apps and their Fresh plan; status may be empty.
func Preview(status v1alpha1.AppGraphStatus, facts Facts, chosen graph.Set) []Forecast {
	a := &assessment{Facts: facts, records: map[string]*v1alpha1.AppStatus{}, syncing: graph.Set{}}
	for i := range status.Apps {
		a.records[status.Apps[i].Name] = &status.Apps[i]
	}
	forecasts := []Forecast{}
	for _, id := range a.Layout.sorted {
		target, surveyed := a.fresh(id)
		if !surveyed {
			continue
		}
		s := a.subject(id)
		forecast := Forecast{App: id, Revisions: target.Revisions}
		forecast.Action, forecast.Why = s.forecast(target, chosen[id])
		if forecast.Action == "sync" {
			if a.syncing[id] = true; s.app != nil && !s.app.Differs(false) {
				forecast.Hooks = s.app.Hooks()
			}
		}
		if chosen[id] || forecast.Action != "none" {
			forecasts = append(forecasts, forecast)
		}
	}
	return forecasts
}

func (s subject) forecast(target argocd.Target, chosen bool) (action, why string) {
	switch {
	case s.node.Fault != nil:
		return "fail", argocd.OneLine(s.node.Fault.Cause)
	case target.Error != "":
		return "fail", argocd.OneLine(target.Error)
	case s.app == nil && chosen && s.node.Parent != "":
		return "sync", "its parent creates it first"
	case s.record != nil && (s.record.RolledBack || s.Rules.Names(s.Rules.Spec.SuspendedApps, s.node.ID)):
		return "none", "it is suspended"
	}
	if s.app != nil && chosen && !s.waitOnly() {
		why = target.SyncReason(s.app, s.app.Prunes(s.node.Policy.Prune))
		if followed, owed := s.resync(); followed != "" {
			why = cmp.Or(why, "it follows "+followed)
		} else if owed {
			why = cmp.Or(why, "a dependency was synced after it")
		}
		if project := s.Project(s.app); why != "" && project != nil && project.Closed(s.app, s.Now) != "" {
			return "wait", project.Closed(s.app, s.Now)
		} else if why != "" {
			return "sync", why
		}
	}
	if why := target.NotReady(s.app); why != "" {
		return "wait", argocd.OneLine("it " + why)
	}
	return "none", "it is Ready"
}
