package workflow

import (
	"cmp"
	"encoding/json"
	"fmt"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// layout is one way to write an order as DAGs.
type layout struct {
	// wanted and widest are the nester's.
	wanted, widest int
	// packed moves the lists of dependencies from the tasks into the plan.
	packed bool
}

// quickTasks is the size of DAG that a controller's run aims for. On each change
// the engine walks every task's ancestors, but only those in the task's own DAG.
const quickTasks = 50

// layOut writes the order in the plainest layout that fits a Workflow. A narrow DAG has fewer edges to write.
func layOut(order *ordering.Order, options Options, wanted int, addTasks func(*dag)) (d *dag, faults ordering.Faults) {
	for _, layout := range []layout{{wanted, mostTasks, false}, {wanted, mostTasks, true}, {quickTasks, quickTasks, true}} {
		d = newDAG(order, options, layout)
		addTasks(d)
		if status := len(d.tasks) * statusBytesPerTask; status > mostWorkflowBytes {
			return d, tooLarge(order, overLimit(status))
		}
		delayed := d.nest()
		if cause := oversize(d.spec(), options.refersToTemplate()); cause != "" {
			faults = tooLarge(order, cause)
			continue
		}
		return d, addedWaits(delayed, layout)
	}
	return d, faults
}

func addedWaits(delayed []string, layout layout) ordering.Faults {
	if len(delayed) == 0 {
		return nil
	}
	return ordering.Faults{{Name: ordering.FaultAddedWaits, Warning: true, Apps: delayed,
		Cause: fmt.Sprintf("the order of %d apps (%s) does not fit DAGs of %d tasks exactly, so it is cut into stages: no edge is lost, but a stage waits "+
			"for all of each stage that it has an edge from, and is skipped if one of those apps fails", len(delayed), ordering.Some(delayed), layout.widest),
		Remedy: "To keep the exact order, split the apps with a selector, or order them in waves."}}
}

// Argo refuses a Workflow whose spec and compressed node statuses exceed 1 MiB,
// and Linux refuses an argument of 128 KiB.
const (
	mostWorkflowBytes  = 1 << 20
	statusBytesPerTask = 250
	mostArgumentBytes  = 127 << 10
)

// oversize says which limit a workflow would pass, or returns "".
func oversize(spec wfv1.WorkflowSpec, fromTemplate bool) string {
	encoded, _ := json.Marshal(spec) // plain data
	size, cause := len(encoded), ""
	if fromTemplate {
		// The status then has the spec, and each template in it once more.
		size *= 2
	}
	for _, template := range spec.Templates {
		if template.DAG == nil {
			continue
		}
		if tasks := len(template.DAG.Tasks); tasks > mostTasks {
			cause = fmt.Sprintf("%d of its tasks cannot be nested, and a DAG may have %d", tasks, mostTasks)
		}
		for _, task := range template.DAG.Tasks {
			size += statusBytesPerTask
			for _, parameter := range task.Arguments.Parameters {
				length := len(parameter.GetValue())
				if length > mostArgumentBytes {
					cause = fmt.Sprintf("%s of task %s has %d KiB, and a pod's argument may have %d", parameter.Name, task.Name, length>>10, mostArgumentBytes>>10)
				}
				// Nodes repeat their inputs, compressed.
				if parameter.Name == parameterNeeds {
					size += length / 2
				}
			}
		}
	}
	if templates := len(spec.Templates); templates > mostTemplates {
		cause = fmt.Sprintf("it would need %d templates, and may have %d", templates, mostTemplates)
	}
	return cmp.Or(overLimit(size), cause)
}

func overLimit(size int) string {
	if size <= mostWorkflowBytes {
		return ""
	}
	return fmt.Sprintf("it would grow to about %d KiB, and Argo Workflows allows %d", size>>10, mostWorkflowBytes>>10)
}

func tooLarge(order *ordering.Order, cause string) ordering.Faults {
	return ordering.Faults{{Name: ordering.FaultTooLarge, Cause: fmt.Sprintf("%d apps are too many for one Workflow: %s", len(order.Selected()), cause),
		Remedy: "Split them with a selector, and use --external wait for dependencies between the parts."}}
}
