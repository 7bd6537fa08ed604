package runs

import (
	"context"
	"errors"
	"fmt"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/internal/jsonpatch"
)

// templateLead gives the engine's cache a template before the Workflow that refers to it, which would otherwise fail.
const templateLead = time.Second

// Submit creates a Workflow. With byReference its spec goes into a WorkflowTemplate, which lasts as long as it does.
func Submit(ctx context.Context, c client.Client, workflow *wfv1.Workflow, byReference bool) error {
	if !byReference {
		return c.Create(ctx, workflow)
	}
	template := &wfv1.WorkflowTemplate{Spec: workflow.Spec}
	template.Namespace, template.GenerateName, template.Labels = workflow.Namespace, workflow.GenerateName, workflow.Labels
	if workflow.Name != "" {
		template.GenerateName = workflow.Name + "-"
	}
	if err := c.Create(ctx, template); err != nil {
		return fmt.Errorf("creating the run's WorkflowTemplate: %w", err)
	}
	time.Sleep(templateLead)
	workflow.Spec = wfv1.WorkflowSpec{WorkflowTemplateRef: &wfv1.WorkflowTemplateRef{Name: template.Name}}
	if err := c.Create(ctx, workflow); err != nil {
		return errors.Join(err, c.Delete(context.WithoutCancel(ctx), template))
	}
	var patch jsonpatch.Patch
	patch.Add("add", "/metadata/ownerReferences", []metav1.OwnerReference{{APIVersion: argocd.GroupVersion.String(), Kind: "Workflow", Name: workflow.Name, UID: workflow.UID}})
	// The run is under way whatever happens here, and at worst leaves its template behind.
	_ = c.Patch(ctx, template, patch)
	return nil
}

// WithSpec returns a Workflow whose tasks can be read, also before the engine has copied in the template that it refers to.
func WithSpec(ctx context.Context, reader client.Reader, workflow *wfv1.Workflow) (*wfv1.Workflow, error) {
	reference := workflow.Spec.WorkflowTemplateRef
	if reference == nil || workflow.Status.StoredWorkflowSpec != nil {
		return workflow, nil
	}
	template, whole := &wfv1.WorkflowTemplate{}, *workflow
	whole.Status.StoredWorkflowSpec = &template.Spec
	return &whole, client.IgnoreNotFound(reader.Get(ctx, client.ObjectKey{Namespace: workflow.Namespace, Name: reference.Name}, template))
}
