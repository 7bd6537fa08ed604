package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/view/progress"
	"github.com/syncdag/syncdag/test/stack"
)

// inBothModes runs a test of generated workflows with pod steps and with controller steps. It gets the line for their spec.
func inBothModes(t *testing.T, test func(t *testing.T, steps string)) {
	t.Helper()
	for _, mode := range []v1alpha1.Steps{v1alpha1.StepsPod, v1alpha1.StepsController} {
		t.Run(string(mode), func(t *testing.T) { test(t, "steps: "+string(mode)) })
	}
}

// manage applies the world's AppGraph. Each of spec is one field, in flow style.
func (w *world) manage(spec ...string) {
	w.Helper()
	spec = append(spec, "selector: {matchLabels: {world: @}}", "runHistory: 1000")
	if !strings.Contains(strings.Join(spec, " "), "newAppDelay") {
		spec = append(spec, "newAppDelay: 0s")
	}
	w.apply("{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @, namespace: argocd, labels: {world: @}}, spec: {" + strings.Join(spec, ", ") + "}}")
}

// bootstrap has the controller release all the apps for the first time, and returns the commit.
func (w *world) bootstrap(spec ...string) string {
	w.Helper()
	commit := w.start()
	w.manage(spec...)
	w.awaitReleased()
	return commit
}

func (w *world) appGraph(name string) *v1alpha1.AppGraph {
	w.Helper()
	appGraph := &v1alpha1.AppGraph{}
	w.must(stack.Poll(30*time.Second, func() error { return cluster.Client.Get(w.Context(), step.Key("argocd/"+w.expand(name)), appGraph) }))
	return appGraph
}

func (w *world) awaitReady(name string) {
	w.Helper()
	w.eventually("AppGraph "+name+" to be Ready", func() bool {
		appGraph := w.appGraph(name)
		return appGraph.Status.ObservedGeneration == appGraph.Generation && meta.IsStatusConditionTrue(appGraph.Status.Conditions, v1alpha1.ConditionReady)
	})
}

// awaitReleased waits for the workloads, and then for the controller to have nothing left to do.
func (w *world) awaitReleased() {
	w.Helper()
	w.awaitCurrent()
	w.awaitIdle()
	w.awaitReady("@")
	w.awaitIdle()
}

func (w *world) awaitIdle() {
	w.Helper()
	w.eventually("the runs to end", func() bool {
		return !slices.ContainsFunc(w.runs(), func(run wfv1.Workflow) bool { return !run.Status.Fulfilled() })
	})
}

func (w *world) record(name string) v1alpha1.AppStatus {
	w.Helper()
	for _, record := range w.appGraph("@").Status.Apps {
		if record.Name == w.appID(name) {
			return record
		}
	}
	return v1alpha1.AppStatus{}
}

func (w *world) awaitState(name string, state v1alpha1.State, message string) {
	w.Helper()
	w.eventually(fmt.Sprintf("%s to be %s with %q", name, state, message), func() bool {
		record := w.record(name)
		return record.State == state && strings.Contains(record.Message, w.expand(message))
	})
}

func (w *world) awaitCondition(graph, kind, reason string) string {
	w.Helper()
	message := ""
	w.eventually(kind+" to have the reason "+reason, func() bool {
		condition := meta.FindStatusCondition(w.appGraph(graph).Status.Conditions, kind)
		if condition != nil {
			message = condition.Message
		}
		return condition != nil && condition.Reason == reason
	})
	return message
}

func (w *world) awaitEvent(reason, message string) {
	w.Helper()
	w.eventually("the Event "+reason, func() bool {
		return strings.Contains(w.kubectl("get events --field-selector reason="+reason+" -o jsonpath={.items[*].message}"), w.expand(message))
	})
}

func (w *world) runs() []wfv1.Workflow {
	w.Helper()
	list := &wfv1.WorkflowList{}
	w.must(stack.Poll(30*time.Second, func() error {
		return cluster.Client.List(context.Background(), list, client.MatchingLabels{v1alpha1.LabelGraph: w.id})
	}))
	return list.Items
}

func (w *world) describeRuns() string {
	var text strings.Builder
	runs := w.runs()
	for i := range runs[max(0, len(runs)-8):] {
		run := progress.Describe(&runs[max(0, len(runs)-8)+i], time.Now())
		fmt.Fprintln(&text, strings.Join(run.Frame(250, 20, false), "\n"), run.Message)
		if wf := &runs[max(0, len(runs)-8)+i]; !wf.Status.Fulfilled() {
			state, _ := cluster.Run("", "kubectl", "-n", wf.Namespace, "get", "workflow", wf.Name, "-o", "jsonpath={.metadata.annotations} {.status}")
			fmt.Fprintln(&text, state)
		}
	}
	return text.String()
}

// submit creates a Workflow from YAML and returns its name.
func (w *world) submit(manifest string) string {
	w.Helper()
	name, err := cluster.Run(manifest, "kubectl", "create", "-o", "jsonpath={.metadata.name}", "-f", "-")
	w.must(err)
	return name
}

func (w *world) workflow(name string) *wfv1.Workflow {
	w.Helper()
	workflow := &wfv1.Workflow{}
	w.must(stack.Poll(30*time.Second, func() error {
		return cluster.Client.Get(w.Context(), client.ObjectKey{Namespace: "syncdag", Name: w.expand(name)}, workflow)
	}))
	return workflow
}

// awaitWorkflow waits for a Workflow to end in the phase, and returns how its tasks went.
func (w *world) awaitWorkflow(name string, phase wfv1.WorkflowPhase) string {
	w.Helper()
	w.eventually("Workflow "+name+" to end", func() bool { return w.workflow(name).Status.Fulfilled() })
	run := progress.Describe(w.workflow(name), time.Now())
	text := strings.Join(run.Frame(500, 100, false), "\n")
	if run.Phase != phase {
		w.Fatalf("Workflow %s is %s, want %s: %s\n%s", name, run.Phase, phase, run.Message, text)
	}
	return text
}
