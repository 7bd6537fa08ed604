package adopt

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func automate(in ordering.Input, except string) ordering.Input {
	for _, app := range in.Apps {
		if app.Name != except {
			app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
		}
	}
	return in
}

func TestProposalsChooseByRulesAndSpareTheMachinery(t *testing.T) {
	const (
		fleet    = "dev set=envs role=fleet; prod set=envs role=fleet"
		labelled = "selector: {matchLabels: {role: fleet}}"
	)
	live, takenB := Surroundings{Live: true}, Surroundings{Live: true, Taken: graph.SetOf("argocd/b")}
	for _, test := range []struct {
		apps, given string
		around      Surroundings
		name, spec  string
	}{
		{apps: "a; b wave=1", name: "apps", spec: "selector: {}"},
		{apps: "root; a in=root; argocd in=root", around: live, name: "root", spec: "parents: [root], holdExcept: [argocd]"},
		{apps: "root; a in=root; dev set=envs; lone", around: live, name: "apps", spec: "selector: {}"},
		{apps: "root; a in=root; dev set=envs; lone", name: "apps", spec: "parents: [lone, root], sets: [envs]"},
		{apps: fleet, given: labelled, around: live, name: "envs", spec: labelled},
		{apps: fleet, given: labelled, name: "envs", spec: labelled},
		{apps: fleet, given: labelled, around: Surroundings{FilesSkipped: true}, name: "envs", spec: labelled + ", sets: [envs]"},
		{apps: fleet, given: "projects: [default]", name: "envs", spec: "projects: [default]"},
		{apps: fleet, given: "sets: [env*]", around: live, name: "envs", spec: "sets: [env*]"},
		{apps: "root; a in=root; other; b in=other", around: takenB, name: "root", spec: "parents: [root]"},
		{apps: "a; b", around: takenB, name: "apps", spec: "parents: [a]"},
	} {
		rules := ordertest.Rules(t, test.given)
		rules.Namespace = "argocd"
		order, _ := ordering.NewOrder(automate(ordertest.Input(test.apps), ""), rules)
		got := Propose(order, rules, test.around).AppGraph
		want := ordertest.Rules(t, test.spec+", suspend: true, includeSetApps: true, keepManual: true, hold: {}").Spec
		if got.Name != test.name || !reflect.DeepEqual(got.Spec, want) {
			t.Errorf("%s, given %q: got %s with %+v", test.apps, test.given, got.Name, got.Spec)
		}
	}
}

// proposeFor returns the rules of the AppGraph once it is stored.
func proposeFor(in ordering.Input) ordering.Rules {
	rules := ordering.Rules{Namespace: "argocd"}
	order, _ := ordering.NewOrder(in, rules)
	return ordering.StoredRules(Propose(order, rules, Surroundings{Live: true}).AppGraph)
}

func manualApps(in ordering.Input, rules ordering.Rules) string {
	order, _ := ordering.NewOrder(in, rules)
	manual := slices.DeleteFunc(order.Selected(), func(id string) bool { return order.Nodes[id].Trigger != v1alpha1.TriggerManual })
	return strings.Join(manual, " ")
}

func TestALaterAppWithNoAutoSyncWaitsForAPerson(t *testing.T) {
	later := automate(ordertest.Input("root; a in=root; restore in=root"), "restore")
	for name, test := range map[string]struct {
		adopted ordering.Input
		want    string
	}{
		"all were automated":    {automate(ordertest.Input("root; a in=root"), ""), "argocd/restore"},
		"one was not, and is":   {automate(ordertest.Input("root; a in=root"), "a"), "argocd/restore"},
		"nothing was automated": {ordertest.Input("root; a in=root"), ""},
	} {
		if got := manualApps(later, proposeFor(test.adopted)); got != test.want {
			t.Errorf("%s: %q wait, want %q", name, got, test.want)
		}
	}
}

func TestRolledAppsAreStillReleasedOnceTheStrategyHasGone(t *testing.T) {
	in := ordertest.Input("dev set=fleet role=dev; spare set=fleet")
	set := rollingSet(t, "{matchExpressions: [{key: role, operator: Exists}]}")
	in.Sets = []ordering.Set{set}
	rules := proposeFor(in)
	set.Spec.Strategy = argoapi.Strategy{}
	if got := manualApps(in, rules); got != "argocd/spare" {
		t.Errorf("%q wait for a person, want only the app that matched no step", got)
	}
}
