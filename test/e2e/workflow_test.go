package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v3/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-workflows/v3/workflow/hydrator/fake"
	"github.com/argoproj/argo-workflows/v3/workflow/util"

	"github.com/syncdag/syncdag/templates"
	"github.com/syncdag/syncdag/test/stack"
)

func TestObserverCatchesAWrongOrder(t *testing.T) {
	w := parallelWorld(t, "a:b", "b")
	w.start()
	w.run("", 0)
	w.awaitCurrent()
	if wrong := stack.OutOfOrder(w.observer.Crossings([]stack.Edge{{From: w.full("a"), To: w.full("b")}}, w.due)); len(wrong) != 1 {
		t.Errorf("b went before a, and the observer found %v", wrong)
	}
}

func TestFailureSkipsDescendantsAndOtherBranchesFinish(t *testing.T) {
	w := parallelWorld(t, "root", "bad:root", "child:bad", "grandchild:child", "good:root", "last:good")
	w.hook("bad", "PreSync", "100ms", true)
	w.start()
	name := w.submit(w.syncdag("generate --live -l world=@", 0))
	w.awaitWorkflow(name, wfv1.WorkflowFailed)
	w.awaitCurrent("last")
	if w.live("child").LastOperation() != nil || w.live("grandchild").LastOperation() != nil {
		t.Error("a descendant of the failed app was touched")
	}
	w.wantText(w.kubectl("-n syncdag get workflow "+name+" -o jsonpath={.status.nodes.*.message}"), "argocd/@-bad failed to sync: PreSync hook @-bad-migrate failed")
}

func TestMaxFailuresStopsOtherBranches(t *testing.T) {
	w := parallelWorld(t, "bad", "slow", "late:slow")
	w.hook("bad", "PreSync", "100ms", true)
	w.apps["slow"].readyAfter = "12s"
	w.start()
	w.run("--steps pod --max-failures 1", 1, "maxFailures (1) was reached")
	w.wantAt(0, "late")
}

// argoRetry does what `argo retry` does.
func (w *world) argoRetry(name string) {
	w.Helper()
	// For this long the engine ignores a Workflow that it has ended.
	time.Sleep(time.Until(w.workflow(name).Status.FinishedAt.Add(12 * time.Second)))
	retried, pods, err := util.FormulateRetryWorkflow(w.Context(), w.workflow(name), false, "", nil)
	w.must(err)
	for _, pod := range pods {
		w.kubectl("-n syncdag delete pod --ignore-not-found " + pod)
	}
	w.kubectl("-n syncdag delete workflowtaskresults -l workflows.argoproj.io/workflow=" + name)
	// A late touch may have changed the Workflow meanwhile.
	w.must(stack.Poll(patience, func() error {
		retried.ResourceVersion = w.workflow(name).ResourceVersion
		return cluster.Client.Update(w.Context(), retried)
	}))
}

func TestRetryingAnOldWorkflowNeverRollsBack(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	w.hook("a", "PreSync", "100ms", true)
	w.start()
	old := w.submit(w.syncdag("generate --live -l world=@", 0))
	w.awaitWorkflow(old, wfv1.WorkflowFailed)
	failed := w.live("a").LastOperation().ID()
	w.argoRetry(old)
	w.awaitWorkflow(old, wfv1.WorkflowFailed)
	if w.live("a").LastOperation().ID() == failed {
		t.Error("a retry with nothing newer did not sync again")
	}

	w.hook("a", "PreSync", "100ms", false)
	w.commit()
	w.run("", 0)
	w.argoRetry(old)
	w.wantText(w.awaitWorkflow(old, wfv1.WorkflowFailed), "superseded: argocd/@-a was synced to")
	w.wantAt(2, "a", "b")
	w.wantSyncs(1)
}

// It stops the controller, which leaves the engine at its own pace.
func TestWorkflowNeedsOnlyArgoWorkflows(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.stopController()
	w.start()
	// A controller that is stopped just as it renews its lease leaves it to run out.
	w.eventually("the lease to be free", func() bool { _, err := cluster.Run("", "syncdag", "check"); return err != nil })
	w.syncdag("check", 1, "no controller holds the lease", "only after 10s")
	w.awaitWorkflow(w.submit(w.syncdag("generate --live -l world=@ --inline", 0)), wfv1.WorkflowSucceeded)
	w.awaitCurrent()
}

func TestExternalDependencyIsWaitedForAndNeverSynced(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.start()
	w.write("apps/b.yaml", w.manifest("b"))
	w.syncdag("run "+w.repo.Dir+"/apps", 2, "depends on argocd/@-a, which does not exist")
	run := w.begin("run --external wait " + w.repo.Dir + "/apps")
	run.awaitSaying("is OutOfSync")
	w.wantAt(0, "a", "b")
	w.syncByHand("a", "{}")
	run.ends(0)
	w.wantOrder()
}

func TestAwkwardNamesAndWavesRun(t *testing.T) {
	w := parallelWorld(t)
	names := []string{"in", "count", "1.x", "plan", "join"}
	for i, name := range names {
		w.write("apps/"+name+".yaml", `{apiVersion: argoproj.io/v1alpha1, kind: Application,
 metadata: {name: "`+name+`", labels: {world: @}, annotations: {argocd.argoproj.io/sync-wave: "`+[]string{"-1", "-1", "-1", "0", "0"}[i]+`"}},
 spec: {project: @, source: {repoURL: "$REPO", path: "`+name+`"}, destination: {name: in-cluster, namespace: @}}}`)
		w.write(name+"/c.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: "`+name+`"}}`)
	}
	w.commitFiles()
	w.kubectl("apply -f " + w.repo.Dir + "/apps")
	w.syncdag("run "+w.repo.Dir+"/apps --steps controller", 0, "5 succeeded")
}

func TestInterruptedRunGoesOnAndCanBeStopped(t *testing.T) {
	long(t)
	t.Parallel()
	inBothModes(t, func(t *testing.T, steps string) {
		w := parallelWorld(t, "a", "b:a")
		w.hook("a", "PreSync", "10m", false)
		w.start()
		run := w.begin("run --live -l world=@ --name @ --" + strings.Replace(steps, ":", "", 1))
		run.awaitSaying("hook")
		w.must(run.command.Process.Signal(os.Interrupt))
		run.ends(1, "Still running: @-a", "syncdag stop @-")
		_, advice, _ := strings.Cut(run.stderr.String(), "To stop it: syncdag ")
		w.syncdag(advice, 0, "stopped")
		w.awaitWorkflow(strings.Fields(advice)[1], wfv1.WorkflowFailed)
		w.eventually("the sync to be terminated", func() bool { return w.live("a").LastOperation().Failed() })
		w.wantAt(0, "a", "b")
		w.syncdag("stop @-nothing", 2, "neither an AppGraph nor")
	})
}

func TestControllerStepsWithstandArgoResumeStopAndTerminate(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"stop", "terminate"} {
		t.Run(verb, func(t *testing.T) {
			w := parallelWorld(t, "a", "b")
			w.apps["b"].wave = "1" // only the engine keeps this order
			w.hook("a", "PreSync", "10m", false)
			w.start()
			name := w.submit(w.syncdag("generate --live -l world=@ --steps controller", 0))
			w.eventually("the sync to start", func() bool { return w.live("a").LastOperation().InFlight() })
			w.eventually("the step to have a node", func() bool { return util.IsWorkflowSuspended(w.workflow(name)) })
			workflows := versioned.NewForConfigOrDie(cluster.Config).ArgoprojV1alpha1().Workflows("syncdag")
			if err := util.ResumeWorkflow(t.Context(), workflows, fake.Noop, name, ""); err == nil {
				t.Error("argo resume completed a step")
			}
			time.Sleep(time.Second)
			if verb == "stop" {
				w.must(util.StopWorkflow(t.Context(), workflows, fake.Noop, name, "", ""))
			} else {
				w.must(util.TerminateWorkflow(t.Context(), workflows, name))
			}
			w.awaitWorkflow(name, wfv1.WorkflowFailed)
			w.eventually("the sync to be terminated", func() bool { return w.live("a").LastOperation().Failed() })
			w.wantAt(0, "a", "b")
		})
	}
}

// The engine compresses the nodes of a Workflow over 1 MiB. Every node repeats its inputs, so padding one gets it there.
func TestControllerStepsCompleteCompressedNodes(t *testing.T) {
	parallelWorld(t, "a", "b:a", "c:b", "d:c").releaseWithCompressedNodes()
}

func (w *world) releaseWithCompressedNodes() {
	w.start()
	workflow := &wfv1.Workflow{}
	w.must(json.Unmarshal([]byte(w.syncdag("generate --live -l world=@ --steps controller -o json", 0)), workflow))
	for i := range workflow.Spec.Templates {
		if template := &workflow.Spec.Templates[i]; template.Name == templates.SyncAndWait {
			template.Inputs.Parameters = append(template.Inputs.Parameters, wfv1.Parameter{Name: "parents", Default: wfv1.AnyStringPtr(strings.Repeat(" ", 300<<10))})
		}
	}
	w.must(cluster.Client.Create(w.Context(), workflow))
	w.awaitWorkflow(workflow.Name, wfv1.WorkflowSucceeded)
	if w.workflow(workflow.Name).Status.CompressedNodes == "" {
		w.Error("the nodes were not compressed")
	}
	w.awaitCurrent()
	w.wantOrder()
}

func TestParallelismLimitsControllerSteps(t *testing.T) {
	w := parallelWorld(t, "a", "b", "c")
	w.start()
	w.run("--steps controller --parallelism 1", 0)
	w.awaitCurrent()
	for _, x := range w.names {
		for _, y := range w.names {
			first, second := w.observer.Last(w.full(x)), w.observer.Last(w.full(y))
			if first.Changed.Order < second.Changed.Order && first.Ready.Order > second.Changed.Order {
				t.Errorf("%s and %s were rolled out together", x, y)
			}
		}
	}
}
