package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// needsCluster is why a set cannot be expanded from files.
type needsCluster string

func (n needsCluster) Error() string { return string(n) }

func (r *reader) addSet(from origin, document *yaml.Node) {
	spec := get(document, "spec")
	set := generator.Set{ApplicationSet: &argocd.ApplicationSet{ObjectMeta: r.meta(document)}, Place: from.at(document.Line)}
	if !r.decoded(from, document, decode(get(spec, "strategy"), &set.Spec.Strategy), decode(get(document, "status"), &set.Status)) {
		return
	}
	r.noteStrays(from, get(document, "metadata", "annotations"), "ApplicationSet "+set.Name+" (not on its template)")
	// One that was read from a cluster comes with its apps.
	if set.UID == "" {
		apps, err := expand(from, spec)
		switch cluster := needsCluster(""); {
		case errors.As(err, &cluster):
			r.fault(FaultSetNeedsCluster, set.Place, fmt.Sprintf("only the cluster can expand ApplicationSet %s: %v", set.Name, err), "Use --live, or skip it with --exclude.")
		case err != nil:
			r.fault(FaultBadManifest, set.Place, fmt.Sprintf("ApplicationSet %s: %v", set.Name, err), "Correct its template or generators, or use --live.")
		}
		for _, app := range apps {
			r.addApp(from, app, set.ApplicationSet)
		}
		set.Expanded = true
	}
	r.Sets = append(r.Sets, set)
}

func expand(from origin, spec *yaml.Node) ([]*yaml.Node, error) {
	e := &expander{from: from, goTemplate: strings.EqualFold(text(spec, "goTemplate"), "true"), parsed: map[string]*template.Template{}}
	for _, option := range items(spec, "goTemplateOptions") {
		e.strict = e.strict || option.Value == "missingkey=error"
	}
	var apps []*yaml.Node
	for _, source := range items(spec, "generators") {
		rows, err := e.generate(source)
		if err != nil {
			return nil, err
		}
		pattern := get(spec, "template")
		for _, settings := range fields(source) {
			pattern = merge(pattern, get(settings, "template"))
		}
		if pattern == nil {
			return nil, errors.New("it has no template")
		}
		for _, row := range rows {
			app, err := e.renderApp(pattern, text(spec, "templatePatch"), row)
			if err != nil {
				return nil, err
			}
			if name := text(app, "metadata", "name"); strings.Contains(name, "{{") {
				return nil, fmt.Errorf("no generator gives what the name %q asks for (a leading dot needs goTemplate: true)", name)
			}
			apps = append(apps, app)
		}
	}
	return apps, nil
}

// expander renders one set's templates, in either of Argo CD's two styles.
type expander struct {
	from               origin
	goTemplate, strict bool
	parsed             map[string]*template.Template
}

func (e *expander) renderApp(pattern *yaml.Node, patch string, row *yaml.Node) (*yaml.Node, error) {
	app, err := e.renderNode(pattern, row)
	if err != nil || patch == "" {
		return app, err
	}
	if patch, err = e.render(patch, row); err != nil {
		return nil, err
	}
	documents, broken := parse([]byte(patch))
	if broken != nil {
		return nil, fmt.Errorf("its templatePatch gives broken YAML: %w", broken)
	}
	for _, document := range documents {
		if document.Kind == yaml.MappingNode {
			app = merge(app, document)
		}
	}
	return app, nil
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
	return &rendered, nil
}

var plainParameter = regexp.MustCompile(`\{\{[^{}]*\}\}`)

func (e *expander) render(pattern string, row *yaml.Node) (string, error) {
	if !strings.Contains(pattern, "{{") {
		return pattern, nil
	}
	if !e.goTemplate {
		values := flat(row)
		return plainParameter.ReplaceAllStringFunc(pattern, func(tag string) string {
			if value, known := values[strings.Trim(tag, "{} ")]; known {
				return value
			}
			return tag
		}), nil
	}
	parsed := e.parsed[pattern]
	if parsed == nil {
		var err error
		if parsed, err = template.New("").Funcs(sprig.HermeticTxtFuncMap()).Funcs(argoFunctions).Parse(pattern); err != nil {
			return "", err
		}
		if e.parsed[pattern] = parsed; e.strict {
			parsed.Option("missingkey=error")
		}
	}
	var data any // whatever the user's generator holds
	if err := row.Decode(&data); err != nil {
		return "", err
	}
	var out bytes.Buffer
	err := parsed.Execute(&out, data)
	return out.String(), err
}

var notInNames = regexp.MustCompile(`[^-a-z0-9.]`)

func normalize(name string) string {
	return strings.Trim(notInNames.ReplaceAllString(strings.ToLower(name), "-"), "-.")
}

// argoFunctions are those that Argo CD adds to Sprig's, other than slugify.
var argoFunctions = template.FuncMap{
	"normalize": normalize,
	"toYaml": func(value any) (string, error) {
		out, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(out), "\n"), err
	},
	"fromYaml":      fromYAML,
	"fromYamlArray": fromYAML,
}

func fromYAML(source string) (value any, err error) {
	err = yaml.Unmarshal([]byte(source), &value)
	return value, err
}

// flat gives a row's values by their dotted names.
func flat(row *yaml.Node) map[string]string {
	values := map[string]string{}
	for key, value := range fields(row) {
		if value.Kind == yaml.ScalarNode {
			values[key.Value] = value.Value
		}
		for inner, text := range flat(value) {
			values[key.Value+"."+inner] = text
		}
	}
	return values
}
