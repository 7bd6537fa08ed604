package stack

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Watch calls seen with each object of a kind and each change to one, until ctx
// ends. It comes back quickly after an outage, and outwaits a CRD that is not there yet.
func (s *Stack) Watch(ctx context.Context, newList func() client.ObjectList, seen func(object client.Object, deleted bool), options ...client.ListOption) {
	for ; ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		list := newList()
		if s.Client.List(ctx, list, options...) != nil {
			continue
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			if object, isObject := item.(client.Object); isObject {
				seen(object, false)
			}
			return nil
		})
		fromThere := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
		watcher, err := s.Client.Watch(ctx, newList(), append([]client.ListOption{fromThere}, options...)...)
		if err != nil {
			continue
		}
		for event := range watcher.ResultChan() {
			if object, isObject := event.Object.(client.Object); isObject {
				seen(object, event.Type == watch.Deleted)
			}
		}
		watcher.Stop()
	}
}
