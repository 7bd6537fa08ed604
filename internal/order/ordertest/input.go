// Package ordertest describes Applications briefly, for tests.
package ordertest

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order"
)

// Input reads apps separated by semicolons, each "name" followed by any of
// wave=N, after=a,b, in=parent, on=cluster, role=label, set=name and tree.
func Input(description string) order.Input {
	var in order.Input
	for i, text := range strings.Split(description, ";") {
		words := strings.Fields(text)
		app := order.App{Application: &argoapi.Application{}, Place: order.Place{File: "apps.yaml", Line: i + 1}}
		app.Namespace, app.Name = argoapi.SplitID(argoapi.Qualify(words[0], "argocd"))
		app.Annotations, app.Labels = map[string]string{}, map[string]string{}
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "wave":
				app.Annotations[v1alpha1.AnnotationSyncWave] = value
			case "after":
				app.Annotations[v1alpha1.AnnotationDependsOn] = value
			case "tree":
				app.Annotations[v1alpha1.AnnotationWaveOrder] = "BTree"
			case "in":
				app.Parent = "argocd/" + value
			case "on":
				app.Spec.Destination.Name = value
			case "role":
				app.Labels["role"] = value
			case "set":
				app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: value}}
			}
		}
		in.Apps = append(in.Apps, app)
	}
	return in
}

// Rules reads an AppGraph's spec from YAML.
func Rules(t *testing.T, spec string) order.Rules {
	t.Helper()
	var r order.Rules
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &r.Spec); err != nil {
		t.Fatal(err)
	}
	return r
}
