package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/test/browser"
	"github.com/syncdag/syncdag/test/stack"
	"github.com/syncdag/syncdag/test/view"
)

// storeSample writes an AppGraph with its status into the world's namespace, at which neither controller looks.
func (w *world) storeSample(sample *view.Sample) {
	for _, app := range sample.Apps {
		app.Spec.Project = w.id
		w.must(cluster.Client.Create(w.Context(), app.DeepCopy()))
	}
	stored := sample.AppGraph.DeepCopy()
	stored.Status = v1alpha1.AppGraphStatus{}
	w.must(cluster.Client.Create(w.Context(), stored))
	sample.AppGraph.ObjectMeta, sample.AppGraph.Status.ObservedGeneration = stored.ObjectMeta, stored.Generation
	w.storeStatus(sample.AppGraph)
}

func (w *world) storeStatus(appGraph *v1alpha1.AppGraph) {
	stored := appGraph.DeepCopy()
	status, statusPages := pages.Split(stored, stored.Status)
	for i := range statusPages {
		w.must(cluster.Client.Create(w.Context(), &statusPages[i]))
	}
	stored.Status = status
	w.must(cluster.Client.Status().Update(w.Context(), stored))
	appGraph.ResourceVersion = stored.ResourceVersion
}

// painted waits until the page has painted a text.
func painted(page *browser.Page, text string) {
	page.Eval(fmt.Sprintf(`(async () => {
  const frame = () => new Promise(requestAnimationFrame);
  while (!document.querySelector("div > div")?.shadowRoot.querySelector("header")?.textContent.includes(%q)) await frame();
  await frame();
})()`, text), nil)
}

// BenchmarkView is the time from opening a new dashboard to its first paint, and from a write of the status until that shows.
func BenchmarkView(b *testing.B) {
	for _, size := range []struct {
		name   string
		sample func(namespace string) *view.Sample
	}{{"200", view.Platform}, {"15000", view.Fleet}} {
		b.Run(size.name, func(b *testing.B) {
			page, w := browser.Open(b, "about:blank"), newWorld(b)
			sample := size.sample(w.id)
			w.storeSample(sample)
			address, _ := w.dashboard("-n @")
			began := time.Now()
			page.Go(address)
			painted(page, "the newest release is 8")
			b.ReportMetric(time.Since(began).Seconds(), "first-paint-s")
			var delays []time.Duration
			for status := &sample.AppGraph.Status; len(delays) < 5; time.Sleep(time.Second) {
				status.LastRelease++
				status.Apps[len(delays)].Release = status.LastRelease
				w.storeStatus(sample.AppGraph)
				began = time.Now()
				painted(page, fmt.Sprint("the newest release is ", status.LastRelease))
				delays = append(delays, time.Since(began))
			}
			b.ReportMetric(slices.Max(delays).Seconds(), "slowest-change-s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkViewsOfDashboards is the processor time that ten open dashboards cost while nothing changes.
func BenchmarkViewsOfDashboards(b *testing.B) {
	const span = 20 * time.Second
	page, w := browser.Open(b, "about:blank"), newWorld(b, "a", "b:a")
	w.bootstrap()
	measure := func(views string) {
		time.Sleep(quiet)
		controller, apiServer := []*stack.Process{cluster.Controller}, []*stack.Process{cluster.APIServer}
		ours, theirs := cpuMilliseconds(b, controller), cpuMilliseconds(b, apiServer)
		time.Sleep(span)
		b.ReportMetric((cpuMilliseconds(b, controller)-ours)/span.Seconds(), views+"-controller-ms/s")
		b.ReportMetric((cpuMilliseconds(b, apiServer)-theirs)/span.Seconds(), views+"-apiserver-ms/s")
	}
	measure("none")
	// Once a page has been opened, a dashboard follows its AppGraph for as long as it runs.
	for range 10 {
		address, _ := w.dashboard("@")
		page.Go(address)
		page.Wait("2/2 released")
	}
	measure("ten")
	b.ReportMetric(0, "ns/op")
}
