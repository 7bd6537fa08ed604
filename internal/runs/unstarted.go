package runs

import (
	"cmp"
	"context"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
)

// NextStartBy returns the earliest time by which a pod of the tasks must have started, or zero.
func NextStartBy(tasks []Task) (earliest time.Time) {
	for _, task := range tasks {
		if !task.StartBy.IsZero() && (earliest.IsZero() || task.StartBy.Before(earliest)) {
			earliest = task.StartBy
		}
	}
	return earliest
}

// FailUnstarted fails the steps whose pods have not started in time. Nothing else would end
// one that is never scheduled: the engine's own timeout does not apply to a task that it may retry.
func FailUnstarted(ctx context.Context, c client.Client, workflow *wfv1.Workflow, now time.Time) error {
	nodes, err := Nodes(workflow)
	if err != nil {
		return err
	}
	failed := wfv1.Nodes{}
	for _, task := range TasksAt(workflow, nodes) {
		if task.StartBy.IsZero() || now.Before(task.StartBy) {
			continue
		}
		// The pod may still start one day, and must then do nothing.
		if task.App != "" && task.Plan != "" {
			plan := argocd.PlanConfigMap{Client: c, Key: client.ObjectKey{Namespace: workflow.Namespace, Name: task.Plan}}
			if err := plan.Update(ctx, func(plan *argocd.Plan) {
				plan.Withdraw(task.App, "was left alone, as its pod started too late")
				plan.Fail(task.App)
			}); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		node := nodes[cmp.Or(task.retryNodeID, task.NodeID)]
		node.Phase, node.FinishedAt = wfv1.NodeFailed, metav1.NewTime(now)
		node.Message = argocd.OneLine(strings.TrimSuffix("timed out: its pod did not start: "+task.Message, ": "))
		failed[node.ID] = node
	}
	return replaceNodes(ctx, c, workflow, nodes, failed)
}
