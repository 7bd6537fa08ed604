package e2e

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/graph"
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

// moment is a time, with how long Argo CD had had a full queue by then.
type moment struct {
	time.Time
	full time.Duration
}

// measureOrdering returns what reports, along the chain of apps that ended last, the time from Argo CD reporting
// an app Ready to the next one's sync being asked for. The time in which Argo CD had yet to pick up three
// earlier syncs, so that syncdag asked for no more, is given apart.
func (w *world) measureOrdering(b *testing.B) (report func()) {
	var mutex sync.Mutex
	var now moment
	asked, ready, queued := map[string]moment{}, map[string]moment{}, graph.Set{}
	go cluster.Watch(w.Context(), func() client.ObjectList { return &argocd.ApplicationList{} }, func(object client.Object, _ bool) {
		mutex.Lock()
		defer mutex.Unlock()
		if len(queued) >= 3 {
			now.full += time.Since(now.Time)
		}
		now.Time = time.Now()
		live := object.(*argocd.Application)
		if delete(queued, live.Name); live.LastOperation() == nil {
			return
		}
		if asked[live.Name] = cmp.Or(asked[live.Name], now); live.LastOperation().Pending() {
			queued[live.Name] = true
		} else if live.NotReady(argocd.Accept{}) == "" {
			ready[live.Name] = cmp.Or(ready[live.Name], now)
		}
	})
	lastOf := func(names []string) string {
		return slices.MaxFunc(names, func(a, b string) int { return ready[w.full(a)].Compare(ready[w.full(b)].Time) })
	}
	return func() {
		w.eventually("Argo CD to report all apps Ready", func() bool {
			mutex.Lock()
			defer mutex.Unlock()
			return !slices.ContainsFunc(w.names, func(name string) bool { return ready[w.full(name)].IsZero() })
		})
		mutex.Lock()
		defer mutex.Unlock()
		var whole, full time.Duration
		for name := lastOf(w.names); len(w.apps[name].after) > 0; name = lastOf(w.apps[name].after) {
			from, to := ready[w.full(lastOf(w.apps[name].after))], asked[w.full(name)]
			whole, full = whole+to.Sub(from.Time), full+to.full-from.full
		}
		b.ReportMetric((whole - full).Seconds(), "own-share-s")
		b.ReportMetric(full.Seconds(), "behind-argocd-s")
	}
}

// BenchmarkBootstrap releases whole graphs whose apps take 2 to 8 s to turn ready.
func BenchmarkBootstrap(b *testing.B) {
	patience = 15 * time.Minute
	graphs := benchmarkGraphs(b)
	for _, title := range slices.Sorted(maps.Keys(graphs)) {
		for _, c := range []struct {
			name string
			way  way
		}{{"syncdag", bySyncdag("controller")}, {"RollingSync", byRollingSync}, {"no-order", byAutoSync}} {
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
				began, reportCPU, reportOrdering := time.Now(), measureCPU(b, len(w.names)), w.measureOrdering(b)
				c.way(w)
				w.awaitCurrent()
				reportCPU()
				if c.name == "syncdag" {
					reportOrdering()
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
