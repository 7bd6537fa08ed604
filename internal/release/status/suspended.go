package status

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
)

// setSuspendedCondition is needed as an app that is queued or at a gate says nothing of its Workflow, and a fleet's summary hides one that does.
func (r Round) setSuspendedCondition() {
	var names []string
	for _, run := range r.Runs {
		if run.IsOpen() && run.Workflow != nil && workflow.Suspended(run.Workflow) {
			names = append(names, model.RunName(r.Name(), run.Number))
		}
	}
	if names == nil {
		meta.RemoveStatusCondition(&r.Status.Conditions, v1alpha1.ConditionWorkflowSuspended)
		return
	}
	message := fmt.Sprintf("Workflow %s is suspended, so none of its syncs starts; `syncdag resume %[1]s` lets it go on", names[0])
	if len(names) > 1 {
		message += fmt.Sprintf("; likewise %d more", len(names)-1)
	}
	r.setCondition(v1alpha1.ConditionWorkflowSuspended, true, "Suspended", message)
}
