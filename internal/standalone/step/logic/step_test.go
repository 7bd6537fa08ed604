package logic

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// scene is one step with one app, which was synced to c0 and is planned at c1.
type scene struct {
	*testing.T
	View
	step *Step
	app  *argoapi.Application
}

func newApp(name string) *argoapi.Application {
	app := &argoapi.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: name}, Spec: argoapi.Spec{Source: &argoapi.Source{RepoURL: "r", Path: name}}}
	app.Status = argoapi.Status{Health: argoapi.Health{Status: argoapi.Healthy}, Resources: []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{Kind: "Deployment", Name: name}}}}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
	compare(app, "c0", argoapi.Synced)
	operate(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}}, argoapi.PhaseSucceeded)
	return app
}

func compare(app *argoapi.Application, revision, status string) {
	app.Status.Sync.Revision, app.Status.Sync.Status, app.Status.Resources[0].Status = revision, status, status
	delete(app.Annotations, v1alpha1.AnnotationRefresh)
}

func operate(app *argoapi.Application, operation argoapi.Operation, phase string) {
	app.Operation = nil
	app.Status.OperationState = &argoapi.OperationState{Operation: operation, Phase: phase, StartedAt: &metav1.Time{Time: noon},
		SyncResult: &argoapi.SyncResult{Revision: operation.Sync.Revision, Source: *app.Spec.Source}}
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, app: newApp("a"), step: &Step{App: "argocd/a", Resync: true, Grace: time.Minute}}
	s.View = View{Now: noon, Plan: &Plan{ID: "run", Apps: map[string]Target{}}, Apps: map[string]*argoapi.Application{"argocd/a": s.app}, Project: &argoapi.AppProject{}}
	compare(s.app, "c1", argoapi.OutOfSync)
	s.Plan.Observe("argocd/a", s.app)
	return s
}

// want takes the next decision, and carries it out as the driver would.
func (s *scene) want(verb Verb, message string) Decision {
	s.Helper()
	decision, next := s.step.Move(s.View)
	*s.step = next
	if decision.Verb != verb || !strings.Contains(decision.Message, message) {
		s.Fatalf("got verb %d %q, want verb %d %q", decision.Verb, decision.Message, verb, message)
	}
	switch verb {
	case Refresh:
		s.app.Annotations = map[string]string{v1alpha1.AnnotationRefresh: "normal"}
		s.step.Asked()
	case Start, Probe:
		s.app.Operation, s.app.Status.OperationState = decision.Operation, nil
	}
	return decision
}

func (s *scene) sync() {
	operate(s.app, *s.want(Start, "syncs to c1").Operation, argoapi.PhaseSucceeded)
}

// wantRefreshAfterSync is for an Argo CD that shows no comparison of its own.
func (s *scene) wantRefreshAfterSync() {
	s.Helper()
	s.want(Idle, "refresh")
	s.Now = s.Now.Add(10 * time.Second)
	s.want(Refresh, "")
}

func TestARolloutThatArgoCDShowsNeedsNoRefresh(t *testing.T) {
	s := newScene(t)
	s.sync()
	s.want(Idle, "refresh")
	compare(s.app, "c1", argoapi.Synced)
	s.app.Status.Health.Status = argoapi.Progressing
	s.want(Idle, "is Progressing")
	s.app.Status.Health.Status = argoapi.Healthy
	s.want(Done, "Healthy at c1")
}

func TestOnlyAutoSyncIsBlamedForAWait(t *testing.T) {
	s := newScene(t)
	s.step.WaitOnly = true
	if message := s.want(Idle, "is OutOfSync").Message; strings.Contains(message, "automated") {
		t.Error(message)
	}
	s.app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	s.want(Idle, "it is automated and not held")
}

func TestDoneNeedsARefreshAskedForAfterTheOperation(t *testing.T) {
	s := newScene(t)
	s.sync()
	compare(s.app, "c1", argoapi.Synced)
	s.app.Annotations = map[string]string{v1alpha1.AnnotationRefresh: "normal"}
	s.want(Idle, "refresh") // someone else's, which may have begun before the sync
	compare(s.app, "c1", argoapi.Synced)
	s.want(Refresh, "")
	s.want(Idle, "refresh")
	compare(s.app, "c1", argoapi.Synced)
	s.want(Done, "Healthy at c1")
}

func TestStatusThatArgoCDLostIsAskedForAgain(t *testing.T) {
	s := newScene(t)
	s.sync()
	s.wantRefreshAfterSync()
	s.app.Status.Health.Status = "Progressing"
	for _, pause := range []time.Duration{15 * time.Second, 25 * time.Second, 50 * time.Second} {
		compare(s.app, "c1", argoapi.Synced)
		s.want(Idle, "is Progressing")
		s.Now = s.Now.Add(pause - time.Second)
		s.want(Idle, "is Progressing")
		s.Now = s.Now.Add(time.Second)
		s.want(Refresh, "is Progressing")
	}
	s.app.Status.Health.Status = argoapi.Healthy
	compare(s.app, "c1", argoapi.Synced)
	s.want(Done, "Healthy at c1")
}

func TestRestartedStepAdoptsItsOwnOperation(t *testing.T) {
	s := newScene(t)
	operation := *s.want(Start, "").Operation
	operate(s.app, operation, argoapi.PhaseRunning)
	s.step = &Step{App: "argocd/a"}
	s.want(Idle, "is syncing")
	operate(s.app, operation, "Failed")
	s.step = &Step{App: "argocd/a"}
	s.want(Fail, "failed to sync")
}

func TestLaterOperations(t *testing.T) {
	for name, c := range map[string]struct {
		operation argoapi.Operation
		phase     string
		verb      Verb
	}{
		"at another revision": {argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c2"}}, argoapi.PhaseSucceeded, Superseded},
		"running elsewhere":   {argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c2"}}, argoapi.PhaseRunning, Superseded},
		"running at ours":     {argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c1"}}, argoapi.PhaseRunning, Idle},
		"failed at ours":      {argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c1"}}, "Failed", Fail},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			operate(s.app, c.operation, c.phase)
			s.want(c.verb, "")
		})
	}
}

func TestOldPlanNeverSyncsPastALaterState(t *testing.T) {
	t.Run("a dry run hides the later sync", func(t *testing.T) {
		s := newScene(t)
		operate(s.app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c3", DryRun: true}}, argoapi.PhaseSucceeded)
		s.want(Refresh, "")
		compare(s.app, "c3", argoapi.OutOfSync)
		s.want(Idle, "OutOfSync")
	})
	t.Run("the operation was wiped", func(t *testing.T) {
		s := newScene(t)
		s.app.Status.OperationState, s.app.Status.History = nil, []argoapi.Deployment{{}}
		compare(s.app, "c3", argoapi.OutOfSync)
		s.want(Superseded, "no record")
	})
	t.Run("the planned commit was reverted", func(t *testing.T) {
		s := newScene(t)
		compare(s.app, "c2", argoapi.Synced)
		s.want(Done, "")
	})
}

func TestMovedOnBranchNeedsASettleTime(t *testing.T) {
	s := newScene(t)
	s.sync()
	s.wantRefreshAfterSync()
	compare(s.app, "c2", argoapi.OutOfSync)
	s.want(Idle, "must stay so")
	s.Now = s.Now.Add(2 * time.Second)
	s.app.Status.Health.Status = "Progressing"
	s.want(Idle, "Progressing")
	s.app.Status.Health.Status = argoapi.Healthy
	s.want(Idle, "must stay so")
	s.Now = s.Now.Add(2 * time.Second)
	s.want(Done, "")
}

func TestOldDegradedIsForgivenForTheGracePeriod(t *testing.T) {
	s := newScene(t)
	s.app.Status.Health.Status = argoapi.Degraded
	s.sync()
	s.wantRefreshAfterSync()
	compare(s.app, "c1", argoapi.Synced)
	s.want(Idle, "Degraded")
	s.Now = s.Now.Add(time.Minute)
	s.want(Fail, "Degraded")
}

func TestDependencyMustBeReadyWhateverItsNodeSaid(t *testing.T) {
	s := newScene(t)
	dependency := newApp("d")
	s.step.Needs, s.Apps["argocd/d"], dependency.Status.Health.Status = []string{"argocd/d"}, dependency, argoapi.Degraded
	s.want(Idle, "waits for argocd/d, which is Degraded")
	dependency.Status.Health.Status = argoapi.Healthy
	s.want(Start, "")
}

func TestChildIsFixedOnlyOnceItsParentHasAppliedIt(t *testing.T) {
	s := newScene(t)
	parent := newApp("p")
	parent.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: "argocd", Name: "a"}
	compare(parent, "c1", argoapi.OutOfSync)
	s.Plan.Observe("argocd/p", parent)
	s.step.Lineage, s.Apps["argocd/p"] = []string{"argocd/p"}, parent
	s.want(Idle, "waits for its parent argocd/p to apply it")

	operate(parent, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c1"}}, argoapi.PhaseRunning)
	parent.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: parent.Status.Resources[0].ResourceRef, Status: argoapi.Synced}}
	s.app.Spec.Source = &argoapi.Source{RepoURL: "r", Path: "new"}
	s.want(Refresh, "")
	s.app.Status.Sync.ComparedTo.Source = *s.app.Spec.Source
	compare(s.app, "c2", argoapi.OutOfSync)
	s.want(Fix, "")
	s.Plan.Fix(s.app)
	if sync := s.want(Start, "").Operation.Sync; sync.Revision != "c1" || sync.Source.Path != "new" {
		t.Errorf("got %+v, want the new spec at the planned commit", sync)
	}
}

func TestPlanPicksOneCommitForEachBranch(t *testing.T) {
	plan, first, second := &Plan{Apps: map[string]Target{}}, newApp("a"), newApp("b")
	first.Spec.Source.RepoURL, second.Spec.Source.RepoURL = "https://Example.com/r.git", "git@example.com:r"
	first.Status.Sync.ComparedTo.Source, second.Status.Sync.ComparedTo.Source = *first.Spec.Source, *second.Spec.Source
	compare(second, "c9", argoapi.Synced)
	if !plan.Observe("argocd/a", first) || plan.Observe("argocd/b", second) || plan.Apps["argocd/b"].Revisions[0] != "c0" || plan.Apps["argocd/b"].Same {
		t.Errorf("got %+v", plan.Apps)
	}
}

func TestHelmValuesThatAreFalseChangeTheSpec(t *testing.T) {
	hashes := map[string]bool{}
	for _, values := range []string{`{}`, `{"on":false}`, `{"on":0}`, `{"on":""}`, `{"on":[]}`} {
		app := &argoapi.Application{Spec: argoapi.Spec{Source: &argoapi.Source{}}}
		if err := app.Spec.Source.UnmarshalJSON([]byte(`{"repoURL":"r","helm":{"valuesObject":` + values + `}}`)); err != nil {
			t.Fatal(err)
		}
		hashes[app.SpecHash()] = true
	}
	if len(hashes) != 5 {
		t.Errorf("five specs gave %d hashes", len(hashes))
	}
}

func TestAndOperatorNeedsEveryPartToMatch(t *testing.T) {
	window := argoapi.Window{Applications: []string{"a"}, Namespaces: []string{"other"}}
	either := window.Matches(newApp("a"))
	if window.AndOperator = true; !either || window.Matches(newApp("a")) {
		t.Error("a window matches by any part, and with andOperator by all")
	}
}

func TestAHookOutlastsTheDeadline(t *testing.T) {
	s := newScene(t)
	operation := *s.want(Start, "").Operation
	wantAtDeadline := func(hook string, outlasts bool) {
		t.Helper()
		operate(s.app, operation, argoapi.PhaseRunning)
		s.app.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{{HookType: "PreSync", HookPhase: hook}}
		s.want(Idle, "is syncing")
		if s.step.OutlastsDeadline() != outlasts || s.Plan.MayEnd(s.app.LastOperation()) == (hook == argoapi.PhaseRunning) {
			t.Errorf("with a hook that is %s: outlasts %t, may be ended %t", hook, s.step.OutlastsDeadline(), s.Plan.MayEnd(s.app.LastOperation()))
		}
	}
	wantAtDeadline(argoapi.PhaseRunning, true)
	s.step = &Step{App: "argocd/a"}
	wantAtDeadline(argoapi.PhaseRunning, true)
	wantAtDeadline(argoapi.PhaseSucceeded, true) // the rest of the sync gets a full deadline
	s.step = &Step{App: "argocd/a"}
	wantAtDeadline(argoapi.PhaseSucceeded, false)
}
