package dashboard

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/internal/view/live"
	"github.com/syncdag/syncdag/internal/view/review"
)

const (
	// lookEvery is for the AppGraph's version. A watch would be silent about a cluster that hangs, and an approver has no right to one.
	lookEvery = 400 * time.Millisecond
	// lookFurtherEvery is for what is slow to read: the order, and whether a controller runs.
	lookFurtherEvery = 2 * time.Second
	answerWithin     = 10 * time.Second
)

// reader is the dashboard's live.Reader.
type reader struct {
	cluster Cluster
	// appGraph is as it was last read for a page. The dashboard stays with the first that it has found.
	appGraph atomic.Pointer[v1alpha1.AppGraph]
	order    atomic.Pointer[orderReading]
	absence  atomic.Pointer[string]
}

// orderReading has the order, or else a gap that says why not.
type orderReading struct {
	order *ordering.Order
	gaps  []string
}

// follow tells a feed of changes, until ctx ends.
func follow(ctx context.Context, cluster Cluster) *live.Feed {
	r := &reader{cluster: cluster}
	r.absence.Store(new(string))
	feed := live.NewFeed(r)
	go r.followVersion(ctx, feed)
	go r.followOrder(ctx, feed)
	go r.followController(ctx, feed)
	return feed
}

func (r *reader) Read(ctx context.Context) (live.State, error) {
	appGraph, err := r.readAppGraph(ctx)
	if err != nil {
		return live.State{}, fmt.Errorf("the AppGraph cannot be read: %w", err)
	}
	r.appGraph.Store(appGraph)
	if r.order.Load() == nil {
		r.order.Store(r.readOrder(ctx, appGraph))
	}
	order := r.order.Load()
	state := live.State{AppGraph: appGraph, Order: order.order, Absence: *r.absence.Load()}
	if state.Releases, err = history.Newest(ctx, r.cluster.Client, appGraph); err != nil {
		state.Gaps = []string{"the history is not shown: " + argoapi.OneLine(err.Error())}
	}
	state.Gaps = append(state.Gaps, order.gaps...)
	// What was cut short must not be kept for other pages.
	return state, ctx.Err()
}

func (r *reader) readAppGraph(ctx context.Context) (*v1alpha1.AppGraph, error) {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	if known := r.appGraph.Load(); known != nil {
		return pages.Get(ctx, r.cluster.Client, client.ObjectKeyFromObject(known))
	}
	return r.cluster.Find(ctx)
}

// readOrder reads nothing for a fleet, whose status has all that is shown.
func (r *reader) readOrder(ctx context.Context, appGraph *v1alpha1.AppGraph) *orderReading {
	if appGraph.Spec.Rings != nil {
		return &orderReading{}
	}
	rules := ordering.StoredRules(appGraph)
	// Projects and settings are read last, and the order can do without them.
	in, err := kube.ReadInput(ctx, r.cluster.Client, rules.Spec.Namespaces)
	if in.Apps == nil && err != nil {
		return &orderReading{gaps: []string{"the order of the apps is not shown: " + argoapi.OneLine(err.Error())}}
	}
	order, _ := ordering.NewOrder(in, rules) // the AppGraph's status reports the faults
	return &orderReading{order: order}
}

func (r *reader) Review(ctx context.Context, question review.Question) *review.Review {
	found := review.Read(ctx, r.cluster.Client, question)
	if found != nil {
		found.AddCheckout(ctx, ".")
	}
	return found
}

func (r *reader) Diagnose(ctx context.Context, records []v1alpha1.AppStatus) {
	r.cluster.Diagnose(ctx, records)
}

func (r *reader) followVersion(ctx context.Context, feed *live.Feed) {
	last := ""
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if version := r.version(ctx); version != last {
			last = version
			feed.Changed()
		}
	}, lookEvery)
}

// version is empty where the AppGraph cannot be read.
func (r *reader) version(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	known, now := r.appGraph.Load(), &metav1.PartialObjectMetadata{}
	now.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AppGraph"))
	if known == nil || r.cluster.Client.Get(ctx, client.ObjectKeyFromObject(known), now) != nil {
		return ""
	}
	return now.ResourceVersion
}

// followOrder reads it anew after the AppGraph has changed, and then once more: a Release is written a moment after the status.
func (r *reader) followOrder(ctx context.Context, feed *live.Feed) {
	var lastVersion string
	var readingsOwed int
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		appGraph := r.appGraph.Load()
		if appGraph != nil && appGraph.ResourceVersion != lastVersion {
			lastVersion, readingsOwed = appGraph.ResourceVersion, 2
		}
		if readingsOwed > 0 {
			readingsOwed--
			r.order.Store(r.readOrder(ctx, appGraph))
			feed.Changed()
		}
	}, lookFurtherEvery)
}

func (r *reader) followController(ctx context.Context, feed *live.Feed) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if appGraph := r.appGraph.Load(); appGraph != nil {
			if absence := r.cluster.Absence(ctx, appGraph); absence != *r.absence.Swap(&absence) {
				feed.Changed()
			}
		}
	}, lookFurtherEvery)
}
