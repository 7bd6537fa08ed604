package runs

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/attempts"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/rollback"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

// startRuns gives a run to each attempt that needs one, and then to the request under way.
func (r *round) startRuns() {
	for r.answering == nil {
		proposed := propose(r.World, r.guard, r.choices)
		if proposed == nil {
			return
		}
		if len(proposed.Apps) > 0 {
			r.startRun(proposed)
		}
		if proposed.Answers {
			r.answering = proposed
		}
		if len(proposed.Apps) == 0 {
			return
		}
	}
}

// startRun enters it in the records, and leaves in the proposal only the apps that are in it.
func (r *round) startRun(proposed *proposal) {
	number := max(r.Status.LastRun, r.Snapshot.RunsTaken) + 1
	wf, err := r.workflowOf(proposed, number)
	// The apps that do not fit come to the release late, and get runs of their own.
	for err != nil && len(proposed.Apps) > 1 {
		proposed.Apps = proposed.Apps[:len(proposed.Apps)/2]
		wf, err = r.workflowOf(proposed, number)
	}
	r.WakeAt(r.Now)
	if err != nil {
		r.failTooLarge(proposed, err)
		return
	}
	r.mark(wf, number, proposed)
	r.Status.LastRun = number
	tasks := workflow.TasksAt(wf, nil)
	r.AddRun(r.recordOf(proposed, number, tasks), model.RunView{Workflow: wf, Recorded: tasks}).IsNew = true
	for _, a := range proposed.Apps {
		switch rec := a.Record; {
		case proposed.Answers && r.Asks(a.ID) && r.Request.Revisions != nil:
			rollback.BeginToRevision(a, proposed.Attempts[a].Target)
		case proposed.Answers && r.Asks(a.ID):
			asked := record.Asked{Run: number, Release: proposed.Release, IgnoresDependencies: r.Request.IgnoreDependencies}
			if r.Request.IgnoreDependencies {
				asked.Hotfix = &v1alpha1.Hotfix{By: r.Asker(), Reason: argoapi.OneLine(r.Request.Reason), IgnoresWindow: r.Request.IgnoreWindow}
			}
			rec.Ask(asked)
		case proposed.Attempts[a] == rec.Attempt:
			rec.Attempt.MoveToRun(number)
		}
	}
	r.Events = append(r.Events, r.eventsOfRun(wf, proposed)...)
}

func idsOf(apps []*model.App) (ids []string) {
	for _, a := range apps {
		ids = append(ids, a.ID)
	}
	slices.Sort(ids)
	return ids
}

func (r *round) workflowOf(proposed *proposal, number int64) (*wfv1.Workflow, error) {
	parts, commits := map[string]workflow.Part{}, graph.Set{}
	for _, a := range proposed.Apps {
		parts[a.ID] = a.PartFor(proposed.Attempts[a])
		commits[argoapi.Short(parts[a.ID].Revisions)] = true
	}
	apps, spec := idsOf(proposed.Apps), *r.Spec()
	if spec.Workflow.OnExit != nil {
		facts := map[string]string{"release-graph": r.Name(), "release-apps": ordering.Some(apps), "release-commit": workflow.RevisionsText([]string{ordering.Some(commits.Sorted())})}
		spec.Workflow.OnExit = spec.Workflow.OnExit.DeepCopy()
		maps.Copy(facts, spec.Workflow.OnExit.Parameters)
		spec.Workflow.OnExit.Parameters = facts
	}
	if first := proposed.Apps[0]; first.IsOutsideOrder() {
		return workflow.OfRun(first.Node.Alone(), parts, spec, model.RunName(r.Name(), number))
	}
	return workflow.OfRun(r.Snapshot.Layout.Only(graph.SetOf(apps...)), parts, spec, model.RunName(r.Name(), number))
}

// failTooLarge is for the one app that is left of a proposal.
func (r *round) failTooLarge(proposed *proposal, err error) {
	var faults ordering.Faults
	errors.As(err, &faults)
	a, why := proposed.Apps[0], "cannot be put into a run: "+faults[0].Cause+". Shorten the parameters of its gates"
	proposed.Apps, proposed.Refusals[a] = nil, why
	a.Record.BeginAttempt(proposed.Attempts[a])
	attempts.FailWith(a, v1alpha1.Failure{Message: why})
	r.Events = append(r.Events, status.Warning("RunTooLarge", a.ID+" "+why))
}

func (r *round) mark(wf *wfv1.Workflow, number int64, proposed *proposal) {
	maps.Copy(wf.Labels, map[string]string{
		v1alpha1.LabelGraph: r.Name(), v1alpha1.LabelGraphUID: string(r.Snapshot.AppGraph.UID),
		v1alpha1.LabelRun: strconv.FormatInt(number, 10), v1alpha1.LabelRelease: strconv.FormatInt(cmp.Or(proposed.Release, r.Newest()), 10),
	})
	// A default of the engine's could delete it before its gates' verdicts are read. runHistory deletes it instead.
	never := ptr.To[int32](math.MaxInt32)
	wf.Spec.TTLStrategy = &wfv1.TTLStrategy{SecondsAfterCompletion: never, SecondsAfterSuccess: never, SecondsAfterFailure: never}
	metav1.SetMetaDataAnnotation(&wf.ObjectMeta, v1alpha1.AnnotationRecorded, "true")
	if proposed.Answers {
		wf.Annotations[v1alpha1.AnnotationRequest] = r.Request.ID
	}
}

func (r *round) recordOf(proposed *proposal, number int64, tasks []workflow.Task) record.Run {
	run := record.Run{Number: number, Release: cmp.Or(proposed.Release, r.Newest()), Started: r.Now, Origin: r.originOf(proposed), Commits: commitsOf(proposed)}
	run.Parts = record.PartsOf(tasks, r.GatesPassed)
	for i := range run.Parts {
		attempt := proposed.Attempts[r.Nodes[run.Parts[i].App]]
		run.Parts[i].Revisions, run.Parts[i].Approved = attempt.Revisions, attempt.Approved
	}
	return run
}

func (r *round) originOf(proposed *proposal) v1alpha1.Origin {
	if first := proposed.Apps[0]; !proposed.Answers {
		return v1alpha1.Origin{Cause: argoapi.OneLine(first.ID + ": " + status.CauseOfRun(first))}
	}
	request := r.Request
	origin := v1alpha1.Origin{
		Cause: "it was asked for", AskedBy: r.Asker(), Reason: record.Unproven(argoapi.OneLine(request.Reason)),
		IgnoredDependencies: request.IgnoreDependencies, IgnoredWindow: request.IgnoreWindow,
	}
	if request.Revisions != nil {
		origin.Cause = "a rollback was asked for"
	}
	return origin
}

func commitsOf(proposed *proposal) (commits []v1alpha1.Commit) {
	const maxListed = 50
	for _, a := range proposed.Apps {
		attempt := proposed.Attempts[a]
		app := a.WithSpec(attempt.Spec)
		if app == nil || len(commits) >= maxListed || len(app.Sources()) != len(attempt.Revisions) {
			continue
		}
		for i, source := range app.Sources() {
			if commit := (v1alpha1.Commit{Source: source.Branch(), Revision: attempt.Revisions[i]}); !slices.Contains(commits, commit) {
				commits = append(commits, commit)
			}
		}
	}
	return commits
}

func (r *round) eventsOfRun(wf *wfv1.Workflow, proposed *proposal) []status.Event {
	events := []status.Event{status.Normal(status.ReasonRunStarted, fmt.Sprintf("Workflow %s/%s releases %s", wf.Namespace, wf.Name, ordering.Some(idsOf(proposed.Apps))))}
	if waits := wf.Annotations[v1alpha1.AnnotationAddedWaits]; waits != "" {
		events = append(events, status.Warning("AddedWaits", fmt.Sprintf("In Workflow %s, %s", wf.Name, waits)))
	}
	switch request := r.Request; {
	case !proposed.Answers:
	case request.IgnoreDependencies:
		events = append(events, status.Warning("DependenciesIgnored", fmt.Sprintf("%s releases %s past its dependencies: %s", r.Asker(), ordering.Some(request.Apps), request.Reason)))
	case request.Revisions != nil:
		events = append(events, status.Warning("RollbackRequested",
			fmt.Sprintf("%s rolls %s back to %s. %s", r.Asker(), ordering.Some(request.Apps), argoapi.Short(request.Revisions), request.Reason)))
	}
	return events
}
