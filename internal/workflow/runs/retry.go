package runs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// Retry submits a finished Workflow again with its plan, and so at the same revisions. Apps that it
// has released are only checked, and gates run again. `argo retry` cannot reset the nodes of an executor.
func Retry(ctx context.Context, c client.Client, ended *wfv1.Workflow) (*wfv1.Workflow, error) {
	tasks := workflow.TasksAt(ended, nil)
	planned := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.Plan != "" })
	if planned < 0 {
		return nil, fmt.Errorf("%s has no plan; submit it again", ended.Name)
	}
	plan, err := step.PlanConfigMap{Client: c, Key: client.ObjectKey{Namespace: ended.Namespace, Name: tasks[planned].Plan}}.Load(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be repeated, so submit it anew: %w", ended.Name, err)
	}
	wf := copyOf(ended)
	// The plan must be there before the first step, and cannot have its owner before that exists. So it gets a name of its own.
	store := step.PlanConfigMap{Client: c, Key: client.ObjectKey{Namespace: wf.Namespace, Name: "plan-" + rand.String(20)}}
	usePlan(&wf.Spec, store.Key.Name)
	if err := store.Create(ctx, plan.Retry(store.Key.Name), "", ""); err != nil {
		return nil, err
	}
	if err := Submit(ctx, c, wf, ended.Spec.WorkflowTemplateRef != nil); err != nil {
		return nil, errors.Join(err, c.Delete(context.WithoutCancel(ctx), configMap(store.Key)))
	}
	giveTo(ctx, c, wf, configMap(store.Key))
	return wf, nil
}

func copyOf(ended *wfv1.Workflow) *wfv1.Workflow {
	wf := &wfv1.Workflow{Spec: *ended.GetExecSpec().DeepCopy()}
	wf.Spec.WorkflowTemplateRef, wf.Spec.Shutdown, wf.Spec.Suspend = nil, "", nil
	wf.Namespace, wf.GenerateName, wf.Labels, wf.Annotations = ended.Namespace, ended.GenerateName, maps.Clone(ended.Labels), map[string]string{}
	if wf.GenerateName == "" {
		wf.GenerateName = ended.Name + "-"
	}
	maps.DeleteFunc(wf.Labels, func(name, _ string) bool {
		return strings.HasPrefix(name, "workflows.argoproj.io/") && name != v1alpha1.LabelInstanceID
	})
	if limit := ended.Annotations[v1alpha1.AnnotationParallelism]; limit != "" {
		wf.Annotations[v1alpha1.AnnotationParallelism] = limit
	}
	return wf
}

func usePlan(spec *wfv1.WorkflowSpec, name string) {
	for _, template := range spec.Templates {
		if template.DAG == nil {
			continue
		}
		for _, task := range template.DAG.Tasks {
			usersGate := task.TemplateRef != nil && task.TemplateRef.Name != templates.Name
			for i, parameter := range task.Arguments.Parameters {
				if parameter.Name == "plan" && !usersGate {
					task.Arguments.Parameters[i].Value = wfv1.AnyStringPtr(name)
				}
				if from := parameter.ValueFrom; parameter.Name == templates.ReleaseRevision && from != nil && from.ConfigMapKeyRef != nil {
					from.ConfigMapKeyRef.Name = name
				}
			}
		}
	}
}

func configMap(key client.ObjectKey) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
}
