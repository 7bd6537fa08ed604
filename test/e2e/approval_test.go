package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// withGatedProd releases the world, and then puts an approval before its app prod.
func (w *world) withGatedProd(spec ...string) (released string) {
	w.Helper()
	released = w.bootstrap(spec...)
	w.manage(append(spec, "overrides: [{apps: {names: [@-prod]}, before: [{template: approve}]}]")...)
	w.awaitReady("@")
	return released
}

// offer commits, and waits until the gate of prod asks about that.
func (w *world) offer(names ...string) string {
	w.Helper()
	commit := w.commit(names...)
	w.notice()
	w.awaitAsking(commit)
	return commit
}

func (w *world) awaitAsking(commit string) {
	w.Helper()
	w.eventually("the gate to ask about "+commit, func() bool {
		record := w.record("prod")
		return record.AwaitsApproval() && record.Gate != "" && slices.Equal(record.Approval.AskedFor, []string{commit})
	})
}

func TestApprovalIsForOneRevisionWithItsSpec(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	annotated := func(note string) string {
		return `source: {repoURL: "$REPO", targetRevision: main, path: prod, kustomize: {commonAnnotations: {note: ` + note + `}}}`
	}
	w.apps["prod"].source = annotated("reviewed")
	w.write("prod/kustomization.yaml", "resources: [deployment.yaml, kept.yaml]")
	w.write("prod/kept.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}")
	released := w.withGatedProd("prune: true")

	reviewed := w.offer()
	shown := []string{"to approve " + reviewed[:7] + "; released " + released[:7], "differs: Deployment @-prod"}
	w.syncdag("status @", 0, append(shown, "to approve it: syncdag approve @-prod --release ")...)
	w.syncdag("why @-prod", 0, append(shown, "`syncdag approve @-prod --release ")...)
	w.syncdag("approve @-prod --dry-run", 0, shown...)
	w.wantText(w.kubectl("get appgraph @"), "waits for a person to approve argocd/@-prod at "+reviewed[:7])

	w.apps["prod"].source = annotated("unreviewed")
	w.write("prod/kustomization.yaml", "resources: [deployment.yaml]")
	newest := w.commit()
	w.notice()
	w.awaitAsking(newest)
	w.create("prod")
	w.eventually("the new spec to reach the gate", func() bool { return len(w.record("prod").Approval.Offers) == 3 })
	w.syncdag("approve @-prod --revision "+released[:7], 1, "cannot be approved at", reviewed[:7]+" (release ", newest[:7]+" (release ")
	w.syncdag("approve @-prod --revision "+reviewed[:7]+" --reason CHG-7", 0, "lists differences only for the newest revision", "approved by")
	w.syncdag("wait @ --app @-prod --revision "+reviewed, 0)
	w.awaitAsking(newest)
	w.wantAt(2, "prod")
	w.wantAt(3, "staging")
	if note := w.kubectl("-n @ get deployment @-prod -o jsonpath={.metadata.annotations.note}"); note != "reviewed" || !w.exists("-n @ configmap/kept") {
		t.Errorf("prod has the spec %q, or was pruned for a commit that nobody has approved", note)
	}

	w.approveAtGate("prod", "--reject --reason risky")
	w.awaitState("prod", v1alpha1.StateFailed, "rejected by")
	w.offer()
	w.syncdag("approve @-prod", 2, "name the one that you mean")
	w.approveAtGate("prod", "", "before this, "+newest[:7]+" was rejected by", "risky", "no longer in git: ConfigMap kept")
	w.awaitReleased()
	w.wantOrder()
	w.eventually("the history", func() bool { return strings.Contains(w.syncdag("history @ --app @-prod", 0), "CHG-7") })
}

func TestNothingIsOfferedAfterADependencyIsRolledBack(t *testing.T) {
	long(t)
	w := parallelWorld(t, "staging", "prod:staging")
	released := w.withGatedProd()
	earlier := w.offer()
	w.offer()
	w.syncdag("run @ --app @-staging --revision "+released, 0)
	w.awaitState("staging", v1alpha1.StateSuspended, "rolled back")
	w.awaitState("prod", v1alpha1.StateWaiting, "waits for argocd/@-staging")
	w.awaitIdle()
	w.syncdag("approve @-prod", 1, "is not waiting for approval", "waits for argocd/@-staging")
	w.syncdag("approve @-prod --revision "+earlier, 1, "These can be: none")
	time.Sleep(quiet)
	w.wantAt(1, "prod")
}

func TestOnlyASyncAsksForApproval(t *testing.T) {
	w := parallelWorld(t, "a", "prod:a")
	w.hook("prod", "PreSync", "100ms", false)
	w.withGatedProd("resync: Never")
	commit := w.commit("a")
	w.syncdag("wait @ --revision "+commit, 0, "is released in 2 apps")
	w.wantSyncs(1, "prod")
	w.manage("overrides: [{apps: {names: [@-prod]}, before: [{template: approve}]}]")
	w.offer("a")
	w.syncdag("approve @-prod --dry-run", 0, "no resource differs, but a sync runs the app's hooks")
	w.wantSyncs(1, "prod")
}

func TestDeletedResourceComesBackAtTheReleasedRevisionWhileAnotherWaits(t *testing.T) {
	w := parallelWorld(t, "prod")
	w.write("prod/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	w.withGatedProd()
	w.automate()
	commit := w.offer()
	deleted := []string{"configmap/settings"}
	// From 3.4 on, nothing in an app's status tells that a resource which differs anyway is missing, so that takes minutes.
	if !cluster.ArgoCDIsAtLeast("3.4") {
		deleted = append(deleted, "deployment/@-prod")
	}
	for _, resource := range deleted {
		w.kubectl("-n @ delete " + resource)
		w.eventually(resource+" to come back", func() bool { return w.exists("-n @ " + resource) })
		w.eventually("the app to be compared again", func() bool {
			changed, _ := w.live("prod").Differing()
			return len(changed) == 1 && w.live("prod").Status.Health.Status == "Healthy" && !w.record("prod").InFlight
		})
	}
	w.wantAt(1, "prod")
	w.awaitAsking(commit)
	w.syncdag("approve @-prod", 0)
	w.awaitReleased()
}
