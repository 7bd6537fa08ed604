package cli

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestRunTakesTheQuickestStepsThatFit(t *testing.T) {
	withAccount := v1alpha1.AppGraphSpec{Workflow: v1alpha1.WorkflowOptions{ServiceAccount: "release"}}
	for name, test := range map[string]struct {
		spec   v1alpha1.AppGraphSpec
		detach bool
		want   v1alpha1.Steps
	}{
		"nothing is said":         {want: v1alpha1.StepsLocal},
		"detached":                {detach: true, want: v1alpha1.StepsRunner},
		"an account":              {spec: withAccount, want: v1alpha1.StepsPod},
		"an account and detached": {spec: withAccount, detach: true, want: v1alpha1.StepsPod},
	} {
		if got := defaultSteps(test.spec, test.detach); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestGenerateSaysOnceWhatPodStepsCostUnlessStepsAreChosen(t *testing.T) {
	for flags, want := range map[string]int{"": 1, "--trigger binding": 1, "--steps pod": 0, "--steps runner": 0} {
		code, stdout, stderr := syncdag(t, "", strings.Fields("syncdag generate "+flags+kyverno)...)
		if got := strings.Count(stderr, podStepsNote); code != 0 || got != want || strings.Contains(stdout, "note:") {
			t.Errorf("with %q: exit %d, and the note %d times in:\n%s", flags, code, got, stderr)
		}
	}
}
