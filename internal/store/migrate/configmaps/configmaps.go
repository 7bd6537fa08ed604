// Package configmaps reads the runs from before there were Releases. They are beside the Workflows, each as gzipped JSON under its number.
package configmaps

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Store is the history of one AppGraph. Nothing is added to it.
type Store struct {
	Client   client.Client
	AppGraph *v1alpha1.AppGraph
}

func (s Store) volumes() (client.InNamespace, client.MatchingLabels) {
	return client.InNamespace(workflow.Namespace(s.AppGraph.Spec)),
		client.MatchingLabels{v1alpha1.LabelHistory: s.AppGraph.Name, v1alpha1.LabelGraphNamespace: s.AppGraph.Namespace}
}

// Runs returns none to a user who may read only Releases.
func (s Store) Runs(ctx context.Context) (runs []v1alpha1.Run, err error) {
	list := &corev1.ConfigMapList{}
	namespace, labels := s.volumes()
	if err := s.Client.List(ctx, list, namespace, labels); err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	for _, volume := range list.Items {
		for key, packed := range volume.BinaryData {
			var run v1alpha1.Run
			reader, err := gzip.NewReader(bytes.NewReader(packed))
			if err == nil {
				err = json.NewDecoder(reader).Decode(&run)
			}
			if err != nil {
				return nil, fmt.Errorf("key %s of ConfigMap %s/%s is no run; remove it: %w", key, volume.Namespace, volume.Name, err)
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// Delete removes them. Releases go with their CRD.
func (s Store) Delete(ctx context.Context) error {
	namespace, labels := s.volumes()
	return s.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, namespace, labels)
}

// FillFromPlan gives its revisions to a run that such a version has started, whose tasks lack them. With no plan they stay unknown.
func (s Store) FillFromPlan(ctx context.Context, wf *wfv1.Workflow, run *v1alpha1.Run) {
	tasks := workflow.TasksAt(wf, nil)
	first := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.Plan != "" })
	if first < 0 || run.Release != 0 {
		return
	}
	if plan, err := (step.PlanConfigMap{Client: s.Client, Key: client.ObjectKey{Namespace: wf.Namespace, Name: tasks[first].Plan}}).Load(ctx); err == nil {
		for i, app := range run.Apps {
			run.Apps[i].Revisions = plan.Apps[app.Name].Revisions
		}
	}
}
