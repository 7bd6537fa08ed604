package generator

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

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
	// Schedule and TimeZone are a CronWorkflow's. The default zone is the engine's.
	Schedule, TimeZone string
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
	if faults.Err() == nil {
		faults = append(faults, RequireApps(in, order)...)
	}
	if err := append(faults, options.check()...).Err(); err != nil {
		return Output{}, err
	}
	output, err := Write(order, options)
	output.Warnings = slices.Concat(faults, automatedApps(in, order), output.Warnings)
	return output, err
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
	o.checkSchedule(c)
	if o.Trigger != "" && !slices.Contains([]Kind{KindWorkflowTemplate, KindClusterWorkflowTemplate}, o.kind()) {
		c.report("trigger", "an event can start only a template", "Use --kind WorkflowTemplate or ClusterWorkflowTemplate.")
	}
	if o.EventSource != "" && !ValidID(o.EventSource) {
		c.report("event source", fmt.Sprintf("%q is not source/event", o.EventSource), "Name the EventSource and its event, as in webhook/release.")
	}
	return c.faults
}
