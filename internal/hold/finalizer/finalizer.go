// Package finalizer ends an AppGraph that is being deleted. The controller calls it, and so does `uninstall`, as the controller may be down.
// It never deletes an app, and lets a sync that has begun run to its end.
package finalizer

import (
	"context"
	"errors"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// DeleteOwned deletes an AppGraph's runs and earlier specs. Its Releases stay, as its history.
func DeleteOwned(ctx context.Context, c client.Client, appGraph *v1alpha1.AppGraph, workflowNamespaces, appNamespaces []string) error {
	var failures error
	deleteAll := func(kind client.Object, namespaces []string) {
		for _, namespace := range namespaces {
			err := c.DeleteAllOf(ctx, kind, client.InNamespace(namespace), client.MatchingLabels{v1alpha1.LabelGraphUID: string(appGraph.UID)})
			if !meta.IsNoMatchError(err) {
				failures = errors.Join(failures, client.IgnoreNotFound(err))
			}
		}
	}
	deleteAll(&wfv1.Workflow{}, workflowNamespaces)
	deleteAll(&v1alpha1.EarlierSpec{}, appNamespaces)
	return failures
}

// Outcome is what has become of an AppGraph's apps.
type Outcome struct {
	// Freed are those that auto-sync has back. Disabled have automated.enabled: false, so nothing syncs them.
	Freed, Disabled []string
	// Committed are the holds that git has too.
	Committed []hold.Committed
}

// GiveAppsBack lifts the AppGraph's hold, and lets the AppGraph go. Beside an error it returns what has happened before that.
func GiveAppsBack(ctx context.Context, c client.Client, in ordering.Input, appGraph *v1alpha1.AppGraph) (Outcome, error) {
	owns := func(holder string) bool { return holder == argoapi.ID(appGraph.Namespace, appGraph.Name) }
	freed, err := hold.Lift(ctx, c, in, owns)
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{
		Freed:     append(freed, hold.Windowless(in, appGraph)...),
		Disabled:  hold.Disabled(in, appGraph),
		Committed: hold.FindCommitted(in, owns),
	}
	if err := remove(ctx, c, appGraph); err != nil {
		return outcome, err
	}
	// The admission policy holds the apps for as long as the AppGraph exists.
	return outcome, hold.Refresh(ctx, c, outcome.Freed)
}

// remove leaves alone a new AppGraph of the same name.
func remove(ctx context.Context, c client.Client, appGraph *v1alpha1.AppGraph) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		namesakes := &v1alpha1.AppGraphList{}
		err := c.List(ctx, namesakes, client.InNamespace(appGraph.Namespace), client.MatchingFields{"metadata.name": appGraph.Name})
		if err != nil || len(namesakes.Items) == 0 || namesakes.Items[0].UID != appGraph.UID {
			return err
		}
		stored := &namesakes.Items[0]
		changed := stored.DeepCopy()
		controllerutil.RemoveFinalizer(changed, v1alpha1.Finalizer)
		return c.Patch(ctx, changed, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
	}))
}
