package release

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow"
)

// The simulation in test/sim covers Decide. These are for what its models do not have.

// adopted is the snapshot of an AppGraph that has found its one app Ready.
func adopted(t *testing.T) (Snapshot, *argoapi.Application) {
	app, appGraph := newApp("a"), &v1alpha1.AppGraph{}
	appGraph.Namespace = "argocd"
	order, faults := ordering.NewOrder(ordering.Input{Apps: []ordering.App{{Application: app}}}, Rules(appGraph))
	if faults != nil {
		t.Fatal(faults)
	}
	snapshot := Snapshot{
		AppGraph: appGraph, Layout: NewLayout(order), Apps: map[string]*argoapi.Application{app.ID(): app},
		Project: func(*argoapi.Application) *argoapi.AppProject { return nil },
	}
	snapshot.Status = Decide(snapshot, noon).Status
	snapshot.Stored = snapshot.Status
	return snapshot, app
}

func isDue(snapshot Snapshot) bool { return isDueAt(snapshot, noon) }

func isDueAt(snapshot Snapshot, now time.Time) bool {
	return slices.ContainsFunc(Decide(snapshot, now).Effects, func(effect Effect) bool {
		_, refreshes := effect.(BeginRefresh)
		return refreshes
	})
}

func addNull(t *testing.T, app *argoapi.Application) {
	if err := app.Spec.Source.UnmarshalJSON([]byte(`{"repoURL":"r","path":"a","helm":{"valuesObject":{"x":null}}}`)); err != nil {
		t.Fatal(err)
	}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
}

func TestAnIdleGraphHasNoEffectsAndDecideChangesNothing(t *testing.T) {
	snapshot, app := adopted(t)
	if verdict := Decide(snapshot, noon.Add(time.Hour)); verdict.Effects != nil || !verdict.Wake.IsZero() || !reflect.DeepEqual(verdict.Status, snapshot.Status) {
		t.Errorf("got %+v", verdict)
	}
	compare(app, "c1", argoapi.OutOfSync)
	before := snapshot.Status.DeepCopy()
	if !isDue(snapshot) || !reflect.DeepEqual(*before, snapshot.Status) {
		t.Errorf("the app is not due, or the status became %+v", snapshot.Status)
	}
}

func TestANullIsAnEditOnlyAfterTheUpgrade(t *testing.T) {
	for _, hasFailed := range []bool{false, true} {
		for _, upgraded := range []bool{false, true} {
			snapshot, app := adopted(t)
			// The app differs, and the stored record leaves it alone.
			addNull(t, app)
			compare(app, "c0", argoapi.OutOfSync)
			record := &snapshot.Status.Apps[0]
			if record.Spec = argoapi.WithoutNulls(app.SpecHash()); hasFailed {
				record.Failure = &v1alpha1.Failure{Target: argoapi.Hash(record.Spec, "0", "c0"), Final: true}
			}
			if snapshot.Status.HashesNulls = upgraded; isDue(snapshot) != upgraded {
				t.Errorf("failed: %t, stored with nulls: %t, due: %t", hasFailed, upgraded, !upgraded)
			}
		}
	}
}

func TestANullIsNotTakenAsReleasedBeforeArgoCDHasComparedIt(t *testing.T) {
	snapshot, app := adopted(t)
	addNull(t, app)
	snapshot.Status.Apps[0].Spec = argoapi.WithoutNulls(app.SpecHash())
	if !isDue(snapshot) || !app.StatusIsCurrent() {
		t.Errorf("due: %t, with a status that looks current: %t", isDue(snapshot), app.StatusIsCurrent())
	}
}

func TestOnlyAnOutageIsTriedAgainAtTheSameRevision(t *testing.T) {
	const refused = "dial tcp 10.0.0.1:443: connection refused"
	for name, c := range map[string]struct {
		result argoapi.ResourceResult
		again  bool
	}{
		"a resource that could not be applied": {argoapi.ResourceResult{Status: "SyncFailed", HookPhase: "Failed", Message: refused}, true},
		"a hook that could not be created":     {argoapi.ResourceResult{HookType: "PreSync", Status: "SyncFailed", HookPhase: "Failed", Message: refused}, true},
		"a hook that ran":                      {argoapi.ResourceResult{HookType: "PreSync", HookPhase: "Failed", Message: refused}, false},
	} {
		snapshot, app := adopted(t)
		compare(app, "c1", argoapi.OutOfSync)
		operate(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c1"}}, "Failed")
		if app.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{c.result}; isDue(snapshot) != c.again {
			t.Errorf("%s: tried again: %t", name, !c.again)
		}
	}
}

func TestEveryPhaseSurvivesBeingStored(t *testing.T) {
	for from, events := range transitions {
		for what, want := range events {
			record := &v1alpha1.AppStatus{RolledBack: from == rolledBack, OffTarget: from == handSynced, Unverified: from == unverified}
			if from == failed {
				record.Failure = &v1alpha1.Failure{}
			}
			if apply(record, what); phaseOf(record) != want {
				t.Errorf("phase %d after event %d is stored as %d, want %d", from, what, phaseOf(record), want)
			}
		}
	}
}

// A pod that never starts is withdrawn in the plan first, and failed in the Workflow a moment later.
func TestAStepThatIsWithdrawnForItsFailureStillFails(t *testing.T) {
	snapshot, app := adopted(t)
	compare(app, "c1", argoapi.OutOfSync)
	snapshot.Status.LastRun, snapshot.Status.Apps[0].Run = 1, 1
	plan := &Plan{Guarded: true, Apps: map[string]Target{app.ID(): {Action: Sync, Revisions: []string{"c1"}, Spec: app.SpecHash()}}}
	plan.Withdraw(app.ID(), "was left alone")
	plan.Fail(app.ID())
	for _, phase := range []wfv1.NodePhase{wfv1.NodePending, wfv1.NodeFailed} {
		tasks := []workflow.Task{{App: app.ID(), Phase: phase, Message: "timed out"}}
		snapshot.Runs = map[int64]*Run{1: {Parts: Parts(&wfv1.Workflow{}, tasks, plan)}}
		snapshot.Status = Decide(snapshot, noon).Status
	}
	if record := snapshot.Status.Apps[0]; record.State != v1alpha1.StateFailed || record.Message != "timed out" {
		t.Errorf("got %+v", record)
	}
}

func TestChildOfAnUnselectedParentIsToldOfThatOnesFault(t *testing.T) {
	parent, child, appGraph := newApp("parent"), newApp("child"), &v1alpha1.AppGraph{}
	parent.Annotations = map[string]string{v1alpha1.AnnotationDependsOn: "missing"}
	parent.Status.Resources = []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "child"}, Status: argoapi.Synced}}
	compare(child, "c1", argoapi.OutOfSync)
	appGraph.Namespace, appGraph.Spec.Exclude = "argocd", []v1alpha1.AppSelector{{Names: []string{"parent"}}}
	order, _ := ordering.NewOrder(ordering.Input{Apps: []ordering.App{{Application: parent}, {Application: child}}}, Rules(appGraph))
	verdict := Decide(Snapshot{
		AppGraph: appGraph, Layout: NewLayout(order), Apps: map[string]*argoapi.Application{parent.ID(): parent, child.ID(): child},
		Project: func(*argoapi.Application) *argoapi.AppProject { return nil },
	}, noon)
	if record := verdict.Status.Apps[0]; record.State != v1alpha1.StateWaiting || !strings.HasPrefix(record.Message, "waits, as argocd/parent depends on argocd/missing, which does not exist") {
		t.Errorf("got %+v", record)
	}
}
