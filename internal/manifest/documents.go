package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// mentionsApps matches text from which an Application might come.
var mentionsApps = regexp.MustCompile(`kind["']?\s*:\s*["']?Application(Set)?\b|(?m)^kind:\s*["']?\{\{|^\s*(applications|applicationsets|additionalApplications):(?s:.*)destination:`)

func (r *reader) readContent(from origin, text []byte) {
	braces := bytes.Contains(text, []byte("{{"))
	if chart := chartOf(from); chart != "" && braces {
		r.templates.add(from, chart, mentionsApps.Match(text))
		return
	} else if strings.HasSuffix(from.name, ".tpl") {
		return
	}
	documents, broken := parse(text)
	switch {
	case braces && (broken != nil && helmAction.Match(text) || slices.ContainsFunc(documents, templated)):
		r.templates.add(from, "", mentionsApps.Match(text))
	case broken != nil:
		r.broken(from, broken, mentionsApps.Match(text))
	default:
		for _, document := range documents {
			r.readDocument(from, document)
		}
	}
}

func (r *reader) broken(from origin, err *lineError, mayHoldApps bool) {
	fault := generator.Fault{Name: FaultBrokenYAML, Place: from.at(err.line), Cause: "broken YAML: " + err.cause,
		Remedy: "Correct it near this line (indent with spaces, close quotes and brackets), or skip the file with --exclude."}
	if err.overLimit {
		fault.Name, fault.Cause, fault.Remedy = FaultLimit, "the file "+err.cause, "Split or simplify it, or skip it with --exclude."
	} else if fault.Warning = !mayHoldApps; fault.Warning {
		fault.Cause += "; skipped, as it holds no Application"
	}
	r.Faults = append(r.Faults, fault)
}

var argoKinds = []string{"Application", "ApplicationSet", "AppProject"}

func (r *reader) readDocument(from origin, document *yaml.Node) {
	kind, version := text(document, "kind"), text(document, "apiVersion")
	argo := strings.HasPrefix(version, argocd.GroupVersion.Group+"/")
	meant := slices.IndexFunc(argoKinds, func(known string) bool { return strings.EqualFold(known, kind) })
	switch repeated := repeatedKey(document); {
	case repeated != nil && mentionsApps.Match(appendJSON(nil, document, "")):
		r.fault(FaultBrokenYAML, from.at(repeated.Line), fmt.Sprintf("broken YAML: %q appears twice", repeated.Value), "Remove one, or put --- between two documents.")
	case document.Kind == yaml.SequenceNode:
		for _, item := range document.Content {
			if get(item, "apiVersion") != nil {
				r.readDocument(from, item)
			}
		}
	case strings.HasSuffix(kind, "List"):
		for _, item := range items(document, "items") {
			r.readDocument(from, item)
		}
	case argo && kind == "Application":
		r.addApp(from, document, nil)
	case argo && kind == "ApplicationSet":
		r.addSet(from, document)
	case argo && kind == "AppProject":
		r.addProject(from, document)
	case argo && shapedLikeArgo(document), meant >= 0 && (argo || !strings.Contains(version, "/") || shapedLikeArgo(document)):
		r.fault(FaultBadManifest, from.at(document.Line), fmt.Sprintf("this looks like an Argo CD object, but has apiVersion %q and kind %q", version, kind),
			fmt.Sprintf("Write apiVersion: %s and kind: %s.", argocd.GroupVersion, argoKinds[max(meant, 0)]))
	case kind == "":
		r.readValues(from, document, nil)
	default:
		if kind == "ConfigMap" && text(document, "metadata", "name") == argocd.SettingsName {
			maps.Copy(r.settings.Data, texts(get(document, "data")))
		}
		r.noteStrays(from, get(document, "metadata", "annotations"), kind+" "+text(document, "metadata", "name"))
	}
}

// shapedLikeArgo spots an Application or a set by its spec, so that a typo in its kind does not drop it from the order.
func shapedLikeArgo(document *yaml.Node) bool {
	spec := get(document, "spec")
	return get(spec, "destination") != nil && get(spec, "project") != nil || get(spec, "generators") != nil
}

// noteStrays leaves out sync-wave, which Argo CD reads on any resource.
func (r *reader) noteStrays(from origin, mapping *yaml.Node, on string) {
	for _, name := range []string{v1alpha1.AnnotationDependsOn, v1alpha1.AnnotationBinaryTree, v1alpha1.AnnotationWaveOrder} {
		if key := keyNode(mapping, name); key != nil {
			r.Strays = append(r.Strays, Stray{from.at(key.Line), name, on})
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

func (r *reader) meta(document *yaml.Node) metav1.ObjectMeta {
	metadata := get(document, "metadata")
	meta := metav1.ObjectMeta{
		Name: text(metadata, "name"), Namespace: cmp.Or(text(metadata, "namespace"), r.options.Namespace), UID: types.UID(text(metadata, "uid")),
		Labels: texts(get(metadata, "labels")), Annotations: texts(get(metadata, "annotations")),
	}
	for _, owner := range items(metadata, "ownerReferences") {
		meta.OwnerReferences = append(meta.OwnerReferences, metav1.OwnerReference{Kind: text(owner, "kind"), Name: text(owner, "name")})
	}
	return meta
}

// decoded reports a field of the wrong type, and returns whether there was none.
func (r *reader) decoded(from origin, document *yaml.Node, errs ...error) bool {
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
	r.fault(FaultBadManifest, from.at(line), text(document, "metadata", "name")+": "+cause, "Correct the field's type or indentation.")
	return false
}

func (r *reader) addApp(from origin, document *yaml.Node, set *argocd.ApplicationSet) {
	app := generator.App{Application: &argocd.Application{ObjectMeta: r.meta(document)}, Place: from.at(document.Line), AnnotationLines: map[string]int{}}
	if !r.decoded(from, document, decode(get(document, "spec"), &app.Spec), decode(get(document, "status"), &app.Status)) {
		return
	}
	metadata := get(document, "metadata")
	annotations := get(metadata, "annotations")
	for key := range fields(annotations) {
		app.AnnotationLines[key.Value] = key.Line
	}
	if annotations != nil && annotations.Kind != yaml.MappingNode {
		r.fault(FaultBadManifest, from.at(annotations.Line), "the annotations of "+app.Name+" are not a mapping", "Write each as `name: value`, with a space after the colon and no dash before it.")
	}
	for _, elsewhere := range []*yaml.Node{metadata, get(metadata, "labels"), get(metadata, "annotation"), get(document, "annotations"), get(document, "spec", "annotations")} {
		for _, name := range []string{v1alpha1.AnnotationDependsOn, v1alpha1.AnnotationSyncWave} {
			if key := keyNode(elsewhere, name); key != nil && keyNode(annotations, name) == nil {
				r.fault(FaultBadManifest, from.at(key.Line), fmt.Sprintf("%s of %s is outside metadata.annotations, where it orders nothing", name, app.Name), "Move it under metadata.annotations.")
			}
		}
	}
	if set != nil {
		app.Namespace, app.OwnerReferences = set.Namespace, []metav1.OwnerReference{{Kind: "ApplicationSet", Name: set.Name}}
		from.path = ""
	}
	r.Apps, r.origins = append(r.Apps, app), append(r.origins, from)
}

func (r *reader) addProject(from origin, document *yaml.Node) {
	project := &argocd.AppProject{ObjectMeta: r.meta(document)}
	if r.decoded(from, document, decode(get(document, "spec"), &project.Spec)) {
		r.Projects = append(r.Projects, project)
	}
}
