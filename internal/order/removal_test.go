package order_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

// withResources gives the first app children and sets, written "name" or "set:name". A "-" before one makes it a leftover.
func withResources(in order.Input, resources string) order.Input {
	for word := range strings.FieldsSeq(resources) {
		name, leftover := strings.CutPrefix(word, "-")
		resource := argoapi.Resource{ResourceRef: argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: name}, Status: argoapi.OutOfSync, RequiresPruning: leftover}
		if set, isSet := strings.CutPrefix(name, "set:"); isSet {
			resource.Kind, resource.Name = "ApplicationSet", set
		}
		in.Apps[0].Status.Resources = append(in.Apps[0].Status.Resources, resource)
	}
	return in
}

func TestRemovals(t *testing.T) {
	for name, test := range map[string]struct{ apps, resources, spec, selected, removals string }{
		"a dependent goes first":   {"root; op; user after=op", "-op -user", "prune: true", "root", "op after [user] needed by []; user after [] needed by []"},
		"a higher wave goes first": {"root; op; user wave=1", "-op -user", "prune: true", "root", "op after [user] needed by []; user after [] needed by []"},
		"through an app that stays": {
			"root; op; mid wave=1; user after=mid", "-op mid -user", "prune: true, parents: [root]", "mid root", "op after [user] needed by []; user after [] needed by []",
		},
		"a dependent that stays":        {"root; db; shop after=db", "-db shop", "prune: true", "root shop", "db after [] needed by [shop]"},
		"one that is not selected":      {"root; db; shop after=db", "-db", "prune: true, parents: [root]", "root", "db after [] needed by [shop]"},
		"one that a rule names":         {"root; db; shop", "-db shop", "prune: true, dependencies: [{apps: {names: [shop]}, dependsOn: {names: [db]}}]", "root shop", "db after [] needed by [shop]"},
		"a higher wave does not need":   {"root; db; shop wave=1", "-db shop", "prune: true", "root shop", "db after [] needed by []"},
		"a set's apps go with it":       {"root; op; eu set=dbs after=op", "-op -set:dbs", "prune: true", "root", "dbs after [] needed by []; op after [eu] needed by []"},
		"nothing leaves with no prune":  {"root; op; user after=op", "-op -user", "", "op root user", ""},
		"nor from an unselected parent": {"root; op", "-op", "prune: true, exclude: [{names: [root]}]", "op", ""},
	} {
		t.Run(name, func(t *testing.T) {
			rules := ordertest.Rules(t, test.spec)
			rules.Namespace, rules.Stored = "argocd", true
			got, _ := order.NewOrder(withResources(ordertest.Input(test.apps), test.resources), rules)
			var removals []string
			for leftover, removal := range got.Removals {
				after := slices.DeleteFunc(got.Deployed.Descendants(removal.Apps...).Sorted(), func(id string) bool { return got.Leaving[id].Name == "" })
				removals = append(removals, fmt.Sprint(leftover.Name, " after ", after, " needed by ", removal.NeededBy))
			}
			slices.Sort(removals)
			want := test.selected + ": " + test.removals
			if text := strings.ReplaceAll(strings.Join(got.Selected(), " ")+": "+strings.Join(removals, "; "), "argocd/", ""); text != want {
				t.Errorf("got  %s\nwant %s", text, want)
			}
		})
	}
}

func TestAnAppThatIsNeverPrunedStaysSelected(t *testing.T) {
	in, rules := withResources(ordertest.Input("root; kept"), "-kept"), ordertest.Rules(t, "prune: true")
	in.Apps[1].Annotations[argoapi.AnnotationSyncOptions], rules.Stored = "Delete=false,Prune=false", true
	if got, _ := order.NewOrder(in, rules); len(got.Selected()) != 2 || got.Removals != nil {
		t.Errorf("selected %v, removals %v", got.Selected(), got.Removals)
	}
}
