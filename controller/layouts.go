package controller

import (
	"hash/maphash"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
)

// layoutCache keeps each AppGraph's order until something that declares order changes.
// Most events are about health, and leave it as it is.
type layoutCache struct {
	mutex   sync.Mutex
	layouts map[types.UID]*layout
}

type layout struct {
	*model.Layout
	faults      ordering.Faults
	generation  int64
	fingerprint uint64
}

func (c *layoutCache) of(appGraph *v1alpha1.AppGraph, in ordering.Input, fingerprint uint64) *layout {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if known := c.layouts[appGraph.UID]; known != nil && known.generation == appGraph.Generation && known.fingerprint == fingerprint {
		return known
	}
	order, faults := ordering.NewOrder(in, ordering.StoredRules(appGraph))
	// A node would otherwise keep the whole list that its app came from alive.
	for _, node := range order.Nodes {
		node.App = nil
	}
	if c.layouts == nil {
		c.layouts = map[types.UID]*layout{}
	}
	c.layouts[appGraph.UID] = &layout{model.NewLayout(order), faults, appGraph.Generation, fingerprint}
	return c.layouts[appGraph.UID]
}

func (c *layoutCache) mayHold(appGraph types.UID, app string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.layouts[appGraph] == nil || c.layouts[appGraph].Nodes[app] != nil || c.layouts[appGraph].IsLeaving(app)
}

func (c *layoutCache) forget(appGraph types.UID) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.layouts, appGraph)
}

var seed = maphash.MakeSeed()

func pair(a, b string) uint64 { return maphash.Comparable(seed, [2]string{a, b}) }

// appFingerprint covers all of an app that bears on order.
func appFingerprint(app *argoapi.Application) uint64 {
	sum := pair(app.Project(), app.Spec.Destination.Cluster()) + pair("set", app.Set())
	sum += pair("auto-sync", strconv.FormatBool(app.AutoSyncs()))
	sum += pair("turned off", strconv.FormatBool(!app.AutoSyncs() && app.WasAutomated()))
	for name, value := range app.Labels {
		sum += pair(name, value)
	}
	for _, name := range []string{v1alpha1.AnnotationDependsOn, v1alpha1.AnnotationSyncWave, v1alpha1.AnnotationBinaryTree, v1alpha1.AnnotationWaveOrder, argoapi.AnnotationSyncOptions} {
		if value, set := app.Annotations[name]; set {
			sum += pair(name, value)
		}
	}
	for _, child := range app.Children() {
		sum += pair("child", child)
	}
	for _, set := range app.Sets() {
		sum += pair("managed set", set)
	}
	for _, leftover := range app.Leftovers() {
		if leaving := leftover.App() + leftover.Set(); leaving != "" {
			sum += pair(leftover.Kind+strconv.FormatBool(app.Prunes(nil)), leaving)
		}
	}
	if app.DeletionTimestamp != nil {
		sum++
	}
	return maphash.Comparable(seed, [2]uint64{pair(app.Namespace, app.Name), sum})
}

func inputFingerprint(in ordering.Input) uint64 {
	sum := maphash.Comparable(seed, in.ParentsWaitForHealth)
	for _, app := range in.Apps {
		sum += appFingerprint(app.Application)
	}
	for app, successor := range in.Successors {
		sum += pair(app, successor)
	}
	for _, set := range in.Sets {
		sum += setFingerprint(set.ApplicationSet)
	}
	return sum
}

// setFingerprint covers all of a set that bears on order.
func setFingerprint(set *argoapi.ApplicationSet) uint64 {
	var apps uint64
	for _, app := range set.Status.Resources {
		apps += pair("app", app.Name)
	}
	return maphash.Comparable(seed, struct {
		uid        types.UID
		generation int64
		upToDate   bool
		apps       uint64
		conditions int
		wave       string
		options    string
	}{set.UID, set.Generation, set.UpToDate(), apps, len(set.Status.Conditions), set.Annotations[v1alpha1.AnnotationSyncWave], set.Annotations[argoapi.AnnotationSyncOptions]})
}
