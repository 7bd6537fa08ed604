// Package history keeps what each release of an AppGraph did, for longer than its Workflows live.
package history

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/view/progress"
	"github.com/syncdag/syncdag/internal/workflow"
)

// byWeight puts first the outcome that a run is named for.
var byWeight = []v1alpha1.Outcome{v1alpha1.OutcomeFailed, v1alpha1.OutcomeRolledBack, v1alpha1.OutcomeReleased, v1alpha1.OutcomeSuperseded}

func weigh(a, b v1alpha1.AppRun) int {
	return slices.Index(byWeight, a.Outcome) - slices.Index(byWeight, b.Outcome)
}

func provenanceOf(wf *wfv1.Workflow) (provenance release.Provenance) {
	_ = json.Unmarshal([]byte(wf.Annotations[v1alpha1.AnnotationOrigin]), &provenance) // without it the run only has no cause
	return provenance
}

// Describe reads a finished Workflow.
func Describe(wf *wfv1.Workflow) v1alpha1.Run {
	provenance := provenanceOf(wf)
	run := v1alpha1.Run{
		Run: model.Number(wf, v1alpha1.LabelRun), Release: model.Number(wf, v1alpha1.LabelRelease),
		Started: wf.CreationTimestamp, Outcome: v1alpha1.OutcomeSuperseded, Origin: provenance.Origin,
	}
	if _, err := workflow.Nodes(wf); err != nil {
		run.Outcome, run.Cause = v1alpha1.OutcomeFailed, err.Error()
		return run
	}
	shown := progress.Describe(wf, wf.Status.FinishedAt.Time)
	var apps []string
	tasksOf, appOf := map[string][]progress.Task{}, map[string]string{}
	for _, task := range shown.Tasks {
		if task.App != "" && tasksOf[task.App] == nil {
			apps = append(apps, task.App)
		}
		tasksOf[task.App], appOf[task.Name] = append(tasksOf[task.App], task), task.App
	}
	for _, id := range apps {
		app := describeApp(wf, tasksOf[id])
		app.Approved = cmp.Or(app.Approved, provenance.Approved[id])
		run.Apps, run.Seconds = append(run.Apps, app), max(run.Seconds, app.After+app.Seconds)
	}
	for _, name := range shown.CriticalPath {
		run.CriticalPath = append(run.CriticalPath, appOf[name])
	}
	run.CriticalPath = slices.Compact(run.CriticalPath)
	if len(run.Apps) > 0 {
		run.Outcome = slices.MinFunc(run.Apps, weigh).Outcome
	}
	return run
}

func describeApp(wf *wfv1.Workflow, tasks []progress.Task) v1alpha1.AppRun {
	app := v1alpha1.AppRun{Name: tasks[0].App, Outcome: v1alpha1.OutcomeReleased}
	for _, task := range tasks {
		if task.Gate == "" {
			app.Revisions = strings.Fields(task.Revisions())
		}
		if task.RollsBack() {
			app.Outcome = v1alpha1.OutcomeRolledBack
		}
		if !task.Started.IsZero() && task.Phase != wfv1.NodeOmitted {
			addTime(&app, task, wf.CreationTimestamp.Time)
		}
	}
	first := slices.IndexFunc(tasks, func(task progress.Task) bool { return task.Phase != wfv1.NodeSucceeded })
	if first < 0 {
		return app
	}
	task := tasks[first]
	message := strings.TrimPrefix(strings.TrimPrefix(task.Message, workflow.SupersededPrefix), app.Name+" ")
	switch {
	case workflow.Stopped(wf) && !strings.HasPrefix(task.Message, workflow.SupersededPrefix):
		app.Outcome, message = v1alpha1.OutcomeFailed, "was not released, as its run was stopped"
	case task.Phase == wfv1.NodeOmitted || !task.Ended():
		app.Outcome, message = v1alpha1.OutcomeSuperseded, ""
	case task.Superseded():
		app.Outcome = v1alpha1.OutcomeSuperseded
	case task.Gate != "":
		app.Outcome, message = v1alpha1.OutcomeFailed, "failed its gate "+task.Gate+": "+message
	default:
		app.Outcome = v1alpha1.OutcomeFailed
	}
	app.Message = argoapi.OneLine(message)
	return app
}

func addTime(app *v1alpha1.AppRun, task progress.Task, runStarted time.Time) {
	began, took := max(int64(task.Started.Sub(runStarted).Seconds()), 0), int64(task.Seconds)
	if app.After == 0 && app.Seconds == 0 {
		app.After = began
	}
	app.Seconds = max(app.Seconds, began+took-app.After)
	if task.ForPerson {
		app.Waited += took
	}
	if task.ForPerson && task.Phase == wfv1.NodeSucceeded {
		app.Approved = cmp.Or(app.Approved, argoapi.OneLine(task.Message), "approved in Argo Workflows")
	}
}

// Only returns the runs that began at since or later, each with just the named apps. No names means all.
func Only(runs []v1alpha1.Run, apps []string, since time.Time) []v1alpha1.Run {
	kept := []v1alpha1.Run{}
	for _, run := range runs {
		if apps != nil {
			run.Apps = slices.DeleteFunc(slices.Clone(run.Apps), func(app v1alpha1.AppRun) bool { return !slices.Contains(apps, app.Name) })
		}
		if !run.Started.Time.Before(since) && (apps == nil || len(run.Apps) > 0) {
			kept = append(kept, run)
		}
	}
	return kept
}

// Apps names all that the runs have.
func Apps(runs []v1alpha1.Run) []string {
	names := graph.Set{}
	for _, run := range runs {
		for _, app := range run.Apps {
			names[app.Name] = true
		}
	}
	return names.Sorted()
}
