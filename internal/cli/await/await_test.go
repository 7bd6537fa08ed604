package await

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

// standing is an app that Argo CD has compared with one revision, and that is released at another.
type standing struct {
	repository, compared, released string
	record                         v1alpha1.AppStatus
}

func TestOnlyAReleaseThatHoldsTheCommitCounts(t *testing.T) {
	relations := map[string]Relation{"old": Lacks, "ours": Contains, "later": Contains, "chart": Lacks}
	released, running := v1alpha1.AppStatus{State: v1alpha1.StateReleased}, v1alpha1.AppStatus{State: v1alpha1.StateRunning}
	undone := v1alpha1.AppStatus{RolledBack: true, Rollback: v1alpha1.RollbackSucceeded}
	for name, test := range map[string]struct {
		apps      string
		standings []standing
		want      string
	}{
		"not yet seen":                      {"a", []standing{{"git", "old", "old", released}}, ""},
		"seen for another app":              {"a; b", []standing{{"git", "ours", "ours", released}, {"git", "old", "old", released}}, "a:true b:false"},
		"seen by Argo CD only":              {"a", []standing{{"git", "ours", "old", released}}, "a:false"},
		"a later commit":                    {"a", []standing{{"git", "later", "later", released}}, "a:true"},
		"a commit that the checkout lacks":  {"a; b", []standing{{"git", "ours", "ours", released}, {"git", "other", "other", released}}, "a:true b:false"},
		"busy with a later commit":          {"a", []standing{{"git", "later", "ours", running}}, "a:true"},
		"the branch has moved on":           {"a", []standing{{"git", "other", "ours", running}}, "a:true"},
		"its gates are owed":                {"a", []standing{{"git", "ours", "ours", running}}, "a:false"},
		"rolled back to it":                 {"a", []standing{{"git", "later", "ours", v1alpha1.AppStatus{RolledBack: true}}}, "a:false"},
		"a later release was undone":        {"a", []standing{{"git", "later", "ours", undone}}, "a:true"},
		"it was undone":                     {"a", []standing{{"git", "ours", "old", undone}}, "a:false"},
		"no longer healthy":                 {"a", []standing{{"git", "ours", "ours", v1alpha1.AppStatus{State: v1alpha1.StateReleased, Message: "is Degraded"}}}, "a:false"},
		"another repository":                {"a; b", []standing{{"git", "ours", "ours", released}, {"helm", "chart", "old", running}}, "a:true"},
		"a child waits for its parent":      {"a; b in=a", []standing{{"git", "ours", "old", running}, {"helm", "chart", "chart", released}}, "a:false b:false"},
		"whatever their names are":          {"a in=b; b", []standing{{"git", "ours", "ours", released}, {"git", "ours", "old", running}}, "a:false b:false"},
		"a child has a new spec":            {"a; b in=a", []standing{{"git", "ours", "ours", released}, {"helm", "chart", "chart", v1alpha1.AppStatus{State: v1alpha1.StateReleased, Spec: "older"}}}, "a:true b:false"},
		"a dependent is yet to be resynced": {"a; b after=a", []standing{{"git", "ours", "ours", released}, {"helm", "chart", "chart", running}}, "a:true b:false"},
	} {
		in, appGraph := ordertest.Input(test.apps), &v1alpha1.AppGraph{}
		for i, s := range test.standings {
			app := in.Apps[i]
			app.Spec.Source = &argoapi.Source{RepoURL: s.repository}
			app.Status.Sync = argoapi.SyncStatus{Status: argoapi.Synced, Revision: s.compared, ComparedTo: argoapi.ComparedTo{Source: *app.Spec.Source}}
			s.record.Name, s.record.Revisions, s.record.Spec = app.ID(), []string{s.released}, s.record.Spec+app.SpecHash()
			appGraph.Status.Apps = append(appGraph.Status.Apps, s.record)
		}
		order, _ := ordering.NewOrder(in, ordering.Rules{})
		var got []string
		for _, app := range Standings(Look{AppGraph: appGraph, Order: order, Relation: func(revision string) Relation { return relations[revision] }}, nil) {
			got = append(got, fmt.Sprintf("%s:%t", strings.TrimPrefix(app.Name, "argocd/"), app.Released))
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}
