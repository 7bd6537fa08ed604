package generator

import (
	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Parameters that tell which app a task belongs to.
const (
	ParameterApp    = workflow.ParameterApp
	ParameterTarget = workflow.ParameterTarget
)

// The kinds.
const (
	KindWorkflow                = workflow.KindWorkflow
	KindWorkflowTemplate        = workflow.KindWorkflowTemplate
	KindClusterWorkflowTemplate = workflow.KindClusterWorkflowTemplate
	KindCronWorkflow            = workflow.KindCronWorkflow
)

// The triggers: a WorkflowEventBinding for Argo Workflows' event API, or an Argo Events Sensor.
const (
	TriggerBinding = workflow.TriggerBinding
	TriggerSensor  = workflow.TriggerSensor
)

// JoinTemplate is the template of a task that stands for many edges.
const JoinTemplate = workflow.JoinTemplate

// Kind is the kind of object that holds the DAG.
type Kind = workflow.Kind

// Options say what to generate. The zero value gives a Workflow that uses the installed library.
type Options = workflow.Options

// Output is the result of Generate.
type Output = workflow.Output

// Planned returns the Workflow of a run that is already planned: it has no plan task, and its
// steps read the ConfigMap that has the Workflow's name. That plan must hold order.PackedNeeds.
func Planned(order *Order, spec v1alpha1.AppGraphSpec, name string) (*wfv1.Workflow, error) {
	return workflow.Planned(order, spec, name)
}

// WorkflowNamespace is where a spec's runs go.
func WorkflowNamespace(spec v1alpha1.AppGraphSpec) string { return workflow.Namespace(spec) }

// OutcomeParameter is the output of a suspend node that an executor carries
// out. Having no default, it keeps `argo resume` from completing the node.
const OutcomeParameter = workflow.OutcomeParameter

// Trigger is a way to start a release on an event.
type Trigger = workflow.Trigger

// ChangedAll in an event releases every app.
const ChangedAll = workflow.ChangedAll

// Objects returns the workflow that plans and releases an order with no faults, and its trigger.
// With spec.workflow.byReference, a Workflow or CronWorkflow comes after the WorkflowTemplate that it refers to.
func Objects(order *Order, options Options) ([]metav1.Object, error) {
	output, err := workflow.Write(order, options)
	return output.Objects, err
}
