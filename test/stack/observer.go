package stack

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Release is the annotation that numbers a workload's versions. The observer follows all that have it.
const Release = "example.com/release"

// Moment is when something happened. Order is etcd's revision, which no clock or slow watch can distort.
type Moment struct {
	Order uint64
	Time  time.Time
}

// Rollout is one release of a workload. Ready is zero until it is ready.
type Rollout struct {
	Release        int
	Changed, Ready Moment
}

// Observer judges order by watching workloads. It knows nothing of syncdag or Argo.
type Observer struct {
	mutex    sync.Mutex
	rollouts map[string][]Rollout
	deleted  map[string]Moment
	report   func(name string, rollout Rollout)
}

// Observe watches Deployments, and other kinds that are ready once they exist. report may be nil.
func (s *Stack) Observe(ctx context.Context, report func(name string, rollout Rollout), kinds ...schema.GroupVersionKind) *Observer {
	o := &Observer{rollouts: map[string][]Rollout{}, deleted: map[string]Moment{}, report: report}
	go s.Watch(ctx, func() client.ObjectList { return &appsv1.DeploymentList{} }, o.see)
	for _, kind := range kinds {
		go s.Watch(ctx, func() client.ObjectList {
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			return list
		}, o.see)
	}
	return o
}

func (o *Observer) see(object client.Object, deleted bool) {
	release, err := strconv.Atoi(object.GetAnnotations()[Release])
	if err != nil {
		return
	}
	order, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	now, name, ready := Moment{order, time.Now()}, object.GetName(), true
	if deployment, isDeployment := object.(*appsv1.Deployment); isDeployment {
		ready = deployment.Status.ObservedGeneration == deployment.Generation && deployment.Status.AvailableReplicas > 0
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if deleted {
		o.deleted[name] = now
		return
	}
	history := o.rollouts[name]
	changed := len(history) == 0 || history[len(history)-1].Release != release
	if changed {
		history = append(history, Rollout{Release: release, Changed: now})
	}
	last := &history[len(history)-1]
	if ready && last.Ready.Order == 0 {
		last.Ready, changed = now, true
	}
	if o.rollouts[name] = history; changed && o.report != nil {
		o.report(name, *last)
	}
}

// Rollouts returns all that a workload has been through.
func (o *Observer) Rollouts(name string) []Rollout {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.Clone(o.rollouts[name])
}

// Last returns a workload's newest rollout, or a zero one.
func (o *Observer) Last(name string) Rollout {
	if history := o.Rollouts(name); len(history) > 0 {
		return history[len(history)-1]
	}
	return Rollout{}
}

// Deleted returns when a workload was deleted, or a zero Moment.
func (o *Observer) Deleted(name string) Moment {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.deleted[name]
}

// Edge says that one workload must be ready before another changes.
type Edge struct{ From, To string }

// Crossing is one change of an edge's later workload.
type Crossing struct {
	Edge
	Release int
	InOrder bool
	// HandOff is the time from the earlier workload being ready to the change.
	HandOff time.Duration
}

func (c Crossing) String() string {
	return fmt.Sprintf("%s took release %d before %s was ready with it", c.To, c.Release, c.From)
}

// Crossings judges every change across the edges. due says which release a
// workload has at the commit of a given one; nil means that every commit changes all.
func (o *Observer) Crossings(edges []Edge, due func(name string, release int) int) []Crossing {
	var crossings []Crossing
	for _, edge := range edges {
		for _, later := range o.Rollouts(edge.To) {
			crossing, wanted := Crossing{Edge: edge, Release: later.Release}, later.Release
			if due != nil {
				wanted = due(edge.From, later.Release)
			}
			for _, earlier := range o.Rollouts(edge.From) {
				if earlier.Release >= wanted && earlier.Ready.Order != 0 && earlier.Ready.Order < later.Changed.Order {
					crossing.InOrder, crossing.HandOff = true, later.Changed.Time.Sub(earlier.Ready.Time)
				}
			}
			crossings = append(crossings, crossing)
		}
	}
	return crossings
}

// OutOfOrder keeps the crossings that broke the order.
func OutOfOrder(crossings []Crossing) []Crossing {
	return slices.DeleteFunc(slices.Clone(crossings), func(c Crossing) bool { return c.InOrder })
}
