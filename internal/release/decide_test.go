package release_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestAnIdleGraphHasNoEffectsAndDecideChangesNothing(t *testing.T) {
	app := scene.NewApp("a")
	s := scene.New(t, "", app)
	result := release.Decide(s.Snapshot, scene.Noon.Add(time.Hour))
	if result.Writes != nil || result.Store || !result.Wake.IsZero() || !reflect.DeepEqual(result.Status.Apps, s.Status.Apps) {
		t.Errorf("got %+v", result)
	}
	scene.Compare(app, "c1", argoapi.OutOfSync)
	before := s.Stored()
	before = *before.DeepCopy()
	if release.Decide(s.Snapshot, scene.Noon).Writes == nil || !reflect.DeepEqual(before, s.Stored()) {
		t.Errorf("the app is not refreshed, or the status became %+v", s.Status)
	}
}
