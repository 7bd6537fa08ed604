package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

func TestAppOfAnotherArgoCDStopsNothingElse(t *testing.T) {
	w := parallelWorld(t, "a", "foreign")
	w.apps["foreign"].annotations = `argocd.argoproj.io/skip-reconcile: "true"`
	w.start()
	w.patch("foreign", `{"status":{"controllerNamespace":"elsewhere"}}`)
	w.manage()
	w.awaitState("foreign", v1alpha1.StateInvalid, "belongs to the Argo CD in namespace elsewhere")
	w.manage("exclude: [{names: [@-foreign]}]")
	w.commit("a")
	w.notice("a")
	w.awaitCurrent("a")
	w.awaitReady("@")
}

func TestRunThatIsTooLargeStallsWithARemedy(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.manage("before: [{workflowTemplate: checks, template: smoke, parameters: {note: " + strings.Repeat("x", 130<<10) + "}}]")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "Failed"), "cannot be put into a run", "Shorten the parameters")
	w.syncdag("why @-a", 0, "cannot be put into a run")
	w.syncdag("run @", 1, "cannot be put into a run")
	w.manage()
	w.awaitReleased()
}

func TestARollbackWhileAGatesPodRunsKeepsTheAppOut(t *testing.T) {
	long(t)
	w := parallelWorld(t, "staging", "prod")
	w.apps["prod"].wave = "1"
	first := w.bootstrap("steps: pod")
	open := filepath.Join(t.TempDir(), "open")
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [
  {name: door, container: {image: busybox, command: [sh, -c, "until test -e ` + open + `; do sleep 0.2; done"]}}]}}`)
	w.manage("steps: pod", "overrides: [{apps: {names: [@-prod]}, before: [{workflowTemplate: @, template: door}]}]")
	w.commit()
	w.notice()
	w.awaitState("prod", v1alpha1.StateRunning, "is at its gate door")
	w.syncByHand("staging", `{"revision":"`+first+`"}`)
	w.awaitState("staging", v1alpha1.StateSuspended, "was rolled back")
	w.must(os.WriteFile(open, nil, 0o600))
	w.awaitState("prod", v1alpha1.StateWaiting, "waits for argocd/@-staging")
	w.awaitIdle()
	w.wantAt(1, "prod")
}

func TestAppGraphsThatWaitForEachOtherAreStalled(t *testing.T) {
	w := parallelWorld(t, "a:b", "b:a")
	w.start()
	w.manage("exclude: [{names: [@-b]}]")
	w.apply("{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @-second, namespace: argocd, labels: {world: @}}, spec: {projects: [@], exclude: [{names: [@-a]}]}}")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "Loop"), "argocd/@-a → argocd/@-b → argocd/@-a")
	w.syncdag("why @-a", 0, "wait for each other")
}

func TestRootThatManagesItsOwnAppGraph(t *testing.T) {
	long(t)
	w := newWorld(t, "child")
	health, err := os.ReadFile(filepath.Join(stack.Root(), "deploy", "argocd-health.yaml"))
	w.must(err)
	w.withSettings(string(health))
	appGraph := "{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @, namespace: argocd, labels: {world: @}}, spec: {parents: [@-root], newAppDelay: 0s}}"
	w.apps["child"].wave, w.apps["root"] = "1", &app{}
	w.write("root/appgraph.yaml", appGraph)
	w.write("root/child.yaml", w.manifest("child"))
	w.commit()
	w.create("root")
	w.apply(appGraph)
	w.awaitReleased()

	respec := func(release int) {
		path := fmt.Sprint("moved", release)
		w.write(path+"/deployment.yaml", deployment("@-child", release, &app{}))
		w.apps["child"].source = `source: {repoURL: "$REPO", targetRevision: main, path: ` + path + `}`
		w.write("root/child.yaml", w.manifest("child"))
		w.commitFiles()
		w.notice("root")
	}
	respec(7)
	w.eventually("the child's new spec to be released", func() bool { return w.at("child") == 7 })
	w.awaitReady("@")

	// The health check of the first release knows no such AppGraph, so the two wait for each other.
	source, err := stack.ReleasedSource(stack.FirstRelease)
	w.must(err)
	health, err = os.ReadFile(filepath.Join(source, "deploy", "argocd-health.yaml"))
	w.must(err)
	w.withSettings(string(health))
	respec(8)
	w.eventually("the loop to be named", func() bool {
		w.notice("root")
		stalled := meta.FindStatusCondition(w.appGraph("@").Status.Conditions, v1alpha1.ConditionStalled)
		return stalled.Reason == "Loop" && strings.Contains(stalled.Message, w.expand("argocd/@-root waits for the health of this AppGraph"))
	})
}

func TestSoakAcceptsWhatItsAppDoes(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].policy = "{syncOptions: [Validate=false]}"
	w.write("a/differs.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, "+droppedField+"}")
	w.bootstrap("acceptOutOfSync: true", "after: [{template: soak, parameters: {duration: 1s}}]")
}

func TestTenantsAppGraphIsKeptToItsNamespace(t *testing.T) {
	w := newWorld(t, "victim")
	w.start()
	w.stopController()
	controller := w.begin("controller --leader-elect=false --app-namespaces argocd,@")
	for spec, complaint := range map[string]string{
		"before: [{clusterWorkflowTemplate: syncdag, template: sync-and-wait, parameters: {app: argocd/@-victim}}]": "may affect only its own namespace",
		"workflow: {serviceAccount: syncdag-controller, image: own}":                                                "only an AppGraph in Argo CD's namespace",
		"workflow: {image: own}": "--tenant-images",
	} {
		w.apply("{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: tenant, namespace: @}, spec: {selector: {}, " + spec + "}}")
		w.eventually("the refusal of "+spec, func() bool { return strings.Contains(w.kubectl("-n @ get appgraph tenant"), complaint) })
	}
	w.kubectl("-n @ delete appgraph tenant")
	w.must(controller.command.Process.Signal(os.Interrupt))
	controller.ends(0)
	time.Sleep(time.Second)
	w.wantAt(0, "victim")
}
