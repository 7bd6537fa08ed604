package manifest

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"go.yaml.in/yaml/v3"
)

// expander renders one set's templates, in either of Argo CD's two styles.
type expander struct {
	*reader
	goTemplate bool
	// options are those of Go's templates.
	options []string
	budget  *budget
	// consulted are the files that its generators have read.
	consulted []string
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
		if slices.Contains([]string{"missingkey=error", "missingkey=zero"}, option.Value) {
			e.options = append(e.options, option.Value)
		}
	}
	return e
}

// strict returns one whose Go templates fail on a missing key.
func (e *expander) strict() *expander {
	strict := *e
	strict.options, strict.parsed = []string{"missingkey=error"}, map[string]*template.Template{}
	return &strict
}

// isMissingKey reads the message, as Go's templates have no type for that error.
func isMissingKey(err error) bool {
	return err != nil && (strings.Contains(err.Error(), "no entry for key") || strings.Contains(err.Error(), "can't evaluate field"))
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
		e.row, e.flat, e.data = row, flat(row), templateData(row)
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
	parsed.Option(e.options...)
	e.parsed[pattern] = countSteps(parsed)
	return parsed, nil
}

// templateData gives a generator's parameters the types that they have in Argo CD: a number is a float, and an unquoted "no" is false.
func templateData(node *yaml.Node) (data any) {
	switch {
	case node.Tag == textMapTag:
		return texts(node)
	case node.Kind == yaml.MappingNode:
		object := map[string]any{}
		for key, value := range fields(node) {
			object[key.Value] = templateData(value)
		}
		return object
	case node.Kind == yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, templateData(item))
		}
		return list
	}
	_ = json.Unmarshal(appendJSON(nil, node, ""), &data) // it has just been written as JSON
	return data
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
