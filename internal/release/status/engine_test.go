package status_test

import (
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
)

func TestOnlyAGateThatIsAPodWaitsForTheEngine(t *testing.T) {
	for spec, stalls := range map[string]bool{"": false, "before: [{workflowTemplate: own, template: check}]": true} {
		app := scene.NewApp("a")
		s := scene.New(t, spec, app)
		s.EngineIsDown = true
		scene.Compare(app, "c1", argoapi.OutOfSync)
		s.Pass(30 * time.Second)
		holds := func(condition string) bool { return meta.IsStatusConditionTrue(s.Status.Conditions, condition) }
		if synced := s.Operations != nil; synced == stalls || holds(v1alpha1.ConditionStalled) || holds(v1alpha1.ConditionEngineDown) {
			t.Errorf("%q, while the engine may be restarting: %d syncs, and %+v", spec, len(s.Operations), s.Status.Conditions)
		}
		s.Pass(time.Minute)
		if !holds(v1alpha1.ConditionEngineDown) || holds(v1alpha1.ConditionStalled) != stalls || slices.Contains(s.Triggers, status.OnStalled) != stalls {
			t.Errorf("%q: %+v", spec, s.Status.Conditions)
		}
	}
}
