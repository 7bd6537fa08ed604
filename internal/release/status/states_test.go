package status_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
)

func TestChildOfAnUnselectedParentIsToldOfThatOnesFault(t *testing.T) {
	parent, child := scene.NewApp("parent"), scene.NewApp("child")
	parent.Annotations[v1alpha1.AnnotationDependsOn] = "missing"
	parent.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "child"}
	scene.Compare(child, "c1", argoapi.OutOfSync)
	rec := scene.New(t, "exclude: [{names: [parent]}]", parent, child).Record("child")
	if rec.State != v1alpha1.StateWaiting || !strings.HasPrefix(rec.Message, "waits, as argocd/parent depends on argocd/missing, which does not exist") {
		t.Errorf("got %+v", rec)
	}
}

func TestLongErrorsOfManyAppsFitInTheStatus(t *testing.T) {
	const largestObject = 1500 << 10
	var apps []*argoapi.Application
	for i := range 3000 {
		apps = append(apps, scene.NewApp(fmt.Sprint("team-app-", i)))
		scene.Compare(apps[i], strings.Repeat("a", 40), argoapi.Synced)
	}
	s := scene.New(t, "", apps...)
	for _, app := range apps {
		app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: strings.Repeat(app.Name+" cannot be rendered; ", 200)}}
	}
	s.Decide()
	stored, _ := json.Marshal(s.Stored())
	if first := s.Status.Apps[0]; len(stored) > largestObject || first.State != v1alpha1.StateInvalid || len(first.Message) < 200 {
		t.Errorf("the status has %d bytes, and its first app %+v", len(stored), first)
	}
}

func TestAnAppThatLeavesGitWithItsFolderStallsNothing(t *testing.T) {
	for _, leaves := range []bool{true, false} {
		parent, child := scene.NewApp("parent"), scene.NewApp("child")
		reference := argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "child"}
		parent.Status.Resources = append(parent.Status.Resources, argoapi.Resource{ResourceRef: reference, Status: argoapi.Synced})
		s := scene.New(t, "prune: true", parent, child)
		s.OnRefresh = func() {
			if leaves {
				parent.Status.Resources[1] = argoapi.Resource{ResourceRef: reference, Status: argoapi.OutOfSync, RequiresPruning: true}
			}
		}
		child.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "app path does not exist"}}
		s.Pass(time.Second)
		if stalls := slices.Contains(s.Triggers, status.OnStalled); stalls == leaves {
			t.Errorf("it leaves: %t, and the notices are %v", leaves, s.Triggers)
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

func TestANoticeIsAboutTheGitSourceThatHasChanged(t *testing.T) {
	app := scene.NewApp("a")
	app.Spec.Source, app.Spec.Sources = nil, []argoapi.Source{
		{RepoURL: "https://charts.example.com", Chart: "a"}, {RepoURL: "git@example.com:base.git"}, {RepoURL: "https://token@example.com/values?key=secret"},
	}
	a := &model.App{Live: app, Facts: &model.Facts{Spec: app.SpecHash()}}
	before := []string{"1.0.0", scene.CommitID(1), scene.CommitID(2)}
	for want, revisions := range map[record.GitCommit][]string{
		{Repository: "https://example.com/values", ID: scene.CommitID(3)}: {"1.0.0", scene.CommitID(1), scene.CommitID(3)},
		{Repository: "git@example.com:base.git", ID: scene.CommitID(1)}:   {"1.1.0", scene.CommitID(1), scene.CommitID(2)},
		{}: nil,
	} {
		if got := a.CommitOf(record.Target{Revisions: revisions, Spec: a.Spec}, before); got != want {
			t.Errorf("%v: got %+v", revisions, got)
		}
	}
}

func TestEveryHintToApproveNamesItsRelease(t *testing.T) {
	s := scene.AtGate(t, "before: [{template: approve}]")
	const command = "`syncdag approve argocd/a --release 1`"
	appGraph := s.AppGraph.DeepCopy()
	appGraph.Status = s.Status
	for place, hint := range map[string]string{
		"why":                 status.Explain(appGraph, "argocd/a").Remedy,
		"the app's condition": status.WaitOf(appGraph, &appGraph.Status.Apps[0]).Advice.Message,
		"the notification":    s.Notices[len(s.Notices)-1].Cause,
	} {
		if !strings.Contains(hint, command) {
			t.Errorf("%s lacks %s: %s", place, command, hint)
		}
	}
}

func TestTheHeadlineNamesTheWindowThatAppsWaitBehind(t *testing.T) {
	first, second := scene.NewApp("z"), scene.NewApp("a")
	second.Annotations[v1alpha1.AnnotationDependsOn] = "z"
	s := scene.New(t, "", first, second)
	s.Freeze()
	scene.Compare(first, "c1", argoapi.OutOfSync)
	scene.Compare(second, "c1", argoapi.OutOfSync)
	s.Pass(time.Minute)
	if ready := meta.FindStatusCondition(s.Status.Conditions, v1alpha1.ConditionReady); !strings.Contains(ready.Message, "sync window") {
		t.Error(ready.Message)
	}
}

func TestACircleOfWaitsIsExplainedByItsBar(t *testing.T) {
	appGraph := &v1alpha1.AppGraph{Status: v1alpha1.AppGraphStatus{Apps: []v1alpha1.AppStatus{
		{Name: "canary", State: v1alpha1.StateWaiting, Reason: guard.Barred.Name, WaitsFor: "moved"},
		{Name: "moved", State: v1alpha1.StateWaiting, WaitsFor: "canary"},
	}}}
	for _, app := range []string{"canary", "moved"} {
		if why := status.Explain(appGraph, app); why.Chain[len(why.Chain)-1].Name != "canary" || strings.Contains(why.Remedy, "by itself") {
			t.Errorf("%s: %+v", app, why)
		}
	}
}
