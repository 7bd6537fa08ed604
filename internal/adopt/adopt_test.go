package adopt

import (
	"reflect"
	"testing"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func TestProposalsCoverRootsAndSetsAndSpareTheMachinery(t *testing.T) {
	for _, test := range []struct {
		apps, manual, taken string
		name, spec          string
	}{
		{apps: "a; b wave=1", name: "apps", spec: "selector: {}"},
		{apps: "root; a in=root; argocd in=root", name: "root", spec: "parents: [root], holdExcept: [argocd]"},
		{apps: "root; a in=root; dev set=envs; prod set=envs; lone", name: "apps", spec: "parents: [lone, root], sets: [envs]"},
		{apps: "root; a in=root; other; b in=other", taken: "argocd/b", name: "root", spec: "parents: [root]"},
		{apps: "a; b", taken: "argocd/b", name: "apps", spec: "parents: [a]"},
		{apps: "root; prod in=root", manual: "prod", name: "root", spec: "parents: [root], overrides: [{apps: {names: [prod]}, trigger: Manual}]"},
		{apps: "a", manual: "a", name: "apps", spec: "selector: {}"},
	} {
		in, rules := ordertest.Input(test.apps), ordering.Rules{Namespace: "argocd"}
		for _, app := range in.Apps {
			if app.Name != test.manual {
				app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
			}
		}
		order, _ := ordering.NewOrder(in, rules)
		got, want := Propose(order, rules, graph.SetOf(test.taken)).AppGraph, ordertest.Rules(t, test.spec+", suspend: true, includeSetApps: true, hold: {}").Spec
		if got.Name != test.name || !reflect.DeepEqual(got.Spec, want) {
			t.Errorf("%s: got %s with %+v", test.apps, got.Name, got.Spec)
		}
	}
}
