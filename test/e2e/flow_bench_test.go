package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// slowChain is committed, and each of its apps takes a second to be ready.
func slowChain(b *testing.B, declarations []string) *world {
	w := newWorld(b, declarations...)
	for _, a := range w.apps {
		a.readyAfter = "1s"
	}
	return w
}

// BenchmarkHeld compares the hand-off of held apps with the floor's. Two chains take turns, so that both meet the same stack.
func BenchmarkHeld(b *testing.B) {
	const updates = 20
	floor, held := slowChain(b, chain(12)), slowChain(b, chain(12))
	floor.commit()
	update := map[*world]func(){floor: byBareLoop(floor), held: func() { held.notice() }}
	held.bootstrap()
	held.automate()
	turns := []*world{floor, held}
	for range updates {
		for _, w := range turns {
			w.commit()
			update[w]()
			w.awaitCurrent()
		}
		slices.Reverse(turns)
	}
	ofUpdates := func(w *world) (handOffs []time.Duration) {
		w.wantOrder()
		for _, crossing := range w.observer.Crossings(w.edges, w.due) {
			if crossing.Release > 1 {
				handOffs = append(handOffs, crossing.HandOff)
			}
		}
		return handOffs
	}
	b.ReportMetric(median(ofUpdates(floor)), "floor-ms")
	b.ReportMetric(median(ofUpdates(held)), "held-ms")
	b.ReportMetric(float64(len(ofUpdates(held))), "edges-each")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkGates is the time from a soak's end, or from an approval, until the next sync is written.
func BenchmarkGates(b *testing.B) {
	const soak = 2 * time.Second
	w := slowChain(b, []string{"first", "soaked:first", "next:soaked", "prod:next", "last:prod"})
	times := w.watchTimeline()
	w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-soaked]}, after: [{template: soak, parameters: {duration: " + soak.String() + "}}]}, {apps: {names: [@-prod]}, before: [{template: approve}]}]")
	w.awaitReady("@")
	var afterApproval []time.Duration
	for range 5 {
		w.offer()
		asking := w.record("prod").Approval
		approval := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{
			By: "admin", Graph: w.id, App: "argocd/" + w.full("prod"), Release: asking.Release, Revisions: asking.AskedFor, Question: asking.Question,
		}}
		approval.Namespace, approval.GenerateName = "argocd", w.id+"-"
		w.must(cluster.Client.Create(w.Context(), approval))
		approved := time.Now()
		w.awaitReleased()
		afterApproval = append(afterApproval, times.last(w.full("prod")).asked.Sub(approved))
	}
	afterReady := times.reactions(w.full("soaked"), w.full("next"))[1:]
	b.ReportMetric(median(afterReady)-float64(soak.Milliseconds()), "soak-ms")
	b.ReportMetric(median(afterApproval), "approve-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStream is the longest time from a commit until the last of eight apps is ready with it or a later one.
func BenchmarkStream(b *testing.B) {
	const pause, commits = 5 * time.Second, 24
	w := slowChain(b, chain(8))
	w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-n3]}, after: [{template: soak, parameters: {duration: 5s}}]}]")
	w.awaitReady("@")
	worstOf := func(count int) (worst time.Duration) {
		committed := map[int]time.Time{}
		for range count {
			w.commit()
			committed[w.release] = time.Now()
			w.notice("n0")
			time.Sleep(time.Until(committed[w.release].Add(pause)))
		}
		w.awaitReleased()
		rollouts := w.observer.Rollouts(w.full("n7"))
		for release, at := range committed {
			first := slices.IndexFunc(rollouts, func(rollout stack.Rollout) bool { return rollout.Release >= release })
			worst = max(worst, rollouts[first].Ready.Time.Sub(at))
		}
		return worst
	}
	b.ReportMetric(worstOf(1).Seconds(), "quiet-s")
	b.ReportMetric(worstOf(commits).Seconds(), "busy-s")
	b.ReportMetric(0, "ns/op")
}
