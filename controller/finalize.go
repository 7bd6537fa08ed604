package controller

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/hold"
)

// finalize deletes an AppGraph's runs and gives its held apps back to auto-sync.
// It never deletes an app, and lets a sync that has begun run to its end.
func (r *graphReconciler) finalize(ctx context.Context, appGraph *v1alpha1.AppGraph) error {
	if !controllerutil.ContainsFinalizer(appGraph, v1alpha1.Finalizer) {
		return nil
	}
	for _, namespace := range r.options.WorkflowNamespaces {
		workflows, err := runsOf(ctx, r.direct, appGraph, client.InNamespace(namespace))
		if err != nil {
			return err
		}
		for _, wf := range workflows {
			r.plans.forget(client.ObjectKeyFromObject(wf))
			if err := r.direct.Delete(ctx, wf); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	in, err := r.readInput(ctx)
	if err != nil {
		return err
	}
	owner := argocd.ID(appGraph.Namespace, appGraph.Name)
	freed, err := hold.Lift(ctx, r.direct, in, func(holder string) bool { return holder == owner })
	if err != nil {
		return err
	}
	if freed != nil {
		slices.Sort(freed)
		r.events.Event(appGraph, corev1.EventTypeWarning, "HoldLifted",
			"Auto-sync has these back, in no order. If the hold is also in git, remove it there, or they freeze again: "+generator.Some(freed))
	}
	if disabled := hold.Disabled(in, appGraph.Status.Apps); disabled != nil {
		r.events.Event(appGraph, corev1.EventTypeWarning, "AppsLeftManual", "Nothing syncs these now, as they have automated.enabled: false: "+generator.Some(disabled))
	}
	return r.setFinalizer(ctx, appGraph, controllerutil.RemoveFinalizer)
}
