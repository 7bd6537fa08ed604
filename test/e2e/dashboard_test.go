package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/browser"
)

// dashboard starts one, and returns the address that it prints.
func (w *world) dashboard(arguments string) (address string, running *invocation) {
	w.Helper()
	running = w.begin("dashboard " + arguments)
	w.eventually("the dashboard's address", func() bool { return strings.HasSuffix(running.stdout.String(), "\n") })
	return strings.TrimSpace(running.stdout.String()), running
}

// noNews keeps all news from a page, as in a laptop that has slept.
const noNews = `((send) => { window.fetch = (url, request) => (request.method ? send(url, request) : new Promise(() => {})); })(fetch)`

func TestAReleaseIsFollowedAndApprovedInTheDashboard(t *testing.T) {
	browser.Require(t)
	w := parallelWorld(t, "staging", "prod:staging")
	w.withGatedProd()
	address, running := w.dashboard("@")
	page := browser.Open(t, address)
	page.Wait("2/2 released")

	commit := w.offer()
	release := w.record("prod").Approval.Release
	approve := fmt.Sprint("Approve release ", release)
	page.Wait(fmt.Sprint(w.full("staging"), " Has release ", release), fmt.Sprint(w.full("prod"), " Needs approval: release ", release))
	page.Click(w.full("prod"))
	page.Wait("to approve "+commit[:7], "Deployment "+w.full("prod"), approve)
	page.Screenshot("dashboard-review")

	// The same release is asked about again, after an answer that this page has missed.
	page.Eval(noNews, nil)
	w.approveAtGate("prod", "--reject --reason risky")
	w.awaitState("prod", v1alpha1.StateFailed, "rejected by")
	other := browser.Open(t, address)
	other.Click(w.full("prod"))
	other.Wait("risky", "Retry release")
	other.Screenshot("dashboard-rejected")
	other.Click("Retry release")
	w.awaitAsking(commit)
	page.Click(approve)
	page.Wait("Nothing was changed, as this page was out of date")
	page.Screenshot("dashboard-stale")
	if record := w.record("prod"); !record.AwaitsApproval() {
		t.Fatalf("prod has left its gate: %+v", record)
	}

	other.Wait("is being tried again")
	other.Type("Reason", "CHG-7")
	other.Click(approve)
	other.Wait("was approved by admin: CHG-7", "2/2 released")
	w.wantAt(2, "prod")
	w.wantOrder()
	other.Click("Timeline")
	other.Wait("approved by admin (proven): CHG-7")
	other.Screenshot("dashboard-timeline")

	w.must(running.command.Process.Signal(os.Interrupt))
	running.ends(0)
	other.Wait("the connection is gone")
}

func TestTheDashboardServesAMereApproverAndSaysWhenTheControllerIsGone(t *testing.T) {
	long(t)
	browser.Require(t)
	w := newWorld(t, "prod")
	w.withGatedProd()
	w.offer()
	user, login := w.approver(w.id, "approver")
	address, _ := w.dashboard("@" + login)
	page := browser.Open(t, address)
	page.Wait("the order of the apps is not shown")
	page.Click(w.full("prod"))
	page.Click("Approve release")
	page.Wait("was approved by "+user, "1/1 released")
	page.Screenshot("dashboard-approver")

	address, _ = w.dashboard("@")
	page.Go(address)
	page.Wait("Live")
	cluster.Controller.Kill()
	t.Cleanup(func() { w.must(cluster.RestartController()) })
	page.Wait("Not live", "no controller has been running since")
	page.Screenshot("dashboard-no-controller")
}
