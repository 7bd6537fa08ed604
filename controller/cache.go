package controller

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
)

func cacheOptions(options Options) cache.Options {
	ours := labels.SelectorFromSet(labels.Set{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy})
	apps, workflows, configMaps := map[string]cache.Config{}, map[string]cache.Config{}, map[string]cache.Config{}
	for _, namespace := range options.AppNamespaces {
		apps[namespace] = cache.Config{}
		configMaps[namespace] = cache.Config{FieldSelector: fields.OneTermEqualSelector("metadata.name", argocd.SettingsName)}
	}
	for _, namespace := range options.WorkflowNamespaces {
		workflows[namespace] = cache.Config{LabelSelector: ours}
		if _, holdsSettings := configMaps[namespace]; holdsSettings {
			configMaps[namespace] = cache.Config{}
		} else {
			configMaps[namespace] = cache.Config{LabelSelector: ours}
		}
	}
	return cache.Options{
		DefaultNamespaces: apps,
		DefaultTransform:  trim,
		NewInformer:       newInformer,
		ByObject: map[client.Object]cache.ByObject{
			// Nothing here changes a cached object, and copying thousands on each event would dominate.
			&argocd.Application{}: {UnsafeDisableDeepCopy: ptr.To(true)},
			&v1alpha1.AppGraph{}:  {UnsafeDisableDeepCopy: ptr.To(true)},
			&wfv1.Workflow{}:      {Namespaces: workflows, UnsafeDisableDeepCopy: ptr.To(true)},
			&corev1.ConfigMap{}:   {Namespaces: configMaps, UnsafeDisableDeepCopy: ptr.To(true)},
		},
	}
}

func trim(object any) (any, error) {
	switch typed := object.(type) {
	case *argocd.Application:
		typed.Trim()
	case *wfv1.Workflow:
		typed.ManagedFields, typed.Status.StoredTemplates = nil, nil
		// History is only counted. The last moment of a run is read from the API server.
		if typed.Status.Fulfilled() {
			typed.Spec.Templates, typed.Status.StoredWorkflowSpec, typed.Status.Nodes, typed.Status.CompressedNodes = nil, nil, nil, ""
		}
	case metav1.Object:
		typed.SetManagedFields(nil)
	}
	return object, nil
}

// appsPerPage bounds how many whole Applications are in memory at start-up.
const appsPerPage = 200

// newInformer lists Applications page by page, trimming each page. An informer
// on its own would ask for all at once, and trim them only afterwards.
func newInformer(source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	if _, isApp := example.(*argocd.Application); isApp {
		whole := toolscache.ToListerWatcherWithContext(source)
		source = &toolscache.ListWatch{
			WatchFuncWithContext: whole.WatchWithContext,
			ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				options.ResourceVersion, options.ResourceVersionMatch, options.Limit = "", "", appsPerPage
				page, err := whole.ListWithContext(ctx, options)
				if apps, isList := page.(*argocd.ApplicationList); isList {
					for i := range apps.Items {
						apps.Items[i].Trim()
					}
				}
				return page, err
			},
		}
	}
	return toolscache.NewSharedIndexInformer(source, example, resync, indexers)
}

func cacheSynced(c cache.Cache) healthz.Checker {
	return func(request *http.Request) error {
		ctx, cancel := context.WithTimeout(request.Context(), time.Second)
		defer cancel()
		if !c.WaitForCacheSync(ctx) {
			return errors.New("the cache has not synced")
		}
		return nil
	}
}

// appChanges tells waiting steps and surveys of changes in the cache.
type appChanges struct {
	mutex   sync.Mutex
	waiting map[string]map[chan struct{}]bool
}

func newAppChanges(ctx context.Context, c cache.Cache) (*appChanges, error) {
	changes := &appChanges{waiting: map[string]map[chan struct{}]bool{}}
	informer, err := c.GetInformer(ctx, &argocd.Application{})
	if err != nil {
		return nil, err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: changes.publish, DeleteFunc: changes.publish,
		UpdateFunc: func(_, object any) { changes.publish(object) },
	})
	return changes, err
}

func (c *appChanges) publish(object any) {
	id, _ := toolscache.DeletionHandlingMetaNamespaceKeyFunc(object)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for channel := range c.waiting[id] {
		argocd.Signal(channel)
	}
}

func (c *appChanges) subscribe(ctx context.Context, apps []string) <-chan struct{} {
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
