package runs

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type patchCounter struct {
	client.Client
	patches atomic.Int32
}

func (c *patchCounter) Patch(context.Context, client.Object, client.Patch, ...client.PatchOption) error {
	c.patches.Add(1)
	return nil
}

func TestAWideWaveGetsNoMoreTouchesThanOnePod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events, server := make(chan watch.Event), &patchCounter{}
		defer close(events)
		go touchFrom(t.Context(), server, events, func(wf string) bool { return wf != "foreign" })
		send := func(kind watch.EventType, wf string, from, to int) {
			for i := from; i < to; i++ {
				pod := &corev1.Pod{Status: corev1.PodStatus{Phase: corev1.PodSucceeded}}
				pod.UID, pod.Labels = types.UID(fmt.Sprint(wf, i)), map[string]string{labelWorkflow: wf}
				events <- watch.Event{Type: kind, Object: pod}
			}
		}
		wantTouches := func(want int32, within time.Duration, when string) {
			t.Helper()
			time.Sleep(within)
			synctest.Wait()
			if got := server.patches.Swap(0); got != want {
				t.Errorf("%s: %d touches within %s, want %d", when, got, within, want)
			}
		}
		send(watch.Modified, "foreign", 0, 1)
		send(watch.Modified, "wide", 0, 50)
		wantTouches(1, 0, "50 pods have ended")
		wantTouches(3, 10*time.Second, "the engine has seen none")

		send(watch.Deleted, "wide", 0, 49)
		wantTouches(1, firstTouchPause, "the engine has seen all but one")
		send(watch.Modified, "other", 0, 1)
		wantTouches(1, 0, "another Workflow's pod has ended")

		send(watch.Deleted, "other", 0, 1)
		send(watch.Deleted, "wide", 49, 50)
		wantTouches(0, time.Hour, "the engine has seen all")
		send(watch.Modified, "wide", 50, 51)
		wantTouches(1, 0, "a later pod has ended")
	})
}
