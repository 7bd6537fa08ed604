// Package runs submits and steers the Workflows that release apps.
package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
)

// templateLead gives the engine's cache a template before the Workflow that refers to it, which would otherwise fail.
const templateLead = time.Second

// Submit creates a Workflow. With byReference its spec goes into a WorkflowTemplate, which lasts as long as it does.
func Submit(ctx context.Context, c client.Client, wf *wfv1.Workflow, byReference bool) error {
	if !byReference {
		return c.Create(ctx, wf)
	}
	template := &wfv1.WorkflowTemplate{Spec: wf.Spec}
	template.Namespace, template.GenerateName, template.Labels = wf.Namespace, wf.GenerateName, wf.Labels
	if wf.Name != "" {
		template.GenerateName = wf.Name + "-"
	}
	if err := c.Create(ctx, template); err != nil {
		return fmt.Errorf("creating the run's WorkflowTemplate: %w", err)
	}
	time.Sleep(templateLead)
	wf.Spec = wfv1.WorkflowSpec{WorkflowTemplateRef: &wfv1.WorkflowTemplateRef{Name: template.Name}}
	if err := c.Create(ctx, wf); err != nil {
		return errors.Join(err, c.Delete(context.WithoutCancel(ctx), template))
	}
	giveTo(ctx, c, wf, template)
	return nil
}

// giveTo has an object deleted with a Workflow. The run is under way whatever happens here, and at worst leaves the object behind.
func giveTo(ctx context.Context, c client.Client, wf *wfv1.Workflow, object client.Object) {
	var patch jsonpatch.Patch
	patch.Add("add", "/metadata/ownerReferences", []metav1.OwnerReference{{APIVersion: argoapi.GroupVersion.String(), Kind: "Workflow", Name: wf.Name, UID: wf.UID}})
	_ = c.Patch(ctx, object, patch)
}

// WithSpec returns a Workflow whose tasks can be read, also before the engine has copied in the template that it refers to.
func WithSpec(ctx context.Context, reader client.Reader, wf *wfv1.Workflow) (*wfv1.Workflow, error) {
	reference := wf.Spec.WorkflowTemplateRef
	if reference == nil || wf.Status.StoredWorkflowSpec != nil {
		return wf, nil
	}
	template, whole := &wfv1.WorkflowTemplate{}, *wf
	whole.Status.StoredWorkflowSpec = &template.Spec
	return &whole, client.IgnoreNotFound(reader.Get(ctx, client.ObjectKey{Namespace: wf.Namespace, Name: reference.Name}, template))
}
