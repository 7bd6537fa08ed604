package departures_test

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/scene"
)

const gateByLabel = "overrides: [{apps: {selector: {matchLabels: {tier: prod}}}, before: [{template: approve}]}]"

// byWaves has staging before prod, by nothing that names either.
func byWaves(t *testing.T, spec string) *scene.Shop {
	s := scene.NewShop(t, spec)
	s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "1"
	s.Named("prod").Labels = map[string]string{"tier": "prod"}
	s.Settle()
	return s
}

func remove(s *scene.Shop, name string) {
	delete(s.Apps, s.Named(name).ID())
	s.Applications = slices.DeleteFunc(s.Applications, func(app *argoapi.Application) bool { return app.Name == name })
}

// rename makes an app with the same workload, which has never been synced.
func rename(s *scene.Shop, from, to string) {
	renamed := *s.Named(from)
	renamed.Name, renamed.UID, renamed.Labels = to, "renamed", nil
	renamed.Status.OperationState = nil
	remove(s, from)
	s.Applications = append(s.Applications, &renamed)
	s.Settle()
}

func runs(s *scene.Shop, name string, commit int) bool {
	return slices.Equal(s.Named(name).LastOperation().Revisions(), []string{scene.CommitID(commit)})
}

func TestWhatLiftsTheBarOfAFailedApp(t *testing.T) {
	for name, test := range map[string]struct {
		leave func(*scene.Shop)
		ships bool
	}{
		"not its removal": {leave: func(s *scene.Shop) { remove(s, "staging") }},
		"nor a restart": {leave: func(s *scene.Shop) {
			remove(s, "staging")
			s.Settle()
			s.Restart()
		}},
		"nor a successor that fails too": {leave: func(s *scene.Shop) {
			s.Failing = "stage"
			rename(s, "staging", "stage")
		}},
		"nor a new wave":             {leave: func(s *scene.Shop) { s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "0" }},
		"nor the order turned round": {leave: func(s *scene.Shop) { s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "-1" }},
		"nor a new wave beside an edit of something else": {leave: func(s *scene.Shop) {
			s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "0"
			s.AppGraph.Spec.Parallelism = 3
			s.AppGraph.Generation++
		}},
		"a retry that passes, after a new wave": {ships: true, leave: func(s *scene.Shop) {
			s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "0"
			s.Settle()
			s.Failing = ""
			s.Request(v1alpha1.Request{ID: "retry", Apps: []string{"argocd/staging"}})
		}},
		"a successor that passes": {ships: true, leave: func(s *scene.Shop) { rename(s, "staging", "stage") }},
		"a person's skip": {ships: true, leave: func(s *scene.Shop) {
			remove(s, "staging")
			s.Settle()
			s.Request(v1alpha1.Request{ID: "skip", Dismiss: []string{"argocd/staging"}})
		}},
		"an edit of the AppGraph": {ships: true, leave: func(s *scene.Shop) {
			s.AppGraph.Spec.Exclude = []v1alpha1.AppSelector{{Names: []string{"staging"}}}
			s.AppGraph.Generation++
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := byWaves(t, "")
			s.Failing = "staging"
			s.Push("staging", "prod")
			test.leave(s)
			s.Settle()
			if runs(s, "prod", 1) != test.ships || slices.Contains(s.Status.Barring, "argocd/staging") == test.ships {
				t.Errorf("want prod to ship: %t, and it %s; barring: %q", test.ships, s.Record("prod").Message, s.Status.Barring)
			}
			if !test.ships && !meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionStalled) {
				t.Errorf("it is not Stalled: %+v", s.Status.Conditions)
			}
		})
	}
}

func TestAHealthyAppLeavesNothingBehind(t *testing.T) {
	s := byWaves(t, "")
	remove(s, "staging")
	s.Push("prod")
	if !runs(s, "prod", 1) || s.Record("prod").Reason == guard.Barred.Name {
		t.Errorf("prod %s", s.Record("prod").Message)
	}
}

func TestWhoMayLoseAGateWithoutPassingIt(t *testing.T) {
	for name, test := range map[string]struct {
		lose func(*scene.Shop)
		asks string
	}{
		"not by a label":  {asks: "prod", lose: func(s *scene.Shop) { s.Named("prod").Labels = nil }},
		"nor by a rename": {asks: "live", lose: func(s *scene.Shop) { rename(s, "prod", "live") }},
		"nor by a label that comes with an edit": {asks: "prod", lose: func(s *scene.Shop) {
			s.Named("prod").Labels = nil
			s.Edit(gateByLabel + ", runHistory: 3")
		}},
		"by an edit of the AppGraph": {lose: func(s *scene.Shop) { s.Edit("") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := byWaves(t, gateByLabel)
			s.Push("prod")
			test.lose(s)
			s.Settle()
			if test.asks == "" {
				if !runs(s, "prod", 1) {
					t.Errorf("prod %s", s.Record("prod").Message)
				}
				return
			}
			asking := s.Record(test.asks)
			if runs(s, test.asks, 1) || !asking.AwaitsApproval() || !slices.Equal(asking.Approval.Loses, []string{"approve"}) {
				t.Errorf("%s %s: %+v", test.asks, asking.Message, asking.Approval)
			}
		})
	}
}

func TestARenamedAppCanBeRolledBack(t *testing.T) {
	s := byWaves(t, gateByLabel)
	s.Push("staging")
	s.Push("prod")
	rename(s, "prod", "live")
	s.ApproveAsTold(s.Notices[len(s.Notices)-1])
	if !runs(s, "live", 2) {
		t.Fatalf("live %s", s.Record("live").Message)
	}
	s.Request(v1alpha1.Request{ID: "back", Rollback: &v1alpha1.Rollback{}})
	if !runs(s, "live", 1) || !runs(s, "staging", 1) {
		t.Errorf("the plan was %+v", s.Status.Answer.Rollback)
	}
}

func TestAnAppThatHasLeftAnotherAppGraphStillBarsItsDependents(t *testing.T) {
	s := scene.NewShop(t, "exclude: [{names: [staging]}], "+scene.StagingThenProd)
	s.Others = []*v1alpha1.AppGraphStatus{{Barring: []string{"argocd/staging"}}}
	s.Push("prod")
	if runs(s, "prod", 1) || s.Record("prod").WaitsFor != "argocd/staging" {
		t.Errorf("prod %s", s.Record("prod").Message)
	}
	s.Others = nil
	s.Settle()
	if !runs(s, "prod", 1) {
		t.Errorf("once that is skipped, prod %s", s.Record("prod").Message)
	}
}

func TestAGuessedSuccessorIsFreedOnceTheTrueOneIsKnown(t *testing.T) {
	s := byWaves(t, gateByLabel)
	s.Push("prod")
	prod, mail := s.Named("prod"), scene.NewApp("mail")
	mail.Spec.Destination, mail.Status.OperationState, mail.CreationTimestamp.Time = prod.Spec.Destination, nil, s.Now
	mail.Status.Sync.ComparedTo.Destination = prod.Spec.Destination
	scene.Compare(mail, scene.CommitID(1), argoapi.OutOfSync)
	remove(s, "prod")
	s.Applications = append(s.Applications, mail)
	s.Settle()
	if !s.Record("mail").AwaitsApproval() {
		t.Fatalf("at first mail %s", s.Record("mail").Message)
	}
	s.Applications = append(s.Applications, prod)
	rename(s, "prod", "live")
	if !runs(s, "mail", 1) || !s.Record("live").AwaitsApproval() {
		t.Errorf("mail %s, and live %s", s.Record("mail").Message, s.Record("live").Message)
	}
}

func TestEachOfManyVerdictsBars(t *testing.T) {
	s := byWaves(t, "overrides: [{apps: {names: ['gated-*']}, before: [{template: approve}]}]")
	var gated []string
	for i := range 120 {
		gated = append(gated, fmt.Sprint("gated-", i))
		s.Applications = append(s.Applications, scene.NewApp(gated[i]))
	}
	s.Settle()
	s.Push(append(gated, "prod")...)
	s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "0"
	s.Settle()
	if len(s.Status.Barring) != len(gated) {
		t.Fatalf("%d apps bar prod", len(s.Status.Barring))
	}
	s.Request(v1alpha1.Request{ID: "skip", Dismiss: s.Status.Barring[1:]})
	if runs(s, "prod", 1) {
		t.Error("prod has gone past the one that was not skipped")
	}
}

func TestABarOutlastsFurtherMoves(t *testing.T) {
	for name, move := range map[string]func(*scene.Shop) string{
		"an app that has come since is taken from behind the barred one": func(s *scene.Shop) string {
			remove(s, "staging")
			s.Settle()
			late := scene.NewApp("late")
			late.Annotations[v1alpha1.AnnotationSyncWave] = "2"
			s.Applications = append(s.Applications, late)
			s.Settle()
			s.Named("late").Annotations[v1alpha1.AnnotationSyncWave] = "0"
			return "late"
		},
		"one commit gives a new name and a new wave": func(s *scene.Shop) string {
			s.Named("prod").Annotations[v1alpha1.AnnotationSyncWave] = "0"
			rename(s, "prod", "live")
			return "live"
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := byWaves(t, "")
			s.Failing = "staging"
			s.Push("staging", "prod")
			moved := move(s)
			s.Settle()
			s.Push(moved)
			if s.Record(moved).Reason != guard.Barred.Name {
				t.Errorf("%s %s", moved, s.Record(moved).Message)
			}
		})
	}
}

func TestASuccessorMayDifferAsAnyFirstDeploymentMay(t *testing.T) {
	s := byWaves(t, gateByLabel)
	rename(s, "prod", "live")
	live := s.Named("live")
	s.Push("live")
	s.OnRefresh = func() {
		scene.Compare(live, scene.CommitID(1), argoapi.OutOfSync)
		if !live.NeverSynced() {
			live.Status.History = []argoapi.Deployment{{ID: 0}}
		}
	}
	s.ApproveAsTold(s.Notices[len(s.Notices)-1])
	if rec := s.Record("live"); !runs(s, "live", 1) || rec.State != v1alpha1.StateReleased {
		t.Error(rec.Sentence())
	}
}
