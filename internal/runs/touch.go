package runs

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Labels that the engine puts on its pods. It sets the second once it has seen a pod end.
const (
	labelWorkflow  = "workflows.argoproj.io/workflow"
	labelCompleted = "workflows.argoproj.io/completed"
)

// Touch makes the engine look at a Workflow now. It would notice a pod's end only after 10 s.
func Touch(ctx context.Context, c client.Client, workflow types.NamespacedName) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.AnnotationTouched, time.Now().UTC().Format(time.RFC3339Nano))
	return client.IgnoreNotFound(c.Patch(ctx, stub(workflow), client.RawPatch(types.MergePatchType, patch)))
}

// touchDelays repeat a touch, as the engine may not have seen the pod end when the first one came.
var touchDelays = []time.Duration{0, 250 * time.Millisecond, 2 * time.Second}

// TouchWhenPodsEnd touches the namespace's Workflows that ours accepts, until ctx
// ends. Only speed depends on it, so it outlasts every error and reports none.
func TouchWhenPodsEnd(ctx context.Context, c client.WithWatch, namespace string, ours func(workflow string) bool) {
	unseen := client.MatchingLabelsSelector{Selector: labels.SelectorFromSet(labels.Set{labelCompleted: "false"})}
	for ctx.Err() == nil {
		if watcher, err := c.Watch(ctx, &corev1.PodList{}, client.InNamespace(namespace), unseen); err == nil {
			touchFrom(ctx, c, watcher, ours)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

func touchFrom(ctx context.Context, c client.Client, watcher watch.Interface, ours func(string) bool) {
	defer watcher.Stop()
	touching := map[types.UID]context.CancelFunc{}
	for event := range watcher.ResultChan() {
		pod, isPod := event.Object.(*corev1.Pod)
		if !isPod {
			return
		}
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		switch stop := touching[pod.UID]; {
		case event.Type == watch.Deleted && stop != nil:
			stop()
			delete(touching, pod.UID)
		case event.Type != watch.Deleted && stop == nil && ended && ours(pod.Labels[labelWorkflow]):
			touching[pod.UID] = touchUntilSeen(ctx, c, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[labelWorkflow]})
		}
	}
}

func touchUntilSeen(parent context.Context, c client.Client, workflow types.NamespacedName) context.CancelFunc {
	ctx, seen := context.WithCancel(parent)
	go func() {
		defer seen()
		for _, delay := range touchDelays {
			select {
			case <-ctx.Done():
				return
			case <-time.After(delay):
				_ = Touch(parent, c, workflow)
			}
		}
	}()
	return seen
}
