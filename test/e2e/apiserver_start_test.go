package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/test/stack"
)

// conditionsOf lists the types of an app's conditions.
func (w *world) conditionsOf(name string) string {
	w.Helper()
	return w.kubectl("get application @-" + name + " -o jsonpath={.status.conditions[*].type}")
}

func (w *world) awaitMark(name, kind string) {
	w.Helper()
	w.eventually(name+" to have the condition "+kind, func() bool { return strings.Contains(w.conditionsOf(name), kind) })
}

func TestTheHoldLastsThroughAnAPIServersStart(t *testing.T) {
	long(t)
	w := newWorld(t, "staging", "prod:staging")
	w.adoptShop(pruning)
	w.writeProject(freeze(closedSchedule()))
	w.commitFiles()
	w.notice()
	w.awaitNote("only the admission policy holds some apps")
	w.awaitMark("staging", "SyncdagHold")
	w.awaitMark("prod", "SyncdagHold")
	w.stopController()

	defer cluster.ReviveUntilStopped()()
	t.Cleanup(func() { w.must(stack.Poll(patience, cluster.TryNewApp)) })
	readsAppGraphs := func() bool { return hold.PolicyRefuses(w.Context(), cluster.Client, "argocd/"+w.id, w.live("prod")) }
	w.eventually("an API server that cannot read AppGraphs at its start", func() bool {
		w.must(cluster.RestartAPIServer())
		return !readsAppGraphs()
	})
	w.wantText(fmt.Sprint(cluster.TryNewApp()), "syncdag-new-apps", "Kind=AppGraph")
	// Staging had nothing waiting, so its first auto-sync comes now.
	w.commit("staging")
	w.wantKeptOut("prod")
	w.notice("staging")
	w.eventually("auto-sync to be refused", func() bool { return hasRefusal(w.live("staging")) })
	w.wantAt(2, "staging")
	w.eventually("the API server to read AppGraphs", readsAppGraphs)
	w.wantAt(1, "prod")

	w.syncdag("unhold @ --yes", 0, "auto-sync has these back")
	w.awaitAutoSyncOf("prod")
	if left := w.conditionsOf("prod"); strings.Contains(left, "SyncdagHold") {
		t.Errorf("prod still has %s", left)
	}
}
