package controller

import (
	"context"
	"fmt"
	"net"

	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/view/extension/backend"
)

// extensionHost serves the view to Argo CD's UI.
type extensionHost struct {
	*shared
	cache cache.Cache
}

func addExtension(mgr manager.Manager, s *shared) error {
	if address := s.options.ExtensionAddress; address == "" || address == "0" {
		return nil
	}
	return mgr.Add(extensionHost{s, mgr.GetCache()})
}

// NeedLeaderElection is false, as the Service leads to every replica.
func (extensionHost) NeedLeaderElection() bool { return false }

// Start implements manager.Runnable.
func (h extensionHost) Start(ctx context.Context) error {
	server := backend.New(backend.Cluster{Cached: h.cached, Direct: h.direct, User: h.user, Namespaces: h.options.AppNamespaces, MayRelease: h.mayRelease})
	appGraphs, err := h.cache.GetInformer(ctx, &v1alpha1.AppGraph{})
	if err != nil {
		return err
	}
	changed := withKey(server.AppGraphChanged)
	if _, err := appGraphs.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: changed, UpdateFunc: func(_, object any) { changed(object) }, DeleteFunc: withKey(server.AppGraphDeleted),
	}); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", h.options.ExtensionAddress)
	if err != nil {
		return fmt.Errorf("--extension-address: %w", err)
	}
	return server.Serve(ctx, listener)
}

func (h extensionHost) mayRelease(appGraph *v1alpha1.AppGraph, app string) bool {
	namespace, _ := argoapi.SplitID(app)
	isWithinReach := namespace == appGraph.Namespace || h.options.AllowCrossNamespace
	return isWithinReach && h.options.limits().Refusal(appGraph) == ""
}

func withKey(tell func(client.ObjectKey)) func(object any) {
	return func(object any) {
		if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
			tell(name.AsNamespacedName())
		}
	}
}
