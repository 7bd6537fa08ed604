package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// createAll is much faster than kubectl. After thousands of apps the stack is
// of no use to another benchmark, so `make bench` starts one for each.
func (w *world) createAll(count int, manifest func(i int) string) {
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error {
			object := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(w.expand(manifest(i))), object); err != nil {
				return err
			}
			return cluster.Client.Create(w.Context(), object)
		})
	}
	w.must(group.Wait())
	w.tooLargeToClean = count >= 1000
}

// tangle has no join that all apps pass. Each depends on up to two of the hundred before it, and the first six make a chain.
func tangle(size int) []string {
	random, declarations := rand.New(rand.NewPCG(1, 0)), chain(6)
	for i := len(declarations); i < size; i++ {
		first, second := max(i-1-random.IntN(100), 0), max(i-1-random.IntN(100), 0)
		after := slices.Compact([]string{fmt.Sprint("n", first), fmt.Sprint("n", second)})
		declarations = append(declarations, fmt.Sprintf("n%d:%s", i, strings.Join(after, ",")))
	}
	return declarations
}

// BenchmarkScale releases a random graph, and then one changed app that has five ancestors.
func BenchmarkScale(b *testing.B) {
	patience = 30 * time.Minute
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size, "-apps"), func(b *testing.B) {
			w := newWorld(b, tangle(size)...)
			w.commit()
			w.createAll(size, func(i int) string { return w.manifest(w.names[i]) })
			for _, name := range w.names {
				w.eventually("Argo CD to compare "+name, func() bool { return w.live(name).StatusIsCurrent() })
			}
			began, reportCPU := time.Now(), measureCPU(b, size)
			w.manage()
			w.awaitCurrent()
			b.ReportMetric(time.Since(began).Seconds()*1000/float64(size), "ms/app")
			reportCPU()
			w.awaitReleased()
			w.wantOrder()
			status, err := json.Marshal(w.appGraph("@").Status)
			w.must(err)
			b.ReportMetric(float64(len(status))/1024, "status-KiB")
			w.manage("resync: Never")
			w.awaitReady("@")
			whole, own := w.noticeToSync("n5")
			b.ReportMetric(whole, "notice-to-sync-ms")
			b.ReportMetric(own, "refreshed-to-sync-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// noticeToSync is the median time from Argo CD reporting a new commit of one app to our operation being written,
// and the part of that which follows the last of the refreshes that we ask for.
func (w *world) noticeToSync(name string) (whole, own float64) {
	var mutex sync.Mutex
	var refreshed time.Time
	var wholes, owns []time.Duration
	noticed, refreshing, started := map[string]time.Time{}, map[string]bool{}, graph.SetOf(w.live(name).LastOperation().Revisions()...)
	go cluster.Watch(w.Context(), func() client.ObjectList { return &argoapi.ApplicationList{} }, func(object client.Object, _ bool) {
		mutex.Lock()
		defer mutex.Unlock()
		live := object.(*argoapi.Application)
		if refreshing[live.Name] && !live.RefreshPending() {
			refreshed = time.Now()
		}
		if refreshing[live.Name] = live.RefreshPending(); live.Name != w.full(name) {
			return
		}
		noticed[live.Status.Sync.Revision] = cmp.Or(noticed[live.Status.Sync.Revision], time.Now())
		if commit := live.LastOperation().Revisions()[0]; !started[commit] {
			started[commit], wholes, owns = true, append(wholes, time.Since(noticed[commit])), append(owns, time.Since(refreshed))
		}
	})
	for range 9 {
		time.Sleep(4 * time.Second)
		w.commit(name)
		w.notice(name)
		w.awaitCurrent(name)
	}
	mutex.Lock()
	defer mutex.Unlock()
	return median(wholes), median(owns)
}

// realisticApp is about 15 KB: inline Helm values, 30 resources, a finished operation and a history.
func realisticApp(i int) string {
	source := fmt.Sprintf(`{repoURL: "$REPO", path: app-%d, helm: {values: %q}}`, i, strings.Repeat(fmt.Sprintf("setting%d: a value of some length\n", i), 25))
	destination := `{server: "https://kubernetes.default.svc", namespace: @}`
	var resources, results, history []string
	for n := range 30 {
		resource := fmt.Sprintf("group: apps, version: v1, kind: Deployment, namespace: @, name: resource-%d-%d, status: Synced", i, n)
		resources, results = append(resources, "{"+resource+", health: {status: Healthy}}"), append(results, "{"+resource+", message: deployment.apps/resource configured}")
	}
	revision := strings.Repeat("a", 40)
	for n := range 3 {
		history = append(history, fmt.Sprintf(`{id: %d, revision: %s, deployedAt: "2026-01-01T00:00:00Z", source: %s}`, n, revision, source))
	}
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: @-app-%d, namespace: argocd, labels: {world: @, part: p%d}, annotations: {argocd.argoproj.io/sync-wave: "%d"}}
spec: {project: @, source: %s, destination: %s}
status:
  controllerNamespace: argocd
  health: {status: Healthy}
  sync: {status: Synced, revision: %s, comparedTo: {source: %[4]s, destination: %[5]s}}
  resources: [%[7]s]
  history: [%s]
  operationState: {phase: Succeeded, startedAt: "2026-01-01T00:00:00Z", operation: {sync: {revision: %[6]s}}, syncResult: {revision: %[6]s, source: %[4]s, resources: [%[9]s]}}
`, i, i%5, i/500, source, destination, revision, strings.Join(resources, ", "), strings.Join(history, ", "), strings.Join(results, ", "))
}

// BenchmarkMemory stops Argo CD, which cannot serve 5,000 apps on a small machine, and writes their status itself.
func BenchmarkMemory(b *testing.B) {
	patience = 15 * time.Minute
	w := newWorld(b)
	cluster.AppController.Kill()
	cluster.Controller.Stop()
	w.createAll(5000, realisticApp)
	for part := range 5 {
		w.apply(fmt.Sprintf("{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @-%d, labels: {world: @}}, spec: {selector: {matchLabels: {part: p%[1]d}}}}", part))
	}
	w.must(cluster.Controller.Start())
	for part := range 5 {
		w.awaitReady(fmt.Sprint("@-", part))
	}
	// The lease is renewed with PUT, which nothing else uses while no run is under way.
	writes := func() (count float64) {
		for line := range strings.Lines(w.get("http://" + cluster.MetricsAddress + "/metrics")) {
			if strings.HasPrefix(line, "rest_client_requests_total") && !strings.Contains(line, `"GET"`) && !strings.Contains(line, `"PUT"`) {
				value, _ := strconv.ParseFloat(strings.Fields(line)[1], 64)
				count += value
			}
		}
		return count
	}
	time.Sleep(5 * time.Second)
	before := writes()
	time.Sleep(15 * time.Second)
	b.ReportMetric(writes()-before, "idle-writes")
	b.ReportMetric(before, "start-up-writes")
	b.ReportMetric(memoryMegabytes(b, cluster.Controller, "VmHWM"), "peak-MB")
	b.ReportMetric(memoryMegabytes(b, cluster.Controller, "VmRSS"), "idle-MB")
	b.ReportMetric(0, "ns/op")
}
