package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

var argoKinds = []string{"Application", "ApplicationSet", "AppProject"}

// isMeantAsAppGraph takes in misspellings, as passing one over would drop its gates in silence.
func isMeantAsAppGraph(version, kind string) bool {
	if strings.HasPrefix(version, v1alpha1.GroupVersion.Group+"/") {
		return !slices.Contains([]string{"Approval", "EarlierSpec", "Release", "StatusPage"}, kind)
	}
	return version != "" && strings.EqualFold(kind, "AppGraph")
}

func (c *content) readDocument(from origin, document *yaml.Node) {
	kind, version := text(document, "kind"), text(document, "apiVersion")
	argo := strings.HasPrefix(version, argoapi.GroupVersion.Group+"/")
	meant := slices.IndexFunc(argoKinds, func(known string) bool { return strings.EqualFold(known, kind) })
	switch repeated := repeatedKey(document); {
	case repeated != nil && (kind == "AppGraph" || mentionsApps(appendJSON(nil, document, ""))):
		c.hasBrokenAppGraph = c.hasBrokenAppGraph || kind == "AppGraph"
		c.fault(FaultBrokenYAML, from.at(repeated.Line), fmt.Sprintf("broken YAML: %q appears twice", repeated.Value), "Remove one, or put --- between two documents.")
	case document.Kind == yaml.SequenceNode:
		for _, item := range document.Content {
			if get(item, "apiVersion") != nil {
				c.readDocument(from, item)
			}
		}
	case strings.HasSuffix(kind, "List"):
		for _, item := range items(document, "items") {
			c.readDocument(from, item)
		}
	case argo && kind == "Application":
		c.addApp(from, document, nil)
	case argo && kind == "ApplicationSet":
		c.addSet(from, document)
	case argo && kind == "AppProject":
		c.addProject(from, document)
	case kind == "AppGraph" && version == v1alpha1.GroupVersion.String():
		c.appGraphs = append(c.appGraphs, declareAppGraph(from, document, c.namespace))
	case isMeantAsAppGraph(version, kind):
		c.hasBrokenAppGraph = true
		c.fault(FaultBadManifest, from.at(document.Line), fmt.Sprintf("this looks like an AppGraph, but has apiVersion %q and kind %q", version, kind),
			fmt.Sprintf("Write apiVersion: %s and kind: AppGraph.", v1alpha1.GroupVersion))
	case argo && shapedLikeArgo(document), meant >= 0 && (argo || !strings.Contains(version, "/") || shapedLikeArgo(document)):
		c.fault(FaultBadManifest, from.at(document.Line), fmt.Sprintf("this looks like an Argo CD object, but has apiVersion %q and kind %q", version, kind),
			fmt.Sprintf("Write apiVersion: %s and kind: %s.", argoapi.GroupVersion, argoKinds[max(meant, 0)]))
	case kind == "":
		c.readValues(from, document)
	default:
		if kind == "ConfigMap" && text(document, "metadata", "name") == argoapi.SettingsName {
			c.settings = texts(get(document, "data"))
		}
		if kind == "Secret" && text(document, "metadata", "labels", secretTypeLabel) == "cluster" {
			c.clusters = append(c.clusters, readCluster(document))
		}
		c.noteStrays(from, get(document, "metadata", "annotations"), kind+" "+text(document, "metadata", "name"))
	}
}

// shapedLikeArgo spots an Application or a set by its spec, so that a typo in its kind does not drop it from the order.
func shapedLikeArgo(document *yaml.Node) bool {
	spec := get(document, "spec")
	return get(spec, "destination") != nil && get(spec, "project") != nil || get(spec, "generators") != nil
}

// noteStrays leaves out sync-wave, which Argo CD reads on any resource.
func (c *content) noteStrays(from origin, mapping *yaml.Node, on string) {
	for _, name := range []string{v1alpha1.AnnotationDependsOn, v1alpha1.AnnotationBinaryTree, v1alpha1.AnnotationWaveOrder} {
		if key := keyNode(mapping, name); key != nil {
			c.strays = append(c.strays, Stray{from.at(key.Line), name, on})
		}
	}
}

// texts reads labels or annotations, whose values people often leave unquoted or write as a list.
func texts(mapping *yaml.Node) map[string]string {
	var values map[string]string
	for key, value := range fields(mapping) {
		if values == nil {
			values = make(map[string]string, len(mapping.Content)/2)
		}
		switch {
		case value.Tag == "!!null":
			values[key.Value] = ""
		case value.Kind == yaml.ScalarNode:
			values[key.Value] = value.Value
		default:
			values[key.Value] = string(appendJSON(nil, value, "name"))
		}
	}
	return values
}

func (c *content) meta(document *yaml.Node) metav1.ObjectMeta {
	metadata := get(document, "metadata")
	meta := metav1.ObjectMeta{
		Name: text(metadata, "name"), Namespace: cmp.Or(text(metadata, "namespace"), c.namespace), UID: types.UID(text(metadata, "uid")),
		Labels: texts(get(metadata, "labels")), Annotations: texts(get(metadata, "annotations")),
	}
	for _, owner := range items(metadata, "ownerReferences") {
		meta.OwnerReferences = append(meta.OwnerReferences, metav1.OwnerReference{Kind: text(owner, "kind"), Name: text(owner, "name")})
	}
	return meta
}

// decoded reports a field of the wrong type, and returns whether there was none.
func (c *content) decoded(from origin, document *yaml.Node, errs ...error) bool {
	err := cmp.Or(errs...)
	if err == nil {
		return true
	}
	line, cause := document.Line, err.Error()
	if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
		cause = fmt.Sprintf("%s cannot be a %s", cmp.Or(wrong.Field, "spec"), wrong.Value)
		if node := get(get(document, "spec"), strings.Split(wrong.Field, ".")...); node != nil {
			line = node.Line
		}
	}
	c.fault(FaultBadManifest, from.at(line), text(document, "metadata", "name")+": "+cause, "Correct the field's type or indentation.")
	return false
}

func (c *content) addApp(from origin, document *yaml.Node, set *argoapi.ApplicationSet) {
	app := ordering.App{Application: &argoapi.Application{ObjectMeta: c.meta(document)}, Place: from.at(document.Line), AnnotationLines: map[string]int{}}
	if !c.decoded(from, document, decode(get(document, "spec"), &app.Spec), decode(get(document, "status"), &app.Status)) {
		return
	}
	metadata := get(document, "metadata")
	annotations := get(metadata, "annotations")
	for key := range fields(annotations) {
		app.AnnotationLines[key.Value] = key.Line
	}
	if annotations != nil && annotations.Kind != yaml.MappingNode {
		c.fault(FaultBadManifest, from.at(annotations.Line), "the annotations of "+app.Name+" are not a mapping", "Write each as `name: value`, with a space after the colon and no dash before it.")
	}
	for _, elsewhere := range []*yaml.Node{metadata, get(metadata, "labels"), get(metadata, "annotation"), get(document, "annotations"), get(document, "spec", "annotations")} {
		for _, name := range []string{v1alpha1.AnnotationDependsOn, v1alpha1.AnnotationSyncWave} {
			if key := keyNode(elsewhere, name); key != nil && keyNode(annotations, name) == nil {
				c.fault(FaultBadManifest, from.at(key.Line), fmt.Sprintf("%s of %s is outside metadata.annotations, where it orders nothing", name, app.Name), "Move it under metadata.annotations.")
			}
		}
	}
	if set != nil {
		app.Namespace, app.OwnerReferences = set.Namespace, []metav1.OwnerReference{{Kind: "ApplicationSet", Name: set.Name}}
	}
	c.objects = append(c.objects, &object{app: &app, spec: get(document, "spec"), from: from, hasNamespace: text(metadata, "namespace") != ""})
}

func (c *content) addSet(from origin, document *yaml.Node) {
	spec := get(document, "spec")
	set := &ordering.Set{ApplicationSet: &argoapi.ApplicationSet{ObjectMeta: c.meta(document)}, Place: from.at(document.Line)}
	if !c.decoded(from, document, decode(get(spec, "strategy"), &set.Spec.Strategy), decode(get(document, "status"), &set.Status)) {
		return
	}
	_ = decode(get(spec, "generators"), &set.Spec.Generators) // expanding the set reports a bad one
	// A bad one of these brakes no deletion, which lint then says.
	_ = decode(get(spec, "syncPolicy"), &set.Spec.SyncPolicy)
	_ = decode(get(spec, "template", "metadata", "finalizers"), &set.Spec.Template.Metadata.Finalizers)
	c.noteStrays(from, get(document, "metadata", "annotations"), "ApplicationSet "+set.Name+" (not on its template)")
	// One that was read from a cluster comes with its apps.
	set.Expanded = set.UID == ""
	c.objects = append(c.objects, &object{set: set, spec: spec, from: from, hasNamespace: text(document, "metadata", "namespace") != ""})
}

func (c *content) addProject(from origin, document *yaml.Node) {
	project := &argoapi.AppProject{ObjectMeta: c.meta(document)}
	if c.decoded(from, document, decode(get(document, "spec"), &project.Spec)) {
		c.projects = append(c.projects, project)
	}
}
