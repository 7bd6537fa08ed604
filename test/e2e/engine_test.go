package e2e

// These run on an engine that is set up as real ones are. None is parallel, as they restart it.

import (
	"fmt"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// withEngine restarts the engine for the rest of the test. `syncdag check` sees it in a Deployment, as on a cluster.
func (w *world) withEngine(settings stack.EngineSettings) {
	w.Helper()
	w.must(cluster.RestartEngine(settings))
	w.Cleanup(func() { w.must(cluster.RestartEngine(stack.EngineSettings{})) })
	w.showEngine("v4.0.5", settings)
}

func (w *world) showEngine(version string, settings stack.EngineSettings) {
	w.Helper()
	var env []string
	for _, variable := range settings.Env {
		name, value, _ := strings.Cut(variable, "=")
		env = append(env, fmt.Sprintf("{name: %s, value: %q}", name, value))
	}
	namespace := settings.Namespace
	if namespace == "" {
		namespace = "argo"
	}
	w.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: engine, namespace: ` + namespace + `}, spec: {replicas: 0, selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: "engine:` + version + `", command: [workflow-controller],
  args: [` + strings.Join(settings.Args, ", ") + `], env: [` + strings.Join(env, ", ") + `]}]}}}}`)
	w.Cleanup(func() { w.kubectl("-n " + namespace + " delete deployment engine --ignore-not-found") })
}

// wantChecked runs `syncdag check`, whose exit code also depends on what other tests have left.
func (w *world) wantChecked(parts ...string) {
	w.Helper()
	out, _ := cluster.Run("", "syncdag", "check")
	w.wantText(out, parts...)
}

func withDefaults(spec string) stack.EngineSettings {
	return stack.EngineSettings{Config: map[string]string{"workflowDefaults": "spec: {" + spec + "}"}}
}

const approveB = "overrides: [{apps: {names: [@-b]}, before: [{template: approve}]}]"

// releaseThroughAGate has the controller release a and b: once with b rejected, and then approved.
func (w *world) releaseThroughAGate(spec ...string) {
	w.Helper()
	w.start()
	w.manage(append(spec, approveB)...)
	w.awaitState("b", v1alpha1.StateRunning, "is at its gate approve")
	w.awaitState("a", v1alpha1.StateReleased, "")
	w.syncdag("approve @-b --reject", 0)
	w.awaitState("b", v1alpha1.StateFailed, "rejected by admin")
	w.awaitWorkflow(w.runs()[0].Name, wfv1.WorkflowFailed)
	w.wantAt(0, "b")
	w.syncdag("retry @ --detach", 0)
	w.awaitState("b", v1alpha1.StateRunning, "is at its gate approve")
	w.syncdag("approve @-b", 0)
	w.awaitReleased()
	w.wantOrder()
	w.wantSyncs(1)
	if runs := len(w.runs()); runs != 2 {
		w.Errorf("%d runs", runs)
	}
	w.kubectl("delete appgraph @")
}

func TestEngineWithDefaultsThatRetryAndDelete(t *testing.T) {
	long(t)
	newWorld(t).withEngine(withDefaults(`retryStrategy: {limit: 2, retryPolicy: Always}, ttlStrategy: {secondsAfterCompletion: 0}, podGC: {strategy: OnPodCompletion}`))
	inBothModes(t, func(t *testing.T, steps string) {
		w := newWorld(t, "a", "b:a")
		w.releaseThroughAGate(steps)

		w.commit()
		w.write("gate.yaml", "{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, spec: {selector: {matchLabels: {world: @}}, "+steps+", "+approveB+"}}")
		for _, verdict := range []struct {
			flag, summary string
			code          int
		}{{"--reject", "1 succeeded, 1 failed, 1 skipped", 1}, {"", "3 succeeded", 0}} {
			run := w.begin("run --live --name @ --config " + w.repo.Dir + "/gate.yaml")
			run.awaitSaying("waits for `syncdag approve")
			w.syncdag("approve @-b "+verdict.flag, 0)
			run.ends(verdict.code, verdict.summary)
		}
		w.wantAt(2, "a", "b")
	})
	newWorld(t).wantChecked("the default retryStrategy", "the default ttlStrategy", "the default podGC", "Argo Workflows 4 cannot be nudged", "Upgrade Argo Workflows to 4.0.7")
}

func TestEngineWithADefaultDeadline(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.withEngine(withDefaults("activeDeadlineSeconds: 10"))
	w.start()
	w.manage(approveB)
	w.wantChecked("ends a Workflow after 10s")
	w.awaitState("b", v1alpha1.StateRunning, "is at its gate approve")
	w.awaitWorkflow("@-1", wfv1.WorkflowFailed)
	// The question outlasts its Workflow.
	w.wantAt(0, "b")
	w.approveAtGate("b", "")
	w.awaitReleased()
}

func TestEngineWithAnInstanceID(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.withEngine(stack.EngineSettings{Config: map[string]string{"instanceID": "blue"}})
	w.start()
	w.installPodGate()
	const checkB = "overrides: [{apps: {names: [@-b]}, before: [" + podGate + "]}]"
	w.manage(checkB)
	ignored := w.begin("run --live -l world=@ --steps pod --name @-ignored --ignore-gates")
	w.wantChecked("--instance-id blue", `✖ no engine takes the runs of AppGraph @`)
	w.awaitState("b", v1alpha1.StateRunning, "waits for Argo Workflows to start a gate")
	w.wantAt(1, "a")
	ignored.awaitSaying("or have an instanceID")
	w.kubectl("-n syncdag delete workflows -l !workflows.argoproj.io/completed,!" + v1alpha1.LabelGraph)
	// The run that no engine took must not hold up the corrected AppGraph.
	w.manage(checkB, "workflow: {instanceID: blue}")
	w.awaitReleased()
	w.kubectl("delete appgraph @")
	w.commit()
	w.run("--steps pod --instance-id blue", 0)
	w.wantAt(2, "a", "b")
}

func TestEngineThatTakesOnlyReferences(t *testing.T) {
	long(t)
	for mode, steps := range map[string]string{"Strict": "steps: pod", "Secure": "steps: controller"} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, "a", "b:a")
			settings := withDefaults("retryStrategy: {limit: 2}")
			settings.Config["workflowRestrictions"] = "templateReferencing: " + mode
			w.withEngine(settings)
			w.releaseThroughAGate(steps, "workflow: {byReference: true}")
			w.eventually("the runs' templates to go with them", func() bool {
				return w.kubectl("-n syncdag get workflowtemplates -o name -l "+v1alpha1.LabelGraph+"=@") == ""
			})
			w.wantChecked("templateReferencing: " + mode)
			w.commit()
			w.run("--steps pod", 1, "workflowTemplateRef", "`syncdag check` tells")
			w.run("--by-reference --steps controller", 0)
			w.commit()
			// The template comes first, and then the Workflow.
			for _, document := range strings.Split(w.syncdag("generate --live -l world=@ --name @ --by-reference", 0), "---\n") {
				time.Sleep(time.Second)
				w.submit(document)
			}
			w.awaitCurrent()
			w.wantOrder()
		})
	}
}

func TestNamespacedEngine(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.apply(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: @, namespace: syncdag}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: @, namespace: syncdag},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: @, namespace: syncdag}]}`)
	w.withEngine(stack.EngineSettings{Namespace: "syncdag", Account: w.id, Args: []string{"--namespaced"}})
	w.wantChecked("the engine is namespaced")
	w.releaseThroughAGate("workflow: {inline: true}")
	w.commit()
	w.run("--steps pod", 1, "forbidden", "`syncdag check` tells")
	w.run("--steps pod --inline", 0)
	w.wantAt(2, "a", "b")
}

func TestEngineThatCompressesOtherwise(t *testing.T) {
	long(t)
	const variable = "WORKFLOW_COMPRESSION_ALGORITHM"
	if !cluster.EngineHas(variable) {
		t.Skip("needs Argo Workflows 4.1; internal/workflow/runs/nodes_test.go has it on plain values")
	}
	for _, format := range []string{"zstd", "brotli"} {
		t.Run(format, func(t *testing.T) {
			w := newWorld(t, "a", "b:a", "c:b", "d:c")
			w.withEngine(stack.EngineSettings{Env: []string{variable + "=" + format}})
			w.wantChecked("with " + format)
			w.releaseWithCompressedNodes()
		})
	}
}

// With the engine stopped, the test leaves on the run what an engine with a database would.
func TestOffloadedNodesAreRefusedByName(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.start()
	w.manage(approveB)
	w.awaitState("b", v1alpha1.StateRunning, "is at its gate approve")
	w.killEngine()
	w.kubectl(`-n syncdag patch workflow @-1 --type merge -p {"status":{"nodes":null,"offloadNodeStatusVersion":"fnv:1"}}`)
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionEngineDown, "EngineDown"), "nodeStatusOffLoad")
	w.wantAt(0, "b")
	w.approveAtGate("b", "")
	w.awaitCurrent()
	w.kubectl("-n syncdag delete workflow @-1 --ignore-not-found")

	w.kubectl(`-n argo patch configmap workflow-controller-configmap -p {"data":{"persistence":"{\"nodeStatusOffLoad\":true}"}}`)
	w.showEngine("v4.0.5", stack.EngineSettings{Env: []string{"ALWAYS_OFFLOAD_NODE_STATUS=true"}})
	w.wantChecked("✖ the engine offloads")
	w.kubectl(`-n argo patch configmap workflow-controller-configmap -p {"data":{"persistence":null}}`)
}

func TestCheckSeesAtOnceThatTheControllerDied(t *testing.T) {
	long(t)
	w := newWorld(t)
	cluster.Controller.Kill()
	defer func() { w.must(cluster.RestartController()) }()
	w.syncdag("check", 1, "no controller holds the lease")
}
