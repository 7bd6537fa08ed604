package revisions_test

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestWhatMakesARelease(t *testing.T) {
	for name, c := range map[string]struct {
		change   func(s *scene.Scene, a, b *argoapi.Application)
		releases int64
		// synced are the revisions of the syncs that follow.
		synced string
	}{
		"nothing": {func(*scene.Scene, *argoapi.Application, *argoapi.Application) {}, 0, ""},
		"one commit to two apps": {func(_ *scene.Scene, a, b *argoapi.Application) {
			scene.Compare(a, "c2", argoapi.OutOfSync)
			scene.Compare(b, "c2", argoapi.OutOfSync)
		}, 1, "c2 c2"},
		"a commit that only a refresh shows of the second app": {func(s *scene.Scene, a, b *argoapi.Application) {
			scene.Compare(a, "c2", argoapi.OutOfSync)
			s.OnRefresh = func() { scene.Compare(b, "c2", argoapi.OutOfSync) }
		}, 1, "c2 c2"},
		"a commit that the refresh finds overtaken": {func(s *scene.Scene, a, b *argoapi.Application) {
			scene.Compare(a, "c2", argoapi.OutOfSync)
			s.OnRefresh = func() { scene.Compare(a, "c3", argoapi.OutOfSync); scene.Compare(b, "c3", argoapi.Synced) }
		}, 1, "c3"},
		"an old commit from Argo CD's cache": {func(s *scene.Scene, a, _ *argoapi.Application) {
			scene.Compare(a, "c0", argoapi.OutOfSync)
			s.OnRefresh = func() { scene.Compare(a, "c1", argoapi.Synced) }
		}, 0, ""},
		"a new source": {func(s *scene.Scene, a, _ *argoapi.Application) {
			scene.SetSource(s.T, a, `{"repoURL":"r","path":"next"}`)
			scene.Compare(a, "c1", argoapi.OutOfSync)
		}, 1, "c1"},
		"a restart": {func(s *scene.Scene, _, _ *argoapi.Application) { s.Restart() }, 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a, b := scene.NewApp("a"), scene.NewApp("b")
			s := scene.New(t, "", a, b)
			scene.Compare(a, "c1", argoapi.OutOfSync)
			scene.Compare(b, "c1", argoapi.Synced)
			s.Pass(time.Second)
			a.Status.OperationState.Phase = argoapi.PhaseSucceeded
			scene.Compare(a, "c1", argoapi.Synced)
			s.Pass(time.Minute)
			s.Operations = nil
			before := s.Status.LastRelease
			c.change(s, a, b)
			s.Pass(10 * time.Second)
			var synced []string
			for _, operation := range s.Operations {
				synced = append(synced, operation.Sync.Revision)
			}
			if cut := s.Status.LastRelease - before; cut != c.releases || strings.Join(synced, " ") != c.synced {
				t.Errorf("%d releases, and syncs to %v", cut, synced)
			}
		})
	}
}

func TestNoReleaseTakesANumberThatAnEarlierAppGraphHasUsed(t *testing.T) {
	app := scene.NewApp("a")
	s := scene.New(t, "", app)
	s.ReleasesTaken = 41
	scene.Compare(app, "c1", argoapi.OutOfSync)
	s.Pass(time.Second)
	if s.Status.LastRelease != 42 {
		t.Errorf("got release %d", s.Status.LastRelease)
	}
}

func TestWhichReleasesStayLive(t *testing.T) {
	for name, c := range map[string]struct {
		spec          string
		commits, live int
		keepsFirst    bool
	}{
		"at rest, the newest":            {scene.StagingThenProd, 3, 1, false},
		"at a gate, the one asked about": {scene.GatedProd, 40, 32, true},
	} {
		s := scene.NewShop(t, c.spec)
		s.Push("staging", "prod")
		first := s.Status.LastRelease
		for range c.commits {
			s.Push("prod")
		}
		if live := s.Ledger.Live; len(live) != c.live || live.Has(first) != c.keepsFirst || live.Newest() != s.Status.LastRelease {
			t.Errorf("%s: got %v, of %d to %d", name, live, first, s.Status.LastRelease)
		}
	}
}
