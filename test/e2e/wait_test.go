package e2e

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestWaitOutlastsASlowRootThatMendsItsChild(t *testing.T) {
	w := heldWorld(t, "a")
	w.adoptAll()
	w.apps["a"].source = `source: {repoURL: "$REPO", targetRevision: main, path: nowhere}`
	w.writeChild("a")
	w.syncdag("wait @ --revision "+w.commitFiles(), 1, "the release failed", "ComparisonError")

	w.apps["a"].source = ""
	w.writeChild("a")
	w.hook("root", "PreSync", "13s", false)
	w.syncdag("wait @ --revision "+w.commit("a"), 0)
	w.wantCurrentAtExit("a")

	w.hook("root", "PreSync", "100ms", false)
	w.syncdag("wait @ --revision "+w.commitFiles(), 0, "@-root showed no difference, so it was not synced and its hooks did not run", "no hook ran")
}

func TestWaitUntilApprovalEndsAtTheGateOnceAllElseIsReleased(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging", "slow", "docs:prod,slow")
	w.withGatedProd()
	w.apps["slow"].readyAfter = "5s"
	wait := "wait @ --until-approval --revision " + w.commit()
	w.syncdag(wait+" --app @-docs", 0, "waits only for a person\n  at the gate approve of @-prod: `syncdag approve @-prod --release")
	w.wantCurrentAtExit("slow")
	w.wantAt(1, "prod", "docs")
	w.syncdag(wait+" -o json", 0, `"of": "argocd/@-prod"`)
	w.syncdag("approve @-prod --reject", 0)
	w.awaitState("prod", v1alpha1.StateFailed, "rejected")
	w.syncdag(wait, 1, "the release failed")
}
