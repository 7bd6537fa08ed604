package step

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Claim is what AppGraphs have to say to a run that is not theirs, about one app.
type Claim struct {
	Held bool
	// Forbidden is a clause that says why the run may not sync the app, unless it is told to ignore gates.
	Forbidden string
}

// errAppGraphsUnread is not the same as there being none.
var errAppGraphsUnread = errors.New("listing AppGraphs is forbidden")

// Claims looks at the AppGraphs beside the apps and beside their Argo CD. An app may be nil.
func (c Cluster) Claims(ctx context.Context, apps map[string]*argoapi.Application) (map[string]Claim, error) {
	graphs, err := c.appGraphsIn(ctx, namespacesOf(apps))
	unread := errors.Is(err, errAppGraphsUnread)
	if err != nil && !unread {
		return nil, err
	}
	claims := map[string]Claim{}
	for id, app := range apps {
		claims[id] = claimOn(id, graphs)
		if !unread || app == nil || claims[id] != (Claim{}) {
			continue
		}
		project, err := c.Project(ctx, app)
		if err != nil {
			return nil, err
		}
		if owner := maintainerOf(project, app); owner != "" {
			claims[id] = Claim{Forbidden: fmt.Sprintf("is held by AppGraph %s, whose gates cannot be checked, as %v; get that right, or pass --ignore-gates", owner, errAppGraphsUnread)}
		}
	}
	return claims, nil
}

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

// appGraphsIn returns those that it could read, also beside errAppGraphsUnread.
func (c Cluster) appGraphsIn(ctx context.Context, namespaces []string) (graphs []v1alpha1.AppGraph, unread error) {
	for _, namespace := range namespaces {
		list := &v1alpha1.AppGraphList{}
		switch err := c.Client.List(ctx, list, client.InNamespace(namespace)); {
		case apierrors.IsForbidden(err):
			unread = errAppGraphsUnread
		case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
			// The CRD is not installed.
		case err != nil:
			return nil, fmt.Errorf("listing AppGraphs: %w", err)
		}
		graphs = append(graphs, list.Items...)
	}
	return graphs, unread
}

func claimOn(id string, graphs []v1alpha1.AppGraph) (claim Claim) {
	for i := range graphs {
		appGraph := &graphs[i]
		record, held := appGraph.Status.Record(id), appGraph.Spec.Hold != nil && appGraph.Status.Hold.Covers(id)
		claim.Held = claim.Held || held
		if mayBeItsOwn := record != nil || held || appGraph.Status.Pages != nil; mayBeItsOwn && record.MayKeepOut() {
			claim.Forbidden = fmt.Sprintf("is behind a gate, a rollback or a suspension of AppGraph %s; release it with `syncdag run --live %[1]s`, or pass --ignore-gates", appGraph.Name)
		}
	}
	return claim
}

// maintainerOf returns the AppGraph whose controller keeps a window over the app, or "".
func maintainerOf(project *argoapi.AppProject, app *argoapi.Application) string {
	for _, window := range project.Windows {
		if window.Maintained() && window.Matches(app) {
			return window.HoldOwner()
		}
	}
	return ""
}
