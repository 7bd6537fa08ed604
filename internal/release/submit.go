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
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow"
)

// startRun enters the apps that start in the records, and returns their run, if any, with the Events that tell of it.
func (r *round) startRun() (*Submit, []Effect) {
	apps := r.starting()
	if len(apps) == 0 {
		return nil, nil
	}
	number := max(r.status.LastRun, r.NumbersTaken) + 1
	order := r.orderOfRun(apps)
	wf, err := workflow.Planned(order, r.specOfRun(apps), RunName(r.AppGraph.Name, number))
	if tooLarge := (ordering.Faults{}); errors.As(err, &tooLarge) {
		why := "cannot be put into a run: " + tooLarge[0].Cause + ". Release some with `syncdag run --app`, or split the AppGraph"
		for _, id := range apps {
			m := r.member(id)
			m.record.Run = 0
			m.noteUnstarted(why)
			m.enter(judgement{state: v1alpha1.StateFailed, message: why})
		}
		return nil, []Effect{warning("RunTooLarge", argoapi.OneLine(err.Error()))}
	}
	r.mark(wf, number, apps)
	r.status.LastRun = number
	for _, id := range apps {
		record := r.records[id]
		record.Run, record.State, record.Message = number, v1alpha1.StateRunning, waitsForItsTurn
		// Until its gates pass, a lost run must be made again.
		if len(order.Nodes[id].Policy.After) > 0 {
			apply(record, gatesOwed)
		}
	}
	return &Submit{number, wf, r.planOfRun(order, number)}, r.eventsOfRun(wf, number, apps)
}

// specOfRun gives the exit handler what is known of the run beforehand.
func (r *round) specOfRun(apps []string) v1alpha1.AppGraphSpec {
	spec := *r.spec()
	if spec.Workflow.OnExit == nil {
		return spec
	}
	commits := graph.Set{}
	for _, id := range apps {
		commits[argoapi.Short(r.judgements[id].target.Revisions)] = true
	}
	facts := map[string]string{"release-graph": r.AppGraph.Name, "release-apps": ordering.Some(apps), "release-commit": ordering.Some(commits.Sorted())}
	spec.Workflow.OnExit = spec.Workflow.OnExit.DeepCopy()
	maps.Copy(facts, spec.Workflow.OnExit.Parameters)
	spec.Workflow.OnExit.Parameters = facts
	return spec
}

func (r *round) orderOfRun(apps []string) *ordering.Order {
	starting := graph.SetOf(apps...)
	order := r.Layout.Only(starting)
	for _, id := range apps {
		node, judged := order.Nodes[id], r.judgements[id]
		// A parent may be waiting for the health of its children, which have runs of their own.
		if family := max(len(r.Layout.Family(id)), len(r.Apps[id].Children())); family > 0 {
			node.Policy.Timeout = ptr.To(v1alpha1.Duration((node.Policy.Timeout.Or(v1alpha1.DefaultTimeout) * time.Duration(family+1)).String()))
		}
		node.Parent, node.Children = "", nil
		if judged.target.IgnoresDependencies || judged.target.Approved != "" {
			node.Needs = slices.DeleteFunc(slices.Clone(node.Needs), func(need string) bool { return !starting[need] })
		}
		node.Policy.Before, node.Policy.After = gatesOf(node.Policy, judged.target, judged.syncs)
	}
	return order
}

func (r *round) planOfRun(order *ordering.Order, number int64) *Plan {
	plan := &Plan{ID: PlanID(string(r.AppGraph.UID), number), Apps: map[string]Target{}, Guarded: true, MaxFailures: r.spec().MaxFailures, Needs: order.PackedNeeds()}
	gated := slices.DeleteFunc(order.Selected(), func(id string) bool {
		policy := order.Nodes[id].Policy
		return len(policy.Before)+len(policy.After) == 0
	})
	afterGated := r.Layout.Graph.Descendants(gated...)
	for _, id := range order.Selected() {
		target := r.judgements[id].target
		target.FollowsGate = afterGated[id] || len(order.Nodes[id].Policy.Before) > 0
		plan.Apps[id] = target
		for _, need := range order.Nodes[id].Needs {
			if !r.judgements[need].starts {
				plan.Apps[need] = r.member(need).plannedTarget()
			}
		}
	}
	return plan
}

func (r *round) mark(wf *wfv1.Workflow, number int64, apps []string) {
	maps.Copy(wf.Labels, map[string]string{
		v1alpha1.LabelGraph: r.AppGraph.Name, v1alpha1.LabelGraphUID: string(r.AppGraph.UID), v1alpha1.LabelRun: strconv.FormatInt(number, 10),
	})
	// A default of the engine's could delete the run before its outcome is recorded. runHistory deletes it instead.
	never := ptr.To[int32](math.MaxInt32)
	wf.Spec.TTLStrategy = &wfv1.TTLStrategy{SecondsAfterCompletion: never, SecondsAfterSuccess: never, SecondsAfterFailure: never}
	takeovers := 0
	for _, id := range apps {
		if interrupted := r.busy[id]; interrupted != nil {
			takeovers = max(takeovers, interrupted.Takeovers+1)
		}
	}
	metav1.SetMetaDataAnnotation(&wf.ObjectMeta, v1alpha1.AnnotationTakeovers, strconv.Itoa(takeovers))
	if r.request != nil {
		wf.Annotations[v1alpha1.AnnotationRequest] = r.request.ID
	}
	origin, _ := json.Marshal(r.origin(apps)) // plain data
	wf.Annotations[v1alpha1.AnnotationOrigin] = string(origin)
}

// Origin is what started a run.
type Origin struct {
	Cause string `json:"cause"`
	// AskedBy and Reason are as the client gave them.
	AskedBy             string `json:"askedBy,omitempty"`
	Reason              string `json:"reason,omitempty"`
	IgnoredDependencies bool   `json:"ignoredDependencies,omitempty"`
}

func (r *round) origin(apps []string) Origin {
	if request := r.request; request != nil && slices.ContainsFunc(apps, func(id string) bool { return r.asked[id] }) {
		origin := Origin{"it was asked for", argoapi.OneLine(cmp.Or(request.By, "an unknown user")), argoapi.OneLine(request.Reason), request.IgnoreDependencies}
		if request.Revisions != nil {
			origin.Cause = "a rollback was asked for"
		}
		return origin
	}
	starting := graph.SetOf(apps...)
	first := r.Layout.sorted[slices.IndexFunc(r.Layout.sorted, func(id string) bool { return starting[id] })]
	return Origin{Cause: argoapi.OneLine(first + ": " + r.judgements[first].message)}
}

func (r *round) eventsOfRun(wf *wfv1.Workflow, number int64, apps []string) []Effect {
	events := []Effect{Event{corev1.EventTypeNormal, ReasonRunStarted, fmt.Sprintf("Workflow %s/%s releases %s", wf.Namespace, wf.Name, ordering.Some(apps))}}
	if waits := wf.Annotations[v1alpha1.AnnotationAddedWaits]; waits != "" {
		events = append(events, warning("AddedWaits", fmt.Sprintf("In Workflow %s, %s", wf.Name, waits)))
	}
	switch request := r.request; {
	case request == nil:
	case request.IgnoreDependencies:
		events = append(events, warning("DependenciesIgnored",
			fmt.Sprintf("Run %d releases %s past its dependencies: %s", number, ordering.Some(request.Apps), argoapi.OneLine(request.Reason))))
	case request.Revisions != nil:
		events = append(events, warning("RollbackRequested",
			fmt.Sprintf("Run %d rolls %s back to %s. %s", number, ordering.Some(request.Apps), argoapi.Short(request.Revisions), argoapi.OneLine(request.Reason))))
	}
	return events
}
