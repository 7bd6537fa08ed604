package e2e

// These are the traps in knowing that a sync is done.

import (
	"strings"
	"testing"
)

// wantCurrentAtExit asks the API server, which unlike the observer cannot lag behind the step.
func (w *world) wantCurrentAtExit(name string) {
	w.Helper()
	generations := strings.Split(w.kubectl("-n @ get deployment @-"+name+" -o jsonpath={.metadata.generation}/{.status.observedGeneration}"), "/")
	if generations[0] != generations[1] {
		w.Errorf("the step ended while %s was still rolling out", name)
	}
}

func TestStatusFromBeforeTheSyncIsNotDone(t *testing.T) {
	w := parallelWorld(t, "a")
	// With all that changes in the Deployment ignored, it is Synced and Healthy at the new commit before the sync.
	w.apps["a"].spec = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/metadata/annotations, /spec/template]}]"
	w.apps["a"].readyAfter = "4s"
	w.start()
	w.run("", 0)
	w.write("a/extra.yaml", extraConfig)
	w.commit()
	w.run("--settle 1s", 0)
	w.wantAt(2, "a")
	w.wantCurrentAtExit("a")
}

func TestRefreshUnderWayDoesNotSwallowOurs(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	for range 5 {
		w.patch("a", `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"hard"}}}`)
		commit := w.commit()
		w.syncdag("step refresh --app @-a", 0, "at "+commit[:7])
	}
}

// It stops Argo CD, so that the status stays stale.
func TestStatusOfAnOlderSpecIsNotReady(t *testing.T) {
	w := newWorld(t, "a")
	w.write("other/deployment.yaml", deployment("@-a", 2, &app{}))
	w.start()
	w.syncdag(syncA, 0)
	w.syncdag(planA, 0)
	cluster.AppController.Kill()
	defer func() { w.must(cluster.AppController.Start()) }()
	w.patch("a", `{"spec":{"source":{"path":"other"}}}`)
	w.syncdag("graph --live -l world=@", 0, "has a spec that Argo CD has yet to compare")
	w.syncdag("step wait --app @-a --plan @ --timeout 3s", 1, "timed out")
}

func TestALaterCommitDoesNotStarveAStep(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.syncdag(planA, 0)
	w.commit()
	w.syncdag(syncA+"--plan @", 0)
	if app := w.live("a"); app.IsSafeToProbe() && app.LastProbe() == nil {
		t.Error("the step has not probed its app")
	}
	w.wantAt(1, "a")
	w.wantCurrentAtExit("a")

	w.syncdag("step plan --plan @-2 --apps @-a", 0)
	w.commitFiles() // changes nothing, so the app is Synced there
	w.syncdag(syncA+"--plan @-2", 0)
	w.wantAt(2, "a")
}

func TestAppThatCannotBeComparedIsNotHealthy(t *testing.T) {
	w := parallelWorld(t, "yaml", "path", "repo", "fine", "after:yaml")
	w.apps["path"].source = `source: {repoURL: "$REPO", path: nowhere}`
	w.apps["repo"].source = `source: {repoURL: "$REPO-gone", path: repo}`
	w.write("yaml/broken.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [")
	w.start()
	w.run("", 1, "@-yaml has ComparisonError", "@-path has ComparisonError", "@-repo has ComparisonError", "1 succeeded, 3 failed, 1 skipped")
	w.wantAt(0, "after")
	w.wantAt(1, "fine")
}

func TestSyncErrorOfAutoSyncDoesNotCount(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].policy = "{automated: {}, retry: {limit: 0}}"
	w.hook("a", "PreSync", "100ms", true)
	w.start()
	hasSyncError := func() bool {
		return strings.Contains(w.kubectl("get application @-a -o jsonpath={.status.conditions}"), "SyncError")
	}
	w.eventually("a SyncError", func() bool { w.notice(); return hasSyncError() })
	w.syncdag("hold --live -l world=@ --apply", 0)
	w.hook("a", "PreSync", "100ms", false)
	w.commit()
	w.syncdag(syncA, 0)
	if !hasSyncError() {
		t.Error("Argo CD cleared the condition, so this test shows nothing")
	}
}

func TestHooksCount(t *testing.T) {
	w := parallelWorld(t, "slow", "broken", "only")
	w.hook("slow", "PostSync", "4s", false)
	w.hook("broken", "PostSync", "100ms", true)
	w.hook("only", "PreSync", "100ms", false)
	w.commit("slow", "broken")
	w.create()
	w.run("--steps pod", 1, "@-broken failed to sync: PostSync hook @-broken-migrate failed", "2 succeeded, 1 failed")
	w.wantText(w.kubectl("-n @ get jobs @-slow-migrate @-only-migrate -o jsonpath={.items[*].status.succeeded}"), "1 1")
	w.syncdag("step wait --app @-broken --grace 1s", 1, "failed to sync")
}

// The API server drops this field, so the app never becomes Synced.
const droppedField = "notAField: true"

func TestOutOfSyncForEverNeedsAnOptIn(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].deployment, w.apps["a"].policy = droppedField, "{syncOptions: [Validate=false]}"
	w.start()
	w.syncdag(syncA+"--grace 2s", 1, "is OutOfSync: Deployment @-a, even after its sync")
	w.syncdag(planA+"--accept-out-of-sync @-a", 0)
	w.syncdag(syncA+"--plan @", 0)
	w.wantSyncs(1)
}

func TestPruneThatNeedsConfirmationMeetsTheDeadline(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("a/extra.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra, annotations: {argocd.argoproj.io/sync-options: Prune=confirm}}}")
	w.start()
	w.syncdag(syncA, 0)
	w.remove("a/extra.yaml")
	w.commitFiles()
	w.syncdag(syncA+"--prune=true --timeout 12s", 1, "timed out", "confirmation")
}

func TestDegradedHasAGracePeriodAndSuspendedWaits(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].fails = true
	w.start()
	w.syncdag(syncA+"--grace 1s", 1, "is Degraded")
	step := w.begin("step wait --app @-a")
	step.awaitSaying("is Degraded")
	w.kubectl(`-n @ patch deployment @-a --subresource status --type merge -p {"status":{"conditions":null,"readyReplicas":1,"availableReplicas":1}}`)
	step.ends(0)

	w.apps["a"].fails, w.apps["a"].deployment = false, "paused: true"
	w.commit()
	w.syncdag(syncA+"--timeout 12s", 1, "is Suspended", "acceptSuspended")
	w.syncdag(planA+"--accept-suspended @-a", 0)
	w.syncdag(syncA+"--plan @", 0)
}

func TestResourceWithNoHealthCheckIsDoneOnceApplied(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("a/extra.yaml", extraConfig)
	w.commitFiles()
	w.create()
	w.syncdag(syncA+"--settle 1s", 0, "must stay so for 1s")
	w.kubectl("-n @ get configmap @-extra")
}

func TestHardRefreshSeesPastNarrowGeneratePaths(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].annotations = "argocd.argoproj.io/manifest-generate-paths: /elsewhere"
	w.start()
	w.syncdag(syncA, 0)
	w.commit()
	w.syncdag(planA+"--hard-refresh @-a", 0)
	w.syncdag(syncA+"--plan @", 0)
	w.wantAt(2, "a")
}

func TestSkipReconcileIsNamed(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].annotations = `argocd.argoproj.io/skip-reconcile: "true"`
	w.start()
	w.syncdag(syncA, 1, "argocd.argoproj.io/skip-reconcile")
}

func TestNoStepEndsAMigrationAtItsDeadline(t *testing.T) {
	w := parallelWorld(t, "a")
	w.hook("a", "PreSync", "25s", false)
	w.start()
	w.syncdag(planA, 0)
	first := w.begin(syncA + "--plan @ --timeout 8s --restarts")
	w.awaitHook("a")
	kept := w.keeps("job @-a-migrate")
	first.ends(3)
	w.syncdag(syncA+"--plan @ --timeout 2s", 1, "timed out", "its sync goes on")
	w.syncdag(syncA+"--plan @", 0)
	w.wantSyncs(1)
	kept()
}
