package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/test/stack"
)

var graphFiles = flag.String("graphs", "", `folder of JSON files, each {"apps": {name: [dependencies]}}, for BenchmarkBootstrap`)

// benchmarkGraphs returns the graphs of -graphs, or else a random one.
func benchmarkGraphs(b *testing.B) map[string][]string {
	if *graphFiles == "" {
		return map[string][]string{"random": randomGraph(rand.New(rand.NewPCG(1, 0)), 60)}
	}
	graphs := map[string][]string{}
	files, _ := filepath.Glob(filepath.Join(*graphFiles, "*.json")) // the pattern is valid
	for _, file := range files {
		var described struct{ Apps map[string][]string }
		content, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(content, &described)
		}
		if err != nil {
			b.Fatal(err)
		}
		names := slices.Sorted(maps.Keys(described.Apps))
		title := fmt.Sprintf("%d-apps", len(names))
		for i, name := range names {
			declaration := fmt.Sprintf("n%d:", i)
			for _, dependency := range described.Apps[name] {
				declaration += fmt.Sprintf("n%d,", slices.Index(names, dependency))
			}
			graphs[title] = append(graphs[title], declaration)
		}
	}
	return graphs
}

// span is the time from the first workload changing to the last being ready.
func (w *world) span() (first, last time.Time) {
	first = time.Now()
	for _, name := range w.names {
		rollout := w.observer.Last(w.full(name))
		if rollout.Changed.Time.Before(first) {
			first = rollout.Changed.Time
		}
		if rollout.Ready.Time.After(last) {
			last = rollout.Ready.Time
		}
	}
	return first, last
}

// reportOwnShare sums, along the chain of apps that ended last, the time from Argo CD reporting an app Ready to the
// next one's sync being asked for. The time in which Argo CD had a full queue is given apart.
func (w *world) reportOwnShare(b *testing.B, times *timeline) {
	ready := func(name string) moment { return times.first(w.full(name)).ready }
	w.eventually("Argo CD to report all apps Ready", func() bool {
		return !slices.ContainsFunc(w.names, func(name string) bool { return ready(name).IsZero() })
	})
	lastOf := func(names []string) string {
		return slices.MaxFunc(names, func(a, b string) int { return ready(a).Compare(ready(b).Time) })
	}
	var whole, full time.Duration
	for name := lastOf(w.names); len(w.apps[name].after) > 0; name = lastOf(w.apps[name].after) {
		from, to := ready(lastOf(w.apps[name].after)), times.first(w.full(name)).asked
		whole, full = whole+to.Sub(from.Time), full+to.full-from.full
	}
	b.ReportMetric((whole - full).Seconds(), "own-share-s")
	b.ReportMetric(full.Seconds(), "behind-argocd-s")
}

// BenchmarkBootstrap releases whole graphs whose apps take 2 to 8 s to turn ready.
func BenchmarkBootstrap(b *testing.B) {
	patience = 15 * time.Minute
	graphs := benchmarkGraphs(b)
	for _, title := range slices.Sorted(maps.Keys(graphs)) {
		for _, c := range []struct {
			name string
			way  way
		}{{"syncdag", byController}, {"RollingSync", byRollingSync}, {"no-order", byAutoSync}} {
			b.Run(title+"/"+c.name, func(b *testing.B) {
				w, random, seconds := newWorld(b, graphs[title]...), rand.New(rand.NewPCG(1, 1)), map[string]float64{}
				for _, name := range w.names {
					seconds[name] = 2 + 6*random.Float64()
					w.apps[name].readyAfter = fmt.Sprintf("%.3fs", seconds[name])
				}
				critical := 0.0
				for _, name := range w.order().LongestPath(func(name string) float64 { return seconds[name] }) {
					critical += seconds[name]
				}
				w.commit()
				began, reportCPU, times := time.Now(), measureCPU(b, len(w.names)), w.watchTimeline()
				c.way(w)
				w.awaitCurrent()
				reportCPU()
				if c.name == "syncdag" {
					w.reportOwnShare(b, times)
				}
				first, last := w.span()
				b.ReportMetric(last.Sub(began).Seconds(), "from-apply-s")
				b.ReportMetric(last.Sub(first).Seconds(), "from-first-sync-s")
				b.ReportMetric(critical, "critical-path-s")
				b.ReportMetric(float64(len(stack.OutOfOrder(w.observer.Crossings(w.edges, w.due)))), "out-of-order")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
