// Package workflow writes an order as an Argo Workflows DAG, and reads how far one has come. It uses no client and no clock.
package workflow

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow/encode"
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
	ordering.Rules
	// Name is the object's name, or for a Workflow the start of it. The default is "release".
	Name string
	// Kind defaults to Workflow, or with a Trigger to WorkflowTemplate.
	Kind Kind
	// Inline copies in the templates that are used, so that no library need be installed.
	Inline bool
	// IgnoreGates lets the workflow sync apps that are behind the gates of an AppGraph.
	IgnoreGates bool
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
	Warnings ordering.Faults
}

// YAML returns the objects as YAML documents.
func (o Output) YAML() ([]byte, error) { return encode.YAML(o.Objects...) }

// JSON returns the object as JSON, or a List where there are several.
func (o Output) JSON() ([]byte, error) { return encode.JSON(o.Objects...) }

func (o Options) name() string { return cmp.Or(o.Name, "release") }

func (o Options) kind() Kind {
	if o.Trigger != "" {
		return cmp.Or(o.Kind, KindWorkflowTemplate)
	}
	return cmp.Or(o.Kind, KindWorkflow)
}

// Check reports options that make no sense.
func Check(o Options) ordering.Faults {
	// Argo adds a suffix of up to 11 characters, and a Workflow's name must fit a label.
	const longestName = 52
	c := &ordering.Checker{}
	ordering.OneOf(c, "kind", o.Kind, KindWorkflow, KindWorkflowTemplate, KindClusterWorkflowTemplate, KindCronWorkflow)
	ordering.OneOf(c, "trigger", o.Trigger, TriggerBinding, TriggerSensor)
	if len(o.name()) > longestName || validation.IsDNS1123Subdomain(o.name()) != nil {
		c.Report("name", fmt.Sprintf("%q is not a valid name", o.Name), "Use up to 52 lower-case letters, digits and '-'.")
	}
	o.checkSchedule(c)
	if o.Spec.Steps == v1alpha1.StepsLocal && (o.kind() != KindWorkflow || o.Trigger != "") {
		c.Report("steps", "local steps need `syncdag run`, which a schedule or an event does not start", "Use --steps runner.")
	}
	if o.Trigger != "" && !slices.Contains([]Kind{KindWorkflowTemplate, KindClusterWorkflowTemplate}, o.kind()) {
		c.Report("trigger", "an event can start only a template", "Use --kind WorkflowTemplate or ClusterWorkflowTemplate.")
	}
	if o.EventSource != "" && !ordering.ValidID(o.EventSource) {
		c.Report("event source", fmt.Sprintf("%q is not source/event", o.EventSource), "Name the EventSource and its event, as in webhook/release.")
	}
	return c.Faults
}
