package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/wording"
)

const (
	// reportEvery is also how long a wait must last to be told of. Most of a run's are over by then.
	reportEvery = 3 * time.Second
	// mostTold keeps a large run from flooding the API server. The rest are told of later.
	mostTold = 20
	// retellAfter is within the hour for which Kubernetes keeps an Event.
	retellAfter = 45 * time.Minute
)

// waitReporter puts the reason for each app's wait into an Event on the Application, which Argo CD shows.
type waitReporter struct {
	*shared
	events record.EventRecorder
}

// report is what an app was last seen to wait for, and when that was told.
type report struct {
	event  wording.Event
	toldAt time.Time
}

// Start implements manager.Runnable.
func (h waitReporter) Start(ctx context.Context) error {
	var known map[string]report
	for ticks := time.Tick(reportEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
			known = h.tell(ctx, known)
		}
	}
}

func (h waitReporter) tell(ctx context.Context, before map[string]report) map[string]report {
	graphs, _ := h.graphs.allGraphs(ctx) // only fails while shutting down
	known, told := map[string]report{}, 0
	for i := range graphs {
		for j := range graphs[i].Status.Apps {
			record := &graphs[i].Status.Apps[j]
			event, waits := wording.WaitEvent(&graphs[i], record)
			if !waits {
				continue
			}
			key := string(graphs[i].UID) + record.Name
			switch last := before[key]; {
			case last.event != event:
				known[key] = report{event: event}
			case time.Since(last.toldAt) > retellAfter && told < mostTold:
				h.publish(ctx, record, event)
				known[key], told = report{event, time.Now()}, told+1
			default:
				known[key] = last
			}
		}
	}
	return known
}

func (h waitReporter) publish(ctx context.Context, record *v1alpha1.AppStatus, event wording.Event) {
	app := &argoapi.Application{}
	app.Namespace, app.Name = argoapi.SplitID(record.Name)
	if h.cached.Get(ctx, client.ObjectKeyFromObject(app), app) == nil {
		reference := &corev1.ObjectReference{APIVersion: argoapi.GroupVersion.String(), Kind: "Application", Namespace: app.Namespace, Name: app.Name, UID: app.UID}
		h.events.Event(reference, event.Type, event.Reason, event.Message)
	}
}
