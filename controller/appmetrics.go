package controller

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncdag/syncdag/internal/view/fleet"
)

var (
	appState        = prometheus.NewDesc("syncdag_app_state", "1 for the state that an app is in.", append([]string{"app", "state"}, graphLabels...), nil)
	appPendingSince = prometheus.NewDesc("syncdag_app_pending_since_seconds",
		"When a change that the app has yet to release was first seen.", append([]string{"app"}, graphLabels...), nil)
	approvalPending = prometheus.NewDesc("syncdag_approval_pending", "1 while an app is at an approve gate.", append([]string{"app"}, graphLabels...), nil)
	ringClusters    = prometheus.NewDesc("syncdag_ring_clusters", "Clusters of a ring in each state.", append([]string{"ring", "state"}, graphLabels...), nil)
)

// appCollector reads each app's metrics from the status when they are asked for, so a reconcile pays nothing for them.
type appCollector struct{ *shared }

// Start implements manager.Runnable. Only the leader reports, or every app would be counted twice.
func (c appCollector) Start(ctx context.Context) error {
	if err := metrics.Registry.Register(c); err != nil {
		return err
	}
	<-ctx.Done()
	metrics.Registry.Unregister(c)
	return nil
}

// Describe implements prometheus.Collector.
func (appCollector) Describe(out chan<- *prometheus.Desc) {
	out <- appState
	out <- appPendingSince
	out <- approvalPending
	out <- ringClusters
}

// Collect implements prometheus.Collector.
func (c appCollector) Collect(out chan<- prometheus.Metric) {
	graphs, _ := c.graphs.allGraphs(context.Background()) // only fails while shutting down
	for i := range graphs {
		gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append(labels, graphs[i].Namespace, graphs[i].Name)...)
		}
		for _, ring := range fleet.Rings(&graphs[i]) {
			for _, state := range fleet.States {
				gauge(ringClusters, float64(len(ring.Clusters[state])), ring.Name, string(state))
			}
		}
		for _, record := range graphs[i].Status.Apps {
			gauge(appState, 1, record.Name, string(record.State))
			if record.PendingSince != nil {
				gauge(appPendingSince, float64(record.PendingSince.Unix()), record.Name)
			}
			if record.AwaitsApproval() {
				gauge(approvalPending, 1, record.Name)
			}
		}
	}
}
