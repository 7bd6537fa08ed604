package rings_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/status"
	fleetview "github.com/syncdag/syncdag/internal/view/fleet"
)

const oneAtATime = `onFailure: RollBackRing, rings: [{name: prod, apps: {selector: {}}, maxUpdate: 1}]`

// onSyncOf has something happen in each sync of a-p2 to c1.
func (f *fleet) onSyncOf(happen func(*argoapi.OperationState)) {
	f.onOperation = func(app *argoapi.Application, operation *argoapi.OperationState) {
		if app.Name == "a-p2" && operation.Full() && operation.Operation.Sync.Revision == "c1" {
			happen(operation)
		}
	}
}

func failForHealth(operation *argoapi.OperationState) {
	operation.Phase = "Failed"
	operation.SyncResult.Resources = []argoapi.ResourceResult{{Status: argoapi.Synced, HookPhase: "Failed", Message: "dial tcp 10.0.0.1:5432: connection refused"}}
}

func TestHowAClusterIsJudged(t *testing.T) {
	for name, test := range map[string]struct {
		happen        func(*fleet)
		runs, stalled string
	}{
		"down before its turn, so the others go on": {
			func(f *fleet) { f.lost["p2"] = true },
			"a-p1:c1 a-p2:c0 a-p3:c1", "cannot pass without p2 (unreachable)",
		},
		"failed, though its health says connection refused, so the ring is rolled back": {
			func(f *fleet) { f.onSyncOf(failForHealth) },
			"a-p1:c0 a-p2:c0 a-p3:c0", "rolled back",
		},
		"suspect after a sync that succeeds, so the ring stops": {
			func(f *fleet) { f.onSyncOf(func(*argoapi.OperationState) { f.lost["p2"] = true }) },
			"a-p1:c1 a-p2:c1 a-p3:c0", "p2 has not answered since it was given release 2, which may have cut it off; it goes on once that answers and is checked, or after `syncdag skip g --cluster p2",
		},
		"suspect after one that fails, so nobody is rolled back": {
			func(f *fleet) {
				f.onSyncOf(func(operation *argoapi.OperationState) { failForHealth(operation); f.lost["p2"] = true })
			},
			"a-p1:c1 a-p2:c0 a-p3:c0", "may have cut it off",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, oneAtATime, "a-p1", "a-p2", "a-p3")
			test.happen(f)
			f.commit("c1")
			f.Restart()
			f.run(time.Minute)
			f.want(test.runs)
			f.wantStalled(test.stalled)
		})
	}
}

func TestASuspectClusterThatIsRemovedStillStopsItsRing(t *testing.T) {
	f := newFleet(t, `rings: [{name: canary, apps: {names: ["*-p1", "*-p2"]}}, {name: prod, apps: {names: ["*-p3"]}}]`, "a-p1", "a-p2", "a-p3")
	f.onSyncOf(func(*argoapi.OperationState) { f.lost["p2"] = true })
	f.commit("c1")
	f.remove("a-p2")
	f.run(2 * time.Minute)
	f.want("a-p1:c1 a-p3:c0")
}

func TestACanaryThatIsLostInItsSoakPassesNothingAndIsNotRolledBack(t *testing.T) {
	f := newFleet(t, `onFailure: RollBackRing, rings: [{name: canary, apps: {names: [a-p1]}, after: [{template: soak, parameters: {duration: 20s, timeout: 2m}}]}, {name: prod, apps: {names: [a-p2]}}]`, "a-p1", "a-p2")
	f.head = "c1"
	for waited := 0; f.Status.Record("ring:canary").Gate != "soak" && waited < 60; waited++ {
		f.run(time.Second)
	}
	f.lost["p1"] = true
	f.run(5 * time.Minute)
	f.want("a-p1:c1 a-p2:c0")
	if canary := f.Record("a-p1"); canary.RolledBack || !canary.Unreachable {
		t.Errorf("the canary %s", canary.Message)
	}
}

func TestOneAppThatFailsEveryProbeLosesNoCluster(t *testing.T) {
	f := newFleet(t, oneAtATime, "a-p1", "b-p1")
	f.onOperation = func(app *argoapi.Application, operation *argoapi.OperationState) {
		if app.Name == "a-p1" && operation.DryRun() && f.runs[app.Name] == "c0" {
			operation.Phase = "Failed"
		}
	}
	f.commit("c1")
	f.want("a-p1:c1 b-p1:c1")
}

func TestAPersonCanSyncAClusterThatFailsItsProbes(t *testing.T) {
	f := newFleet(t, oneAtATime, "a-p1")
	f.onOperation = func(_ *argoapi.Application, operation *argoapi.OperationState) {
		if operation.Operation.Sync.Revision == "c0" {
			operation.Phase = "Failed"
		}
	}
	f.commit("c1")
	f.want("a-p1:c0")
	f.Send(v1alpha1.Request{ID: "retry", Apps: []string{"argocd/a-p1"}})
	f.run(time.Minute)
	f.want("a-p1:c1")
	if ready := f.condition(v1alpha1.ConditionReady); ready.Reason != string(v1alpha1.StateReleased) {
		t.Errorf("Ready says: %s", ready.Message)
	}
}

func TestANewClusterThatIsDownRollsNobodyBackAndIsTriedAgain(t *testing.T) {
	f := newFleet(t, `onFailure: RollBackRing, rings: [{name: prod, apps: {selector: {}}, maxFailures: 1}]`, "a-p1")
	f.lost["p2"] = true
	f.add("a-p2")
	f.commit("c1")
	f.want("a-p1:c1")
	f.lost["p2"] = false
	f.run(5 * time.Minute)
	f.want("a-p1:c1 a-p2:c1")
}

func TestSilenceFromArgoCDLosesNoCluster(t *testing.T) {
	f := newFleet(t, `rings: [{name: canary, apps: {names: [a-p1, a-p2]}, maxFailures: 1}, {name: prod, apps: {names: [a-p3]}}]`, "a-p1", "a-p2", "a-p3")
	silent := f.Apps["argocd/a-p2"]
	f.OnRefresh = func() {
		if wasAsked := !f.Memory.NotesOf(silent.ID()).Asked.At.IsZero(); wasAsked {
			silent.Annotations[v1alpha1.AnnotationRefresh] = "normal"
		}
	}
	// Its status says nothing of the commit, so it needs a refresh.
	silent.Status.Sync.ComparedTo.Source.Path = ""
	f.commit("c1")
	f.run(3 * time.Minute)
	f.want("a-p1:c1 a-p2:c0 a-p3:c0")
	f.wantStalled("argocd/a-p2 was not refreshed by Argo CD in time")
	if f.Record("a-p2").Unreachable || slices.Contains(f.Triggers, status.OnUnreachable) {
		t.Error("its cluster is called unreachable")
	}
}

func TestAClusterIsShownWithWhatItRunsUntilItsRollbackGetsThrough(t *testing.T) {
	f := newFleet(t, `rings: [{name: prod, apps: {selector: {}}}]`, "a-p1", "a-p2")
	f.commit("c1")
	f.lost["p2"] = true
	f.Send(v1alpha1.Request{ID: "undo", Rollback: &v1alpha1.Rollback{}})
	f.run(time.Minute)
	f.want("a-p1:c0 a-p2:c1")
	if rec := f.Record("a-p2"); rec.LastSynced != "c1" || fleetview.StateOf(rec) == fleetview.RolledBack {
		t.Errorf("it is shown as %s, last synced to %q", fleetview.StateOf(rec), rec.LastSynced)
	}
	if revisions := f.Status.Record(v1alpha1.RingPrefix + "prod").Revisions; !slices.Equal(revisions, []string{"c0"}) {
		t.Errorf("the ring's released revisions are %v", revisions)
	}
}

func TestAnAppThatIsRenamedBeforeItsRollbackIsNotCalledRolledBack(t *testing.T) {
	f := newFleet(t, oneRing, "a-p1")
	f.commit("c1")
	f.Edit(`rings: [{name: prod, apps: {selector: {}}, before: [{template: approve}]}]`)
	f.run(time.Minute)
	f.want("a-p1:c1")
	f.lost["p1"] = true
	f.Send(v1alpha1.Request{ID: "undo", Rollback: &v1alpha1.Rollback{}})
	f.run(time.Minute)

	f.remove("a-p1")
	f.add("a-p1")
	f.Applications[0].Name = "renamed"
	f.run(time.Minute)
	if rec := f.Record("renamed"); rec.Rollback != v1alpha1.RollbackFailed || !strings.Contains(rec.Message, "--app argocd/renamed --revision c0`") {
		t.Error(rec.Sentence())
	}
}
