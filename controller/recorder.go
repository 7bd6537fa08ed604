package controller

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/migrate/configmaps"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// recorder makes a Release for each run, and enters the run there once it has finished.
type recorder struct{ *shared }

func addRecorder(mgr manager.Manager, s *shared) error {
	return builder.ControllerManagedBy(mgr).Named("history").
		For(&wfv1.Workflow{}, builder.WithPredicates(predicate.Funcs{UpdateFunc: func(update event.UpdateEvent) bool {
			wf, _ := update.ObjectNew.(*wfv1.Workflow)
			return wf.Status.Fulfilled() && unrecorded(wf)
		}})).
		WithOptions(controller.Options{RateLimiter: retries()}).
		Complete(recorder{s})
}

func unrecorded(wf *wfv1.Workflow) bool {
	return isRun(wf) && wf.Annotations[v1alpha1.AnnotationRecorded] == ""
}

// awaitsRecorder keeps a run from being deleted, but not for ever where its history cannot be written.
func awaitsRecorder(wf *wfv1.Workflow, now time.Time) bool {
	return wf.Status.Fulfilled() && unrecorded(wf) && now.Sub(wf.Status.FinishedAt.Time) < time.Hour
}

func (r recorder) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	wf, appGraph := &wfv1.Workflow{}, &v1alpha1.AppGraph{}
	if err := r.cached.Get(ctx, request.NamespacedName, wf); err != nil || !unrecorded(wf) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	owners := r.graphs.ownerOf(ctx, wf)
	if owners == nil {
		return reconcile.Result{}, nil
	}
	err := r.cached.Get(ctx, owners[0].NamespacedName, appGraph)
	switch store := (history.Store{Client: r.direct, AppGraph: appGraph}); {
	case err != nil:
	case wf.Status.Fulfilled():
		err = r.record(ctx, store, request.NamespacedName)
	case model.Number(wf, v1alpha1.LabelRelease) != 0:
		err = store.Begin(ctx, wf)
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (r recorder) record(ctx context.Context, store history.Store, key types.NamespacedName) error {
	// The cache keeps little of a finished run.
	wf := &wfv1.Workflow{}
	if err := r.direct.Get(ctx, key, wf); err != nil || !unrecorded(wf) {
		return err
	}
	run, err := addToHistory(ctx, store, wf)
	if err != nil {
		return err
	}
	measureRelease(client.ObjectKeyFromObject(store.AppGraph), run)
	return runs.Annotate(ctx, r.direct, key, v1alpha1.AnnotationRecorded, "true")
}

func addToHistory(ctx context.Context, store history.Store, wf *wfv1.Workflow) (v1alpha1.Run, error) {
	whole, err := runs.WithSpec(ctx, store.Client, wf)
	if err != nil {
		return v1alpha1.Run{}, err
	}
	run := history.Describe(whole)
	configmaps.Store(store).FillFromPlan(ctx, whole, &run)
	return run, store.Add(ctx, wf, run)
}
