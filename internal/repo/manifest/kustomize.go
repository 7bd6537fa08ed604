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

	ordering "github.com/syncdag/syncdag/internal/order"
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
func (r *reader) kustomizeRecipe(folder origin, settings *appSettings) recipe {
	o := &overlay{reader: r, top: folder, rewritten: map[string]*yaml.Node{}, charts: map[string]recipe{}, patches: map[string]bool{}}
	o.key = kustomizationIn(folder.path)
	if settings != nil {
		o.inline = valuesPart(folder, settings.Node).text
	}
	o.inspect(o.key, settings)
	if o.err != nil {
		o.unknownInputs = cmp.Or(o.unknownInputs, o.err.Error())
	}
	o.render = o.build
	return o.recipe
}

func (o *overlay) fail(file string, line int, cause string) {
	o.err = cmp.Or(o.err, fmt.Errorf("%s: %s", o.top.beside(file).at(line), cause))
}

func (o *overlay) inspect(file string, settings *appSettings) {
	if o.rewritten[file] != nil {
		return
	}
	o.files, o.rewritten[file] = append(o.files, file), &yaml.Node{Kind: yaml.MappingNode}
	document, err := o.readMapping(file)
	if err != nil || document == nil {
		o.fail(file, 0, fmt.Sprint(cmp.Or(err, errors.New("it is empty"))))
		return
	}
	if settings != nil {
		document = settings.edit(document, filepath.Dir(file))
	}
	for _, field := range append([]string{"resources", "bases", "components"}, pluginFields...) {
		kept := &yaml.Node{Kind: yaml.SequenceNode}
		for _, entry := range items(document, field) {
			if o.inspectEntry(file, field, entry) {
				kept.Content = append(kept.Content, entry)
			}
		}
		document = with(document, field, kept)
	}
	o.inspectPaths(file, document, "")
	o.rewritten[file] = o.inflateCharts(file, document)
}

// inspectEntry reports whether Kustomize can be given the entry of a field.
func (o *overlay) inspectEntry(file, field string, entry *yaml.Node) bool {
	if remoteReference.MatchString(entry.Value) {
		o.lacks = append(o.lacks, lack{what: entry.Value, at: o.top.beside(file).at(entry.Line), isRemoteBase: true})
		return false
	}
	if strings.Contains(entry.Value, "\n") {
		return o.inspectPlugins(file, field, []byte(entry.Value))
	}
	switch path, err := o.checkouts.confine(filepath.Join(filepath.Dir(file), entry.Value)); {
	case err != nil:
		o.fail(file, entry.Line, entry.Value+" does not exist in the checkout")
	case kustomizationIn(path) != "":
		o.inspect(kustomizationIn(path), nil)
	case !isFolder(path):
		o.files = append(o.files, path)
		content, _ := o.checkouts.read(path) // Kustomize reports one that cannot be read
		return o.inspectPlugins(path, field, content)
	}
	return true
}

var pluginFields = []string{"transformers", "generators", "validators"}

// inspectPlugins looks into the settings of plugins, and reports whether Kustomize can run them here. The built-in ones name files too.
func (o *overlay) inspectPlugins(file, field string, content []byte) bool {
	listsPlugins := slices.Contains(pluginFields, field)
	if !listsPlugins && !strings.Contains(string(content), "builtin") {
		return true
	}
	documents, _ := parse(content) // Kustomize reports broken ones
	for _, document := range documents {
		kind := text(document, "kind")
		switch {
		case text(document, "apiVersion") == "builtin" && kind != "HelmChartInflationGenerator":
			o.inspectPaths(file, document, "")
		case listsPlugins:
			o.lackPlugin(kind, o.top.beside(file).at(document.Line))
			return false
		}
	}
	return true
}

func (o *overlay) lackPlugin(name string, at ordering.Place) {
	o.lacks = append(o.lacks, lack{what: "the plugin " + name, at: at})
	o.unknownInputs = cmp.Or(o.unknownInputs, "it has the plugin "+name)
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
		for i := range made.lacks {
			made.lacks[i].at = o.top.beside(file).at(entry.Line)
		}
		o.include(made)
		if name := fmt.Sprintf(".chart-%d.yaml", i); made.render != nil {
			o.charts[filepath.Join(folder, name)], resources = made, append(resources, scalar(name))
		}
	}
	if old := get(document, "helmChartInflationGenerator"); old != nil {
		o.lackPlugin("helmChartInflationGenerator", o.top.beside(file).at(old.Line))
	}
	none := &yaml.Node{Kind: yaml.SequenceNode}
	return with(with(with(document, "helmCharts", none), "helmChartInflationGenerator", none), "resources", &yaml.Node{Kind: yaml.SequenceNode, Content: resources})
}

func (o *overlay) inflate(folder, home string, entry *yaml.Node) (recipe, error) {
	name := text(entry, "name")
	wanted := release{name: cmp.Or(text(entry, "releaseName"), "release-name"), namespace: text(entry, "namespace"),
		skipsCRDs: !isTrue(entry, "includeCRDs"), skipsTests: isTrue(entry, "skipTests"), kubeVersion: text(entry, "kubeVersion")}
	for _, version := range items(entry, "apiVersions") {
		wanted.apiVersions = append(wanted.apiVersions, version.Value)
	}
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
			s.noteUnusedComponent(c, folder, made)
			return c
		}
		err := c.cook(made)
		c.failedToRender(FaultKustomize, folder, ordering.Place{File: folder.beside(made.key).name, Line: 1}, made, err,
			fmt.Sprintf("Use `kustomize build --enable-helm %s | %s -`, or skip the folder with --exclude.", quoted(folder.name), s.options.Command))
		return c
	}}
}

func (s *scanner) noteUnusedComponent(c *content, folder origin, made recipe) {
	if c.partial = s.mayHoldApps(made); c.partial {
		c.faults = append(c.faults, ordering.Fault{Name: FaultUnreached, Warning: true, Place: folder.beside(made.key).at(1),
			Cause:  "no kustomization here takes this Component in, so its Applications are left out",
			Remedy: "Name the kustomization that does, or the files in it. --exclude silences this."})
	}
}
