package e2e

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/test/stack"
)

var (
	seed            = flag.Uint64("seed", 1, "seed of the tests that draw their cases")
	chaosCrossings  = flag.Int("crossings", 100, "edge crossings that TestChaos judges in each step mode")
	chaosSlowEngine = flag.Bool("slow-engine", false, "run TestChaos with the engine's stock requeue time")
	drawnScripts    = flag.Int("scripts", 2, "drawn scripts of the simulation to run on the stack, from -seed on")
	chaosFaults     = flag.String("faults", "", "regexp that picks the faults of TestChaos")
)

// loggedInOutages is what the controller logged during each restart of the API server.
var loggedInOutages []string

// randomGraph declares apps that each depend on up to three earlier ones.
func randomGraph(random *rand.Rand, apps int) []string {
	declarations := make([]string, apps)
	for i := range declarations {
		var after []string
		// Drawing from earlier rows of four keeps the graph shallow.
		for _, earlier := range random.Perm(i / 4 * 4)[:min(3, i/4*4)] {
			after = append(after, fmt.Sprint("n", earlier))
		}
		declarations[i] = fmt.Sprintf("n%d:%s", i, strings.Join(after, ","))
	}
	return declarations
}

// operation is a sync as the API server showed it.
type operation struct {
	id, revision    string
	ours, succeeded bool
	began, ended    uint64
}

// ledger records every full sync of every app.
type ledger struct {
	mutex sync.Mutex
	apps  map[string][]operation
}

func (l *ledger) see(object client.Object, _ bool) {
	last := object.(*argoapi.Application).Status.OperationState
	if !last.Full() {
		return
	}
	order, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	history := l.apps[object.GetName()]
	if len(history) == 0 || history[len(history)-1].id != last.ID() {
		history = append(history, operation{id: last.ID(), revision: argoapi.Short(last.Revisions()), ours: last.Ours(), began: order})
	}
	if newest := &history[len(history)-1]; newest.ended == 0 && !last.InFlight() {
		newest.ended, newest.succeeded = order, last.Succeeded()
	}
	l.apps[object.GetName()] = history
}

// doubled finds syncs of ours that repeat a successful one although no dependency was synced in between.
func (l *ledger) doubled(w *world) (found []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, name := range w.names {
		history := l.apps[w.full(name)]
		for i := 1; i < len(history); i++ {
			first, second := history[i-1], history[i]
			if second.ours && first.succeeded && first.revision == second.revision && !slices.ContainsFunc(w.apps[name].after, func(dependency string) bool {
				return slices.ContainsFunc(l.apps[w.full(dependency)], func(theirs operation) bool { return theirs.ended > first.began && theirs.began < second.began })
			}) {
				found = append(found, fmt.Sprintf("%s at %s (%s, %s)", w.full(name), second.revision, first.id, second.id))
			}
		}
	}
	return found
}

// poke has Argo CD notice a commit, without waiting for it.
func (w *world) poke(name string) {
	go func() { _, _ = step.Direct(cluster.Client).Refresh(w.Context(), "argocd/"+w.full(name), false) }() // fails only when the test ends
	time.Sleep(30 * time.Millisecond)
}

// foreignSync syncs an app that depends on nothing, as a person might at any moment.
func (w *world) foreignSync(name string) {
	if live := w.live(name); !live.LastOperation().InFlight() {
		// Losing the lock to another sync is as good an outcome.
		_ = cluster.Client.Patch(context.Background(), live, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"resourceVersion":"`+live.ResourceVersion+
			`"},"operation":{"initiatedBy":{"username":"admin"},"sync":{"revision":"main"}},"status":{"operationState":null}}`)))
	}
}

func TestChaos(t *testing.T) {
	long(t)
	campaign(t, *seed, *chaosCrossings)
}

func campaign(t *testing.T, seed uint64, crossings int) {
	outwaitArgoCD(t) // an outage can leave an error on an app
	random := rand.New(rand.NewPCG(seed, 0))
	operations := &ledger{apps: map[string][]operation{}}
	go cluster.Watch(t.Context(), func() client.ObjectList { return &argoapi.ApplicationList{} }, operations.see)
	var worlds []*world
	for _, steps := range []string{"pod", "controller"} {
		w := newWorld(t, randomGraph(random, 16)...)
		w.start()
		w.manage("steps: " + steps)
		worlds = append(worlds, w)
	}
	runner, local := newPipeline(t, "runner", randomGraph(random, 8)), newPipeline(t, "local", randomGraph(random, 8))
	worlds = append(worlds, runner.world, local.world)
	pipelines := map[*world]*pipeline{runner.world: runner, local.world: local}
	if *chaosSlowEngine {
		worlds[0].must(cluster.RestartEngine(stack.EngineSettings{Env: []string{"DEFAULT_REQUEUE_TIME=10s"}}))
		t.Cleanup(func() { worlds[0].must(cluster.RestartEngine(stack.EngineSettings{})) })
	}
	change := func() {
		for _, w := range worlds {
			w.commit(slices.DeleteFunc(slices.Clone(w.names), func(name string) bool { return name != "n0" && random.IntN(8) == 0 })...)
			for _, i := range random.Perm(len(w.names)) {
				w.poke(w.names[i])
			}
		}
		runner.release()
		local.release()
	}
	restart := func(process *stack.Process) {
		process.Kill()
		time.Sleep(time.Duration(random.IntN(1500)) * time.Millisecond)
		worlds[0].must(process.Start())
	}
	faults := map[string]func(){
		"controller":    func() { worlds[0].must(cluster.RestartController()) },
		"step pods":     func() { cluster.Node.KillPods() },
		"local run":     local.kill,
		"Argo CD":       func() { restart(cluster.AppController) },
		"engine":        func() { restart(cluster.Engine) },
		"second commit": change,
		"foreign sync": func() {
			for _, w := range worlds {
				w.foreignSync(fmt.Sprint("n", random.IntN(4)))
			}
		},
		"API server": func() {
			before := len(cluster.Controller.Log())
			restart(cluster.APIServer)
			worlds[0].must(cluster.AwaitAPIServer())
			worlds[0].Cleanup(func() { worlds[0].must(stack.Poll(patience, cluster.TryNewApp)) })
			loggedInOutages = append(loggedInOutages, cluster.Controller.Log()[before:])
		},
	}
	picked := regexp.MustCompile(*chaosFaults)
	maps.DeleteFunc(faults, func(name string, _ func()) bool { return !picked.MatchString(name) })
	if len(faults) == 0 {
		t.Fatalf("-faults %q matches no fault", *chaosFaults)
	}
	// Programs that lose the API server may end, and a kubelet would start them again.
	defer cluster.ReviveUntilStopped()()
	var deck []string
	injected := map[string]int{}
	judged := func(w *world) int { return len(w.observer.Crossings(w.edges, w.due)) }
	var slowest time.Duration
	for round := 0; !t.Failed(); round++ {
		began := time.Now()
		for _, w := range worlds {
			if p := pipelines[w]; p != nil {
				p.await()
			} else {
				w.awaitReleased()
			}
			w.wantOrder()
			if doubled := operations.doubled(w); doubled != nil {
				t.Errorf("synced twice: %v", doubled)
			}
		}
		slowest = max(slowest, time.Since(began).Round(time.Second))
		if t.Failed() || min(judged(worlds[0]), judged(worlds[1])) >= crossings && len(injected) == len(faults) {
			t.Logf("seed %d, %d rounds: %d crossings with pod steps, %d with controller steps, %d with a runner and %d with local steps; slowest recovery %s; faults: %v",
				seed, round, judged(worlds[0]), judged(worlds[1]), judged(runner.world), judged(local.world), slowest, injected)
			return
		}
		change()
		for range 2 {
			if len(deck) == 0 {
				deck = slices.Sorted(maps.Keys(faults))
				random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
			}
			time.Sleep(time.Duration(random.IntN(3000)) * time.Millisecond)
			t.Logf("%s round %d: %s", time.Now().Format(time.TimeOnly), round, deck[0])
			faults[deck[0]]()
			injected[deck[0]]++
			deck = deck[1:]
		}
	}
}
