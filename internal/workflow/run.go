package workflow

import (
	"cmp"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/templates"
)

// The Workflow of an AppGraph's run decides nothing. Its steps are suspend nodes, which the controller
// ends as its records say. The engine runs only users' own gates, once the node before one has ended.

// SupersededPrefix starts the message of a step that left its app to something newer.
const SupersededPrefix = "superseded: "

// Templates that only a run has.
const (
	// stepTemplate stands for an app's sync and its wait for Ready.
	stepTemplate = "app"
	// TurnTemplate comes before an app's first gate, which must not start until the controller says so.
	TurnTemplate = "turn"
)

// Parameters of a run's steps.
const (
	parameterRevisions = "revisions"
	parameterTerms     = "terms"
	parameterRollback  = "rollback"
)

// Part is what a run is to do with one app.
type Part struct {
	Revisions     []string
	Before, After []v1alpha1.TemplateCall
	Facts         Facts
	// Terms identifies the gates, with their parameters and any Facts that they get.
	Terms    string
	Rollback bool
}

// RevisionsText is how a step shows revisions.
func RevisionsText(revisions []string) string { return withoutBraces(strings.Join(revisions, " ")) }

// withoutBraces keeps a tag or a name from being taken for one of the engine's variables.
func withoutBraces(text string) string { return strings.ReplaceAll(text, "{", "(") }

// OfRun returns the Workflow of an AppGraph's run. parts holds one for each app of the order.
func OfRun(order *ordering.Order, parts map[string]Part, spec v1alpha1.AppGraphSpec, name string) (*wfv1.Workflow, error) {
	spec.Steps, spec.Parallelism = v1alpha1.StepsPod, 0
	d, faults := layOut(order, Options{Rules: ordering.Rules{Spec: spec}}, quickTasks, func(d *dag) {
		d.parts = parts
		d.addApps()
	})
	workflow := &wfv1.Workflow{Spec: d.spec()}
	tellExitHandler(&workflow.Spec)
	workflow.Name, workflow.Namespace = name, Namespace(spec)
	workflow.Labels, workflow.Annotations = d.marks()
	workflow.Labels[v1alpha1.LabelSteps] = string(v1alpha1.StepsController)
	for _, warning := range faults.Warnings() {
		metav1.SetMetaDataAnnotation(&workflow.ObjectMeta, v1alpha1.AnnotationAddedWaits, warning.Cause)
	}
	return workflow, faults.Err()
}

// addPart returns what the apps after this one must depend on.
func (d *dag) addPart(node *ordering.Node, after []string) []string {
	part, name := d.parts[node.ID], d.names.of[node.ID]
	if len(part.Before) > 0 {
		var args arguments
		args.add(ParameterTarget, node.ID)
		after = d.addTask(wfv1.DAGTask{Name: d.names.claim(name+"-turn", node.ID), Template: TurnTemplate}, after, args)
	}
	after = d.addGates(node, name+"-before-", part.Before, after)
	var args arguments
	args.add(ParameterApp, node.ID)
	args.add(parameterRevisions, RevisionsText(part.Revisions))
	args.add(parameterTerms, part.Terms)
	if part.Rollback {
		args.add(parameterRollback, "true")
	}
	after = d.addTask(wfv1.DAGTask{Name: name, Template: stepTemplate}, after, args)
	return d.addGates(node, name+"-after-", part.After, after)
}

// BuiltIn reports a gate that the controller carries out itself, with no pod.
func BuiltIn(gate v1alpha1.TemplateCall) bool {
	return gate.Is(templates.Approve) || gate.Is(templates.Soak)
}

func runTemplates() []wfv1.Template {
	suspended := func(name string, inputs ...string) wfv1.Template {
		template := wfv1.Template{Name: name, Suspend: &wfv1.SuspendTemplate{}}
		for _, input := range inputs {
			template.Inputs.Parameters = append(template.Inputs.Parameters, wfv1.Parameter{Name: input})
		}
		return template
	}
	return []wfv1.Template{
		withOutcome(suspended(stepTemplate, ParameterApp)),
		withOutcome(suspended(TurnTemplate, ParameterTarget)),
		withOutcome(suspended(templates.Soak, ParameterTarget)),
		// With no such output, a person can also end it in Argo Workflows.
		suspended(templates.Approve, ParameterTarget),
	}
}

func (t Task) argument(name string) string {
	if t.declared == nil {
		return ""
	}
	return cmp.Or(t.declared.Arguments.GetParameterByName(name), &wfv1.Parameter{}).GetValue()
}

// Revisions returns the RevisionsText of a run's step.
func (t Task) Revisions() string { return t.argument(parameterRevisions) }

// SoaksFor is the duration of a soak gate, or 0.
func (t Task) SoaksFor() time.Duration {
	if t.Gate != templates.Soak {
		return 0
	}
	return ptr.To(v1alpha1.Duration(t.argument("duration"))).Or(v1alpha1.DefaultSoak)
}

// Terms returns the Part's, for a run's step.
func (t Task) Terms() string { return t.argument(parameterTerms) }

// RollsBack reports a run's step that is a rollback.
func (t Task) RollsBack() bool { return t.argument(parameterRollback) != "" }

// notReached is the message of a node that is failed in the place of one that the engine would omit.
const notReached = "skipped, as a task before it did not succeed"

// Superseded reports a task that was left to something newer, or never reached.
func (t Task) Superseded() bool {
	isNoVerdict := strings.HasPrefix(t.Message, SupersededPrefix) || t.Message == notReached
	return t.Phase == wfv1.NodeOmitted || t.Phase.FailedOrError() && isNoVerdict
}

// StepOf returns the one of an app's tasks that is no gate.
func StepOf(tasks []Task) Task {
	return tasks[max(slices.IndexFunc(tasks, func(task Task) bool { return task.Gate == "" }), 0)]
}
