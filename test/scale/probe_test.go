package scale

import (
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/templates"
)

const (
	// probeBudget is how many probes self-heal may start in a second.
	probeBudget = 2
	// These are the longest that a heal may take, where the app's status shows a sign of the drift and where it shows none.
	healWithSign, healWithNoSign = 10 * time.Second, 5 * time.Minute
)

func (f *fleet) finishProbe(app *argoapi.Application) {
	f.finishSync(app)
	f.probes++
	if f.gone[app.Name] != "" {
		missing := argoapi.ResourceResult{ResourceRef: app.Status.Resources[0].ResourceRef, Status: argoapi.Synced, Message: "deployment created (dry run)"}
		app.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{missing}
	}
	// As the controller's cache does, which reads the operation that the probe carries only once.
	app.Trim()
}

// waitingFleet has a commit to all its apps waiting at the first ring's gate.
func waitingFleet(tb testing.TB, clusters int, selfHeal bool) *fleet {
	tb.Helper()
	f := newFleet(tb, clusters)
	f.graph.Spec.Rings[0].Before = []v1alpha1.TemplateCall{{Template: templates.Approve}}
	for i := range f.apps {
		f.apps[i].Spec.SyncPolicy.Automated.SelfHeal = selfHeal
		// As from Argo CD 3, so that a ring probes its clusters' turns with or without selfHeal.
		f.apps[i].Status.ResourceHealthSource = "appTree"
	}
	f.commit()
	f.pass(15 * time.Second)
	return f
}

func (f *fleet) pass(duration time.Duration) {
	for end := f.now.Add(duration); f.now.Before(end); {
		f.turn()
	}
}

// timeUntil fails the test at the limit.
func (f *fleet) timeUntil(what string, limit time.Duration, isDone func() bool) time.Duration {
	f.Helper()
	began := f.now
	for !isDone() {
		if f.now.Sub(began) >= limit {
			f.Fatalf("%s takes more than %s", what, limit)
		}
		f.turn()
	}
	return f.now.Sub(began)
}

// timeOfHeal deletes the Deployment of the app that was probed last, as that one has the longest to wait.
func (f *fleet) timeOfHeal(shownHealth string, limit time.Duration) time.Duration {
	f.Helper()
	last := -1
	var newest time.Time
	for i := range f.apps {
		if probe := f.apps[i].LastProbe(); probe != nil && probe.Asked.After(newest) {
			last, newest = i, probe.Asked
		}
	}
	if last < 0 {
		f.Fatal("no app has been probed")
	}
	app := &f.apps[last]
	f.gone[app.Name] = shownHealth
	f.compare(app)
	took := f.timeUntil("the heal of an app that shows as "+shownHealth, limit, func() bool { return len(f.gone) == 0 })
	if slices.Contains(app.LastOperation().Revisions(), f.head) {
		f.Fatal("the heal went past the gate")
	}
	return took
}

// probesPerSecond is measured over a minute.
func (f *fleet) probesPerSecond() float64 {
	f.Helper()
	f.probes, f.busy = 0, 0
	f.pass(time.Minute)
	rate := float64(f.probes) / time.Minute.Seconds()
	if rate == 0 || rate > probeBudget {
		f.Fatalf("%v probes a second, want some and at most %d", rate, probeBudget)
	}
	return rate
}

// timeOfRelease takes the gate out of the spec, and waits for the last sync.
func (f *fleet) timeOfRelease() time.Duration {
	f.Helper()
	f.graph.Spec.Rings = slices.Clone(f.graph.Spec.Rings)
	f.graph.Spec.Rings[0].Before = nil
	f.graph.Generation++
	f.touch(&f.graph)
	return f.timeUntil("the release", time.Hour, func() bool { return slices.Min(f.synced) == addOns })
}

func TestAFleetAtAGateIsProbedWithinItsBudgetAndHealed(t *testing.T) {
	f := waitingFleet(t, 10, true)
	f.probesPerSecond()
	f.timeOfHeal(argoapi.Missing, healWithSign)
}

// BenchmarkHealBehind is in the fake clock's seconds, of which Argo CD takes one for each answer.
func BenchmarkHealBehind(b *testing.B) {
	f := waitingFleet(b, 10, true)
	b.ReportMetric(f.timeOfHeal(argoapi.Missing, healWithSign).Seconds(), "with-sign-s")
	b.ReportMetric(f.timeOfHeal(argoapi.Healthy, healWithNoSign).Seconds(), "no-sign-s")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkProbesAtAGate also releases the fleet, and one whose apps do not self-heal and so are never probed for that.
func BenchmarkProbesAtAGate(b *testing.B) {
	const clusters = 500
	f := waitingFleet(b, clusters, true)
	rate := f.probesPerSecond()
	b.ReportMetric(rate, "probes/s")
	b.ReportMetric(float64(len(f.apps))/rate/60, "minutes-for-all")
	b.ReportMetric(f.busy.Seconds()*1000/time.Minute.Seconds(), "cpu-ms/s")
	b.ReportMetric(f.timeOfHeal(argoapi.Missing, healWithSign).Seconds(), "heal-with-sign-s")
	probed, unprobed := f.timeOfRelease(), waitingFleet(b, clusters, false).timeOfRelease()
	b.ReportMetric(probed.Seconds(), "release-s")
	b.ReportMetric(unprobed.Seconds(), "release-unprobed-s")
	b.ReportMetric(0, "ns/op")
	// A sync must let a probe of its own app end.
	if probed > unprobed+tick {
		b.Errorf("the release takes %s beside probes, and %s with none", probed, unprobed)
	}
}
