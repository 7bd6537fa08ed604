package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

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
