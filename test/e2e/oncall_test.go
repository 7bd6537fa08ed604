package e2e

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func TestArgoCDShowsWhyAnAppWaitsAndASyncByHandLeavesATrace(t *testing.T) {
	w := newWorld(t, "staging", "prod:staging")
	address, token := w.logIn()
	released := w.withGatedProd("grace: 1s")
	w.apps["staging"].fails = true
	broken := w.commit()
	w.notice()
	w.eventually("the condition", func() bool { return w.live("prod").Advice().Type == argoapi.AdviceWarning })
	w.notice()
	shown := w.tool("argocd", "app", "get", w.full("prod"), "--server", address, "--plaintext", "--auth-token", token)
	w.wantText(shown, "SyncdagWarning", "argocd/@-prod waits for argocd/@-staging", "is Degraded", "syncdag retry --app argocd/@-staging")

	w.syncByHand("prod", "{}")
	const bypass = "by admin, outside its AppGraph, while it waited for argocd/@-staging, past its gates approve"
	w.awaitEvent("Bypassed", w.expand(bypass))
	w.syncdag("history @ --app @-prod", 0, "Bypassed", broken[:7], strings.ReplaceAll(bypass, "argocd/", ""))
	w.eventually("the status to show what is deployed", func() bool {
		return strings.Contains(w.syncdag("status @", 0), released[:7]+" (synced: "+broken[:7]+")")
	})

	w.kubectl("delete appgraph @")
	w.eventually("the conditions to go", func() bool { return w.live("prod").Advice().Type+w.live("staging").Advice().Type == "" })
}

func TestTheLastWordOfAControllerThatIsDownIsNotTheTruth(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.bootstrap()
	if shown := w.syncdag("status @", 0); strings.Contains(shown, "no controller") {
		t.Error(shown)
	}
	cluster.Controller.Kill()
	t.Cleanup(func() { w.must(cluster.RestartController()) })
	commit := w.commit()
	w.syncdag("wait @ --timeout 7s --revision "+commit, 1, "no controller has been running since")
	w.syncdag("status @", 0, "no controller has been running since", "only what it last said")
	w.syncdag("why @-a", 0, "no controller has been running since")
}

func TestWaitFindsItsAppGraphByTheCommit(t *testing.T) {
	w, other := newWorld(t, "a"), newWorld(t, "a")
	w.bootstrap()
	other.bootstrap()
	w.syncdag("wait --revision "+w.commit(), 0, "@-a is released at", "is released in 1 app")

	// The other team deletes its AppGraph while the commit has yet to reach the branch.
	commit := w.commit()
	_, err := w.repo.Git("reset", "--soft", "HEAD~")
	w.must(err)
	waiting := w.begin("wait --revision " + commit)
	waiting.awaitSaying("waiting for Argo CD to see")
	other.kubectl("delete appgraph @")
	_, err = w.repo.Git("reset", "--soft", commit)
	w.must(err)
	w.notice()
	waiting.ends(0, "is released in 1 app")
}

func TestTheReviewerSeesWhatTheyApprove(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	annotated := func(note string) string {
		return `source: {repoURL: "$REPO", targetRevision: main, path: prod, kustomize: {commonAnnotations: {note: ` + note + `}}}`
	}
	w.apps["prod"].source = annotated("before")
	w.write("prod/kustomization.yaml", "resources: [deployment.yaml]")
	w.bootstrap()
	w.manage("overrides: [{apps: {names: [@-prod]}, before: [{template: approve}]}, {apps: {names: [@-staging]}, after: [{template: soak, parameters: {duration: 1s}}]}]")
	w.awaitReady("@")
	earlier := w.offer()
	w.eventually("the soak in the run", func() bool {
		return strings.Contains(w.syncdag("why @-prod", 0), w.expand("@-staging passed soak"))
	})
	w.syncdag("status @", 0, "NeedsApproval")
	w.apps["prod"].source = annotated("after")
	w.create("prod")
	newest := w.offer()
	w.beginIn(w.repo.Dir, "why @-prod").ends(0, "changed in its spec:", "source.kustomize.commonAnnotations.note: ", "commit "+earlier[:7], "commit "+newest[:7])
	w.syncdag("approve @-prod --reject --revision "+earlier, 0)
	w.syncdag("approve @-prod --revision "+earlier, 1, "cannot be approved")
	w.awaitState("prod", v1alpha1.StateRunning, "before this, "+earlier[:7]+" was rejected")
}
