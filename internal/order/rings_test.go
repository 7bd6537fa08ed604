package order_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

// inFleet takes apps named addon-cluster.
func inFleet(apps string) order.Input {
	in := ordertest.Input(apps)
	for _, app := range in.Apps {
		_, cluster, _ := strings.Cut(app.Name, "-")
		app.Spec.Destination = argoapi.Destination{Name: cluster}
	}
	return in
}

const twoRings = `rings: [{name: canary, apps: {names: ["*-c?", early-p1]}}, {name: prod, apps: {names: ["a-p*", "b-p*"]}, maxUpdate: 50%}]`

func TestWhereAppsStandAmongRings(t *testing.T) {
	for name, test := range map[string]struct{ apps, app, ancestors, misplaced string }{
		"a later ring waits for all of the one before": {"a-c1; b-c1 wave=1; a-p1", "a-p1", "a-c1 b-c1", ""},
		"a cluster waits for no sibling":               {"a-p1; b-p1 wave=1; a-p2; b-p2 wave=1", "b-p1", "a-p1", ""},
		"an app in no ring goes with its cluster":      {"a-c1; a-p1; x-p1", "x-p1", "a-c1", "x-p1 is in no ring, and goes with its cluster in ring prod"},
		"or else after all rings":                      {"a-c1; a-p1; x-hub", "x-hub", "a-c1 a-p1", "x-hub is in no ring, and is released after all of them"},
		"unless a ring needs it":                       {"a-c1 after=x-hub; x-hub", "x-hub", "", "x-hub is in no ring, and is released ahead"},
		"a cluster in two rings goes with the later":   {"a-c1; early-p1; a-p1", "early-p1", "a-c1", "its cluster p1 is also in the later ring prod"},
	} {
		t.Run(name, func(t *testing.T) {
			got, faults := order.NewOrder(inFleet(test.apps), ordertest.Rules(t, twoRings))
			ancestors := slices.DeleteFunc(got.Graph.Ancestors("argocd/"+test.app).Sorted(), func(id string) bool { return !got.Selects(id) })
			misplaced := strings.Join(got.Misplaced, "; ")
			if text := strings.ReplaceAll(strings.Join(ancestors, " "), "argocd/", ""); text != test.ancestors || faults.Err() != nil {
				t.Errorf("it comes after %q, want %q; %v", text, test.ancestors, faults.Err())
			}
			if !strings.Contains(misplaced, test.misplaced) || (misplaced == "") != (test.misplaced == "") {
				t.Errorf("it says %q, want %q", misplaced, test.misplaced)
			}
		})
	}
}

func TestBadRingsAreRefused(t *testing.T) {
	for spec, want := range map[string]string{
		twoRings: "No app can wait for one of a later ring",
		`rings: [{name: a, apps: {selector: {}}, maxUpdate: 0}]`:                    "add the gate approve",
		`rings: [{name: a, apps: {selector: {}}, maxUpdate: half}]`:                 "a share such as 25%",
		`rings: [{name: a, apps: {selector: {}}}, {name: a, apps: {selector: {}}}]`: "given twice",
	} {
		if _, faults := order.NewOrder(inFleet("a-c1 after=a-p1; a-p1"), ordertest.Rules(t, spec)); !strings.Contains(fmt.Sprint(faults.Err()), want) {
			t.Errorf("%s: want %q in %v", spec, want, faults.Err())
		}
	}
}

func TestLanesKeepMaxUpdate(t *testing.T) {
	got, _ := order.NewOrder(inFleet("a-p1; b-p1 wave=1; a-p2; a-p3; a-p4; a-p5"), ordertest.Rules(t, twoRings))
	laned, err := got.InLanes()
	if err != nil {
		t.Fatal(err)
	}
	for app, want := range map[string]string{"a-p2": "", "a-p3": "a-p1 b-p1", "a-p4": "a-p2", "a-p5": "a-p1 a-p3 b-p1"} {
		ancestors := slices.DeleteFunc(laned.Graph.Ancestors("argocd/"+app).Sorted(), func(id string) bool { return !laned.Selects(id) })
		if text := strings.ReplaceAll(strings.Join(ancestors, " "), "argocd/", ""); text != want {
			t.Errorf("%s comes after %q, want %q", app, text, want)
		}
	}
}

func TestANameAndAURLThatMayBeOneClusterAreRefused(t *testing.T) {
	const rings = `rings: [{name: canary, apps: {names: ["*-c?"]}}, {name: prod, apps: {names: ["*-p?"]}}]`
	for name, test := range map[string]struct{ apps, byURL, refused string }{
		"one set names them, and another gives their URLs": {"a-p1; a-p2; b-p1; b-p2", "b-p1 b-p2", "a-p1 a-p2 b-p1 b-p2"},
		"a set gives the URL of only one":                  {"a-p1; a-p2; b-p1; b-p2", "b-p2", "a-p2 b-p2"},
		"a set has an app on both, so they are two":        {"a-p1; a-p2; b-p1; b-p2", "a-p2 b-p2", ""},
		"all are given by URL":                             {"a-p1; b-p2", "a-p1 b-p2", ""},
		"each ring has a way of its own":                   {"a-c1; b-p1", "b-p1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := inFleet(test.apps)
			for _, app := range in.Apps {
				set, cluster, _ := strings.Cut(app.Name, "-")
				app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: set}}
				if strings.Contains(test.byURL, app.Name) {
					app.Spec.Destination = argoapi.Destination{Server: "https://" + cluster + ".example.com"}
				}
			}
			got, faults := order.NewOrder(in, ordertest.Rules(t, rings))
			refused := slices.DeleteFunc(got.Selected(), func(id string) bool { return got.Nodes[id].Fault == nil })
			if text := strings.ReplaceAll(strings.Join(refused, " "), "argocd/", ""); text != test.refused {
				t.Errorf("%q are refused, want %q", text, test.refused)
			}
			if strings.Contains(fmt.Sprint(faults.Err()), order.FaultAmbiguousCluster) != (test.refused != "") {
				t.Errorf("the faults are %v", faults.Err())
			}
		})
	}
}
