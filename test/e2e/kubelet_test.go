package e2e

// These need NODE=real. The controller is then a pod, and steps run under Argo's own executor, all from the image that `make release` builds.

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/test/stack"
)

func needKubelet(t *testing.T) {
	t.Helper()
	if !cluster.RealNode() {
		t.Skip("needs NODE=real")
	}
}

func TestKubeletRunsReleasesInARestrictedNamespace(t *testing.T) {
	needKubelet(t)
	w := newWorld(t)
	w.kubectl("label namespace syncdag pod-security.kubernetes.io/enforce=restricted")
	t.Cleanup(func() { w.kubectl("label namespace syncdag pod-security.kubernetes.io/enforce-") })
	w.eventually("the level to be enforced", func() bool {
		_, err := cluster.Run("", "kubectl", "-n", "syncdag", "run", "plain", "--image", "any", "--dry-run=server")
		return err != nil
	})
	const executor = "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}"
	w.wantChecked("executor: {" + executor + "}")
	w.must(cluster.RestartEngine(stack.EngineSettings{Config: map[string]string{"executor": executor}}))
	w.kubectl("-n syncdag rollout restart deployment syncdag-controller")
	w.kubectl("-n syncdag rollout status --timeout 2m deployment syncdag-controller")
	w = newWorld(t, "a", "b:a")
	w.apps["a"].readyAfter = "3s"
	w.bootstrap("overrides: [{apps: {names: [@-a]}, after: [{template: soak, parameters: {duration: 1s}}]}]")
	w.commit()
	w.notice("b")
	w.awaitReleased()
	w.commit()
	// Only a generated workflow has its steps in pods.
	w.run("--steps pod --ignore-gates", 0)
	w.wantOrder()
}

func TestKubeletPassesAStepsLastLineOn(t *testing.T) {
	long(t)
	needKubelet(t)
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].source = `source: {repoURL: "$REPO", path: nowhere}`
	w.start()
	w.run("--steps pod", 1, "✖ @-a: argocd/@-a has ComparisonError", "1 failed, 1 skipped")
}

func TestKubeletRunsALostStepAgain(t *testing.T) {
	long(t)
	needKubelet(t)
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].readyAfter = "10s"
	w.start()
	name := w.submit(w.syncdag("generate --live -l world=@", 0))
	w.eventually("the rollout to start", func() bool { return w.at("a") == 1 })
	w.kubectl("-n syncdag delete pods --field-selector status.phase=Running -l workflows.argoproj.io/workflow=" + name)
	w.awaitWorkflow(name, wfv1.WorkflowSucceeded)
	w.wantSyncs(1)
	w.wantOrder()
}

func TestKubeletReplacesAnEvictedRunner(t *testing.T) {
	long(t)
	needKubelet(t)
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].readyAfter = "10s"
	w.start()
	w.evictRunner(w.submit(w.syncdag("generate --live -l world=@ --steps runner", 0)))
}

func TestKubeletNeverStartsAStep(t *testing.T) {
	long(t)
	needKubelet(t)
	t.Parallel()
	t.Run("under the controller, with no node to run on", func(t *testing.T) {
		w := parallelWorld(t, "a", "b:a")
		w.start()
		w.write("graph.yaml", "{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, spec: {selector: {matchLabels: {world: @}}, timeout: 10s, workflow: {nodeSelector: {nowhere: really}}}}")
		w.run("--steps pod --config "+filepath.Join(w.repo.Dir, "graph.yaml"), 1, "its pod did not start: Unschedulable")
	})
	t.Run("with only the engine, and no image", func(t *testing.T) {
		w := parallelWorld(t, "a")
		w.start()
		// The controller does not see a Workflow with no label of ours.
		name := w.submit(w.expand(`---
{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {name: @, namespace: syncdag}, spec: {serviceAccountName: syncdag-step, entrypoint: wait,
  workflowTemplateRef: {name: syncdag, clusterScope: true}, arguments: {parameters: [{name: app, value: @-a}, {name: timeout, value: 1s}, {name: image, value: "localhost:1/absent"}]}}}`))
		w.awaitWorkflow(name, wfv1.WorkflowFailed)
		w.wantText(w.kubectl("-n syncdag get workflow @ -o jsonpath={.status.nodes.*.message}"), "specified deadline")
	})
}

func TestKubeletRunsThePackagedChartFromInstallToUninstall(t *testing.T) {
	long(t)
	needKubelet(t)
	w, chart := newWorld(t, "a", "b:a"), cluster.Shipped("syncdag-"+deploy.Version()+".tgz")
	w.syncdag("uninstall --yes", 0)
	t.Cleanup(func() { w.must(cluster.Install()) })
	w.kubectl("wait --for=delete crd/appgraphs.syncdag.io")
	w.tool("helm", "install", "syncdag", chart, "-n", "syncdag", "--wait", "--set", "replicas=2,nodeSelector.kubernetes\\.io/os=linux,imagePullSecrets[0].name=registry")
	w.wantText(w.kubectl("-n syncdag get deployment syncdag-controller"), " 2/2 ")
	w.wantText(w.kubectl("-n syncdag exec deploy/syncdag-controller -- /syncdag version"), "syncdag "+deploy.Version())
	w.automatedFamily()
	w.awaitAutoSynced()
	w.syncdag("init -l world=@ --name @", 0)
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.tool("helm", "upgrade", "syncdag", chart, "-n", "syncdag", "--wait", "--reuse-values", "--set", "diagnose=true")
	w.syncdag("wait @ --revision "+w.commit(), 0)
	if last := w.live("b").LastOperation(); !last.Ours() {
		t.Errorf("b was synced by %s", last.Initiator())
	}
	w.kubectl("delete appgraph @")
	w.tool("helm", "uninstall", "syncdag", "-n", "syncdag", "--wait")
	if windows := w.windows(); strings.Contains(windows, "syncdag") {
		t.Errorf("the hold is left: %s", windows)
	}
}

// tunnelTo is a proxy that leads every CONNECT to one address.
func tunnelTo(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer func() { _ = far.Close() }()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer func() { _ = near.Close() }()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}
}

func TestKubeletNotifiesOverHTTPSWithAPrivateCAAndAProxy(t *testing.T) {
	needKubelet(t)
	w, received := newWorld(t, "a"), &inbox{}
	receiver := httptest.NewTLSServer(received)
	t.Cleanup(receiver.Close)
	// Pods reach this process at the API server's address, which exists only in the node's network namespace.
	api, err := url.Parse(cluster.Config.Host)
	w.must(err)
	listener, err := net.Listen("tcp", net.JoinHostPort(api.Hostname(), "0"))
	w.must(err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() { _ = http.Serve(listener, tunnelTo(receiver.Listener.Addr().String())) }()

	ca := filepath.Join(t.TempDir(), "ca.pem")
	w.must(os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: receiver.Certificate().Raw}), 0o600))
	w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: syncdag-notifications-cm, namespace: argocd},
  data: {service.webhook.team: "url: https://example.com/secret-path", subscriptions: "[{recipients: [team], triggers: [on-released]}]"}}`)
	t.Cleanup(func() { w.kubectl("delete configmap syncdag-notifications-cm") })
	installAndTry := func(flags string) error {
		w.syncdag("install --proxy http://"+listener.Addr().String()+flags, 0)
		w.kubectl("-n syncdag rollout status --timeout 2m deployment syncdag-controller")
		w.eventually("the old pod to go", func() bool {
			return len(strings.Fields(w.kubectl("-n syncdag get pods -l app.kubernetes.io/name=syncdag-controller -o name"))) == 1
		})
		_, err := cluster.Run("", "kubectl", "-n", "syncdag", "exec", "deploy/syncdag-controller", "--", "/syncdag", "notify", "team")
		return err
	}
	if err := installAndTry(""); err == nil || !strings.Contains(err.Error(), "unknown authority") || strings.Contains(err.Error(), "secret-path") {
		t.Errorf("with no CA: %v", err)
	}
	w.must(installAndTry(" --ca-file " + ca))
	w.bootstrap()
	w.eventually("both messages", func() bool { return len(received.all("on-test")) == 1 && len(received.all("on-released")) == 1 })
	if log := w.kubectl("-n syncdag logs deploy/syncdag-controller"); strings.Contains(log, "secret-path") {
		t.Errorf("the URL is in the log:\n%s", log)
	}
}

func TestKubeletGivesTheLastLineOfAGatesLog(t *testing.T) {
	long(t)
	needKubelet(t)
	w := parallelWorld(t, "a")
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [
  {name: check, container: {image: "syncdag:dev", imagePullPolicy: Never, command: [/syncdag, version, --no-such-flag]}}]}}`)
	w.start()
	w.manage("after: [{workflowTemplate: @, template: check}]")
	w.awaitState("a", v1alpha1.StateFailed, "failed its gate check")
	w.syncdag("why @-a", 0, "its last line: See `syncdag version --help`.", "kubectl -n syncdag logs @-1-check-")
}
