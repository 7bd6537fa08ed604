package manifest

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

var helmAction = regexp.MustCompile(`\{\{-? *(\.(Values|Release|Chart|Files)\b|\$|(if|range|with|end|include|template|define|toYaml)\b|/\*)`)

// templated spots an unrendered template that parses as YAML by accident. Braces
// are in order in an ApplicationSet's template and in an app's inline Helm values.
func templated(document *yaml.Node) bool {
	kind := text(document, "kind")
	if kind != "Application" && kind != "ApplicationSet" {
		return hasAction(get(document, "kind"))
	}
	metadata, spec := get(document, "metadata"), get(document, "spec")
	suspects := []*yaml.Node{get(metadata, "name"), get(metadata, "namespace"),
		get(metadata, "annotations", v1alpha1.AnnotationDependsOn), get(metadata, "annotations", v1alpha1.AnnotationSyncWave),
		get(spec, "project"), get(spec, "destination")}
	for _, source := range append([]*yaml.Node{get(spec, "source")}, items(spec, "sources")...) {
		suspects = append(suspects, get(source, "repoURL"), get(source, "path"), get(source, "targetRevision"))
	}
	return hasBareAction(document) || slices.ContainsFunc(suspects, hasAction)
}

func hasAction(node *yaml.Node) bool {
	return node != nil && (strings.Contains(node.Value, "{{") || hasBareAction(node) || slices.ContainsFunc(node.Content, hasAction))
}

// hasBareAction finds an unquoted {{ x }}, which YAML reads as a mapping with a mapping for its key.
func hasBareAction(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode || slices.ContainsFunc(node.Content, hasBareAction)
}
