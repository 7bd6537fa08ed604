package controller

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/status"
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
		Name: "syncdag_oldest_run_start_time_seconds", Help: "When the oldest unfinished run began; 0 if there is none."}, graphLabels)
	runsStarted = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "syncdag_runs_total", Help: "Runs submitted."}, graphLabels)
	appFailures = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "syncdag_app_failures_total", Help: "Times that an app turned Failed."}, graphLabels)
	brokenReconciles = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "syncdag_broken_reconciles_total", Help: "Reconciles that panicked or overran."}, append([]string{"reason"}, graphLabels...))
	appDurations = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "syncdag_app_duration_seconds", Help: "How long apps took to be released, with their gates but not their waits for a person.",
		Buckets: prometheus.ExponentialBuckets(1, 2, 13)}, graphLabels)
	lastAppDuration = factory.NewGaugeVec(prometheus.GaugeOpts{
		Name: "syncdag_app_last_duration_seconds", Help: "The same for each app's last release."}, append([]string{"app"}, graphLabels...))
	leadTimes = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name: "syncdag_lead_time_seconds", Help: "From Argo CD seeing an app's change to its release.",
		Buckets: prometheus.ExponentialBuckets(2, 3, 12)}, graphLabels)
)

func forgetMetrics(key types.NamespacedName) {
	labels := prometheus.Labels{graphLabels[0]: key.Namespace, graphLabels[1]: key.Name}
	for _, vector := range []*prometheus.MetricVec{
		appsByState.MetricVec, heldApps.MetricVec, aheadApps.MetricVec, oldestRun.MetricVec, runsStarted.MetricVec, appFailures.MetricVec,
		appDurations.MetricVec, lastAppDuration.MetricVec, leadTimes.MetricVec, brokenReconciles.MetricVec,
	} {
		vector.DeletePartialMatch(labels)
	}
}

func (p *pass) measure(result release.Result) {
	namespace, name := p.graph.Namespace, p.graph.Name
	counts, oldest := map[v1alpha1.State]int{}, int64(0)
	for i := range result.Status.Apps {
		if record := &result.Status.Apps[i]; !v1alpha1.IsRing(record.Name) {
			counts[record.State]++
		}
	}
	for _, state := range status.States {
		appsByState.WithLabelValues(string(state), namespace, name).Set(float64(counts[state]))
	}
	for _, run := range result.State.Runs() {
		if started := run.Started.Unix(); run.Ended.IsZero() && started > 0 && (oldest == 0 || started < oldest) {
			oldest = started
		}
	}
	// A series that begins at 1 shows no increase.
	brokenReconciles.WithLabelValues(status.ReasonReconcilePanicked, namespace, name).Add(0)
	brokenReconciles.WithLabelValues(status.ReasonReconcileOverran, namespace, name).Add(0)
	oldestRun.WithLabelValues(namespace, name).Set(float64(oldest))
	heldApps.WithLabelValues(namespace, name).Set(float64(len(result.Automation.Held)))
	aheadApps.WithLabelValues(namespace, name).Set(float64(len(result.Automation.Ahead)))
}

func (p *pass) count(event status.Event) {
	switch event.Reason {
	case status.ReasonRunStarted:
		runsStarted.WithLabelValues(p.graph.Namespace, p.graph.Name).Inc()
	case status.ReasonAppFailed:
		appFailures.WithLabelValues(p.graph.Namespace, p.graph.Name).Inc()
	}
}

func (p *pass) measureLeadTime(notice status.Notice) {
	if notice.LeadTime > 0 {
		leadTimes.WithLabelValues(p.graph.Namespace, p.graph.Name).Observe(notice.LeadTime.Seconds())
	}
}

func measureRelease(key types.NamespacedName, finished v1alpha1.Run) {
	for _, app := range finished.Apps {
		if app.Outcome == v1alpha1.OutcomeReleased {
			appDurations.WithLabelValues(key.Namespace, key.Name).Observe(float64(app.Seconds - app.Waited))
			lastAppDuration.WithLabelValues(app.Name, key.Namespace, key.Name).Set(float64(app.Seconds - app.Waited))
		}
	}
}
