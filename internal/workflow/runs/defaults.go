package runs

import (
	"context"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/workflow"
)

// ForbidRetries undoes a retryStrategy that a Workflow has from the engine's defaults, if it has one. That would
// run the whole DAG again after any failure, and ask again for an approval that was rejected.
func ForbidRetries(ctx context.Context, c client.Client, wf *wfv1.Workflow) error {
	spec, path := wf.GetExecSpec(), "/spec"
	if wf.Status.StoredWorkflowSpec != nil {
		path = "/status/storedWorkflowTemplateSpec"
	}
	var patch jsonpatch.Patch
	if workflow.Retries(spec.RetryStrategy) {
		patch.Add("add", path+"/retryStrategy/limit", "0")
	}
	if spec.TemplateDefaults != nil && workflow.Retries(spec.TemplateDefaults.RetryStrategy) {
		patch.Add("add", path+"/templateDefaults/retryStrategy/limit", "0")
	}
	if len(patch) == 0 || wf.Status.Fulfilled() {
		return nil
	}
	return c.Patch(ctx, stub(client.ObjectKeyFromObject(wf)), patch)
}
