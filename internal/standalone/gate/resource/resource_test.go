package resource

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"
)

func TestWhatCountsAsMet(t *testing.T) {
	const ready = `{type: Ready, status: "True"`
	for _, test := range []struct {
		metadata, status string
		gate             Gate
		want             string
	}{
		{want: "Widget shop/a exists"},
		{status: "conditions: [" + ready + "}]", gate: Gate{Condition: "ready"}, want: "has the condition ready"},
		{status: `conditions: [{type: Stalled, status: "False"}]`, gate: Gate{Condition: "Stalled=False"}, want: "has the condition"},

		{gate: Gate{Name: "b"}, want: "timed out after 0s: Widget shop/b does not exist"},
		{gate: Gate{Kind: "Gadget"}, want: "the cluster has no kind Gadget in example.com/v1"},
		{gate: Gate{Kind: "Fleet"}, want: "is in no namespace"},
		{metadata: `deletionTimestamp: "2030-01-01T00:00:00Z", finalizers: [a/b]`, want: "is being deleted"},
		{gate: Gate{Condition: "Stalled=False"}, want: "has no condition Stalled"},
		{status: `conditions: [{type: Ready, status: "False", message: no issuer}]`, gate: Gate{Condition: "Ready"}, want: "has Ready=False: no issuer"},
		{status: "conditions: [" + ready + ", observedGeneration: 1}]", gate: Gate{Condition: "Ready"}, want: "is of generation 1"},
		{status: `observedGeneration: "1", conditions: [` + ready + "}]", gate: Gate{Condition: "Ready"}, want: "is of generation 1"},
	} {
		object := &unstructured.Unstructured{}
		manifest := "{apiVersion: example.com/v1, kind: Widget, metadata: {namespace: shop, name: a, generation: 2, " + test.metadata + "}, status: {" + test.status + "}}"
		if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
			t.Fatal(err)
		}
		version := schema.GroupVersion{Group: "example.com", Version: "v1"}
		mapper := meta.NewDefaultRESTMapper(nil)
		mapper.Add(version.WithKind("Widget"), meta.RESTScopeNamespace)
		mapper.Add(version.WithKind("Fleet"), meta.RESTScopeRoot)
		gate := Gate{APIVersion: version.String(), Kind: cmp.Or(test.gate.Kind, "Widget"), Namespace: "shop", Name: cmp.Or(test.gate.Name, "a"), Condition: test.gate.Condition}
		last := ""
		err := gate.Run(t.Context(), fake.NewClientBuilder().WithRESTMapper(mapper).WithObjects(object).Build(), func(line string) { last = line })
		passes := strings.Contains(test.want, "exists") || strings.Contains(test.want, "has the condition")
		if got := fmt.Sprint(last, err); (err == nil) != passes || !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", manifest, got, test.want)
		}
	}
}
