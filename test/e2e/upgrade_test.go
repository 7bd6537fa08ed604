package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// install replaces the CRD, the library, RBAC and the controller by those of a program.
func (w *world) install(program string) {
	w.Helper()
	cluster.Controller.Stop()
	w.kubectl("-n syncdag delete lease syncdag-controller --ignore-not-found")
	w.must(cluster.InstallWith(program))
}

// goBackTo installs a released commit, and returns what upgrades from it.
func (w *world) goBackTo(commit string) (upgrade func()) {
	w.Helper()
	w.must(cluster.AddReleased(commit))
	w.kubectl("delete validatingadmissionpolicybinding syncdag-hold " + v1alpha1.SignaturePolicy)
	w.install(stack.Released)
	upgrade = sync.OnceFunc(func() { w.install("syncdag") })
	w.Cleanup(upgrade)
	return upgrade
}

func TestReleaseThatTheReleasedControllerStartsIsFinished(t *testing.T) {
	long(t)
	for _, commit := range []string{stack.FirstRelease, stack.SecondRelease, stack.LastRelease} {
		t.Run(commit, func(t *testing.T) { testUpgradeInMidRun(t, commit) })
	}
}

// adoptShopWithReleased is adoptShop for the people of an earlier release, who have only its program.
func (w *world) adoptShopWithReleased() (waiting string) {
	w.Helper()
	w.autoSyncedShop(pruning)
	w.tool(stack.Released, "init", "-l", "world="+w.id, "--name", w.id)
	w.editGraph(`"selector":null,` + gateBeforeProd)
	w.tool(stack.Released, "resume", w.id)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@")
	return w.offer("staging", "prod")
}

func TestAReleaseOfTheLastVersionGoesOnWithItsHoldApprovalAndHistory(t *testing.T) {
	w := newWorld(t, "staging", "prod:staging")
	upgrade := w.goBackTo(stack.LastRelease)
	approved := w.adoptShopWithReleased()
	w.tool(stack.Released, "approve", w.full("prod"))
	w.awaitReleased()
	w.eventually("the history", func() bool {
		return strings.Contains(w.tool(stack.Released, "history", w.id, "--app", w.full("prod")), approved[:7])
	})
	waiting := w.offer("staging", "prod")
	offered := w.record("prod").Approval.Release

	upgrade()
	w.notice()
	time.Sleep(quiet)
	w.wantAt(2, "prod")
	w.wantText(w.windows(), "@-staging", "@-prod")
	// The number that the approvers were told before the upgrade still names that release.
	w.syncdag(fmt.Sprint("approve @-prod --release ", offered), 0)
	w.awaitReleased()
	w.wantSyncs(3, "staging", "prod")
	w.eventually("the new history", func() bool { return strings.Contains(w.syncdag("history @ --app @-prod", 0), waiting[:7]) })
	w.syncdag("history @ --app @-prod", 0, approved[:7], "approved by")
	w.syncdag("history @ --app @-staging", 0, approved[:7], waiting[:7])
}

func TestARingARollbackAStopAndASuspensionOfTheLastVersionGoOn(t *testing.T) {
	long(t)
	upgrade := newWorld(t).goBackTo(stack.LastRelease)
	fleet := newFleet(t, []string{"a"}, "c1:canary", "c2:prod")
	fleet.adoptFleetWith(stack.Released, ring("canary")+","+ring("prod", approveBefore))
	fleet.ship()
	fleet.awaitRing("prod", "is at its gate approve")

	stopped, suspended := newWorld(t, "prod"), newWorld(t, "prod")
	for _, w := range []*world{stopped, suspended} {
		w.withGatedProd()
		w.offer()
	}
	stopped.tool(stack.Released, "stop", stopped.id)
	stopped.awaitState("prod", v1alpha1.StateFailed, "was stopped")
	suspend := fmt.Sprintf(`-n syncdag patch workflow @-%d --type merge -p {"spec":{"suspend":%%t}}`, suspended.record("prod").Run)
	suspended.kubectl(fmt.Sprintf(suspend, true))

	// The upgrade comes when b has begun to go back, and a has not.
	back := newWorld(t, "a", "b:a")
	back.apps["b"].readyAfter = "15s"
	back.bootstrap()
	back.apps["b"].readyAfter = ""
	back.commit()
	back.notice()
	back.awaitReleased()
	back.tool(stack.Released, "rollback", back.id, "--detach")
	back.eventually("b to go back", func() bool { return back.at("b") == 1 })
	back.wantAt(2, "a")

	upgrade()
	suspended.approveAtGate("prod", "")
	fleet.wantAt(1, "a-c2")
	fleet.approveRing("prod")
	fleet.awaitAt(2)
	fleet.wantBefore(2, fleet.on("c1"), fleet.on("c2"))
	back.awaitState("a", v1alpha1.StateSuspended, "rolled back")
	back.wantAt(1, "a", "b")
	back.wantSyncs(3)
	if back.observer.Last(back.full("a")).Changed.Order < back.observer.Last(back.full("b")).Ready.Order {
		t.Error("a went back before b was ready")
	}

	stopped.wantKeptOut("prod")
	stopped.awaitState("prod", v1alpha1.StateFailed, "was stopped")
	suspended.wantAt(1, "prod")
	suspended.kubectl(fmt.Sprintf(suspend, false))
	suspended.awaitReleased()
}

func TestAHoldOfEveryAppIsNarrowedAndKeepsItsPendingApproval(t *testing.T) {
	long(t)
	w := newWorld(t, "staging", "prod:staging")
	upgrade := w.goBackTo(stack.SecondRelease)
	waiting := w.adoptShopWithReleased()
	w.wantText(w.windows(), `"*"`)
	upgrade()
	w.eventually("the hold to be recorded", func() bool { return w.appGraph("@").Status.Hold.Covers("argocd/" + w.full("prod")) })
	w.wantKeptOut("prod")
	w.wantText(w.windows(), "@-prod")
	w.approveAndAwait(waiting)
	w.wantSyncs(2, "staging", "prod")
}

func TestAnEarlierOfferAndTheHistoryOutlastTheUpgrade(t *testing.T) {
	long(t)
	w := newWorld(t, "staging", "prod:staging")
	upgrade := w.goBackTo(stack.SecondRelease)
	first := w.withGatedProd("steps: controller")
	reviewed := w.offer()
	newest := w.offer()
	w.eventually("the history", func() bool { return strings.Contains(w.tool(stack.Released, "history", w.id), reviewed[:7]) })
	upgrade()
	w.eventually("the gate to ask again", func() bool { return w.record("prod").Approval != nil && w.record("prod").Approval.Release != 0 })
	w.wantAt(1, "prod")
	w.syncdag("approve @-prod --revision "+reviewed, 0)
	w.eventually("the reviewed revision", func() bool { return w.at("prod") == 2 })
	w.awaitAsking(newest)
	w.syncdag("approve @-prod", 0)
	w.awaitReleased()
	w.wantSyncs(3)
	w.eventually("the new history", func() bool {
		runs := w.history("")
		return runs[len(runs)-1].Run == w.appGraph("@").Status.LastRun
	})
	w.syncdag("history @ --app @-prod", 0, first[:7], reviewed[:7]+" was approved by")
	// That run was under way at the upgrade.
	w.syncdag("history @ --app @-staging", 0, newest[:7])
}

func testUpgradeInMidRun(t *testing.T, commit string) {
	upgrade := newWorld(t).goBackTo(commit)

	var midRun []*world
	for _, steps := range []string{"steps: pod", "steps: controller"} {
		w := newWorld(t, "a", "b:a", "slow", "late:slow")
		w.bootstrap(steps)
		w.manage(steps, approveB)
		midRun = append(midRun, w)
	}
	// These are left alone: a held app that has drifted and has no self-heal, one that failed, one that was rolled back.
	alone := newWorld(t, "drifted", "failed", "back")
	alone.apps["drifted"].policy = "{automated: {}}"
	first := alone.bootstrap("steps: controller")
	alone.tool(stack.Released, "hold", alone.id, "--apply")
	alone.hook("failed", "PreSync", "100ms", true)
	alone.commit()
	alone.notice()
	alone.awaitState("failed", v1alpha1.StateFailed, "hook")
	alone.awaitCurrent("drifted", "back")
	alone.awaitIdle()
	alone.tool(stack.Released, "run", alone.id, "--app", alone.full("back"), "--revision", first)
	alone.awaitState("back", v1alpha1.StateSuspended, "rolled back")
	alone.drift("drifted")
	generated := newWorld(t, "a", "b:a")
	generated.start()
	workflow := generated.tool(stack.Released, "generate", "--live", "-l", "world="+generated.id)
	for _, w := range midRun {
		w.hook("slow", "PreSync", "25s", false)
		w.commit()
		w.notice()
	}
	for _, w := range midRun {
		w.awaitState("b", v1alpha1.StateRunning, "is at its gate approve")
		w.eventually("the slow sync", func() bool { return w.live("slow").LastOperation().InFlight() })
	}
	runs := len(alone.runs())

	upgrade()
	generated.awaitWorkflow(generated.submit(workflow), wfv1.WorkflowSucceeded)
	for _, w := range midRun {
		w.wantAt(1, "b")
		w.syncdag("approve @-b", 0)
		w.awaitReleased()
		w.wantOrder()
		w.wantSyncs(2)
	}
	alone.notice()
	time.Sleep(quiet)
	alone.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	alone.wantAt(1, "failed", "back")
	if !alone.drifted("drifted") || len(alone.runs()) != runs {
		t.Error("the upgrade started to sync what was left alone")
	}
}
