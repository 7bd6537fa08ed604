// Package encode prints Kubernetes objects the way a person would write them:
// fields in their declared order, and none of the empty ones that Go's types add.
package encode

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// emptyNoise are the fields that mean nothing when they are empty.
var emptyNoise = []string{"inputs", "outputs", "metadata", "arguments", "resources", "name", "spec", "strategy"}

// YAML returns the objects as a stream of documents.
func YAML[T any](objects ...T) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, object := range objects {
		node, err := tidyNode(object)
		if err == nil {
			err = encoder.Encode(node)
		}
		if err != nil {
			return nil, err
		}
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// JSON returns one object, or a List of several.
func JSON[T any](objects ...T) ([]byte, error) {
	items := make([]json.RawMessage, len(objects))
	for i, object := range objects {
		text, err := YAML(object)
		if err == nil {
			items[i], err = kubeyaml.YAMLToJSON(text)
		}
		if err != nil {
			return nil, err
		}
	}
	if len(items) == 1 {
		return Indented(items[0])
	}
	return Indented(struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}{"v1", "List", items})
}

// Indented returns any value as JSON for a person or a program to read.
func Indented[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return out.Bytes(), err
}

func tidyNode[T any](object T) (*yaml.Node, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(data, &document); err != nil {
		return nil, err
	}
	root := document.Content[0]
	if err := tidy(root, ""); err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return root, nil
	}
	fields := slices.DeleteFunc(slices.Collect(slices.Chunk(root.Content, 2)), func(f []*yaml.Node) bool { return f[0].Value == "status" })
	if at := slices.IndexFunc(fields, func(f []*yaml.Node) bool { return f[0].Value == "apiVersion" }); at > 0 {
		fields[0], fields[at] = fields[at], fields[0]
	}
	root.Content = slices.Concat(fields...)
	return root, nil
}

// bulkLast moves the long fields after the short ones that say what they are for.
func bulkLast(content []*yaml.Node) []*yaml.Node {
	fields := slices.Collect(slices.Chunk(content, 2))
	rank := func(field []*yaml.Node) int {
		return slices.Index([]string{"templateRef", "arguments", "templates"}, field[0].Value)
	}
	slices.SortStableFunc(fields, func(a, b []*yaml.Node) int { return rank(a) - rank(b) })
	return slices.Concat(fields...)
}

// tidy restyles a node that was parsed from JSON. key is the field that holds it.
func tidy(node *yaml.Node, key string) error {
	node.Style = 0
	switch node.Kind {
	case yaml.ScalarNode:
		// Encode knows which words, such as "no" and "1:30", Kubernetes would not read as text.
		if node.Tag == "!!str" {
			return node.Encode(node.Value)
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			if err := tidy(item, key); err != nil {
				return err
			}
		}
	case yaml.MappingNode:
		var kept []*yaml.Node
		for field := range slices.Chunk(node.Content, 2) {
			name, value := field[0].Value, field[1]
			for _, part := range field {
				if err := tidy(part, name); err != nil {
					return err
				}
			}
			if value.Tag != "!!null" && (value.Value != "" || len(value.Content) > 0 || !slices.Contains(emptyNoise, name)) {
				kept = append(kept, field...)
			}
		}
		node.Content = bulkLast(kept)
		if (key == "parameters" && len(kept) == 4 || key == "templateRef") &&
			!slices.ContainsFunc(kept, func(n *yaml.Node) bool { return n.Content != nil || strings.Contains(n.Value, "\n") }) {
			node.Style = yaml.FlowStyle
		}
	default:
	}
	return nil
}
