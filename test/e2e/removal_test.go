package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func (w *world) exists(object string) bool {
	w.Helper()
	return w.kubectl("get --ignore-not-found -o name "+object) != ""
}

func (w *world) awaitPruning(name, message string) {
	w.Helper()
	w.eventually(name+" to say "+message, func() bool { return strings.Contains(w.record(name).Pruning, w.expand(message)) })
}

// underRoot releases the world's apps as the children of a root that prunes.
func (w *world) underRoot() {
	w.Helper()
	for _, name := range w.names {
		w.write("root/"+name+".yaml", strings.Replace(w.manifest(name), "labels:", "finalizers: [resources-finalizer.argocd.argoproj.io], labels:", 1))
	}
	w.apps["root"], w.names = &app{}, append(w.names, "root")
	w.commit()
	w.create("root")
	w.manage("prune: true")
	w.awaitReleased()
}

// leave takes children out of the root in one commit, each with its own manifests.
func (w *world) leave(names ...string) {
	w.Helper()
	for _, name := range names {
		w.remove("root/" + name + ".yaml")
		w.remove(name + "/deployment.yaml")
	}
	w.commitFiles()
	w.notice()
}

func TestADependentLeavesBeforeItsOperator(t *testing.T) {
	w := parallelWorld(t, "operator", "user:operator")
	w.underRoot()
	// As the operator's finalizer would, this keeps the dependent's resource for a while.
	w.kubectl(`-n @ patch deployment @-user -p {"metadata":{"finalizers":["example.com/operator"]}}`)
	w.leave("operator", "user")
	w.eventually("the dependent to be deleted", func() bool { return w.live("user").DeletionTimestamp != nil })
	w.awaitPruning("root", "keeps Application @-operator until argocd/@-user is gone")
	time.Sleep(quiet)
	if w.live("operator").DeletionTimestamp != nil {
		t.Fatal("the operator went while its dependent had resources")
	}
	w.kubectl(`-n @ patch deployment @-user --type json -p [{"op":"replace","path":"/metadata/finalizers","value":[]}]`)
	w.eventually("the operator to be gone", func() bool { return !w.exists("application @-operator") })
	w.awaitReady("@")
	w.wantSyncs(2, "root")
}

func TestAnAppThatIsStillNeededStaysUntilAPersonInsists(t *testing.T) {
	long(t)
	w := parallelWorld(t, "database", "shop:database")
	w.underRoot()
	w.remove("root/database.yaml")
	w.commit("shop")
	w.notice()
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "PruneStalled"), "keeps Application @-database for argocd/@-shop", "pruneAnyway")
	w.awaitCurrent("shop")
	w.syncdag("run @ --dry-run", 0, "may prune: Application @-database")
	if w.live("database").DeletionTimestamp != nil {
		t.Fatal("the database was pruned")
	}
	w.manage("prune: true", "pruneAnyway: [@-database]")
	w.eventually("the database to be gone", func() bool { return !w.exists("application @-database") })
}

func TestAResourceThatMovesToADependentIsNeverAbsent(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	w.write("a/extra.yaml", extraConfig)
	w.write("a/old.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: old}}")
	w.hook("a", "PostSync", "100ms", false)
	w.bootstrap("prune: true")
	const identity = "-n @ get configmap @-extra -o jsonpath={.metadata.uid}"
	before := w.kubectl(identity)
	w.remove("a/extra.yaml")
	w.remove("a/old.yaml")
	w.write("b/extra.yaml", extraConfig)
	w.commit()
	w.notice("a")
	w.awaitReleased()
	if w.kubectl(identity) != before || w.exists("-n @ configmap old") {
		t.Error("the moved resource was made anew, or the dropped one is left")
	}
	w.wantSyncs(2)
	w.wantOrder()
}

func TestArgoCDsOwnGuardsHoldForADeferredPrune(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	for name, option := range map[string]string{"kept": "Prune=false", "asks": "Prune=confirm"} {
		w.write("a/"+name+".yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+", annotations: {argocd.argoproj.io/sync-options: "+option+"}}}")
	}
	w.bootstrap("prune: true")
	w.remove("a/kept.yaml")
	w.remove("a/asks.yaml")
	w.commitFiles()
	w.notice()
	// A confirmation is good for an operation that began no later than it says.
	confirm := func() {
		time.Sleep(time.Second)
		w.patch("a", `{"metadata":{"annotations":{"argocd.argoproj.io/deletion-approved":"`+w.live("a").LastOperation().StartedAt.UTC().Format(time.RFC3339)+`"}}}`)
	}
	// Argo CD asks even in a sync that does not prune.
	w.awaitState("a", v1alpha1.StateRunning, "waits for a person")
	confirm()
	w.awaitPruning("a", "confirmation")

	// The prune that waits holds up no dependent, and a further commit does not sync the app again for it.
	w.commit("b")
	w.notice()
	w.awaitCurrent()
	w.awaitPruning("a", "confirmation")
	w.kubectl("-n @ get configmap asks kept")
	confirm()
	w.awaitReleased()
	if w.exists("-n @ configmap asks") || !w.exists("-n @ configmap kept") {
		t.Error("want only the confirmed one pruned")
	}
	w.wantSyncs(2, "a")
}

func TestTeardownNamesAConfirmationThatItWaitsFor(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("a/asks.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: asks, annotations: {argocd.argoproj.io/sync-options: Delete=confirm}}}")
	w.start()
	w.run("--steps local", 0)
	w.syncdag("teardown --live -l world=@ --yes --timeout 3s", 1, "ConfigMap asks has Delete=confirm", "argocd app confirm-deletion argocd/@-a")
}
