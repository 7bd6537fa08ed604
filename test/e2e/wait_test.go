package e2e

import "testing"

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
