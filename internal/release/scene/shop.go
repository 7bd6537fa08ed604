package scene

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

// These are specs for a shop.
const (
	StagingThenProd = "dependencies: [{apps: {names: [prod]}, dependsOn: {names: [staging]}}], resync: Never"
	GatedProd       = StagingThenProd + ", overrides: [{apps: {names: [prod]}, before: [{template: approve}]}]"
	GatedRing       = "rings: [{name: first, apps: {names: [staging]}}, {name: prod, apps: {names: [prod]}, before: [{template: approve}]}]"
)

// Shop is a scene with the apps staging and prod, whose Argo CD carries out each sync.
type Shop struct {
	*Scene
	commits int
	// changedAt holds each app's last commit that changed it.
	changedAt map[string]string
	// Failing is an app whose syncs fail.
	Failing string
}

// CommitID is that of a shop's commit, counted from 0.
func CommitID(number int) string { return fmt.Sprintf("%07d%033d", number, 0) }

// NewShop is at rest.
func NewShop(t *testing.T, spec string, moreApps ...string) *Shop {
	var apps []*argoapi.Application
	for _, name := range append([]string{"staging", "prod"}, moreApps...) {
		app := NewAppOnItsOwnCluster(name)
		apps = append(apps, app)
		app.Spec.Source.RepoURL = "https://robot:hunter2@example.com/shop.git"
		app.Status.Sync.ComparedTo.Source = *app.Spec.Source
		Compare(app, CommitID(0), argoapi.Synced)
		ShowOperation(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: CommitID(0)}}, argoapi.PhaseSucceeded)
	}
	s := &Shop{Scene: New(t, spec, apps...), changedAt: map[string]string{}}
	s.Pass(time.Minute)
	s.Notices = nil
	return s
}

// Push commits a change to some apps, or else to the README.
func (s *Shop) Push(changed ...string) {
	s.commits++
	for _, app := range s.Applications {
		status := app.Status.Sync.Status
		if slices.Contains(changed, app.Name) {
			status, s.changedAt[app.Name] = argoapi.OutOfSync, CommitID(s.commits)
		}
		Compare(app, CommitID(s.commits), status)
	}
	s.Settle()
}

// Settle lets two minutes pass, in which each sync and probe ends.
func (s *Shop) Settle() {
	for range 8 {
		s.Pass(15 * time.Second)
		for _, app := range s.Applications {
			if app.LastOperation().InFlight() {
				s.endSync(app)
			} else if app.IsOperating() {
				app.Status.OperationState.Phase = argoapi.PhaseSucceeded
			}
		}
	}
}

func (s *Shop) endSync(app *argoapi.Application) {
	operation := app.Status.OperationState.Operation
	if app.Name == s.Failing {
		ShowOperation(app, operation, "Failed")
		return
	}
	ShowOperation(app, operation, argoapi.PhaseSucceeded)
	status := argoapi.OutOfSync
	if operation.Sync.Revision >= s.changedAt[app.Name] {
		status = argoapi.Synced
	}
	Compare(app, CommitID(s.commits), status)
}

// Named returns one of its apps.
func (s *Shop) Named(name string) *argoapi.Application {
	return s.Applications[slices.IndexFunc(s.Applications, func(app *argoapi.Application) bool { return app.Name == name })]
}

// Request returns why it was refused.
func (s *Shop) Request(request v1alpha1.Request) string {
	s.Send(request)
	s.Settle()
	return s.Status.Answer.Refused
}

// ApproveAsTold follows the command of a message.
func (s *Shop) ApproveAsTold(notice status.Notice) {
	s.Helper()
	var number int64
	_, flag, _ := strings.Cut(notice.Cause, "--release ")
	must(fmt.Sscanf(flag, "%d", &number))
	asking := s.Status.Record(notice.App).Approval
	offer := slices.IndexFunc(asking.Offers, func(offer v1alpha1.Offer) bool { return offer.Release == number })
	if offer < 0 {
		s.Fatalf("release %d is no longer on offer: %+v", number, asking.Offers)
	}
	approval := v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{App: notice.App, Release: number, Revisions: asking.Offers[offer].Revisions, Question: asking.Question}}
	approval.Name = asking.Question
	s.Approvals = append(s.Approvals, approval)
	s.Settle()
}

// WantTold takes the notices since the last call, each as its trigger and the number of its commit. It leaves out those of single apps' releases.
func (s *Shop) WantTold(when string, want ...string) []status.Notice {
	s.Helper()
	notices := slices.DeleteFunc(s.Notices, func(notice status.Notice) bool { return notice.Trigger == status.OnReleased })
	s.Notices = nil
	var got []string
	for _, notice := range notices {
		number := -1
		for i := range s.commits + 1 {
			if notice.Commit == (record.GitCommit{Repository: "https://example.com/shop.git", ID: CommitID(i)}) {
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

// ForAppsAndRings runs a test with the gate before the app prod, and before its ring.
func ForAppsAndRings(t *testing.T, test func(*testing.T, *Shop)) {
	for name, spec := range map[string]string{"app": GatedProd, "ring": GatedRing} {
		t.Run(name, func(t *testing.T) { test(t, NewShop(t, spec)) })
	}
}
