package backend

import (
	"cmp"
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// graphs has one feed for each AppGraph, which all its viewers share.
type graphs struct {
	cluster Cluster
	mutex   sync.Mutex
	known   map[client.ObjectKey]*graph
}

// releasing returns the AppGraph which releases an app, or nil. Of two that select it, that is the older.
func (g *graphs) releasing(ctx context.Context, app string) (*v1alpha1.AppGraph, error) {
	list := &v1alpha1.AppGraphList{}
	if err := g.cluster.Cached.List(ctx, list); err != nil {
		return nil, err
	}
	slices.SortFunc(list.Items, func(a, b v1alpha1.AppGraph) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	// One AppGraph that cannot be read must not hide the apps of the others.
	var unread error
	for i := range list.Items {
		if !g.cluster.MayRelease(&list.Items[i], app) {
			continue
		}
		graph := g.of(client.ObjectKeyFromObject(&list.Items[i]))
		if whole, err := graph.withRecords(ctx, &list.Items[i]); err != nil {
			unread = err
		} else if whole.Status.Record(app) != nil {
			return whole, nil
		}
	}
	return nil, unread
}

func (g *graphs) of(key client.ObjectKey) *graph {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.known[key] == nil {
		g.known[key] = newGraph(g.cluster, key)
	}
	return g.known[key]
}

// viewed returns nil for an AppGraph that nobody has asked about.
func (g *graphs) viewed(key client.ObjectKey) *graph {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return g.known[key]
}

func (g *graphs) changed(key client.ObjectKey) {
	if graph := g.viewed(key); graph != nil {
		graph.feed.Changed()
	}
}

func (g *graphs) forget(key client.ObjectKey) {
	g.changed(key)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	delete(g.known, key)
}

// watchReleases keeps none, as there may be a thousand large ones.
func (g *graphs) watchReleases(ctx context.Context, namespace string) {
	names := &metav1.PartialObjectMetadataList{}
	names.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReleaseList"))
	step.KeepWatching(ctx, g.cluster.Direct, names, func(events <-chan watch.Event) {
		for event := range events {
			release, isObject := event.Object.(client.Object)
			if !isObject {
				continue
			}
			if graph := g.viewed(client.ObjectKey{Namespace: namespace, Name: release.GetLabels()[v1alpha1.LabelGraph]}); graph != nil {
				graph.releasesChanged()
			}
		}
	}, client.InNamespace(namespace))
}
