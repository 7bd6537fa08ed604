package rollback_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func planOf(s *scene.Shop, wish v1alpha1.Rollback) *v1alpha1.RollbackPlan {
	s.Request(v1alpha1.Request{ID: s.Now.String(), Rollback: &wish})
	return s.Status.Answer.Rollback
}

func TestThePlanNamesWhatIsAReleaseBehind(t *testing.T) {
	for spec, want := range map[string]string{
		scene.GatedProd: "argocd/prod has had nothing since release %d; `--app argocd/prod` undoes that one for it",
		scene.GatedRing: "ring:prod has had nothing since release %d; `--ring prod` undoes that one for it",
	} {
		s := scene.NewShop(t, spec)
		s.Push("staging", "prod")
		s.ApproveAsTold(s.Notices[len(s.Notices)-1])
		s.Push("staging", "prod")
		plan, last := planOf(s, v1alpha1.Rollback{DryRun: true}), s.Status.LastRelease
		if plan.Apps != 1 || !slices.Equal(plan.Undoes, []int64{last}) || !slices.Equal(plan.Kept, []string{fmt.Sprintf(want, last-1)}) {
			t.Errorf("got %+v", plan)
		}
	}
}

func TestThePlanNamesHooksAndOnlyWhatTheReleaseAdded(t *testing.T) {
	s := scene.NewShop(t, "prune: true")
	prod := s.Named("prod")
	add := func(kind, name string) {
		prod.Status.Resources = append(prod.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: kind, Name: name}, Status: argoapi.Synced})
	}
	add("Service", "old")
	s.Push("prod")
	add("Service", "new")
	add("ConfigMap", "settings")
	s.Push("prod")
	prod.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: argoapi.ResourceRef{Name: "migrate"}, HookType: "PreSync"}}
	plan := planOf(s, v1alpha1.Rollback{DryRun: true})
	if got := [][]string{plan.Hooks, plan.Deletes}; !reflect.DeepEqual(got, [][]string{{"argocd/prod: PreSync migrate"}, {"argocd/prod: Service new"}}) {
		t.Errorf("got %q", got)
	}
}

func TestAnAppThatAlwaysDiffersIsOnlyNamed(t *testing.T) {
	s := scene.NewShop(t, "acceptOutOfSync: true, resync: Never", "vendor")
	vendor := s.Named("vendor")
	vendor.Status.Resources = append(vendor.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: "Secret", Name: "random"}, Status: argoapi.OutOfSync})
	s.OnRefresh = func() { vendor.Status.Sync.Status = argoapi.OutOfSync }
	s.Push("vendor")
	s.OnRefresh = func() {
		vendor.Status.Sync.Status, vendor.Status.Resources[0].Status = argoapi.OutOfSync, argoapi.Synced
	}
	s.Push("prod")
	if last := vendor.LastOperation().Revisions()[0]; last != scene.CommitID(2) {
		t.Fatalf("vendor was last synced to %s", last)
	}
	plan := planOf(s, v1alpha1.Rollback{})
	if plan.Apps != 1 || s.Record("vendor").RolledBack || len(plan.Kept) != 1 || !strings.HasPrefix(plan.Kept[0], "argocd/vendor always differs") {
		t.Errorf("got %+v", plan)
	}
}

func TestARevertFreesAnAppThatAlwaysDiffers(t *testing.T) {
	s := scene.NewShop(t, "acceptOutOfSync: true")
	prod := s.Named("prod")
	prod.Status.Resources = append(prod.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: "Secret", Name: "random"}, Status: argoapi.OutOfSync})
	s.OnRefresh = func() { prod.Status.Sync.Status = argoapi.OutOfSync }
	s.Push("prod")
	s.Push("prod")
	planOf(s, v1alpha1.Rollback{})
	s.Push()
	if !s.Record("prod").RolledBack {
		t.Fatalf("after a README: %s", s.Record("prod").Sentence())
	}
	prod.Status.Resources[0].Status = argoapi.Synced
	prod.Status.Sync.Revision = scene.CommitID(4)
	s.Pass(time.Minute)
	if s.Record("prod").RolledBack {
		t.Errorf("after the revert: %s", s.Record("prod").Sentence())
	}
}

func TestARollbackPassesTheWindowsThatAPersonMay(t *testing.T) {
	for _, allowsPeople := range []bool{false, true} {
		s := scene.NewShop(t, "")
		s.Push("prod")
		window := argoapi.Window{Kind: "deny", Schedule: "* * * * *", Duration: "1h", Applications: []string{"*"}, ManualSync: allowsPeople}
		s.Project = func(*argoapi.Application) *argoapi.AppProject {
			return &argoapi.AppProject{Spec: argoapi.ProjectSpec{SyncWindows: []argoapi.Window{window}}}
		}
		planOf(s, v1alpha1.Rollback{})
		if s.Named("prod").LastOperation().Rollback() != allowsPeople {
			t.Errorf("with manualSync %t: %s", allowsPeople, s.Record("prod").Sentence())
		}
	}
}

func TestAllAtOnceLiftsMaxUpdateInMidRollback(t *testing.T) {
	s := scene.NewShop(t, `rings: [{name: all, apps: {names: ["*"]}, maxUpdate: 1}]`, "third")
	s.Push("staging", "prod", "third")
	for i, wish := range []v1alpha1.Rollback{{}, {AllAtOnce: true}} {
		s.Send(v1alpha1.Request{ID: s.Now.String(), Rollback: &wish})
		s.Pass(10 * time.Second)
		syncing := slices.DeleteFunc(slices.Clone(s.Applications), func(app *argoapi.Application) bool { return !app.LastOperation().InFlight() })
		if want := []int{1, 3}[i]; len(syncing) != want {
			t.Errorf("%+v: %d clusters are being rolled back, want %d", wish, len(syncing), want)
		}
	}
}

func TestAFailureSaysWhyThePolicyHasLeftIt(t *testing.T) {
	s := scene.NewShop(t, "onFailure: RollBackApp, barrier: true")
	s.Failing = "prod"
	s.Push("prod")
	if said := s.Record("prod").Message; !strings.Contains(said, "it is not rolled back, as it is a barrier") {
		t.Errorf("got %q", said)
	}
}
