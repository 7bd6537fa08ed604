package history

import (
	"fmt"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
)

func TestTheStoreIsBoundedAndKeepsAThousand(t *testing.T) {
	store := Store{fake.NewClientBuilder().Build(), &v1alpha1.AppGraph{}}
	store.AppGraph.Name = "g"
	const last = 1100
	for run := range int64(last) {
		if err := store.Add(t.Context(), Release{Run: run + 1}); err != nil {
			t.Fatal(err)
		}
	}
	all, err := store.All(t.Context())
	if err != nil || len(all) < 1000 || len(all) > 1040 || all[len(all)-1].Run != last || all[0].Run != int64(last+1-len(all)) {
		t.Fatalf("%d releases are kept: %v", len(all), err)
	}
}

func TestALargeReleaseIsCutDownButKeepsItsFailure(t *testing.T) {
	store, large := Store{fake.NewClientBuilder().Build(), &v1alpha1.AppGraph{}}, Release{Run: 1}
	for i := range 2000 {
		unique := func(salt string) string { return argoapi.Hash(salt, fmt.Sprint(i)) }
		large.Apps = append(large.Apps, App{Name: unique("a") + unique("b"), Revisions: []string{unique("c") + unique("d") + unique("e") + unique("f")}, Outcome: Released})
	}
	large.Apps[1999].Outcome = Failed
	if err := store.Add(t.Context(), large); err != nil {
		t.Fatal(err)
	}
	all, err := store.All(t.Context())
	if kept := all[0]; err != nil || kept.AppsLeftOut == 0 || kept.AppsLeftOut+len(kept.Apps) != 2000 || kept.Apps[0].Outcome != Failed {
		t.Errorf("%d apps are kept and %d left out: %v", len(kept.Apps), kept.AppsLeftOut, err)
	}
}

func TestTimeLeftIsTheLongestWayWithoutPeople(t *testing.T) {
	now := time.Now()
	usual := Usual([]Release{{Apps: []App{
		{Name: "a", Outcome: Released, Seconds: 10}, {Name: "b", Outcome: Released, Seconds: 620, Waited: 600}, {Name: "c", Outcome: Released, Seconds: 5},
		{Name: "new", Outcome: Failed, Seconds: 1},
	}}})
	tasks := []workflow.Task{
		{Name: "a", App: "a", Phase: wfv1.NodeRunning, Started: now.Add(-4 * time.Second)},
		{Name: "b", App: "b", After: []string{"a"}}, {Name: "c", App: "c", After: []string{"a"}},
	}
	if left, known := TimeLeft(tasks, usual, now); !known || left != 26*time.Second {
		t.Errorf("got %s", left)
	}
	if _, known := TimeLeft(append(tasks, workflow.Task{Name: "new", App: "new"}), usual, now); known {
		t.Error("an app that was never released has an estimate")
	}
}
