package step

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/store/pages"
)

func namespacesOf(apps map[string]*argoapi.Application) []string {
	namespaces := graph.Set{}
	for id, app := range apps {
		own, _ := argoapi.SplitID(id)
		namespaces[own] = true
		if app != nil {
			home, _ := argoapi.SplitID(app.ProjectID())
			namespaces[home] = true
		}
	}
	return namespaces.Sorted()
}

// appGraphsIn returns those that it may list. complete means that it may in every namespace.
func (c Cluster) appGraphsIn(ctx context.Context, namespaces []string) (graphs []claimant, complete bool, err error) {
	complete = true
	for _, namespace := range namespaces {
		found, err := c.listWithRecords(ctx, namespace)
		switch {
		case apierrors.IsForbidden(err):
			complete = false
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
			// The CRD is not installed.
		case err != nil:
			return nil, false, fmt.Errorf("listing AppGraphs: %w", err)
		}
		graphs = append(graphs, found...)
	}
	return graphs, complete, nil
}

var errPageReplaced = errors.New("a StatusPage was replaced")

// listWithRecords starts again where the controller has replaced a page meanwhile.
func (c Cluster) listWithRecords(ctx context.Context, namespace string) (graphs []claimant, err error) {
	wasReplaced := func(err error) bool { return errors.Is(err, errPageReplaced) }
	err = retry.OnError(retry.DefaultRetry, wasReplaced, func() (replaced error) {
		list := &v1alpha1.AppGraphList{}
		if err := c.Uncached.List(ctx, list, client.InNamespace(namespace)); err != nil {
			return err
		}
		graphs = nil
		for i := range list.Items {
			unread := pages.Fill(ctx, c.Uncached, &list.Items[i])
			if apierrors.IsNotFound(unread) {
				replaced = errPageReplaced
			}
			graphs = append(graphs, claimant{&list.Items[i], unread})
		}
		return replaced
	})
	if wasReplaced(err) {
		// A page that stays away concerns only the apps of its AppGraph.
		return graphs, nil
	}
	return graphs, err
}

// selectedBy works out from its spec which of the apps an AppGraph releases. A step may not list apps, so it follows spec.parents down.
func (c Cluster) selectedBy(ctx context.Context, appGraph *v1alpha1.AppGraph, apps map[string]*argoapi.Application) (graph.Set, error) {
	queue := slices.Sorted(maps.Keys(apps))
	for _, parent := range appGraph.Spec.Parents {
		queue = append(queue, argoapi.Qualify(parent, appGraph.Namespace))
	}
	var in ordering.Input
	for seen := (graph.Set{}); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		app := apps[id]
		if app == nil {
			app = &argoapi.Application{}
			err := c.Uncached.Get(ctx, Key(id), app)
			if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
				continue
			} else if err != nil {
				return nil, fmt.Errorf("reading %s: %w", id, err)
			}
		}
		in.Apps = append(in.Apps, ordering.App{Application: app})
		queue = append(queue, app.Children()...)
	}
	order, _ := ordering.NewOrder(in, ordering.StoredRules(appGraph)) // no fault changes what is selected
	return graph.SetOf(order.Selected()...), nil
}
