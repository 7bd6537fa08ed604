package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/workflow"
)

func newStore() Store {
	return Store{fake.NewClientBuilder().WithScheme(kube.Scheme()).Build(), &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Name: "g"}}}
}

func TestTheStoreIsBoundedAndKeepsAThousand(t *testing.T) {
	const last = 1050
	store := newStore()
	for number := int64(1); number <= last; number++ {
		// Only the last runs make the store look for releases to delete, which keeps the test quick.
		run := v1alpha1.Run{Run: number*trimEvery + 1, Release: number}
		if number > last-10 {
			run.Run = (number + 1) * trimEvery
		}
		if err := store.Add(t.Context(), run, nil); err != nil {
			t.Fatal(err)
		}
	}
	all, err := store.All(t.Context())
	if err != nil || len(all) != 1000 || all[0].Run != (last-999)*trimEvery+1 {
		t.Fatalf("%d releases are kept: %v", len(all), err)
	}
}

func TestALargeRunIsCutDownButKeepsItsFailure(t *testing.T) {
	store, large := newStore(), v1alpha1.Run{Run: 1}
	for i := range 2000 {
		large.Apps = append(large.Apps, v1alpha1.AppRun{Name: fmt.Sprint("app-", i), Revisions: []string{strings.Repeat("0", 40)}, Outcome: v1alpha1.OutcomeReleased})
	}
	large.Apps[1999].Outcome = v1alpha1.OutcomeFailed
	if err := store.Add(t.Context(), large, nil); err != nil {
		t.Fatal(err)
	}
	all, err := store.All(t.Context())
	if kept := all[0]; err != nil || kept.AppsLeftOut == 0 || kept.AppsLeftOut+len(kept.Apps) != 2000 || kept.Apps[0].Outcome != v1alpha1.OutcomeFailed {
		t.Errorf("%d apps are kept and %d left out: %v", len(kept.Apps), kept.AppsLeftOut, err)
	}
}

func TestTimeLeftIsTheLongestWayWithoutPeople(t *testing.T) {
	now := time.Now()
	usual := Usual([]v1alpha1.Run{{Apps: []v1alpha1.AppRun{
		{Name: "a", Outcome: v1alpha1.OutcomeReleased, Seconds: 10}, {Name: "b", Outcome: v1alpha1.OutcomeReleased, Seconds: 620, Waited: 600}, {Name: "c", Outcome: v1alpha1.OutcomeReleased, Seconds: 5},
		{Name: "new", Outcome: v1alpha1.OutcomeFailed, Seconds: 1},
	}}})
	tasks := []workflow.Task{
		{Name: "a", App: "a", Phase: wfv1.NodeRunning, Started: now.Add(-4 * time.Second)},
		{Name: "b", App: "b", After: []string{"a"}}, {Name: "c", App: "c", After: []string{"a"}},
	}
	if left, known := TimeLeft(tasks, usual, now); !known || left != 26*time.Second {
		t.Errorf("got %s", left)
	}
	if left, known := TimeLeft(tasks, usual, now.Add(time.Minute)); known {
		t.Errorf("an app that takes longer than usual has the estimate %s", left)
	}
	if _, known := TimeLeft(append(tasks, workflow.Task{Name: "new", App: "new"}), usual, now); known {
		t.Error("an app that was never released has an estimate")
	}
}
