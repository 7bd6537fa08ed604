package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/generator"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func kustomizationIn(folder string) string {
	for _, name := range kustomizationNames {
		if path := filepath.Join(folder, name); exists(path) {
			return path
		}
	}
	return ""
}

// overlay is a kustomization with all that it takes in, read before Kustomize does, which would fetch whatever it names.
type overlay struct {
	*reader
	top origin
	recipe
	// rewritten holds each kustomization with nothing remote left in it, and its charts as files.
	rewritten map[string]*yaml.Node
	// charts holds the recipe of each of those files.
	charts map[string]recipe
	// patches are those of the files that only change others.
	patches map[string]bool
	err     error
}

var remoteReference = regexp.MustCompile(`^([\w.-]+=)?([a-z+]+://|[\w-]+@[\w.-]+:|git::|gh:|(github|gitlab)\.com[/:])`)

// kustomizeRecipe is for a folder, with an app's own Kustomize settings, which may be nil.
func (r *reader) kustomizeRecipe(folder origin, settings *yaml.Node) recipe {
	o := &overlay{reader: r, top: folder, rewritten: map[string]*yaml.Node{}, charts: map[string]recipe{}, patches: map[string]bool{}}
	o.key, o.inline = kustomizationIn(folder.path), valuesPart(folder, settings).text
	o.inspect(o.key, settings)
	o.render = o.build
	return o.recipe
}

func (o *overlay) fail(file string, line int, cause string) {
	o.err = cmp.Or(o.err, fmt.Errorf("%s: %s", o.top.beside(file).at(line), cause))
}

func (o *overlay) inspect(file string, settings *yaml.Node) {
	if o.rewritten[file] != nil {
		return
	}
	o.files, o.rewritten[file] = append(o.files, file), &yaml.Node{Kind: yaml.MappingNode}
	document, err := o.readMapping(file)
	if err != nil || document == nil {
		o.fail(file, 0, fmt.Sprint(cmp.Or(err, errors.New("it is empty"))))
		return
	}
	document = withAppSettings(document, settings)
	for _, field := range []string{"resources", "bases", "components", "transformers", "generators", "validators"} {
		kept := &yaml.Node{Kind: yaml.SequenceNode}
		for _, entry := range items(document, field) {
			if o.inspectEntry(file, entry) {
				kept.Content = append(kept.Content, entry)
			}
		}
		document = with(document, field, kept)
	}
	o.inspectPaths(file, document, "")
	o.rewritten[file] = o.inflateCharts(file, document)
}

// withAppSettings edits a kustomization as Argo CD does before it builds one.
func withAppSettings(document, settings *yaml.Node) *yaml.Node {
	for _, field := range []string{"namePrefix", "nameSuffix", "namespace", "commonLabels", "commonAnnotations"} {
		document = with(document, field, get(settings, field))
	}
	for _, field := range []string{"patches", "components", "replicas"} {
		if added := items(settings, field); added != nil {
			document = with(document, field, &yaml.Node{Kind: yaml.SequenceNode, Content: slices.Concat(items(document, field), added)})
		}
	}
	return document
}

// inspectEntry reports whether Kustomize can be given the entry.
func (o *overlay) inspectEntry(file string, entry *yaml.Node) bool {
	if remoteReference.MatchString(entry.Value) {
		o.lacks = append(o.lacks, lack{what: entry.Value, at: o.top.beside(file).at(entry.Line), isBase: true})
		return false
	}
	if strings.Contains(entry.Value, "\n") {
		o.inspectPlugins(file, []byte(entry.Value))
		return true
	}
	switch path, err := o.checkouts.confine(filepath.Join(filepath.Dir(file), entry.Value)); {
	case err != nil:
		o.fail(file, entry.Line, entry.Value+" does not exist in the checkout")
	case kustomizationIn(path) != "":
		o.inspect(kustomizationIn(path), nil)
	case !isFolder(path):
		o.files = append(o.files, path)
		content, _ := o.checkouts.read(path) // Kustomize reports one that cannot be read
		o.inspectPlugins(path, content)
	}
	return true
}

// inspectPlugins looks into the settings of Kustomize's built-in plugins, which name files too.
func (o *overlay) inspectPlugins(file string, content []byte) {
	if !strings.Contains(string(content), "builtin") {
		return
	}
	documents, _ := parse(content) // Kustomize reports broken ones
	for _, document := range documents {
		if text(document, "apiVersion") == "builtin" {
			o.inspectPaths(file, document, "")
		}
	}
}

var pathFields = []string{"path", "paths", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge", "patches", "targetFilePath"}

// inspectPaths notes the files that patches and generators read.
func (o *overlay) inspectPaths(file string, node *yaml.Node, field string) {
	if slices.Contains(pathFields, field) && node.Kind == yaml.ScalarNode {
		if remoteReference.MatchString(node.Value) {
			o.fail(file, node.Line, "it would fetch "+node.Value)
		}
		name := node.Value[strings.IndexByte(node.Value, '=')+1:]
		if path, err := o.checkouts.confine(filepath.Join(filepath.Dir(file), name)); err == nil && !isFolder(path) {
			o.files, o.patches[path] = append(o.files, path), true
		}
	}
	for key, value := range fields(node) {
		if key.Value != "valuesInline" {
			o.inspectPaths(file, value, key.Value)
		}
	}
	for _, item := range items(node) {
		o.inspectPaths(file, item, field)
	}
}

// inflateCharts turns each chart that is at hand into a resource. Kustomize itself would pull the others.
func (o *overlay) inflateCharts(file string, document *yaml.Node) *yaml.Node {
	folder, resources := filepath.Dir(file), items(document, "resources")
	for i, entry := range items(document, "helmCharts") {
		made, err := o.inflate(folder, cmp.Or(text(document, "helmGlobals", "chartHome"), "charts"), entry)
		if err != nil {
			o.fail(file, entry.Line, err.Error())
		}
		for _, missing := range made.lacks {
			missing.at = o.top.beside(file).at(entry.Line)
			o.lacks = append(o.lacks, missing)
		}
		o.files, o.inline = append(o.files, made.files...), append(append(o.inline, '\n'), made.inline...)
		if name := fmt.Sprintf(".chart-%d.yaml", i); made.render != nil {
			o.charts[filepath.Join(folder, name)], resources = made, append(resources, scalar(name))
		}
	}
	none := &yaml.Node{Kind: yaml.SequenceNode}
	return with(with(with(document, "helmCharts", none), "helmChartInflationGenerator", none), "resources", &yaml.Node{Kind: yaml.SequenceNode, Content: resources})
}

func (o *overlay) inflate(folder, home string, entry *yaml.Node) (recipe, error) {
	name := text(entry, "name")
	wanted := release{name: cmp.Or(text(entry, "releaseName"), "release-name"), namespace: text(entry, "namespace")}
	readValues := func(files ...*yaml.Node) error {
		for _, file := range files {
			path := filepath.Join(folder, file.Value)
			text, err := o.checkouts.read(path)
			if err != nil {
				return fmt.Errorf("its values file %s cannot be read", file.Value)
			}
			wanted.values = append(wanted.values, part{from: o.top.beside(path), text: text})
		}
		return nil
	}
	var err error
	if file := get(entry, "valuesFile"); file != nil {
		err = readValues(file)
	}
	if inline := get(entry, "valuesInline"); inline != nil {
		wanted.values = append(wanted.values, valuesPart(o.top.beside(kustomizationIn(folder)), inline))
	}
	err = cmp.Or(err, readValues(items(entry, "additionalValuesFiles")...))
	// Kustomize keeps a chart that it has pulled in a folder with its version.
	for _, place := range []string{name, filepath.Join(name+"-"+text(entry, "version"), name)} {
		if path, missing := o.checkouts.confine(filepath.Join(folder, home, place)); missing == nil && exists(filepath.Join(path, chartFile)) {
			wanted.chart = o.top.beside(path)
			made, unreadable := o.chartRecipe(wanted)
			return made, cmp.Or(err, unreadable)
		}
	}
	return chartByValues(name, wanted), err
}

func (s *scanner) kustomizationUnit(folder origin) *unit {
	made := s.kustomizeRecipe(folder, nil)
	return &unit{from: folder, key: made.key, rendered: true, uses: made.files, load: func() *content {
		c := s.newContent(s.options.Namespace)
		if document, _ := s.readMapping(made.key); text(document, "kind") == "Component" {
			return c
		}
		err := c.cook(made)
		c.failedToRender(FaultKustomize, folder, generator.Place{File: folder.beside(made.key).name, Line: 1}, made, err,
			fmt.Sprintf("Use `kustomize build --enable-helm %s | %s -`, or skip the folder with --exclude.", quoted(folder.name), s.options.Command))
		return c
	}}
}
