package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/test/stack"
)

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
	w.stopController()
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

// crossChain bootstraps a chain in one way, and then updates it.
func crossChain(b *testing.B, release way, apps int) []stack.Crossing {
	w := newWorld(b, chain(apps)...)
	for _, a := range w.apps {
		a.readyAfter = "1s"
	}
	w.commit()
	update := release(w)
	w.awaitCurrent()
	if update != nil {
		time.Sleep(2 * time.Second)
		w.commit()
		update()
		w.awaitCurrent()
	}
	return w.observer.Crossings(w.edges, w.due)
}

// BenchmarkHandOff is the time from a workload being ready to the next being changed.
// The ways take turns, so that a slow minute favours none. A way's line covers its rounds so far.
func BenchmarkHandOff(b *testing.B) {
	const mostRounds = 3
	crossings := map[string][]stack.Crossing{}
	for round := 1; round <= mostRounds; round++ {
		for _, c := range []struct {
			name         string
			way          way
			apps, rounds int
		}{
			{"controller-steps", bySyncdag("controller"), 12, mostRounds}, {"RollingSync", byRollingSync, 12, mostRounds}, {"pod-steps", bySyncdag("pod"), 12, 1},
			{"app-of-apps", byAppOfApps, 12, 1}, {"argocd-cli", byArgoCDCLI, 12, 1}, {"pod-steps-stock-engine", byStockEngine, 4, 1},
		} {
			if round <= c.rounds {
				b.Run(fmt.Sprintf("%s/round-%d", c.name, round), func(b *testing.B) {
					crossings[c.name] = append(crossings[c.name], crossChain(b, c.way, c.apps)...)
					reportHandOffs(b, crossings[c.name])
				})
			}
		}
	}
}

func reportHandOffs(b *testing.B, crossings []stack.Crossing) {
	times := map[string][]time.Duration{}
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
}
