// Package progress follows a run and shows it: live on a terminal, line by line elsewhere.
package progress

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/runs"
)

// Run is a Workflow at one moment. It is also the JSON output.
type Run struct {
	Namespace string             `json:"namespace"`
	Name      string             `json:"name"`
	Phase     wfv1.WorkflowPhase `json:"phase"`
	Message   string             `json:"message,omitempty"`
	Seconds   float64            `json:"seconds"`
	// Tasks leave out joins. Their After still names them.
	Tasks []Task `json:"tasks"`
	// CriticalPath is the chain of tasks that took longest.
	CriticalPath []string `json:"criticalPath"`
}

// Task is a task with what is worked out for showing it.
type Task struct {
	runs.Task
	Seconds float64 `json:"seconds"`
	// Depth is how many tasks lie on the longest way to it.
	Depth int `json:"-"`
}

// Describe returns a Workflow's state.
func Describe(workflow *wfv1.Workflow, now time.Time) (Run, error) {
	tasks, err := runs.Tasks(workflow)
	elapsed := func(from, to time.Time) float64 {
		if from.IsZero() {
			return 0
		}
		return max(cmp.Or(to, now).Sub(from).Round(time.Second).Seconds(), 0)
	}
	run := Run{Namespace: workflow.Namespace, Name: workflow.Name, Phase: workflow.Status.Phase, Message: workflow.Status.Message,
		Seconds: elapsed(workflow.CreationTimestamp.Time, workflow.Status.FinishedAt.Time)}
	order, depths, seconds := graph.New[struct{}](), map[string]int{}, map[string]float64{}
	for _, task := range tasks {
		order.Add(task.Name)
		for _, from := range task.After {
			order.Connect(from, task.Name, struct{}{})
			depths[task.Name] = max(depths[task.Name], depths[from])
		}
		if task.App != "" || task.Plan != "" {
			shown := Task{task, elapsed(task.Started, task.Finished), depths[task.Name]}
			run.Tasks = append(run.Tasks, shown)
			// Times are whole seconds, so each task that ran also counts a little for itself.
			if depths[task.Name]++; task.Phase != "" && task.Phase != wfv1.NodeOmitted {
				seconds[task.Name] = shown.Seconds + 0.001
			}
		}
	}
	slices.SortStableFunc(run.Tasks, func(a, b Task) int { return a.Depth - b.Depth })
	run.CriticalPath = slices.DeleteFunc(order.LongestPath(func(name string) float64 { return seconds[name] }), func(name string) bool { return seconds[name] == 0 })
	return run, err
}

// Follow shows a Workflow until it ends or ctx does, and returns the last that it saw.
func Follow(ctx context.Context, watcher client.WithWatch, key client.ObjectKey, show func(Run)) (Run, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes := make(chan struct{}, 1)
	go argocd.Notify(ctx, watcher, &wfv1.WorkflowList{}, changes, client.InNamespace(key.Namespace), client.MatchingFields{"metadata.name": key.Name})
	run := Run{Namespace: key.Namespace, Name: key.Name}
	// The controller answers a request just before it creates the Workflow.
	const patience = 15 * time.Second
	for seen, existed := time.Now(), false; ; {
		workflow := &wfv1.Workflow{}
		err := watcher.Get(ctx, key, workflow)
		switch {
		case err == nil:
			seen, existed = time.Now(), true
			if run, err = Describe(workflow, seen); err != nil {
				return run, err
			}
			run.explain(ctx, argocd.Direct(watcher))
			if show(run); workflow.Status.Fulfilled() {
				return run, nil
			}
		case ctx.Err() == nil && (apierrors.IsNotFound(err) && existed || time.Since(seen) > patience):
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

// explain says what running steps wait for, which their nodes tell only at the end.
func (r Run) explain(ctx context.Context, cluster argocd.Cluster) {
	const mostReads = 25
	reads := 0
	for i, task := range r.Tasks {
		switch {
		case task.Phase != wfv1.NodeRunning || task.App == "" || task.Message != "" || reads >= mostReads:
		case task.Gate == "approve":
			r.Tasks[i].Message = "waits for `syncdag approve " + task.App + "`"
		case task.Gate == "":
			reads++
			if app, err := cluster.App(ctx, task.App); err == nil {
				r.Tasks[i].Message = argocd.OneLine(app.NotReady(argocd.Accept{}))
			}
		}
	}
}

// Named returns the names of the tasks in one of the phases.
func (r Run) Named(phases ...wfv1.NodePhase) []string {
	var names []string
	for _, task := range r.Tasks {
		if slices.Contains(phases, task.Phase) {
			names = append(names, task.Name)
		}
	}
	return names
}

func (t Task) note() string {
	if t.Phase == wfv1.NodeOmitted {
		return "skipped"
	}
	return strings.TrimPrefix(t.Message, t.App+" ")
}
