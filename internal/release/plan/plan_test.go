package plan_test

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestAnAppIsNotRefreshedAsItsSyncStarts(t *testing.T) {
	first, second := scene.NewApp("a"), scene.NewApp("b")
	second.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	s := scene.New(t, "", first, second)
	scene.Compare(first, "c1", argoapi.OutOfSync)
	scene.Compare(second, "c1", argoapi.OutOfSync)
	inMidSync := 0
	s.OnRefresh = func() { inMidSync += len(s.Operations) }
	s.Pass(5 * time.Second)
	if len(s.Operations) != 1 || inMidSync != 0 {
		t.Errorf("%d syncs, and %d refreshes since", len(s.Operations), inMidSync)
	}
}

func TestWhenAStuckSyncIsEnded(t *testing.T) {
	newCommit := func(app *argoapi.Application) { scene.Compare(app, "c2", argoapi.OutOfSync) }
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
			s, app := scene.Syncing(t)
			c.change(app)
			s.Pass(c.after)
			if (s.Terminated > 0) != c.ended {
				t.Errorf("terminated %d times; %s", s.Terminated, s.Record("a").Sentence())
			}
		})
	}
}

func TestAnAppWithAnErrorIsRefreshedLessAndLessOften(t *testing.T) {
	app := scene.NewApp("a")
	s := scene.New(t, "", app)
	app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "code = Unavailable"}}
	s.Pass(25 * time.Second)
	early := s.Refreshes
	s.Pass(24 * time.Hour)
	if early < 5 || s.Refreshes > 40 {
		t.Errorf("%d refreshes in 25 s, and %d in a day", early, s.Refreshes)
	}
}

func TestALaterWaveWaitsForTheAppsOfASetThatAreLeftOut(t *testing.T) {
	root, ofSet, later, set := scene.NewApp("root"), scene.NewApp("of-set"), scene.NewApp("later"), &argoapi.ApplicationSet{}
	set.Namespace, set.Name = "argocd", "fleet"
	ofSet.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "fleet"}}
	later.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	for kind, name := range map[string]string{"ApplicationSet": "fleet", "Application": "later"} {
		reference := argoapi.ResourceRef{Group: "argoproj.io", Kind: kind, Namespace: "argocd", Name: name}
		root.Status.Resources = append(root.Status.Resources, argoapi.Resource{ResourceRef: reference, Status: argoapi.Synced})
	}
	s := scene.New(t, "parents: [root]", root, ofSet, later)
	s.Sets = []ordering.Set{{ApplicationSet: set, Expanded: true}}
	scene.Compare(root, "c1", argoapi.Synced)
	scene.Compare(ofSet, "c1", argoapi.OutOfSync)
	scene.Compare(later, "c1", argoapi.OutOfSync)
	s.Pass(time.Minute)
	stalled := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionStalled)
	if s.Operations != nil || !strings.Contains(stalled.Message, "set spec.includeSetApps") {
		t.Errorf("%d syncs, and %+v", len(s.Operations), stalled)
	}
}

func TestAnAppThatComesBackSyncedKeepsItsHooksData(t *testing.T) {
	for hook, wantsSync := range map[argoapi.ResourceRef]bool{{Kind: "ConfigMap"}: false, {Group: "batch", Kind: "Job"}: true} {
		s := scene.New(t, "", scene.NewApp("other"))
		s.Pass(time.Minute)
		app := scene.NewApp("a")
		app.Status.OperationState = nil
		app.Status.Resources = append(app.Status.Resources, argoapi.Resource{ResourceRef: hook, Hook: true})
		s.Applications = append(s.Applications, app)
		s.Pass(time.Minute)
		if isSynced := len(s.Operations) > 0; isSynced != wantsSync {
			t.Errorf("with a %s as its hook, %s", hook.Kind, s.Record("a").Sentence())
		}
	}
}
