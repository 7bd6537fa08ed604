package sim

import (
	"maps"
	"slices"
	"strconv"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

const (
	namespace = "argocd"
	// longestCacheLag is how far a watch that has not been deafened may be behind.
	longestCacheLag = 2 * time.Second
)

func id(name string) string { return argoapi.ID(namespace, name) }

// kind holds the objects of one kind in the API server, and in syncdag's cache, which gets each change late but in order.
// Objects are never changed in place.
type kind[T any] struct {
	w            *world
	live, cached map[string]*T
	// delivered is when the cache will have the last change.
	delivered time.Time
	// watchers are woken by changes in the cache.
	watchers []*process
	// trim returns what the cache keeps of an object.
	trim func(*T) *T
}

func newKind[T any](w *world) *kind[T] {
	return &kind[T]{w: w, live: map[string]*T{}, cached: map[string]*T{}, trim: func(whole *T) *T { return whole }}
}

// trimmed copies what Trim changes in place.
func trimmed(whole *argoapi.Application) *argoapi.Application {
	app := *whole
	app.Annotations = maps.Clone(app.Annotations)
	if state := app.Status.OperationState; state != nil && state.SyncResult != nil {
		app.Status.OperationState = ptr.To(*state)
		app.Status.OperationState.SyncResult = ptr.To(*state.SyncResult)
	}
	app.Trim()
	return &app
}

// put stores an object, or with nil deletes one.
func (k *kind[T]) put(name string, object *T) {
	set(k.live, name, object)
	k.delivered = latest(k.delivered, k.w.now.Add(k.w.lag(longestCacheLag)), k.w.deafUntil)
	cached := k.cached
	if object != nil {
		object = k.trim(object)
	}
	k.w.after(k.delivered.Sub(k.w.now), func() {
		set(cached, name, object)
		k.watchers = wakeAll(k.watchers)
	})
}

// relist gives a program that has just started a cache of its own.
func (k *kind[T]) relist() {
	k.cached, k.delivered = map[string]*T{}, time.Time{}
	for name, object := range k.live {
		k.cached[name] = k.trim(object)
	}
}

func set[T any](objects map[string]*T, name string, object *T) {
	if objects[name] = object; object == nil {
		delete(objects, name)
	}
}

func wakeAll(processes []*process) []*process {
	for _, p := range processes {
		p.wake()
	}
	return slices.DeleteFunc(processes, func(p *process) bool { return p.dead })
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

func sortedKeys[T any](objects map[string]T) []string { return slices.Sorted(maps.Keys(objects)) }

// api is the API server.
type api struct {
	version   int
	apps      *kind[argoapi.Application]
	projects  *kind[argoapi.AppProject]
	graphs    *kind[v1alpha1.AppGraph]
	workflows *kind[wfv1.Workflow]
	plans     *kind[logic.Plan]
	approvals *kind[v1alpha1.Approval]
	specs     *kind[v1alpha1.EarlierSpec]
}

func (a *api) nextVersion() string {
	a.version++
	return strconv.Itoa(a.version)
}

// editApp changes a copy. Whatever change alters below the top level, it must replace.
func (w *world) editApp(name string, change func(*argoapi.Application)) *argoapi.Application {
	app := *w.apps.live[id(name)]
	app.Annotations, app.ResourceVersion = maps.Clone(app.Annotations), w.nextVersion()
	change(&app)
	app.DecodeProbe()
	w.apps.put(id(name), &app)
	w.argoCD[name].notice()
	return &app
}

// patchApp is editApp with a lock. It returns nil for a conflict.
func (w *world) patchApp(seen *argoapi.Application, change func(*argoapi.Application)) *argoapi.Application {
	if live := w.apps.live[seen.ID()]; live == nil || live.ResourceVersion != seen.ResourceVersion {
		return nil
	}
	return w.editApp(seen.Name, change)
}

func askToRefresh(app *argoapi.Application) { app.Annotations[v1alpha1.AnnotationRefresh] = "normal" }

func (w *world) editWorkflow(name string, change func(*wfv1.Workflow)) {
	if w.workflows.live[name] == nil {
		return
	}
	wf := *w.workflows.live[name]
	wf.Annotations, wf.Status.Nodes, wf.ResourceVersion = maps.Clone(wf.Annotations), maps.Clone(wf.Status.Nodes), w.nextVersion()
	change(&wf)
	w.workflows.put(name, &wf)
	w.engines[name].wakeIn(w.script.Engine)
}

func (w *world) editPlan(name string, change func(*logic.Plan)) {
	if plan := w.plans.live[name].DeepCopy(); plan != nil {
		change(plan)
		w.plans.put(name, plan)
	}
}

func (w *world) editGraph(change func(*v1alpha1.AppGraph)) {
	if stored := w.graphs.live[graphName]; stored != nil {
		graph := *stored
		graph.ResourceVersion = w.nextVersion()
		change(&graph)
		w.graphs.put(graphName, &graph)
	}
}
