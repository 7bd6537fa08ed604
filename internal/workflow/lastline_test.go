package workflow

import (
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
)

func TestAFailedGateGivesItsOwnLastLineAndItsPod(t *testing.T) {
	const (
		exit     = "main: Error (exit code 1)"
		executor = `time="2030-01-01T00:00:00Z" level=info msg="sub-process exited" argo=true error="exit status 1"` + "\nError: exit status 1\n"
	)
	for _, test := range []struct{ pod, message, want string }{
		{"", exit + ": starting\n\x1b[31m502 from /cart\x1b[0m\n" + executor, "502 from /cart"},
		{"", exit + ": no route\n" + `{"argo":true,"msg":"sub-process exited"}`, "no route"},
		{"", exit + ": " + executor, "Error (exit code 1)"},
		{"", "main: OOMKilled (exit code 137)", "OOMKilled (exit code 137)"},
		{"[1].probe", exit + ": no route", "no route"},
	} {
		gate := wfv1.DAGTask{Name: "gate", TemplateRef: &wfv1.TemplateRef{Name: "own", Template: "check"}}
		gate.Arguments.Parameters = []wfv1.Parameter{{Name: ParameterTarget, Value: wfv1.AnyStringPtr("argocd/a")}}
		wf := &wfv1.Workflow{Spec: wfv1.WorkflowSpec{Entrypoint: "main", Templates: []wfv1.Template{{Name: "main", DAG: &wfv1.DAGTemplate{Tasks: []wfv1.DAGTask{gate}}}}}}
		wf.Namespace, wf.Name = "ns", "run"
		nodes := wfv1.Nodes{}
		add := func(name string, kind wfv1.NodeType, message string) string {
			id := wf.NodeID(name)
			nodes[id] = wfv1.NodeStatus{ID: id, Name: name, Type: kind, Phase: wfv1.NodeFailed, Message: message, TemplateName: "check"}
			return id
		}
		add("run.gate", wfv1.NodeTypeSteps, "child failed")
		add("run.gate2", wfv1.NodeTypePod, "another gate's")
		id := add("run.gate"+test.pod, wfv1.NodeTypePod, test.message)
		want := test.want + "; its log: `kubectl -n ns logs run-check" + id[len("run"):] + "`"
		if task := TasksAt(wf, nodes)[0]; task.Message != want || task.FailedPodNodeID != id {
			t.Errorf("got %q of %s, want %q", task.Message, task.FailedPodNodeID, want)
		}
	}
}
