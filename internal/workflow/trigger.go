package workflow

import (
	"cmp"
	"regexp"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/graph"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Trigger is a way to start a release on an event.
type Trigger string

// The triggers: a WorkflowEventBinding for Argo Workflows' event API, or an Argo Events Sensor.
const (
	TriggerBinding Trigger = "binding"
	TriggerSensor  Trigger = "sensor"
)

const changedParameter = "changed"

// ParameterWithDependencies has the plan of an event also release the changes that it would otherwise wait for.
const ParameterWithDependencies = "with-dependencies"

// ChangedAll in an event releases every app.
const ChangedAll = "all"

// plainURL is text that means nothing to an expression or a template.
var plainURL = regexp.MustCompile(`^[-a-zA-Z0-9_.:/@~+%]+$`)

// knownNames are all that an event may say has changed. Nothing else gets past the trigger.
func knownNames(order *ordering.Order) []string {
	names := graph.SetOf(ChangedAll)
	for _, id := range order.Selected() {
		node := order.Nodes[id]
		names[id], names[node.Name()] = true, true
		for _, source := range node.App.Sources() {
			if url := strings.TrimSuffix(argoapi.WithoutPasswords(source.RepoURL), ".git"); plainURL.MatchString(url) {
				names[url], names[url+".git"] = true, true
			}
		}
	}
	return names.Sorted()
}

func trigger(order *ordering.Order, options Options) []metav1.Object {
	meta := options.meta()
	template := wfv1.WorkflowTemplateRef{Name: options.name(), ClusterScope: options.kind() == KindClusterWorkflowTemplate}
	switch options.Trigger {
	case TriggerBinding:
		return []metav1.Object{binding(meta, template, knownNames(order))}
	case TriggerSensor:
		return []metav1.Object{newSensor(meta, template, knownNames(order), cmp.Or(options.EventSource, "webhook/"+meta.Name))}
	}
	return nil
}

func binding(meta metav1.ObjectMeta, template wfv1.WorkflowTemplateRef, known []string) *wfv1.WorkflowEventBinding {
	const changed = `string(payload?.` + changedParameter + ` ?? "` + ChangedAll + `")`
	return &wfv1.WorkflowEventBinding{
		TypeMeta:   metav1.TypeMeta{APIVersion: argoapi.GroupVersion.String(), Kind: "WorkflowEventBinding"},
		ObjectMeta: meta,
		Spec: wfv1.WorkflowEventBindingSpec{
			Event: wfv1.Event{Selector: `discriminator == "` + meta.Name + `" && ` + changed + " in [\n  \"" + strings.Join(known, "\",\n  \"") + "\"\n]"},
			Submit: &wfv1.Submit{WorkflowTemplateRef: template, Arguments: &wfv1.Arguments{Parameters: []wfv1.Parameter{
				{Name: changedParameter, ValueFrom: &wfv1.ValueFrom{Event: changed}},
			}}},
		},
	}
}
