package manifest

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Values describes a values file of the argocd-apps chart.
type Values struct {
	// Keys are those under which the chart's values are nested.
	Keys []string
	// List is set for the older form, with lists of named entries in place of maps.
	List bool
}

// readValues looks for the chart's keys at any depth: it is often a subchart.
func (r *reader) readValues(from origin, node *yaml.Node, keys []string) {
	for key, value := range fields(node) {
		switch key.Value {
		case "applications", "additionalApplications":
			for _, entry := range entries(value, "destination", "source", "sources") {
				r.Values = &Values{Keys: keys, List: value.Kind == yaml.SequenceNode}
				r.addApp(from, entry, nil)
			}
		case "applicationsets":
			for _, entry := range entries(value, "generators") {
				r.Values = &Values{Keys: keys, List: value.Kind == yaml.SequenceNode}
				r.addSet(from, entry)
			}
		case "projects", "additionalProjects":
			for _, entry := range entries(value, "sourceRepos", "destinations", "syncWindows") {
				r.addProject(from, entry)
			}
		default:
			r.readValues(from, value, append(slices.Clip(keys), key.Value))
		}
	}
}

// entries returns, as the chart would render them, the entries that have one of the telling fields.
func entries(collection *yaml.Node, telling ...string) []*yaml.Node {
	var objects []*yaml.Node
	add := func(name, entry *yaml.Node, line int) {
		if !slices.ContainsFunc(telling, func(field string) bool {
			value := get(entry, field)
			return value != nil && value.Kind != yaml.ScalarNode
		}) {
			return
		}
		metadata := with(with(nil, "name", name), "namespace", get(entry, "namespace"))
		metadata = with(with(metadata, "labels", get(entry, "additionalLabels")), "annotations", get(entry, "additionalAnnotations"))
		object := with(with(nil, "metadata", metadata), "spec", entry)
		object.Line = line
		objects = append(objects, object)
	}
	for name, entry := range fields(collection) {
		add(name, entry, name.Line)
	}
	for _, entry := range items(collection) {
		add(get(entry, "name"), entry, entry.Line)
	}
	return objects
}
