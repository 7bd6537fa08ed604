package order_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// appEdges writes an order's edges between apps, with no joins and none that is implied.
func appEdges(order *Order) string {
	for id, node := range order.Nodes {
		if node.Join != "" {
			order.Graph.Bypass(id, func(in, _ Reason) Reason { return in })
		}
	}
	order.Graph.Reduce()
	var edges []string
	for _, edge := range order.Graph.Edges() {
		edges = append(edges, strings.ReplaceAll(edge.From+">"+edge.To, "argocd/", ""))
	}
	slices.Sort(edges)
	return strings.Join(edges, " ")
}

func TestConventions(t *testing.T) {
	const fleet = "dependencies: [{apps: {selector: {matchLabels: {role: db}}}, dependsOn: {selector: {matchLabels: {role: op}}}, sameCluster: true}]"
	for _, c := range []struct{ name, apps, spec, want string }{
		{"depends-on", "a; b after=a; c after=a,argocd/b", "", "a>b b>c"},
		{"a bare name is in the dependent's namespace", "a; team/a; team/b after=a", "", "team/a>team/b"},
		{"waves", "a wave=-25; b wave=-20; c; d", "", "a>b b>c b>d"},
		{"only depends-on", "a wave=2; b wave=1 after=a", "orderBy: [depends-on]", "a>b"},
		{"only waves", "a wave=2; b wave=1 after=a", "orderBy: [sync-wave]", "b>a"},
		{"no wave rises to its dependency", "a wave=5; b after=a; c after=b; d wave=6; e wave=1", "", "a>b b>c c>d e>a"},
		{"no wave sinks to its dependent", "a; b wave=-5 after=a; c wave=-1", "", "a>b b>c"},
		{"a parent with no wave follows its child's dependency", "p; q wave=3; x in=q; y in=p after=x", "", "x>y"},
		{"binary tree", "r1 wave=1 tree; r2 wave=2 tree; r3 wave=4 tree; r4 wave=3 tree; r5 wave=6 tree", "", "r1>r2 r1>r4 r2>r3 r4>r5"},
		{"binary tree with gaps", "z wave=-1 tree; a wave=1 tree; b wave=9 tree; c wave=3 tree", "", "a>b a>c z>a"},
		{"prefixes", "1-base; 2-rest; 10-last", "orderBy: [name-prefix]", "1-base>2-rest 2-rest>10-last"},
		{"prefixes are opt-in", "1-base; 2-rest", "", ""},
		{"waves per cluster", "a wave=1 on=x; b wave=2 on=x; c wave=1 on=y; d wave=2 on=y", "wavesPerCluster: true", "a>b c>d"},
		{"sameCluster", "o1 role=op on=x; o2 role=op on=y; d1 role=db on=x; d2 role=db on=y", fleet, "o1>d1 o2>d2"},
		{"a dropped edge", "a; b after=a,gone", "dependencies: [{apps: {names: [b]}, dependsOn: {names: [a, gone]}, drop: true}]", ""},
		{"waves order siblings only", "p; q; a in=p wave=1; b in=p wave=2; c in=q wave=0", "", "a>b"},
		{"after a parent is after its family", "p; a in=p; b in=a; z after=p", "", "a>z b>z p>z"},
		{"a child inherits", "d; p after=d; a in=p", "", "d>a d>p"},
		{"a child need not name its parent", "p; a in=p after=p", "", ""},
		{"an app is not its own parent", "p in=p wave=1; a in=p", "", ""},
		{"unselected apps have no wave", "a wave=1; b wave=2 role=x; c wave=3 role=x after=d; d", "selector: {matchLabels: {role: x}}", "b>c d>c"},
		{"unselected parents still order cousins", "p wave=1; q wave=2; a in=p role=x; b in=q role=x", "selector: {matchLabels: {role: x}}", "a>b a>q p>b p>q"},
		{"by parent, with an exclusion", "p; a in=p; b in=p wave=1; c in=p wave=2; x wave=-1", "parents: [p], exclude: [{names: [b]}]", "a>c"},
	} {
		order, faults := NewOrder(ordertest.Input(c.apps), ordertest.Rules(t, c.spec))
		if got := appEdges(order); got != c.want || faults != nil {
			t.Errorf("%s: got %q %v, want %q", c.name, got, faults, c.want)
		}
	}
}

func TestFleetOfThirtyWaitsOnlyForItsOwnOperator(t *testing.T) {
	var apps []string
	for i := range 30 {
		apps = append(apps, fmt.Sprintf("op%[1]d role=op on=c%[1]d; db%[1]d role=db on=c%[1]d", i))
	}
	order, _ := NewOrder(ordertest.Input(strings.Join(apps, ";")), ordertest.Rules(t, "dependencies: [{apps: {names: [db*]}, dependsOn: {names: [op*]}, sameCluster: true}]"))
	for i := range 30 {
		if got := order.Graph.Ancestors(fmt.Sprint("argocd/db", i)).Sorted(); !slices.Equal(got, []string{fmt.Sprint("argocd/op", i)}) {
			t.Errorf("db%d waits for %v", i, got)
		}
	}
}

func TestWaveBoundaryIsOneJoin(t *testing.T) {
	order, _ := NewOrder(ordertest.Input("a; b; c; d wave=1; e wave=1; f wave=1"), Rules{})
	if edges := len(order.Graph.Edges()); edges != 6 || len(order.Nodes) != 7 {
		t.Errorf("%d edges and %d nodes", edges, len(order.Nodes))
	}
}

func TestDependingOnASetWaitsUntilItHasGenerated(t *testing.T) {
	in := ordertest.Input("a set=s; z after=applicationset:s")
	set := &argoapi.ApplicationSet{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "s"}}
	in.Sets = []Set{{ApplicationSet: set}}
	upToDate := []argoapi.SetCondition{{Type: "ResourcesUpToDate", Status: "True"}}
	for _, c := range []struct {
		status argoapi.SetStatus
		faults int
	}{
		{argoapi.SetStatus{}, 1},
		{argoapi.SetStatus{Conditions: upToDate, Resources: []argoapi.ResourceRef{{Name: "a"}, {Name: "unseen"}}}, 1},
		{argoapi.SetStatus{Conditions: upToDate, Resources: []argoapi.ResourceRef{{Name: "a"}}}, 0},
	} {
		set.Status = c.status
		if order, faults := NewOrder(in, Rules{}); len(faults) != c.faults || appEdges(order) != "a>z" {
			t.Errorf("%+v: %v", c.status, faults)
		}
	}
}

func TestAllWhoDependOnASetShareOneGroupAndOneListOfNeeds(t *testing.T) {
	in := ordertest.Input("a set=s; b set=s; c set=s after=applicationset:s; y after=applicationset:s; z after=applicationset:s")
	in.Sets = []Set{{ApplicationSet: &argoapi.ApplicationSet{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "s"}}, Expanded: true}}
	order, faults := NewOrder(in, Rules{})
	own, y, z := order.Nodes["argocd/c"].Needs, order.Nodes["argocd/y"].Needs, order.Nodes["argocd/z"].Needs
	if faults != nil || len(order.Declarations) != 3 || len(own) != 2 || len(y) != 3 || &y[0] != &z[0] {
		t.Errorf("got %v, %v, and the needs %v %v %v", faults, order.Declarations, own, y, z)
	}
	if edges := appEdges(order); edges != "a>c b>c c>y c>z" {
		t.Errorf("got the edges %s", edges)
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct{ apps, spec, want string }{
		{"a after=b; b after=a; c after=a", "", "cycle: argocd/a → argocd/b → argocd/a\n    argocd/a before argocd/b: depends-on (apps.yaml:2)"},
		{"a after=a", "", "cycle: argocd/a → argocd/a"},
		{"a wave=1 after=b; b wave=2", "", "argocd/a before argocd/b: wave 2 comes after wave 1 (apps.yaml:2)"},
		{"p after=a; a in=p", "", "argocd/p before argocd/a: p manages the app"},
		{"kyverno; b after=kyverna", "", "apps.yaml:2: argocd/b depends on argocd/kyverna, which does not exist; the nearest name is argocd/kyverno"},
		{"a wave=1.5", "", `apps.yaml:1: sync-wave of argocd/a: "1.5" is not an integer`},
		{"a; a", "", "apps.yaml:2: argocd/a is defined twice; the other is at apps.yaml:1"},
		{"a after={{x}}", "", `"{{x}}" is not an app's name`},
		{"{{x}}", "", "is not a valid namespace/name"},
		{"a role=db on=x; o role=op on=y", "dependencies: [{apps: {names: [a]}, dependsOn: {names: [o]}, sameCluster: true}]", "matches no app on cluster x"},
		{"db; web", "dependencies: [{apps: {names: [wbe]}, dependsOn: {names: [db]}}]", "spec.dependencies[0].apps has wbe, and nothing is called that"},
		{"dev; prod", "overrides: [{apps: {names: [dev, prdo]}, before: [{template: approve}]}]", "has prdo, and nothing is called that; the nearest name is argocd/prod"},
		{"a role=db", "overrides: [{apps: {selector: {matchLabels: {role: bd}}}}]", "spec.overrides[0].apps matches no app"},
		{"a set=shops", "overrides: [{apps: {applicationSet: shop}}]", "has shop, and nothing is called that; the nearest name is argocd/shops"},
		{"a", "timeout: soon", `timeout: "soon" is not a duration`},
		{"a", `after: [{template: soak, parameters: {duration: "{{=1}}"}}]`, "which Argo would evaluate"},
	} {
		if _, faults := NewOrder(ordertest.Input(c.apps), ordertest.Rules(t, c.spec)); len(faults) != 1 || !strings.Contains(faults.Error(), c.want) {
			t.Errorf("%s: got %v\nwant %s", c.apps, faults, c.want)
		}
	}
}

func TestEdgeAgainstTheWavesOfAWaitingParentIsACycle(t *testing.T) {
	in := ordertest.Input("p; a in=p after=b; b in=p wave=5")
	if _, faults := NewOrder(in, Rules{}); faults != nil {
		t.Errorf("a parent that does not wait: %v", faults)
	}
	in.ParentsWaitForHealth = true
	if _, faults := NewOrder(in, ordertest.Rules(t, "orderBy: [depends-on]")); len(faults) != 1 || faults[0].Name != FaultCycle {
		t.Errorf("a parent that waits: %v", faults)
	}
}

func FuzzParseDependsOn(f *testing.F) {
	for _, seed := range []string{"a, b,", "a\nns/b", `["a", 'b']`, "- a\n- b", "applicationset:s", "a/b/c", "{{x}}", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		names, err := ParseDependsOn(value, "argocd")
		if err != nil {
			return
		}
		again, err := ParseDependsOn(strings.Join(names, ", "), "other")
		if err != nil || !slices.Equal(names, again) || strings.ContainsAny(strings.Join(names, ""), "{}$ ,") {
			t.Errorf("%q gave %q, and then %q %v", value, names, again, err)
		}
	})
}
