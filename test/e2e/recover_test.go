package e2e

// Wherever auto-sync would get there by itself, so must a held app.

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func TestAStuckSyncIsEndedForANewerRevision(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a")
	w.write("a/later.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: later, annotations: {argocd.argoproj.io/sync-wave: "1"}}}`)
	w.apps["a"].readyAfter = "9m"
	w.start()
	w.manage()
	w.awaitState("a", v1alpha1.StateRunning, "waiting for healthy state")
	w.apps["a"].readyAfter = ""
	fix := w.commit()
	w.notice()
	w.awaitState("a", v1alpha1.StateRunning, "the newer revision "+fix[:7])
	w.syncdag("why @-a", 0, fix[:7], "no progress for 30s")
	w.awaitReleased()
	if at := w.live("a").LastOperation().Revisions()[0]; at != fix {
		t.Errorf("its last sync was to %s", at)
	}
}

func (w *world) customKind(group, kind string) string {
	return w.expand(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ` + strings.ToLower(kind) + `s.` + group + `},
  spec: {group: ` + group + `, scope: Namespaced, names: {kind: ` + kind + `, plural: ` + strings.ToLower(kind) + `s},
    versions: [{name: v1alpha1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
}

func TestAnAppWithNoSyncPolicyIsRetriedUntilItsKindExists(t *testing.T) {
	w := parallelWorld(t, "operator", "user:operator")
	w.apps["user"].policy = "null"
	w.write("user/thing.yaml", "{apiVersion: @.example.com/v1alpha1, kind: Thing, metadata: {name: one}}")
	w.start()
	w.manage()
	w.eventually("the first attempt to fail", func() bool { last := w.live("user").LastOperation(); return last != nil && last.RetryCount > 0 })
	w.apply(w.customKind("@.example.com", "Thing"))
	w.awaitReleased()
}

// It stops the repo server, so it runs alone.
func TestAReleaseGoesOnOnceTheRepoServerIsBack(t *testing.T) {
	long(t)
	managed, generated := newWorld(t, "a", "b:a"), newWorld(t, "a", "b:a")
	managed.bootstrap()
	generated.start()
	cluster.RepoServer.Kill()
	managed.commit()
	managed.notice()
	managed.awaitState("a", v1alpha1.StateInvalid, "ComparisonError")
	run := generated.begin("run --live -l world=@ --name @ --steps local")
	generated.eventually("the plan to meet the outage", func() bool { return generated.live("a").RepoServerAway() })
	time.Sleep(quiet)
	managed.must(cluster.RepoServer.Start())
	// Argo CD's own next look would come later than any test waits.
	managed.awaitReleased()
	managed.wantOrder()
	run.ends(0)
}

func TestAPausedRolloutOutlastsTheDeadline(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	w.eventually("the kind Rollout", func() bool { return cluster.Apply(w.customKind("argoproj.io", "Rollout")) == nil })
	w.write("a/rollout.yaml", "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: canary}, spec: {replicas: 1}}")
	w.hook("a", "PostSync", "100ms", false)
	w.start()
	setPhase := func(phase string) {
		w.eventually("the Rollout", func() bool {
			_, err := cluster.Run("", "kubectl", "-n", w.id, "patch", "rollout", "canary", "--subresource=status", "--type=merge",
				"-p", `{"status":{"observedGeneration":"1","phase":"`+phase+`"}}`)
			return err == nil
		})
	}
	const deadline = 25 * time.Second
	w.manage("overrides: [{apps: {names: [@-a]}, timeout: " + deadline.String() + "}]")
	setPhase("Paused")
	w.awaitState("a", v1alpha1.StateRunning, "waits for a person")
	time.Sleep(deadline + quiet)
	w.wantAt(0, "b")
	setPhase("Healthy")
	w.awaitReleased()
	w.wantText(w.kubectl("-n @ get jobs @-a-migrate -o jsonpath={.status.succeeded}"), "1")
	if w.wantSyncs(1); w.appGraph("@").Status.LastRun != 1 {
		t.Error("the first run did not last")
	}
}

func TestTheOutcomeOfAnExpiredJobStands(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	w.write("a/job.yaml", "{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: job}]}}}}")
	w.bootstrap()
	w.automate()
	w.kubectl("-n @ delete job once")
	w.eventually("Argo CD to miss the Job", func() bool { return w.live("a").Differs(false) })
	// A change to the dependent that leaves the revision as it is.
	w.patch("b", `{"spec":{"source":{"directory":{"recurse":true}}}}`)
	w.drift("b")
	w.eventually("b to be synced", func() bool { return !w.drifted("b") })
	w.awaitReleased()
	if jobs := w.kubectl("-n @ get jobs -o name"); jobs != "" {
		t.Errorf("the Job ran again at the same revision: %s", jobs)
	}
	w.commit("b")
	w.notice()
	w.awaitReleased()
	w.wantSyncs(2, "a")
}

func TestOneAppHasATriggerOfItsOwn(t *testing.T) {
	long(t)
	w := parallelWorld(t, "migrates", "skips", "manual")
	w.hook("migrates", "PreSync", "100ms", false)
	w.hook("skips", "PreSync", "100ms", false)
	first := w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-migrates]}, trigger: AnyRevision}, {apps: {names: [@-manual]}, trigger: Manual}]")
	w.syncdag("lint --live -l world=@", 0, "hook-changes-skipped", "@-skips")
	w.hook("migrates", "PreSync", "200ms", false)
	w.hook("skips", "PreSync", "200ms", false)
	second := w.commit("manual")
	w.notice()
	w.eventually("the hook to run again", func() bool { return w.syncs("migrates") == 2 })
	w.awaitState("manual", v1alpha1.StateWaiting, "has the trigger Manual")
	w.syncdag("run @ --app argocd/@-manual", 0)
	w.awaitReleased()
	w.wantSyncs(1, "skips")
	if status := w.syncdag("status @", 0, second[:7]+" (synced: "+first[:7]+")"); strings.Count(status, "synced:") != 1 {
		t.Errorf("only one app was not synced:\n%s", status)
	}
}

func TestALastingDifferenceLeavesDependentsAlone(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].policy = "{syncOptions: [Validate=false]}"
	w.write("a/odd.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: odd}, "+droppedField+"}")
	w.bootstrap("acceptOutOfSync: true")
	for syncs := 2; syncs <= 3; syncs++ {
		commit := w.commitFiles()
		w.notice()
		w.eventually("a to be released again", func() bool { return argoapi.Short(w.record("a").Revisions) == commit[:7] })
		w.awaitReleased()
		w.wantSyncs(syncs, "a")
		w.wantSyncs(1, "b")
	}
	w.commit("a")
	w.notice()
	w.eventually("b to follow a real change", func() bool { return w.syncs("b") == 2 })
}

func TestAFailedAppIsTriedAgainWhereThatIsAskedFor(t *testing.T) {
	w := parallelWorld(t, "patient", "plain")
	for _, name := range w.names {
		w.write(name+"/elsewhere.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+", namespace: @-late}}")
	}
	w.start()
	w.manage("overrides: [{apps: {names: [@-patient]}, retryAfter: 2s}]")
	w.eventually("a second failure", func() bool { return w.record("patient").Attempts >= 2 })
	w.awaitState("plain", v1alpha1.StateFailed, "not found")
	w.kubectl("create namespace @-late")
	w.awaitState("patient", v1alpha1.StateReleased, "")
	w.wantSyncs(0, "plain")
}
