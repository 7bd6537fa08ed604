package manifest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

// expander renders one set's templates, in either of Argo CD's two styles.
type expander struct {
	*reader
	goTemplate, strict bool
	budget             *budget
	// base has the functions, which are costly to set up for each of a set's many small templates.
	base   *template.Template
	parsed map[string]*template.Template
	// row is the last that was rendered, with its parameters in both styles.
	row  *yaml.Node
	data any
	flat map[string]string
}

func newExpander(r *reader, spec *yaml.Node) *expander {
	e := &expander{reader: r, goTemplate: isTrue(spec, "goTemplate"), budget: newBudget(r.ctx), parsed: map[string]*template.Template{}}
	for _, option := range items(spec, "goTemplateOptions") {
		e.strict = e.strict || option.Value == "missingkey=error"
	}
	return e
}

func (e *expander) renderNode(node, row *yaml.Node) (*yaml.Node, error) {
	rendered := *node
	var err error
	if rendered.Value, err = e.render(node.Value, row); err != nil {
		return nil, fmt.Errorf("line %d: %w", node.Line, err)
	}
	rendered.Content = make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		if rendered.Content[i], err = e.renderNode(child, row); err != nil {
			return nil, err
		}
	}
	return &rendered, e.budget.spend(nodeBytes)
}

var plainParameter = regexp.MustCompile(`\{\{[^{}]*\}\}`)

func (e *expander) render(pattern string, row *yaml.Node) (string, error) {
	if !strings.Contains(pattern, "{{") {
		return pattern, nil
	}
	if e.row != row {
		e.row, e.flat = row, flat(row)
		// Through JSON, as in Argo CD: so a number is a float, and an unquoted "no" is false.
		e.data = nil
		if err := json.Unmarshal(appendValue(nil, row), &e.data); err != nil {
			return "", err
		}
	}
	if !e.goTemplate {
		var err error
		return plainParameter.ReplaceAllStringFunc(pattern, func(tag string) string {
			value, known := e.flat[strings.Trim(tag, "{} ")]
			if err = e.budget.spend(len(value)); !known || err != nil {
				return tag
			}
			return value
		}), err
	}
	parsed, err := e.parse(pattern)
	if err != nil {
		return "", err
	}
	out := &limitedBuffer{most: mostValueBytes}
	if err := parsed.Execute(out, e.data); err != nil {
		return "", err
	}
	return out.String(), e.budget.spend(len(out.Bytes()))
}

func (e *expander) parse(pattern string) (*template.Template, error) {
	if e.parsed[pattern] != nil {
		return e.parsed[pattern], nil
	}
	if e.base == nil {
		e.base = template.New("").Funcs(e.budget.limit(setFunctions()))
	}
	own, _ := e.base.Clone() // it has never been executed
	parsed, err := own.Parse(pattern)
	if err != nil {
		return nil, err
	}
	if e.strict {
		parsed.Option("missingkey=error")
	}
	e.parsed[pattern] = countSteps(parsed)
	return parsed, nil
}

// appendValue writes a generator's parameters as JSON. Unlike in a manifest, no field's name decides its type.
func appendValue(out []byte, node *yaml.Node) []byte {
	switch node.Kind {
	case yaml.MappingNode:
		object := map[string]json.RawMessage{}
		for key, value := range fields(node) {
			object[key.Value] = appendValue(nil, value)
		}
		encoded, _ := json.Marshal(object) // its values are JSON
		return append(out, encoded...)
	case yaml.SequenceNode:
		list := []json.RawMessage{}
		for _, item := range node.Content {
			list = append(list, appendValue(nil, item))
		}
		encoded, _ := json.Marshal(list)
		return append(out, encoded...)
	default:
		return appendJSON(out, node, "")
	}
}

// flat gives a row's values by their dotted names.
func flat(row *yaml.Node) map[string]string {
	values := map[string]string{}
	var add func(name string, node *yaml.Node)
	add = func(name string, node *yaml.Node) {
		if node.Kind == yaml.ScalarNode {
			values[name] = node.Value
		}
		for key, value := range fields(node) {
			add(strings.TrimPrefix(name+"."+key.Value, "."), value)
		}
		for i, item := range items(node) {
			add(name+"."+strconv.Itoa(i), item)
		}
	}
	add("", row)
	return values
}
