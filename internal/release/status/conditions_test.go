package status_test

import (
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
)

func TestWhatTheStatusSays(t *testing.T) {
	const podGate = "before: [{workflowTemplate: own, template: check}]"
	nothing := func(*scene.Scene, *argoapi.Application) {}
	commit := func(_ *scene.Scene, app *argoapi.Application) { scene.Compare(app, "c1", argoapi.OutOfSync) }
	// then commits, and changes something once the release has begun.
	then := func(change func(*scene.Scene, *argoapi.Application)) func(*scene.Scene, *argoapi.Application) {
		return func(s *scene.Scene, app *argoapi.Application) {
			commit(s, app)
			s.Pass(time.Second)
			change(s, app)
		}
	}
	inPhase := func(phase wfv1.WorkflowPhase) func(*scene.Scene, *argoapi.Application) {
		return then(func(s *scene.Scene, _ *argoapi.Application) { s.Runs[1].Workflow.Status.Phase = phase })
	}
	for name, c := range map[string]struct {
		spec  string
		event func(*scene.Scene, *argoapi.Application)
		// want has the app's state and reason, and then the conditions that are true, but for Ordered.
		want string
	}{
		"at rest":           {"", nothing, "Released: Ready"},
		"in a sync":         {"", commit, "Running: Reconciling"},
		"a failure":         {"", then(func(_ *scene.Scene, app *argoapi.Application) { app.Status.OperationState.Phase = "Failed" }), "Failed: Stalled"},
		"a person":          {"before: [{template: approve}]", commit, "Running: Reconciling"},
		"a freeze":          {"", func(s *scene.Scene, app *argoapi.Application) { s.Freeze(); commit(s, app) }, "Waiting WindowClosed:"},
		"a suspended graph": {"suspend: true", commit, "Due:"},
		"a suspended app":   {"suspendedApps: [a]", commit, "Suspended:"},
		"a source that does not render": {"", func(_ *scene.Scene, app *argoapi.Application) {
			app.Status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "no such folder"}}
		}, "Invalid ComparisonError: Stalled"},
		"a sync, with no engine":     {"", inPhase(""), "Running: Reconciling EngineDown"},
		"a pod, with no engine":      {podGate, inPhase(""), "Running: Reconciling Stalled EngineDown"},
		"a sync, with a full engine": {"", inPhase(wfv1.WorkflowPending), "Running: Reconciling"},
		"a pod, with a full engine":  {podGate, inPhase(wfv1.WorkflowPending), "Running EngineFull: Reconciling Stalled"},
	} {
		app := scene.NewApp("a")
		s := scene.New(t, c.spec, app)
		c.event(s, app)
		s.Pass(2 * time.Minute)
		rec := s.Record("a")
		got := strings.TrimSpace(string(rec.State)+" "+rec.Reason) + ":"
		for _, condition := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled, v1alpha1.ConditionEngineDown} {
			if meta.IsStatusConditionTrue(s.Status.Conditions, condition) {
				got += " " + condition
			}
		}
		if got != c.want {
			t.Errorf("%s: got %q; %s", name, got, rec.Sentence())
		}
	}
}
