package record

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// byWeight puts first the outcome that a run is named for.
var byWeight = []v1alpha1.Outcome{v1alpha1.OutcomeFailed, v1alpha1.OutcomeRolledBack, v1alpha1.OutcomeReleased, v1alpha1.OutcomeSuperseded}

// Weigh sorts first the apps that have most to tell.
func Weigh(a, b v1alpha1.AppRun) int {
	return slices.Index(byWeight, a.Outcome) - slices.Index(byWeight, b.Outcome)
}

// History is the run as people are told of it, but for its critical path.
func (r Run) History() v1alpha1.Run {
	told := v1alpha1.Run{Run: r.Number, Release: r.Release, Started: metav1.NewTime(r.Started), Outcome: v1alpha1.OutcomeRunning, Origin: r.Origin}
	if r.Ended.IsZero() {
		return told
	}
	for _, part := range r.Parts {
		app := part.history(r.Started)
		told.Apps, told.Seconds = append(told.Apps, app), max(told.Seconds, app.After+app.Seconds)
	}
	told.Outcome = v1alpha1.OutcomeSuperseded
	if len(told.Apps) > 0 {
		told.Outcome = slices.MinFunc(told.Apps, Weigh).Outcome
	}
	return told
}

func (p Part) history(runStarted time.Time) v1alpha1.AppRun {
	app := v1alpha1.AppRun{Name: p.App, Revisions: p.Revisions, Outcome: p.outcome()}
	seconds := func(from, to time.Time) int64 { return max(int64(to.Sub(from).Round(time.Second).Seconds()), 0) }
	var began time.Time
	for _, task := range p.Tasks {
		verdict := task.Verdict
		if verdict.Started.IsZero() {
			continue
		}
		// An attempt that has come from another run may have begun before this one.
		started := slices.MaxFunc([]time.Time{verdict.Started, runStarted}, time.Time.Compare)
		began = cmp.Or(began, started)
		app.After, app.Seconds = seconds(runStarted, began), seconds(began, verdict.Finished)
		if verdict.ByPerson {
			app.Waited += seconds(started, verdict.Finished)
		}
		if verdict.ByPerson && verdict.Result == Passed {
			app.Approved = cmp.Or(app.Approved, verdict.Message, "approved in Argo Workflows")
		}
	}
	app.Approved, app.Waited = cmp.Or(app.Approved, p.Approved), min(app.Waited, app.Seconds)
	last := p.FirstUnpassed()
	app.Message = strings.TrimPrefix(last.Verdict.Message, p.App+" ")
	if last.Gate != "" && last.Verdict.Result == Failed && !last.Verdict.Started.IsZero() {
		app.Message = argoapi.OneLine("failed its gate " + last.Gate + ": " + app.Message)
	}
	return app
}

func (p Part) outcome() v1alpha1.Outcome {
	switch result := p.Result(); {
	case result == Passed && p.Rollback:
		return v1alpha1.OutcomeRolledBack
	case result == Passed:
		return v1alpha1.OutcomeReleased
	case result == Failed:
		return v1alpha1.OutcomeFailed
	}
	return v1alpha1.OutcomeSuperseded
}
