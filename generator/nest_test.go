package generator

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/order/packed"
	"github.com/syncdag/syncdag/internal/workflow"
)

const longPrefix = "a-realistically-long-app-name-"

func longName(i int) string { return fmt.Sprint(longPrefix, i) }

// after makes an app depend on up to count apps, drawn from those numbered from first to before end.
func after(random *rand.Rand, count, first, end int) string {
	var names []string
	for _, i := range random.Perm(end - first)[:min(count, end-first)] {
		names = append(names, longName(first+i))
	}
	return "after=" + strings.Join(names, ",")
}

// shapes describe the i-th of 1,000 apps.
var shapes = map[string]struct {
	describe func(random *rand.Rand, i int) string
	exact    bool
}{
	"unordered":  {func(*rand.Rand, int) string { return "" }, true},
	"chain":      {func(r *rand.Rand, i int) string { return after(r, 1, max(i-1, 0), i) }, true},
	"comb":       {func(r *rand.Rand, i int) string { return after(r, 1, max(i-1, 0)/2*2, min(i, max(i-1, 0)/2*2+1)) }, true},
	"tree":       {func(r *rand.Rand, i int) string { return after(r, 1, 0, i) }, true},
	"waves of 3": {func(_ *rand.Rand, i int) string { return fmt.Sprint("wave=", i/3) }, true},
	"two sets": {func(_ *rand.Rand, i int) string {
		return []string{"set=first", "set=second after=applicationset:first"}[i/500]
	}, true},
	"ten tangles side by side": {func(r *rand.Rand, i int) string { return after(r, 3, i/100*100, i) }, true},
	"ten tangles in waves":     {func(r *rand.Rand, i int) string { return fmt.Sprint("wave=", i/100, " ", after(r, 3, i/100*100, i)) }, true},
	"a tangle of tangled families": {func(r *rand.Rand, i int) string {
		if i < 20 {
			return after(r, 2, 0, i)
		}
		family := (i - 20) / 49
		return "in=" + longName(family) + " " + after(r, 2, 20+family*49, i)
	}, true},
	"one tangle":     {func(r *rand.Rand, i int) string { return after(r, 3, 0, i) }, false},
	"a deep tangle":  {func(r *rand.Rand, i int) string { return after(r, 2, max(i-8, 0), i) }, false},
	"a dense tangle": {func(r *rand.Rand, i int) string { return after(r, 60*(i/500), 0, 500) }, false},
	"families with edges across": {func(r *rand.Rand, i int) string {
		if i < 50 {
			return ""
		}
		return "in=" + longName((i-50)/19) + " " + after(r, 2, 50, i)
	}, false},
}

func shaped(name string) Input { return shapedWith(name, longPrefix) }

func shapedWith(name, prefix string) Input {
	random, descriptions := rand.New(rand.NewPCG(5, 6)), make([]string, 1000)
	for i := range descriptions {
		descriptions[i] = longName(i) + " " + shapes[name].describe(random, i)
	}
	in := ordertest.Input(strings.ReplaceAll(strings.Join(descriptions, ";"), longPrefix, prefix))
	for _, name := range []string{"first", "second"} {
		set := Set{ApplicationSet: &argoapi.ApplicationSet{}, Expanded: true}
		set.Namespace, set.Name = "argocd", name
		in.Sets = append(in.Sets, set)
	}
	return in
}

func TestAThousandAppsOfAnyShapeAreNested(t *testing.T) {
	if testing.Short() {
		t.Skip("runs in make test-full")
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := Options{Rules: ordertest.Rules(t, "timeout: 20m, workflow: {image: registry.example.com/platform/syncdag:v1.2.3}")}
			order, faults := ordering.NewOrder(shaped(name), options.Rules)
			output, err := workflow.Write(order, options)
			planned, plannedErr := workflow.OfRun(order, nil, options.Spec, "run")
			if err = cmp.Or(faults.Err(), err, plannedErr); err != nil {
				t.Fatal(err)
			}
			if warned := len(output.Warnings) > 0; warned == shape.exact || warned != (len(planned.Annotations) > 0) {
				t.Errorf("warnings: %v; annotations: %v", output.Warnings, planned.Annotations)
			}
			for _, spec := range []wfv1.WorkflowSpec{output.Objects[0].(*wfv1.Workflow).Spec, planned.Spec} {
				wantWithinLimits(t, spec)
				wantOrderKept(t, order, spec, shape.exact)
			}
			for _, other := range []Options{{Kind: workflow.KindCronWorkflow, Schedule: "@daily", Inline: true}, {Rules: ordertest.Rules(t, "steps: controller")}} {
				if _, err := workflow.Write(order, other); err != nil {
					t.Errorf("%+v: %v", other, err)
				}
			}
			// A Workflow holds the template that it comes from twice, which leaves less room for names.
			short, _ := ordering.NewOrder(shapedWith(name, "app-"), Rules{})
			if _, err := workflow.Write(short, Options{Trigger: workflow.TriggerBinding}); err != nil {
				t.Errorf("as a template: %v", err)
			}
		})
	}
}

func wantWithinLimits(t *testing.T, spec wfv1.WorkflowSpec) {
	t.Helper()
	if len(spec.Templates) > 200 || slices.ContainsFunc(spec.Templates, func(template wfv1.Template) bool { return template.DAG != nil && len(template.DAG.Tasks) > 200 }) {
		t.Error("the CRD would refuse it")
	}
}

func wantOrderKept(t *testing.T, order *ordering.Order, spec wfv1.WorkflowSpec, exact bool) {
	t.Helper()
	got, apps, added := appAncestors(spec), order.Selected(), 0
	for _, id := range apps {
		want := order.Graph.Ancestors(id)
		for _, other := range apps {
			if want[other] && !got[id][other] {
				t.Fatalf("%s does not wait for %s", id, other)
			}
			if got[id][other] && !want[other] {
				added++
			}
		}
		for _, parent := range order.Lineage(id) {
			if got[id][parent] || got[parent][id] {
				t.Fatalf("%s and its parent %s would wait for each other for ever", id, parent)
			}
		}
	}
	if len(got) != len(apps) || exact != (added == 0) {
		t.Errorf("%d of %d apps have a task, with %d waits added", len(got), len(apps), added)
	}
}

func TestAnEdgeBetweenTwoSetsIsOneJoin(t *testing.T) {
	order, _ := ordering.NewOrder(shaped("two sets"), Rules{})
	if nodes, edges := len(order.Graph.Nodes()), len(order.Graph.Edges()); nodes != 1001 || edges != 1000 {
		t.Errorf("%d nodes and %d edges", nodes, edges)
	}
	output, err := workflow.Write(order, Options{})
	if err != nil {
		t.Fatal(err)
	}
	// Each step still checks all its dependencies.
	for _, template := range output.Objects[0].(*wfv1.Workflow).Spec.Templates {
		if template.Name != "release" {
			continue
		}
		_, text, _ := strings.Cut(template.DAG.Tasks[0].Arguments.GetParameterByName("order").GetValue(), " ")
		needs, err := packed.Unpack(text)
		if id := "argocd/" + longName(999); err != nil || len(needs.Of(id)) != 500 || !slices.Equal(needs.Of(id), order.Nodes[id].Needs) {
			t.Errorf("the plan gives %s %d dependencies: %v", id, len(needs.Of(id)), err)
		}
	}
}

func TestSchedulesAreWhatTheCRDTakes(t *testing.T) {
	for given, want := range map[string]string{
		"0 2 * * *": "0 2 * * *", " 0 2 * JAN,dec MON-fri ": "0 2 * 1,12 1-5", "@monthly": "@monthly", "@every 1h30m": "@every 1h30m",
		"CRON_TZ=UTC 0 2 * * *": "--timezone", "TZ=UTC": "--timezone", "@every 1.5h": "rejects", "+1 2 * * *": "rejects", "": "needs one",
	} {
		output, err := Generate(ordertest.Input("a"), Options{Kind: workflow.KindCronWorkflow, Schedule: given})
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && output.Objects[0].(*wfv1.CronWorkflow).Spec.Schedules[0] != want {
			t.Errorf("%q: got %v, %v; want %q", given, output.Objects, err, want)
		}
	}
}
