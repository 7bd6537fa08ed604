package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/pages"
	"github.com/syncdag/syncdag/internal/release/wording"
)

// deletionRecheck is how often an AppGraph whose deletion waits is looked at again.
const deletionRecheck = 10 * time.Second

// finalize deletes an AppGraph's runs and gives its held apps back to auto-sync, unless that would take one past a gate or a rollback.
// It never deletes an app, and lets a sync that has begun run to its end.
func (r *Reconciler) finalize(ctx context.Context, appGraph *v1alpha1.AppGraph) (reconcile.Result, error) {
	if !controllerutil.ContainsFinalizer(appGraph, v1alpha1.Finalizer) {
		return reconcile.Result{}, nil
	}
	if err := errors.Join(r.deleteOwned(ctx, appGraph), client.IgnoreNotFound(pages.Fill(ctx, r.Direct, appGraph))); err != nil {
		return reconcile.Result{}, err
	}
	in, err := r.readInput(ctx)
	if err != nil {
		return reconcile.Result{}, err
	}
	// To remove spec.hold is a person's word too.
	holdRemoved := appGraph.Spec.Hold == nil && appGraph.Status.Hold != nil
	if keptOut := hold.KeptOut(in, appGraph); keptOut != nil && !holdRemoved {
		return reconcile.Result{RequeueAfter: deletionRecheck}, r.awaitWord(ctx, appGraph, keptOut)
	}
	return reconcile.Result{}, r.giveAppsBack(ctx, appGraph, in)
}

// awaitWord says, once, what the deletion would deploy.
func (r *Reconciler) awaitWord(ctx context.Context, appGraph *v1alpha1.AppGraph, keptOut []string) error {
	message := argoapi.OneLine(fmt.Sprintf("is being deleted, and keeps its hold until `syncdag unhold %s`, as auto-sync would deploy %s", appGraph.Name, ordering.Some(keptOut)))
	return r.halt(ctx, appGraph, wording.ReasonDeletionWaits, message)
}

// deleteOwned deletes an AppGraph's runs and earlier specs. Its Releases stay, as its history.
func (r *Reconciler) deleteOwned(ctx context.Context, appGraph *v1alpha1.AppGraph) (failures error) {
	owned := client.MatchingLabels{v1alpha1.LabelGraphUID: string(appGraph.UID)}
	for _, namespace := range r.options.WorkflowNamespaces {
		failures = errors.Join(failures, r.Direct.DeleteAllOf(ctx, &wfv1.Workflow{}, client.InNamespace(namespace), owned))
	}
	for _, namespace := range r.options.AppNamespaces {
		failures = errors.Join(failures, r.Direct.DeleteAllOf(ctx, &v1alpha1.EarlierSpec{}, client.InNamespace(namespace), owned))
	}
	return failures
}

func (r *Reconciler) giveAppsBack(ctx context.Context, appGraph *v1alpha1.AppGraph, in ordering.Input) error {
	owner := argoapi.ID(appGraph.Namespace, appGraph.Name)
	owns := func(holder string) bool { return holder == owner }
	for _, committed := range hold.FindCommitted(in, owns) {
		r.Events.Event(appGraph, corev1.EventTypeWarning, "HoldInGit", "Nothing syncs the held apps now. "+committed.String())
	}
	freed, err := hold.Lift(ctx, r.Direct, in, owns)
	if err != nil {
		return err
	}
	freed = append(freed, hold.Windowless(in, appGraph)...)
	if freed != nil {
		r.Events.Event(appGraph, corev1.EventTypeWarning, "HoldLifted",
			"Auto-sync has these back, in no order: "+ordering.Some(freed))
	}
	if disabled := hold.Disabled(in, appGraph); disabled != nil {
		r.Events.Event(appGraph, corev1.EventTypeWarning, "AppsLeftManual", "Nothing syncs these now, as they have automated.enabled: false: "+ordering.Some(disabled))
	}
	removeFinalizer := func(appGraph *v1alpha1.AppGraph) { controllerutil.RemoveFinalizer(appGraph, v1alpha1.Finalizer) }
	if err := r.patchGraph(ctx, appGraph, removeFinalizer); err != nil {
		return err
	}
	// The admission policy holds the apps for as long as the AppGraph exists.
	return hold.Refresh(ctx, r.Direct, freed)
}
