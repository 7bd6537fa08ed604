package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// BenchmarkFleet releases five add-ons of uneven speed on twelve clusters in three rings, and then has RollingSync do the same.
// That keeps the same order with a step for each ring and each level of the graph.
func BenchmarkFleet(b *testing.B) {
	patience = 15 * time.Minute
	const criticalPath = 3 * 40 * time.Second
	rings := []string{"canary", "staging", "prod"}
	newContender := func(b *testing.B) *fleetWorld {
		b.Helper()
		clusters := []string{"c1:canary"}
		for i := 2; i <= 12; i++ {
			clusters = append(clusters, fmt.Sprintf("c%d:%s", i, rings[min(i/5+1, 2)]))
		}
		return newFleet(b, []string{"a", "b:a", "c", "d:c", "e:b,d"}, clusters...)
	}
	measure := func(f *fleetWorld) time.Duration {
		for addOn, takes := range map[string]string{"a": "30s", "b": "5s", "c": "5s", "d": "30s", "e": "5s"} {
			f.apps[addOn].readyAfter = takes
		}
		time.Sleep(quiet)
		f.ship()
		f.awaitAt(2)
		f.wantBefore(2, f.on("c1"), f.on("c2", "c3", "c4"))
		f.wantBefore(2, f.on("c2", "c3", "c4"), f.on("c5", "c12"))
		first, last := time.Now(), time.Time{}
		for _, name := range f.on() {
			rollout := f.rollout(name, 2)
			first = model.Earliest(first, rollout.Changed.Time)
			if rollout.Ready.Time.After(last) {
				last = rollout.Ready.Time
			}
		}
		return last.Sub(first)
	}
	var ours time.Duration
	b.Run("rings", func(b *testing.B) {
		f := newContender(b)
		f.adoptFleet(ring(rings[0]) + "," + ring(rings[1]) + "," + ring(rings[2]))
		ours = measure(f)
		b.ReportMetric(ours.Seconds(), "s")
		b.ReportMetric(ours.Seconds()/criticalPath.Seconds(), "×critical-path")
	})
	b.Run("RollingSync", func(b *testing.B) {
		f := newContender(b)
		f.ship()
		f.applyRollingSet(rings, []string{"a, c", "b, d", "e"})
		f.awaitAt(1)
		theirs := measure(f)
		b.ReportMetric(theirs.Seconds(), "s")
		b.ReportMetric(ours.Seconds()/theirs.Seconds(), "rings/RollingSync")
	})
}

func (f *fleetWorld) applyRollingSet(rings, levels []string) {
	var steps []string
	for _, ring := range rings {
		for _, level := range levels {
			steps = append(steps, fmt.Sprintf("{matchExpressions: [{key: ring, operator: In, values: [%s]}, {key: addon, operator: In, values: [%s]}]}", ring, level))
		}
	}
	f.apply(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @, namespace: argocd, labels: {world: @}}
spec:
  generators: [{matrix: {generators: [{clusters: {selector: {matchLabels: {world: @}}}}, {list: {elements: [{addon: ` + strings.Join(f.addOns, "}, {addon: ") + `}]}}]}}]
  strategy: {type: RollingSync, rollingSync: {steps: [` + strings.Join(steps, ", ") + `]}}
  syncPolicy: {preserveResourcesOnDeletion: true}
  template:
    metadata: {name: "@-{{addon}}-{{metadata.labels.short}}", labels: {world: @, ring: "{{metadata.labels.ring}}", addon: "{{addon}}"}}
    spec:
      project: @
      source: {repoURL: "$REPO", targetRevision: main, path: "{{addon}}", kustomize: {nameSuffix: "-{{metadata.labels.short}}"}}
      destination: {name: "{{name}}", namespace: "{{name}}"}
      syncPolicy: {syncOptions: [Validate=false]}`)
}

// BenchmarkFleetRollback times a canary that has been Degraded for its grace until its rollback is asked for. The probe in between tells a bad release from a lost cluster.
func BenchmarkFleetRollback(b *testing.B) {
	const rounds, grace = 5, 2 * time.Second
	f := newFleet(b, []string{"a"}, "c1:canary", "c2:prod")
	f.adoptFleet(ring("canary", `"onFailure":"RollBackRing"`)+","+ring("prod"), fmt.Sprintf(`"grace":%q`, grace))
	var total, probing time.Duration
	for range rounds {
		times := f.watchRollback("a-c1")
		f.apps["a"].fails = true
		f.ship()
		f.eventually("the rollback", func() bool { return f.record("a-c1").Rollback == v1alpha1.RollbackSucceeded })
		seen := <-times
		total += seen.rollbackAsked.Sub(seen.degraded) - grace
		probing += seen.probeEnded.Sub(seen.probeAsked)
		f.apps["a"].fails = false
		f.ship()
		f.syncdag("resume @ --app @-a-c1", 0)
		f.awaitAt(f.release)
		f.awaitReady("@")
	}
	b.ReportMetric(probing.Seconds()*1000/rounds, "probe-ms")
	b.ReportMetric((total-probing).Seconds()*1000/rounds, "beyond-probe-ms")
	b.ReportMetric(0, "ns/op")
}

// rollbackTimes are when Argo CD first showed each thing.
type rollbackTimes struct{ degraded, probeAsked, probeEnded, rollbackAsked time.Time }

func (f *fleetWorld) watchRollback(name string) <-chan rollbackTimes {
	result := make(chan rollbackTimes, 1)
	var seen rollbackTimes
	go cluster.Watch(f.Context(), func() client.ObjectList { return &argoapi.ApplicationList{} }, func(object client.Object, _ bool) {
		app, now := object.(*argoapi.Application), time.Now()
		switch operation := app.NewestOperation(); {
		case app.Name != f.full(name) || !seen.rollbackAsked.IsZero():
		case app.Status.Health.Status != argoapi.Degraded:
		case seen.degraded.IsZero():
			seen.degraded = now
		case operation.IsProbe() && operation.InFlight():
			seen.probeAsked = cmp.Or(seen.probeAsked, now)
		case operation.IsProbe():
			seen.probeEnded = cmp.Or(seen.probeEnded, now)
		case operation.Rollback():
			seen.rollbackAsked = now
			result <- seen
		}
	})
	return result
}
