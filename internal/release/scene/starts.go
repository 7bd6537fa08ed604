package scene

import (
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Syncing returns a scene whose one app has just begun its sync to c1.
func Syncing(t *testing.T) (*Scene, *argoapi.Application) {
	t.Helper()
	app := NewApp("a")
	s := New(t, "timeout: 2h", app)
	Compare(app, "c1", argoapi.OutOfSync)
	s.Pass(time.Second)
	if len(s.Operations) != 1 {
		t.Fatalf("%d syncs; %s", len(s.Operations), s.Record("a").Sentence())
	}
	return s, app
}

// AtGate returns a scene in which c1 has reached the first gate of the app a.
func AtGate(t *testing.T, spec string) *Scene {
	t.Helper()
	app := NewApp("a")
	s := New(t, spec, app)
	s.Pass(time.Minute)
	Compare(app, "c1", argoapi.OutOfSync)
	s.Pass(time.Second)
	if s.Record("a").Gate == "" {
		t.Fatal(s.Record("a").Sentence())
	}
	return s
}
