package e2e

// These are about apps that are behind their branch, whose drift Argo CD's status hides.

import (
	"errors"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/test/stack"
)

func (w *world) awaitProbe(name string) {
	w.Helper()
	w.eventually("a probe of "+name, func() bool {
		probe := w.live(name).LastProbe()
		return probe != nil && probe.Succeeded()
	})
}

func TestADeploymentThatTheWaitingCommitChangesComesBack(t *testing.T) {
	long(t)
	w := parallelWorld(t, "prod")
	w.withGatedProd()
	w.automate()
	commit := w.offer()
	w.awaitProbe("prod")
	w.kubectl("-n @ delete deployment @-prod")
	// From Argo CD 3.4 on the status shows no sign of that.
	w.must(stack.Poll(6*time.Minute, func() error {
		time.Sleep(2 * time.Second)
		if !w.exists("-n @ deployment @-prod") {
			return errors.New("the Deployment has not come back")
		}
		return nil
	}))
	w.wantAt(1, "prod")
	w.wantSyncs(1, "prod")
	w.awaitAsking(commit)
}

func TestDriftBesideAnUnnoticedCommitAsksNobody(t *testing.T) {
	w := parallelWorld(t, "prod")
	w.write("prod/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	w.withGatedProd()
	w.automate()
	w.write("README.md", "words")
	commit := w.commitFiles()
	w.kubectl("-n @ delete configmap settings")
	w.notice()
	w.eventually("prod to be healed, and to pass the commit", func() bool {
		if record := w.record("prod"); record.AwaitsApproval() {
			t.Fatal("prod asks for approval")
		}
		return w.exists("-n @ configmap/settings") && argoapi.Short(w.record("prod").Revisions) == commit[:7]
	})
	w.wantSyncs(1, "prod")
}

func TestASoakDoesNotPassWithoutItsDeployment(t *testing.T) {
	long(t)
	w := parallelWorld(t, "staging", "prod:staging")
	// With no self-heal, it stays gone.
	w.apps["staging"].policy = "{automated: {}}"
	w.write("staging/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}")
	w.bootstrap("overrides: [{apps: {names: [@-staging]}, after: [{template: soak, parameters: {duration: 15s}}]}]")
	w.automate()
	if !w.live("staging").IsSafeToProbe() {
		t.Skip("this Argo CD's dry run can recreate a resource")
	}
	w.commit()
	w.notice()
	w.eventually("the soak", func() bool { return w.record("staging").Gate == "soak" })
	w.write("README.md", "words")
	w.commitFiles()
	w.notice()
	w.kubectl("-n @ delete deployment @-staging")
	if cluster.ArgoCDIsAtLeast("3.4") {
		w.awaitState("staging", v1alpha1.StateRunning, "lacks Deployment")
	} else {
		w.awaitState("staging", v1alpha1.StateRunning, "is Missing")
	}
	w.wantAt(1, "prod")
}

func TestAFieldThatAlwaysDiffersHoldsNoLaterWave(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].policy = "{syncOptions: [Validate=false]}"
	w.write("a/odd.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: odd}, "+droppedField+"}")
	w.bootstrap()
	for _, changed := range []string{"b", "a"} {
		w.commit(changed)
		w.notice()
		w.awaitCurrent(changed)
		w.awaitReleased()
	}
	w.write("a/worse.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: worse}, "+droppedField+"}")
	w.commit()
	w.notice()
	w.awaitState("a", v1alpha1.StateFailed, "ConfigMap worse, even after its sync")
	w.wantOrder()
}

// Argo CD merges such an operation into the last one's state.
func TestASyncWithKubectlInheritsNothingFromAProbe(t *testing.T) {
	w := parallelWorld(t, "prod")
	w.hook("prod", "PreSync", "1s", false)
	w.withGatedProd()
	w.automate()
	for _, initiator := range []string{`"initiatedBy":{"username":"admin"},`, ""} {
		commit := w.offer()
		w.awaitProbe("prod")
		w.eventually("the probe to be disarmed", func() bool { return !w.live("prod").HasArmedProbe() })
		w.patch("prod", `{"operation":{`+initiator+`"sync":{"revision":"`+commit+`"}}}`)
		w.awaitCurrent("prod")
		w.awaitReleased()
		if last := w.live("prod").LastOperation(); last.Ours() || last.Revisions()[0] != commit {
			t.Errorf("the last operation reads as %+v", last)
		}
	}
}

func TestKubeletShowsTheLossOfADeploymentThatTheWaitingCommitChanges(t *testing.T) {
	long(t)
	needKubelet(t)
	w := parallelWorld(t, "prod")
	w.withGatedProd()
	w.automate()
	w.offer()
	w.awaitProbe("prod")
	w.kubectl("-n @ delete deployment @-prod")
	w.eventually("the Deployment to come back, well before the next routine probe", func() bool { return w.exists("-n @ deployment @-prod") })
	w.wantAt(1, "prod")
	w.wantSyncs(1, "prod")
}
