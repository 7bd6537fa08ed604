package release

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
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

const (
	stagingThenProd = "dependencies: [{apps: {names: [prod]}, dependsOn: {names: [staging]}}], resync: Never"
	gatedProd       = stagingThenProd + ", overrides: [{apps: {names: [prod]}, before: [{template: approve}]}]"
	gatedRing       = "rings: [{name: first, apps: {names: [staging]}}, {name: prod, apps: {names: [prod]}, before: [{template: approve}]}]"
)

// shop is a scene with the apps staging and prod, whose Argo CD carries out each sync.
type shop struct {
	*scene
	commits int
	// changedAt holds each app's last commit that changed it.
	changedAt map[string]string
	// failing is an app whose syncs fail.
	failing string
}

func commitID(number int) string { return fmt.Sprintf("%07d%033d", number, 0) }

func newShop(t *testing.T, spec string, moreApps ...string) *shop {
	var apps []*argoapi.Application
	for _, name := range append([]string{"staging", "prod"}, moreApps...) {
		app := newAppOnItsOwnCluster(name)
		apps = append(apps, app)
		app.Spec.Source.RepoURL = "https://robot:hunter2@example.com/shop.git"
		app.Status.Sync.ComparedTo.Source = *app.Spec.Source
		compare(app, commitID(0), argoapi.Synced)
		showOperation(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: commitID(0)}}, argoapi.PhaseSucceeded)
	}
	s := &shop{scene: newScene(t, spec, apps...), changedAt: map[string]string{}}
	s.pass(time.Minute)
	s.notices = nil
	return s
}

// push commits a change to some apps, or else to the README.
func (s *shop) push(changed ...string) {
	s.commits++
	for _, app := range s.apps {
		status := app.Status.Sync.Status
		if slices.Contains(changed, app.Name) {
			status, s.changedAt[app.Name] = argoapi.OutOfSync, commitID(s.commits)
		}
		compare(app, commitID(s.commits), status)
	}
	s.settle()
}

func (s *shop) settle() {
	for range 8 {
		s.pass(15 * time.Second)
		for _, app := range s.apps {
			if app.LastOperation().InFlight() {
				s.endSync(app)
			}
		}
	}
}

func (s *shop) endSync(app *argoapi.Application) {
	operation := app.Status.OperationState.Operation
	if app.Name == s.failing {
		showOperation(app, operation, "Failed")
		return
	}
	showOperation(app, operation, argoapi.PhaseSucceeded)
	status := argoapi.OutOfSync
	if operation.Sync.Revision >= s.changedAt[app.Name] {
		status = argoapi.Synced
	}
	compare(app, commitID(s.commits), status)
}

func (s *shop) named(name string) *argoapi.Application {
	return s.apps[slices.IndexFunc(s.apps, func(app *argoapi.Application) bool { return app.Name == name })]
}

// request returns why it was refused.
func (s *shop) request(request v1alpha1.Request) string {
	s.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: string(must(json.Marshal(request)))}
	s.settle()
	return s.Status.Answer.Refused
}

// restart leaves only what is stored.
func (s *shop) restart() { s.Memory = model.Memory{} }

// approveAsTold follows the command of a message.
func (s *shop) approveAsTold(notice status.Notice) {
	s.Helper()
	var release int64
	_, flag, _ := strings.Cut(notice.Cause, "--release ")
	must(fmt.Sscanf(flag, "%d", &release))
	asking := s.Status.Record(notice.App).Approval
	offer := slices.IndexFunc(asking.Offers, func(offer v1alpha1.Offer) bool { return offer.Release == release })
	if offer < 0 {
		s.Fatalf("release %d is no longer on offer: %+v", release, asking.Offers)
	}
	approval := v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{App: notice.App, Release: release, Revisions: asking.Offers[offer].Revisions, Question: asking.Question}}
	approval.Name = asking.Question
	s.Approvals = append(s.Approvals, approval)
	s.settle()
}

// wantTold takes the notices since the last call, each as its trigger and the number of its commit. It leaves out those of single apps' releases.
func (s *shop) wantTold(when string, want ...string) []status.Notice {
	s.Helper()
	notices := slices.DeleteFunc(s.notices, func(notice status.Notice) bool { return notice.Trigger == status.OnReleased })
	s.notices = nil
	var got []string
	for _, notice := range notices {
		number := -1
		for i := range s.commits + 1 {
			if notice.Commit == (record.GitCommit{Repository: "https://example.com/shop.git", ID: commitID(i)}) {
				number = i
			}
		}
		got = append(got, fmt.Sprint(notice.Trigger, " ", number))
	}
	if !slices.Equal(got, want) {
		s.Fatalf("%s: got %q, want %q\n%+v", when, got, want, notices)
	}
	return notices
}

func forAppsAndRings(t *testing.T, test func(*testing.T, *shop)) {
	for name, spec := range map[string]string{"app": gatedProd, "ring": gatedRing} {
		t.Run(name, func(t *testing.T) { test(t, newShop(t, spec)) })
	}
}

func TestApproversAreAskedOnceAndTheCommandOutlastsOtherCommits(t *testing.T) {
	forAppsAndRings(t, func(t *testing.T, s *shop) {
		s.push("staging", "prod")
		asked := s.wantTold("a change", "on-started 1", "on-approval-needed 1")[1]
		// These are more than there are offers, or live releases.
		for range 40 {
			s.restart()
			s.push()
		}
		s.wantTold("READMEs and restarts")
		s.approveAsTold(asked)
		if synced := s.apps[1].LastOperation().Revisions(); synced[0] != commitID(1) || !status.IsReady(s.Status) {
			t.Errorf("prod is at %s: %+v", synced, s.Status.Conditions)
		}
	})
}

func TestEachOfManyAppsKeepsTheReleaseThatItsApproversWereSent(t *testing.T) {
	names := strings.Split("abcdefghijklmnop", "")
	s := newShop(t, "before: [{template: approve}]", names...)
	var want []string
	for i, name := range names {
		s.push(name)
		want = append(want, fmt.Sprint("on-approval-needed ", i+1))
	}
	for range 20 {
		s.push()
	}
	s.wantTold("a change to each, and then READMEs", want...)
}

func TestApproversAreAskedAgainForAnotherChangeAndAfterADay(t *testing.T) {
	forAppsAndRings(t, func(_ *testing.T, s *shop) {
		prod := s.apps[1]
		differ := func(name string) {
			prod.Status.Resources = append(prod.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: "ConfigMap", Name: name}, Status: argoapi.OutOfSync})
		}
		s.push("prod")
		s.wantTold("a change", "on-approval-needed 1")
		differ("drifted")
		s.settle()
		s.push()
		s.wantTold("drift, and a README")
		differ("new")
		s.push("prod")
		s.wantTold("another resource", "on-approval-needed 3")
		s.push("staging", "prod")
		s.wantTold("the same resources, by way of staging", "on-started 4", "on-approval-needed 4")
		s.push()
		s.now = s.now.Add(23 * time.Hour)
		s.restart()
		s.settle()
		s.wantTold("within a day")
		s.pass(2 * time.Hour)
		s.wantTold("after a day", "on-approval-needed 5")
	})
}

func TestApproversAreAskedAboutWhatTheirAnswerLeftAtTheGate(t *testing.T) {
	s := newShop(t, gatedProd)
	s.push("prod")
	s.push("prod")
	s.approveAsTold(s.wantTold("two changes to one resource", "on-approval-needed 1")[0])
	s.wantTold("the first is approved", "on-started 1", "on-complete 1", "on-approval-needed 2")
}

func TestEachReleaseThatStartsHasAnEnd(t *testing.T) {
	s := newShop(t, stagingThenProd)
	s.push("staging", "prod")
	s.wantTold("a release", "on-started 1", "on-complete 1")
	s.push()
	s.wantTold("a README")
	s.failing = "prod"
	s.push("staging", "prod")
	s.wantTold("a failure", "on-started 3", "on-failed 3")
	s.failing = ""
	s.push("prod")
	s.wantTold("its fix", "on-started 4", "on-complete 4")

	s = newShop(t, gatedProd)
	s.push("staging", "prod")
	s.restart()
	s.push("staging", "prod")
	s.approveAsTold(s.wantTold("two releases", "on-started 1", "on-approval-needed 1", "on-started 2", "on-approval-needed 2")[3])
	s.wantTold("the second is approved", "on-superseded 1", "on-complete 2")
}

func TestAReleaseIsNotCompleteWhileAnAppCannotBeRendered(t *testing.T) {
	s := newShop(t, stagingThenProd)
	prod := s.named("prod")
	prod.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "Failed to load target state"}}
	s.push("staging")
	s.wantTold("a commit that breaks prod", "on-stalled 1", "on-started 1")
	prod.Status.Conditions = nil
	s.push("prod")
	s.wantTold("its fix", "on-started 2", "on-superseded 1", "on-complete 2")
}

func TestAReleaseIsCompleteWithoutAnAppThatIsKeptManual(t *testing.T) {
	s := newShop(t, "keepManual: true, overrides: [{apps: {names: [staging]}, trigger: Changes}]")
	s.push("staging", "prod")
	s.wantTold("a commit for both", "on-started 1", "on-complete 1")
}

func TestARollbackIsOneMessage(t *testing.T) {
	for failing, want := range map[string]string{"": "Rolled back with it: argocd/prod", "prod": "argocd/prod failed to be rolled back"} {
		s := newShop(t, stagingThenProd)
		s.push("staging", "prod")
		s.push()
		s.wantTold("a release and a README", "on-started 1", "on-complete 1")
		s.failing = failing
		s.request(v1alpha1.Request{ID: "back", Rollback: &v1alpha1.Rollback{}})
		s.restart()
		s.push()
		if cause := s.wantTold("a rollback of two apps", "on-rolled-back 1")[0].Cause; !strings.Contains(cause, want) || !strings.Contains(cause, "argocd/staging") {
			t.Error(cause)
		}
	}
}

func TestARollbackToARevisionIsToldAndWaitsForNoOtherApp(t *testing.T) {
	s := newShop(t, stagingThenProd)
	s.push("staging", "prod")
	s.wantTold("a release", "on-started 1", "on-complete 1")
	for _, app := range []string{"argocd/staging", "argocd/prod"} {
		if refused := s.request(v1alpha1.Request{ID: app, Apps: []string{app}, Revisions: []string{commitID(0)}}); refused != "" {
			t.Fatal(refused)
		}
		s.wantTold(app, "on-rolled-back 1")
		if !meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionStalled) {
			t.Errorf("%+v", s.Status.Conditions)
		}
	}
}

func TestARollbackTakesNoReleasePastItsGate(t *testing.T) {
	forAppsAndRings(t, func(t *testing.T, s *shop) {
		prod := s.named("prod")
		s.push("staging", "prod")
		for _, revision := range []string{commitID(1), commitID(1)[:7], prod.Spec.Source.TargetRevision} {
			refused := s.request(v1alpha1.Request{ID: "to" + revision, Apps: []string{prod.ID()}, Revisions: []string{revision}})
			if !strings.Contains(refused, "no release past its gates") || prod.LastOperation().Revisions()[0] != commitID(0) {
				t.Errorf("to %q: %q", revision, refused)
			}
		}
	})
}

func TestANoticeIsAboutTheGitSourceThatHasChanged(t *testing.T) {
	app := newApp("a")
	app.Spec.Source, app.Spec.Sources = nil, []argoapi.Source{
		{RepoURL: "https://charts.example.com", Chart: "a"}, {RepoURL: "git@example.com:base.git"}, {RepoURL: "https://token@example.com/values?key=secret"},
	}
	a := &model.App{Live: app, Facts: &model.Facts{Spec: app.SpecHash()}}
	before := []string{"1.0.0", commitID(1), commitID(2)}
	for want, revisions := range map[record.GitCommit][]string{
		{Repository: "https://example.com/values", ID: commitID(3)}: {"1.0.0", commitID(1), commitID(3)},
		{Repository: "git@example.com:base.git", ID: commitID(1)}:   {"1.1.0", commitID(1), commitID(2)},
		{}: nil,
	} {
		if got := a.CommitOf(record.Target{Revisions: revisions, Spec: a.Spec}, before); got != want {
			t.Errorf("%v: got %+v", revisions, got)
		}
	}
}
