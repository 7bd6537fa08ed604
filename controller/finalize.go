package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/hold/finalizer"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/store/pages"
)

// deletionRecheck is how often an AppGraph whose deletion waits is looked at again.
const deletionRecheck = 10 * time.Second

// finalize deletes an AppGraph's runs and gives its held apps back to auto-sync, unless that would take one past a gate or a rollback.
func (r *Reconciler) finalize(ctx context.Context, appGraph *v1alpha1.AppGraph) (reconcile.Result, error) {
	if !controllerutil.ContainsFinalizer(appGraph, v1alpha1.Finalizer) {
		return reconcile.Result{}, nil
	}
	notDeleted := finalizer.DeleteOwned(ctx, r.Direct, appGraph, r.options.WorkflowNamespaces, r.options.AppNamespaces)
	if err := errors.Join(notDeleted, client.IgnoreNotFound(pages.Fill(ctx, r.Direct, appGraph))); err != nil {
		return reconcile.Result{}, err
	}
	in, err := r.readInput(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	// To remove spec.hold is a person's word too.
	if holdRemoved := appGraph.Spec.Hold == nil && appGraph.Status.Hold != nil; holdRemoved {
		return reconcile.Result{}, r.giveAppsBack(ctx, appGraph, in)
	}
	if keptOut := hold.KeptOut(in, appGraph); keptOut != nil {
		return reconcile.Result{RequeueAfter: deletionRecheck}, r.awaitWord(ctx, appGraph, keptOut)
	}
	all := &v1alpha1.AppGraphList{}
	if err := r.Cached.List(ctx, all, client.InNamespace(appGraph.Namespace)); err != nil {
		return reconcile.Result{}, err
	}
	if heir := hold.Heir(in, appGraph, all.Items); heir != nil {
		message := fmt.Sprintf("is being deleted, and keeps its hold until `syncdag resume %s` has that AppGraph take its gated apps over", heir.Name)
		return reconcile.Result{RequeueAfter: deletionRecheck}, r.halt(ctx, appGraph, status.ReasonDeletionWaits, message)
	}
	return reconcile.Result{}, r.giveAppsBack(ctx, appGraph, in)
}

// awaitWord says, once, what the deletion would deploy.
func (r *Reconciler) awaitWord(ctx context.Context, appGraph *v1alpha1.AppGraph, keptOut []string) error {
	message := argoapi.OneLine(fmt.Sprintf("is being deleted, and keeps its hold until `syncdag unhold %s`, as auto-sync would deploy %s", appGraph.Name, ordering.Some(keptOut)))
	return r.halt(ctx, appGraph, status.ReasonDeletionWaits, message)
}

func (r *Reconciler) giveAppsBack(ctx context.Context, appGraph *v1alpha1.AppGraph, in ordering.Input) error {
	outcome, err := finalizer.GiveAppsBack(ctx, r.Direct, in, appGraph)
	for _, committed := range outcome.Committed {
		r.Events.Event(appGraph, corev1.EventTypeWarning, "HoldInGit", "Nothing syncs the held apps now. "+committed.String())
	}
	if outcome.Freed != nil {
		r.Events.Event(appGraph, corev1.EventTypeWarning, "HoldLifted", "Auto-sync has these back, in no order: "+ordering.Some(outcome.Freed))
	}
	if outcome.Disabled != nil {
		r.Events.Event(appGraph, corev1.EventTypeWarning, "AppsLeftManual",
			"Nothing syncs these now, as they have automated.enabled: false: "+ordering.Some(outcome.Disabled))
	}
	return err
}
