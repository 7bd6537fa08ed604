package order_test

import (
	"testing"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func TestAWaveWaitsForAManualAppOnlyIfSomeoneHasPutItFirst(t *testing.T) {
	for name, c := range map[string]struct {
		apps, spec            string
		wasAutomated, isFirst bool
	}{
		"with no wave":           {"job; web wave=1", "keepManual: true", false, false},
		"with a wave":            {"job wave=0; web wave=1", "keepManual: true", false, true},
		"as a dependency":        {"job; web wave=1 after=job", "keepManual: true", false, true},
		"as a parent":            {"job; web wave=1; child in=job", "keepManual: true", false, true},
		"with auto-sync put off": {"job; web wave=1", "keepManual: true", true, true},
		"that syncdag releases":  {"job; web wave=1", "", false, true},
	} {
		in := ordertest.Input(c.apps)
		in.Apps[0].Status.History = []argoapi.Deployment{{InitiatedBy: argoapi.Initiator{Automated: c.wasAutomated}}}
		got, faults := order.NewOrder(in, ordertest.Rules(t, c.spec))
		if isFirst := got.Graph.Ancestors("argocd/web")["argocd/job"]; isFirst != c.isFirst || faults.Err() != nil {
			t.Errorf("%s: it comes first: %t; %v", name, isFirst, faults)
		}
	}
}
