package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"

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

func byController(w *world) func() {
	w.create()
	w.manage()
	return func() { w.notice() }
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

// byRun has `syncdag run` release the apps, with the executor in a pod or in that command.
func byRun(steps string) way {
	return func(w *world) func() {
		w.create()
		release := func() { w.run("--steps "+steps, 0) }
		release()
		return release
	}
}

// throughGates has the engine run a gate after each app, one that needs no pod and passes at once.
func throughGates(w *world) func() {
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [{name: pass, suspend: {duration: "0"}}]}}`)
	w.create()
	w.manage("after: [{workflowTemplate: @, template: pass}]")
	return func() { w.notice() }
}

// byBareLoop is the floor. It syncs each app the moment that Argo CD shows the one before synced and healthy, and checks nothing else.
func byBareLoop(w *world) func() {
	w.create()
	release := func() {
		w.notice()
		w.syncInBareLoop()
	}
	release()
	return release
}

func (w *world) syncInBareLoop() {
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	commit, next := w.live(w.names[0]).Revisions()[0], 0
	patch := client.RawPatch(types.MergePatchType, []byte(`{"operation":{"sync":{"revision":"`+commit+`"}},"status":{"operationState":null}}`))
	syncNext := func() {
		app := &argoapi.Application{}
		app.Namespace, app.Name = "argocd", w.full(w.names[next])
		next++
		w.must(cluster.Client.Patch(ctx, app, patch))
	}
	syncNext()
	cluster.Watch(ctx, func() client.ObjectList { return &argoapi.ApplicationList{} }, func(object client.Object, _ bool) {
		app := object.(*argoapi.Application)
		switch {
		case app.Name != w.full(w.names[next-1]) || !syncedAndHealthy(app):
		case next == len(w.names):
			cancel()
		default:
			syncNext()
		}
	})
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

func syncedAndHealthy(app *argoapi.Application) bool {
	return app.Status.Sync.Status == argoapi.Synced && app.Status.Health.Status == argoapi.Healthy
}

// handOffs are what has been measured of one way.
type handOffs struct {
	crossings []stack.Crossing
	reactions []time.Duration
}

// crossChain bootstraps a chain in one way, and then updates it.
func crossChain(b *testing.B, release way, apps int) handOffs {
	var w *world
	// Pods that were left would fill a real node, and slow the ways that come later. This runs once the apps are gone.
	b.Cleanup(func() {
		w.kubectl("-n @ delete deployments --all")
		w.eventually("the pods to go", func() bool { return w.kubectl("-n @ get pods -o name") == "" })
	})
	w = newWorld(b, chain(apps)...)
	for _, a := range w.apps {
		a.readyAfter = "1s"
	}
	w.commit()
	times := w.watchTimeline()
	update := release(w)
	w.awaitCurrent()
	if update != nil {
		time.Sleep(2 * time.Second)
		w.commit()
		update()
		w.awaitCurrent()
	}
	measured := handOffs{crossings: w.observer.Crossings(w.edges, w.due)}
	for _, edge := range w.edges {
		measured.reactions = append(measured.reactions, times.reactions(edge.From, edge.To)...)
	}
	return measured
}

// BenchmarkHandOff is the time from a workload being ready to the next being changed. A way's line covers its rounds so far.
// The stack slows as it is used, so the ways take turns, and each round goes through them in the other direction.
func BenchmarkHandOff(b *testing.B) {
	type contender struct {
		name string
		way  way
		apps int
	}
	measured := map[string]handOffs{}
	measure := func(c contender, round int) {
		b.Run(fmt.Sprintf("%s/round-%d", c.name, round), func(b *testing.B) {
			earlier, now := measured[c.name], crossChain(b, c.way, c.apps)
			measured[c.name] = handOffs{append(earlier.crossings, now.crossings...), append(earlier.reactions, now.reactions...)}
			measured[c.name].report(b)
		})
	}
	const rounds = 4
	compared := []contender{
		{"floor", byBareLoop, 12}, {"controller", byController, 12}, {"runner", byRun("runner"), 12},
		{"local", byRun("local"), 12}, {"RollingSync", byRollingSync, 12},
	}
	for round := 1; round <= rounds; round++ {
		for _, c := range compared {
			measure(c, round)
		}
		slices.Reverse(compared)
	}
	for _, c := range []contender{
		{"pod", byRun("pod"), 4}, {"gate", throughGates, 4}, {"app-of-apps", byAppOfApps, 12}, {"argocd-cli", byArgoCDCLI, 12},
	} {
		measure(c, 1)
	}
}

func (h handOffs) report(b *testing.B) {
	times := map[string][]time.Duration{}
	for _, crossing := range h.crossings {
		if phase := map[bool]string{true: "bootstrap-ms", false: "update-ms"}[crossing.Release == 1]; crossing.InOrder {
			times[phase] = append(times[phase], crossing.HandOff)
		}
	}
	for phase, values := range times {
		b.ReportMetric(median(values), phase)
	}
	if len(h.reactions) > 0 {
		b.ReportMetric(median(h.reactions), "own-share-ms")
	}
	b.ReportMetric(float64(len(stack.OutOfOrder(h.crossings))), "out-of-order")
	b.ReportMetric(0, "ns/op")
}
