package e2e

import (
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
)

func TestNoOtherRunSyncsTheAppsOfASuspendedAppGraph(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("apps/a.yaml", w.manifest("a"))
	w.bootstrap()
	const refusal = "a suspension of AppGraph @"
	w.syncdag("suspend @", 0)
	w.commit()
	w.beginIn(w.repo.Dir, "run ./apps --steps local").ends(2, refusal)
	w.beginIn(w.repo.Dir, "run ./apps --dry-run").ends(0, refusal)
	var workflows []string
	for _, steps := range []string{"pod", "runner", "controller"} {
		workflows = append(workflows, w.submit(w.syncdag("generate "+w.repo.Dir+"/apps --steps "+steps, 0)))
	}
	for _, workflow := range workflows {
		w.wantText(w.awaitWorkflow(workflow, wfv1.WorkflowFailed), refusal)
	}
	w.wantAt(1, "a")
	w.beginIn(w.repo.Dir, "run ./apps --steps local --ignore-gates").ends(0)
	w.awaitCurrent()
}

func TestAStepHeedsTheSuspensionAtItsSyncAndNotAtItsPlan(t *testing.T) {
	w := parallelWorld(t, "a")
	w.bootstrap()
	w.editGraph(`"trigger":"Manual"`)
	w.awaitReady("@")
	w.commit()
	w.syncdag(planA, 0)
	w.syncdag("suspend @", 0)
	w.syncdag(syncA+"--plan @", 1, "a suspension of AppGraph @")
	w.wantAt(1, "a")
	w.syncdag("resume @", 0)
	w.syncdag(syncA+"--plan @", 0)
	w.awaitCurrent()
}
