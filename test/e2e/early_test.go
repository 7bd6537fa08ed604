package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

const extra = "configmap @-extra"

func (w *world) moveExtra(from, to string) {
	w.remove(from + "/extra.yaml")
	w.write(to+"/extra.yaml", extraConfig)
}

func (w *world) awaitOwner(name string) {
	w.Helper()
	w.eventually(name+" to own the resource", func() bool {
		return strings.Contains(w.kubectl("-n @ get --ignore-not-found "+extra+" -o jsonpath={.metadata.annotations}"), w.full(name)+":")
	})
}

func TestAResourceWaitsForTheNewAppThatItMovesTo(t *testing.T) {
	w := heldWorld(t, "a")
	w.write("a/extra.yaml", extraConfig)
	w.adoptAll(`"overrides":[{"apps":{"names":["@-root"]},"before":[{"template":"approve"}]}]`)
	kept := w.keeps(extra)
	w.apps["new"] = &app{policy: pruning}
	w.writeChild("new")
	w.moveExtra("a", "new")
	w.commit("new")
	w.notice("a")
	w.awaitState("root", v1alpha1.StateRunning, "is at its gate approve")
	time.Sleep(quiet)
	kept()
	w.syncdag("approve @-root", 0)
	w.awaitOwner("new")
	w.awaitReady("@")
	kept()
}

func TestAResourceWaitsForAnAppOutsideTheAppGraph(t *testing.T) {
	w := heldWorld(t, "a")
	w.write("a/extra.yaml", extraConfig)
	w.adoptAll()
	w.apps["theirs"] = &app{policy: pruning}
	w.commit("theirs")
	w.create("theirs")
	w.awaitAutoSynced("theirs")
	kept := w.keeps(extra)
	w.moveExtra("a", "theirs")
	w.commitFiles()
	w.notice("a")
	w.awaitOwner("theirs")
	w.awaitReady("@")
	kept()
}

func TestAnAppThatRefusesSharedResourcesTakesOneOver(t *testing.T) {
	w := heldWorld(t, "a", "b:a")
	w.write("a/extra.yaml", extraConfig)
	w.adoptAll()
	w.apps["b"].policy = "{automated: {prune: true, selfHeal: true}, syncOptions: [FailOnSharedResource=true]}"
	w.writeChild("b")
	w.push()
	w.eventually("the option", func() bool { return w.live("b").HasSyncOption(argoapi.FailOnShared) })
	kept := w.keeps(extra)
	w.moveExtra("a", "b")
	w.push()
	w.awaitOwner("b")
	w.awaitReady("@")
	kept()
}

// It changes how Argo CD tracks every app's resources.
func TestAResourceThatShowsNoDifferenceIsTakenOver(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	trackBy := func(method string) {
		w.kubectl(`patch configmap argocd-cm -p {"data":{"application.resourceTrackingMethod":` + method + `}}`)
	}
	trackBy(`"label"`)
	t.Cleanup(func() { trackBy("null") })
	w.write("a/extra.yaml", extraConfig)
	w.adoptAll()
	kept := w.keeps(extra)
	w.moveExtra("a", "b")
	w.push()
	w.eventually("b to own the resource", func() bool {
		return strings.Contains(w.kubectl("-n @ get --ignore-not-found "+extra+" -o jsonpath={.metadata.labels}"), w.full("b"))
	})
	w.awaitReady("@")
	kept()
}

func TestANamespaceStaysWhileAnotherAppDeploysToIt(t *testing.T) {
	w := heldWorld(t, "a", "b")
	w.write("a/namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: @}}")
	w.adoptAll()
	w.remove("a/namespace.yaml")
	w.push()
	const command = "annotate namespace @ argocd.argoproj.io/tracking-id-"
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "PruneStalled"), "keeps Namespace @ while", "`kubectl "+command+"`")
	w.kubectl(command)
	w.awaitReady("@")
	if phase := w.kubectl("get namespace @ -o jsonpath={.status.phase}"); phase != "Active" {
		t.Errorf("the Namespace is %s", phase)
	}
}

func (w *world) setFinalizers(object, list string) {
	w.Helper()
	w.kubectl("-n @ patch " + object + ` --type merge -p {"metadata":{"finalizers":` + list + `}}`)
}

func TestAnOperatorOutlastsTheAppThatLeavesWithIt(t *testing.T) {
	w := heldWorld(t, "a", "b:a")
	w.write("a/operator.yaml", deployment("operator", 1, &app{}))
	w.adoptAll()
	kept := w.keeps("deployment operator")
	w.setFinalizers("deployment @-b", `["example.com/operator"]`)
	w.remove("a/operator.yaml")
	w.leave("b")
	w.eventually("b to be deleted", func() bool { return w.live("b").DeletionTimestamp != nil })
	w.awaitPruning("a", "until argocd/@-b is gone")
	kept()
	w.setFinalizers("deployment @-b", "null")
	w.eventually("the operator to go", func() bool { return w.uid("deployment operator") == "" })
}

func TestALeftoverStaysThroughARejectionAndARetry(t *testing.T) {
	w := heldWorld(t, "prod", "b:prod")
	w.write("prod/extra.yaml", extraConfig)
	w.adoptAll(`"overrides":[{"apps":{"names":["@-prod","@-b"]},"before":[{"template":"approve"}]}]`)
	kept := w.keeps(extra)
	w.remove("prod/extra.yaml")
	commit := w.offer("prod", "b")
	w.rejectProd()
	w.syncdag("retry @ --detach", 0)
	w.awaitAsking(commit)
	w.syncdag("approve @-prod", 0)
	w.awaitPruning("prod", "until argocd/@-b is released")
	w.awaitState("b", v1alpha1.StateRunning, "is at its gate approve")
	kept()
	w.syncdag("approve @-b", 0)
	w.awaitReleased()
	if w.uid(extra) != "" {
		t.Error("the leftover is never pruned")
	}
}
