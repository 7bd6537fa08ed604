package release

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

func TestAnIdleGraphHasNoEffectsAndDecideChangesNothing(t *testing.T) {
	app := newApp("a")
	s := newScene(t, "", app)
	result := Decide(s.Snapshot, noon.Add(time.Hour))
	if result.Writes != nil || result.Store || !result.Wake.IsZero() || !reflect.DeepEqual(result.Status.Apps, s.Status.Apps) {
		t.Errorf("got %+v", result)
	}
	compare(app, "c1", argoapi.OutOfSync)
	before := s.Stored()
	before = *before.DeepCopy()
	if Decide(s.Snapshot, noon).Writes == nil || !reflect.DeepEqual(before, s.Stored()) {
		t.Errorf("the app is not refreshed, or the status became %+v", s.Status)
	}
}

func TestOnlyAnOutageIsTriedAgainAtTheSameRevision(t *testing.T) {
	const refused = "dial tcp 10.0.0.1:443: connection refused"
	for name, c := range map[string]struct {
		result argoapi.ResourceResult
		syncs  int
	}{
		"a resource that could not be applied": {argoapi.ResourceResult{Status: "SyncFailed", HookPhase: "Failed", Message: refused}, 2},
		"a hook that could not be created":     {argoapi.ResourceResult{HookType: "PreSync", Status: "SyncFailed", HookPhase: "Failed", Message: refused}, 2},
		"a hook that ran":                      {argoapi.ResourceResult{HookType: "PreSync", HookPhase: "Failed", Message: refused}, 1},
	} {
		s, app := syncing(t)
		app.Status.OperationState.Phase, app.Status.OperationState.SyncResult.Resources = "Failed", []argoapi.ResourceResult{c.result}
		s.pass(time.Minute)
		if len(s.operations) != c.syncs {
			t.Errorf("%s: %d syncs", name, len(s.operations))
		}
	}
}

func TestASyncWhoseResultNamesAnotherCommitIsMadeAgain(t *testing.T) {
	s, app := syncing(t)
	app.Status.OperationState.Phase, app.Status.OperationState.SyncResult.Revision = argoapi.PhaseSucceeded, "c0"
	s.pass(time.Minute)
	if len(s.operations) != 2 {
		t.Errorf("%d syncs; %s", len(s.operations), s.record("a").Sentence())
	}
}

// syncing returns a scene whose one app has just begun its sync to c1.
func syncing(t *testing.T) (*scene, *argoapi.Application) {
	t.Helper()
	app := newApp("a")
	s := newScene(t, "timeout: 2h", app)
	compare(app, "c1", argoapi.OutOfSync)
	s.pass(time.Second)
	if len(s.operations) != 1 {
		t.Fatalf("%d syncs; %s", len(s.operations), s.record("a").Sentence())
	}
	return s, app
}

func TestAnAppIsNotRefreshedAsItsSyncStarts(t *testing.T) {
	first, second := newApp("a"), newApp("b")
	second.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	s := newScene(t, "", first, second)
	compare(first, "c1", argoapi.OutOfSync)
	compare(second, "c1", argoapi.OutOfSync)
	inMidSync := 0
	s.onRefresh = func() { inMidSync += len(s.operations) }
	s.pass(5 * time.Second)
	if len(s.operations) != 1 || inMidSync != 0 {
		t.Errorf("%d syncs, and %d refreshes since", len(s.operations), inMidSync)
	}
}

func TestWhenAStuckSyncIsEnded(t *testing.T) {
	newCommit := func(app *argoapi.Application) { compare(app, "c2", argoapi.OutOfSync) }
	for name, c := range map[string]struct {
		change func(*argoapi.Application)
		after  time.Duration
		ended  bool
	}{
		"for a newer revision":   {newCommit, 31 * time.Second, true},
		"not too soon":           {newCommit, 28 * time.Second, false},
		"not with nothing newer": {func(*argoapi.Application) {}, time.Hour, false},
		"for a newer spec": {func(app *argoapi.Application) {
			app.Spec.Source = &argoapi.Source{RepoURL: "r", Path: "other"}
			app.Status.Sync.ComparedTo.Source = *app.Spec.Source
		}, 31 * time.Second, true},
		"not while a hook runs, even past the timeout": {func(app *argoapi.Application) {
			newCommit(app)
			app.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{{HookType: "PreSync", HookPhase: "Running"}}
		}, 3 * time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			s, app := syncing(t)
			c.change(app)
			s.pass(c.after)
			if (s.terminated > 0) != c.ended {
				t.Errorf("terminated %d times; %s", s.terminated, s.record("a").Sentence())
			}
		})
	}
}

func TestAFailedHookOutlastsARetry(t *testing.T) {
	s, app := syncing(t)
	state := app.Status.OperationState
	state.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: argoapi.ResourceRef{Name: "migrate"}, HookType: "PreSync", HookPhase: "Failed", Message: "no such column"}}
	s.decide()
	state.SyncResult, state.RetryCount, state.Message = nil, 1, "waiting for healthy state"
	s.decide()
	if message := s.record("a").Message; !strings.Contains(message, "hook migrate failed: no such column; since then: waiting for healthy state") {
		t.Error(message)
	}
}

func TestAnAppWithAnErrorIsRefreshedLessAndLessOften(t *testing.T) {
	app := newApp("a")
	s := newScene(t, "", app)
	app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "code = Unavailable"}}
	s.pass(25 * time.Second)
	early := s.refreshes
	s.pass(24 * time.Hour)
	if early < 5 || s.refreshes > 40 {
		t.Errorf("%d refreshes in 25 s, and %d in a day", early, s.refreshes)
	}
}

func TestAJobThatFailedAndWasRemovedIsNoAcceptedDifference(t *testing.T) {
	app := newApp("a")
	app.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: "batch", Kind: "Job", Name: "migrate"}
	s := newScene(t, "acceptOutOfSync: true", app)
	compare(app, "c1", argoapi.OutOfSync)
	s.pass(time.Second)
	// Argo CD leaves a resource that has gone out of the app's health.
	app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	s.pass(5 * time.Minute)
	if rec := s.record("a"); rec.State != v1alpha1.StateFailed {
		t.Error(rec.Sentence())
	}
}

func TestChildOfAnUnselectedParentIsToldOfThatOnesFault(t *testing.T) {
	parent, child := newApp("parent"), newApp("child")
	parent.Annotations[v1alpha1.AnnotationDependsOn] = "missing"
	parent.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "child"}
	compare(child, "c1", argoapi.OutOfSync)
	rec := newScene(t, "exclude: [{names: [parent]}]", parent, child).record("child")
	if rec.State != v1alpha1.StateWaiting || !strings.HasPrefix(rec.Message, "waits, as argocd/parent depends on argocd/missing, which does not exist") {
		t.Errorf("got %+v", rec)
	}
}

func TestLongErrorsOfManyAppsFitInTheStatus(t *testing.T) {
	const largestObject = 1500 << 10
	var apps []*argoapi.Application
	for i := range 3000 {
		apps = append(apps, newApp(fmt.Sprint("team-app-", i)))
		compare(apps[i], strings.Repeat("a", 40), argoapi.Synced)
	}
	s := newScene(t, "", apps...)
	for _, app := range apps {
		app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: strings.Repeat(app.Name+" cannot be rendered; ", 200)}}
	}
	s.decide()
	stored, _ := json.Marshal(s.Stored())
	if first := s.Status.Apps[0]; len(stored) > largestObject || first.State != v1alpha1.StateInvalid || len(first.Message) < 200 {
		t.Errorf("the status has %d bytes, and its first app %+v", len(stored), first)
	}
}

func TestInlineValuesStayOutOfTheStatusAndTheRun(t *testing.T) {
	app := newApp("a")
	s := newScene(t, "before: [{template: approve}]", app)
	for _, secret := range []string{"secret-1", "secret-2"} {
		setSource(t, app, `{"repoURL":"r","path":"a","helm":{"values":"`+secret+`"}}`)
		compare(app, "c0", argoapi.OutOfSync)
		s.pass(time.Second)
	}
	told, _ := json.Marshal(struct {
		record.State
		Runs map[int64]model.RunView
	}{s.State, s.Runs})
	kept := s.decide().Keep
	if len(s.record("a").Approval.Offers) != 2 || strings.Contains(string(told), "secret-") || !strings.Contains(fmt.Sprint(kept), "secret-1") {
		t.Errorf("told %s, and kept %v", told, kept)
	}
}

func setSource(t *testing.T, app *argoapi.Application, source string) {
	t.Helper()
	app.Spec.Source = &argoapi.Source{}
	if err := app.Spec.Source.UnmarshalJSON([]byte(source)); err != nil {
		t.Fatal(err)
	}
	app.Status.Sync.ComparedTo.Source = *app.Spec.Source
}

func TestAnAppThatLeavesGitWithItsFolderStallsNothing(t *testing.T) {
	for _, leaves := range []bool{true, false} {
		parent, child := newApp("parent"), newApp("child")
		reference := argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "child"}
		parent.Status.Resources = append(parent.Status.Resources, argoapi.Resource{ResourceRef: reference, Status: argoapi.Synced})
		s := newScene(t, "prune: true", parent, child)
		s.onRefresh = func() {
			if leaves {
				parent.Status.Resources[1] = argoapi.Resource{ResourceRef: reference, Status: argoapi.OutOfSync, RequiresPruning: true}
			}
		}
		child.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "app path does not exist"}}
		s.pass(time.Second)
		if stalls := slices.Contains(s.triggers, status.OnStalled); stalls == leaves {
			t.Errorf("it leaves: %t, and the notices are %v", leaves, s.triggers)
		}
	}
}

func TestASentenceAlwaysHasItsSubject(t *testing.T) {
	for message, want := range map[string]string{
		"is Degraded; `argocd app get argocd/a --output tree` shows why": "argocd/a is Degraded;",
		"timed out: argocd/a is Progressing":                             "timed out: argocd/a is",
	} {
		if got := v1alpha1.SentenceAbout("argocd/a", message); !strings.HasPrefix(got, want) {
			t.Error(got)
		}
	}
}

func TestALaterWaveWaitsForTheAppsOfASetThatAreLeftOut(t *testing.T) {
	root, ofSet, later, set := newApp("root"), newApp("of-set"), newApp("later"), &argoapi.ApplicationSet{}
	set.Namespace, set.Name = "argocd", "fleet"
	ofSet.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "fleet"}}
	later.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	for kind, name := range map[string]string{"ApplicationSet": "fleet", "Application": "later"} {
		reference := argoapi.ResourceRef{Group: "argoproj.io", Kind: kind, Namespace: "argocd", Name: name}
		root.Status.Resources = append(root.Status.Resources, argoapi.Resource{ResourceRef: reference, Status: argoapi.Synced})
	}
	s := newScene(t, "parents: [root]", root, ofSet, later)
	s.sets = []ordering.Set{{ApplicationSet: set, Expanded: true}}
	compare(root, "c1", argoapi.Synced)
	compare(ofSet, "c1", argoapi.OutOfSync)
	compare(later, "c1", argoapi.OutOfSync)
	s.pass(time.Minute)
	stalled := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionStalled)
	if s.operations != nil || !strings.Contains(stalled.Message, "set spec.includeSetApps") {
		t.Errorf("%d syncs, and %+v", len(s.operations), stalled)
	}
}

func TestASyncByHandIsToldWithItsCommitBeforeArgoCDHasResolvedIt(t *testing.T) {
	app := newApp("a")
	s := newScene(t, "", app)
	running := showOperation(app, argoapi.Operation{InitiatedBy: argoapi.Initiator{Username: "admin"}}, argoapi.PhaseRunning)
	running.SyncResult = nil
	if bypasses := s.decide().Bypasses; len(bypasses) != 1 || !slices.Equal(bypasses[0].Revisions, []string{"c0"}) {
		t.Errorf("got %+v", bypasses)
	}
}

func TestNoDifferenceFromALaterCommitProvesNoSync(t *testing.T) {
	for name, c := range map[string]struct {
		compared string
		lag      time.Duration
		want     v1alpha1.State
	}{
		"with the synced commit":                  {"c1", 0, v1alpha1.StateReleased},
		"with a later one, which may be a revert": {"c2", 0, v1alpha1.StateRunning},
		"once no cache can lag":                   {"c2", 20 * time.Second, v1alpha1.StateReleased},
	} {
		s, app := syncing(t)
		app.Status.OperationState.Phase, app.Status.OperationState.FinishedAt = argoapi.PhaseSucceeded, &metav1.Time{Time: s.now}
		app.Status.ReconciledAt = &metav1.Time{Time: s.now.Add(c.lag)}
		compare(app, c.compared, argoapi.Synced)
		s.pass(10 * time.Second)
		if rec := s.record("a"); rec.State != c.want {
			t.Errorf("%s: %s", name, rec.Sentence())
		}
	}
}

func TestOnlyAnAppThatBrokeBeforeTheAppGraphWasMadeLetsLaterWavesPass(t *testing.T) {
	for syncEnded, wantSyncs := range map[time.Duration]int{-time.Minute: 1, 0: 0} {
		broken, later := newApp("a"), newApp("b")
		broken.Status.Health.Status = argoapi.Degraded
		broken.Status.OperationState.FinishedAt = &metav1.Time{Time: noon.Add(syncEnded)}
		later.Annotations[v1alpha1.AnnotationSyncWave] = "1"
		s := newScene(t, "", broken, later)
		compare(broken, "c1", argoapi.Synced)
		compare(later, "c1", argoapi.OutOfSync)
		s.pass(time.Minute)
		if len(s.operations) != wantSyncs {
			t.Errorf("with a sync that ended %s after the AppGraph was made, the later wave got %d syncs", syncEnded, len(s.operations))
		}
	}
}

func TestAnAppWhoseAutoSyncWasTurnedOffKeepsItsEditWithNoRecord(t *testing.T) {
	byAutoSync := argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}, InitiatedBy: argoapi.Initiator{Automated: true}}
	app := newApp("a")
	app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	s := newScene(t, "hold: {}", app)
	s.Project = func(*argoapi.Application) *argoapi.AppProject {
		return &argoapi.AppProject{Spec: argoapi.ProjectSpec{SyncWindows: []argoapi.Window{argoapi.HoldWindow("argocd/g", []string{"a"})}}}
	}
	compare(app, "c1", argoapi.OutOfSync)
	s.pass(time.Second)
	for _, last := range []argoapi.Operation{byAutoSync, *s.operations[0]} {
		app := newApp("a")
		showOperation(app, last, argoapi.PhaseSucceeded)
		compare(app, "c2", argoapi.OutOfSync)
		anew := newScene(t, "hold: {}", app)
		anew.pass(time.Minute)
		if rec := anew.record("a"); anew.operations != nil || !strings.Contains(rec.Message, "auto-sync turned off") {
			t.Errorf("%d syncs; %s", len(anew.operations), rec.Sentence())
		}
	}
}

func TestAcceptingADifferenceEndsItsFailureThoughAHealHasRun(t *testing.T) {
	s, app := syncing(t)
	app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	s.pass(time.Minute)
	showOperation(app, *app.PinnedOperation("uid#0", argoapi.KindHeal, []string{"c1"}), argoapi.PhaseSucceeded)
	s.pass(time.Minute)
	if rec := s.record("a"); rec.State != v1alpha1.StateFailed || !strings.Contains(rec.Message, "acceptOutOfSync") {
		t.Fatal(rec.Sentence())
	}
	s.edit("acceptOutOfSync: true")
	s.pass(time.Minute)
	if rec := s.record("a"); rec.State != v1alpha1.StateReleased || rec.Message != "" {
		t.Error(rec.Sentence())
	}
}

func TestAManualAppRunsOnlyWhenItIsNamed(t *testing.T) {
	for request, syncs := range map[string]int{`{"id":"1"}`: 0, `{"id":"1","apps":["argocd/restore"]}`: 1} {
		app := newApp("restore")
		s := newScene(t, "keepManual: true", app)
		compare(app, "c1", argoapi.OutOfSync)
		s.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: request}
		s.pass(time.Minute)
		if answer := s.Status.Answer; len(s.operations) != syncs || answer.Left != nil {
			t.Errorf("%s: %d syncs, and the answer %+v", request, len(s.operations), answer)
		}
	}
}

func TestOnlyAGateThatIsAPodWaitsForTheEngine(t *testing.T) {
	for spec, stalls := range map[string]bool{"": false, "before: [{workflowTemplate: own, template: check}]": true} {
		app := newApp("a")
		s := newScene(t, spec, app)
		s.engineIsDown = true
		compare(app, "c1", argoapi.OutOfSync)
		s.pass(30 * time.Second)
		holds := func(condition string) bool { return meta.IsStatusConditionTrue(s.Status.Conditions, condition) }
		if synced := s.operations != nil; synced == stalls || holds(v1alpha1.ConditionStalled) || holds(v1alpha1.ConditionEngineDown) {
			t.Errorf("%q, while the engine may be restarting: %d syncs, and %+v", spec, len(s.operations), s.Status.Conditions)
		}
		s.pass(time.Minute)
		if !holds(v1alpha1.ConditionEngineDown) || holds(v1alpha1.ConditionStalled) != stalls || slices.Contains(s.triggers, status.OnStalled) != stalls {
			t.Errorf("%q: %+v", spec, s.Status.Conditions)
		}
	}
}
