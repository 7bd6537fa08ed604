package workflow

import (
	"regexp"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// sensor is the part of an Argo Events Sensor that a release needs.
type sensor struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Template struct {
			ServiceAccountName string `json:"serviceAccountName"`
		} `json:"template"`
		Dependencies [1]sensorDependency `json:"dependencies"`
		Triggers     [1]sensorTrigger    `json:"triggers"`
	} `json:"spec"`
}

type sensorDependency struct {
	Name            string `json:"name"`
	EventSourceName string `json:"eventSourceName"`
	EventName       string `json:"eventName"`
	Filters         struct {
		Data [1]struct {
			Path  string   `json:"path"`
			Type  string   `json:"type"`
			Value []string `json:"value"`
		} `json:"data"`
	} `json:"filters"`
}

type sensorTrigger struct {
	Template struct {
		Name string `json:"name"`
		K8s  struct {
			Operation string `json:"operation"`
			Source    struct {
				Resource struct {
					metav1.TypeMeta `json:",inline"`
					Metadata        metav1.ObjectMeta `json:"metadata"`
					Spec            wfv1.WorkflowSpec `json:"spec"`
				} `json:"resource"`
			} `json:"source"`
			Parameters [1]struct {
				Src struct {
					DependencyName string `json:"dependencyName"`
					DataKey        string `json:"dataKey"`
				} `json:"src"`
				Dest string `json:"dest"`
			} `json:"parameters"`
		} `json:"k8s"`
	} `json:"template"`
}

func newSensor(meta metav1.ObjectMeta, template wfv1.WorkflowTemplateRef, known []string, eventSource string) *sensor {
	const field = "body." + changedParameter
	s := &sensor{TypeMeta: metav1.TypeMeta{APIVersion: argoapi.GroupVersion.String(), Kind: "Sensor"}, ObjectMeta: meta}
	s.Spec.Template.ServiceAccountName = "syncdag-sensor"

	dependency := &s.Spec.Dependencies[0]
	dependency.Name = "event"
	dependency.EventSourceName, dependency.EventName = argoapi.SplitID(eventSource)
	filter := &dependency.Filters.Data[0]
	filter.Path, filter.Type = field, "string"
	for _, name := range known {
		// A filter's values are regular expressions.
		filter.Value = append(filter.Value, "^"+regexp.QuoteMeta(name)+"$")
	}

	s.Spec.Triggers[0].Template.Name = meta.Name
	create := &s.Spec.Triggers[0].Template.K8s
	create.Operation = "create"
	workflow := &create.Source.Resource
	workflow.TypeMeta = metav1.TypeMeta{APIVersion: argoapi.GroupVersion.String(), Kind: string(KindWorkflow)}
	workflow.Metadata = metav1.ObjectMeta{GenerateName: meta.Name + "-", Namespace: meta.Namespace, Labels: meta.Labels}
	workflow.Spec.WorkflowTemplateRef = &template
	workflow.Spec.Arguments.Parameters = []wfv1.Parameter{{Name: changedParameter, Value: wfv1.AnyStringPtr(ChangedAll)}}
	parameter := &create.Parameters[0]
	parameter.Src.DependencyName, parameter.Src.DataKey, parameter.Dest = dependency.Name, field, "spec.arguments.parameters.0.value"
	return s
}
