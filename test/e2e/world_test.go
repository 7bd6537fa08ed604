package e2e

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/test/stack"
)

// world is one test's own repository, namespace, project and apps. Tests use short
// names such as "a"; in the cluster each has the world's ID before it.
type world struct {
	testing.TB
	id       string
	repo     *stack.Repo
	observer *stack.Observer
	apps     map[string]*app
	names    []string
	edges    []stack.Edge

	tooLargeToClean bool
	// rootPolicy is the sync policy that adoptAll gives the root, if not the usual one.
	rootPolicy string

	mutex   sync.Mutex
	release int
	changes map[string][]int
}

// app is an Application with one Deployment of the same name.
type app struct {
	after       []string
	wave        string
	annotations string
	// policy and source are YAML; spec is further lines of the spec.
	policy, source, spec string
	// namespace is that of the Application, if not Argo CD's own.
	namespace  string
	readyAfter string
	fails      bool
	// deployment is further lines of the Deployment's spec.
	deployment string
}

// noRetries makes a failing sync fail at once, and not after minutes.
const noRetries = "{retry: {limit: 0}}"

var worlds atomic.Int32

// newWorld declares apps as "name" or "name:dependency,dependency".
func newWorld(tb testing.TB, declarations ...string) *world {
	tb.Helper()
	w := &world{TB: tb, id: fmt.Sprintf("w%d", worlds.Add(1)), apps: map[string]*app{}, changes: map[string][]int{}}
	var err error
	w.repo, err = cluster.NewRepo()
	w.must(err)
	w.observer = cluster.Observe(tb.Context(), nil)
	for _, declaration := range declarations {
		name, after, _ := strings.Cut(declaration, ":")
		w.apps[name], w.names = &app{after: strings.FieldsFunc(after, func(r rune) bool { return r == ',' })}, append(w.names, name)
		for _, dependency := range w.apps[name].after {
			w.expectOrder(dependency, name)
		}
	}
	w.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: @}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: @, namespace: argocd}
spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]}`)
	tb.Cleanup(w.clean)
	return w
}

func parallelWorld(t *testing.T, declarations ...string) *world {
	t.Helper()
	t.Parallel()
	return newWorld(t, declarations...)
}

// stopController stops the controller until the test ends. It is not for parallel tests.
func (w *world) stopController() {
	cluster.Controller.Stop()
	w.Cleanup(func() { w.must(cluster.Controller.Start()) })
}

func (w *world) clean() {
	if w.tooLargeToClean {
		return
	}
	if w.Failed() {
		state, _ := cluster.Run("", "syncdag", "graph", "--live", "-l", "world="+w.id)
		status, _ := cluster.Run("", "syncdag", "status", w.id)
		w.Logf("at the end:\n%s%s%s", w.describeRuns(), state, status)
	}
	_, _ = cluster.Run("", "kubectl", "delete", "appgraphs,applicationsets,applications", "--wait=false", "-l", "world="+w.id)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// expand turns "@" into the world's ID, so that "@-a" is the full name of app a.
func (w *world) expand(text string) string {
	return strings.NewReplacer("@latest", "@latest", "@", w.id, "$REPO", w.repo.URL).Replace(text)
}

func (w *world) full(name string) string { return w.id + "-" + name }

func (w *world) namespaceOf(name string) string {
	return cmp.Or(cmp.Or(w.apps[name], &app{}).namespace, "argocd")
}

// appID is an app's namespace/name.
func (w *world) appID(name string) string { return argoapi.ID(w.namespaceOf(name), w.full(name)) }

func (w *world) apply(manifests string) {
	w.Helper()
	w.must(cluster.Apply(w.expand(manifests)))
}

func (w *world) write(path, content string) {
	w.Helper()
	// Argo CD and kubectl take a file that starts with a brace for JSON.
	if strings.HasPrefix(content, "{api") {
		content = "---\n" + content
	}
	w.must(w.repo.Write(path, w.expand(content)))
}

func (w *world) expectOrder(from, to string) {
	w.edges = append(w.edges, stack.Edge{From: w.full(from), To: w.full(to)})
}

// inWaves deals the apps out over the waves in turn.
func (w *world) inWaves(waves int) {
	for i, name := range w.names {
		w.apps[name].wave = fmt.Sprint(i % waves)
		for earlier := i%waves - 1; earlier >= 0 && earlier < len(w.names); earlier += waves {
			w.expectOrder(w.names[earlier], name)
		}
	}
}

func (w *world) orAll(names []string) []string {
	if names == nil {
		return w.names
	}
	return names
}

// commit gives the named apps, or all, a new release, and returns the commit. Argo CD is not told.
func (w *world) commit(names ...string) string {
	w.Helper()
	w.mutex.Lock()
	w.release++
	for _, name := range w.orAll(names) {
		a := w.apps[name]
		w.changes[w.full(name)] = append(w.changes[w.full(name)], w.release)
		w.write(name+"/deployment.yaml", deployment(w.full(name), w.release, a))
	}
	w.mutex.Unlock()
	return w.commitFiles()
}

func deployment(name string, release int, a *app) string {
	readyAfter, _ := time.ParseDuration(cmp.Or(a.readyAfter, "300ms")) // tests give valid ones
	return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata:
  name: %[1]s
  annotations: {%[2]s: "%[3]d", %[4]s: %[5]q, %[6]s: "%[7]t"}
spec:
  minReadySeconds: %[9]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s, release: "%[3]d"}}
    spec: {terminationGracePeriodSeconds: 0, containers: [{name: main, image: %[10]q}]}
  %[8]s
`, name, stack.Release, release, stack.ReadyAfter, readyAfter, stack.Fails, a.fails, a.deployment, int(readyAfter.Seconds()), stack.WorkloadImage)
}

func (w *world) commitFiles() string {
	w.Helper()
	commit, err := w.repo.Commit()
	w.must(err)
	return commit
}

// hook gives an app a Job that runs in a phase of each sync.
func (w *world) hook(name, phase, takes string, fails bool) {
	w.write(name+"/hook.yaml", fmt.Sprintf(`apiVersion: batch/v1
kind: Job
metadata:
  name: @-%s-migrate
  annotations: {argocd.argoproj.io/hook: %s, %s: %s, %s: "%t"}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: job}]}}}`, name, phase, stack.ReadyAfter, takes, stack.Fails, fails))
}

func (w *world) manifest(name string) string {
	a := w.apps[name]
	annotations := []string{a.annotations}
	if len(a.after) > 0 {
		annotations = append(annotations, `argocd.argoproj.io/depends-on: "@-`+strings.Join(a.after, ", @-")+`"`)
	}
	if a.wave != "" {
		annotations = append(annotations, `argocd.argoproj.io/sync-wave: "`+a.wave+`"`)
	}
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: @-%s, namespace: %s, labels: {world: @}, annotations: {%s}}
spec:
  project: @
  %s
  destination: {server: "https://kubernetes.default.svc", namespace: @}
  syncPolicy: %s
  %s
`, name, w.namespaceOf(name), strings.Join(slices.DeleteFunc(annotations, func(s string) bool { return s == "" }), ", "),
		cmp.Or(a.source, `source: {repoURL: "$REPO", targetRevision: main, path: "`+name+`"}`), cmp.Or(a.policy, noRetries), a.spec)
}

// create applies the named Applications, or all.
func (w *world) create(names ...string) {
	w.Helper()
	var manifests []string
	for _, name := range w.orAll(names) {
		manifests = append(manifests, w.manifest(name))
	}
	w.apply(strings.Join(manifests, "---\n"))
}

// start commits and creates all the apps.
func (w *world) start() string {
	w.Helper()
	defer w.create()
	return w.commit()
}

func (w *world) live(name string) *argoapi.Application {
	w.Helper()
	live := &argoapi.Application{}
	w.must(stack.Poll(30*time.Second, func() error {
		return cluster.Client.Get(context.Background(), step.Key(w.appID(name)), live)
	}))
	return live
}

func (w *world) patch(name, patch string) {
	w.Helper()
	w.must(cluster.Client.Patch(w.Context(), w.live(name), client.RawPatch(types.MergePatchType, []byte(w.expand(patch)))))
}

// notice has Argo CD see the newest commit for the apps, in turn, as a webhook or its polling would.
func (w *world) notice(names ...string) {
	w.Helper()
	for _, name := range w.orAll(names) {
		ctx, cancel := context.WithTimeout(w.Context(), patience)
		_, err := step.Direct(cluster.Client).Refresh(ctx, w.appID(name), false)
		cancel()
		w.must(err)
	}
}

// syncByHand syncs as Argo CD's API server does for a person, and waits for the operation. sync is JSON.
func (w *world) syncByHand(name, sync string) {
	w.Helper()
	w.eventually("any probe to end", func() bool { return w.live(name).LastProbe() == nil || !w.live(name).IsOperating() })
	w.patch(name, `{"operation":{"initiatedBy":{"username":"admin"},"sync":`+sync+`},"status":{"operationState":null}}`)
	w.eventually("the sync by hand to end", func() bool {
		w.notice(name)
		return !w.live(name).IsOperating()
	})
}

// syncs counts an app's successful full syncs.
func (w *world) syncs(name string) int {
	w.Helper()
	return int(w.live(name).Deployments())
}

// due is the release that a workload has in the commit of a given one.
func (w *world) due(name string, release int) (due int) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, changed := range w.changes[name] {
		if changed <= release {
			due = changed
		}
	}
	return due
}
