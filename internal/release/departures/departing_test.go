package departures_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
)

const gateByName = "overrides: [{apps: {names: [prod]}, before: [{template: approve}]}]"

// dropProd has a root drop prod, whose deletion then waits at its gate.
func dropProd(t *testing.T) *scene.Shop {
	s := scene.NewShop(t, gateByName, "root")
	prod, root := s.Named("prod"), s.Named("root")
	prod.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{Enabled: new(bool), SelfHeal: true}}
	root.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{Enabled: new(bool), Prune: true}}
	child := argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: prod.Namespace, Name: prod.Name}
	root.Status.Resources = append(root.Status.Resources, argoapi.Resource{ResourceRef: child, Status: argoapi.Synced})
	s.Settle()
	root.Status.Resources[1].Status, root.Status.Resources[1].RequiresPruning = argoapi.OutOfSync, true
	s.Settle()
	if !s.Layout.IsLeaving(prod.ID()) {
		t.Fatal("prod is not leaving")
	}
	s.Operations, s.Notices = nil, nil
	return s
}

func syncProdByHand(s *scene.Shop) {
	byHand := argoapi.Operation{Sync: argoapi.SyncOperation{Revision: scene.CommitID(0)}, InitiatedBy: argoapi.Initiator{Username: "admin"}}
	scene.ShowOperation(s.Named("prod"), byHand, argoapi.PhaseSucceeded).StartedAt.Time = s.Now
}

func TestWhenADroppedAppIsHealed(t *testing.T) {
	for name, test := range map[string]struct {
		meanwhile func(*scene.Shop)
		isHealed  bool
	}{
		"while it waits":           {isHealed: true, meanwhile: func(*scene.Shop) {}},
		"after a restart":          {isHealed: true, meanwhile: func(s *scene.Shop) { s.Restart() }},
		"not if it is suspended":   {meanwhile: func(s *scene.Shop) { s.Edit(gateByName + ", suspendedApps: [prod]") }},
		"nor if it is excluded":    {meanwhile: func(s *scene.Shop) { s.Edit(gateByName + ", exclude: [{names: [prod]}]") }},
		"nor after a sync by hand": {meanwhile: syncProdByHand},
		"nor if another AppGraph has it": {meanwhile: func(s *scene.Shop) {
			s.Others = []*v1alpha1.AppGraphStatus{{Apps: []v1alpha1.AppStatus{{Name: "argocd/prod"}}}}
		}},
		"nor once another app has its resources": {meanwhile: func(s *scene.Shop) {
			shared := argoapi.Condition{Type: "SharedResourceWarning", Message: "Deployment/prod is part of applications argocd/prod and staging"}
			s.Named("prod").Status.Conditions = []argoapi.Condition{shared}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := dropProd(t)
			test.meanwhile(s)
			scene.Compare(s.Named("prod"), scene.CommitID(0), argoapi.OutOfSync)
			s.Settle()
			if isHealed := s.Named("prod").LastOperation().Heal(); isHealed != test.isHealed {
				t.Errorf("healed: %t", isHealed)
			}
		})
	}
}

func TestASyncByHandOfADroppedAppIsTold(t *testing.T) {
	s := dropProd(t)
	syncProdByHand(s)
	s.Settle()
	bypasses := slices.DeleteFunc(s.Notices, func(notice status.Notice) bool { return notice.Trigger != status.OnBypassed })
	if len(bypasses) != 1 || !strings.Contains(bypasses[0].Cause, "by admin, outside its AppGraph, past its gates approve") {
		t.Errorf("got %+v", bypasses)
	}
}
