package workflow

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// randomWaves has 60 apps on one or two clusters, each with waves of its own, and a few depends-on edges.
func randomWaves(random *rand.Rand) ordering.Input {
	var in ordering.Input
	clusters, waves := 1+random.IntN(2), 2+random.IntN(8)
	for i := range 60 {
		app := &argoapi.Application{}
		app.Namespace, app.Name, app.Spec.Destination.Name = "argocd", fmt.Sprint("n", i), fmt.Sprint("c", random.IntN(clusters))
		app.Annotations = map[string]string{v1alpha1.AnnotationSyncWave: fmt.Sprint(i * waves / 60)}
		if i > 0 && random.IntN(5) == 0 {
			app.Annotations[v1alpha1.AnnotationDependsOn] = fmt.Sprint("n", random.IntN(i))
		}
		in.Apps = append(in.Apps, ordering.App{Application: app})
	}
	return in
}

func TestStagesKeepTheOrder(t *testing.T) {
	random, staged := rand.New(rand.NewPCG(1, 2)), 0
	spec := v1alpha1.AppGraphSpec{WavesPerCluster: true}
	const rounds = 100
	for round := range rounds {
		order, faults := ordering.NewOrder(randomWaves(random), ordering.Rules{Spec: spec})
		workflow, err := OfRun(order, nil, spec, "run")
		if err != nil || faults != nil {
			t.Fatal(err, faults)
		}
		if workflow.GetTemplateByName("stage-1") != nil {
			staged++
		}
		tasks, byApp := graph.New[bool](), map[string]string{}
		for _, task := range TasksAt(workflow, nil) {
			tasks.Add(task.Name)
			for _, name := range task.After {
				tasks.Connect(name, task.Name, true)
			}
			byApp[task.App] = task.Name
		}
		for _, id := range order.Selected() {
			want, got := order.Graph.Ancestors(id), tasks.Ancestors(byApp[id])
			for _, other := range order.Selected() {
				if byApp[other] == "" || want[other] != got[byApp[other]] {
					t.Fatalf("round %d: %s before %s should be %t", round, other, id, want[other])
				}
			}
		}
	}
	if staged == 0 || staged == rounds {
		t.Errorf("%d of %d runs have stages; both kinds should occur", staged, rounds)
	}
}

func TestTasksOfAFailedAndOfAnOmittedStage(t *testing.T) {
	step := func(app string) wfv1.DAGTask {
		return wfv1.DAGTask{Name: app, Arguments: wfv1.Arguments{Parameters: []wfv1.Parameter{{Name: ParameterApp, Value: wfv1.AnyStringPtr(app)}}}}
	}
	workflow := &wfv1.Workflow{Spec: wfv1.WorkflowSpec{Entrypoint: "release", Templates: []wfv1.Template{
		{Name: "release", DAG: &wfv1.DAGTemplate{Tasks: []wfv1.DAGTask{{Name: "first", Template: "one"}, {Name: "second", Template: "two", Depends: "first.Succeeded"}}}},
		{Name: "one", DAG: &wfv1.DAGTemplate{Tasks: []wfv1.DAGTask{step("a"), step("b")}}},
		{Name: "two", DAG: &wfv1.DAGTemplate{Tasks: []wfv1.DAGTask{step("c")}}},
	}}}
	workflow.Name = "run"
	nodes := wfv1.Nodes{}
	for name, phase := range map[string]wfv1.NodePhase{"first": wfv1.NodeFailed, "first.a": succeeded, "first.b": wfv1.NodeFailed, "second": wfv1.NodeOmitted} {
		nodes[workflow.NodeID("run."+name)] = wfv1.NodeStatus{Phase: phase}
	}
	got := map[string]wfv1.NodePhase{}
	for _, task := range TasksAt(workflow, nodes) {
		got[task.Name] = task.Phase
	}
	want := map[string]wfv1.NodePhase{"a": succeeded, "b": wfv1.NodeFailed, "first": wfv1.NodeOmitted, "c": wfv1.NodeOmitted, "second": wfv1.NodeOmitted}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
