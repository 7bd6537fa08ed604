package e2e

// The way out of a gate is through it: no rename, label or removal takes an app round one.

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func gateAfter(name string) string {
	return `"overrides":[{"apps":{"names":["@-` + name + `"]},"after":[{"template":"approve"}]}]`
}

// rejectAfter rejects a new commit of all apps at the gate after one.
func (w *world) rejectAfter(name string) {
	w.Helper()
	w.editGraph(gateAfter(name))
	w.awaitReady("@")
	w.commit()
	w.notice()
	w.awaitCurrent(name)
	w.approveAtGate(name, "--reject --reason risky")
	w.awaitState(name, v1alpha1.StateFailed, "rejected by")
}

func TestARenameAfterARejectionLetsNothingPast(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	w.adoptAll()
	w.rejectAfter("staging")
	w.rename("staging", "preview")
	w.apps["prod"].after = []string{"preview"}
	w.writeChild("prod")
	w.push()
	w.eventually("the new app to have the gate", func() bool { record := w.record("preview"); return record.AwaitsApproval() })
	w.wantKeptOut("prod")
	w.approveAtGate("preview", "", "will no longer have the gate approve")
	w.awaitCurrent("prod")
}

func (w *world) writeSetOfProd(name string) {
	w.write("root/set.yaml", `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @, namespace: argocd, labels: {world: @}}
spec:
  generators: [{list: {elements: [{app: `+name+`}]}}]
  syncPolicy: {preserveResourcesOnDeletion: true}
  template:
    metadata: {name: "@-{{app}}", labels: {world: @}}
    spec:
      project: @
      source: {repoURL: "$REPO", targetRevision: main, path: prod}
      destination: {server: "https://kubernetes.default.svc", namespace: @}
      syncPolicy: `+pruning)
}

func TestAnAppThatIsRenamedInItsSetIsStillGated(t *testing.T) {
	w := parallelWorld(t)
	w.apps["prod"] = &app{}
	w.writeSetOfProd("prod")
	w.commit("prod")
	w.adoptAll()
	w.awaitCurrent("prod")
	w.awaitState("prod", v1alpha1.StateReleased, "")
	w.editGraph(gateBeforeProd)
	waiting := w.commit("prod")
	w.notice("root", "prod")
	w.awaitAsking(waiting)

	w.writeSetOfProd("live")
	w.push()
	w.awaitState("live", v1alpha1.StateRunning, "it takes the place of argocd/@-prod")
	time.Sleep(quiet)
	w.wantAt(1, "prod")
	w.approveAtGate("live", "")
	w.awaitCurrent("prod")
}

func TestAGateInGitBindsTheCommitThatAddsIt(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	w.autoSyncedShop(pruning)
	exported := w.syncdag("init -l world=@ --name @ --export", 0)
	w.write("root/graph.yaml", exported)
	w.push()
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "NotHeld")
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@")

	w.write("root/graph.yaml", strings.Replace(exported, "spec:\n", "spec:\n  overrides: [{apps: {names: [\"@-prod\"]}, before: [{template: approve}]}]\n", 1))
	gated := w.commit("prod")
	// Argo CD has yet to show the commit for the root.
	w.notice("prod")
	w.awaitAsking(gated)
	w.wantKeptOut("prod")
	w.approveAndAwait(gated)
}

func TestAGatedAppThatIsDroppedIsDeletedOnlyOnceApproved(t *testing.T) {
	w := parallelWorld(t, "prod")
	w.adoptAll(gateBeforeProd)
	w.remove("root/prod.yaml")
	w.forget("prod")
	w.push()
	w.approveAtGate("prod", "--reject --reason needed", "this deletes")
	w.awaitState("prod", v1alpha1.StateFailed, "is not deleted")
	time.Sleep(quiet)
	w.kubectl("-n @ get deployment @-prod")

	retry := w.begin("retry @")
	w.approveAtGate("prod", "", "this deletes")
	w.eventually("the app and its workload to be gone", func() bool { return !w.exists("application @-prod") && !w.exists("-n @ deployment @-prod") })
	retry.ends(0)
	w.awaitReady("@")
}

func TestADependencyCountsAsItsOwnAppGraphJudgesIt(t *testing.T) {
	w := parallelWorld(t, "api", "billing:api")
	w.adoptAll(`"exclude":[{"names":["@-billing"]}]`)
	w.apply(`{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @-billing, namespace: argocd, labels: {world: @}},
  spec: {selector: {matchLabels: {world: @}}, exclude: [{names: [@-root, @-api]}], hold: {}}}`)
	w.awaitCondition("@-billing", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@-billing")
	w.rejectAfter("api")
	w.wantKeptOut("billing")
	w.syncdag("why @-billing", 0, "waits for", "@-api")

	w.push("api")
	w.awaitCurrent("api")
	w.approveAtGate("api", "")
	w.awaitCurrent("billing")
}

func TestACanaryThatIsRemovedAfterARollbackStillBarsProd(t *testing.T) {
	t.Parallel()
	f := newFleet(t, []string{"a"}, "c1:canary", "c2:prod")
	f.adoptFleet(ring("canary")+","+ring("prod"), `"onFailure":"RollBackRing","grace":"2s"`)
	f.write("a/extra-workload.yaml", deployment("added", 1, &app{fails: true}))
	f.ship()
	f.awaitState("a-c1", v1alpha1.StateSuspended, "differs from git")
	f.kubectl("delete secret cluster-@-c1")
	f.awaitState("a-c2", v1alpha1.StateWaiting, "argocd/@-a-c1 has left its place while it was rolled back")
	f.wantKeptOut("a-c2")
}

func TestACanaryThatIsRelabelledInItsSoakPassesNothing(t *testing.T) {
	t.Parallel()
	f := newFleet(t, []string{"a"}, "c1:canary", "c2:prod")
	f.adoptFleet(ring("canary") + "," + ring("prod"))
	f.editGraph(`"rings":[` + ring("canary", `"after":[{"template":"soak","parameters":{"duration":"10m"}}]`) + "," + ring("prod") + `]`)
	f.ship()
	f.awaitAt(2, "c1")
	f.awaitRing("canary", "soak")
	f.kubectl("label secret cluster-@-c1 --overwrite ring=prod")
	stalled := f.awaitCondition("@", v1alpha1.ConditionStalled, "Barred")
	f.wantText(stalled, "ring:canary has lost its last cluster")
	f.wantAt(1, "a-c2")
	f.syncdag(namedCommand.FindStringSubmatch(stalled)[1], 0, "What it had kept out goes on", "@-a-c2")
	f.awaitAt(2)
}

func TestInAFreezeAReleaseIsApprovedAndOnlyAHotfixShips(t *testing.T) {
	w := parallelWorld(t, "web", "prod")
	w.adoptAll(gateBeforeProd)
	patchWindows := func(operations string) {
		w.tool("kubectl", "patch", "appproject", w.id, "--type", "json", "-p", w.expand("["+operations+"]"))
	}
	patchWindows(`{"op":"add","path":"/spec/syncWindows/0","value":{"kind":"deny","schedule":"* * * * *","duration":"3h","manualSync":true,"applications":["@-web","@-prod"]}}`)
	w.offer("web", "prod")
	w.approveAtGate("prod", "")
	w.wantKeptOut("web", "prod")

	w.syncdag("run @ --app @-web --ignore-dependencies --ignore-window --reason INC-1", 0)
	w.awaitCurrent("web")
	w.wantAt(1, "prod")
	w.eventually("the history to tell of the window", func() bool {
		return strings.Contains(w.syncdag("history @ --app @-web", 0), "and its sync window")
	})

	patchWindows(`{"op":"test","path":"/spec/syncWindows/0/duration","value":"3h"},{"op":"remove","path":"/spec/syncWindows/0"}`)
	w.awaitReleased()
}

func TestARenamedChildWithNewResourceNamesRunsUntilItsGateHasPassed(t *testing.T) {
	w, _ := gatedShop(t)
	w.rename("prod", "live")
	// As a chart does, whose resources are named after its Application.
	w.write("prod/deployment.yaml", deployment(w.full("live"), 2, w.apps["live"]))
	w.commitFiles()
	w.notice()
	w.awaitState("live", v1alpha1.StateRunning, "it takes the place of argocd/@-prod")
	w.awaitPruning("root", "keeps Application @-prod until argocd/@-live has taken it over")
	w.wantKeptOut("prod")
	w.kubectl("-n @ get deployment @-prod")

	w.approveAtGate("live", "")
	w.eventually("the old app and its Deployment to be gone", func() bool { return !w.exists("application @-prod") && !w.exists("-n @ deployment @-prod") })
	w.awaitReady("@")
	w.kubectl("-n @ get deployment @-live")
}

func TestARenamedChildIsHealedWhileItsSuccessorWaits(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	w.write("prod/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: released}}")
	w.adoptShop(pruning)
	w.rename("prod", "live")
	w.push()
	w.awaitState("live", v1alpha1.StateRunning, "it takes the place of argocd/@-prod")
	if message := w.record("live").Message; strings.Contains(message, "no self-heal") {
		t.Error("live", message)
	}

	w.kubectl(`-n @ patch configmap settings -p {"data":{"mode":"edited"}}`)
	w.eventually("the edit to be undone", func() bool { return w.kubectl("-n @ get configmap settings -o jsonpath={.data.mode}") == "released" })
	w.wantKeptOut("prod")

	w.approveAtGate("live", "")
	w.eventually("the old app to be gone", func() bool { return !w.exists("application @-prod") })
	w.awaitCurrent("prod")
	w.awaitReady("@")
	w.kubectl("-n @ get configmap settings")
}

func TestADependentThatKeepsTheOldNameWaitsForTheSuccessor(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	w.adoptAll()
	w.rename("staging", "preview")
	w.push()
	w.awaitState("preview", v1alpha1.StateReleased, "")
	w.awaitPruning("root", "for argocd/@-prod, which still depends on it")

	w.editGraph(gateAfter("preview"))
	w.push("staging", "prod")
	w.eventually("the new app to be at its gate", func() bool { record := w.record("preview"); return record.AwaitsApproval() })
	w.wantKeptOut("prod")
	w.approveAtGate("preview", "")
	w.awaitCurrent("prod")
}

func TestARejectedChangeThatMovesToAnUngatedAppStillAsks(t *testing.T) {
	w, _ := gatedShop(t)
	w.rejectProd()
	w.write("staging/prod.yaml", deployment(w.full("prod"), w.release, w.apps["prod"]))
	w.remove("prod/deployment.yaml")
	w.write("prod/extra.yaml", extraConfig)
	w.commitFiles()
	// Argo CD has yet to show that prod has let go of it.
	w.notice("staging")
	w.awaitState("staging", v1alpha1.StateRunning, "it takes resources from argocd/@-prod")
	w.wantKeptOut("prod")
	w.approveAtGate("staging", "")
	w.awaitCurrent("prod")
}
