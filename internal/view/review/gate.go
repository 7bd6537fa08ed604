package review

import (
	"context"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow"
)

// InWorkflow returns what a Workflow's gate for an app asks about. It is empty for a user who may not read the Workflow's plan.
func InWorkflow(ctx context.Context, c client.Client, wf *wfv1.Workflow, app string) v1alpha1.Offer {
	tasks := workflow.TasksAt(wf, nil)
	ownStep := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.App == app && task.Gate == "" })
	if ownStep < 0 {
		return v1alpha1.Offer{}
	}
	if release := model.Number(wf, v1alpha1.LabelRelease); release != 0 {
		return v1alpha1.Offer{Release: release, Revisions: strings.Fields(tasks[ownStep].Revisions())}
	}
	plan, err := step.PlanConfigMap{Client: c, Key: client.ObjectKey{Namespace: wf.Namespace, Name: tasks[ownStep].Plan}}.Load(ctx)
	if err != nil {
		return v1alpha1.Offer{}
	}
	return v1alpha1.Offer{Revisions: plan.Apps[app].Revisions}
}
