package progress

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

const (
	// patience is how long a Workflow may be missing or out of reach. The controller answers a request just before it creates one.
	patience = 15 * time.Second
	// lastEventWithin is how long the watch gets to tell how a deleted Workflow had ended.
	lastEventWithin = 2 * time.Second
)

// Follow shows a Workflow until it ends or ctx does, and returns the last that it saw.
func Follow(ctx context.Context, watcher client.WithWatch, key client.ObjectKey, show func(Run)) (Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := make(chan struct{}, 1)
	// A ttlStrategy can delete a Workflow as soon as it ends.
	var ended atomic.Pointer[wfv1.Workflow]
	go step.KeepWatching(ctx, watcher, &wfv1.WorkflowList{}, func(events <-chan watch.Event) {
		for event := range events {
			if wf, isWorkflow := event.Object.(*wfv1.Workflow); isWorkflow && wf.Status.Fulfilled() {
				ended.Store(wf)
			}
			step.Signal(changes)
		}
	}, client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name})
	run := Run{Namespace: key.Namespace, Name: key.Name}
	for seen, existed := time.Now(), false; ; {
		wf := &wfv1.Workflow{}
		err := watcher.Get(ctx, key, wf)
		if last := ended.Load(); last != nil {
			wf, err = last, nil
		}
		switch missing := time.Since(seen); {
		case err == nil:
			seen, existed = time.Now(), true
			run = Describe(wf, seen)
			run.explain(ctx, watcher, wf)
			if show(run); run.Phase.Completed() {
				return run, nil
			}
			supervise(ctx, watcher, wf)
		case ctx.Err() == nil && (apierrors.IsNotFound(err) && existed && missing > lastEventWithin || missing > patience):
			return run, fmt.Errorf("following %s: %w", key, err)
		}
		time.Sleep(100 * time.Millisecond)
		select {
		case <-ctx.Done():
			return run, ctx.Err()
		case <-changes:
		case <-time.After(900 * time.Millisecond):
		}
	}
}

// supervise keeps a Workflow from hanging, as there may be no controller to do that. After an error the next look tries again.
func supervise(ctx context.Context, c client.WithWatch, wf *wfv1.Workflow) {
	_ = runs.FailUnstarted(ctx, c, wf, time.Now())
	if tasks, _ := workflow.Tasks(wf); workflow.Abandoned(workflow.Advance(wf, tasks, nil)) && !workflow.Stopped(wf) {
		_ = runs.Stop(ctx, step.Direct(c), wf)
	}
}

// explain says what running steps wait for, which their nodes tell only at the end.
func (r Run) explain(ctx context.Context, c client.WithWatch, wf *wfv1.Workflow) {
	const mostReads = 25
	reads := 0
	for i, task := range r.Tasks {
		switch {
		case task.Phase != wfv1.NodeRunning || task.App == "" || task.Message != "" || reads >= mostReads:
		case task.Gate == "approve" && task.ForPerson:
			reads++
			command := status.ApproveCommand(wf.Labels[v1alpha1.LabelGraph], task.App, review.InWorkflow(ctx, c, wf, task.App))
			r.Tasks[i].Message = "waits for `" + command + "`"
		case task.Gate == "":
			reads++
			if app, err := step.Direct(c).App(ctx, task.App); err == nil {
				r.Tasks[i].Message = argoapi.OneLine(app.NotReady(argoapi.Accept{}))
			}
		}
	}
}
