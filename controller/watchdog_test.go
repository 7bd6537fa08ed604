package controller

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/status"
)

func TestABrokenReconcileShowsUntilOneSucceeds(t *testing.T) {
	for reason, fault := range map[string]func(){
		status.ReasonReconcilePanicked: func() { panic("index out of range") },
		status.ReasonReconcileOverran:  func() { time.Sleep(2 * longestReconcile) },
	} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, "argocd", "")
			f.reconciler.Wake = func(types.NamespacedName) {}
			key := client.ObjectKeyFromObject(f.appGraph)
			stalledFor := func() string {
				f.must(f.Get(t.Context(), key, f.appGraph))
				if stalled := meta.FindStatusCondition(f.appGraph.Status.Conditions, v1alpha1.ConditionStalled); stalled.Status == "True" {
					return stalled.Reason
				}
				return ""
			}
			f.reconcile()
			counter := brokenReconciles.WithLabelValues(reason, key.Namespace, key.Name)
			before := testutil.ToFloat64(counter)
			broken := watchdog{f.reconciler, func(context.Context, reconcile.Request) (reconcile.Result, error) {
				fault()
				return reconcile.Result{}, nil
			}}
			_, err := broken.Reconcile(t.Context(), reconcile.Request{NamespacedName: key})
			isRetried := err != nil || reason == status.ReasonReconcileOverran
			if stalledFor() != reason || len(f.appGraph.Status.Apps) != 1 || testutil.ToFloat64(counter) != before+1 || !isRetried {
				t.Errorf("%s: %v, with %+v", reason, err, f.appGraph.Status)
			}
			for range 2 {
				time.Sleep(time.Second)
				f.reconcile()
			}
			if stalledFor() != "" {
				t.Errorf("%s stays", reason)
			}
		})
	}
}
