package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/internal/order/packed"
	"github.com/syncdag/syncdag/templates"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// Parameters that tell which app a task belongs to.
const (
	// ParameterApp is on the one task that syncs or waits for the app.
	ParameterApp = "app"
	// ParameterTarget is on each of the app's gates.
	ParameterTarget = "target"
)

// JoinTemplate is the template of a task that stands for many edges.
const JoinTemplate = "join"

const (
	entrypoint     = "release"
	exitTemplate   = "on-exit"
	parameterNeeds = "depends-on"
)

// dag lays an order out as tasks.
type dag struct {
	order   *ordering.Order
	options Options
	layout  layout
	plan    string
	names   *taskNames
	tasks   []wfv1.DAGTask
	// after holds the names of the tasks that each task depends on.
	after map[string][]string
	// stages are the templates of the tasks, where those stand for DAGs of their own.
	stages []wfv1.Template
	// packedNeeds is what the plan holds in place of each step's depends-on, if anything.
	packedNeeds string
	// first is what the order's first tasks depend on.
	first []string
	// used holds, for each local template, the parameters that tasks pass to it.
	used map[string]graph.Set
	// parts is set for an AppGraph's run.
	parts map[string]Part
}

func newDAG(order *ordering.Order, options Options, layout layout) *dag {
	var needs string
	if layout.packed {
		needs = order.PackedNeeds()
	}
	names := newTaskNames(order, templates.Plan)
	if options.Spec.Steps == v1alpha1.StepsRunner {
		names = newTaskNames(order, templates.Plan, templates.Runner)
	}
	if layout.packed && options.refersToTemplate() {
		names = numberedTaskNames(order)
	}
	return &dag{
		order: order, options: options, layout: layout, packedNeeds: needs, plan: "plan-{{workflow.uid}}", names: names,
		after: map[string][]string{}, used: map[string]graph.Set{},
	}
}

// ParameterIgnoreGates is the plan's parameter for Options.IgnoreGates.
const ParameterIgnoreGates = "ignore-gates"

// arguments keeps its parameters in order and leaves out empty ones.
type arguments []wfv1.Parameter

func (a *arguments) add(name, value string) {
	if value != "" {
		*a = append(*a, wfv1.Parameter{Name: name, Value: wfv1.AnyStringPtr(value)})
	}
}

// inline reports whether the workflow has its own copy of one of the library's templates.
func (d *dag) inline(template string) bool {
	// An executor writes nodes ahead only for the workflow's own templates.
	endsAhead := d.executes(template) || d.hasExecutor() && template == templates.Approve
	return d.options.Inline || d.options.Spec.Workflow.Inline || endsAhead
}

// executes reports a template that an executor carries out, with no pod.
func (d *dag) executes(template string) bool {
	return d.hasExecutor() && slices.Contains(templates.Steps, template)
}

func (d *dag) hasExecutor() bool {
	return d.options.Spec.Steps != "" && d.options.Spec.Steps != v1alpha1.StepsPod
}

// awaited returns the nodes that get a task: all that are selected or come before one that is.
func (d *dag) awaited() []string {
	selected := d.order.Selected()
	needed := d.order.Graph.Ancestors(selected...)
	maps.Copy(needed, graph.SetOf(selected...))
	return slices.DeleteFunc(d.order.Graph.Sorted(), func(id string) bool { return !needed[id] })
}

func (d *dag) addPlan() {
	lists := map[string]graph.Set{}
	list := func(name, id string, member bool) {
		if member {
			if lists[name] == nil {
				lists[name] = graph.Set{}
			}
			lists[name][id] = true
		}
	}
	for _, id := range d.awaited() {
		if d.order.Nodes[id].Join != "" {
			continue
		}
		for _, id := range slices.Concat([]string{id}, d.order.Lineage(id), d.order.Nodes[id].Needs) {
			node := d.order.Nodes[id]
			if node == nil {
				list("wait-only", id, true)
				continue
			}
			list("apps", id, !waitOnly(node))
			list("wait-only", id, waitOnly(node))
			list("accept-out-of-sync", id, ptr.Deref(node.Policy.AcceptOutOfSync, false))
			list("accept-suspended", id, ptr.Deref(node.Policy.AcceptSuspended, false))
			list("hard-refresh", id, ptr.Deref(node.Policy.HardRefresh, false))
		}
		// A packed workflow has no room for the list.
		list("lower-waves", id, !d.layout.packed && len(d.order.Nodes[id].Policy.After) == 0 && d.order.IsLowerWave(id))
		policy := d.order.Nodes[id].Policy
		list("gated", id, !d.order.Nodes[id].External && TakesFacts(slices.Concat(policy.Before, policy.After)...))
	}
	lines := func(name string) string { return strings.Join(lists[name].Sorted(), "\n") }
	args := arguments{{Name: "apps", Value: wfv1.AnyStringPtr(lines("apps"))}}
	args.add("plan", d.plan)
	for _, name := range []string{"wait-only", "accept-out-of-sync", "accept-suspended", "hard-refresh", "lower-waves", "gated"} {
		args.add(name, lines(name))
	}
	if limit := d.options.Spec.MaxFailures; limit > 0 {
		args.add("max-failures", strconv.Itoa(limit))
	}
	if d.options.Trigger != "" {
		args.add(changedParameter, "{{workflow.parameters."+changedParameter+"}}")
		args.add(ParameterWithDependencies, "true")
	}
	if d.options.IgnoreGates {
		args.add(ParameterIgnoreGates, "true")
	}
	args.add("order", d.orderParameter())
	args.add("timeout", text(d.options.Spec.Timeout))
	d.first = d.addLibraryTask(templates.Plan, templates.Plan, nil, args)
}

// addRunner adds the pod of the executor beside all other tasks.
func (d *dag) addRunner() {
	if d.options.Spec.Steps == v1alpha1.StepsRunner {
		var args arguments
		args.add("service-account", d.options.Spec.Workflow.ServiceAccount)
		d.addLibraryTask(templates.Runner, templates.Runner, nil, args)
	}
}

// orderParameter tells the plan what comes before each task, where an event can narrow the run, and what steps need, where they do not say.
func (d *dag) orderParameter() string {
	var lines strings.Builder
	lists := map[string][]string{}
	for _, id := range d.awaited() {
		if before := d.order.Graph.Before(id); len(before) > 0 && d.options.Trigger != "" {
			for i, from := range before {
				before[i] = d.orderName(from)
			}
			lists[d.orderName(id)] = before
			fmt.Fprintf(&lines, "%s: %s\n", d.orderName(id), strings.Join(before, " "))
		}
	}
	if !d.layout.packed {
		return lines.String()
	}
	return strings.TrimSpace(packed.Pack(lists) + " " + d.packedNeeds)
}

func (d *dag) orderName(id string) string {
	if d.order.Nodes[id].Join != "" {
		return d.names.of[id]
	}
	return id
}

func waitOnly(node *ordering.Node) bool { return node.External || node.Rolled }

func text(value *v1alpha1.Duration) string { return string(ptr.Deref(value, "")) }

func (d *dag) addApps() {
	last := map[string][]string{}
	for _, id := range d.awaited() {
		node, name := d.order.Nodes[id], d.names.of[id]
		var after []string
		for _, from := range d.order.Graph.Before(id) {
			after = append(after, last[from]...)
		}
		if after == nil {
			after = d.first
		}
		if node.Join != "" {
			d.used[JoinTemplate] = nil
			last[id] = d.addTask(wfv1.DAGTask{Name: name, Template: JoinTemplate}, after, nil)
			continue
		}
		if d.parts != nil {
			last[id] = d.addPart(node, after)
			continue
		}
		template := templates.SyncAndWait
		if waitOnly(node) {
			template = templates.Wait
		}
		after = d.addGates(node, name+"-before-", node.Policy.Before, after)
		after = d.addLibraryTask(name, template, after, d.stepArguments(node))
		last[id] = d.addGates(node, name+"-after-", node.Policy.After, after)
	}
}

func (d *dag) stepArguments(node *ordering.Node) arguments {
	policy := node.Policy
	var args arguments
	args.add(ParameterApp, node.ID)
	args.add("plan", d.plan)
	args.add("parents", strings.Join(d.order.Lineage(node.ID), " "))
	if !waitOnly(node) {
		if len(node.Needs) > 0 && d.packedNeeds != "" {
			args.add(parameterNeeds, packed.InPlan)
		} else {
			args.add(parameterNeeds, strings.Join(node.Needs, " "))
		}
		args.add("resync", string(policy.Resync))
		if policy.Prune != nil {
			args.add("prune", strconv.FormatBool(*policy.Prune))
		}
	}
	args.add("settle", text(policy.Settle))
	args.add("grace", text(policy.Grace))
	timeout := text(policy.Timeout)
	if node.Children != nil {
		// A parent that waits for health outlasts all its children's steps.
		total := time.Duration(0)
		for _, id := range append(d.order.Family(node.ID), node.ID) {
			total = min(total+d.order.Nodes[id].Policy.Timeout.Or(v1alpha1.DefaultTimeout), duration.Max)
		}
		timeout = total.String()
	}
	args.add("timeout", timeout)
	return args
}

func (d *dag) addGates(node *ordering.Node, prefix string, gates []v1alpha1.TemplateCall, after []string) []string {
	if node.External {
		return after
	}
	for _, gate := range gates {
		args := append(callArguments(gate, ParameterTarget, node.ID), d.factArguments(node, gate)...)
		name := d.names.claim(prefix+gate.Template, node.ID)
		switch reference := reference(gate); {
		case reference.Name != templates.Name || !reference.ClusterScope:
			after = d.addTask(wfv1.DAGTask{Name: name, TemplateRef: reference}, after, args)
		case d.parts != nil && BuiltIn(gate):
			after = d.addTask(wfv1.DAGTask{Name: name, Template: gate.Template}, after, args)
		default:
			after = d.addLibraryTask(name, gate.Template, after, append(args, d.soakArguments(node, gate)...))
		}
	}
	return after
}

// soakArguments tell a soak which revisions it judges, and what else counts as Ready for its app.
func (d *dag) soakArguments(node *ordering.Node, gate v1alpha1.TemplateCall) (args arguments) {
	pass := func(name, value string, applies bool) {
		if _, given := gate.Parameters[name]; gate.Is(templates.Soak) && applies && !given {
			args.add(name, value)
		}
	}
	pass("plan", d.plan, true)
	pass("accept-out-of-sync", node.ID, ptr.Deref(node.Policy.AcceptOutOfSync, false))
	pass("accept-suspended", node.ID, ptr.Deref(node.Policy.AcceptSuspended, false))
	return args
}

func callArguments(call v1alpha1.TemplateCall, ownName, ownValue string) arguments {
	var args arguments
	args.add(ownName, ownValue)
	for _, name := range slices.Sorted(maps.Keys(call.Parameters)) {
		if name != ownName {
			args = append(args, wfv1.Parameter{Name: name, Value: wfv1.AnyStringPtr(call.Parameters[name])})
		}
	}
	return args
}

func reference(call v1alpha1.TemplateCall) *wfv1.TemplateRef {
	switch {
	case call.WorkflowTemplate != "":
		return &wfv1.TemplateRef{Name: call.WorkflowTemplate, Template: call.Template}
	case call.ClusterWorkflowTemplate != "":
		return &wfv1.TemplateRef{Name: call.ClusterWorkflowTemplate, Template: call.Template, ClusterScope: true}
	}
	return &wfv1.TemplateRef{Name: templates.Name, Template: call.Template, ClusterScope: true}
}

func (d *dag) addLibraryTask(name, template string, after []string, args arguments) []string {
	if !d.inline(template) {
		hasOwnImage := slices.ContainsFunc(args, func(parameter wfv1.Parameter) bool { return parameter.Name == "image" })
		if template != templates.Approve && !hasOwnImage {
			args.add("image", d.options.Spec.Workflow.Image)
		}
		return d.addTask(wfv1.DAGTask{Name: name, TemplateRef: reference(v1alpha1.TemplateCall{Template: template})}, after, args)
	}
	if d.used[template] == nil {
		d.used[template] = graph.Set{}
	}
	for _, parameter := range args {
		d.used[template][parameter.Name] = true
	}
	return d.addTask(wfv1.DAGTask{Name: name, Template: template}, after, args)
}

// addTask returns what a task that follows this one must depend on.
func (d *dag) addTask(task wfv1.DAGTask, after []string, args arguments) []string {
	task.Depends, task.Arguments.Parameters = depends(after), args
	d.tasks, d.after[task.Name] = append(d.tasks, task), after
	return []string{task.Name}
}

func depends(after []string) string {
	if len(after) == 0 {
		return ""
	}
	// A bare name would also pass when that task was skipped.
	return strings.Join(after, ".Succeeded && ") + ".Succeeded"
}

// checkParallelism refuses a limit under which parents and children could hold every slot, each waiting for another.
func (d *dag) checkParallelism() ordering.Faults {
	waiting := 0
	for _, id := range d.awaited() {
		node := d.order.Nodes[id]
		if node.Children != nil || node.Parent != "" && !slices.ContainsFunc(d.order.Graph.Before(id), func(from string) bool {
			return d.order.Nodes[from].Parent == node.Parent
		}) {
			waiting++
		}
	}
	if limit := d.options.Spec.Parallelism; limit == 0 || limit > int64(waiting) {
		return nil
	}
	return ordering.Faults{{Name: ordering.FaultBadConfig, Place: d.options.Place,
		Cause:  fmt.Sprintf("parallelism: %d steps of parents and children can be waiting for each other at once", waiting),
		Remedy: fmt.Sprintf("Use at least %d, or the controller, which releases parents and children in separate runs.", waiting+1)}}
}
