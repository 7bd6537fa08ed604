package argoapi

import (
	"maps"
	"strings"
)

// Trim drops what no decision depends on, so that a cache of thousands of apps stays small.
// Afterwards the resource lists are no longer complete.
func (a *Application) Trim() {
	a.ManagedFields = nil
	maps.DeleteFunc(a.Annotations, func(name, _ string) bool { return !strings.HasPrefix(name, "argocd.argoproj.io/") })
	// One plain resource stays, to show that the app is not empty.
	keptPlain := false
	a.Status.Resources = kept(a.Status.Resources, func(r Resource) bool {
		plain := r.Status == Synced && !r.Hook && !r.makesApps() && r.AppGraph() == "" && r.Project() == "" && (r.Health.Status == "" || r.Health.Status == Healthy)
		keep := !plain || !keptPlain
		keptPlain = keptPlain || plain
		return keep
	})
	if last := a.Status.OperationState; last != nil && last.SyncResult != nil {
		last.SyncResult.Resources = kept(last.SyncResult.Resources, func(r ResourceResult) bool {
			return r.Failed() || r.HookType != "" || r.makesApps() || r.Status == pruneSkipped
		})
	}
}

// kept copies, so that the long list can be freed.
func kept[T any](items []T, keep func(T) bool) []T {
	var short []T
	for _, item := range items {
		if keep(item) {
			short = append(short, item)
		}
	}
	return short
}
