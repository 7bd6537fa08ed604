package workflow

import (
	"cmp"
	"maps"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/gate/promql"
	"github.com/syncdag/syncdag/templates"
)

// Write returns the workflow that plans and releases an order with no faults, and its trigger.
// With spec.workflow.byReference, a Workflow or CronWorkflow comes after the WorkflowTemplate that it refers to.
func Write(order *ordering.Order, options Options) (Output, error) {
	ofRings := checkRings(order, options.Place)
	order, err := order.InLanes()
	if err != nil {
		return Output{}, err
	}
	d, faults := layOut(order, options, mostTasks, func(d *dag) {
		d.addRunner()
		d.addPlan()
		d.addApps()
	})
	if err := slices.Concat(Check(options), d.checkParallelism(), checkApprovers(order), checkReleaseNumbers(order), ofRings, faults).Err(); err != nil {
		return Output{}, err
	}
	return Output{append(d.objects(), trigger(order, options)...), faults}, nil
}

// checkRings refuses to drop a ring's gates.
func checkRings(order *ordering.Order, place ordering.Place) (faults ordering.Faults) {
	for _, ring := range order.Rings {
		if len(ring.Before)+len(ring.After) > 0 {
			faults = append(faults, ordering.Fault{Name: ordering.FaultBadConfig, Place: place, Cause: "ring " + ring.Name + " has gates, which only the controller can run",
				Remedy: "Apply the AppGraph and let it release the apps, or move the gates to overrides."})
		}
	}
	return faults
}

// checkApprovers refuses what a generated workflow could not enforce, as anyone who may write it can end a node.
func checkApprovers(order *ordering.Order) ordering.Faults {
	for _, id := range order.Selected() {
		if order.Nodes[id].Policy.HasApprovers() {
			return ordering.Faults{{
				Name: ordering.FaultBadConfig, Apps: []string{id}, Cause: "a gate of " + id + " has approvers, which only the controller can enforce",
				Remedy: "Apply the AppGraph and let it release the app, or remove approvers.",
			}}
		}
	}
	return nil
}

// checkReleaseNumbers refuses a query that would fail only after the sync.
func checkReleaseNumbers(order *ordering.Order) ordering.Faults {
	needsNumber := func(gate v1alpha1.TemplateCall) bool {
		return ordering.QueryUses(gate, promql.Release) && gate.Parameters[templates.ReleaseNumber] == ""
	}
	for _, id := range order.Selected() {
		if policy := order.Nodes[id].Policy; slices.ContainsFunc(slices.Concat(policy.Before, policy.After), needsNumber) {
			return ordering.Faults{{
				Name: ordering.FaultBadConfig, Apps: []string{id}, Cause: "a query of " + id + " has $release, and only the controller numbers releases",
				Remedy: "Use $revision, or apply the AppGraph and let it release the app.",
			}}
		}
	}
	return nil
}

func (d *dag) objects() []metav1.Object {
	options, spec := d.options, d.spec()
	labels, annotations := d.marks()
	template := &wfv1.WorkflowTemplate{TypeMeta: typeOf(KindWorkflowTemplate), ObjectMeta: options.meta(), Spec: spec}
	template.Spec.WorkflowMetadata = &wfv1.WorkflowMetadata{Labels: labels, Annotations: annotations}
	var objects []metav1.Object
	if options.Spec.Workflow.ByReference {
		objects, spec = []metav1.Object{template}, wfv1.WorkflowSpec{WorkflowTemplateRef: &wfv1.WorkflowTemplateRef{Name: template.Name}}
	}
	switch meta := options.meta(); options.kind() {
	case KindWorkflowTemplate:
		return []metav1.Object{template}
	case KindClusterWorkflowTemplate:
		meta.Namespace = ""
		return []metav1.Object{&wfv1.ClusterWorkflowTemplate{TypeMeta: typeOf(KindClusterWorkflowTemplate), ObjectMeta: meta, Spec: template.Spec}}
	case KindCronWorkflow:
		return append(objects, &wfv1.CronWorkflow{TypeMeta: typeOf(KindCronWorkflow), ObjectMeta: meta, Spec: wfv1.CronWorkflowSpec{
			Schedules: []string{options.schedule()}, Timezone: options.TimeZone, ConcurrencyPolicy: wfv1.ForbidConcurrent,
			WorkflowMetadata: &metav1.ObjectMeta{Labels: labels, Annotations: annotations}, WorkflowSpec: spec,
		}})
	default:
		meta.GenerateName, meta.Name, meta.Labels, meta.Annotations = meta.Name+"-", "", maps.Clone(labels), annotations
		return append(objects, &wfv1.Workflow{TypeMeta: typeOf(KindWorkflow), ObjectMeta: meta, Spec: spec})
	}
}

func typeOf(kind Kind) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: argoapi.GroupVersion.String(), Kind: string(kind)}
}

// meta names an object, and gives it to the right engine.
func (o Options) meta() metav1.ObjectMeta {
	meta := metav1.ObjectMeta{Name: o.name(), Namespace: Namespace(o.Spec)}
	if id := o.Spec.Workflow.InstanceID; id != "" {
		meta.Labels = map[string]string{v1alpha1.LabelInstanceID: id}
	}
	return meta
}

// refersToTemplate reports whether the Workflows that come of the options have their spec in a template.
func (o Options) refersToTemplate() bool {
	return o.Spec.Workflow.ByReference || o.kind() == KindWorkflowTemplate || o.kind() == KindClusterWorkflowTemplate
}

// Namespace is where a spec's runs go.
func Namespace(spec v1alpha1.AppGraphSpec) string {
	return cmp.Or(spec.Workflow.Namespace, v1alpha1.DefaultWorkflowNamespace)
}
