package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/progress"
)

func TestSuspendedGraphReportsAndReleasesOnlyWhenAsked(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "c:b", "other")
	w.hook("b", "PreSync", "100ms", false)
	w.bootstrap()
	w.syncdag("suspend @", 0)
	w.commit("a", "other")
	w.syncdag("run @ --dry-run", 0, "it differs from", "it follows @-a; no difference, but these hooks rerun: PreSync @-b-migrate")
	w.awaitState("b", v1alpha1.StateDue, "follows argocd/@-a")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionReady, "Paused"), "apps would be released")
	w.wantAt(1, "a", "other")

	w.syncdag("run @ --timeout 1m", 2, "does not apply to an AppGraph")
	w.syncdag("run @ --app @-b", 1, "@-b waits for argocd/@-a")
	var run progress.Run
	w.must(json.Unmarshal([]byte(w.syncdag("run @ --app @-b --with-dependencies -o json", 0)), &run))
	if len(run.Tasks) != 2 || len(run.CriticalPath) != 2 || run.Phase != wfv1.WorkflowSucceeded {
		t.Errorf("the run is %+v", run)
	}
	w.wantAt(1, "other")
	w.wantSyncs(1, "c")
	w.syncdag("resume @", 0)
	w.eventually("the owed resync", func() bool { return w.syncs("c") == 2 })
	w.awaitReleased()
}

func TestSuspendedAppHoldsUpOnlyWhatFollowsIt(t *testing.T) {
	w := parallelWorld(t, "a", "b:a", "other")
	w.bootstrap()
	w.syncdag("suspend --app @-a", 0)
	w.syncdag("suspend @ --app @-z", 2, "is not in the graph")
	w.commit()
	w.notice()
	w.awaitCurrent("other")
	w.awaitState("b", v1alpha1.StateWaiting, "waits for argocd/@-a")
	w.syncdag("why @-b", 0, "which is suspended", "syncdag resume --app @-a")
	w.syncdag("resume @ --app @-a", 0)
	w.awaitReleased()
	w.wantOrder()
}

func TestRollbackOfAHeldApp(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.bootstrap()
	_, err := w.repo.Git("tag", "v1")
	w.must(err)
	w.automate()
	w.commit("a")
	w.notice()
	w.eventually("b's resync", func() bool { return w.syncs("b") == 2 })
	w.awaitReleased()
	w.syncdag("rollback @ --app @-a --revision v1", 0)
	w.wantAt(1, "a")
	w.awaitState("a", v1alpha1.StateSuspended, "was rolled back to v1")
	w.commit("a")
	w.notice()
	time.Sleep(quiet)
	w.wantAt(1, "a")
	w.wantSyncs(2, "b")
	w.syncdag("resume --app @-a", 0)
	w.awaitReleased()
}

func TestARollbackDeletesWhatItsReleaseAdded(t *testing.T) {
	w := heldWorld(t, "a")
	writeService := func(name string) {
		w.write("a/"+name+".yaml", "{apiVersion: v1, kind: Service, metadata: {name: "+name+"}, spec: {ports: [{port: 80}]}}")
	}
	writeService("older")
	w.adoptAll()
	keepsOlder := w.keeps("service/older")
	writeService("preview")
	w.push("a")
	w.awaitReleased()
	w.syncdag("rollback @", 0, "May be deleted:\n  @-a: Service preview\n")
	w.eventually("the added Service to go", func() bool { return w.uid("service/preview") == "" })
	keepsOlder()
}

func TestStoppedRunIsNotRestartedUntilRetried(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.hook("a", "PreSync", "8s", false)
	w.start()
	w.manage()
	w.eventually("the sync to start", func() bool { return w.live("a").LastOperation().InFlight() })
	w.syncdag("stop @", 0, "stopped @-1")
	w.awaitState("a", v1alpha1.StateFailed, "was stopped")
	w.awaitIdle()
	time.Sleep(quiet)
	if runs := len(w.runs()); runs != 1 {
		t.Errorf("%d runs", runs)
	}
	w.syncdag("retry @", 0)
	w.awaitReleased()
	w.wantOrder()
}

func TestPartOfAWorkflowRun(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "c:b")
	w.start()
	w.run("--app @-c --dry-run", 0, "@-a  wait", "@-c  sync")
	w.run("--app @-c --ignore-dependencies --reason early-@", 0, "1 succeeded")
	w.awaitEvent("DependenciesIgnored", "admin releases it past its dependencies: early-@")
	w.wantAt(0, "a", "b")
	w.run("--app @-a", 0)
	w.wantAt(0, "b")
	w.run("--app @-b --with-dependents", 0, "critical path: plan")
	w.wantSyncs(2, "c")
	w.run("--app @-a --revision v1", 2, "needs an AppGraph")
}

func TestExampleGates(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "gates", "staging production")
	e.kubectl("apply -f " + e.path("checks.yaml") + " -f " + e.path("apps") + " -f " + e.path("appgraph.yaml"))
	e.eventually("the approval", func() bool {
		out, _ := cluster.Run("", "syncdag", "status", "gates")
		return strings.Contains(out, "is at its gate approve")
	})
	e.syncdag("why production", 0, "syncdag approve production")
	if e.observer.Last("production").Release != 0 {
		t.Error("production did not wait for its approval")
	}
	e.syncdag("approve staging", 1, "is not waiting for approval")
	e.syncdag("approve production --reason fine", 0, "approved by admin: fine")
	e.wantReleased(1)
	e.wantSameGraph(e.path("apps"), "example=gates")
	e.wantText(e.awaitWorkflow("gates-1", wfv1.WorkflowSucceeded), "staging-after-soak", "staging-after-smoke-test")
	e.wantText(e.kubectl("-n syncdag get workflow gates-1 -o jsonpath={.status.nodes}"), `"name":"status","value":"Succeeded"`)
}

func TestFailedGateBlocksDependentsInLaterRuns(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	// b has its own repository, so that its commit is no new revision for a.
	other := newWorld(t, "b")
	w.write("smoke.txt", "")
	w.apps["b"].source = `source: {repoURL: "` + other.repo.URL + `", path: b}`
	releaseB := func(release int) {
		other.write("b/deployment.yaml", deployment(w.full("b"), release, &app{}))
		other.commitFiles()
	}
	releaseB(1)
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [
  {name: smoke, inputs: {parameters: [{name: file}]}, container: {image: busybox, command: [test, -s, "{{inputs.parameters.file}}"]}}]}}`)
	w.start()
	w.manage("overrides: [{apps: {names: [@-a]}, after: [{workflowTemplate: @, template: smoke, parameters: {file: " + w.repo.Dir + "/smoke.txt}}, {template: soak, parameters: {duration: 1s}}, {template: approve}]}]")
	w.awaitState("a", v1alpha1.StateFailed, "failed its gate smoke")
	releaseB(2)
	w.notice("b")
	time.Sleep(8 * time.Second)
	w.awaitState("b", v1alpha1.StateWaiting, "waits for argocd/@-a")

	w.write("smoke.txt", "passes")
	w.syncdag("retry @ --detach", 0)
	w.awaitState("a", v1alpha1.StateRunning, "is at its gate approve")
	w.syncdag("approve @-a --reject", 0)
	w.awaitState("a", v1alpha1.StateFailed, "rejected by admin")
	w.wantAt(0, "b")
	w.syncdag("retry @ --detach", 0)
	w.awaitState("a", v1alpha1.StateRunning, "is at its gate approve")
	w.syncdag("approve @-a", 0)
	w.eventually("b", func() bool { return w.at("b") == 2 })
	w.wantSyncs(1, "a")
}

func TestTeardownGoesInReverseAndAsksFirst(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "c:b")
	w.commit()
	for _, name := range w.names {
		w.write("root/"+name+".yaml", w.manifest(name))
	}
	w.commitFiles()
	w.apps["root"] = &app{policy: automated}
	w.create("root")
	w.manage()
	w.awaitReleased()
	w.write("children.yaml", "{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, spec: {selector: {matchLabels: {world: @}}, exclude: [{names: [@-root]}]}}")
	w.syncdag("teardown --live --yes --config "+w.repo.Dir+"/children.yaml", 2, "argocd/@-root would recreate argocd/@-a")
	w.syncdag("teardown --live --yes -l world=@", 2, "first run `syncdag suspend @`")
	w.syncdag("teardown @", 1, "1. argocd/@-c\n2. argocd/@-b\n3. argocd/@-a\n4. argocd/@-root", "nothing was changed")

	w.kubectl(`-n @ patch deployment @-c -p {"metadata":{"finalizers":["example.com/stuck"]}}`)
	w.syncdag("teardown @ --yes --timeout 3s", 1, "argocd/@-c still has resources")
	w.kubectl("-n @ get deployment @-b")
	w.kubectl(`-n @ patch deployment @-c --type json -p [{"op":"remove","path":"/metadata/finalizers"}]`)
	w.syncdag("teardown @ --yes", 0)
	gone := func(name string) uint64 { return w.observer.Deleted(w.full(name)).Order }
	if left := w.kubectl("get applications -l world=@ -o name"); left != "" || gone("c") == 0 || gone("c") > gone("b") || gone("b") > gone("a") {
		t.Errorf("left: %q; deleted at c %d, b %d, a %d", left, gone("c"), gone("b"), gone("a"))
	}
}

func TestSuggestAndLiveLint(t *testing.T) {
	w := parallelWorld(t, "operator", "user", "early")
	w.apps["early"].wave = "-1"
	w.write("operator/crd.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: proxies.@.example.com},
  spec: {group: @.example.com, scope: Namespaced, names: {kind: Proxy, plural: proxies}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
	w.write("operator/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: @-made}}")
	w.write("user/proxy.yaml", "{apiVersion: @.example.com/v1, kind: Proxy, metadata: {name: edge}}")
	w.write("early/config.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: @-made}}")
	w.start()
	w.notice()
	w.syncdag("suggest -l world=@", 0, "its Proxy edge needs a CRD of @.example.com", `argocd.argoproj.io/depends-on: "@-operator"`)
	w.syncdag("lint --live -l world=@", 1, "argocd/@-user does not wait for argocd/@-operator", "[missing-edge]", "argocd/@-early comes before argocd/@-operator", "[needs-what-comes-later]")
	w.syncdag("graph --live -l world=@ -o html", 0, "is OutOfSync")
}
