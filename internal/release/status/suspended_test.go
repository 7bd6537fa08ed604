package status_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/standing"
)

func TestASuspendedWorkflowIsToldWhereverItsAppsStand(t *testing.T) {
	const wayOn = "`syncdag resume g-1` lets it go on"
	s := scene.AtGate(t, "before: [{template: approve}]")
	suspend := func(suspended bool) {
		s.Runs[1].Workflow.Spec.Suspend = ptr.To(suspended)
		s.Pass(time.Second)
	}
	want := func(when string, told bool) {
		t.Helper()
		s.AppGraph.Status = s.Status
		warnings := standing.Warnings(s.AppGraph)
		if slices.ContainsFunc(warnings, func(warning string) bool { return strings.Contains(warning, wayOn) }) != told {
			t.Errorf("%s: the warnings are %q", when, warnings)
		}
	}
	want("before", false)
	suspend(true)
	want("at the gate", true)
	s.Approve("one")
	want("past the gate", true)
	if why := status.Explain(s.AppGraph, "argocd/a"); !strings.Contains(why.Remedy, wayOn) || s.Operations != nil {
		t.Errorf("with %d syncs, the remedy is %q", len(s.Operations), why.Remedy)
	}
	suspend(false)
	want("once it is resumed", false)
}
