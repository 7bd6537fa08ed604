package e2e

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestAResyncThatCanChangeNothingAsksNobody(t *testing.T) {
	w := parallelWorld(t, "dev", "pinned:dev", "prod:dev")
	w.commit()
	_, err := w.repo.Git("tag", "--annotate", "--message", "first", "v1")
	w.must(err)
	w.apps["pinned"].source = `source: {repoURL: "$REPO", targetRevision: v1, path: pinned}`
	w.create()
	w.manage()
	w.awaitReleased()
	w.automate()
	w.manage("overrides: [{apps: {names: [@-pinned, @-prod]}, before: [{template: approve}]}]")
	w.awaitReady("@")

	// Argo CD shows no difference for a new hook, so nobody can have been asked about it.
	w.hook("prod", "PreSync", "100ms", false)
	commit := w.push("dev")
	w.syncdag("wait --revision "+commit+" --app @-dev --app @-prod", 0)
	w.eventually("both resyncs", func() bool { return w.syncs("pinned") == 2 && w.syncs("prod") == 2 })
	w.awaitState("pinned", v1alpha1.StateReleased, "")
	if w.exists("-n @ job/@-prod-migrate") {
		t.Error("a hook ran with no approval")
	}
}
