package view

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/live"
	"github.com/syncdag/syncdag/test/browser"
)

const namespace = v1alpha1.DefaultArgoCDNamespace

func TestANewerReleaseDoesNotReplaceTheOneThatIsBeingReviewed(t *testing.T) {
	h := open(t, Shop(namespace))
	h.Wait("2/5 released", "Needs approval: release 8", "Waiting, has release 7")
	h.Screenshot("shop")
	h.Click("production")
	h.Wait("Add a wish list", "approved by admin (proven): CHG-7", "--release 8")
	h.Screenshot("shop-review")
	h.Type("Reason", "CHG")
	h.change(func() { h.sample.ask("production", 8, 9) })
	h.Wait("Needs approval: release 9", "at the gate now")
	h.WaitGone("--release 9")
	h.Press("-8")
	h.Click("Approve")
	h.wantActions("argocd/production, release 8, reject false: CHG-8")

	h.change(func() { h.sample.ask("production", 9) })
	h.Wait("Release 8 is no longer on offer")
	h.WaitGone("Approve release")
	h.Screenshot("shop-overtaken")
	h.Click("Review")
	h.Click("Reject release 9")
	h.wantActions("argocd/production, release 8, reject false: CHG-8", "argocd/production, release 9, reject true: ")

	h.change(func() { h.sample.behind("production", v1alpha1.StateWaiting, "is being checked").Approval = nil })
	h.WaitGone("Review release 9")
	h.change(func() { h.sample.ask("production", 10) })
	h.Wait("Release 9 is no longer on offer")

	h.Click("Timeline")
	h.Wait("Release 8 Running", "Release 7 Released, took 4m0s", "its gate smoke-test failed")
	h.Screenshot("shop-timeline")
}

func TestAReleaseCanBeApprovedWithTheKeyboardAlone(t *testing.T) {
	h := open(t, Shop(namespace))
	h.Wait("2/5 released")
	tabTo := func(name string) {
		for presses := 0; !strings.HasPrefix(h.Focused(), name); presses++ {
			if h.Press(kb.Tab); presses > 20 {
				t.Fatalf("the Tab key does not reach %s", name)
			}
		}
	}
	tabTo("database")
	h.Press(kb.ArrowRight + kb.ArrowDown + kb.ArrowRight)
	h.wantFocusOn("production, Needs approval: release 8, on the critical path")
	h.Press(kb.Enter)
	h.Wait("Approve release 8")
	tabTo("Approve release 8")
	h.Press(kb.Enter)
	h.wantActions("argocd/production, release 8, reject false: ")
	h.Press(kb.Escape + "/repo")
	h.Wait("1 found")
	h.Press(kb.Enter)
	h.Wait("The root cause: ?production")
}

func TestAmong200AppsAWaitLeadsToItsRootCauseAndARetry(t *testing.T) {
	h := open(t, Platform(namespace))
	h.Wait("1 Failed", "1 Not ready", "1 Rolled back", "3 Waiting")
	h.Screenshot("platform")
	h.Click("Fit to window")
	h.Screenshot("platform-fitted")
	h.Click("Fit to window")
	h.Dark(true)
	h.Type("Search", "team01-e"+kb.Enter)
	h.Wait("team01-web", "The root cause: ✖team01-db", "Job migrate has failed", "syncdag retry --app team01-db")
	h.Screenshot("platform-why")
	h.Click("team01-db")
	h.Click("Retry release 8")
	h.wantActions("retry argocd/team01-db")
}

func TestAFleetShowsAsRingsAndAsClustersWithTheWorstFirst(t *testing.T) {
	h := open(t, Fleet(namespace))
	h.Wait("95 clusters: 1 unreachable, 1 failed, 10 running, 40 waiting, 43 released", "400 clusters: 400 waiting")
	h.Screenshot("fleet")
	h.Click("edge041 Failed")
	h.Wait("DaemonSet agent is Degraded")
	h.Click("Clusters")
	h.Wait("60 of 500 clusters", "addon29 edge017 early")
	h.Screenshot("fleet-clusters")
	h.Dark(true)
	h.Type("Search", "edge499")
	h.Wait("1 of 500 clusters", "30 found")
	h.Click("addon02 on edge499 Waiting")
	h.Wait("ring:rest", "The root cause: ●ring:early")
	h.Click("Rings")
	h.Size(700, 900)
	h.Screenshot("fleet-narrow")
}

func TestThePageSaysWhenTheControllerOrTheConnectionIsGone(t *testing.T) {
	h := open(t, Shop(namespace))
	h.Click("production")
	h.Wait("Live", "Approve release 8")
	h.change(func() { h.absence = "no controller has been running since noon" })
	h.Wait("Not live", "no controller has been running since noon", "Start the controller first.")
	h.Screenshot("no-controller")
	h.change(func() { h.absence = "" })
	h.WaitGone("Not live")
	_ = h.server.Config.Close()
	h.Wait("Not live", "the connection is gone; this is the last that was seen")
	h.Screenshot("no-connection")
	var canApprove bool
	if h.Eval(`placeOf("Approve") !== null`, &canApprove); canApprove {
		t.Error("the button still works")
	}
}

const markup = `</script><img src="x" onerror="throw 1"><b>bold</b><!--`

func wantNoMarkup(t *testing.T, page *browser.Page) {
	t.Helper()
	var elements int
	if page.Eval(`everything().filter((element) => element.matches("img, b")).length`, &elements); elements > 0 {
		t.Error("text has become elements")
	}
}

func TestUsersTextStaysText(t *testing.T) {
	sample := Shop(namespace)
	sample.fail("search", "failed: "+markup)
	sample.Releases[0].Status.Runs[0].Reason = markup
	h := open(t, sample)
	h.change(func() { h.subject = markup })
	h.Wait("failed: " + markup)
	wantNoMarkup(t, h.Page)
	h.Click("Timeline")
	h.Click("production")
	h.Wait("a new revision: "+markup, commitOf(8)[0][:7]+" "+markup)
	wantNoMarkup(t, h.Page)
}

func openStatic(t *testing.T, sample *Sample) *browser.Page {
	t.Helper()
	order := sample.State().Order
	html, err := live.StaticPage(draw.New(order, nil), order)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "order.html")
	if err := os.WriteFile(file, []byte(html), 0o600); err != nil {
		t.Fatal(err)
	}
	return browser.Open(t, "file://"+file)
}

func TestTheStaticPageNeedsNoServer(t *testing.T) {
	sample := Shop(namespace)
	sample.Apps[1].Place = ordering.Place{File: markup}
	page := openStatic(t, sample)
	page.Wait("5 apps in 4 stages", "Critical path: the longest chain database staging production reports")
	page.Click("staging")
	page.Wait("Declared in "+markup, "Comes after database", "Comes before production")
	page.Screenshot("static")
	wantNoMarkup(t, page)
}

func TestTheStaticPageOfAFleetBeginsWithItsRings(t *testing.T) {
	sample := newSample(namespace, "fleet")
	for ring, clusters := range []int{2, 498} {
		name := fmt.Sprint("ring", ring)
		sample.AppGraph.Spec.Rings = append(sample.AppGraph.Spec.Rings, v1alpha1.Ring{Name: name, Apps: v1alpha1.AppSelector{Names: []string{"*-" + name + "-*"}}})
		for i := range clusters {
			cluster := fmt.Sprintf("%s-%03d", name, i)
			sample.add("network-" + cluster)
			sample.add("ingress-"+cluster, "network-"+cluster)
			for _, app := range sample.Apps[len(sample.Apps)-2:] {
				app.Spec.Destination.Name = cluster
			}
		}
	}
	page := openStatic(t, sample)
	page.Wait("2 clusters", "498 clusters")
	page.Screenshot("static-fleet")
	page.Click("Clusters")
	page.Click("ingress on ring1-003")
	page.Wait("Comes after network-ring1-003")
}
