package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncdag/syncdag/internal/workflow/runs"
)

func lacksEngine(c client.Client) bool {
	_, err := c.IsObjectNamespaced(&wfv1.Workflow{})
	return meta.IsNoMatchError(err)
}

// addEngine adds what watches Workflows. Where their kind does not exist, the controller ends once it does, to be started with them.
func addEngine(ctx context.Context, mgr manager.Manager, s *shared) error {
	if s.withoutEngine {
		return mgr.Add(manager.RunnableFunc(s.awaitEngine))
	}
	return errors.Join(addExecutors(ctx, mgr, s), addSupervisor(mgr, s), mgr.Add(manager.RunnableFunc(s.touchWhenPodsEnd)))
}

func (s *shared) awaitEngine(ctx context.Context) error {
	const lookEvery = 5 * time.Second
	for ticks := time.Tick(lookEvery); lacksEngine(s.direct); {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
	return errors.New("the CRDs of Argo Workflows have been installed, so the controller must start again")
}

func (s *shared) touchWhenPodsEnd(ctx context.Context) error {
	for _, namespace := range slices.Compact(slices.Sorted(slices.Values(s.options.WorkflowNamespaces))) {
		go runs.TouchWhenPodsEnd(ctx, s.direct, namespace, func(name string) bool {
			return s.cached.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &wfv1.Workflow{}) == nil
		})
	}
	<-ctx.Done()
	return nil
}
