package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

const approveBefore = `"before":[{"template":"approve"}]`

func TestRingsPassOverALostClusterAndCatchItUp(t *testing.T) {
	t.Parallel()
	f := newFleet(t, []string{"a", "b:a"}, "c1:canary", "c2:prod", "c3:prod", "c4:prod", "c5:prod")
	f.adoptFleet(ring("canary", `"after":[{"template":"soak","parameters":{"duration":"2s"}}]`) + "," + ring("empty") + "," + ring("prod", approveBefore, `"maxUpdate":"50%","maxFailures":1`))
	f.clusters["c2"].Refuse()
	commit := f.ship()
	f.awaitRing("prod", "is at its gate approve")
	f.wantAt(1, f.on("c3", "c4", "c5")...)
	f.syncdag("why @-b-c3", 0, "waits for ring:prod", "syncdag approve ring:prod")
	f.approveRing("prod", "@-a: 4 of 4 clusters", "differs: Deployment @-b-c2")
	f.syncdag("wait @ --revision "+commit, 0, "ring:prod is released")
	f.wantBefore(2, f.on("c1"), f.on("c3", "c4", "c5"))
	if most := f.mostAtOnce(2, "c3", "c4", "c5"); most != 2 {
		t.Errorf("%d clusters were updated at once, want 2", most)
	}
	f.wantText(f.awaitCondition("@", v1alpha1.ConditionReady, "PassedOver"), "@-c2 (unreachable)")
	f.syncdag("status @", 0, "3 released, 1 unreachable", "3/4 "+commit[:7], commit[:7]+" on @-c3, @-c4, @-c5; ", "which cannot be reached")
	f.awaitEvent("ClusterUnreachable", "cluster @-c2 of ring:prod")

	// It gets what its ring has been given, and not what waits at the gate.
	f.ship()
	f.awaitRing("prod", "is at its gate approve")
	f.must(f.clusters["c2"].Restore())
	f.awaitAt(2, "c2")
	f.wantBefore(2, []string{"a-c2"}, []string{"b-c2"})
	f.wantAt(2, f.on("c3", "c4", "c5")...)
	f.syncdag("history @ --ring prod", 0, "ring:prod", "@-b-c3")
}

func TestANewClusterStartsAtItsRingsReleaseAndASetsSpecGoesRingByRing(t *testing.T) {
	long(t)
	t.Parallel()
	f := newFleet(t, []string{"a", "b:a"}, "c1:prod", "c2:canary")
	f.adoptFleet(ring("canary", approveBefore) + "," + ring("prod", approveBefore))
	f.ship()
	f.awaitRing("canary", "is at its gate approve")
	f.addCluster(cluster, "c3:prod")
	f.awaitAt(1, "c3")
	f.wantBefore(1, []string{"a-c3"}, []string{"b-c3"})
	for _, name := range []string{"canary", "prod"} {
		f.awaitRing(name, "is at its gate approve")
		f.approveRing(name)
	}
	f.awaitAt(2)
	f.awaitReady("@")

	note := func(name string) string {
		return f.kubectl("-n @-" + name + " get deployment @-a-" + name + " -o jsonpath={.metadata.annotations.note}")
	}
	f.notes["a"] = "second"
	f.applySets(heldPolicy, "")
	f.awaitRing("canary", "is at its gate approve")
	f.approveRing("canary", "note: first → second")
	f.awaitRing("prod", "is at its gate approve")
	if got := note("c1") + " " + note("c2") + " " + note("c3"); got != "first second first" {
		t.Errorf("the clusters have the notes %s", got)
	}
	f.approveRing("prod")
	f.eventually("the spec to reach prod", func() bool { return note("c1") == "second" && note("c3") == "second" })
}

func TestAClusterThatHangsStallsItsRingUntilItIsSkipped(t *testing.T) {
	long(t)
	t.Parallel()
	f := newFleet(t, []string{"a"}, "c1:canary", "c2:canary", "c3:prod")
	f.adoptFleet(ring("canary") + "," + ring("prod"))
	f.must(f.clusters["c2"].Hang())
	f.ship()
	stalled := f.awaitCondition("@", v1alpha1.ConditionStalled, "BeyondBudget")
	f.wantAt(1, "a-c3")
	f.syncdag(namedCommand.FindStringSubmatch(stalled)[1], 0)
	f.awaitAt(2, "c1", "c3")
	f.must(f.clusters["c2"].Restore())
	f.awaitAt(2)
}

// It adds an API server to the stack.
func TestARingOnAnAPIServerOfItsOwnCatchesUpAfterAnOutage(t *testing.T) {
	long(t)
	second, err := cluster.StartAPIServer()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { second.APIServer.Kill(); second.Etcd.Kill() })
	f := newFleet(t, []string{"a", "b:a"}, "c1:canary", "c2:prod")
	f.addCluster(second, "far:prod")
	delete(f.clusters, "far")
	there := second.Observe(t.Context(), nil)
	awaitFar := func(release int) {
		f.eventually(fmt.Sprint("release ", release, " on the second API server"), func() bool {
			last := there.Last(f.full("b-far"))
			return last.Release == release && last.Ready.Order != 0
		})
	}
	f.adoptFleet(ring("canary") + "," + ring("prod", `"maxFailures":1`))
	awaitFar(1)
	second.APIServer.Kill()
	f.ship()
	f.awaitAt(2)
	f.wantText(f.awaitCondition("@", v1alpha1.ConditionReady, "PassedOver"), "@-far (unreachable)")
	f.must(errors.Join(second.APIServer.Start(), second.AwaitAPIServer()))
	awaitFar(2)
	if there.Last(f.full("a-far")).Ready.Order > there.Last(f.full("b-far")).Changed.Order {
		t.Error("it caught up out of order")
	}
	f.awaitReady("@")
	f.kubectl("delete secret cluster-@-far")
}

func TestABadReleaseIsUndoneInTheCanaryAndGoesNoFurther(t *testing.T) {
	t.Parallel()
	f := newFleet(t, []string{"a", "b:a"}, "c1:canary", "c2:prod")
	f.adoptFleet(ring("canary")+","+ring("prod"), `"onFailure":"RollBackRing","grace":"2s"`)
	f.write("b/extra-workload.yaml", deployment("added", 1, &app{fails: true}))
	f.write("b/extra-data.yaml", extraConfig)
	bad := f.ship()
	f.awaitState("a-c1", v1alpha1.StateSuspended, "differs from git")
	f.wantAt(1, f.on()...)
	f.wantBefore(1, []string{"b-c1"}, []string{"a-c1"})
	if left := f.kubectl("-n @-c1 get deployments,configmaps -o name"); strings.Contains(left, "added") || !strings.Contains(left, "extra") {
		t.Errorf("want the Deployment pruned and the ConfigMap kept, and got:\n%s", left)
	}
	f.wantText(f.awaitCondition("@", v1alpha1.ConditionStalled, "RolledBack"), "syncdag resume @ --app")

	f.write("README.md", "words")
	f.commitFiles()
	f.notice(f.on()...)
	time.Sleep(quiet)
	f.wantAt(1, f.on()...)

	_, err := f.repo.Git("revert", "--no-edit", bad)
	f.must(err)
	f.notice(f.on()...)
	f.awaitReady("@")
	if rollouts := f.observer.Rollouts(f.full("a-c2")); len(rollouts) != 1 || f.exists("-n @-c1 configmap @-extra-c1") {
		t.Errorf("prod has had %v, or the reverted ConfigMap is left", rollouts)
	}
}

func TestRollbackRestoresValuesAndStopsAtABarrier(t *testing.T) {
	w := heldWorld(t, "operator", "schema:operator", "api:schema", "web:api")
	annotated := func(note string) string {
		return `source: {repoURL: "$REPO", targetRevision: main, path: web, kustomize: {commonAnnotations: {note: ` + note + `}}}`
	}
	w.write("web/kustomization.yaml", "resources: [deployment.yaml]")
	w.apps["web"].source = annotated("first")
	w.adoptAll(`"overrides":[{"apps":{"names":["@-schema"]},"barrier":true}]`)
	w.syncdag("rollback @", 1, "no app has anything to return to")
	w.apps["web"].source = annotated("second")
	w.writeChild("web")
	w.push("operator", "schema", "api", "web")
	w.awaitReleased()

	w.syncdag("rollback @ --dry-run", 0, "@-web: ", "with the sources and values of the time", "@-schema is a barrier", "@-operator comes before the barrier")
	w.wantAt(2, "api", "web")
	w.syncdag("rollback @ --reason INC-7", 0, "✔ @-api was rolled back", "INC-7")
	w.wantAt(1, "api", "web")
	w.wantAt(2, "operator", "schema")
	if w.observer.Last(w.full("web")).Ready.Order > w.observer.Last(w.full("api")).Changed.Order {
		t.Error("api was rolled back before its dependent")
	}
	w.wantText(w.kubectl("-n @ get deployment @-web -o jsonpath={.metadata.annotations.note}"), "first")
	w.syncdag("rollback @", 1, "is rolled back already")

	w.push("api", "web")
	time.Sleep(quiet)
	w.wantAt(1, "api", "web")
	w.syncdag("resume @ --app @-api,@-web", 0)
	w.awaitReleased()
}

// Argo CD is told to ignore its thousand apps.
func TestTheRecordsOfALargeFleetAreOnPages(t *testing.T) {
	long(t)
	w := newWorld(t)
	t.Cleanup(func() {
		w.kubectl("delete appgraph @")
		w.must(cluster.Client.DeleteAllOf(context.Background(), &argoapi.Application{}, client.InNamespace("argocd"), client.MatchingLabels{"world": w.id}))
	})
	w.createAll(1002, func(i int) string {
		return fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: "@-addon%d-c%d", namespace: argocd, labels: {world: "@"}, annotations: {%s: "true"}},
  spec: {project: "@", source: {repoURL: "$REPO", path: a}, destination: {name: c%[2]d}}}`, i%2, i/2, v1alpha1.AnnotationSkipReconcile)
	})
	w.manage("suspend: true", "rings: [{name: all, apps: {selector: {}}}]")
	w.eventually("the status", func() bool { return w.appGraph("@").Status.Released == "0/1002" })
	if status := w.appGraph("@").Status; status.Apps != nil || status.Pages == nil {
		t.Errorf("the status has %d records, and the pages %v", len(status.Apps), status.Pages)
	}
	if shown := w.syncdag("status @", 0, "@-addon1", "0/501"); strings.Count(shown, "\n") > 24 {
		t.Errorf("the status does not fit a screen:\n%s", shown)
	}
	w.syncdag("why @-addon1-c500", 0, "is never refreshed")
}
