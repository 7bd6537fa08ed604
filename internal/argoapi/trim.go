package argoapi

import (
	"maps"
	"strings"
)

// Trim drops what no decision depends on, so that a cache of thousands of apps stays small.
// Afterwards the resource lists are no longer complete.
func (a *Application) Trim() {
	a.ManagedFields = nil
	_, isNotified := a.Annotations[annotationNotified]
	maps.DeleteFunc(a.Annotations, func(name, _ string) bool { return !strings.HasPrefix(name, "argocd.argoproj.io/") })
	if isNotified {
		a.Annotations[annotationNotified] = ""
	}
	// One plain resource stays for each namespace and each custom kind, to show what the app uses.
	shown, shared := map[ResourceRef]bool{}, map[ResourceRef]bool{}
	for _, resource := range a.SharedResources() {
		shared[resource.ResourceRef] = true
	}
	a.Status.Resources = kept(a.Status.Resources, func(r Resource) bool {
		// A rollback tells from the list of those with no data which ones a release has added.
		if !r.isPlain() || !r.MayHoldData() || shared[r.ResourceRef] {
			return true
		}
		use := ResourceRef{Namespace: r.Namespace}
		if strings.Contains(r.Group, ".") {
			use.Group, use.Kind = r.Group, r.Kind
		}
		isFirst := !shown[use]
		shown[use] = true
		return isFirst
	})
	if last := a.Status.OperationState; last != nil && last.SyncResult != nil && !last.IsProbe() {
		last.SyncResult.Resources = kept(last.SyncResult.Resources, func(r ResourceResult) bool { return r.isNotable() || r.MakesApps() })
	}
	a.DecodeProbe()
}

func (r Resource) isPlain() bool {
	isWell := r.Status == Synced && (r.Health.Status == "" || r.Health.Status == Healthy)
	return isWell && !r.Hook && !r.HoldsOthers() && r.AppGraph() == "" && r.Project() == ""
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
