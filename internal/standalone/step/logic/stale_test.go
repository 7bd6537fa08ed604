package logic

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// syncedAndRefreshed is a step whose app accepts a difference, and shows one in these kinds just after its sync.
func syncedAndRefreshed(t *testing.T, revision string, kinds ...string) *scene {
	s := newScene(t)
	target := s.Plan.Apps["argocd/a"]
	target.Accept.OutOfSync = true
	s.Plan.Apps["argocd/a"] = target
	s.sync()
	s.app.Status.OperationState.FinishedAt = &metav1.Time{Time: noon}
	s.wantRefreshAfterSync()
	s.shows(revision, kinds...)
	return s
}

func (s *scene) shows(revision string, kinds ...string) {
	compare(s.app, revision, argoapi.OutOfSync)
	s.app.Status.Resources, s.app.Status.ReconciledAt = nil, &metav1.Time{Time: s.Now}
	for _, kind := range kinds {
		s.app.Status.Resources = append(s.app.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: kind}, Status: argoapi.OutOfSync})
	}
}

func TestAcceptedDifferenceDoesNotWaiveFreshness(t *testing.T) {
	t.Run("the cache catches up", func(t *testing.T) {
		s := syncedAndRefreshed(t, "c1", "ConfigMap", "Deployment")
		s.want(Idle, "may be from before")
		s.shows("c1", "ConfigMap")
		s.want(Done, "")
	})
	for name, revision := range map[string]string{"a workload always differs": "c1", "a later commit hides the sync": "c2"} {
		t.Run(name, func(t *testing.T) {
			s := syncedAndRefreshed(t, revision, "Deployment")
			s.want(Idle, "may be from before")
			s.Now = noon.Add(time.Hour)
			s.want(Refresh, "may be from before") // time alone proves nothing
			s.shows(revision, "Deployment")
			if revision == "c2" {
				s.want(Idle, "must stay so")
				s.Now = s.Now.Add(2 * time.Second)
			}
			s.want(Done, "")
		})
	}
	t.Run("the rollout was seen", func(t *testing.T) {
		s := syncedAndRefreshed(t, "c2", "Deployment")
		s.app.Status.Health.Status = argoapi.Progressing
		s.want(Idle, "is Progressing")
		s.app.Status.Health.Status = argoapi.Healthy
		s.want(Idle, "must stay so")
	})
}

func TestOnlyADifferenceIsAppliedInFull(t *testing.T) {
	for status, hooksOnly := range map[string]bool{argoapi.Synced: true, argoapi.OutOfSync: false} {
		s := newScene(t)
		compare(s.app, "c1", status)
		// A failed sync is a reason to sync that needs no difference.
		s.app.Status.OperationState.Phase = "Failed"
		s.Plan.Observe("argocd/a", s.app)
		if options := s.want(Start, "").Operation.Sync.SyncOptions; slices.Contains(options, "ApplyOutOfSyncOnly=true") != hooksOnly {
			t.Errorf("%s: %v", status, options)
		}
	}
}
