package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	factory     = promauto.With(metrics.Registry)
	graphLabels = []string{"graph_namespace", "graph"}

	leading = factory.NewGauge(prometheus.GaugeOpts{
		Name: "syncdag_leader", Help: "1 on the controller that is releasing apps."})
	appsByState = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "syncdag_apps", Help: "Apps of an AppGraph in each state."}, append([]string{"state"}, graphLabels...))
	heldApps = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "syncdag_held_apps", Help: "Automated apps that only syncdag syncs."}, graphLabels)
	aheadApps = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "syncdag_unordered_apps", Help: "Apps that something else may sync ahead of the order."}, graphLabels)
	oldestRun = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "syncdag_oldest_run_start_time_seconds", Help: "When the oldest unfinished run was submitted; 0 if there is none."}, graphLabels)
	runsStarted = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "syncdag_runs_total", Help: "Runs submitted."}, graphLabels)
	appFailures = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "syncdag_app_failures_total", Help: "Times that an app turned Failed."}, graphLabels)
)

func forgetMetrics(key types.NamespacedName) {
	labels := prometheus.Labels{graphLabels[0]: key.Namespace, graphLabels[1]: key.Name}
	for _, vector := range []*prometheus.MetricVec{appsByState.MetricVec, heldApps.MetricVec, aheadApps.MetricVec, oldestRun.MetricVec, runsStarted.MetricVec, appFailures.MetricVec} {
		vector.DeletePartialMatch(labels)
	}
}
