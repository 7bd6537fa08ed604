package kube

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// Trim is a cache's transform. It drops what no decision depends on.
func Trim(object any) (any, error) {
	switch typed := object.(type) {
	case *argoapi.Application:
		typed.Trim()
	case *wfv1.Workflow:
		typed.ManagedFields = nil
		maps.DeleteFunc(typed.Status.StoredTemplates, func(_ string, template wfv1.Template) bool { return template.Suspend == nil })
		// History is only counted. The last moment of a run is read from the API server.
		if typed.Status.Fulfilled() {
			typed.Spec.Templates, typed.Status.StoredWorkflowSpec, typed.Status.Nodes, typed.Status.CompressedNodes = nil, nil, nil, ""
		}
	case *argoapi.AppProject:
		// Its managed fields tell whether its windows come from git.
	case metav1.Object:
		typed.SetManagedFields(nil)
	}
	return object, nil
}

// appsPerPage bounds how many whole Applications are in memory at start-up.
const appsPerPage = 200

// NewInformer lists Applications page by page, trimming each page. An informer
// on its own would ask for all at once, and trim them only afterwards.
func NewInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, isApp := example.(*argoapi.Application); isApp {
		whole := toolscache.ToListerWatcherWithContext(source)
		source = &toolscache.ListWatch{
			WatchFuncWithContext: whole.WatchWithContext,
			ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
				return listTrimmed(ctx, whole)
			},
		}
	}
	return toolscache.NewSharedIndexInformer(source, example, resync, indexers)
}

// listTrimmed returns every page or none. After an error, as when the list expires halfway, the informer begins again.
func listTrimmed(ctx context.Context, source toolscache.ListerWithContext) (runtime.Object, error) {
	all := &argoapi.ApplicationList{}
	for options := (metav1.ListOptions{Limit: appsPerPage}); ; {
		listed, err := source.ListWithContext(ctx, options)
		if err != nil {
			return nil, err
		}
		page, _ := listed.(*argoapi.ApplicationList)
		for i := range page.Items {
			page.Items[i].Trim()
		}
		all.Items = append(all.Items, page.Items...)
		if page.Continue == "" {
			all.ResourceVersion = page.ResourceVersion
			return all, nil
		}
		options.Continue = page.Continue
	}
}

// AppChanges tells waiting steps and plans of changes in the cache.
type AppChanges struct {
	mutex   sync.Mutex
	waiting map[string]map[chan struct{}]bool
}

// NewAppChanges follows the Applications in a cache.
func NewAppChanges(ctx context.Context, c cache.Cache) (*AppChanges, error) {
	changes := &AppChanges{waiting: map[string]map[chan struct{}]bool{}}
	informer, err := c.GetInformer(ctx, &argoapi.Application{})
	if err != nil {
		return nil, err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: changes.publish, DeleteFunc: changes.publish,
		UpdateFunc: func(_, object any) { changes.publish(object) },
	})
	return changes, err
}

func (c *AppChanges) publish(object any) {
	id, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(object)
	c.Wake(id)
}

// Wake has all that wait for an app look again.
func (c *AppChanges) Wake(id string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for channel := range c.waiting[id] {
		step.Signal(channel)
	}
}

// Subscribe is a Cluster's Changes.
func (c *AppChanges) Subscribe(ctx context.Context, apps []string) <-chan struct{} {
	channel := make(chan struct{}, 1)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, id := range apps {
		if c.waiting[id] == nil {
			c.waiting[id] = map[chan struct{}]bool{}
		}
		c.waiting[id][channel] = true
	}
	context.AfterFunc(ctx, func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		for _, id := range apps {
			if delete(c.waiting[id], channel); len(c.waiting[id]) == 0 {
				delete(c.waiting, id)
			}
		}
	})
	return channel
}

// ErrNotWatched is the error for a namespace that a cache does not hold.
var ErrNotWatched = errors.New("the namespace is not watched")

// Watched is a cache's reader whose lists tell such a namespace by ErrNotWatched.
type Watched struct {
	client.Reader
	Namespaces []string
}

// List implements client.Reader.
func (w Watched) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if !slices.Contains(w.Namespaces, (&client.ListOptions{}).ApplyOptions(options).Namespace) {
		return ErrNotWatched
	}
	return w.Reader.List(ctx, list, options...)
}
