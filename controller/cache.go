package controller

import (
	"context"
	"errors"
	"net/http"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

func cacheOptions(options Options, withoutEngine bool) cache.Options {
	ours := labels.SelectorFromSet(labels.Set{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy})
	apps, workflows, configMaps := map[string]cache.Config{}, map[string]cache.Config{}, map[string]cache.Config{}
	for _, namespace := range options.AppNamespaces {
		apps[namespace] = cache.Config{}
		configMaps[namespace] = cache.Config{FieldSelector: fields.OneTermEqualSelector("metadata.name", argoapi.SettingsName)}
	}
	for _, namespace := range options.WorkflowNamespaces {
		workflows[namespace] = cache.Config{LabelSelector: ours}
		if _, holdsSettings := configMaps[namespace]; holdsSettings {
			configMaps[namespace] = cache.Config{}
		} else {
			configMaps[namespace] = cache.Config{LabelSelector: ours}
		}
	}
	all := cache.Options{
		DefaultNamespaces: apps,
		DefaultTransform:  kube.Trim,
		NewInformer:       kube.NewInformer,
		ByObject: map[client.Object]cache.ByObject{
			// Nothing here changes a cached object, and copying thousands on each event would dominate.
			&argoapi.Application{}: {UnsafeDisableDeepCopy: ptr.To(true)},
			&v1alpha1.AppGraph{}:   {UnsafeDisableDeepCopy: ptr.To(true)},
			&corev1.ConfigMap{}:    {Namespaces: configMaps, UnsafeDisableDeepCopy: ptr.To(true)},
		},
	}
	if !withoutEngine {
		all.ByObject[&wfv1.Workflow{}] = cache.ByObject{Namespaces: workflows, UnsafeDisableDeepCopy: ptr.To(true)}
	}
	return all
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
