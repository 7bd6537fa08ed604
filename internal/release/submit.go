package release

import (
	"cmp"
	"encoding/json"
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
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Provenance is what a run's annotation tells its history.
type Provenance struct {
	v1alpha1.Origin
	Commits []v1alpha1.Commit `json:"commits,omitempty"`
	// Approved holds who approved each app whose gate is in an earlier run.
	Approved map[string]string `json:"approved,omitempty"`
}

// startRuns gives a run to each attempt that needs one, and then to the request under way. It returns the proposal for that, or nil.
func (r *round) startRuns() (answering *plan.Proposal) {
	for {
		proposal := plan.Propose(r.World, r.guard, r.Choices)
		if proposal == nil {
			return nil
		}
		if len(proposal.Apps) > 0 {
			r.startRun(proposal)
		}
		if proposal.Answers {
			return proposal
		}
		if len(proposal.Apps) == 0 {
			return nil
		}
	}
}

// startRun enters it in the records, and leaves in the proposal only the apps that are in it.
func (r *round) startRun(proposal *plan.Proposal) {
	number := max(r.Status.LastRun, r.Snapshot.RunsTaken) + 1
	wf, err := r.workflowOf(proposal, number)
	// The apps that do not fit come to the release late, and get runs of their own.
	for err != nil && len(proposal.Apps) > 1 {
		proposal.Apps = proposal.Apps[:len(proposal.Apps)/2]
		wf, err = r.workflowOf(proposal, number)
	}
	r.WakeAt(r.Now)
	if err != nil {
		r.failTooLarge(proposal, err)
		return
	}
	r.mark(wf, number, proposal)
	r.Status.LastRun, r.Ledger.OpenRuns = number, append(slices.Clone(r.Ledger.OpenRuns), number)
	for _, a := range proposal.Apps {
		switch rec := a.Record; {
		case proposal.Answers && r.Asks(a.ID):
			ignoresDependencies := r.Request.IgnoreDependencies || proposal.Attempts[a].IgnoresDependencies
			asked := record.Asked{Run: number, Release: proposal.Release, IgnoresDependencies: ignoresDependencies, RollBackTo: r.Request.Revisions}
			if r.Request.IgnoreDependencies {
				asked.Hotfix = &v1alpha1.Hotfix{By: r.Asker(), Reason: argoapi.OneLine(r.Request.Reason)}
			}
			rec.Ask(asked)
		case proposal.Attempts[a] == rec.Attempt:
			rec.Attempt.MoveToRun(number)
		}
	}
	r.AddRun(number, model.RunView{Workflow: wf, Recorded: workflow.TasksAt(wf, nil)})
	r.result.Submit = append(r.result.Submit, wf)
	r.result.Events = append(r.result.Events, r.eventsOfRun(wf, proposal)...)
}

func idsOf(apps []*model.App) (ids []string) {
	for _, a := range apps {
		ids = append(ids, a.ID)
	}
	slices.Sort(ids)
	return ids
}

func (r *round) workflowOf(proposal *plan.Proposal, number int64) (*wfv1.Workflow, error) {
	parts, commits := map[string]workflow.Part{}, graph.Set{}
	for _, a := range proposal.Apps {
		parts[a.ID] = a.PartFor(proposal.Attempts[a])
		commits[argoapi.Short(parts[a.ID].Revisions)] = true
	}
	apps, spec := idsOf(proposal.Apps), *r.Spec()
	if spec.Workflow.OnExit != nil {
		facts := map[string]string{"release-graph": r.Name(), "release-apps": ordering.Some(apps), "release-commit": workflow.RevisionsText([]string{ordering.Some(commits.Sorted())})}
		spec.Workflow.OnExit = spec.Workflow.OnExit.DeepCopy()
		maps.Copy(facts, spec.Workflow.OnExit.Parameters)
		spec.Workflow.OnExit.Parameters = facts
	}
	if first := proposal.Apps[0]; first.IsRing() {
		return workflow.OfRun(first.Ring.Layout.Alone(), parts, spec, model.RunName(r.Name(), number))
	}
	return workflow.OfRun(r.Snapshot.Layout.Only(graph.SetOf(apps...)), parts, spec, model.RunName(r.Name(), number))
}

// failTooLarge is for the one app that is left of a proposal.
func (r *round) failTooLarge(proposal *plan.Proposal, err error) {
	var faults ordering.Faults
	errors.As(err, &faults)
	a, why := proposal.Apps[0], "cannot be put into a run: "+faults[0].Cause+". Shorten the parameters of its gates"
	proposal.Apps, proposal.Refusals[a] = nil, why
	a.Record.BeginAttempt(proposal.Attempts[a])
	attempts.FailWith(a, v1alpha1.Failure{Message: why})
	r.result.Events = append(r.result.Events, status.Warning("RunTooLarge", a.ID+" "+why))
}

func (r *round) mark(wf *wfv1.Workflow, number int64, proposal *plan.Proposal) {
	maps.Copy(wf.Labels, map[string]string{
		v1alpha1.LabelGraph: r.Name(), v1alpha1.LabelGraphUID: string(r.Snapshot.AppGraph.UID),
		v1alpha1.LabelRun: strconv.FormatInt(number, 10), v1alpha1.LabelRelease: strconv.FormatInt(cmp.Or(proposal.Release, r.Newest()), 10),
	})
	// A default of the engine's could delete the run before its outcome is recorded. runHistory deletes it instead.
	never := ptr.To[int32](math.MaxInt32)
	wf.Spec.TTLStrategy = &wfv1.TTLStrategy{SecondsAfterCompletion: never, SecondsAfterSuccess: never, SecondsAfterFailure: never}
	provenance := r.provenanceOf(proposal)
	for _, text := range append(slices.Sorted(maps.Values(provenance.Approved)), provenance.Cause, provenance.AskedBy) {
		r.NoteSigned(model.Number(wf, v1alpha1.LabelRelease), text)
	}
	encoded, _ := json.Marshal(provenance) // plain data
	metav1.SetMetaDataAnnotation(&wf.ObjectMeta, v1alpha1.AnnotationOrigin, string(encoded))
	if proposal.Answers {
		wf.Annotations[v1alpha1.AnnotationRequest] = r.Request.ID
	}
}

func (r *round) provenanceOf(proposal *plan.Proposal) Provenance {
	const maxListed = 50
	first := proposal.Apps[0]
	provenance := Provenance{Origin: v1alpha1.Origin{Cause: argoapi.OneLine(first.ID + ": " + status.CauseOfRun(first))}, Approved: map[string]string{}}
	if request := r.Request; proposal.Answers {
		provenance.Origin = v1alpha1.Origin{
			Cause: "it was asked for", AskedBy: r.Asker(), Reason: argoapi.OneLine(request.Reason), IgnoredDependencies: request.IgnoreDependencies,
		}
		if request.Revisions != nil {
			provenance.Cause = "a rollback was asked for"
		}
	}
	for _, a := range proposal.Apps {
		attempt := proposal.Attempts[a]
		if attempt.Approved != "" && len(provenance.Approved) < maxListed {
			provenance.Approved[a.ID] = attempt.Approved
		}
		app := a.WithSpec(attempt.Spec)
		if app == nil || len(provenance.Commits) >= maxListed || len(app.Sources()) != len(attempt.Revisions) {
			continue
		}
		for i, source := range app.Sources() {
			if commit := (v1alpha1.Commit{Source: source.Branch(), Revision: attempt.Revisions[i]}); !slices.Contains(provenance.Commits, commit) {
				provenance.Commits = append(provenance.Commits, commit)
			}
		}
	}
	return provenance
}

func (r *round) eventsOfRun(wf *wfv1.Workflow, proposal *plan.Proposal) []status.Event {
	events := []status.Event{status.Normal(status.ReasonRunStarted, fmt.Sprintf("Workflow %s/%s releases %s", wf.Namespace, wf.Name, ordering.Some(idsOf(proposal.Apps))))}
	if waits := wf.Annotations[v1alpha1.AnnotationAddedWaits]; waits != "" {
		events = append(events, status.Warning("AddedWaits", fmt.Sprintf("In Workflow %s, %s", wf.Name, waits)))
	}
	switch request := r.Request; {
	case !proposal.Answers:
	case request.IgnoreDependencies:
		events = append(events, status.Warning("DependenciesIgnored", fmt.Sprintf("%s releases %s past its dependencies: %s", r.Asker(), ordering.Some(request.Apps), request.Reason)))
	case request.Revisions != nil:
		events = append(events, status.Warning("RollbackRequested",
			fmt.Sprintf("%s rolls %s back to %s. %s", r.Asker(), ordering.Some(request.Apps), argoapi.Short(request.Revisions), request.Reason)))
	}
	return events
}
