package e2e

import (
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

func (w *world) wantSteps(workflow string, want v1alpha1.Steps) {
	w.Helper()
	if got := w.workflow(workflow).Labels[v1alpha1.LabelSteps]; got != string(want) {
		w.Errorf("%s has the steps %q, want %s", workflow, got, want)
	}
}

func TestRunHasLocalStepsAndDetachedARunner(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.start()
	w.run("", 0, "2 succeeded")
	w.wantSteps(w.submitted(), v1alpha1.StepsLocal)

	w.commit()
	w.run("--detach --workflow-namespace @", 1, "nothing was submitted", "@/syncdag-runner does not exist", "leave out --detach")
	detached := strings.TrimSpace(w.run("--detach", 0))
	w.wantSteps(detached, v1alpha1.StepsRunner)
	w.awaitCurrent()
	w.wantOrder()
}

func TestRunSaysWhichStepsNeedFewerRights(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.kubectl("-n @ create serviceaccount ci")
	asCI := " --token=" + strings.TrimSpace(w.kubectl("-n @ create token ci"))
	grant := func(namespace, role, rule string) {
		w.kubectl("-n " + namespace + " create role @-" + role + " " + rule)
		w.kubectl("-n " + namespace + " create rolebinding @-" + role + " --role @-" + role + " --serviceaccount @:ci")
	}
	grant("argocd", "read", "--verb get,list --resource applications,applicationsets,appprojects,appgraphs")
	grant("syncdag", "submit", "--verb create,get,list,watch --resource workflows")
	w.run(asCI, 1, "nothing was submitted", "patch applications in argocd, watch applications in argocd", "--steps runner")

	grant("argocd", "watch", "--verb watch --resource applications")
	grant("argocd", "sync", "--verb patch --resource applications --resource-name @-a")
	w.run(asCI, 1, "create configmaps in syncdag", "patch workflows in syncdag", "--steps runner")
	w.wantAt(0, "a")
	w.run("--steps runner"+asCI, 0)

	grant("syncdag", "steps", "--verb create,get,update,patch --resource workflows,configmaps")
	w.commit()
	w.run(asCI, 0)
	w.wantAt(2, "a")
}

// Those that have their own copy of a library pass today's program what their release passed its own.
func TestWorkflowsThatEarlierReleasesStoredStillRun(t *testing.T) {
	long(t)
	stored := map[*world]string{}
	for _, commit := range []string{"d9f06c7", "70bf463", "6ec52fc"} {
		for _, inline := range []string{"--inline=false", "--inline"} {
			w := newWorld(t, "a", "b")
			w.inWaves(2)
			w.start()
			w.write("graph.yaml", `{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, spec: {selector: {matchLabels: {world: @}},
  overrides: [{apps: {names: [@-b]}, after: [{template: soak, parameters: {duration: 1s}}]}]}}`)
			w.must(cluster.AddReleased(commit))
			stored[w] = w.submit(w.tool(stack.Released, "generate", "--live", "--config", w.repo.Dir+"/graph.yaml", inline))
		}
	}
	for w, name := range stored {
		w.awaitWorkflow(name, wfv1.WorkflowSucceeded)
		w.wantOrder()
	}
}
