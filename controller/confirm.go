package controller

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/internal/release"
)

// cacheCatchUp is how soon a verdict that rested on a stale cache is made again.
const cacheCatchUp = 100 * time.Millisecond

// restsOnStaleRules reports a verdict that would change apps under an AppGraph or a project which has been edited since.
func (p *pass) restsOnStaleRules(ctx context.Context, snapshot release.Snapshot, verdict release.Verdict) (bool, error) {
	apps := verdict.ChangedApps()
	if apps == nil {
		return false, nil
	}
	versions := map[string]string{}
	for _, id := range apps {
		if project := snapshot.Project(snapshot.Apps[id]); project != nil {
			versions[project.ID()] = project.ResourceVersion
			for _, global := range project.Global {
				versions[global.ID()] = global.ResourceVersion
			}
		}
	}
	for id, cached := range versions {
		live := &argocd.AppProject{}
		if err := p.direct.Get(ctx, argocd.Key(id), live); err != nil || live.ResourceVersion != cached {
			return true, client.IgnoreNotFound(err)
		}
	}
	return p.graphWasEdited(ctx)
}

// graphWasEdited asks the API server whether the cached AppGraph's spec is out of date. The controller may list those, but not get one.
func (p *pass) graphWasEdited(ctx context.Context) (bool, error) {
	live := &metav1.PartialObjectMetadataList{}
	live.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AppGraphList"))
	if err := p.direct.List(ctx, live, client.InNamespace(p.graph.Namespace), client.MatchingFields{"metadata.name": p.graph.Name}); err != nil {
		return false, err
	}
	return len(live.Items) == 0 || live.Items[0].UID != p.graph.UID || live.Items[0].Generation != p.graph.Generation, nil
}
