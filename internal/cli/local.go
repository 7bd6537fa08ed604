package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/standalone/executor"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// localNamespaces are where a workflow with local steps goes unless it is told where: into the first that exists.
// It needs nothing of syncdag's, so it cannot count on syncdag's namespace.
func (c *cli) localNamespaces() []string {
	return []string{v1alpha1.DefaultWorkflowNamespace, "argo", c.namespace()}
}

// submitLocal puts a workflow with local steps into the chosen namespace, or for "" into the first that will do.
func (c *cli) submitLocal(ctx context.Context, wf *wfv1.Workflow, byReference bool, chosen string) error {
	namespaces := []string{chosen}
	if chosen == "" {
		namespaces = c.localNamespaces()
	}
	var refusal, lackOfRights error
	for _, wf.Namespace = range namespaces {
		if err := c.requireRights(ctx, rightsInWorkflowNamespace(wf.Namespace)); err != nil {
			lackOfRights = cmp.Or(lackOfRights, err)
			continue
		}
		if refusal = runs.Submit(ctx, c.connected, wf, byReference); !apierrors.IsNotFound(refusal) && !apierrors.IsForbidden(refusal) {
			return refusal
		}
	}
	return cmp.Or(lackOfRights, refusal)
}

func hasLocalSteps(wf *wfv1.Workflow) bool {
	return wf.Labels[v1alpha1.LabelSteps] == string(v1alpha1.StepsLocal)
}

// standalone returns an executor with a name that no other has.
func (c *cli) standalone(key client.ObjectKey, argoCDNamespace string, log logr.Logger) (executor.Standalone, error) {
	c.windsDown.Store(true)
	config, err := c.restConfig()
	host, _ := os.Hostname() // it only helps people
	return executor.Standalone{Config: config, Workflow: key, ArgoCDNamespace: argoCDNamespace, Holder: host + "/" + rand.Text()[:6], Log: log}, err
}

// carry follows a workflow while this process carries out its steps.
func (f *follower) carry(parent context.Context, key client.ObjectKey) error {
	local, err := f.standalone(key, f.namespace(), logr.Discard())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(parent)
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		// The follower tells how the release went.
		if err := local.Run(ctx); err != nil && !errors.Is(err, executor.ErrStepsFailed) && !apierrors.IsNotFound(err) {
			cancel(err)
		}
	}()
	run, err := f.watch(ctx, key)
	cause := context.Cause(ctx)
	cancel(nil)
	<-closed
	switch {
	case !errors.Is(err, context.Canceled):
		return f.conclude(run, err)
	case errors.Is(cause, executor.ErrTakenOver):
		return cause
	case parent.Err() == nil:
		f.sayf("syncdag: %v", cause)
	}
	place := fmt.Sprintf("%s --workflow-namespace %s", key.Name, key.Namespace)
	f.sayf("\n%s now waits: a sync that has begun goes on, and no other starts.\nTo go on: syncdag run --workflow %s\nTo stop it: syncdag stop %s", key.Name, place, place)
	return errReported
}

// takeOver goes on with a workflow that an earlier `run` began with local steps.
func (r *runCommand) takeOver(ctx context.Context) error {
	wf, err := r.findWorkflow(ctx, r.release.workflow.Namespace, r.workflow)
	switch {
	case err != nil:
		return err
	case wf == nil:
		return badInput("there is no workflow %s of syncdag's; name its namespace with --workflow-namespace", r.workflow)
	case !hasLocalSteps(wf):
		return badInput("%s does not have local steps, so it needs no terminal", wf.Name)
	}
	return r.follower.carry(ctx, client.ObjectKeyFromObject(wf))
}
