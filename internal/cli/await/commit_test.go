package await

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/repo/git"
)

func TestACommitThatBreaksAllAppsOfItsBranchHasFailedOnceItIsPushed(t *testing.T) {
	const url = "https://git.example.com/charts.git"
	folder := t.TempDir()
	run := func(args ...string) {
		t.Helper()
		if _, err := git.Run(t.Context(), folder, nil, append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...); err != nil {
			t.Fatal(err)
		}
	}
	run("init")
	run("remote", "add", "origin", url)
	run("commit", "--allow-empty", "--no-gpg-sign", "--message", "break the chart")
	in := ordertest.Input("web")
	app := in.Apps[0]
	app.Spec.Source = &argoapi.Source{RepoURL: url, TargetRevision: "main"}
	app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "nil pointer in templates/bad.yaml"}}
	order, _ := ordering.NewOrder(in, ordering.Rules{})
	appGraph := &v1alpha1.AppGraph{Status: v1alpha1.AppGraphStatus{Apps: []v1alpha1.AppStatus{{Name: app.ID(), State: v1alpha1.StateInvalid}}}}
	hasFailed := func() bool {
		commit := FindCommit(t.Context(), folder, "HEAD", false)
		apps := Standings(Look{
			AppGraph: appGraph, Order: order,
			Relation: func(revision string) Relation { return commit.Relation(t.Context(), revision) },
			IsOn:     func(source argoapi.Source) bool { return commit.IsOn(t.Context(), source) },
		}, nil)
		return len(apps) == 1 && apps[0].Stuck
	}
	if hasFailed() {
		t.Error("it has failed before it was pushed")
	}
	run("update-ref", "refs/remotes/origin/main", "HEAD")
	if !hasFailed() {
		t.Error("it has no verdict")
	}
}
