package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/internal/store/request"
)

func (c *cli) appGraphs(ctx context.Context, namespace string) ([]v1alpha1.AppGraph, error) {
	cluster, err := c.connect()
	if err != nil {
		return nil, err
	}
	list := &v1alpha1.AppGraphList{}
	if err = cluster.List(ctx, list, client.InNamespace(namespace)); meta.IsNoMatchError(err) {
		err = fmt.Errorf("this cluster has no AppGraphs; see `syncdag install`: %w", err)
	}
	if err != nil {
		return nil, err
	}
	var graphs []v1alpha1.AppGraph
	for i := range list.Items {
		appGraph := &list.Items[i]
		if appGraph.Status.Pages != nil {
			appGraph, err = pages.Get(ctx, cluster, client.ObjectKeyFromObject(appGraph))
			if wasDeleted(appGraph, err) {
				continue
			} else if err != nil {
				return nil, err
			}
		}
		graphs = append(graphs, *appGraph)
	}
	return graphs, nil
}

// wasDeleted takes what pages.Get has returned. The pages of an AppGraph that is being deleted may go before it.
func wasDeleted(appGraph *v1alpha1.AppGraph, err error) bool {
	return apierrors.IsNotFound(err) && (appGraph.Name == "" || appGraph.DeletionTimestamp != nil)
}

// appGraph finds an AppGraph by name. With no name it takes the only one.
func (c *cli) appGraph(ctx context.Context, name string) (*v1alpha1.AppGraph, error) {
	graphs, err := c.appGraphs(ctx, c.namespace())
	if err != nil {
		if name != "" {
			err = fmt.Errorf("looking for an AppGraph called %s: %w", name, err)
		}
		return nil, err
	}
	var names []string
	for i := range graphs {
		if names = append(names, graphs[i].Name); graphs[i].Name == name || name == "" && len(graphs) == 1 {
			return &graphs[i], nil
		}
	}
	switch {
	case names == nil:
		return nil, badInput("namespace %s has no AppGraph %s", c.namespace(), name)
	case name == "":
		return nil, badInput("name one of the AppGraphs: %s", ordering.Some(names))
	}
	return nil, badInput("namespace %s has no AppGraph %s; the nearest name is %s", c.namespace(), name, ordering.Nearest(name, names))
}

// graphOf finds the AppGraph that args name, or else the one that releases the app.
func (c *cli) graphOf(ctx context.Context, args []string, app string) (*v1alpha1.AppGraph, error) {
	if len(args) > 0 {
		return c.appGraph(ctx, args[0])
	} else if app == "" {
		return c.appGraph(ctx, "")
	}
	graphs, err := c.appGraphs(ctx, c.namespace())
	if err != nil {
		return nil, err
	}
	lacksIt := func(appGraph v1alpha1.AppGraph) bool { return appGraph.Status.Record(app) == nil }
	if having := slices.DeleteFunc(slices.Clone(graphs), lacksIt); v1alpha1.IsRing(app) && len(having) > 1 {
		return nil, badInput("AppGraphs %s and %s both have %s; name one, which `approve` takes as --graph", having[0].Name, having[1].Name, app)
	}
	// Of two that select an app, the older releases it.
	slices.SortStableFunc(graphs, func(a, b v1alpha1.AppGraph) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var known []string
	for i := range graphs {
		if known = append(known, appsOf(&graphs[i])...); slices.Contains(known, c.qualify(app)) {
			return &graphs[i], nil
		}
	}
	_, err = c.pick(known, app)
	return nil, err
}

func appsOf(appGraph *v1alpha1.AppGraph) []string {
	ids := make([]string, len(appGraph.Status.Apps))
	for i, record := range appGraph.Status.Apps {
		ids[i] = record.Name
	}
	return ids
}

// recordIn is empty for an app that the status lacks.
func recordIn(appGraph *v1alpha1.AppGraph, id string) v1alpha1.AppStatus {
	return ptr.Deref(appGraph.Status.Record(id), v1alpha1.AppStatus{})
}

func (c *cli) qualify(app string) string {
	if v1alpha1.IsRing(app) {
		return app
	}
	return argoapi.Qualify(app, c.namespace())
}

// pick turns names into the known apps' namespace/name.
func (c *cli) pick(known []string, names ...string) ([]string, error) {
	var ids []string
	for _, name := range names {
		id := c.qualify(name)
		if len(known) == 0 {
			return nil, badInput("%s is in no graph", id)
		} else if !slices.Contains(known, id) {
			return nil, badInput("%s is not in the graph; the nearest name is %s", id, ordering.Nearest(id, known))
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func (c *cli) edit(ctx context.Context, appGraph *v1alpha1.AppGraph, change func()) error {
	if records := appGraph.Status.Apps; appGraph.Status.Pages != nil {
		defer func() { appGraph.Status.Apps = records }()
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		fresh := &v1alpha1.AppGraph{}
		if err := c.connected.Get(ctx, client.ObjectKeyFromObject(appGraph), fresh); err != nil {
			return err
		}
		fresh.DeepCopyInto(appGraph)
		change()
		return c.connected.Patch(ctx, appGraph, client.MergeFromWithOptions(fresh, client.MergeFromWithOptimisticLock{}))
	})
}

func (c *cli) editSpec(ctx context.Context, appGraph *v1alpha1.AppGraph, change func(*v1alpha1.AppGraphSpec)) error {
	return c.edit(ctx, appGraph, func() { change(&appGraph.Spec) })
}

// ask sends the controller a request in the user's name, and waits for its answer.
func (c *cli) ask(ctx context.Context, appGraph *v1alpha1.AppGraph, wish v1alpha1.Request) (*v1alpha1.Answer, error) {
	wish.By = c.whoAmI(ctx).Username
	return request.Asker{Client: c.connected, AppGraph: client.ObjectKeyFromObject(appGraph), Say: c.sayf}.Ask(ctx, wish)
}

func (c *cli) completeGraphs(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	graphs, _ := c.appGraphs(command.Context(), c.namespace()) // completion has no way to complain
	var names []string
	for i := range graphs {
		names = append(names, graphs[i].Name)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (c *cli) completeApps(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	graphs, _ := c.appGraphs(command.Context(), c.namespace()) // completion has no way to complain
	var names []string
	for i := range graphs {
		for _, id := range appsOf(&graphs[i]) {
			names = append(names, c.short(id))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
