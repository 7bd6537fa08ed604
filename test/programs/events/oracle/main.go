// Command oracle validates the Sensor on stdin with Argo Events' own code, and
// prints for each argument, an event's body, whether the Sensor's filter lets it through.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"

	"github.com/argoproj/argo-events/pkg/apis/events/v1alpha1"
	"github.com/argoproj/argo-events/pkg/reconciler/sensor"
	"github.com/argoproj/argo-events/pkg/sensors/dependencies"
)

func main() {
	var object v1alpha1.Sensor
	decoder := json.NewDecoder(os.Stdin)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&object); err != nil {
		log.Fatal(err)
	}
	bus := &v1alpha1.EventBus{Spec: v1alpha1.EventBusSpec{JetStream: &v1alpha1.JetStreamBus{}}}
	if err := sensor.ValidateSensor(&object, bus); err != nil {
		log.Fatal(err)
	}
	dependency := object.Spec.Dependencies[0]
	for _, body := range os.Args[1:] {
		event := &v1alpha1.Event{Context: &v1alpha1.EventContext{DataContentType: "application/json"}, Data: []byte(`{"body":` + body + `}`)}
		passes, err := dependencies.Filter(event, dependency.Filters, dependency.FiltersLogicalOperator)
		fmt.Println(passes && err == nil)
	}
}
