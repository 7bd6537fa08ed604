package controller

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/history"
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
	// A controller that runs under an older Role may not delete it, which must not keep the hold in place.
	if err := (history.Store{Client: r.direct, AppGraph: appGraph}).Delete(ctx); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	in, err := r.readInput(ctx)
	if err != nil {
		return err
	}
	owner := argocd.ID(appGraph.Namespace, appGraph.Name)
	owns := func(holder string) bool { return holder == owner }
	for _, committed := range hold.FindCommitted(in, owns) {
		r.events.Event(appGraph, corev1.EventTypeWarning, "HoldInGit", "Nothing syncs the held apps now. "+committed.String())
	}
	freed, err := hold.Lift(ctx, r.direct, in, owns)
	if err != nil {
		return err
	}
	if freed != nil {
		slices.Sort(freed)
		r.events.Event(appGraph, corev1.EventTypeWarning, "HoldLifted",
			"Auto-sync has these back, in no order: "+generator.Some(freed))
	}
	if disabled := hold.Disabled(in, appGraph.Status.Apps); disabled != nil {
		r.events.Event(appGraph, corev1.EventTypeWarning, "AppsLeftManual", "Nothing syncs these now, as they have automated.enabled: false: "+generator.Some(disabled))
	}
	return r.setFinalizer(ctx, appGraph, controllerutil.RemoveFinalizer)
}
