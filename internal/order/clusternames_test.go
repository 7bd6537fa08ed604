package order_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

const namedByRole = "clusterLabel: role, rings: [{name: all, apps: {selector: {}}}]"

func TestALabelNamesAClusterOnlyBeyondDoubt(t *testing.T) {
	for name, test := range map[string]struct{ apps, titles, warning string }{
		"one app's label is enough":      {"a on=u1 role=eu; b on=u1; c on=u2", "eu u2", ""},
		"a parent names its children's":  {"root on=in-cluster role=eu; a on=u1 in=root", "eu", ""},
		"Argo CD's own keeps its name":   {"a on=in-cluster role=eu; b on=u1 role=eu", "in-cluster eu", ""},
		"a name that is the destination": {"a on=eu role=eu; b on=eu role=eu", "eu", ""},
		"two names for one cluster": {"a on=u1 role=eu; b on=u1 role=us; c on=u2 role=asia", "u1 asia",
			"apps.yaml:2: warning: argocd/b has role=us, but argocd/a beside it has role=eu, so its cluster goes by u1"},
		"one name for two clusters": {"a on=u1 role=eu; b on=u2 role=eu", "u1 u2",
			"apps.yaml:2: warning: argocd/b has role=eu, but that also stands for the destination u1"},
		"another cluster's destination": {"a on=u1 role=u2; b on=u2 role=us", "u1 us", "argocd/a has role=u2, but that also stands for the destination u2"},
		"the name of Argo CD's own":     {"a on=u1 role=in-cluster", "u1", "also stands for the destination in-cluster"},
		"no app has the label":          {"a on=u1", "u1", "spec.clusterLabel is role, and no app has that label"},
	} {
		t.Run(name, func(t *testing.T) {
			got, faults := order.NewOrder(ordertest.Input(test.apps), ordertest.Rules(t, namedByRole))
			if titles := strings.Join(got.Rings[0].GatedClusters(), " "); titles != test.titles {
				t.Errorf("the clusters are called %q, want %q", titles, test.titles)
			}
			if said := faults.Error(); !strings.Contains(said, test.warning) || len(faults) != min(len(test.warning), 1) || faults.Err() != nil {
				t.Errorf("it says %q, want the warning %q", said, test.warning)
			}
			if len(got.Unmatched) != len(faults) {
				t.Errorf("the status is told %q", got.Unmatched)
			}
		})
	}
}

func TestASkipTakesANameOrADestination(t *testing.T) {
	const apps = "a on=u1 role=eu; b on=u2 role=us; c on=u3 role=twin; d on=u4 role=twin"
	for cluster, left := range map[string]string{"eu": "us u3 u4", "u1": "us u3 u4", "twin": "eu us u3 u4"} {
		rules := ordertest.Rules(t, namedByRole+", skip: [{cluster: "+cluster+", reason: down}]")
		got, faults := order.NewOrder(ordertest.Input(apps), rules)
		if titles := strings.Join(got.Rings[0].GatedClusters(), " "); titles != left {
			t.Errorf("skipping %s leaves %q, want %q", cluster, titles, left)
		}
		if isUnknown := strings.Contains(faults.Error(), "nothing is called that"); isUnknown != (cluster == "twin") {
			t.Errorf("skipping %s: %v", cluster, faults)
		}
		if rules.Spec.Skip[0].Cluster != cluster {
			t.Errorf("the caller's spec has changed to %v", rules.Spec.Skip)
		}
	}
}

func TestAnAddOnIsAnAppsNameWithoutItsClusters(t *testing.T) {
	got, _ := order.NewOrder(ordertest.Input("dns-eu on=u1 role=eu"), ordertest.Rules(t, namedByRole))
	if addOn := got.Nodes["argocd/dns-eu"].AddOn; addOn != "dns" {
		t.Errorf("got %q, want dns", addOn)
	}
}

func TestAClusterLabelIsOnlyAKey(t *testing.T) {
	_, faults := order.NewOrder(ordertest.Input("a"), ordertest.Rules(t, "clusterLabel: cluster=eu"))
	if said := fmt.Sprint(faults.Err()); len(faults) != 1 || !strings.Contains(said, `clusterLabel: "cluster=eu" cannot be a label's key`) {
		t.Errorf("it says %q", said)
	}
}
