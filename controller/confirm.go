package controller

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// cacheCatchUp is how soon a result that rested on a stale cache is made again.
const cacheCatchUp = 100 * time.Millisecond

// errStaleRules means that the cache has yet to show an edit of the AppGraph or of a project.
var errStaleRules = errors.New("the AppGraph or a project has been edited")

// confirmRules returns errStaleRules for a result that would start an operation under rules which have been edited since.
func (p *pass) confirmRules(ctx context.Context, snapshot model.Snapshot, result release.Result) error {
	operates, versions := false, map[string]string{}
	for _, write := range slices.Concat(result.Writes, result.LateWrites) {
		if write.Operation == nil {
			continue
		}
		operates = true
		if project := snapshot.Project(write.App); project != nil {
			for _, source := range append([]argoapi.AppProject{*project}, project.Global...) {
				versions[source.ID()] = source.ResourceVersion
			}
		}
	}
	if !operates {
		return nil
	}
	// A sync is waiting for these reads, so they are made at once.
	var reads errgroup.Group
	reads.SetLimit(p.AtOnce)
	for id, cached := range versions {
		reads.Go(func() error { return p.confirmProject(ctx, id, cached) })
	}
	reads.Go(func() error { return p.confirmGraph(ctx) })
	return reads.Wait()
}

func (p *pass) confirmProject(ctx context.Context, id, cachedVersion string) error {
	live := &argoapi.AppProject{}
	err := client.IgnoreNotFound(p.Direct.Get(ctx, step.Key(id), live))
	if err == nil && live.ResourceVersion != cachedVersion {
		return errStaleRules
	}
	return err
}

func (p *pass) confirmGraph(ctx context.Context) error {
	live := &metav1.PartialObjectMetadataList{}
	live.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AppGraphList"))
	if err := p.Direct.List(ctx, live, client.InNamespace(p.graph.Namespace), client.MatchingFields{"metadata.name": p.graph.Name}); err != nil {
		return err
	}
	if len(live.Items) == 0 || live.Items[0].UID != p.graph.UID || live.Items[0].Generation != p.graph.Generation {
		return errStaleRules
	}
	return nil
}
