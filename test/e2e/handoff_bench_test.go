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

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/test/stack"
)

var graphFiles = flag.String("graphs", "", `folder of JSON files, each {"apps": {name: [dependencies]}}, for BenchmarkBootstrap`)

func median(values []time.Duration) float64 {
	slices.Sort(values)
	return float64(values[len(values)/2].Microseconds()) / 1000
}

func chain(length int) []string {
	declarations := []string{"n0"}
	for i := 1; i < length; i++ {
		declarations = append(declarations, fmt.Sprintf("n%d:n%d", i, i-1))
	}
	return declarations
}

// order returns a world's dependencies as a graph of short names.
func (w *world) order() *graph.Graph[bool] {
	g := graph.New[bool]()
	for _, name := range w.names {
		g.Add(name)
		for _, dependency := range w.apps[name].after {
			g.Connect(dependency, name, true)
		}
	}
	return g
}

// A way bootstraps a world whose files are committed, and returns what releases a later commit.
type way func(w *world) (update func())

func bySyncdag(steps string) way {
	return func(w *world) func() {
		w.create()
		w.manage("steps: " + steps)
		return func() { w.notice() }
	}
}

func byRollingSync(w *world) func() {
	w.rollingSet(w.order().Levels()...)
	return func() { w.notice() }
}

// byAutoSync keeps no order. It shows what Argo CD alone needs on this machine.
func byAutoSync(w *world) func() {
	for _, a := range w.apps {
		a.policy = automated
	}
	w.create()
	return func() { w.notice() }
}

func byStockEngine(w *world) func() {
	cluster.Controller.Stop()
	w.Cleanup(func() { w.must(cluster.Controller.Start()) })
	w.create()
	w.submit(w.syncdag("generate --live -l world=@", 0))
	return nil
}

func byAppOfApps(w *world) func() {
	w.withSettings("data:\n  " + applicationHealth)
	for i, name := range w.names {
		w.apps[name].wave, w.apps[name].policy = fmt.Sprint(i), automated
		w.write("root/"+name+".yaml", w.manifest(name))
	}
	w.commitFiles()
	w.apps["root"] = &app{policy: automated}
	w.create("root")
	return func() { w.notice() }
}

func byArgoCDCLI(w *world) func() {
	address, token := w.logIn()
	w.create()
	release := func() {
		for _, name := range w.names {
			for _, verb := range []string{"sync", "wait"} {
				w.tool("argocd", "app", verb, w.full(name), "--server", address, "--plaintext", "--auth-token", token, "--timeout", "60")
			}
		}
	}
	release()
	return release
}

// BenchmarkHandOff is the time from a workload being ready to the next being changed.
func BenchmarkHandOff(b *testing.B) {
	for _, c := range []struct {
		name string
		way  way
		apps int
	}{
		{"controller-steps", bySyncdag("controller"), 12}, {"RollingSync", byRollingSync, 12}, {"pod-steps", bySyncdag("pod"), 12},
		{"app-of-apps", byAppOfApps, 12}, {"argocd-cli", byArgoCDCLI, 12}, {"pod-steps-stock-engine", byStockEngine, 4},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := newWorld(b, chain(c.apps)...)
			for _, a := range w.apps {
				a.readyAfter = "1s"
			}
			w.commit()
			update := c.way(w)
			w.awaitCurrent()
			if update != nil {
				time.Sleep(2 * time.Second)
				w.commit()
				update()
				w.awaitCurrent()
			}
			times, crossings := map[string][]time.Duration{}, w.observer.Crossings(w.edges, w.due)
			for _, crossing := range crossings {
				if phase := map[bool]string{true: "bootstrap-ms", false: "update-ms"}[crossing.Release == 1]; crossing.InOrder {
					times[phase] = append(times[phase], crossing.HandOff)
				}
			}
			for phase, values := range times {
				b.ReportMetric(median(values), phase)
			}
			b.ReportMetric(float64(len(stack.OutOfOrder(crossings))), "out-of-order")
			b.ReportMetric(0, "ns/op")
		})
	}
}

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
				began, reportCPU := time.Now(), measureCPU(b, len(w.names))
				c.way(w)
				w.awaitCurrent()
				reportCPU()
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
