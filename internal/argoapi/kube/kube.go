// Package kube connects to a cluster and reads Argo CD's objects from it.
package kube

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Scheme knows every type that syncdag reads or writes.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	for _, add := range []func(*runtime.Scheme) error{clientgoscheme.AddToScheme, wfv1.AddToScheme, argoapi.AddToScheme, v1alpha1.AddToScheme} {
		utilruntime.Must(add(scheme))
	}
	return scheme
}

// Unthrottled leaves rate limiting to the API server's priority and fairness.
func Unthrottled(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.QPS = -1
	return config
}

// NewClient returns a client with no cache.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	return client.NewWithWatch(Unthrottled(config), client.Options{Scheme: Scheme()})
}

// StepOptions are for a client of the few kinds that steps use. It skips
// discovery, which on a cluster with many CRDs takes longer than a step's own requests.
func StepOptions() client.Options {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("AppGraph"), meta.RESTScopeNamespace)
	mapper.Add(v1alpha1.GroupVersion.WithKind("StatusPage"), meta.RESTScopeNamespace)
	for _, kind := range []string{"Application", "AppProject", "Workflow"} {
		mapper.Add(argoapi.GroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	return client.Options{Scheme: Scheme(), Mapper: mapper}
}

// NewStepClient returns a client with StepOptions and no cache.
func NewStepClient(config *rest.Config) (client.WithWatch, error) {
	return client.NewWithWatch(Unthrottled(config), StepOptions())
}

// ReadInput lists the apps, sets and projects of the namespaces; "" is all of them.
func ReadInput(ctx context.Context, reader client.Reader, namespaces []string, options ...client.ListOption) (ordering.Input, error) {
	var in ordering.Input
	projectHomes := map[string]bool{}
	for _, namespace := range namespaces {
		within := append([]client.ListOption{client.InNamespace(namespace)}, options...)
		apps, sets := &argoapi.ApplicationList{}, &argoapi.ApplicationSetList{}
		if err := reader.List(ctx, apps, within...); err != nil {
			return in, fmt.Errorf("listing Applications: %w", err)
		}
		if err := reader.List(ctx, sets, within...); err != nil && !meta.IsNoMatchError(err) {
			return in, fmt.Errorf("listing ApplicationSets: %w", err)
		}
		for i := range apps.Items {
			in.Apps = append(in.Apps, ordering.App{Application: &apps.Items[i]})
			if home := apps.Items[i].Status.ControllerNamespace; home != "" {
				projectHomes[home] = true
			}
		}
		for i := range sets.Items {
			in.Sets = append(in.Sets, ordering.Set{ApplicationSet: &sets.Items[i]})
		}
	}
	// A hold must still be found once the last app has gone.
	guessed := len(projectHomes) == 0
	if guessed && namespaces[0] != "" {
		projectHomes[namespaces[0]] = true
	}
	for _, namespace := range slices.Sorted(maps.Keys(projectHomes)) {
		projects := &argoapi.AppProjectList{}
		if err := reader.List(ctx, projects, append([]client.ListOption{client.InNamespace(namespace)}, options...)...); err != nil {
			if guessed && apierrors.IsForbidden(err) {
				continue
			}
			// An app may name another Argo CD, which is out of the reader's reach and must not stop the rest.
			if elsewhere := !slices.Contains(namespaces, namespace); elsewhere && (apierrors.IsForbidden(err) || errors.Is(err, ErrNotWatched)) {
				in.SettingsUnread = in.SettingsUnread || len(projectHomes) == 1
				continue
			}
			return in, fmt.Errorf("listing AppProjects: %w", err)
		}
		for i := range projects.Items {
			in.Projects = append(in.Projects, &projects.Items[i])
		}
		settings, err := argoapi.ReadSettings(ctx, reader, namespace)
		if err != nil {
			return in, err
		}
		settings.InheritAll(in.Projects[len(in.Projects)-len(projects.Items):])
		in.ParentsWaitForHealth = in.ParentsWaitForHealth || settings.ChecksApplicationHealth()
		in.HealthWaitsForOwnAppGraph = in.HealthWaitsForOwnAppGraph || settings.HealthWaitsForOwnAppGraph()
		in.SettingsUnread = in.SettingsUnread || settings.Forbidden
		if namespace == namespaces[0] {
			in.TrackingLabel = settings.TrackingLabel()
		}
	}
	return in, nil
}
