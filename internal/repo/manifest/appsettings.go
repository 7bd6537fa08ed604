package manifest

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// appSettings are a source's field kustomize, which may be nil, and what fills in its variables.
type appSettings struct {
	*yaml.Node
	expand func(string) string
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func appended(document *yaml.Node, field string, added ...*yaml.Node) *yaml.Node {
	if len(added) == 0 {
		return document
	}
	return with(document, field, sequence(slices.Concat(items(document, field), added)...))
}

// edit changes the kustomization in a folder as Argo CD does before it builds one.
func (s *appSettings) edit(document *yaml.Node, folder string) *yaml.Node {
	for _, field := range []string{"namePrefix", "nameSuffix", "namespace"} {
		if value := text(s.Node, field); value != "" {
			document = with(document, field, quotedScalar(value))
		}
	}
	for _, image := range items(s.Node, "images") {
		document = withImage(document, s.expand(image.Value))
	}
	for _, replicas := range items(s.Node, "replicas") {
		count := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: text(replicas, "count")}
		document = withNamed(document, "replicas", with(replicas, "count", count))
	}
	document = s.withLabels(document)
	expandAnnotation := func(value string) string { return value }
	if isTrue(s.Node, "commonAnnotationsEnvsubst") {
		expandAnnotation = s.expand
	}
	document = with(document, "commonAnnotations", expanded(get(s.Node, "commonAnnotations"), expandAnnotation))
	components := slices.DeleteFunc(slices.Clone(items(s.Node, "components")), func(component *yaml.Node) bool {
		listed := slices.ContainsFunc(items(document, "components"), func(own *yaml.Node) bool { return own.Value == component.Value })
		return listed || isTrue(s.Node, "ignoreMissingComponents") && !exists(filepath.Join(folder, component.Value))
	})
	return appended(appended(document, "patches", items(s.Node, "patches")...), "components", components...)
}

func expanded(mapping *yaml.Node, expand func(string) string) (filled *yaml.Node) {
	for key, value := range fields(mapping) {
		filled = with(filled, key.Value, quotedScalar(expand(value.Value)))
	}
	return filled
}

func (s *appSettings) withLabels(document *yaml.Node) *yaml.Node {
	labels := expanded(get(s.Node, "commonLabels"), s.expand)
	if labels == nil || !isTrue(s.Node, "labelWithoutSelector") {
		return with(document, "commonLabels", labels)
	}
	return appended(document, "labels", with(with(nil, "pairs", labels), "includeTemplates", get(s.Node, "labelIncludeTemplates")))
}

// withNamed puts an entry into a list, in place of any that has its name.
func withNamed(document *yaml.Node, field string, entry *yaml.Node) *yaml.Node {
	others := slices.DeleteFunc(slices.Clone(items(document, field)), func(old *yaml.Node) bool { return text(old, "name") == text(entry, "name") })
	return with(document, field, sequence(append(others, entry)...))
}

// imageReference has the name, the tag and the digest. A colon before a slash is a port's.
var imageReference = regexp.MustCompile(`^(.*?)(?::([^:/@]+))?(?:@(.+))?$`)

// withImage takes [old=]name[:tag][@digest], in which a * keeps what the kustomization has.
func withImage(document *yaml.Node, image string) *yaml.Node {
	old, replacement, renames := strings.Cut(strings.TrimSpace(image), "=")
	parts := imageReference.FindStringSubmatch(cmp.Or(replacement, old))
	if parts == nil {
		return document
	}
	changes := map[string]string{"newTag": parts[2], "digest": parts[3]}
	if renames {
		changes["newName"] = parts[1]
	} else {
		old = parts[1]
	}
	var present *yaml.Node
	for _, entry := range items(document, "images") {
		if text(entry, "name") == old {
			present = entry
		}
	}
	entry := with(nil, "name", quotedScalar(old))
	for _, field := range []string{"newName", "newTag", "digest"} {
		if changes[field] == "*" {
			entry = with(entry, field, get(present, field))
		} else if changes[field] != "" {
			entry = with(entry, field, quotedScalar(changes[field]))
		}
	}
	return withNamed(document, "images", entry)
}
