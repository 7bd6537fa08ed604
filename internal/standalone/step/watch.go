package step

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Direct returns a Cluster that reads from the API server and watches just the apps that it waits for.
func Direct(c client.WithWatch) Cluster {
	return Cluster{Client: c, Uncached: c, Changes: func(ctx context.Context, apps []string) <-chan struct{} {
		changes := make(chan struct{}, 1)
		for _, id := range apps {
			namespace, name := argoapi.SplitID(id)
			go Notify(ctx, c, &argoapi.ApplicationList{}, changes, client.InNamespace(namespace),
				client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("metadata.name", name)})
		}
		return changes
	}}
}

// Notify signals changes whenever a listed object changes, until ctx ends.
func Notify(ctx context.Context, c client.WithWatch, list client.ObjectList, changes chan<- struct{}, options ...client.ListOption) {
	KeepWatching(ctx, c, list, func(events <-chan watch.Event) {
		for range events {
			Signal(changes)
		}
	}, options...)
}

// KeepWatching gives read one watch after another, until ctx ends. It is for speeding
// waits up, and reports no error: their own reads tell what keeps a watch from working.
func KeepWatching(ctx context.Context, c client.WithWatch, list client.ObjectList, read func(<-chan watch.Event), options ...client.ListOption) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if watcher, err := c.Watch(ctx, list, options...); err == nil {
			defer watcher.Stop()
			read(watcher.ResultChan())
		}
	}, time.Second)
}

// Signal wakes the reader of a buffered channel, unless it is about to wake anyway.
func Signal(changes chan<- struct{}) {
	select {
	case changes <- struct{}{}:
	default:
	}
}
