package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v3/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-workflows/v3/workflow/hydrator/fake"
	"github.com/argoproj/argo-workflows/v3/workflow/util"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/test/stack"
)

func inEachHome(t *testing.T, test func(t *testing.T, steps string)) {
	t.Helper()
	for _, home := range []v1alpha1.Steps{v1alpha1.StepsController, v1alpha1.StepsRunner, v1alpha1.StepsLocal} {
		t.Run(string(home), func(t *testing.T) { test(t, "--steps "+string(home)) })
	}
}

// submitted returns the name of the world's newest generated Workflow.
func (w *world) submitted() (name string) {
	w.Helper()
	w.eventually("a workflow", func() bool {
		names := strings.Fields(w.kubectl("-n syncdag get workflows --sort-by .metadata.creationTimestamp -o jsonpath={.items[?(.metadata.generateName=='" + w.id + "-')].metadata.name}"))
		name = append([]string{""}, names...)[len(names)]
		return name != ""
	})
	return name
}

func (w *world) awaitSyncing(name string) {
	w.Helper()
	w.eventually("the sync of "+name+" to start", func() bool { return w.live(name).LastOperation().InFlight() })
}

// With the engine killed, nothing can stand between two steps. Started again, it takes one pass for all of them.
func TestStepsNeedNoEngineAndItCatchesUpInOnePass(t *testing.T) {
	long(t)
	declarations := chain(8)
	for i := range 48 {
		declarations = append(declarations, fmt.Sprintf("wide%d:n3", i))
	}
	worlds := map[string]*world{"local": newWorld(t, chain(8)...), "runner": newWorld(t, chain(8)...), "stages": newWorld(t, declarations...)}
	for _, w := range worlds {
		w.hook("n0", "PreSync", "3s", false)
		w.start()
	}
	w := worlds["stages"]
	w.manage()
	local, runner := worlds["local"].begin("run --live -l world=@ --name @ --steps local"), worlds["runner"].begin("run --live -l world=@ --name @ --steps runner")
	for _, w := range worlds {
		w.awaitSyncing("n0")
	}
	w.eventually("the engine to take the run up", func() bool { return w.workflow("@-1").Status.Phase == wfv1.WorkflowRunning })
	cluster.Engine.Kill()
	t.Cleanup(func() { w.must(cluster.RestartEngine(stack.EngineSettings{})) })
	local.ends(0, "8 succeeded")
	runner.ends(0, "8 succeeded")
	w.awaitCurrent()
	w.awaitReady("@")
	w.wantText(w.kubectl("-n syncdag get workflow @-1 -o jsonpath={.spec.templates[*].name}"), "stage-1")
	w.eventually("the nodes to be written", func() bool {
		tasks, err := workflow.Tasks(w.workflow("@-1"))
		return err == nil && workflow.Outcome(tasks) != ""
	})

	// The engine writes at most twice in a pass that ends a Workflow, and would write at least once for each level that it had to do itself.
	const mostWrites = 3
	names := map[*world]string{w: w.id + "-1", worlds["local"]: worlds["local"].submitted(), worlds["runner"]: worlds["runner"].submitted()}
	before := map[*world]int64{}
	for w, name := range names {
		before[w] = w.workflow(name).Generation
	}
	w.must(cluster.Engine.Start())
	for w, name := range names {
		w.wantText(w.awaitWorkflow(name, wfv1.WorkflowSucceeded), "@-n7", "is Healthy at")
		if writes := w.workflow(name).Generation - before[w]; writes > mostWrites {
			t.Errorf("the engine wrote %s %d times", name, writes)
		}
		w.wantOrder()
		w.wantSyncs(1)
	}
}

func TestGatesAndSuspensionKeepTheirMeaning(t *testing.T) {
	long(t)
	t.Parallel()
	inEachHome(t, func(t *testing.T, steps string) {
		w := parallelWorld(t, "a", "b:a", "c:b")
		w.hook("a", "PreSync", "5s", false)
		w.write("gates.yaml", "{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, spec: {selector: {matchLabels: {world: @}}, overrides: [{apps: {names: [@-b]}, after: [{template: approve}]}]}}")
		w.start()
		run := w.begin("run --live --name @ --config " + w.repo.Dir + "/gates.yaml " + steps)
		w.awaitSyncing("a")
		name := w.submitted()
		w.syncdag("suspend "+name, 0, "suspended")
		w.awaitCurrent("a")
		time.Sleep(quiet)
		w.wantAt(0, "b")
		w.syncdag("resume "+name, 0, "resumed")
		run.awaitSaying("syncdag approve")
		w.wantAt(0, "c")
		// With no step waiting, Argo's own resume answers the gate.
		w.must(util.ResumeWorkflow(t.Context(), versioned.NewForConfigOrDie(cluster.Config).ArgoprojV1alpha1().Workflows("syncdag"), fake.Noop, name, ""))
		run.ends(0)
		w.awaitWorkflow(name, wfv1.WorkflowSucceeded)
		w.wantOrder()
		w.wantSyncs(1)
	})
}

func TestRetryRepeatsTheSameRevisionAndArgosOwnHangsNothing(t *testing.T) {
	long(t)
	t.Parallel()
	inEachHome(t, func(t *testing.T, steps string) {
		w := parallelWorld(t, "first", "a:first", "b:a")
		w.write("a/config.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: @-late}}")
		w.start()
		w.run(steps, 1, "@-late")
		failed := w.submitted()
		w.awaitWorkflow(failed, wfv1.WorkflowFailed)
		w.argoRetry(failed)
		w.awaitWorkflow(failed, wfv1.WorkflowFailed)
		w.wantAt(0, "b")

		w.apply("{apiVersion: v1, kind: Namespace, metadata: {name: @-late}}")
		w.commit("b")
		w.syncdag("retry "+failed, 0, "3 succeeded")
		w.wantAt(1, "first", "a", "b")
		w.wantSyncs(1)
		w.syncdag("retry "+w.submitted(), 2, "has not failed")
	})
}

func TestStoppingARunnerOrALocalRunEndsItsSync(t *testing.T) {
	t.Parallel()
	for _, steps := range []string{"runner", "local"} {
		t.Run(steps, func(t *testing.T) {
			w := parallelWorld(t, "a", "b:a")
			w.hook("a", "PreSync", "10m", false)
			w.start()
			run := w.begin("run --live -l world=@ --name @ --steps " + steps)
			w.awaitSyncing("a")
			w.must(util.TerminateWorkflow(t.Context(), versioned.NewForConfigOrDie(cluster.Config).ArgoprojV1alpha1().Workflows("syncdag"), w.submitted()))
			run.ends(1)
			w.eventually("the sync to be terminated", func() bool { return w.live("a").LastOperation().Failed() })
			w.wantAt(0, "a", "b")
		})
	}
}

func TestLocalRunIsInterruptedAndTakenOver(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "c:b")
	w.hook("a", "PreSync", "3s", false)
	w.hook("b", "PreSync", "8s", false)
	w.start()
	w.run("--steps local --detach", 2, "cannot --detach")
	first := w.begin("run --live -l world=@ --name @ --steps local")
	w.awaitSyncing("a")
	w.must(first.command.Process.Signal(os.Interrupt))
	first.ends(1, "To stop it: syncdag stop")
	w.awaitCurrent("a")
	time.Sleep(quiet)
	w.wantAt(0, "b")

	goOn := regexp.MustCompile(`To go on: syncdag (.*)`).FindStringSubmatch(first.stderr.String())[1]
	second := w.begin(goOn)
	w.awaitSyncing("b")
	third := w.begin(goOn)
	second.ends(1, "another executor has taken the workflow over")
	third.ends(0, "3 succeeded")
	w.wantOrder()
	w.wantSyncs(1)
}

func TestRunnerSurvivesEviction(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.hook("a", "PreSync", "5s", false)
	w.start()
	name := w.submit(w.syncdag("generate --live -l world=@ --steps runner", 0))
	w.evictRunner(name)
}

func (w *world) evictRunner(name string) {
	w.Helper()
	w.eventually("the sync to start", func() bool { return w.live("a").LastOperation() != nil })
	first := w.workflow(name).Annotations[v1alpha1.AnnotationExecutor]
	w.kubectl("-n syncdag delete pods -l workflows.argoproj.io/workflow=" + name)
	w.awaitWorkflow(name, wfv1.WorkflowSucceeded)
	if w.workflow(name).Annotations[v1alpha1.AnnotationExecutor] == first {
		w.Error("the first runner did it all")
	}
	w.wantOrder()
	w.wantSyncs(1)
}

func TestRunnerWithoutItsRightsEndsItsWorkflow(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.run("--steps runner --service-account syncdag-step", 1, "forbidden")
	w.wantAt(0, "a")
}

// The second release waits on the mutex, and plans only once it has been admitted.
func TestRunnerFromTemplatesQueuesOnTheMutex(t *testing.T) {
	long(t)
	t.Parallel()
	for _, kind := range []string{"WorkflowTemplate", "ClusterWorkflowTemplate"} {
		t.Run(kind, func(t *testing.T) {
			w := parallelWorld(t, "a", "b:a", "other")
			w.hook("a", "PreSync", "3s", false)
			w.start()
			w.apply(w.syncdag("generate --live -l world=@ --name @ --steps runner --trigger binding --kind "+kind, 0))
			submit := func(changed string) string {
				return w.submit(w.expand(fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {"generateName": "@-", "namespace": "syncdag"},
"spec": {"workflowTemplateRef": {"name": "@", "clusterScope": %t}, "arguments": {"parameters": [{"name": "changed", "value": %q}]}}}`, kind != "WorkflowTemplate", changed)))
			}
			time.Sleep(time.Second) // for the engine's cache to have the template
			first := submit("@-a")
			w.awaitSyncing("a")
			second := submit("@-other")
			w.awaitWorkflow(first, wfv1.WorkflowSucceeded)
			w.awaitWorkflow(second, wfv1.WorkflowSucceeded)
			w.awaitCurrent()
			if w.observer.Last(w.full("other")).Changed.Order < w.observer.Last(w.full("b")).Ready.Order {
				t.Error("the second release did not wait for the first")
			}
		})
	}
}

func TestRunnerFromACronWorkflow(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.start()
	generated, err := cluster.Run("", "syncdag", "generate", "--live", "-l", "world="+w.id, "--name", w.id, "--steps", "runner", "--kind", "CronWorkflow", "--schedule", "@every 5s")
	w.must(err)
	w.must(cluster.Apply(generated))
	w.Cleanup(func() { w.kubectl("-n syncdag delete cronworkflow @") })
	w.awaitCurrent()
	w.wantOrder()
}

func TestAnAppGraphWithPodStepsNeedsNoPod(t *testing.T) {
	w := parallelWorld(t, "a")
	w.bootstrap("steps: pod", "workflow: {serviceAccount: syncdag-step}", "after: [{template: soak, parameters: {duration: 1s}}]")
	if pods := w.kubectl("-n syncdag get pods -o name -l workflows.argoproj.io/workflow=@-1"); pods != "" {
		t.Errorf("the run has %s", pods)
	}
}
