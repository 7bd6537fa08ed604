package argocd

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Direct returns a Cluster that reads from the API server and watches just the apps that it waits for.
func Direct(c client.WithWatch) Cluster {
	return Cluster{Client: c, Changes: func(ctx context.Context, apps []string) <-chan struct{} {
		changes := make(chan struct{}, 1)
		for _, id := range apps {
			namespace, name := SplitID(id)
			go Notify(ctx, c, &ApplicationList{}, changes, client.InNamespace(namespace),
				client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("metadata.name", name)})
		}
		return changes
	}}
}

// Notify signals changes whenever a listed object changes, until ctx ends. It
// only speeds waits up: their own reads report what keeps the watch from working.
func Notify(ctx context.Context, c client.WithWatch, list client.ObjectList, changes chan<- struct{}, options ...client.ListOption) {
	for ctx.Err() == nil {
		if watcher, err := c.Watch(ctx, list, options...); err == nil {
			for range watcher.ResultChan() {
				Signal(changes)
			}
			watcher.Stop()
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// Signal wakes the reader of a buffered channel, unless it is about to wake anyway.
func Signal(changes chan<- struct{}) {
	select {
	case changes <- struct{}{}:
	default:
	}
}
