package manifest

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mostRows keeps a matrix from multiplying without bound.
const mostRows = 20_000

var errTooManyRows = overLimit(fmt.Sprintf("a generator has more than the limit of %d rows", mostRows))

// generate returns the rows of parameters that one of a set's generators gives.
func (e *expander) generate(source *yaml.Node) (rows []*yaml.Node, err error) {
	for key, settings := range fields(source) {
		switch kind := key.Value; kind {
		case "selector":
		case "list":
			rows, err = list(settings)
		case "git":
			rows, err = e.git(settings)
		case "clusters":
			rows, err = e.clusterRows(settings)
		case "matrix":
			rows, err = e.matrix(items(settings, "generators"))
		case "merge":
			rows, err = e.mergeRows(settings)
		default:
			err = needsCluster{why: "it has a " + kind + " generator", remedy: "Skip it with --exclude."}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(rows) > mostRows {
		return nil, errTooManyRows
	}
	selector, err := selectorOf(get(source, "selector"))
	return slices.DeleteFunc(slices.Clone(rows), func(row *yaml.Node) bool { return !selector.matches(flat(row)) }), err
}

// selector is a label selector that takes any text for a value, as a generator's does.
type selector metav1.LabelSelector

func selectorOf(node *yaml.Node) (s selector, err error) {
	err = decode(node, &s)
	return s, err
}

func (s selector) matches(values map[string]string) bool {
	for key, wanted := range s.MatchLabels {
		if value, has := values[key]; !has || value != wanted {
			return false
		}
	}
	return !slices.ContainsFunc(s.MatchExpressions, func(rule metav1.LabelSelectorRequirement) bool {
		value, has := values[rule.Key]
		listed := has && slices.Contains(rule.Values, value)
		return !map[metav1.LabelSelectorOperator]bool{
			metav1.LabelSelectorOpIn: listed, metav1.LabelSelectorOpNotIn: !listed, metav1.LabelSelectorOpExists: has, metav1.LabelSelectorOpDoesNotExist: !has,
		}[rule.Operator]
	})
}

func list(settings *yaml.Node) ([]*yaml.Node, error) {
	rows := items(settings, "elements")
	documents, broken := parse([]byte(text(settings, "elementsYaml")))
	if broken != nil {
		return nil, fmt.Errorf("its elementsYaml: %w", broken)
	}
	for _, document := range documents {
		rows = slices.Concat(rows, items(document))
	}
	return rows, nil
}

// withValues gives each of a generator's rows its values, which are templates themselves.
func (e *expander) withValues(rows []*yaml.Node, settings *yaml.Node) ([]*yaml.Node, error) {
	for i, row := range rows {
		values := map[string]string{}
		for key, value := range fields(get(settings, "values")) {
			rendered, err := e.render(value.Value, row)
			if err != nil {
				return nil, fmt.Errorf("its values: %w", err)
			}
			values[key.Value] = rendered
		}
		if len(values) > 0 && e.goTemplate {
			// They take the place of any that a file has. Null stands between, as two mappings would be merged.
			row = with(row, "values", &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"})
		}
		rows[i] = with(row, "values", textMap(values))
	}
	return rows, nil
}

// textMapTag marks a mapping that a Go template gets as map[string]string, in which `index` finds "" for a missing key.
const textMapTag = "!text"

// textMap returns nil for no values.
func textMap(values map[string]string) *yaml.Node {
	if len(values) == 0 {
		return nil
	}
	node := &yaml.Node{Kind: yaml.MappingNode, Tag: textMapTag}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		node.Content = append(node.Content, scalar(name), quotedScalar(values[name]))
	}
	return node
}

// quotedScalar is text, whatever it looks like.
func quotedScalar(value string) *yaml.Node {
	node := scalar(value)
	node.Style = yaml.DoubleQuotedStyle
	return node
}

func (e *expander) matrix(pair []*yaml.Node) (rows []*yaml.Node, err error) {
	if len(pair) != 2 {
		return nil, errors.New("a matrix needs exactly two generators")
	}
	outer, err := e.generate(pair[0])
	if err != nil {
		return nil, err
	}
	strict := e.strict()
	for _, first := range outer {
		second, err := e.interpolate(pair[1], first, strict)
		if err != nil {
			return nil, err
		}
		inner, err := e.generate(second)
		if err != nil {
			return nil, err
		}
		if len(rows)+len(inner) > mostRows {
			return nil, errTooManyRows
		}
		for _, row := range inner {
			rows = append(rows, merge(row, first))
		}
	}
	return rows, nil
}

// interpolate renders a generator with a row of the one before it.
func (e *expander) interpolate(source, row *yaml.Node, strict *expander) (rendered *yaml.Node, err error) {
	for key, settings := range fields(source) {
		var own *yaml.Node
		for name, value := range fields(settings) {
			render := e.renderNode
			if name.Value == "values" {
				render = strict.renderKnownValues
			}
			value, failed := render(value, row)
			own, err = with(own, name.Value, value), errors.Join(err, failed)
		}
		if own == nil {
			own = settings
		}
		rendered = with(rendered, key.Value, own)
	}
	return rendered, err
}

// renderKnownValues leaves each value that names something which the row lacks to its generator's own rows.
func (e *expander) renderKnownValues(values, row *yaml.Node) (*yaml.Node, error) {
	rendered := map[string]string{}
	for key, value := range fields(values) {
		text, err := e.render(value.Value, row)
		if isMissingKey(err) {
			text = value.Value
		} else if err != nil {
			return nil, fmt.Errorf("its values: %w", err)
		}
		rendered[key.Value] = text
	}
	return textMap(rendered), e.budget.spend(len(rendered) * nodeBytes)
}

// mergeRows lays the rows of later generators over those of the first that have the same merge keys.
func (e *expander) mergeRows(settings *yaml.Node) (rows []*yaml.Node, err error) {
	keyOf := func(row *yaml.Node) (key string) {
		values := flat(row)
		for _, name := range items(settings, "mergeKeys") {
			key += values[name.Value] + "\x00"
		}
		return key
	}
	if len(items(settings, "generators")) < 2 || items(settings, "mergeKeys") == nil {
		return nil, errors.New("a merge needs mergeKeys and at least two generators")
	}
	for i, source := range items(settings, "generators") {
		own, err := e.generate(source)
		if err != nil {
			return nil, err
		}
		byKey := map[string]*yaml.Node{}
		for _, row := range own {
			if byKey[keyOf(row)] != nil {
				return nil, errors.New("a generator of its merge has two rows with the same mergeKeys")
			}
			byKey[keyOf(row)] = row
		}
		if i == 0 {
			rows = own
			continue
		}
		for place, row := range rows {
			rows[place] = merge(row, byKey[keyOf(row)])
		}
	}
	return rows, nil
}
