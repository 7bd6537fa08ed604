package generator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/internal/encode"
)

// Kind is the kind of object that holds the DAG.
type Kind string

// The kinds.
const (
	KindWorkflow                Kind = "Workflow"
	KindWorkflowTemplate        Kind = "WorkflowTemplate"
	KindClusterWorkflowTemplate Kind = "ClusterWorkflowTemplate"
	KindCronWorkflow            Kind = "CronWorkflow"
)

// Options say what to generate. The zero value gives a Workflow that uses the installed library.
type Options struct {
	Rules
	// Name is the object's name, or for a Workflow the start of it. The default is "release".
	Name string
	// Kind defaults to Workflow, or with a Trigger to WorkflowTemplate.
	Kind Kind
	// Inline copies in the templates that are used, so that no library need be installed.
	Inline bool
	// Schedule is a CronWorkflow's.
	Schedule string
	// Trigger adds an object that starts the workflow on an event.
	Trigger Trigger
	// EventSource is "source/event" of the Argo Events EventSource that a Sensor listens to.
	EventSource string
}

// Output is the result of Generate.
type Output struct {
	// Objects are the workflow and then its trigger, if any.
	Objects  []metav1.Object
	Warnings Faults
}

// YAML returns the objects as YAML documents.
func (o Output) YAML() ([]byte, error) { return encode.YAML(o.Objects...) }

// JSON returns the object as JSON, or a List where there are several.
func (o Output) JSON() ([]byte, error) { return encode.JSON(o.Objects...) }

// Generate orders the input and returns its workflow. For bad input the error is a Faults with all of them.
func Generate(in Input, options Options) (Output, error) {
	order, faults := NewOrder(in, options.Rules)
	if len(faults) == 0 {
		faults = RequireApps(in, order)
	}
	if err := append(faults, options.check()...).Err(); err != nil {
		return Output{}, err
	}
	objects, err := Objects(order, options)
	return Output{Objects: objects, Warnings: append(faults, automatedApps(in, order)...)}, err
}

// RequireApps reports an order that selects no app.
func RequireApps(in Input, order *Order) Faults {
	switch {
	case len(order.Selected()) > 0:
		return nil
	case len(in.Apps) > 0:
		return Faults{{Name: FaultNoApplications, Cause: fmt.Sprintf("none of the %d Applications is selected", len(in.Apps)),
			Remedy: "Check selector, projects, parents, namespaces and exclude."}}
	}
	return Faults{{Name: FaultNoApplications, Cause: "no Applications found",
		Remedy: "Point at files or folders that hold Argo CD Applications, pipe them to `-`, or use --live."}}
}

func (o Options) name() string { return cmp.Or(o.Name, "release") }

func (o Options) kind() Kind {
	if o.Trigger != "" {
		return cmp.Or(o.Kind, KindWorkflowTemplate)
	}
	return cmp.Or(o.Kind, KindWorkflow)
}

func (o Options) check() Faults {
	// Argo adds a suffix of up to 11 characters, and a Workflow's name must fit a label.
	const longestName = 52
	c := &checker{}
	oneOf(c, "kind", o.Kind, KindWorkflow, KindWorkflowTemplate, KindClusterWorkflowTemplate, KindCronWorkflow)
	oneOf(c, "trigger", o.Trigger, TriggerBinding, TriggerSensor)
	if len(o.name()) > longestName || validation.IsDNS1123Subdomain(o.name()) != nil {
		c.report("name", fmt.Sprintf("%q is not a valid name", o.Name), "Use up to 52 lower-case letters, digits and '-'.")
	}
	if _, err := cron.ParseStandard(o.Schedule); err != nil && o.kind() == KindCronWorkflow {
		c.report("schedule", err.Error(), `A CronWorkflow needs one, such as --schedule "0 2 * * *".`)
	}
	if o.Schedule != "" && o.kind() != KindCronWorkflow {
		c.report("schedule", "only a CronWorkflow has one", "Add --kind CronWorkflow.")
	}
	if o.Trigger != "" && !slices.Contains([]Kind{KindWorkflowTemplate, KindClusterWorkflowTemplate}, o.kind()) {
		c.report("trigger", "an event can start only a template", "Use --kind WorkflowTemplate or ClusterWorkflowTemplate.")
	}
	if o.EventSource != "" && !ValidID(o.EventSource) {
		c.report("event source", fmt.Sprintf("%q is not source/event", o.EventSource), "Name the EventSource and its event, as in webhook/release.")
	}
	return c.faults
}

// Objects returns the workflow that plans and releases an order with no faults, and its trigger.
func Objects(order *Order, options Options) ([]metav1.Object, error) {
	d := newDAG(order, options)
	d.addPlan()
	d.addApps()
	spec := d.spec()
	if err := slices.Concat(options.check(), d.checkParallelism(), checkSize(spec, order)).Err(); err != nil {
		return nil, err
	}
	meta := metav1.ObjectMeta{Name: options.name(), Namespace: WorkflowNamespace(options.Spec)}
	kind := metav1.TypeMeta{APIVersion: argocd.GroupVersion.String(), Kind: string(options.kind())}
	labels, annotations := d.marks()
	var object metav1.Object
	switch options.kind() {
	case KindWorkflowTemplate:
		spec.WorkflowMetadata = &wfv1.WorkflowMetadata{Labels: labels, Annotations: annotations}
		object = &wfv1.WorkflowTemplate{TypeMeta: kind, ObjectMeta: meta, Spec: spec}
	case KindClusterWorkflowTemplate:
		meta.Namespace, spec.WorkflowMetadata = "", &wfv1.WorkflowMetadata{Labels: labels, Annotations: annotations}
		object = &wfv1.ClusterWorkflowTemplate{TypeMeta: kind, ObjectMeta: meta, Spec: spec}
	case KindCronWorkflow:
		object = &wfv1.CronWorkflow{TypeMeta: kind, ObjectMeta: meta, Spec: wfv1.CronWorkflowSpec{
			Schedules: []string{options.Schedule}, ConcurrencyPolicy: wfv1.ForbidConcurrent,
			WorkflowMetadata: &metav1.ObjectMeta{Labels: labels, Annotations: annotations}, WorkflowSpec: spec,
		}}
	case KindWorkflow:
		meta.GenerateName, meta.Name, meta.Labels, meta.Annotations = meta.Name+"-", "", labels, annotations
		object = &wfv1.Workflow{TypeMeta: kind, ObjectMeta: meta, Spec: spec}
	}
	return append([]metav1.Object{object}, trigger(order, options)...), nil
}

// Planned returns the Workflow of a run that is already planned: it has no plan
// task, and its steps read the ConfigMap that has the Workflow's name. A large
// run is cut into nested DAGs wherever all that follows waits for all that came before.
func Planned(order *Order, spec v1alpha1.AppGraphSpec, name string) (*wfv1.Workflow, error) {
	d := newDAG(order, Options{Rules: Rules{Spec: spec}})
	d.plan = name
	d.addApps()
	d.cutIntoStages()
	workflow := &wfv1.Workflow{Spec: d.spec()}
	workflow.Name, workflow.Namespace = name, WorkflowNamespace(spec)
	workflow.Labels, workflow.Annotations = d.marks()
	return workflow, checkSize(workflow.Spec, order).Err()
}

// WorkflowNamespace is where a spec's runs go.
func WorkflowNamespace(spec v1alpha1.AppGraphSpec) string {
	return cmp.Or(spec.Workflow.Namespace, v1alpha1.DefaultWorkflowNamespace)
}

// Argo refuses a Workflow whose spec and compressed node statuses exceed 1 MiB,
// and Linux refuses an argument of 128 KiB.
const (
	mostWorkflowBytes  = 1 << 20
	statusBytesPerTask = 250
	mostArgumentBytes  = 127 << 10
)

func checkSize(spec wfv1.WorkflowSpec, order *Order) Faults {
	var tasks []wfv1.DAGTask
	for _, template := range spec.Templates {
		if template.DAG != nil {
			tasks = append(tasks, template.DAG.Tasks...)
		}
	}
	encoded, _ := json.Marshal(spec) // plain data
	cause := ""
	if size := len(encoded) + len(tasks)*statusBytesPerTask; size > mostWorkflowBytes {
		cause = fmt.Sprintf("it would grow to about %d KiB, and Argo Workflows allows %d", size>>10, mostWorkflowBytes>>10)
	}
	for _, task := range tasks {
		for _, parameter := range task.Arguments.Parameters {
			if size := len(parameter.GetValue()); size > mostArgumentBytes {
				cause = cmp.Or(cause, fmt.Sprintf("%s of task %s has %d KiB, and a pod's argument may have %d", parameter.Name, task.Name, size>>10, mostArgumentBytes>>10))
			}
		}
	}
	if cause == "" {
		return nil
	}
	return Faults{{Name: FaultTooLarge, Cause: fmt.Sprintf("%d apps are too many for one Workflow: %s", len(order.Selected()), cause),
		Remedy: "Split them with a selector, and use --external wait for dependencies between the parts."}}
}
