package e2e

import (
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Argo CD compares only with the newest commit, so these apps are OutOfSync all the while that they are judged.
func TestAnEarlierReleaseIsJudgedWhileTheBranchMovesOn(t *testing.T) {
	w := parallelWorld(t, "prod", "after:prod")
	w.bootstrap()
	w.manage("grace: 1s", "overrides: [{apps: {names: [@-prod]}, before: [{template: approve}], after: [{template: soak, parameters: {duration: 2s}}]}]")
	w.awaitReady("@")
	w.apps["prod"].readyAfter = "3s"
	good := w.offer()
	w.apps["prod"].fails = true
	bad := w.offer()
	w.apps["prod"].fails = false
	newest := w.offer()

	w.syncdag("approve @-prod --revision "+good, 0)
	w.syncdag("wait @ --app @-after --revision "+good, 0)
	w.wantAt(2, "prod", "after")
	w.wantOrder()

	w.awaitAsking(newest)
	w.syncdag("approve @-prod --revision "+bad, 0)
	w.awaitEvent("AppFailed", "is Degraded")
	w.awaitAsking(newest)
	w.wantAt(2, "after")
	w.approveAtGate("prod", "")
	w.awaitReleased()
	w.wantSyncs(3, "after")
}

func TestAPartialSyncByHandReleasesNothing(t *testing.T) {
	w := parallelWorld(t, "staging", "prod")
	w.apps["prod"].wave = "1"
	w.bootstrap()
	w.manage("suspend: true")
	w.apps["staging"].readyAfter = "9m"
	w.commit()
	w.syncByHand("staging", w.expand(`{"resources":[{"group":"apps","kind":"Deployment","name":"@-staging"}]}`))
	w.eventually("the partial sync", func() bool { return w.at("staging") == 2 })
	w.manage()
	w.notice()
	w.awaitState("staging", v1alpha1.StateRunning, "Progressing")
	time.Sleep(quiet)
	w.wantAt(1, "prod")
}

func TestADryRunDoesNotHideAFailedPostSyncHook(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].policy = "{retry: {limit: 0}}"
	w.bootstrap()
	w.hook("a", "PostSync", "100ms", true)
	w.commit()
	w.notice()
	w.awaitState("a", v1alpha1.StateFailed, "hook")
	w.syncByHand("a", `{"dryRun":true}`)
	w.eventually("the dry run", func() bool { last := w.live("a").LastOperation(); return last.DryRun() && !last.InFlight() })
	w.notice()
	time.Sleep(quiet)
	w.awaitState("a", v1alpha1.StateFailed, "hook")
	w.wantAt(1, "b")
}

func TestASyncThatADryRunHasHiddenStillOwesItsGate(t *testing.T) {
	long(t)
	w := newWorld(t, "staging", "prod")
	w.apps["prod"].wave = "1"
	w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-staging]}, after: [{template: approve}]}]")
	w.awaitReady("@")
	cluster.Controller.Kill()
	w.commit()
	w.syncByHand("staging", `{}`)
	w.syncByHand("staging", `{"dryRun":true}`)
	w.awaitCurrent("staging")
	w.notice()
	w.must(cluster.RestartController())
	w.awaitEvent("Bypassed", "@-staging was synced")
	w.awaitState("staging", v1alpha1.StateRunning, "approve")
	time.Sleep(quiet)
	w.wantAt(1, "prod")
}
