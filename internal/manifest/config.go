package manifest

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	kubejson "sigs.k8s.io/json"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// DeclaredAppGraph is an AppGraph, and where it is written.
type DeclaredAppGraph struct {
	*v1alpha1.AppGraph
	from     origin
	document *yaml.Node
}

// Rules returns its spec, with the place of each field.
func (d DeclaredAppGraph) Rules() ordering.Rules {
	fieldPlace := func(field string) ordering.Place { return d.from.at(lineOf(d.document, field)) }
	return ordering.Rules{Spec: d.Spec, Namespace: d.Namespace, Place: d.from.at(d.document.Line), FieldPlace: fieldPlace}
}

// ReadConfig reads the one AppGraph in a file, refusing fields that it does not know.
func ReadConfig(name string) (DeclaredAppGraph, ordering.Faults) {
	r, from := &content{}, origin{name: name}
	written, err := readFileText(name)
	if err != nil {
		r.unreadable(name, err)
		return DeclaredAppGraph{}, r.faults
	}
	documents, broken := parse(written)
	if broken != nil {
		r.broken(from, broken, true)
		return DeclaredAppGraph{}, r.faults
	}
	var found []*yaml.Node
	for _, document := range documents {
		if text(document, "kind") == "AppGraph" {
			found = append(found, document)
		}
	}
	if len(found) != 1 {
		r.fault(ordering.FaultBadConfig, from.at(1), fmt.Sprintf("the file has %d AppGraphs", len(found)),
			"Give a file with one document of apiVersion "+v1alpha1.GroupVersion.String()+" and kind AppGraph.")
		return DeclaredAppGraph{}, r.faults
	}
	appGraph := &v1alpha1.AppGraph{}
	unknown, err := kubejson.UnmarshalStrict(appendJSON(nil, found[0], ""), appGraph)
	r.decoded(from, found[0], err)
	for _, problem := range unknown {
		line := found[0].Line
		if field := kubejson.FieldError(nil); errors.As(problem, &field) {
			line = lineOf(found[0], field.FieldPath())
		}
		r.fault(ordering.FaultBadConfig, from.at(line), problem.Error(), "Check its spelling and indentation against docs/appgraph.md.")
	}
	return DeclaredAppGraph{appGraph, from, found[0]}, r.faults
}

// lineOf follows a path such as spec.overrides[1].apps as far as it leads.
func lineOf(node *yaml.Node, path string) int {
	line := node.Line
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if key := keyNode(node, step); key != nil {
			line, node = key.Line, get(node, step)
			continue
		}
		for i, item := range items(node) {
			if fmt.Sprint(i) == step {
				line, node = item.Line, item
			}
		}
	}
	return line
}
