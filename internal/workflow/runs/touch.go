package runs

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// Labels that the engine puts on its pods. It sets the second once it has seen a pod end.
const (
	labelWorkflow  = "workflows.argoproj.io/workflow"
	labelCompleted = "workflows.argoproj.io/completed"
)

// Touch makes the engine look at a Workflow now. It would notice a pod's end only after 10 s.
func Touch(ctx context.Context, c client.Client, wf types.NamespacedName) error {
	return client.IgnoreNotFound(Annotate(ctx, c, wf, v1alpha1.AnnotationTouched, time.Now().UTC().Format(time.RFC3339Nano)))
}

// Annotate sets an annotation of a Workflow.
func Annotate(ctx context.Context, c client.Client, wf types.NamespacedName, name, value string) error {
	return c.Patch(ctx, stub(wf), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, name, value)))
}

// A touch is repeated until the engine has seen the pod end, at pauses that grow from the first to the longest.
const (
	firstTouchPause   = 250 * time.Millisecond
	longestTouchPause = time.Minute
)

// TouchWhenPodsEnd touches the namespace's Workflows that ours accepts, until ctx
// ends. Only speed depends on it, so it outlasts every error and reports none.
func TouchWhenPodsEnd(ctx context.Context, c client.WithWatch, namespace string, ours func(wf string) bool) {
	step.KeepWatching(ctx, c, &corev1.PodList{}, func(events <-chan watch.Event) { touchFrom(ctx, c, events, ours) },
		client.InNamespace(namespace), client.MatchingLabels{labelCompleted: "false"})
}

// touching is the one series of touches that a Workflow gets, however many of its pods have ended.
// Each touch makes a write of the engine's fail, so a series for each pod would keep it from recording any.
type touching struct {
	unseen sets.Set[types.UID]
	stop   context.CancelFunc
}

func touchFrom(ctx context.Context, c client.Client, events <-chan watch.Event, ours func(string) bool) {
	// The next watch begins with the pods that are still unseen.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	byWorkflow := map[types.NamespacedName]touching{}
	begin := func(wf types.NamespacedName, unseen sets.Set[types.UID], delay time.Duration) {
		series, stop := context.WithCancel(ctx)
		byWorkflow[wf] = touching{unseen, stop}
		go keepTouching(series, c, wf, delay)
	}
	for event := range events {
		pod, isPod := event.Object.(*corev1.Pod)
		if !isPod {
			return
		}
		wf := types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels[labelWorkflow]}
		current, underWay := byWorkflow[wf]
		seen, ended := event.Type == watch.Deleted, pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		switch {
		case seen && current.unseen.Has(pod.UID):
			current.stop()
			delete(byWorkflow, wf)
			// The engine's pass may have come too early for the others, or it is about to label them too.
			if current.unseen.Delete(pod.UID); current.unseen.Len() > 0 {
				begin(wf, current.unseen, firstTouchPause)
			}
		case seen || !ended:
		case underWay:
			current.unseen.Insert(pod.UID)
		case ours(wf.Name):
			begin(wf, sets.New(pod.UID), 0)
		}
	}
}

func keepTouching(ctx context.Context, c client.Client, wf types.NamespacedName, delay time.Duration) {
	for pause := delay; ; pause = min(max(4*pause, firstTouchPause), longestTouchPause) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
			_ = Touch(ctx, c, wf)
		}
	}
}
