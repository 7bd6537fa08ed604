package runs

import (
	"cmp"
	"context"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
)

// NextStartBy returns the earliest time by which a pod of the tasks must have started, or zero.
func NextStartBy(tasks []workflow.Task) (earliest time.Time) {
	for _, task := range tasks {
		if !task.StartBy.IsZero() && (earliest.IsZero() || task.StartBy.Before(earliest)) {
			earliest = task.StartBy
		}
	}
	return earliest
}

// FailUnstarted fails the steps whose pods have not started in time. Nothing else would end
// one that is never scheduled: the engine's own timeout does not apply to a task that it may retry.
func FailUnstarted(ctx context.Context, c client.Client, wf *wfv1.Workflow, now time.Time) error {
	nodes, err := workflow.Nodes(wf)
	if err != nil {
		return err
	}
	failed := wfv1.Nodes{}
	for _, task := range workflow.TasksAt(wf, nodes) {
		if task.StartBy.IsZero() || now.Before(task.StartBy) {
			continue
		}
		// The pod may still start one day, and must then do nothing.
		if task.App != "" && task.Gate == "" && task.Plan != "" {
			plan := step.PlanConfigMap{Client: c, Key: client.ObjectKey{Namespace: wf.Namespace, Name: task.Plan}}
			if err := plan.Update(ctx, func(plan *logic.Plan) {
				plan.Withdraw(task.App, "was left alone, as its pod started too late")
				plan.End(task.App, logic.Fail)
			}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		node := nodes[cmp.Or(task.RetryNodeID, task.NodeID)]
		node.Phase, node.FinishedAt = wfv1.NodeFailed, metav1.NewTime(now)
		node.Message = argoapi.OneLine(strings.TrimSuffix("timed out: its pod did not start: "+task.Message, ": "))
		failed[node.ID] = node
	}
	return replaceNodes(ctx, c, wf, nodes, failed)
}
