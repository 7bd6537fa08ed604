package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

// threeThenOne has three apps in a repository, and after those one in the repository "r". All have been refreshed a minute ago.
func threeThenOne(t *testing.T, spec, repository string) (s *scene.Scene, before []*argoapi.Application, last *argoapi.Application) {
	for i := range 3 {
		app := scene.NewApp(fmt.Sprintf("before%d", i))
		scene.SetSource(t, app, fmt.Sprintf(`{"repoURL": %q, "path": %q}`, repository, app.Name))
		scene.ShowOperation(app, argoapi.Operation{Sync: argoapi.SyncOperation{Revision: "c0"}}, argoapi.PhaseSucceeded)
		before = append(before, app)
	}
	last = scene.NewApp("last")
	last.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	s = scene.New(t, spec, append(slices.Clone(before), last)...)
	for _, app := range s.Applications {
		if app.Spec.Source.RepoURL == "r" {
			scene.Compare(app, "b1", argoapi.Synced)
		}
	}
	scene.Compare(last, "b1", argoapi.OutOfSync)
	s.Pass(time.Second)
	scene.Compare(last, "b1", argoapi.Synced)
	scene.ShowOperation(last, *s.Operations[0], argoapi.PhaseSucceeded)
	s.Pass(time.Minute)
	s.Operations, s.Refreshes = nil, 0
	return s, before, last
}

func TestWhatACommitCostsInRefreshes(t *testing.T) {
	for name, c := range map[string]struct {
		spec, repository string
		// shown is what the apps before the last one show of the commit, if they have noticed it.
		shown            string
		refreshes, syncs int
	}{
		"all show it, and one differs":     {"", "r", argoapi.Synced, 1, 1},
		"all show it, and all differ":      {"", "r", argoapi.OutOfSync, 1, 3},
		"only the last has noticed":        {"", "r", "", 4, 1},
		"the others are in another branch": {"", "other", "", 2, 1},
		"each needs a hard refresh":        {"hardRefresh: true", "r", argoapi.Synced, 4, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s, before, last := threeThenOne(t, c.spec, c.repository)
			scene.Compare(last, "c1", argoapi.OutOfSync)
			for _, app := range before {
				if c.shown != "" {
					scene.Compare(app, "c1", c.shown)
				} else if c.repository == "r" {
					earlier := s.OnRefresh
					s.OnRefresh = func() { earlier(); scene.Compare(app, "c1", argoapi.Synced) }
				}
			}
			s.Pass(time.Second)
			if s.Refreshes != c.refreshes || len(s.Operations) != c.syncs {
				t.Errorf("%d refreshes and %d syncs, want %d and %d", s.Refreshes, len(s.Operations), c.refreshes, c.syncs)
			}
		})
	}
}

func TestAnAppThatCannotBeAskedHoldsUpNoOtherForLong(t *testing.T) {
	s, before, _ := threeThenOne(t, "", "r")
	for _, app := range before {
		scene.Compare(app, "c1", argoapi.OutOfSync)
	}
	earlier := s.Status.LastRelease
	refused := s.Decide().Writes[0].App.ID()
	for end := s.Now.Add(15 * time.Second); s.Now.Before(end); s.Now = s.Now.Add(time.Second) {
		for _, write := range s.Decide().Writes {
			if write.App.ID() != refused {
				s.Write(write)
			}
		}
	}
	if s.Status.LastRelease == earlier {
		t.Error("no release was cut")
	}
}

func TestARolloutThatArgoCDShowsNeedsNoRefresh(t *testing.T) {
	s, before, _ := threeThenOne(t, "", "r")
	for _, app := range s.Applications {
		scene.Compare(app, "c1", argoapi.OutOfSync)
	}
	s.Pass(time.Second)
	s.Refreshes = 0
	for _, app := range before {
		app.Status.OperationState.Phase = argoapi.PhaseSucceeded
	}
	for _, health := range []string{argoapi.Progressing, argoapi.Healthy} {
		s.Pass(time.Second)
		if len(s.Operations) != len(before) {
			t.Fatalf("%d syncs before the first wave is %s", len(s.Operations), health)
		}
		for _, app := range before {
			scene.Compare(app, "c1", argoapi.Synced)
			app.Status.Health.Status = health
		}
	}
	s.Pass(time.Second)
	if s.Refreshes != 0 || len(s.Operations) != len(s.Applications) {
		t.Errorf("%d refreshes and %d syncs, want none and one of each app", s.Refreshes, len(s.Operations))
	}
}
