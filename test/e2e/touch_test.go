package e2e

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// A missing touch only slows a run down, and logs nothing, so no other test would fail.

func TestControllerTouchesARunWhenItsPodEnds(t *testing.T) {
	long(t)
	// Not in parallel: a busy engine would have its run touched for stalling.
	w := newWorld(t, "a")
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [{name: check, container: {image: any, command: ["true"]}}]}}`)
	w.bootstrap("after: [{workflowTemplate: @, template: check}]")
	w.wantTouched(w.runs()[0].Name)
}

func TestRunTouchesItsWorkflowWithoutTheController(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.stopController()
	w.start()
	w.run("--steps pod", 0)
	w.wantTouched(w.kubectl("-n syncdag get workflows -o jsonpath={.items[?(.metadata.generateName=='" + w.id + "-')].metadata.name}"))
}

func (w *world) wantTouched(workflow string) {
	w.Helper()
	if w.workflow(workflow).Annotations[v1alpha1.AnnotationTouched] == "" {
		w.Errorf("Workflow %s was never touched", workflow)
	}
}
