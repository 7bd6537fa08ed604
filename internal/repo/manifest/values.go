package manifest

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Values describes a values file of the argocd-apps chart.
type Values struct {
	// Keys are those under which the chart's values are nested.
	Keys []string
	// List is set for the older form, with lists of named entries in place of maps.
	List bool
}

// chartObject is one that the argocd-apps chart makes of an entry in its values.
type chartObject struct {
	document *yaml.Node
	in       Values
}

// chartObjects looks for the chart's keys at any depth: it is often a subchart.
func chartObjects(node *yaml.Node, keys []string) (objects []chartObject) {
	for key, value := range fields(node) {
		var documents []*yaml.Node
		switch key.Value {
		case "applications", "additionalApplications":
			documents = entries("Application", value, "destination", "source", "sources")
		case "applicationsets":
			documents = entries("ApplicationSet", value, "generators", "template")
		case "projects", "additionalProjects":
			documents = entries("AppProject", value, "sourceRepos", "destinations", "sourceNamespaces", "syncWindows")
		default:
			objects = append(objects, chartObjects(value, append(slices.Clip(keys), key.Value))...)
		}
		for _, document := range documents {
			objects = append(objects, chartObject{document, Values{Keys: keys, List: value.Kind == yaml.SequenceNode}})
		}
	}
	return objects
}

// entries returns, as the chart would render them, the entries that have one of the telling fields.
func entries(kind string, collection *yaml.Node, telling ...string) []*yaml.Node {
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
		object := with(with(with(nil, "apiVersion", scalar(argoapi.GroupVersion.String())), "kind", scalar(kind)), "metadata", metadata)
		object = with(object, "spec", entry)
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

// readValues reads a file that may be values of the argocd-apps chart. Only its template could tell what another chart makes of its own.
func (c *content) readValues(from origin, document *yaml.Node) {
	objects := chartObjects(document, nil)
	for _, object := range objects {
		if key := keyNode(get(object.document, "spec"), "annotations"); key != nil {
			c.fault(FaultHelmTemplate, from.at(key.Line), "these are values of some other chart than "+appsChart+", which has no key annotations",
				fmt.Sprintf("Name that chart's folder and add -f %s, or name the Application or kustomization that uses the file.", quoted(from.name)))
			return
		}
	}
	for _, object := range objects {
		if text(object.document, "kind") != "AppProject" {
			c.values = &object.in
		}
		c.readDocument(from, object.document)
	}
}

// manifests returns the part's text or, for values of the argocd-apps chart, what that renders.
func (p part) manifests() (text []byte) {
	if !p.isValues {
		return p.text
	}
	values, _ := p.mapping() // it was written from a mapping
	for _, object := range chartObjects(values, nil) {
		text = append(append(text, "---\n"...), valuesPart(p.from, object.document).text...)
	}
	return text
}

// layered reads a values file that changes entries of the values.yaml beside it. It is no whole set of
// apps, so it is passed over, unless the user named it: then it is laid over that one, as Helm would.
func (s *scanner) layered(own part, alone *content, named bool) *content {
	base := part{from: own.from.beside(filepath.Join(filepath.Dir(own.from.path), "values.yaml"))}
	if base.from.path == own.from.path {
		return alone
	}
	base.text, _ = s.checkouts.read(base.from.path) // with none, there is nothing to change
	defaults, layered := s.newContent(s.options.Namespace), s.newContent(s.options.Namespace)
	defaults.readText(base.from, base.text)
	if !slices.ContainsFunc(alone.objects, func(o *object) bool {
		return slices.ContainsFunc(defaults.objects, func(other *object) bool { return other.bareID() == o.bareID() })
	}) {
		return alone
	}
	if layered.partial = !named; named {
		values, _ := layer([]part{base, own}) // both have just been parsed
		layered.readValues(own.from, cmp.Or(values, scalar("")))
	}
	return layered
}
