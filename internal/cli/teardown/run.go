package teardown

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// With this finalizer an Application goes only once its resources have.
const cascade = "resources-finalizer.argocd.argoproj.io"

// Run deletes stage by stage, and stops at the first app that does not go within the timeout.
func (p Plan) Run(ctx context.Context, c client.Client, timeout time.Duration, report func(string)) error {
	// A parent that heals itself would bring its children back.
	manual := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"syncPolicy":{"automated":null}}}`))
	for _, id := range p.parents {
		app := &argoapi.Application{}
		app.Namespace, app.Name = argoapi.SplitID(id)
		if err := client.IgnoreNotFound(c.Patch(ctx, app, manual)); err != nil {
			return fmt.Errorf("turning off auto-sync of %s: %w", id, err)
		}
	}
	for _, id := range p.Sets {
		if err := removeSet(ctx, c, id, timeout); err != nil {
			return fmt.Errorf("deleting ApplicationSet %s: %w", id, err)
		}
		report("ApplicationSet " + id + " is gone")
	}
	for _, stage := range p.Stages {
		var group errgroup.Group
		for _, id := range stage {
			group.Go(func() error {
				err := remove(ctx, c, id, timeout, report)
				if err == nil {
					report(id + " is gone")
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

// removeSet leaves the set's apps, to be deleted in their turn.
func removeSet(ctx context.Context, c client.Client, id string, timeout time.Duration) error {
	set := &argoapi.ApplicationSet{}
	set.Namespace, set.Name = argoapi.SplitID(id)
	// With the finalizer, the ApplicationSet controller would delete them all the same.
	if err := c.Patch(ctx, set, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := c.Delete(ctx, set, client.PropagationPolicy(metav1.DeletePropagationOrphan)); err != nil {
		return client.IgnoreNotFound(err)
	}
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		err := c.Get(ctx, step.Key(id), set)
		return err != nil, client.IgnoreNotFound(err)
	})
}

func remove(ctx context.Context, c client.Client, id string, timeout time.Duration, report func(string)) error {
	app := &argoapi.Application{}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Get(ctx, step.Key(id), app); err != nil || app.DeletionTimestamp != nil ||
			slices.ContainsFunc(app.Finalizers, func(f string) bool { return f == cascade || f == cascade+"/foreground" }) {
			return err
		}
		before := app.DeepCopy()
		// The background kind would let the app go before its pods have.
		app.Finalizers = append(slices.DeleteFunc(app.Finalizers, func(f string) bool { return f == cascade+"/background" }), cascade)
		return c.Patch(ctx, app, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if err == nil {
		err = c.Delete(ctx, app)
	}
	var reported string
	for deadline := time.Now().Add(timeout); err == nil; time.Sleep(200 * time.Millisecond) {
		awaited := awaitedConfirmation(app)
		if awaited != "" && awaited != reported {
			report(id + " " + awaited)
			reported = awaited
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s still has resources after %s, so what it depends on was kept; %s", id, timeout,
				cmp.Or(strings.Replace(awaited, "waits", "it waits", 1), "look for finalizers on them. "+app.ErrorCondition()))
		}
		app = &argoapi.Application{}
		err = c.Get(ctx, step.Key(id), app)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", id, err)
	}
	return nil
}

// awaitedConfirmation is a clause about an app that Argo CD deletes only once a person has confirmed it, or "".
func awaitedConfirmation(app *argoapi.Application) string {
	i := slices.IndexFunc(app.Status.Resources, func(r argoapi.Resource) bool { return r.RequiresDeletionConfirmation })
	if i < 0 || app.Annotations["argocd.argoproj.io/deletion-approved"] != "" {
		return ""
	}
	return fmt.Sprintf("waits for a person, as %s has Delete=confirm; `argocd app confirm-deletion %s` lets it go", app.Status.Resources[i].ResourceRef, app.ID())
}
