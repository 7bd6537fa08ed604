package controller

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/release/status"
)

const (
	// reportEvery is also how long a wait must last to be told of. Most of a run's are over by then.
	reportEvery = 3 * time.Second
	// longQueue is how long an app must have waited for others that are at work, before it is written to.
	longQueue = time.Minute
	// mostTold keeps a large run from flooding the API server. The rest are told of later.
	mostTold = 20
	// retellAfter is within the hour for which Kubernetes keeps an Event.
	retellAfter = 45 * time.Minute
)

// waitReporter puts the reason for each app's wait where Argo CD shows it: into a condition and an Event of the Application.
type waitReporter struct {
	*shared
	events record.EventRecorder
}

// report is what an app waits for, since when, and when that was last an Event.
type report struct {
	status.Wait
	since, toldAt time.Time
}

func (r report) hasLasted(duration time.Duration) bool {
	return r.Event.Message != "" && time.Since(r.since) >= duration
}

// Start implements manager.Runnable.
func (h waitReporter) Start(ctx context.Context) error {
	var reports map[string]*report
	for ticks := time.Tick(reportEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			reports = h.gather(ctx, reports)
			h.publish(ctx, reports)
		}
	}
}

// gather has a report for each app. Of two AppGraphs that select one, the older speaks for it.
func (h waitReporter) gather(ctx context.Context, before map[string]*report) map[string]*report {
	graphs, _ := h.graphs.allGraphs(ctx) // only fails while shutting down
	slices.SortStableFunc(graphs, func(a, b v1alpha1.AppGraph) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	reports := map[string]*report{}
	for i := range graphs {
		appGraph := &graphs[i]
		for j := range appGraph.Status.Apps {
			id, wait := appGraph.Status.Apps[j].Name, status.WaitOf(appGraph, &appGraph.Status.Apps[j])
			// A tenant may be able to write its own status.
			if namespace, _ := argoapi.SplitID(id); namespace != appGraph.Namespace && !h.options.AllowCrossNamespace {
				continue
			}
			reports[id] = before[id]
			if reports[id] == nil || reports[id].Wait != wait {
				reports[id] = &report{Wait: wait, since: time.Now()}
			}
		}
	}
	return reports
}

func (h waitReporter) publish(ctx context.Context, reports map[string]*report) {
	told, advised := 0, 0
	for _, namespace := range h.options.AppNamespaces {
		apps := &argoapi.ApplicationList{}
		_ = h.cached.List(ctx, apps, client.InNamespace(namespace)) // only fails while shutting down
		for i := range apps.Items {
			app, known := &apps.Items[i], cmp.Or(reports[apps.Items[i].ID()], &report{})
			if known.hasLasted(reportEvery/2) && time.Since(known.toldAt) > retellAfter && told < mostTold {
				h.tell(app, known.Event)
				known.toldAt, told = time.Now(), told+1
			}
			// What is no longer true goes at once, whatever else has to wait.
			switch shown := app.Advice(); {
			case shown == known.Advice:
			case known.isWorthAWrite() && advised < mostTold:
				h.advise(ctx, app, known.Advice)
				advised++
			case shown != argoapi.Condition{}:
				h.advise(ctx, app, argoapi.Condition{})
			}
		}
	}
}

func (r report) isWorthAWrite() bool {
	return r.hasLasted(longQueue) || r.hasLasted(reportEvery/2) && !r.InQueue
}

func (h waitReporter) tell(app *argoapi.Application, event status.Event) {
	reference := &corev1.ObjectReference{APIVersion: argoapi.GroupVersion.String(), Kind: "Application", Namespace: app.Namespace, Name: app.Name, UID: app.UID}
	h.events.Event(reference, event.Type, event.Reason, event.Message)
}

// advise leaves a write that fails to the next look.
func (h waitReporter) advise(ctx context.Context, app *argoapi.Application, advice argoapi.Condition) {
	if err := h.direct.Patch(ctx, app.DeepCopy(), app.AdvicePatch(advice)); client.IgnoreNotFound(err) != nil && !jsonpatch.Overtaken(err) {
		log.FromContext(ctx).Error(err, "could not write a condition", "app", app.ID())
	}
}
