package prune

import (
	"maps"
	"slices"
	"sync"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// watchedApps are all that the AppGraph may know of, its own or not.
type watchedApps struct {
	byCluster map[string][]*argoapi.Application
	// parents make other apps, perhaps for any cluster.
	parents []*argoapi.Application
}

func indexApps(w *model.World) *watchedApps {
	watched := &watchedApps{byCluster: map[string][]*argoapi.Application{}}
	for _, id := range slices.Sorted(maps.Keys(w.Snapshot.Apps)) {
		app := w.Snapshot.Apps[id]
		if app == nil {
			continue
		}
		cluster := app.Spec.Destination.Cluster()
		watched.byCluster[cluster] = append(watched.byCluster[cluster], app)
		if slices.ContainsFunc(app.Status.Resources, argoapi.Resource.MakesApps) {
			watched.parents = append(watched.parents, app)
		}
	}
	return watched
}

// WantedElsewhere returns a test for whether another app has a resource of an app in its sources. It reads the apps only once it is used.
func WantedElsewhere(w *model.World) func(*model.App, argoapi.ResourceRef) bool {
	watched := sync.OnceValue(func() *watchedApps { return indexApps(w) })
	return func(a *model.App, resource argoapi.ResourceRef) bool {
		wantsIt := func(other *argoapi.Application) bool { return other.ID() != a.ID && other.Wants(resource) }
		return slices.ContainsFunc(watched().around(a.Live), wantsIt)
	}
}

// around returns the apps that may be on the same cluster as one, itself included.
func (w *watchedApps) around(app *argoapi.Application) (neighbours []*argoapi.Application) {
	var clusters []string
	for cluster := range w.byCluster {
		if argoapi.MayBeOneCluster(cluster, app.Spec.Destination.Cluster()) {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	for _, cluster := range clusters {
		neighbours = append(neighbours, w.byCluster[cluster]...)
	}
	return neighbours
}
