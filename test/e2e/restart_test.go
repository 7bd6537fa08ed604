package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

func TestControllerKilledInMidRun(t *testing.T) {
	w := newWorld(t, "a", "b:a")
	w.hook("a", "PreSync", "2s", false)
	w.start()
	w.manage()
	w.eventually("the sync to start", func() bool { return w.live("a").LastOperation().InFlight() })
	w.must(cluster.RestartController())
	w.awaitReleased()
	w.wantOrder()
	w.wantSyncs(1)
	if runs := len(w.runs()); runs != 1 {
		t.Errorf("%d runs", runs)
	}
}

const workflowProbe = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {"name": "@-probe"}, "spec": {}}`

// refuseWrites has the API server refuse writes to the world's objects of one resource, until the result is called.
// Those of a user whose name ends in except still pass.
func (w *world) refuseWrites(resource, probe, except string) (allow func()) {
	return w.refuse(resource, "!object.metadata.name.startsWith('@-') || request.userInfo.username.endsWith('"+except+"')", func() error {
		_, err := cluster.Run(w.expand(probe), "kubectl", "create", "--dry-run=server", "-n", "syncdag", "-f", "-")
		return err
	})
}

// refuse lets only the writes pass for which a CEL expression holds. probe tries one that does not.
func (w *world) refuse(resource, unless string, probe func() error) (allow func()) {
	w.apply(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: @}
spec:
  matchConstraints: {resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [` + resource + `]}]}
  validations: [{expression: "` + unless + `"}]
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: @}, spec: {policyName: @, validationActions: [Deny]}}`)
	w.eventually("the policy to be in force", func() bool { return probe() != nil })
	return func() {
		w.kubectl("delete validatingadmissionpolicybinding @")
		w.eventually("the policy to be lifted", func() bool { return probe() == nil })
	}
}

// Refusing a write holds the controller at exactly the point where it is then killed.
func TestControllerKilledWithARunRecordedButNotMade(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	allow := w.refuseWrites("workflows", workflowProbe, "nobody")
	w.start()
	w.manage()
	w.eventually("a run to be recorded", func() bool { return w.appGraph("@").Status.LastRun > 0 })
	cluster.Controller.Kill()
	allow()
	w.must(cluster.RestartController())
	w.awaitReleased()
	w.wantOrder()
	w.wantSyncs(1)
}

// The gate shows that the restarted controller follows the run, and does not take the app for released.
func TestControllerKilledBetweenASyncAndItsRecord(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-a]}, after: [{template: approve}]}]")
	w.awaitReady("@")
	allow := w.refuse("appgraphs/status", "object.metadata.name != '@' || !object.status.apps.exists(app, has(app.unverified))", func() error {
		const unverified = `[{"op": "add", "path": "/status/apps/0/unverified", "value": true}]`
		_, err := cluster.Run("", "kubectl", "patch", "appgraph", w.id, "--subresource=status", "--dry-run=server", "--type=json", "-p", unverified)
		return err
	})
	w.commit()
	w.notice("a")
	w.awaitCurrent("a")
	cluster.Controller.Kill()
	if w.record("a").Unverified {
		t.Fatal("the sync is recorded")
	}
	allow()
	w.must(cluster.RestartController())
	w.awaitState("a", v1alpha1.StateRunning, "is at its gate approve")
	time.Sleep(quiet)
	w.wantAt(1, "b")
	w.syncdag("approve @-a", 0)
	w.awaitReleased()
	w.wantOrder()
	w.wantSyncs(2)
	if runs := len(w.runs()); runs != 2 {
		t.Errorf("%d runs", runs)
	}
}

// The engine does not try a failed update again.
func TestRunGoesOnAfterTheEngineCouldNotWrite(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	allow := w.refuseWrites("workflows", workflowProbe, "syncdag-controller")
	w.start()
	w.manage()
	w.eventually("a run to be submitted", func() bool { return len(w.runs()) > 0 })
	// This outlasts the engine's own look at a pod that has ended.
	time.Sleep(15 * time.Second)
	w.awaitCurrent()
	allow()
	w.awaitWorkflow(w.id+"-1", wfv1.WorkflowSucceeded)
	w.wantOrder()
	w.wantSyncs(1)
}

func midRun(t *testing.T) *world {
	t.Helper()
	w := parallelWorld(t, "a", "b:a", "c")
	w.hook("a", "PreSync", "6s", false)
	w.start()
	w.manage()
	w.eventually("the sync to start", func() bool { return w.live("a").LastOperation().InFlight() })
	return w
}

func TestWorkflowDeletedInMidRun(t *testing.T) {
	w := midRun(t)
	w.kubectl("-n syncdag delete workflow @-1")
	w.awaitReleased()
	w.wantOrder()
	w.wantSyncs(1)
}

func TestAppDeletedInMidRun(t *testing.T) {
	w := midRun(t)
	w.kubectl("delete application @-b")
	w.awaitCurrent("a", "c")
	w.awaitReady("@")
	w.awaitIdle()
	w.create("b")
	w.awaitReleased()
	w.wantSyncs(1)
}

func TestAppGraphDeletedInMidRun(t *testing.T) {
	long(t)
	w := midRun(t)
	w.kubectl("delete appgraph @")
	w.awaitCurrent("a")
	time.Sleep(quiet)
	if runs := w.runs(); len(runs) > 0 || w.live("b").LastOperation() != nil {
		t.Errorf("the deleted AppGraph still has %d runs, or synced b", len(runs))
	}
	w.manage()
	w.awaitReleased()
	w.wantSyncs(1)
}

func TestAPIServerStopsTrackingWhoOwnsARunsFields(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.bootstrap()
	if owners := w.runs()[0].ManagedFields; len(owners) > 0 {
		t.Errorf("the run has %d managers", len(owners))
	}
}

func TestRunHistoryIsBounded(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a")
	w.bootstrap()
	w.kubectl(`patch appgraph @ --type merge -p {"spec":{"runHistory":1}}`)
	w.commit()
	w.notice()
	w.awaitReleased()
	w.eventually("the older run and its plan to go", func() bool {
		return len(w.runs()) == 1 && w.kubectl("-n syncdag get configmap @-1 --ignore-not-found") == ""
	})
}

func TestSchemaAndFlagsBoundAnAppGraph(t *testing.T) {
	w := parallelWorld(t, "a")
	for spec, complaint := range map[string]string{
		"{}":                               "choose apps with selector, projects or parents",
		"{selector: {}, timeout: soon}":    "spec.timeout",
		"{selector: {}, orderBy: [color]}": "Unsupported value",
	} {
		err := cluster.Apply(w.expand("{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @}, spec: " + spec + "}"))
		if err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("spec %s: got %v, want %q", spec, err, complaint)
		}
	}
	w.start()
	w.manage("namespaces: [argocd, kube-system]")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "InvalidSpec"), "--allow-cross-namespace")
	w.manage("workflow: {namespace: kube-system}")
	w.eventually("the second refusal", func() bool { return strings.Contains(w.kubectl("get appgraph @"), "--workflow-namespaces") })
	w.wantAt(0, "a")
}

func (w *world) get(url string) string {
	w.Helper()
	response, err := http.Get(url)
	w.must(err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	w.must(err)
	return string(body)
}

func TestProbesMetricsAndRights(t *testing.T) {
	w := parallelWorld(t, "a")
	w.bootstrap()
	w.wantText(w.get("http://"+cluster.ProbeAddress+"/readyz"), "ok")
	metrics := w.get("http://" + cluster.MetricsAddress + "/metrics")
	w.wantText(metrics, "syncdag_leader 1", `syncdag_apps{graph="@",graph_namespace="argocd",state="Released"} 1`, `syncdag_runs_total{graph="@",graph_namespace="argocd"} 1`)
	log := cluster.Controller.Log()
	// A starting API server refuses everything until it has read the roles.
	for _, excused := range loggedInOutages {
		log = strings.Replace(log, excused, "", 1)
	}
	if refusal := regexp.MustCompile(`.*syncdag-controller\\" cannot.*`).FindString(log); refusal != "" {
		t.Errorf("the controller lacks a right:\n%s", refusal)
	}
}

func TestStandbyControllerTakesOver(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	standby := w.begin("controller")
	standby.awaitSaying("attempting to acquire leader lease")
	w.bootstrap()
	if strings.Contains(standby.stderr.String(), "submitted a run") {
		t.Error("both controllers acted")
	}
	w.stopController()
	w.commit()
	w.notice()
	w.awaitReleased()
	w.must(standby.command.Process.Signal(os.Interrupt))
	standby.ends(0, "submitted a run")
}

func TestArgoCDUnderstandsAnAppGraphsHealth(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	settings, err := os.ReadFile(filepath.Join(stack.Root(), "deploy", "argocd-health.yaml"))
	w.must(err)
	w.write("argocd-cm.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\n"+string(settings))
	health := func(want string) {
		w.write("graph.yaml", w.kubectl("get appgraph @ -o yaml"))
		w.wantText(w.tool("argocd", "admin", "settings", "resource-overrides", "health", w.repo.Dir+"/graph.yaml", "--argocd-cm-path", w.repo.Dir+"/argocd-cm.yaml"), "STATUS: "+want)
	}
	w.bootstrap()
	health("Healthy")
	w.patch("a", `{"metadata":{"annotations":{"argocd.argoproj.io/sync-wave":"x"}}}`)
	w.awaitCondition("@", v1alpha1.ConditionStalled, "Invalid")
	health("Degraded")
}

// TestChaos with seed 1 finds this when it kills the API server under a sync.
func TestSyncCutShortByAnOutageIsRepeated(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	closed, _ := stack.FreeAddress()
	w.apply(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: @}, webhooks: [{
  name: down.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "https://` + closed + `"},
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: @}}, rules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}]}`)
	w.start()
	w.manage()
	w.awaitState("a", v1alpha1.StateFailed, "connection refused")
	w.kubectl("delete validatingwebhookconfiguration @")
	w.awaitReleased()
	w.wantOrder()
}
