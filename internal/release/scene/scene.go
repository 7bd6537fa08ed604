// Package scene lets a test play an AppGraph against release.Decide, on a fake clock.
//
// It is for stating one rule. The simulation in test/sim covers how the rules work together.
package scene

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/observe"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/runs"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Noon is when each scene begins.
var Noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// Scene is an AppGraph whose Argo CD answers each refresh at once, and leaves each operation to the test.
type Scene struct {
	*testing.T
	model.Snapshot
	Now          time.Time
	Applications []*argoapi.Application
	Sets         []ordering.Set
	// OnRefresh is what a refresh finds out.
	OnRefresh    func()
	Refreshes    int
	EngineIsDown bool
	// Operations are those that have been started, and Terminated counts those that were ended.
	Operations []*argoapi.Operation
	Terminated int
	Triggers   []string
	Notices    []status.Notice
	// History is by the number of the run.
	History map[int64]v1alpha1.Run
}

// New takes the AppGraph's spec as YAML. It has had its first round.
func New(t *testing.T, spec string, apps ...*argoapi.Application) *Scene {
	s := &Scene{T: t, Now: Noon, Applications: apps, OnRefresh: func() {}}
	s.AppGraph = &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "g", UID: "uid", CreationTimestamp: metav1.NewTime(Noon)}, Spec: ordertest.Rules(t, spec).Spec}
	s.Apps, s.Runs = map[string]*argoapi.Application{}, map[int64]model.RunView{}
	s.Proven, s.History = map[string]bool{}, map[int64]v1alpha1.Run{}
	s.Project = func(*argoapi.Application) *argoapi.AppProject { return &argoapi.AppProject{} }
	s.Decide()
	return s
}

// Decide makes one round, and leaves its effects to the caller.
func (s *Scene) Decide() release.Result {
	s.readApps()
	result := release.Decide(s.Snapshot, s.Now)
	s.State, s.Memory = record.Open(result.Stored()), result.Memory
	s.Notices = append(s.Notices, result.Notices...)
	for _, notice := range result.Notices {
		s.Triggers = append(s.Triggers, notice.Trigger)
	}
	return result
}

// Observe returns what the next round would know before it decides anything. The scene stays as it is.
func (s *Scene) Observe() *model.World {
	s.readApps()
	w := model.NewWorld(s.Snapshot, s.Now)
	observe.Update(w)
	return w
}

func (s *Scene) readApps() {
	in := ordering.Input{Sets: s.Sets}
	for _, app := range s.Applications {
		s.Apps[app.ID()], in.Apps = app, append(in.Apps, ordering.App{Application: app})
	}
	order, _ := ordering.NewOrder(in, ordering.StoredRules(s.AppGraph))
	s.Layout = model.NewLayout(order)
}

// Restart leaves only what is stored.
func (s *Scene) Restart() { s.Memory = model.Memory{} }

// Pass has rounds go on for a time.
func (s *Scene) Pass(duration time.Duration) {
	for end := s.Now.Add(duration); !s.Now.After(end); {
		result := s.Decide()
		next := model.Earliest(result.Wake, end.Add(time.Millisecond))
		for _, write := range append(result.Writes, result.LateWrites...) {
			if s.Write(write) {
				next = s.Now
			}
		}
		s.Approvals = slices.DeleteFunc(s.Approvals, func(approval v1alpha1.Approval) bool { return slices.Contains(result.SpentApprovals, approval.Name) })
		s.followRuns(result.Runs)
		s.Now = s.Now.Add(max(next.Sub(s.Now), time.Millisecond))
	}
}

// followRuns writes no nodes, as nothing is read back from those.
func (s *Scene) followRuns(effects runs.Effects) {
	for _, wf := range effects.Submit {
		wf.CreationTimestamp = metav1.NewTime(s.Now)
		if !s.EngineIsDown {
			wf.Status.Phase = wfv1.WorkflowRunning
		}
		s.Runs[model.Number(wf, v1alpha1.LabelRun)] = model.RunView{Workflow: wf, Recorded: workflow.TasksAt(wf, nil)}
	}
	for _, wf := range effects.Stop {
		wf.Spec.Shutdown = wfv1.ShutdownStrategyStop
	}
	for _, wf := range effects.Spent {
		delete(s.Runs, model.Number(wf, v1alpha1.LabelRun))
	}
	for _, entry := range effects.History {
		s.History[entry.Run.Run] = entry.Run
		s.Memory.InHistory[entry.Run.Run] = entry.Outcome != v1alpha1.OutcomeRunning
	}
}

// Write answers a refresh, or starts or terminates an operation, as Argo CD would.
func (s *Scene) Write(write release.AppWrite) (changed bool) {
	app := s.Apps[write.App.ID()]
	patch, _ := write.Patch.Data(app)
	termination, _ := app.TerminatePatch().Data(app)
	switch {
	case write.Refresh != nil:
		s.Memory.Asked(app.ID(), *write.Refresh)
		s.OnRefresh()
		s.Refreshes++
	case write.Operation != nil:
		s.Operations = append(s.Operations, write.Operation)
		ShowOperation(app, *write.Operation, argoapi.PhaseRunning).StartedAt.Time = s.Now
	case string(patch) == string(termination):
		app.Status.OperationState.Phase = argoapi.PhaseTerminating
		s.Terminated++
	case app.HasArmedProbe():
		patched := struct{ Status *argoapi.Status }{&app.Status}
		if err := json.Unmarshal(patch, &patched); err != nil {
			s.Fatal(err)
		}
		app.Status.OperationState.Operation.Sync.DryRun = false
	default:
		return false
	}
	return true
}

// Record takes an app's name without its namespace.
func (s *Scene) Record(name string) *v1alpha1.AppStatus { return s.Status.Record("argocd/" + name) }
