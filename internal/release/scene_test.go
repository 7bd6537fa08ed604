package release

import (
	"slices"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/workflow"
)

// The simulation in test/sim covers Decide. The tests here are for what its models do not have.

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// scene is an AppGraph whose Argo CD answers each refresh at once, and leaves each operation to the test.
type scene struct {
	*testing.T
	model.Snapshot
	now  time.Time
	apps []*argoapi.Application
	sets []ordering.Set
	// onRefresh is what a refresh finds out.
	onRefresh    func()
	refreshes    int
	engineIsDown bool
	// operations are those that have been started, and terminated counts those that were ended.
	operations []*argoapi.Operation
	terminated int
	triggers   []string
	notices    []status.Notice
}

// newApp returns one that is Ready at c0.
func newApp(name string) *argoapi.Application {
	app := &argoapi.Application{Spec: argoapi.Spec{Source: &argoapi.Source{RepoURL: "r", Path: name}}}
	app.Namespace, app.Name, app.Annotations = "argocd", name, map[string]string{}
	app.Status = argoapi.Status{Health: argoapi.Health{Status: argoapi.Healthy}, Resources: []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{Kind: "Deployment", Name: name}}}}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
	compare(app, "c0", argoapi.Synced)
	showOperation(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}}, argoapi.PhaseSucceeded)
	return app
}

func compare(app *argoapi.Application, revision, status string) {
	app.Status.Sync.Revision, app.Status.Sync.Status, app.Status.Resources[0].Status = revision, status, status
}

func showOperation(app *argoapi.Application, operation argoapi.Operation, phase string) *argoapi.OperationState {
	app.Operation = nil
	app.Status.OperationState = &argoapi.OperationState{
		Operation: operation, Phase: phase, StartedAt: &metav1.Time{Time: noon}, SyncResult: &argoapi.SyncResult{Revision: operation.Sync.Revision, Source: *app.Spec.Source},
	}
	return app.Status.OperationState
}

// newScene takes the AppGraph's spec as YAML. It has had its first round.
func newScene(t *testing.T, spec string, apps ...*argoapi.Application) *scene {
	s := &scene{T: t, now: noon, apps: apps, onRefresh: func() {}}
	s.AppGraph = &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "g", UID: "uid", CreationTimestamp: metav1.NewTime(noon)}, Spec: ordertest.Rules(t, spec).Spec}
	s.Apps, s.Runs = map[string]*argoapi.Application{}, map[int64]model.RunView{}
	s.Proven = map[string]bool{}
	s.Project = func(*argoapi.Application) *argoapi.AppProject { return &argoapi.AppProject{} }
	s.decide()
	return s
}

func (s *scene) decide() Result {
	in := ordering.Input{Sets: s.sets}
	for _, app := range s.apps {
		s.Apps[app.ID()], in.Apps = app, append(in.Apps, ordering.App{Application: app})
	}
	order, _ := ordering.NewOrder(in, ordering.StoredRules(s.AppGraph))
	s.Layout = model.NewLayout(order)
	result := Decide(s.Snapshot, s.now)
	s.State, s.Memory = record.Open(result.Stored()), result.Memory
	s.notices = append(s.notices, result.Notices...)
	for _, notice := range result.Notices {
		s.triggers = append(s.triggers, notice.Trigger)
	}
	return result
}

// pass has rounds go on for a time.
func (s *scene) pass(duration time.Duration) {
	for end := s.now.Add(duration); !s.now.After(end); {
		result := s.decide()
		next := model.Earliest(result.Wake, end.Add(time.Millisecond))
		for _, write := range append(result.Writes, result.LateWrites...) {
			if s.write(write) {
				next = s.now
			}
		}
		s.Approvals = slices.DeleteFunc(s.Approvals, func(approval v1alpha1.Approval) bool { return slices.Contains(result.SpentApprovals, approval.Name) })
		for _, wf := range result.Runs.Submit {
			wf.CreationTimestamp = metav1.NewTime(s.now)
			if !s.engineIsDown {
				wf.Status.Phase = wfv1.WorkflowRunning
			}
			s.Runs[model.Number(wf, v1alpha1.LabelRun)] = model.RunView{Workflow: wf, Recorded: workflow.TasksAt(wf, nil)}
		}
		s.now = s.now.Add(max(next.Sub(s.now), time.Millisecond))
	}
}

func (s *scene) write(write AppWrite) (changed bool) {
	app := s.Apps[write.App.ID()]
	patch, _ := write.Patch.Data(app)
	termination, _ := app.TerminatePatch().Data(app)
	switch {
	case write.Refresh != nil:
		s.Memory.Asked(app.ID(), *write.Refresh)
		s.onRefresh()
		s.refreshes++
	case write.Operation != nil:
		s.operations = append(s.operations, write.Operation)
		showOperation(app, *write.Operation, argoapi.PhaseRunning)
	case string(patch) == string(termination):
		app.Status.OperationState.Phase = argoapi.PhaseTerminating
		s.terminated++
	default:
		return false
	}
	return true
}

func (s *scene) record(name string) *v1alpha1.AppStatus { return s.Status.Record("argocd/" + name) }

// downgrade leaves what a controller with no ledger would have stored.
func (s *scene) downgrade() { s.Ledger, s.Memory, s.Status.LastRelease = nil, model.Memory{}, 0 }
