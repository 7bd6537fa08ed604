package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/syncdag/syncdag/internal/standalone/step"
)

// maxTimesFloor is how much longer than the floor a `run` with its default steps may take.
const maxTimesFloor = 1.3

// BenchmarkRun is the time from starting `syncdag run` to its exit, for one commit to a chain of apps that each take 1 s.
// The ways take turns on the same apps, and each figure is a median. Pod steps take so long that they get one turn.
func BenchmarkRun(b *testing.B) {
	for _, size := range []struct {
		apps       int
		each, once []string
	}{
		{3, []string{"floor", "default", "runner", "controller"}, []string{"pod"}},
		{12, []string{"floor", "default"}, nil},
	} {
		b.Run(fmt.Sprintf("%d-apps", size.apps), func(b *testing.B) {
			w := newWorld(b, chain(size.apps)...)
			w.start()
			w.releaseBy("floor")
			for _, a := range w.apps {
				a.readyAfter = "1s"
			}
			backwards := slices.Clone(size.each)
			slices.Reverse(backwards)
			times := map[string][]time.Duration{}
			for _, way := range slices.Concat(size.each, backwards, size.each, size.once) {
				w.commit()
				began := time.Now()
				w.releaseBy(way)
				times[way] = append(times[way], time.Since(began))
				w.awaitCurrent()
			}
			for way, values := range times {
				b.ReportMetric(median(values), way+"-ms")
			}
			timesFloor := median(times["default"]) / median(times["floor"])
			b.ReportMetric(timesFloor, "default/floor")
			b.ReportMetric(0, "ns/op")
			if timesFloor > maxTimesFloor {
				b.Errorf("the default takes %.2f times the floor: %v", timesFloor, times)
			}
		})
	}
}

// releaseBy takes the floor, the default, or a kind of step.
func (w *world) releaseBy(way string) {
	switch way {
	case "floor":
		w.refreshAllAtOnce()
		w.syncInBareLoop()
	case "default":
		w.run("", 0)
	default:
		w.run("--steps "+way, 0)
	}
}

func (w *world) refreshAllAtOnce() {
	var refreshes errgroup.Group
	for _, name := range w.names {
		refreshes.Go(func() error {
			_, err := step.Direct(cluster.Client).Refresh(w.Context(), "argocd/"+w.full(name), false)
			return err
		})
	}
	w.must(refreshes.Wait())
}
