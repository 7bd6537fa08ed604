package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubejson "sigs.k8s.io/json"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// DeclaredAppGraph is an AppGraph, and where it is written.
type DeclaredAppGraph struct {
	*v1alpha1.AppGraph
	from     origin
	document *yaml.Node
	// faults are its unknown fields, and those of the wrong type.
	faults ordering.Faults
}

// Rules returns its spec, with the place of each field.
func (d DeclaredAppGraph) Rules() ordering.Rules {
	fieldPlace := func(field string) ordering.Place { return d.from.at(lineOf(d.document, field)) }
	return ordering.Rules{Spec: d.Spec, Namespace: d.Namespace, Place: d.from.at(d.document.Line), FieldPlace: fieldPlace}
}

// RulesFor returns its rules for some files. Those may be what a root applies, and lack that root's own manifest.
func (d DeclaredAppGraph) RulesFor(in ordering.Input) ordering.Rules {
	if hasOneRoot(in) {
		// A name in spec.parents that is missing here is a mistake.
		return d.Rules()
	}
	return d.Rules().ForFiles(in)
}

// hasOneRoot reports an input in which one app manages all the others.
func hasOneRoot(in ordering.Input) bool {
	tops := slices.DeleteFunc(slices.Clone(in.Apps), func(app ordering.App) bool { return app.Parent != "" || app.Set() != "" })
	return len(tops) == 1 && slices.ContainsFunc(in.Apps, func(app ordering.App) bool { return app.Parent == tops[0].ID() })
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
	declared := declareAppGraph(from, found[0], "")
	return declared, declared.faults
}

// declareAppGraph reads all but the status, which is the controller's. namespace is given to one that has none.
func declareAppGraph(from origin, document *yaml.Node, namespace string) DeclaredAppGraph {
	var written struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta     `json:"metadata"`
		Spec            v1alpha1.AppGraphSpec `json:"spec"`
		Status          json.RawMessage       `json:"status"`
	}
	c := &content{}
	unknown, err := kubejson.UnmarshalStrict(appendJSON(nil, document, ""), &written)
	c.decoded(from, document, err)
	for _, problem := range unknown {
		line := document.Line
		if field := kubejson.FieldError(nil); errors.As(problem, &field) {
			line = lineOf(document, field.FieldPath())
		}
		c.fault(ordering.FaultBadConfig, from.at(line), problem.Error(), "Check its spelling and indentation against docs/fields.md.")
	}
	meta := metav1.ObjectMeta{Name: written.Metadata.Name, Namespace: cmp.Or(written.Metadata.Namespace, namespace)}
	return DeclaredAppGraph{&v1alpha1.AppGraph{ObjectMeta: meta, Spec: written.Spec}, from, document, c.faults}
}

// isCopyOf reports one AppGraph that was read twice, as by itself and through the app that manages it.
func (d DeclaredAppGraph) isCopyOf(other DeclaredAppGraph) bool {
	return d.Name == other.Name && d.from.path == other.from.path && reflect.DeepEqual(d.Spec, other.Spec)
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
