// Package history keeps what each run of an AppGraph did, for longer than its Workflow lives.
package history

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/progress"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Release is one finished run.
type Release struct {
	Run     int64     `json:"run"`
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	Outcome Outcome   `json:"outcome"`
	release.Origin
	Apps []App `json:"apps"`
	// AppsLeftOut counts those that did not fit. They are taken from the ones that have least to tell.
	AppsLeftOut int `json:"appsLeftOut,omitempty"`
	// CriticalPath is the chain of apps that took longest.
	CriticalPath []string `json:"criticalPath,omitempty"`
}

// App is one app's part in a Release.
type App struct {
	Name      string   `json:"name"`
	Revisions []string `json:"revisions,omitempty"`
	Outcome   Outcome  `json:"outcome"`
	// After is how long after the run's start its first gate or its step began, and Seconds how long they took.
	After   float64 `json:"after"`
	Seconds float64 `json:"seconds"`
	// Waited is the share of Seconds that it spent waiting for a person.
	Waited float64 `json:"waited,omitempty"`
	// Approved says who claims to have approved it.
	Approved string `json:"approved,omitempty"`
	Message  string `json:"message,omitempty"`
}

// Outcome is how a run, or an app's part in one, ended.
type Outcome string

// The outcomes. Superseded covers every part that was left to a later run, or never reached.
const (
	Failed     Outcome = "Failed"
	RolledBack Outcome = "RolledBack"
	Released   Outcome = "Released"
	Healed     Outcome = "Healed"
	Superseded Outcome = "Superseded"
)

// byWeight puts first the outcome that a run is named for.
var byWeight = []Outcome{Failed, RolledBack, Released, Healed, Superseded}

func weigh(a, b App) int {
	return slices.Index(byWeight, a.Outcome) - slices.Index(byWeight, b.Outcome)
}

// Describe reads a finished Workflow.
func Describe(wf *wfv1.Workflow, plan *release.Plan) (Release, error) {
	tasks, err := workflow.Tasks(wf)
	if err != nil {
		return Release{}, err
	}
	run, parts := progress.Describe(wf, wf.Status.FinishedAt.Time), release.Parts(wf, workflow.Advance(wf, tasks, nil), plan)
	described := Release{Run: release.RunNumber(wf), Started: wf.CreationTimestamp.UTC(), Outcome: Superseded}
	_ = json.Unmarshal([]byte(wf.Annotations[v1alpha1.AnnotationOrigin]), &described.Origin) // an older controller's run has none
	places, appOf := map[string]int{}, map[string]string{}
	for _, task := range run.Tasks {
		if appOf[task.Name] = task.App; task.App == "" {
			continue
		}
		if _, known := places[task.App]; !known {
			places[task.App], described.Apps = len(described.Apps), append(described.Apps, describeApp(task.App, parts[task.App]))
		}
		if app := &described.Apps[places[task.App]]; !task.Started.IsZero() && task.Phase != wfv1.NodeOmitted {
			app.addTask(task, described.Started)
			described.Seconds = max(described.Seconds, app.After+app.Seconds)
		}
	}
	for _, name := range run.CriticalPath {
		described.CriticalPath = append(described.CriticalPath, appOf[name])
	}
	described.CriticalPath = slices.Compact(described.CriticalPath)
	if len(described.Apps) > 0 {
		described.Outcome = slices.MinFunc(described.Apps, weigh).Outcome
	}
	return described, nil
}

func describeApp(id string, part release.Part) App {
	app := App{Name: id, Revisions: part.Target.Revisions, Outcome: Released, Approved: cmp.Or(part.Target.Approved, part.Approved)}
	switch {
	case part.Phase == release.Failed:
		app.Outcome, app.Message = Failed, part.Message
	case part.Phase != release.Passed:
		app.Outcome, app.Message = Superseded, part.Target.Withdrawn
	case part.Target.Action == release.RollBack:
		app.Outcome = RolledBack
	case part.Target.Action == release.Heal:
		app.Outcome = Healed
	}
	return app
}

func (a *App) addTask(task progress.Task, runStarted time.Time) {
	began := max(task.Started.Sub(runStarted).Seconds(), 0)
	if a.After == 0 && a.Seconds == 0 {
		a.After = began
	}
	if a.Seconds = max(a.Seconds, began+task.Seconds-a.After); task.ForPerson {
		a.Waited += task.Seconds
		if task.Phase == wfv1.NodeSucceeded {
			a.Approved = cmp.Or(a.Approved, task.Message)
		}
	}
}

// Only returns the releases that began at since or later, each with just the named apps. No names means all.
func Only(releases []Release, apps []string, since time.Time) []Release {
	kept := []Release{}
	for _, r := range releases {
		if apps != nil {
			r.Apps = slices.DeleteFunc(slices.Clone(r.Apps), func(app App) bool { return !slices.Contains(apps, app.Name) })
		}
		if !r.Started.Before(since) && (apps == nil || len(r.Apps) > 0) {
			kept = append(kept, r)
		}
	}
	return kept
}

// Apps names all that the releases have.
func Apps(releases []Release) []string {
	names := graph.Set{}
	for _, r := range releases {
		for _, app := range r.Apps {
			names[app.Name] = true
		}
	}
	return names.Sorted()
}
