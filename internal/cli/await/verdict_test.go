package await

import (
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release/record"
)

// scene has apps that are released at the commit "old", and that Argo CD has compared with "ours".
type scene struct {
	in       ordering.Input
	appGraph *v1alpha1.AppGraph
	ledger   record.Ledger
}

func newScene(apps string) *scene {
	s := &scene{in: ordertest.Input(apps), appGraph: &v1alpha1.AppGraph{}, ledger: record.Ledger{Apps: map[string]record.Progress{}}}
	for _, app := range s.in.Apps {
		s.appGraph.Status.Apps = append(s.appGraph.Status.Apps, v1alpha1.AppStatus{Name: app.ID(), State: v1alpha1.StateRunning, Revisions: []string{"old"}})
		s.compare(app.Name, "git", "ours")
	}
	return s
}

func (s *scene) app(name string) *argoapi.Application {
	return s.in.Apps[slices.IndexFunc(s.in.Apps, func(app ordering.App) bool { return app.Name == name })].Application
}

func (s *scene) record(name string) *v1alpha1.AppStatus {
	return s.appGraph.Status.Record("argocd/" + name)
}

func (s *scene) compare(name, repository, revision string) {
	app := s.app(name)
	app.Spec.Source = &argoapi.Source{RepoURL: repository}
	app.Status.Sync = argoapi.SyncStatus{Status: argoapi.Synced, Revision: revision, ComparedTo: argoapi.ComparedTo{Source: *app.Spec.Source}}
	s.record(name).Spec = app.SpecHash()
}

func (s *scene) release(name string) {
	s.record(name).State, s.record(name).Revisions = v1alpha1.StateReleased, s.app(name).Revisions()
}

// fail has the app fail at what it was last compared with.
func (s *scene) fail(name string) {
	a := s.look().world().Nodes["argocd/"+name]
	s.record(name).State, s.record(name).Failure = v1alpha1.StateFailed, &v1alpha1.Failure{Target: a.TryOf(a.Compared(), false), Tried: true}
}

func (s *scene) breakSource(name, message string) {
	s.record(name).State = v1alpha1.StateInvalid
	s.app(name).Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: message}}
}

func (s *scene) manage(parent, child, status string) {
	resource := argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: "argocd", Name: child}
	s.app(parent).Status.Resources = []argoapi.Resource{{ResourceRef: resource, Status: status}}
}

func (s *scene) rollBack(name, bad string, phase v1alpha1.RollbackPhase) {
	rec := s.record(name)
	rec.State, rec.RolledBack, rec.Rollback = v1alpha1.StateSuspended, true, phase
	undo := &record.Undo{Bad: record.Target{Revisions: []string{bad}, Spec: rec.Spec}, Applied: true, Kept: record.LeftoversHash(nil)}
	s.ledger.Apps[rec.Name] = record.Progress{Undo: undo}
}

func (s *scene) look() Look {
	s.appGraph.Status = record.State{Status: s.appGraph.Status, Ledger: &s.ledger}.Stored()
	order, _ := ordering.NewOrder(s.in, ordering.Rules{Spec: s.appGraph.Spec})
	relation := func(revision string) Relation {
		if revision == "ours" || revision == "later" {
			return Contains
		}
		return Lacks
	}
	return Look{AppGraph: s.appGraph, Order: order, Managers: Managers(s.in), Relation: relation}
}

func TestOnlyAVerdictOnTheCommitEndsTheWait(t *testing.T) {
	for name, test := range map[string]struct {
		apps, culprit string
		arrange       func(*scene)
	}{
		"it fails at the commit": {"a", "a", func(s *scene) { s.fail("a") }},
		"the status is from before the commit": {"a", "", func(s *scene) {
			s.compare("a", "git", "old")
			s.fail("a")
			s.compare("a", "git", "ours")
		}},
		"Argo CD has yet to compare it with the commit": {"a; b", "", func(s *scene) {
			s.compare("a", "git", "old")
			s.fail("a")
		}},
		"it waits for a failure in another repository": {"a; b after=a", "", func(s *scene) {
			s.compare("a", "helm", "chart")
			s.fail("a")
			s.record("b").WaitsFor = "argocd/a"
		}},
		"its resync is yet to come": {"a; b after=a", "", func(s *scene) {
			s.compare("b", "helm", "chart")
			s.fail("b")
		}},
		"the commit is through, and has not mended it": {"a; b after=a", "b", func(s *scene) {
			s.compare("b", "helm", "chart")
			s.fail("b")
			s.release("a")
		}},
		"its parent has yet to apply it": {"a; b in=a", "", func(s *scene) {
			s.breakSource("b", "no such path")
			s.manage("a", "b", argoapi.OutOfSync)
		}},
		"a parent outside the AppGraph has yet to apply it": {"a; b", "", func(s *scene) {
			s.appGraph.Spec.Exclude = []v1alpha1.AppSelector{{Names: []string{"a"}}}
			s.breakSource("b", "no such path")
			s.manage("a", "b", argoapi.OutOfSync)
		}},
		"its parent has applied it": {"a; b in=a", "b", func(s *scene) {
			s.breakSource("b", "no such path")
			s.manage("a", "b", argoapi.Synced)
		}},
		"its parent fails to apply it": {"a; b in=a", "a", func(s *scene) {
			s.breakSource("b", "no such path")
			s.manage("a", "b", argoapi.OutOfSync)
			s.fail("a")
		}},
		"its error has just gone":   {"a", "", func(s *scene) { s.record("a").State = v1alpha1.StateInvalid }},
		"the repo server is away":   {"a", "", func(s *scene) { s.breakSource("a", "rpc error: code = Unavailable") }},
		"the commit is rolled back": {"a", "a", func(s *scene) { s.rollBack("a", "ours", v1alpha1.RollbackSucceeded) }},
		"a rollback has yet to end": {"a", "", func(s *scene) { s.rollBack("a", "bad", v1alpha1.RollbackRunning) }},
		"it reverts what is undone": {"a", "", func(s *scene) { s.rollBack("a", "bad", v1alpha1.RollbackSucceeded) }},
	} {
		s := newScene(test.apps)
		test.arrange(s)
		culprits := []string{}
		for _, app := range Standings(s.look(), nil) {
			if app.Stuck {
				culprits = append(culprits, strings.TrimPrefix(app.Culprit, "argocd/"))
			}
		}
		if got := strings.Join(slices.Compact(culprits), " "); got != test.culprit {
			t.Errorf("%s: the verdict is on %q, want %q", name, got, test.culprit)
		}
	}
}

func TestAChildIsNotWaitedForOnceItsParentHasFailed(t *testing.T) {
	s := newScene("a in=b; b")
	s.release("a")
	s.fail("b")
	if child := Standings(s.look(), []string{"argocd/a"})[0]; child.Released || child.Culprit != "argocd/b" {
		t.Errorf("%+v", child)
	}
}

func TestAReleasedAppSaysThatItsHooksDidNotRun(t *testing.T) {
	for hooksRanAt, isNoted := range map[string]bool{"old": true, "ours": false} {
		s := newScene("db")
		s.compare("db", "git", "later")
		s.release("db")
		s.record("db").LastSynced = hooksRanAt
		s.ledger.Apps["argocd/db"] = record.Progress{HooksRanAt: []string{hooksRanAt}}
		app := Standings(s.look(), nil)[0]
		if !app.Released || app.NotSynced != isNoted || strings.Contains(app.Note, "hooks did not run") != isNoted {
			t.Errorf("with hooks that ran at %s: %+v", hooksRanAt, app)
		}
	}
}

func TestAReleasedAppSaysThatTheCommitFailedOrWasRolledBackOnTheWay(t *testing.T) {
	runAt := func(revision string, outcome v1alpha1.Outcome) v1alpha1.Run {
		return v1alpha1.Run{Apps: []v1alpha1.AppRun{{Name: "web", Revisions: []string{revision}, Outcome: outcome}}}
	}
	for undone, want := range map[string]string{"ours": "web had the commit, was rolled back from it to old, and has gone on to later", "bad": ""} {
		apps := []App{{Name: "web", Released: true, Revisions: []string{"later"}}}
		runs := []v1alpha1.Run{runAt(undone, v1alpha1.OutcomeFailed), runAt("old", v1alpha1.OutcomeRolledBack), runAt("later", v1alpha1.OutcomeReleased)}
		if newScene("web").look().NoteSetbacks(apps, runs); apps[0].Note != want {
			t.Errorf("after a rollback of %s: %q", undone, apps[0].Note)
		}
	}
	for passed, want := range map[string]string{"later": "web failed or was rejected with the commit, at ours, and has gone on to later", "ours": ""} {
		apps := []App{{Name: "web", Released: true, Revisions: []string{"later"}}}
		runs := []v1alpha1.Run{runAt("ours", v1alpha1.OutcomeFailed), runAt(passed, v1alpha1.OutcomeReleased)}
		if newScene("web").look().NoteSetbacks(apps, runs); apps[0].Note != want {
			t.Errorf("after a failure, and a pass at %s: %q", passed, apps[0].Note)
		}
	}
}

func TestAnAppThatIsKeptManualIsAwaitedByNameOrAlone(t *testing.T) {
	s := newScene("restore; web")
	s.appGraph.Spec.KeepManual = true
	s.app("web").Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	want := func(app string, named ...string) {
		t.Helper()
		if got := Standings(s.look(), named); len(got) != 1 || got[0].Name != app {
			t.Errorf("got %+v, want %s", got, app)
		}
	}
	want("argocd/web")
	want("argocd/restore", "argocd/restore")
	s.compare("web", "another", "old")
	want("argocd/restore")
}
