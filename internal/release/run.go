package release

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// RunName is the name of an AppGraph's Workflow, and of that one's plan.
func RunName(appGraph string, number int64) string { return fmt.Sprintf("%s-%d", appGraph, number) }

// RunNumber is the number of an AppGraph's Workflow.
func RunNumber(wf *wfv1.Workflow) int64 {
	number, _ := strconv.ParseInt(wf.Labels[v1alpha1.LabelRun], 10, 64) // with none, it is no run
	return number
}

// Run is one Workflow of an AppGraph.
type Run struct {
	Name, PlanID string
	Created      time.Time
	// Takeovers counts the runs in a row that interrupted a step at work to make this one.
	Takeovers int
	// Halted says why it may start no sync now, if so.
	Halted string
	// Unseen means that the engine has yet to take it up, and Finished that the engine has ended it.
	Unseen, Finished bool
	// Useless means that it can do nothing: it has no plan, or is for another engine than the AppGraph now names.
	Useless bool
	// Parts holds each app's part. It is needed only where NeedsParts says so.
	Parts map[string]Part
}

// NeedsParts returns what tells whether Decide needs the parts of a run.
func NeedsParts(status v1alpha1.AppGraphStatus) func(number int64, finished bool) bool {
	held := HeldRuns(status)
	return func(number int64, finished bool) bool { return !finished || number > status.LastRun || held[number] }
}

// HeldRuns are the numbers of the runs that a status names as holding an app.
func HeldRuns(status v1alpha1.AppGraphStatus) map[int64]bool {
	held := map[int64]bool{}
	for i := range status.Apps {
		if number := status.Apps[i].Run; number != 0 {
			held[number] = true
		}
	}
	return held
}

// PartPhase is how far an app's part in a run has come.
type PartPhase int

// The phases of a part.
const (
	// Gone will never run: it was omitted or superseded, or its Workflow is lost.
	Gone PartPhase = iota
	// Queued waits for other apps of its run.
	Queued
	AtGateBefore
	Syncing
	AtGateAfter
	Passed
	Failed
)

// Part is an app's gates and step in one run.
type Part struct {
	Phase   PartPhase
	Target  Target
	Message string
	// Before and After name the gates that the run has for the app.
	Before, After []string
	// Gate is the gate that it is at and GateNode that one's node, once the engine has started it.
	Gate, GateNode string
	// ForPerson means that the next gate is one that only a person can end.
	ForPerson bool
	// GatesPassed counts those of Before. Approved and Rejected say who has answered the first approve gate among them.
	GatesPassed        int
	Approved, Rejected string
	// GivesWay means that it has been withdrawn or superseded, and not for a failure of its own.
	GivesWay bool
	// Final marks a failure that is a gate's or a person's verdict.
	Final bool
	// Ended is when its last task did.
	Ended time.Time
}

func (p Part) active() bool { return p.Phase != Gone && p.Phase != Passed && p.Phase != Failed }

func (p Part) atWork() bool { return p.active() && p.Phase != Queued && !p.ForPerson }

func (p Part) awaitsApproval() bool {
	return p.Phase == AtGateBefore && p.Before[p.GatesPassed] == templates.Approve
}

// reachedApproval reports a part that is at its first approve gate, or past it.
func (p Part) reachedApproval() bool {
	return p.Target.Approved == "" && (p.awaitsApproval() || p.Approved != "")
}

// NewRun describes a Workflow without its parts.
func NewRun(wf *wfv1.Workflow, spec v1alpha1.AppGraphSpec, now time.Time) *Run {
	run := &Run{Name: wf.Name, Created: wf.CreationTimestamp.Time, Halted: workflow.Halted(wf, now), Unseen: wf.Status.Phase == "", Finished: wf.Status.Fulfilled()}
	run.Takeovers, _ = strconv.Atoi(wf.Annotations[v1alpha1.AnnotationTakeovers]) // with none it is 0
	run.Useless = run.Unseen && (wf.Labels[v1alpha1.LabelInstanceID] != spec.Workflow.InstanceID || wf.Namespace != workflow.Namespace(spec))
	return run
}

// Parts reads each app's part from a Workflow's advanced tasks.
func Parts(wf *wfv1.Workflow, tasks []workflow.Task, plan *Plan) map[string]Part {
	byApp := map[string][]workflow.Task{}
	for _, task := range tasks {
		if task.App != "" {
			byApp[task.App] = append(byApp[task.App], task)
		}
	}
	parts := make(map[string]Part, len(byApp))
	for id, own := range byApp {
		step := slices.IndexFunc(own, func(task workflow.Task) bool { return task.Gate == "" })
		part := progress(wf, own, step, plan)
		part.Target, part.GivesWay = plan.Apps[id], plan.givesWay(id)
		// A plan that is not guarded is from a release that marked only the Workflow.
		part.Target.Asked = part.Target.Asked || !plan.Guarded && wf.Annotations[v1alpha1.AnnotationRequest] != ""
		for i, task := range own {
			if i < step {
				part = part.withGateBefore(task)
			} else if i > step {
				part.After = append(part.After, task.Gate)
			}
		}
		parts[id] = part
	}
	return parts
}

func (p Part) withGateBefore(gate workflow.Task) Part {
	firstApproval := gate.Gate == templates.Approve && !slices.Contains(p.Before, templates.Approve)
	p.Before = append(p.Before, gate.Gate)
	switch {
	case gate.Phase == wfv1.NodeSucceeded:
		if p.GatesPassed++; firstApproval {
			p.Approved = argoapi.OneLine(cmp.Or(gate.Message, "approved in Argo Workflows"))
		}
	case gate.Phase.FailedOrError() && gate.Gate == templates.Approve && p.Phase == Failed:
		p.Rejected = argoapi.OneLine(cmp.Or(gate.Message, "rejected"))
	}
	return p
}

// FailedParts are those of a run that could not be submitted, or cannot be followed.
func FailedParts(plan *Plan, why string, final bool) map[string]Part {
	parts := map[string]Part{}
	for id, target := range plan.Apps {
		if onlyWaitedFor := target.Action == Wait && target.Ancestry == ""; !onlyWaitedFor {
			parts[id] = Part{Phase: Failed, Target: target, Message: argoapi.OneLine(why), Final: final}
		}
	}
	return parts
}

// progress sums up an app's tasks, which run one after another. step is the place of the one that is no gate.
func progress(wf *wfv1.Workflow, tasks []workflow.Task, step int, plan *Plan) Part {
	current := slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.Phase != wfv1.NodeSucceeded })
	if current < 0 {
		return Part{Phase: Passed, Ended: tasks[len(tasks)-1].Finished}
	}
	task := tasks[current]
	switch {
	case workflow.Stopped(wf) || plan.Stopped:
		return Part{Phase: Failed, Final: true, Message: "was not released, as " + wf.Name + " was stopped"}
	case task.Ended() && (plan.givesWay(task.App) || !task.Phase.FailedOrError()):
		return Part{Phase: Gone}
	case task.Ended() && task.Gate != "":
		return Part{Phase: Failed, Final: true, Message: argoapi.OneLine("failed its gate " + task.Gate + ": " + task.Message)}
	case task.Ended():
		return Part{Phase: Failed, Message: strings.TrimPrefix(argoapi.OneLine(task.Message), task.App+" ")}
	case wf.Status.Fulfilled():
		// The engine refused the Workflow, for instance because the library is missing.
		return Part{Phase: Failed, Message: argoapi.OneLine("was not reached by " + wf.Name + ": " + cmp.Or(wf.Status.Message, "it ended first"))}
	case task.Phase == "" && !task.Due:
		return Part{Phase: Queued}
	case task.Gate != "":
		return atGate(task, current < step)
	case !task.StartBy.IsZero() && task.Message != "":
		return Part{Phase: Syncing, Message: argoapi.OneLine("has a pod that has not started: " + task.Message)}
	}
	return Part{Phase: Syncing}
}

func atGate(task workflow.Task, beforeStep bool) Part {
	part := Part{Phase: AtGateAfter, ForPerson: task.ForPerson, Message: "waits for Argo Workflows to start a gate: " + task.Gate}
	if beforeStep {
		part.Phase = AtGateBefore
	}
	if !task.Due {
		part.Gate, part.Message = task.Gate, "is at its gate "+task.Gate
	}
	if task.ForPerson && task.Phase == wfv1.NodeRunning {
		part.GateNode = task.NodeID
	}
	return part
}
