package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/hold/finalizer"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/store/migrate/configmaps"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/internal/workflow"
)

func (c *cli) uninstall() *cobra.Command {
	command := &cobra.Command{Use: "uninstall", Short: "Remove syncdag and its AppGraphs, and give held apps back to auto-sync", Args: cobra.NoArgs}
	place, confirm := c.placeFlags(command), c.confirmFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx, options := command.Context(), place()
		options.Diagnose, options.Extension = true, true
		objects, err := deploy.Objects(options)
		if err != nil {
			return badInput("%w", err)
		}
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		graphs := &v1alpha1.AppGraphList{}
		if err := cluster.List(ctx, graphs); err != nil && !meta.IsNoMatchError(err) {
			return err
		}
		for i := range graphs.Items {
			_ = pages.Fill(ctx, cluster, &graphs.Items[i]) // an app with no record counts as behind a gate
		}
		in, err := readAll(ctx, cluster, options, graphs.Items)
		if err != nil {
			return err
		}
		if err := refuseUninstall(ctx, in, graphs.Items); err != nil {
			return err
		}
		bindings, err := hold.Bindings(ctx, cluster)
		if err != nil {
			return err
		}
		c.warnOfOtherInstallations(bindings, options)
		if err := confirm(ctx, fmt.Sprintf("Remove syncdag and %d AppGraphs? No app is deleted.", len(graphs.Items))); err != nil {
			return err
		}
		for i := range graphs.Items {
			if err := c.deleteAppGraph(ctx, in, &graphs.Items[i]); err != nil {
				return err
			}
		}
		for _, name := range []string{deploy.CAName, deploy.ProxyName} {
			setting := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: options.Namespace, Name: name}}
			if err := cluster.Delete(ctx, setting); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting ConfigMap %s: %w", name, err)
			}
		}
		for i := range bindings {
			if err := cluster.Delete(ctx, &bindings[i]); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting the binding %s: %w", bindings[i].Name, err)
			}
		}
		// The namespace may hold other things of the user's.
		for _, object := range slices.Backward(objects[1:]) {
			err := cluster.Delete(ctx, object)
			if optional := object.GetName() == "syncdag-diagnose" && apierrors.IsForbidden(err); !optional && client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
				return fmt.Errorf("deleting %s %s: %w", object.GetKind(), object.GetName(), err)
			}
		}
		if err := c.liftLastHolds(ctx, cluster, options, graphs.Items); err != nil {
			return err
		}
		if err := retry.OnError(retry.DefaultBackoff, jsonpatch.Overtaken, func() error { return removeAdvice(ctx, cluster, options, graphs.Items) }); err != nil {
			return err
		}
		c.sayf("✔ syncdag is removed; namespace %s is kept", options.Namespace)
		return nil
	}
	return command
}

func (c *cli) warnOfOtherInstallations(bindings []hold.Binding, options deploy.Options) {
	for _, binding := range bindings {
		if served := binding.Spec.ParamRef.Namespace; served != options.AppNamespaces[0] {
			c.sayf("warning: syncdag is also installed for namespace %s. The CRDs are shared, so its AppGraphs and holds go too.", served)
		}
	}
}

// refuseUninstall finds what would come back from git with no controller to serve it, and what auto-sync must not get unasked.
func refuseUninstall(ctx context.Context, in ordering.Input, graphs []v1alpha1.AppGraph) error {
	advice := committedHolds(ctx, in, anyOwner)
	for i := range graphs {
		if inGit := hold.FindInGit(in, &graphs[i]); inGit != nil {
			advice = append(advice, whereInGit(ctx, &graphs[i], inGit)+" Remove it there.")
		}
	}
	if advice != nil {
		return fmt.Errorf("nothing was changed: git would bring a hold or an AppGraph back, and without syncdag nothing would sync its apps.\n%s\nOnce that is synced, uninstall again", strings.Join(advice, "\n"))
	}
	if keptOut := keptOutBy(in, graphs); keptOut != "" {
		return fmt.Errorf("nothing was changed: auto-sync would deploy these, past their gates and rollbacks:\n%s\nRevert that in git, or let it through with `syncdag unhold`; then uninstall again", keptOut)
	}
	return nil
}

// liftLastHolds removes the windows of AppGraphs that had gone already, and any that the controller was writing as its AppGraph went.
// By now it has lost the right to write another.
func (c *cli) liftLastHolds(ctx context.Context, cluster client.Client, options deploy.Options, graphs []v1alpha1.AppGraph) error {
	in, err := readAll(ctx, cluster, options, graphs)
	if err != nil {
		return err
	}
	freed, err := hold.Lift(ctx, cluster, in, anyOwner)
	if err != nil {
		return err
	}
	c.sayFreed(freed)
	return hold.Refresh(ctx, cluster, freed)
}

// removeAdvice takes the controller's conditions off the apps.
func removeAdvice(ctx context.Context, cluster client.Client, options deploy.Options, graphs []v1alpha1.AppGraph) error {
	in, err := readAll(ctx, cluster, options, graphs)
	for _, app := range in.Apps {
		if err == nil && app.Advice() != (argoapi.Condition{}) {
			err = client.IgnoreNotFound(cluster.Patch(ctx, app.Application, app.AdvicePatch(argoapi.Condition{})))
		}
	}
	return err
}

func anyOwner(string) bool { return true }

func readAll(ctx context.Context, cluster client.Client, options deploy.Options, graphs []v1alpha1.AppGraph) (ordering.Input, error) {
	namespaces := options.AppNamespaces
	for i := range graphs {
		namespaces = append(append(namespaces, graphs[i].Namespace), graphs[i].Spec.Namespaces...)
	}
	return kube.ReadInput(ctx, cluster, slices.Compact(slices.Sorted(slices.Values(namespaces))))
}

// deleteAppGraph finalizes it too, as the controller may be down.
func (c *cli) deleteAppGraph(ctx context.Context, in ordering.Input, appGraph *v1alpha1.AppGraph) error {
	if err := c.connected.Delete(ctx, appGraph); client.IgnoreNotFound(err) != nil {
		return err
	}
	appNamespaces := ordering.StoredRules(appGraph).Spec.Namespaces
	if err := finalizer.DeleteOwned(ctx, c.connected, appGraph, []string{workflow.Namespace(appGraph.Spec)}, appNamespaces); err != nil {
		return err
	}
	if err := (configmaps.Store{Client: c.connected, AppGraph: appGraph}).Delete(ctx); err != nil {
		return err
	}
	outcome, err := finalizer.GiveAppsBack(ctx, c.connected, in, appGraph)
	if outcome.Disabled != nil {
		c.sayf("warning: nothing syncs these now, as they have automated.enabled: false: %s", ordering.Some(outcome.Disabled))
	}
	c.sayFreed(outcome.Freed)
	return err
}
