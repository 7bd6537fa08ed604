package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// argoCDLoad is the work that Argo CD has done, by its own metrics.
type argoCDLoad struct{ gitRequests, comparisons float64 }

func (w *world) sumOfSeries(url, name string) (sum float64) {
	w.Helper()
	for line := range strings.Lines(w.get(url)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, name+"{") {
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			w.must(err)
			sum += value
		}
	}
	return sum
}

// loadAtRest waits until Argo CD has done nothing for a while.
func (w *world) loadAtRest() (last argoCDLoad) {
	for {
		load := argoCDLoad{
			gitRequests: w.sumOfSeries(cluster.RepoServerMetrics(), "argocd_git_request_total"),
			comparisons: w.sumOfSeries(cluster.AppControllerMetrics(), "argocd_app_reconcile_count"),
		}
		if load == last {
			return load
		}
		last = load
		time.Sleep(4 * time.Second)
	}
}

// webhook does what Argo CD's server does on a push: it asks for a refresh of each app in turn, and waits for none.
func (w *world) webhook() {
	w.Helper()
	refresh := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"normal"}}}`, v1alpha1.AnnotationRefresh))
	for _, name := range w.names {
		app := &argoapi.Application{}
		app.Namespace, app.Name = w.namespaceOf(name), w.full(name)
		w.must(cluster.Client.Patch(w.Context(), app, refresh))
	}
}

// thirtyInThreeWaves has the last of its names in the last wave.
func thirtyInThreeWaves(b *testing.B) *world {
	var names []string
	for i := range 30 {
		names = append(names, fmt.Sprintf("n%d", i))
	}
	w := newWorld(b, names...)
	for _, a := range w.apps {
		a.readyAfter = "5s"
	}
	w.inWaves(3)
	return w
}

// loadOfCommits makes one commit of each kind, reports what it has cost, and returns the sum.
func (w *world) loadOfCommits(b *testing.B, way string, await func()) (total argoCDLoad) {
	commits := []struct {
		kind string
		make func()
	}{
		{"readme", func() { w.write("README.md", "Thirty apps."); w.commitFiles() }},
		{"one", func() { w.commit(w.names[len(w.names)-1]) }},
		{"all", func() { w.commit() }},
	}
	// This also puts off Argo CD's periodic comparisons.
	w.webhook()
	start := w.loadAtRest()
	before := start
	for _, commit := range commits {
		commit.make()
		w.webhook()
		await()
		after := w.loadAtRest()
		b.Logf("%s, %s: %v requests to git, %v comparisons", way, commit.kind, after.gitRequests-before.gitRequests, after.comparisons-before.comparisons)
		before = after
	}
	return argoCDLoad{before.gitRequests - start.gitRequests, before.comparisons - start.comparisons}
}

// BenchmarkGuest counts what three commits cost Argo CD and git, for apps on auto-sync and for held ones.
func BenchmarkGuest(b *testing.B) {
	const limit = 1.5
	auto := thirtyInThreeWaves(b)
	for _, a := range auto.apps {
		a.policy = automated
	}
	auto.start()
	auto.awaitCurrent()
	theirs := auto.loadOfCommits(b, "auto", func() { auto.awaitCurrent() })
	auto.clean()

	held := thirtyInThreeWaves(b)
	held.bootstrap()
	held.automate()
	ours := held.loadOfCommits(b, "held", held.awaitReleased)
	held.wantOrder()

	git, comparisons := ours.gitRequests/theirs.gitRequests, ours.comparisons/theirs.comparisons
	b.ReportMetric(git, "git-ratio")
	b.ReportMetric(comparisons, "compared-ratio")
	b.ReportMetric(0, "ns/op")
	if isLight := git <= limit && comparisons <= limit; !isLight {
		b.Errorf("held apps cost %+v and auto-sync %+v; want at most %v times as much", ours, theirs, limit)
	}
}
