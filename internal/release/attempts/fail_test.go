package attempts_test

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestOnlyAnOutageIsTriedAgainAtTheSameRevision(t *testing.T) {
	const refused = "dial tcp 10.0.0.1:443: connection refused"
	for name, c := range map[string]struct {
		result argoapi.ResourceResult
		syncs  int
	}{
		"a resource that could not be applied": {argoapi.ResourceResult{Status: "SyncFailed", HookPhase: "Failed", Message: refused}, 2},
		"a hook that could not be created":     {argoapi.ResourceResult{HookType: "PreSync", Status: "SyncFailed", HookPhase: "Failed", Message: refused}, 2},
		"a hook that ran":                      {argoapi.ResourceResult{HookType: "PreSync", HookPhase: "Failed", Message: refused}, 1},
	} {
		s, app := scene.Syncing(t)
		app.Status.OperationState.Phase, app.Status.OperationState.SyncResult.Resources = "Failed", []argoapi.ResourceResult{c.result}
		s.Pass(time.Minute)
		if len(s.Operations) != c.syncs {
			t.Errorf("%s: %d syncs", name, len(s.Operations))
		}
	}
}

func TestAFailedHookOutlastsARetry(t *testing.T) {
	s, app := scene.Syncing(t)
	state := app.Status.OperationState
	state.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: argoapi.ResourceRef{Name: "migrate"}, HookType: "PreSync", HookPhase: "Failed", Message: "no such column"}}
	s.Decide()
	state.SyncResult, state.RetryCount, state.Message = nil, 1, "waiting for healthy state"
	s.Decide()
	if message := s.Record("a").Message; !strings.Contains(message, "hook migrate failed: no such column; since then: waiting for healthy state") {
		t.Error(message)
	}
}
