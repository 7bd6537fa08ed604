package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
)

const listRemedy = "Run this as someone who may list Applications, AppProjects and AppGraphs."

// holds finds automated apps that a hold misses, and held apps that no AppGraph releases.
func (c *checker) holds(ctx context.Context, graphs []v1alpha1.AppGraph) {
	in, err := kube.ReadInput(ctx, c.client, c.options.AppNamespaces)
	if err != nil {
		c.add("hold", Failed, err.Error(), listRemedy)
		return
	}
	c.windows(ctx, in)
	for i := range graphs {
		in.AppGraphs = append(in.AppGraphs, &graphs[i])
	}
	if slices.ContainsFunc(graphs, func(appGraph v1alpha1.AppGraph) bool { return appGraph.Spec.Hold != nil }) {
		c.policy(ctx)
	}
	released := graph.Set{}
	var missed, frozen []string
	for i := range graphs {
		rules := ordering.StoredRules(&graphs[i])
		order, _ := ordering.NewOrder(in, rules) // its faults are in its status
		for _, fault := range ordering.RefuseAgents(order) {
			c.add("agent", Failed, "AppGraph "+graphs[i].Name+": "+fault.Cause, fault.Remedy)
		}
		for _, id := range order.Selected() {
			released[id] = true
		}
		for _, removal := range order.Removals {
			maps.Copy(released, graph.SetOf(removal.Apps...))
		}
		for _, fault := range ordering.RunningAhead(in, order) {
			if !rules.Names(rules.Spec.HoldExcept, fault.Apps[0]) {
				missed = append(missed, fault.Apps...)
			}
		}
	}
	for _, app := range in.Apps {
		if app.AutoSyncs() && !released[app.ID()] && isHeld(in, app.Application) {
			frozen = append(frozen, app.ID())
		}
	}
	if missed != nil {
		c.add("hold", Failed, "these run ahead of their order: "+ordering.Some(missed), "Run `syncdag hold GRAPH`, or list them in spec.holdExcept.")
	}
	if frozen != nil {
		c.add("hold", Failed, "these are held but in no AppGraph, so nothing syncs them: "+ordering.Some(frozen), "Select them, or list them in spec.holdExcept. With no spec.hold, run `syncdag hold GRAPH --apply` again, or `syncdag unhold GRAPH`.")
	}
	if missed == nil && frozen == nil {
		c.add("hold", Passed, "the holds cover the right apps", "")
	}
}

func isHeld(in ordering.Input, app *argoapi.Application) bool {
	return in.Project(app).Holds(app) || slices.ContainsFunc(in.AppGraphs, func(appGraph *v1alpha1.AppGraph) bool { return appGraph.Status.Hold.Covers(app.ID()) })
}

// policy looks for the admission policy that stands behind the holds' windows.
func (c *checker) policy(ctx context.Context) {
	namespace := c.options.AppNamespaces[0]
	bindings, err := hold.Bindings(ctx, c.client)
	err = cmp.Or(err, c.client.Get(ctx, client.ObjectKey{Name: hold.PolicyName}, &admissionv1.ValidatingAdmissionPolicy{}))
	if err == nil && !slices.ContainsFunc(bindings, func(binding hold.Binding) bool { return binding.Spec.ParamRef.Namespace == namespace }) {
		err = errors.New("it has no binding for namespace " + namespace)
	}
	if err != nil {
		c.add("policy", Warning, "the admission policy "+hold.PolicyName+" cannot be found, and without it whoever rewrites an AppProject drops its hold: "+err.Error(),
			"Run `syncdag install` again. It needs Kubernetes 1.30.")
		return
	}
	c.add("policy", Passed, "the admission policy stands behind the holds", "")
}

// windows names the allow windows that a hold lets people sync through, global projects' among them.
func (c *checker) windows(ctx context.Context, in ordering.Input) {
	settings, err := argoapi.ReadSettings(ctx, c.client, c.options.AppNamespaces[0])
	if err = cmp.Or(err, settings.Invalid()); err != nil {
		c.add("windows", Failed, err.Error(), "Until that is corrected, the windows of global projects are not kept.")
	} else if settings.Forbidden {
		c.add("windows", Warning, "reading "+argoapi.SettingsName+" is forbidden, so the windows of global projects were not checked", "Run this as someone who may get that ConfigMap.")
	}
	defeated := map[string]graph.Set{}
	for _, app := range in.Apps {
		project := in.Project(app.Application)
		for owner, window := range project.Windows {
			if window.Kind == "allow" && window.Matches(app.Application) && project.Holds(app.Application) {
				if defeated[owner.Name] == nil {
					defeated[owner.Name] = graph.Set{}
				}
				defeated[owner.Name][app.ID()] = true
			}
		}
	}
	for _, owner := range slices.Sorted(maps.Keys(defeated)) {
		c.add("windows", Warning, "project "+owner+" has an allow window, and people can sync these held apps by hand while it is closed: "+ordering.Some(defeated[owner].Sorted()),
			"Rewrite the freeze as a deny window. syncdag itself keeps to it.")
	}
}
