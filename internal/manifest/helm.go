package manifest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/generator"
)

var helmAction = regexp.MustCompile(`\{\{-? *(\.(Values|Release|Chart|Files)\b|\$|(if|range|with|end|include|template|define|toYaml)\b|/\*)`)

// chartOf returns the chart, as the user would write it, whose templates folder holds the file.
func chartOf(from origin) string {
	if !strings.Contains(from.path, "templates") {
		return ""
	}
	name := from.name
	for _, folder := range upward(filepath.Dir(from.path)) {
		if name = filepath.Join(name, ".."); filepath.Base(folder) == "templates" && exists(filepath.Join(folder, "..", "Chart.yaml")) {
			return filepath.Join(name, "..")
		}
	}
	return ""
}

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

// helmTemplates gathers unrendered templates, so that each chart is named once.
type helmTemplates struct {
	// holdsApps tells, for each chart or lone file, whether it may hold an Application.
	holdsApps map[string]bool
	first     map[bool]generator.Place
}

func (h *helmTemplates) add(from origin, chart string, mayHoldApps bool) {
	if h.holdsApps == nil {
		h.holdsApps, h.first = map[string]bool{}, map[bool]generator.Place{}
	}
	if chart == "" {
		chart = from.name
	}
	h.holdsApps[chart] = h.holdsApps[chart] || mayHoldApps
	if h.first[mayHoldApps].File == "" {
		h.first[mayHoldApps] = from.at(1)
	}
}

func (h *helmTemplates) faults() generator.Faults {
	charts := map[bool][]string{}
	for chart, holds := range h.holdsApps {
		charts[holds] = append(charts[holds], chart)
	}
	var faults generator.Faults
	for holds, names := range charts {
		slices.Sort(names)
		fault := generator.Fault{Name: FaultHelmTemplate, Warning: !holds,
			Cause:  "skipped unrendered Helm templates that name no Application, in " + generator.Some(names),
			Remedy: "If they do make Applications, use `helm template CHART | syncdag generate -`. --exclude silences this."}
		if holds {
			fault.Place = h.first[true]
			fault.Cause = fmt.Sprintf("unrendered Helm templates may hold Applications, so the graph would be incomplete:\n    %s", strings.Join(names, "\n    "))
			fault.Remedy = "Render them, as in `helm template CHART | syncdag generate -`, or skip them with --exclude."
		}
		faults = append(faults, fault)
	}
	return faults
}
