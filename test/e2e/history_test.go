package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/store/history"
)

func TestWaitEndsWithTheReleaseOrItsRootCause(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	// An estimate needs an earlier release that took some time, and is in the history.
	w.apps["a"].readyAfter, w.apps["b"].readyAfter = "2s", "2s"
	w.bootstrap("grace: 1s")
	w.eventually("the first release to be in the history", func() bool { return len(w.history("--app @-a")) > 0 && len(w.history("--app @-b")) > 0 })
	first := w.commit()
	w.syncdag("wait @ --revision "+first[:8], 0, "✔ @-a is released at", "left, going by earlier releases", "is released in 2 apps")
	w.wantCurrentAtExit("b")

	// CI has a checkout of its own commit, and another lands before Argo CD has looked.
	own, checkout := w.commit(), t.TempDir()
	_, err := w.repo.Git("clone", "--quiet", "--depth=1", w.repo.URL, checkout)
	w.must(err)
	later := w.commit()
	w.beginIn(checkout, "wait @ --revision "+own+" --timeout 8s").ends(1, "not released within 8s", "pass --fetch")
	w.beginIn(checkout, "wait @ --revision HEAD --fetch").ends(0, "@-b is released at "+later[:7])

	w.apps["a"].fails = true
	w.syncdag("wait --app @-b --revision "+w.commit(), 1, "the release failed: @-b waits for @-a, which is Degraded", "syncdag retry")
	w.syncdag("wait @", 2, "revision")
}

func (w *world) history(flags string) []v1alpha1.Run {
	w.Helper()
	var shown struct{ Releases []v1alpha1.Run }
	w.must(json.Unmarshal([]byte(w.syncdag("history @ -o json "+flags, 0)), &shown))
	return shown.Releases
}

func TestHistoryOutlivesWorkflowsAndTellsWhoAndWhy(t *testing.T) {
	w := parallelWorld(t, "a", "b:a", "side")
	w.apps["a"].readyAfter = "2s"
	first := w.bootstrap("grace: 1s")
	w.kubectl(`patch appgraph @ --type merge --patch {"spec":{"runHistory":1}}`)
	w.apps["a"].fails = true
	broken := w.commit("a", "b")
	w.notice()
	w.awaitState("a", v1alpha1.StateFailed, "")
	w.awaitIdle()
	w.syncdag("run @ --app @-b --ignore-dependencies --reason INC-42", 0)
	w.eventually("old Workflows to be pruned", func() bool { return len(w.history("--app @-b")) >= 3 && len(w.runs()) == 1 })

	releases := w.history("")
	// An app that Argo CD compares sooner than the others may get a run of its own.
	ofChain := slices.IndexFunc(releases, func(run v1alpha1.Run) bool { return slices.Contains(run.CriticalPath, "argocd/"+w.full("a")) })
	if began := releases[max(ofChain, 0)]; began.Outcome != v1alpha1.OutcomeReleased || !slices.Equal(began.CriticalPath, []string{"argocd/" + w.full("a"), "argocd/" + w.full("b")}) ||
		!slices.ContainsFunc(began.Apps, func(app v1alpha1.AppRun) bool { return app.Seconds >= 2 && app.Revisions[0] == first }) {
		t.Errorf("the first release is %+v", began)
	}
	w.syncdag("history @", 0, broken[:7], "Failed", "is Degraded", "past its dependencies: INC-42", "asked for by ", history.Claimed)
	w.syncdag("history @ -o timeline --since 1h", 0, "* @-a", "█")
	if only := w.syncdag("history --app @-side", 0, "@-side"); strings.Contains(only, "INC-42") || len(w.history("--since 2999-01-01")) > 0 {
		t.Errorf("a filter lets too much through:\n%s", only)
	}
	w.syncdag("history @ --since yesterday", 2, "write a duration")

	w.wantText(w.kubectl("get releases.syncdag.io -l "+v1alpha1.LabelGraph+"=@"), "@-1 ", "Released", "@-2 ")

	w.kubectl("delete appgraph @")
	w.manage("suspend: true")
	if again := w.history(""); len(again) < len(releases) {
		t.Errorf("an AppGraph that is made anew has %d of its %d runs", len(again), len(releases))
	}
}
