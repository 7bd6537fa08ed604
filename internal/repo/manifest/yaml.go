package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on one file.
const (
	mostFileBytes  = 64 << 20
	mostDepth      = 100
	mostAliasNodes = 1_000_000
	// A value takes about 170 bytes of memory, however short it is in the file.
	mostValues         = 1_000_000
	leastBytesPerValue = 10
)

// lineError is a fault in the YAML itself.
type lineError struct {
	line      int
	cause     string
	overLimit bool
}

func (e *lineError) Error() string { return e.cause }

func readText(source io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(unicode.UTF8.NewDecoder())), mostFileBytes+1))
	if len(text) > mostFileBytes {
		return nil, &lineError{cause: fmt.Sprintf("is larger than the limit of %d MiB", mostFileBytes>>20), overLimit: true}
	}
	return text, err
}

func readFileText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readText(file)
}

var parserError = regexp.MustCompile(`^yaml: (?:line (\d+): )?(.*)`)

// parse returns a file's documents, with aliases resolved and merge keys applied.
func parse(text []byte) ([]*yaml.Node, *lineError) {
	budget := mostAliasNodes
	return parseWithin(text, &budget)
}

// parseWithin takes the values that aliases expand to from a budget.
func parseWithin(text []byte, budget *int) ([]*yaml.Node, *lineError) {
	if tooManyValues(text) {
		return nil, &lineError{1, fmt.Sprintf("has more than the limit of %d values", mostValues), true}
	}
	var documents []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := guarded(func() error { return decoder.Decode(&document) })
		if errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			fault := &lineError{line: 1, cause: err.Error(), overLimit: strings.Contains(err.Error(), "exceeded max depth")}
			if parts := parserError.FindStringSubmatch(err.Error()); parts != nil {
				line, _ := strconv.Atoi(parts[1])
				fault.line, fault.cause = max(line, 1), parts[2]
			}
			if fault.overLimit {
				fault.cause = tooDeep
			}
			return nil, fault
		}
		if err := flatten(&document, 0, false, budget); err != nil {
			return nil, err
		}
		documents = append(documents, document.Content...)
	}
}

var listKind = regexp.MustCompile(`(?m)^( {0,4}"kind": "|kind: )\w*List\b`)

// tooManyValues estimates before parsing. Past the limit it allows only what a large cluster gives: many documents, or a List, of ordinary text.
func tooManyValues(text []byte) bool {
	values := func(text []byte) int {
		return bytes.Count(text, []byte("\n")) + bytes.Count(text, []byte(",")) + bytes.Count(text, []byte(": "))
	}
	if all := values(text); all <= mostValues || all > len(text)/leastBytesPerValue {
		return all > mostValues
	}
	for document := range bytes.SplitSeq(text, []byte("\n---")) {
		if values(document) > mostValues && !listKind.Match(document) {
			return true
		}
	}
	return false
}

var tooDeep = fmt.Sprintf("is nested deeper than the limit of %d levels", mostDepth)

func flatten(node *yaml.Node, depth int, aliased bool, budget *int) *lineError {
	if node.Kind == yaml.AliasNode {
		line := node.Line
		*node, aliased = *node.Alias, true
		node.Line = line
	}
	if aliased {
		*budget--
	}
	switch {
	case depth > mostDepth:
		return &lineError{node.Line, tooDeep, true}
	case *budget < 0:
		return &lineError{node.Line, fmt.Sprintf("has aliases that expand to more than the limit of %d values", mostAliasNodes), true}
	}
	for _, child := range node.Content {
		if err := flatten(child, depth+1, aliased, budget); err != nil {
			return err
		}
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	var inherited []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Tag == "!!merge" {
			if inherited = []*yaml.Node{node.Content[i+1]}; inherited[0].Kind == yaml.SequenceNode {
				inherited = inherited[0].Content
			}
			node.Content = slices.Concat(node.Content[:i], node.Content[i+2:])
			break
		}
	}
	for _, source := range inherited {
		for key, value := range fields(source) {
			if keyNode(node, key.Value) == nil {
				node.Content = append(node.Content, key, value)
			}
		}
	}
	return nil
}

// fields ranges over a mapping. Any other node, or nil, has none.
func fields(node *yaml.Node) func(yield func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; node != nil && node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if !yield(node.Content[i], node.Content[i+1]) {
				return
			}
		}
	}
}

func keyNode(node *yaml.Node, name string) *yaml.Node {
	for key := range fields(node) {
		if key.Value == name {
			return key
		}
	}
	return nil
}

// get follows keys. It returns nil where one is missing or null.
func get(node *yaml.Node, path ...string) *yaml.Node {
	for _, name := range path {
		parent := node
		node = nil
		for key, value := range fields(parent) {
			if key.Value == name && value.Tag != "!!null" {
				node = value
			}
		}
	}
	return node
}

func text(node *yaml.Node, path ...string) string {
	if node = get(node, path...); node != nil {
		return strings.TrimSpace(node.Value)
	}
	return ""
}

func isTrue(node *yaml.Node, path ...string) bool {
	return booleans[strings.ToLower(text(node, path...))]
}

func items(node *yaml.Node, path ...string) []*yaml.Node {
	if node = get(node, path...); node != nil && node.Kind == yaml.SequenceNode {
		return node.Content
	}
	return nil
}

func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// with returns a mapping that has the field set, unless value is nil.
func with(node *yaml.Node, name string, value *yaml.Node) *yaml.Node {
	if value == nil {
		return node
	}
	return merge(node, &yaml.Node{Kind: yaml.MappingNode, Line: value.Line, Content: []*yaml.Node{scalar(name), value}})
}

// merge lays over on base, mapping by mapping, changing neither.
func merge(base, over *yaml.Node) *yaml.Node {
	if over == nil {
		return base
	}
	if base == nil || base.Kind != yaml.MappingNode || over.Kind != yaml.MappingNode {
		return over
	}
	merged := *base
	merged.Content = nil
	for key, value := range fields(base) {
		if keyNode(over, key.Value) == nil {
			merged.Content = append(merged.Content, key, value)
		}
	}
	for key, value := range fields(over) {
		merged.Content = append(merged.Content, key, merge(get(base, key.Value), value))
	}
	return &merged
}

// withoutNulls drops the fields that a merge patch has set to null.
func withoutNulls(node *yaml.Node) *yaml.Node {
	if node == nil || node.Kind != yaml.MappingNode {
		return node
	}
	kept := *node
	kept.Content = nil
	for key, value := range fields(node) {
		if value.Tag != "!!null" {
			kept.Content = append(kept.Content, key, withoutNulls(value))
		}
	}
	return &kept
}

// textFields are text even when they look like numbers, as a chart's version 1.10 does.
var textFields = []string{"name", "namespace", "project", "targetRevision", "revision", "path", "chart", "key", "values"}

// Kubernetes reads YAML 1.1, which has more words for true and false.
var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// decode reads a node into a type with JSON tags.
func decode[T any](node *yaml.Node, into *T) error {
	if node == nil {
		return nil
	}
	return json.Unmarshal(appendJSON(nil, node, ""), into)
}

func appendJSON(out []byte, node *yaml.Node, field string) []byte {
	switch node.Kind {
	case yaml.MappingNode:
		out = append(out, '{')
		for key, value := range fields(node) {
			name := key.Value
			if field == "matchLabels" || field == "parameters" || field == "nodeSelector" {
				name = "name"
			}
			out = append(appendJSON(append(appendString(out, key.Value), ':'), value, name), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for _, item := range node.Content {
			out = append(appendJSON(out, item, field), ',')
		}
		return append(bytes.TrimSuffix(out, []byte{','}), ']')
	default:
	}
	switch {
	case node.Tag == "!!null":
		return append(out, "null"...)
	case node.Style != 0 || slices.Contains(textFields, field):
	case (node.Tag == "!!int" || node.Tag == "!!float") && json.Valid([]byte(node.Value)):
		return append(out, node.Value...)
	default:
		if truth, isBoolean := booleans[strings.ToLower(node.Value)]; isBoolean {
			return strconv.AppendBool(out, truth)
		}
	}
	return appendString(out, node.Value)
}

func appendString(out []byte, value string) []byte {
	quoted, _ := json.Marshal(value) // cannot fail for a string
	return append(out, quoted...)
}

// repeatedKey finds a key that a mapping, or one inside it, has twice.
func repeatedKey(node *yaml.Node) *yaml.Node {
	// Larger mappings are data, such as Helm values, and would make this quadratic.
	const mostKeys = 200
	for key, value := range fields(node) {
		if len(node.Content) <= 2*mostKeys && key.Kind == yaml.ScalarNode && keyNode(node, key.Value) != key {
			return key
		}
		if key.Value == "metadata" || key.Value == "annotations" {
			if repeated := repeatedKey(value); repeated != nil {
				return repeated
			}
		}
	}
	return nil
}
