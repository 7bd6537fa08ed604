package workflow

import (
	"maps"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/graph"
)

// OutcomeParameter is the output of a suspend node that an executor carries
// out. Having no default, it keeps `argo resume` from completing the node.
const OutcomeParameter = "outcome"

func withOutcome(template wfv1.Template) wfv1.Template {
	template.Outputs.Parameters = []wfv1.Parameter{{Name: OutcomeParameter, ValueFrom: &wfv1.ValueFrom{Supplied: &wfv1.SuppliedValueFrom{}}}}
	return template
}

func hasOutcome(outputs *wfv1.Outputs) bool {
	return outputs != nil && slices.ContainsFunc(outputs.Parameters, func(p wfv1.Parameter) bool { return p.Name == OutcomeParameter })
}

func endedByExecutor(node wfv1.NodeStatus) bool {
	return node.Outputs != nil && slices.ContainsFunc(node.Outputs.Parameters, func(p wfv1.Parameter) bool {
		return p.Name == OutcomeParameter && p.GetValue() == string(node.Phase)
	})
}

// StraySteps returns a task for each waiting step that is not among the tasks, as in a workflow that was written by hand.
func StraySteps(nodes wfv1.Nodes, tasks []Task) (strays []Task) {
	known := graph.Set{}
	for _, task := range tasks {
		known[task.NodeID] = task.Step != ""
	}
	for _, id := range slices.Sorted(maps.Keys(nodes)) {
		if node := nodes[id]; node.IsActiveSuspendNode() && hasOutcome(node.Outputs) && !known[id] {
			strays = append(strays, Task{Name: id, NodeID: id, Step: node.TemplateName, Phase: node.Phase})
		}
	}
	return strays
}

// Inputs returns the parameters of a task that has a local template.
func Inputs(wf *wfv1.Workflow, nodes wfv1.Nodes, task Task) []wfv1.Parameter {
	if inputs := nodes[task.NodeID].Inputs; inputs != nil {
		return inputs.Parameters
	}
	if task.declared == nil {
		return nil
	}
	var inputs []wfv1.Parameter
	for _, input := range wf.GetTemplateByName(task.declared.Template).Inputs.Parameters {
		value := input.Default
		if passed := task.declared.Arguments.GetParameterByName(input.Name); passed != nil {
			value = passed.Value
		}
		if value != nil {
			inputs = append(inputs, wfv1.Parameter{Name: input.Name, Value: wfv1.AnyStringPtr(substitute(wf, value.String()))})
		}
	}
	return inputs
}

// Ended returns a node with an ending, which also goes into each of its outputs.
func Ended(node wfv1.NodeStatus, ending Ending) wfv1.NodeStatus {
	node = *node.DeepCopy()
	node.Phase, node.Message, node.FinishedAt = ending.Phase, ending.Message, metav1.NewTime(ending.Finished)
	if !ending.Started.IsZero() {
		node.StartedAt = metav1.NewTime(ending.Started)
	}
	if node.Outputs != nil {
		for i, output := range node.Outputs.Parameters {
			node.Outputs.Parameters[i] = wfv1.Parameter{Name: output.Name, Value: wfv1.AnyStringPtr(string(ending.Phase))}
		}
	}
	return node
}
