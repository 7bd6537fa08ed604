package e2e

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/test/parity"
)

// twin is one copy in the twin test.
type twin struct {
	*world
	head     string
	registry *twinRegistry
	widgets  map[string]bool
	// last is what it had at the last rest.
	last map[string]thing
	// pendingSince holds when each version of an app was first waited for.
	pendingSince map[string]time.Time
	// cutShort holds the names of the hooks that were deleted while they ran.
	cutShort sync.Map
}

// thing is one object in a copy's namespace.
type thing struct {
	content
	uid    types.UID
	isHook bool
}

type content struct {
	kind, version string
	replicas      int64
}

var twinKinds = map[parity.Kind]schema.GroupVersionKind{
	parity.ConfigMap: {Version: "v1", Kind: "ConfigMap"}, parity.Service: {Version: "v1", Kind: "Service"}, parity.Claim: {Version: "v1", Kind: "PersistentVolumeClaim"},
	parity.Deployment: {Group: "apps", Version: "v1", Kind: "Deployment"}, parity.Job: {Group: "batch", Version: "v1", Kind: "Job"},
}

func newTwin(t *testing.T) *twin {
	t.Helper()
	c := &twin{world: newWorld(t), widgets: map[string]bool{}, pendingSince: map[string]time.Time{}}
	c.registry, c.tooLargeToClean = newTwinRegistry(c.world), true
	t.Cleanup(c.clean)
	go cluster.Watch(t.Context(), func() client.ObjectList { return &batchv1.JobList{} }, c.seeJob, client.InNamespace(c.id))
	go cluster.Watch(t.Context(), func() client.ObjectList { return &corev1.ConfigMapList{} }, c.finalize, client.InNamespace(c.id))
	return c
}

// clean deletes no resource, which would cost as much as the script.
func (c *twin) clean() {
	ctx := context.Background()
	remove := func(object client.Object, namespace, name string) {
		object.SetNamespace(namespace)
		object.SetName(name)
		_ = cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))
		_ = cluster.Client.Delete(ctx, object)
	}
	remove(&argoapi.Application{}, "argocd", c.full("root"))
	// A set would make its app again.
	_ = cluster.Client.DeleteAllOf(ctx, &argoapi.ApplicationSet{}, client.InNamespace("argocd"), client.MatchingLabels{"world": c.id},
		client.PropagationPolicy(metav1.DeletePropagationOrphan))
	for name, app := range c.applications() {
		remove(&argoapi.Application{}, app.Namespace, name)
	}
	_ = cluster.Client.Delete(ctx, &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: c.id}})
	remove(&argoapi.AppProject{}, "argocd", c.id)
}

func (c *twin) seeJob(object client.Object, deleted bool) {
	if job, _ := object.(*batchv1.Job); deleted && isHook(job) && job.Status.CompletionTime == nil {
		c.cutShort.Store(job.Name, true)
	}
}

// finalize takes a moment, as an operator would.
func (c *twin) finalize(object client.Object, deleted bool) {
	if !deleted && object.GetDeletionTimestamp() != nil {
		time.AfterFunc(time.Second, func() {
			_ = cluster.Client.Patch(context.Background(), object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, object.GetUID())))
		})
	}
}

func isHook(object client.Object) bool {
	return object.GetAnnotations()[v1alpha1.AnnotationHook]+object.GetAnnotations()[v1alpha1.AnnotationHelmHook] != ""
}

func (c *twin) push(tree parity.Tree) {
	entries, err := os.ReadDir(c.repo.Dir)
	c.must(err)
	for _, entry := range entries {
		if entry.Name() != ".git" {
			c.must(os.RemoveAll(filepath.Join(c.repo.Dir, entry.Name())))
		}
	}
	c.writeProject("sourceNamespaces: [" + parity.OtherNamespace + "]")
	for path, text := range tree.Files() {
		c.write(path, strings.ReplaceAll(text, "$CHARTS", c.registry.url))
	}
	c.registry.publish(tree.Charts())
	for name, resource := range tree.Resources {
		if resource.Kind == parity.Widget {
			c.widgets[name] = true
		}
	}
	c.head = c.commitFiles()
}

func (c *twin) createRoot() {
	c.apps["root"] = &app{policy: "{automated: {prune: true, selfHeal: true}, syncOptions: [" + parity.NoValidation + "]}"}
	c.create("root")
}

// adopt takes the namespaces that the script's Applications will be in.
func (c *twin) adopt(tree parity.Tree, namespaces []string) {
	c.eventually("auto-sync to deploy the first commit", func() bool {
		time.Sleep(300 * time.Millisecond)
		return len(c.applications()) > len(tree.Apps) && c.busy() == ""
	})
	command := "init -l world=@ --name @"
	if len(namespaces) > 1 {
		config := filepath.Join(c.TempDir(), "namespaces.yaml")
		c.must(os.WriteFile(config, []byte("kind: AppGraph\nspec: {namespaces: ["+strings.Join(namespaces, ", ")+"]}"), 0o600))
		command += " --config " + config
	}
	c.syncdag(command, 0)
	c.editGraph(byRootAlone + `,"grace":"4s"`)
	c.syncdag("resume @", 0)
	c.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
}

// watchedApps holds every Application by name. One watch costs the API server far less than each copy's polling would.
var watchedApps = sync.OnceValue(func() *sync.Map {
	apps := &sync.Map{}
	go cluster.Watch(context.Background(), func() client.ObjectList { return &argoapi.ApplicationList{} }, func(app client.Object, deleted bool) {
		if deleted {
			apps.Delete(app.GetName())
		} else {
			apps.Store(app.GetName(), app)
		}
	})
	return apps
})

func (c *twin) applications() map[string]*argoapi.Application {
	apps := map[string]*argoapi.Application{}
	for _, value := range watchedApps().Range {
		if app, _ := value.(*argoapi.Application); app.Labels["world"] == c.id {
			apps[app.Name] = app
		}
	}
	return apps
}

// refresh does what a webhook does.
func (c *twin) refresh(names ...string) {
	for _, name := range names {
		c.request(name, `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
	}
}

// sync does what Argo CD's API server does for a person.
func (c *twin) sync(name string) {
	c.request(c.full(name), `{"operation":{"initiatedBy":{"username":"admin"},"sync":{}},"status":{"operationState":null}}`)
	c.eventually("the sync by hand to end", func() bool {
		app := c.applications()[c.full(name)]
		return app == nil || !app.LastOperation().InFlight()
	})
	c.refresh(c.full(name))
}

// request patches an app, unless it has gone.
func (c *twin) request(name, patch string) {
	known := c.applications()[name]
	if known == nil {
		return
	}
	app := &argoapi.Application{ObjectMeta: metav1.ObjectMeta{Namespace: known.Namespace, Name: name}}
	c.must(client.IgnoreNotFound(cluster.Client.Patch(c.Context(), app, client.RawPatch(types.MergePatchType, []byte(patch)))))
	c.eventually("the watch to show the request", func() bool {
		watched := c.applications()[name]
		return watched == nil || len(watched.ResourceVersion) > len(app.ResourceVersion) || watched.ResourceVersion >= app.ResourceVersion
	})
}

// newest returns the revisions at which an app is up to date.
func (c *twin) newest(app *argoapi.Application) (revisions []string) {
	for _, source := range app.Sources() {
		if source.Chart == "" {
			revisions = append(revisions, c.head)
		} else {
			revisions = append(revisions, c.registry.newest(source.Chart))
		}
	}
	return revisions
}

func (c *twin) versions() (text string) {
	apps := c.applications()
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		text += apps[name].ResourceVersion + " "
	}
	return text
}

func (c *twin) busy() string {
	for name, app := range c.applications() {
		if doing := c.busyWith(app); doing != "" {
			return name + " " + doing
		}
	}
	return ""
}

// busyWith has Argo CD look again at an app whose refresh was swallowed by another, as its polling would.
func (c *twin) busyWith(app *argoapi.Application) string {
	switch {
	case app.RefreshPending():
		c.touchIfForgotten(app)
		return "is being refreshed"
	case app.DeletionTimestamp != nil || app.LastOperation().InFlight() && !app.LastOperation().Prune():
		return "is being deleted or synced"
	case app.ErrorCondition() != "":
		return ""
	case !slices.Equal(app.Revisions(), c.newest(app)) || !app.StatusIsCurrent():
		c.refresh(app.Name)
		return "has not seen the commit"
	case app.Status.Health.Status == argoapi.Progressing:
		c.refreshIfStale(app)
		return "is Progressing"
	}
	return ""
}

// touchIfForgotten wakes Argo CD, whose cache can lose a request that comes just as it writes the app.
func (c *twin) touchIfForgotten(app *argoapi.Application) {
	const longestRefresh = 15 * time.Second
	if c.waitedFor(app) > longestRefresh {
		// It fails if the app has changed since, and then no touch is needed.
		_ = cluster.Client.Patch(c.Context(), app.DeepCopy(), app.TouchPatch(time.Now()))
	}
}

// refreshIfStale is for an app whose workload another app has taken over. Only Argo CD's polling would update its health.
func (c *twin) refreshIfStale(app *argoapi.Application) {
	const longestRollout = 5 * time.Second
	if c.waitedFor(app) > longestRollout {
		c.refresh(app.Name)
	}
}

// waitedFor is the time since it was first asked about this version of an app.
func (c *twin) waitedFor(app *argoapi.Application) time.Duration {
	version := app.Name + "@" + app.ResourceVersion
	if _, seen := c.pendingSince[version]; !seen {
		c.pendingSince[version] = time.Now()
	}
	return time.Since(c.pendingSince[version])
}

func (c *twin) releasing() string {
	appGraph := c.appGraph("@")
	conditions := appGraph.Status.Conditions
	isAtWork := slices.ContainsFunc(appGraph.Status.Apps, func(record v1alpha1.AppStatus) bool {
		return record.State == v1alpha1.StateRunning || record.State == v1alpha1.StateDue
	})
	if isAtWork || appGraph.Status.ObservedGeneration != appGraph.Generation {
		return meta.FindStatusCondition(conditions, v1alpha1.ConditionReady).Message
	}
	return ""
}

func (c *twin) kindOf(name string, kind parity.Kind) schema.GroupVersionKind {
	if kind == parity.Widget {
		return schema.GroupVersionKind{Group: c.expand(parity.WidgetGroup(name)), Version: "v1", Kind: "Widget"}
	}
	return cmp.Or(twinKinds[kind], twinKinds[parity.ConfigMap])
}

func (c *twin) things() map[string]thing {
	kinds, things := slices.Collect(maps.Values(twinKinds)), map[string]thing{}
	for name := range c.widgets {
		kinds = append(kinds, c.kindOf(name, parity.Widget))
	}
	for _, kind := range kinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		if err := cluster.Client.List(c.Context(), list, client.InNamespace(c.id)); kind.Kind != "Widget" {
			c.must(err)
		}
		for _, object := range list.Items {
			replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
			if version, isOfScript := object.GetAnnotations()[parity.Version]; isOfScript {
				things[object.GetName()] = thing{content{kind.Kind, version, replicas}, object.GetUID(), isHook(&object)}
			}
		}
	}
	return things
}

func (c *twin) byHand(verb, name string, resource parity.Resource) {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(c.kindOf(name, resource.Kind))
	object.SetNamespace(c.id)
	object.SetName(name)
	patch := `{"metadata":{"annotations":{"` + parity.Version + `":"edited"}}}`
	if verb == parity.Scale && resource.Kind == parity.Deployment {
		patch = `{"spec":{"replicas":3}}`
	}
	if verb == parity.Delete {
		c.must(client.IgnoreNotFound(cluster.Client.Delete(c.Context(), object, client.PropagationPolicy(metav1.DeletePropagationBackground))))
	} else {
		c.must(client.IgnoreNotFound(cluster.Client.Patch(c.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))))
	}
}

func (c *twin) describe() string {
	text, _ := cluster.Run("", "syncdag", "status", c.id)
	apps := c.applications()
	for _, name := range slices.Sorted(maps.Keys(apps)) {
		app := apps[name]
		changed, _ := app.Differing()
		last := cmp.Or(app.LastOperation(), &argoapi.OperationState{})
		text += fmt.Sprintf("%s: %s at %s, %s; differing %v, left over %v; last %s %s by %s %v %v; %d syncs\n", name, app.Status.Sync.Status, argoapi.Short(app.Revisions()), app.Status.Health.Status,
			changed, app.Leftovers(), last.Phase, argoapi.Short(last.Revisions()), last.Initiator(), last.Operation.Sync.Resources, last.Cause(), len(app.Status.History))
	}
	return text
}
