package hold

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func TestKargosPromotionIsLetThroughOrNamed(t *testing.T) {
	for name, c := range map[string]struct {
		app, spec, window, freed string
		stalls                   bool
	}{
		"no gate":                         {app: "staging", spec: "hold: {}", window: "prod root", freed: "staging"},
		"behind a gate":                   {app: "prod", spec: "hold: {}", window: all, stalls: true},
		"excepted":                        {app: "prod", spec: "hold: {}, holdExcept: [prod]", window: "root staging", freed: "prod"},
		"a window that a person has made": {app: "staging", stalls: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			// Apps that Kargo promotes often have no auto-sync.
			w.app(c.app).Spec.SyncPolicy = nil
			w.settle()
			w.app(c.app).Operation = &argoapi.Operation{InitiatedBy: argoapi.Initiator{Username: "kargo-controller", Automated: true}}
			w.edit("parents: [root], " + gatedProd + ", " + c.spec)
			if c.spec == "" {
				w.Status.Hold = nil
				w.project.Spec.SyncWindows = []argoapi.Window{argoapi.HoldWindow("argocd/g", strings.Fields(all))}
			}
			w.want("freed", names(w.settle()), c.freed)
			w.want("window", w.windows(), c.window)
			if !c.stalls {
				w.wantCondition(v1alpha1.ConditionStalled, "False")
				return
			}
			blocked := "the hold blocks a sync of argocd/" + c.app + " by kargo-controller"
			w.wantCondition(v1alpha1.ConditionStalled, "True HoldStalled", blocked, "kubectl -n argocd patch application "+c.app)
			w.wantCondition(v1alpha1.ConditionOrdered, "False AutoSyncStuck", blocked)
		})
	}
}
