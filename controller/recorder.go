package controller

import (
	"context"
	"fmt"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/history"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/runs"
)

// recorder enters each finished run in its AppGraph's history.
type recorder struct{ *shared }

func addRecorder(mgr manager.Manager, s *shared) error {
	return builder.ControllerManagedBy(mgr).Named("history").
		For(&wfv1.Workflow{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(object client.Object) bool {
			wf, _ := object.(*wfv1.Workflow)
			return unrecorded(wf)
		}))).
		WithOptions(controller.Options{RateLimiter: retries()}).
		Complete(recorder{s})
}

func unrecorded(wf *wfv1.Workflow) bool {
	isRun := wf.Labels[v1alpha1.LabelGraphUID] != "" && wf.Name == RunName(wf.Labels[v1alpha1.LabelGraph], release.RunNumber(wf))
	return isRun && wf.Status.Fulfilled() && wf.Annotations[v1alpha1.AnnotationRecorded] == ""
}

// awaitsRecorder keeps a run from being deleted, but not for ever where its history cannot be written.
func awaitsRecorder(wf *wfv1.Workflow) bool {
	return unrecorded(wf) && time.Since(wf.Status.FinishedAt.Time) < time.Hour
}

func (r recorder) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	// The cache keeps little of a finished run.
	wf := &wfv1.Workflow{}
	if err := r.direct.Get(ctx, request.NamespacedName, wf); err != nil || !unrecorded(wf) {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	for _, owner := range r.graphs.ownerOf(ctx, wf) {
		if err := r.record(ctx, owner.NamespacedName, wf); client.IgnoreNotFound(err) != nil {
			return reconcile.Result{}, err
		}
	}
	mark := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true"}}}`, v1alpha1.AnnotationRecorded)
	return reconcile.Result{}, client.IgnoreNotFound(r.direct.Patch(ctx, wf, client.RawPatch(types.MergePatchType, mark)))
}

func (r recorder) record(ctx context.Context, owner types.NamespacedName, wf *wfv1.Workflow) error {
	appGraph := &v1alpha1.AppGraph{}
	if err := r.cached.Get(ctx, owner, appGraph); err != nil || appGraph.DeletionTimestamp != nil {
		return err
	}
	plan, err := r.plan(client.ObjectKeyFromObject(wf)).PlanConfigMap.Load(ctx)
	if err != nil {
		return err
	}
	if wf, err = runs.WithSpec(ctx, r.direct, wf); err != nil {
		return err
	}
	described, err := history.Describe(wf, plan)
	if err != nil {
		described = history.Release{Run: release.RunNumber(wf), Started: wf.CreationTimestamp.UTC(), Outcome: history.Failed, Origin: release.Origin{Cause: err.Error()}}
	}
	if err := (history.Store{Client: r.direct, AppGraph: appGraph}).Add(ctx, described); err != nil {
		return err
	}
	measureRelease(owner, described)
	return nil
}
