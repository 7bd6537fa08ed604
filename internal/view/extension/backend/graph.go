package backend

import (
	"context"
	"sync"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/internal/view/live"
	"github.com/syncdag/syncdag/internal/view/review"
)

// graph is the live.Reader of one AppGraph. It asks the API server only for what no cache has, and once for each change of that.
type graph struct {
	cluster Cluster
	key     client.ObjectKey
	feed    *live.Feed

	// filling guards filled, which is the last version whose records were on pages.
	filling sync.Mutex
	filled  *v1alpha1.AppGraph

	// The feed makes one Read at a time, and nothing else uses releases.
	releases         []v1alpha1.Release
	releasesAreFresh atomic.Bool
}

func newGraph(cluster Cluster, key client.ObjectKey) *graph {
	g := &graph{cluster: cluster, key: key}
	g.feed = live.NewFeed(g)
	return g
}

func (g *graph) releasesChanged() {
	g.releasesAreFresh.Store(false)
	g.feed.Changed()
}

// withRecords leaves the cached AppGraph as it is.
func (g *graph) withRecords(ctx context.Context, cached *v1alpha1.AppGraph) (*v1alpha1.AppGraph, error) {
	if cached.Status.Pages == nil {
		return cached, nil
	}
	g.filling.Lock()
	defer g.filling.Unlock()
	if g.filled == nil || g.filled.ResourceVersion != cached.ResourceVersion {
		filled := cached.DeepCopy()
		if err := pages.Fill(ctx, g.cluster.Direct, filled); err != nil {
			return nil, err
		}
		g.filled = filled
	}
	return g.filled, nil
}

// Read implements live.Reader.
func (g *graph) Read(ctx context.Context) (live.State, error) {
	cached := &v1alpha1.AppGraph{}
	if err := g.cluster.Cached.Get(ctx, g.key, cached); err != nil {
		return live.State{}, err
	}
	appGraph, err := g.withRecords(ctx, cached)
	if err != nil {
		return live.State{}, err
	}
	if err := g.refreshReleases(ctx, appGraph); err != nil {
		return live.State{}, err
	}
	order, err := g.orderOf(ctx, appGraph)
	return live.State{AppGraph: appGraph, Order: order, Releases: g.releases}, err
}

func (g *graph) refreshReleases(ctx context.Context, appGraph *v1alpha1.AppGraph) error {
	// It is set before the read, so that a change during that is not lost.
	if g.releasesAreFresh.Swap(true) {
		return nil
	}
	releases, err := history.Newest(ctx, g.cluster.Direct, appGraph)
	if err != nil {
		g.releasesAreFresh.Store(false)
		return err
	}
	g.releases = releases
	return nil
}

// orderOf is nil for a fleet, which is drawn from its records.
func (g *graph) orderOf(ctx context.Context, appGraph *v1alpha1.AppGraph) (*ordering.Order, error) {
	if appGraph.Spec.Rings != nil {
		return nil, nil
	}
	rules := ordering.StoredRules(appGraph)
	in, err := kube.ReadInput(ctx, g.cluster.Cached, rules.Spec.Namespaces)
	if err != nil {
		return nil, err
	}
	order, _ := ordering.NewOrder(in, rules) // the status reports the faults
	return order, nil
}

// Review implements live.Reader.
func (g *graph) Review(ctx context.Context, question review.Question) *review.Review {
	return review.Read(ctx, withReleases{g.cluster.Cached, g.cluster.Direct}, question)
}

// Diagnose implements live.Reader. The status has all that the controller may find out.
func (*graph) Diagnose(context.Context, []v1alpha1.AppStatus) {}

// withReleases lists those from the API server, where the cache would begin to hold them all.
type withReleases struct {
	client.Reader
	direct client.Reader
}

func (r withReleases) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if _, isReleases := list.(*v1alpha1.ReleaseList); isReleases {
		return r.direct.List(ctx, list, options...)
	}
	return r.Reader.List(ctx, list, options...)
}
