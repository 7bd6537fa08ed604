package argocd

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// scene is one step with one app, which was synced to c0 and is planned at c1.
type scene struct {
	*testing.T
	View
	step *Step
	app  *Application
}

func newApp(name string) *Application {
	app := &Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: name}, Spec: Spec{Source: &Source{RepoURL: "r", Path: name}}}
	app.Status = Status{Health: Health{Status: Healthy}, Resources: []Resource{{ResourceRef: ResourceRef{Kind: "Deployment", Name: name}}}}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
	compare(app, "c0", Synced)
	operate(app, Operation{Sync: SyncOperation{Revision: "c0"}}, phaseSucceeded)
	return app
}

func compare(app *Application, revision, status string) {
	app.Status.Sync.Revision, app.Status.Sync.Status, app.Status.Resources[0].Status = revision, status, status
	delete(app.Annotations, v1alpha1.AnnotationRefresh)
}

func operate(app *Application, operation Operation, phase string) {
	app.Operation = nil
	app.Status.OperationState = &OperationState{Operation: operation, Phase: phase, StartedAt: &metav1.Time{Time: noon},
		SyncResult: &SyncResult{Revision: operation.Sync.Revision, Source: *app.Spec.Source}}
}

func newScene(t *testing.T) *scene {
	s := &scene{T: t, app: newApp("a"), step: &Step{App: "argocd/a", Resync: true, Grace: time.Minute}}
	s.View = View{Now: noon, Plan: &Plan{ID: PlanID("g", 5), Apps: map[string]Target{}}, Apps: map[string]*Application{"argocd/a": s.app}, Project: &AppProject{}}
	compare(s.app, "c1", OutOfSync)
	s.Plan.Observe("argocd/a", s.app)
	return s
}

// want takes the next decision, and carries it out as the driver would.
func (s *scene) want(verb Verb, message string) Decision {
	s.Helper()
	decision := s.step.Next(s.View)
	if decision.Verb != verb || !strings.Contains(decision.Message, message) {
		s.Fatalf("got verb %d %q, want verb %d %q", decision.Verb, decision.Message, verb, message)
	}
	switch verb {
	case Refresh:
		s.app.Annotations = map[string]string{v1alpha1.AnnotationRefresh: "normal"}
		s.step.Asked(s.app)
	case Start:
		s.app.Operation, s.app.Status.OperationState = decision.Operation, nil
	}
	return decision
}

func (s *scene) sync() { operate(s.app, *s.want(Start, "syncs to c1").Operation, phaseSucceeded) }

func TestDoneNeedsARefreshAskedForAfterTheOperation(t *testing.T) {
	s := newScene(t)
	s.sync()
	compare(s.app, "c1", Synced)
	s.app.Annotations = map[string]string{v1alpha1.AnnotationRefresh: "normal"}
	s.want(Idle, "refresh") // someone else's, which may have begun before the sync
	compare(s.app, "c1", Synced)
	s.want(Refresh, "")
	s.want(Idle, "refresh")
	compare(s.app, "c1", Synced)
	s.want(Done, "Healthy at c1")
}

func TestStatusThatArgoCDLostIsAskedForAgain(t *testing.T) {
	s := newScene(t)
	s.sync()
	s.want(Refresh, "")
	s.app.Status.Health.Status = "Progressing"
	for _, pause := range []time.Duration{15 * time.Second, 30 * time.Second} {
		compare(s.app, "c1", Synced)
		s.want(Idle, "is Progressing")
		s.Now = s.Now.Add(pause - time.Second)
		s.want(Idle, "is Progressing")
		s.Now = s.Now.Add(time.Second)
		s.want(Refresh, "is Progressing")
	}
	s.app.Status.Health.Status = Healthy
	compare(s.app, "c1", Synced)
	s.want(Done, "Healthy at c1")
}

func TestRestartedStepAdoptsItsOwnOperation(t *testing.T) {
	s := newScene(t)
	operation := *s.want(Start, "").Operation
	operate(s.app, operation, phaseRunning)
	s.step = &Step{App: "argocd/a"}
	s.want(Idle, "is syncing")
	operate(s.app, operation, "Failed")
	s.step = &Step{App: "argocd/a"}
	s.want(Fail, "failed to sync")
}

func TestLaterOperations(t *testing.T) {
	ofRun := func(number int64) []Info { return []Info{{infoRun, PlanID("g", number)}} }
	for name, c := range map[string]struct {
		operation Operation
		phase     string
		verb      Verb
	}{
		"at another revision":   {Operation{Sync: SyncOperation{Revision: "c2"}}, phaseSucceeded, Superseded},
		"running elsewhere":     {Operation{Sync: SyncOperation{Revision: "c2"}}, phaseRunning, Superseded},
		"running at ours":       {Operation{Sync: SyncOperation{Revision: "c1"}}, phaseRunning, Idle},
		"failed at ours":        {Operation{Sync: SyncOperation{Revision: "c1"}}, "Failed", Fail},
		"of a newer run":        {Operation{Sync: SyncOperation{Revision: "c2"}, Info: ofRun(6)}, phaseSucceeded, Superseded},
		"of an older run, busy": {Operation{Sync: SyncOperation{Revision: "b"}, Info: ofRun(4)}, phaseRunning, Idle},
		"of an older run":       {Operation{Sync: SyncOperation{Revision: "b"}, Info: ofRun(4)}, phaseSucceeded, Refresh},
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
		operate(s.app, Operation{Sync: SyncOperation{Revision: "c3", DryRun: true}}, phaseSucceeded)
		s.want(Refresh, "")
		compare(s.app, "c3", OutOfSync)
		s.want(Idle, "OutOfSync")
	})
	t.Run("the operation was wiped", func(t *testing.T) {
		s := newScene(t)
		s.app.Status.OperationState, s.app.Status.History = nil, []Deployment{{}}
		compare(s.app, "c3", OutOfSync)
		s.want(Superseded, "no record")
	})
	t.Run("the planned commit was reverted", func(t *testing.T) {
		s := newScene(t)
		target := s.Plan.Apps["argocd/a"]
		target.Force = true
		s.Plan.Apps["argocd/a"] = target
		compare(s.app, "c2", Synced)
		s.want(Done, "")
	})
}

func TestMovedOnBranchNeedsASettleTime(t *testing.T) {
	s := newScene(t)
	s.sync()
	s.want(Refresh, "")
	compare(s.app, "c2", OutOfSync)
	s.want(Idle, "must stay so")
	s.Now = s.Now.Add(movedOnSettle)
	s.app.Status.Health.Status = "Progressing"
	s.want(Idle, "Progressing")
	s.app.Status.Health.Status = Healthy
	s.want(Idle, "must stay so")
	s.Now = s.Now.Add(movedOnSettle)
	s.want(Done, "")
}

func TestOldDegradedIsForgivenForTheGracePeriod(t *testing.T) {
	s := newScene(t)
	s.app.Status.Health.Status = Degraded
	s.sync()
	s.want(Refresh, "")
	compare(s.app, "c1", Synced)
	s.want(Idle, "Degraded")
	s.Now = s.Now.Add(time.Minute)
	s.want(Fail, "Degraded")
}

func TestDependencyMustBeReadyWhateverItsNodeSaid(t *testing.T) {
	s := newScene(t)
	dependency := newApp("d")
	s.step.Needs, s.Apps["argocd/d"], dependency.Status.Health.Status = []string{"argocd/d"}, dependency, Degraded
	s.want(Idle, "waits for argocd/d, which is Degraded")
	dependency.Status.Health.Status = Healthy
	s.want(Start, "")
}

func TestChildIsFixedOnlyOnceItsParentHasAppliedIt(t *testing.T) {
	s := newScene(t)
	parent := newApp("p")
	parent.Status.Resources[0].ResourceRef = ResourceRef{GroupVersion.Group, "Application", "argocd", "a"}
	compare(parent, "c1", OutOfSync)
	s.Plan.Observe("argocd/p", parent)
	s.step.Lineage, s.Apps["argocd/p"] = []string{"argocd/p"}, parent
	s.want(Idle, "waits for its parent argocd/p to apply it")

	operate(parent, Operation{Sync: SyncOperation{Revision: "c1"}}, phaseRunning)
	parent.Status.OperationState.SyncResult.Resources = []ResourceResult{{ResourceRef: parent.Status.Resources[0].ResourceRef, Status: Synced}}
	s.app.Spec.Source = &Source{RepoURL: "r", Path: "new"}
	s.want(Refresh, "")
	s.app.Status.Sync.ComparedTo.Source = *s.app.Spec.Source
	compare(s.app, "c2", OutOfSync)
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
	compare(second, "c9", Synced)
	if !plan.Observe("argocd/a", first) || plan.Observe("argocd/b", second) || plan.Apps["argocd/b"].Revisions[0] != "c0" || plan.Apps["argocd/b"].Same {
		t.Errorf("got %+v", plan.Apps)
	}
}

func TestHelmValuesThatAreFalseChangeTheSpec(t *testing.T) {
	hashes := map[string]bool{}
	for _, values := range []string{`{}`, `{"on":false}`, `{"on":0}`, `{"on":""}`, `{"on":[]}`} {
		app := &Application{Spec: Spec{Source: &Source{}}}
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
	window := Window{Applications: []string{"a"}, Namespaces: []string{"other"}}
	either := window.Matches(newApp("a"))
	if window.AndOperator = true; !either || window.Matches(newApp("a")) {
		t.Error("a window matches by any part, and with andOperator by all")
	}
}
