// Package controller keeps the apps of each AppGraph released in order. It
// reads a snapshot, asks internal/release what to do, and applies the answer.
// It also carries out the steps of generated Workflows that ask for that.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/diagnose"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/notify"
	"github.com/syncdag/syncdag/internal/standalone/step"
)

// LeaseName is the Lease that the leading controller holds.
const LeaseName = "syncdag-controller"

// Options configure Run.
type Options struct {
	// AppNamespaces hold the Applications and AppGraphs. Argo CD's own comes first.
	AppNamespaces []string
	// WorkflowNamespaces are where an AppGraph may put its runs.
	WorkflowNamespaces []string
	// AllowCrossNamespace lets an AppGraph sync apps outside its own namespace.
	AllowCrossNamespace bool
	// Tenants limits the AppGraphs outside Argo CD's own namespace.
	Tenants TenantLimits
	// LeaseNamespace holds the leader's Lease. If empty, there is no election.
	LeaseNamespace string
	// MetricsAddress and ProbeAddress are host:port, or "0" for none.
	MetricsAddress, ProbeAddress string
	// ExtensionAddress is the host:port at which Argo CD's proxy gets the view. With "" or "0" nothing listens.
	ExtensionAddress string
}

// TenantLimits say what an AppGraph outside Argo CD's own namespace may run.
type TenantLimits = release.TenantLimits

// shared is what the controller's parts have in common.
type shared struct {
	options Options
	// cached reads from the cache; direct reads from the API server.
	cached  client.Client
	direct  client.WithWatch
	cluster step.Cluster
	plans   *planCache
	doctor  *diagnose.Doctor
	outbox  *notify.Outbox
	graphs  *Reconciler
	// withoutEngine means that Argo Workflows was not installed when the controller started.
	withoutEngine bool
	// user is the controller's own name at the API server.
	user string
}

// Run runs the controller until ctx ends.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	direct, err := kube.NewClient(config)
	if err != nil {
		return err
	}
	withoutEngine := lacksEngine(direct)
	mgr, err := manager.New(kube.Unthrottled(config), manager.Options{
		Scheme:                        kube.Scheme(),
		Cache:                         cacheOptions(options, withoutEngine),
		Metrics:                       metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress:        options.ProbeAddress,
		LeaderElection:                options.LeaseNamespace != "",
		LeaderElectionID:              LeaseName,
		LeaderElectionNamespace:       options.LeaseNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return fmt.Errorf("starting the controller (are the CRDs of Argo CD and syncdag installed? `syncdag check` tells): %w", err)
	}
	s := &shared{options: options, cached: mgr.GetClient(), plans: &planCache{}, doctor: diagnose.New(kube.Unthrottled(config))}
	s.direct, s.withoutEngine = direct, withoutEngine
	if s.user, err = ownUser(ctx, s.direct); err != nil {
		return err
	}
	changes, err := kube.NewAppChanges(ctx, mgr.GetCache())
	if err != nil {
		return err
	}
	s.cluster = step.Cluster{Client: s.cached, Changes: changes.Subscribe}
	events := mgr.GetEventRecorderFor("syncdag")
	s.outbox = notify.NewOutbox(s.direct, options.limits(), func(appGraph *v1alpha1.AppGraph, err error) {
		mgr.GetLogger().Error(cmp.Or(errors.Unwrap(err), err), "could not notify", "graph", appGraph.Name)
		events.Event(appGraph, corev1.EventTypeWarning, "NotificationFailed", err.Error())
	})
	for _, add := range []func() error{
		func() error { return mgr.AddHealthzCheck("alive", healthz.Ping) },
		func() error { return mgr.AddReadyzCheck("cache", cacheSynced(mgr.GetCache())) },
		func() error { return watchGraphs(ctx, mgr, s, events) },
		func() error { return addEngine(ctx, mgr, s) },
		func() error { return addExtension(mgr, s) },
		func() error { return mgr.Add(s.outbox) },
		func() error { return mgr.Add(waitReporter{s, events}) },
		func() error { return mgr.Add(appCollector{s}) },
		func() error { return mgr.Add(manager.RunnableFunc(s.lead)) },
	} {
		if err := add(); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

// lead runs while this controller is the leader.
func (s *shared) lead(ctx context.Context) error {
	leading.Set(1)
	<-ctx.Done()
	return nil
}
