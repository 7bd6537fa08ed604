package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/generator"
)

// releaseOf reads a source's Helm settings. root and folder are zero for a chart from a registry.
func (r *reader) releaseOf(app *object, source *yaml.Node, root, folder origin) (release, error) {
	helm, expand := get(source, "helm"), buildVariables(app, source)
	wanted := release{chart: folder, name: cmp.Or(text(helm, "releaseName"), app.app.Name), namespace: cmp.Or(text(helm, "namespace"), app.app.Spec.Destination.Namespace)}
	for _, entry := range items(helm, "valueFiles") {
		files, err := r.valueFiles(app, expand(entry.Value), root, folder)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !isTrue(helm, "ignoreMissingValueFiles")) {
			return wanted, err
		}
		wanted.values = append(wanted.values, files...)
	}
	inline := part{from: app.from, text: []byte(cmp.Or(get(helm, "values"), scalar("")).Value), generated: true}
	if object := get(helm, "valuesObject"); object != nil {
		inline.text = valuesPart(app.from, object).text
	}
	wanted.values = append(wanted.values, inline)
	for _, parameter := range items(helm, "parameters") {
		flag, value := "--set=", expand(cmp.Or(get(parameter, "value"), scalar("")).Value)
		if isTrue(parameter, "forceString") {
			flag = "--set-string="
		}
		// Helm would start another assignment at a comma, other than in a list.
		if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
			value = strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
		}
		wanted.flags = append(wanted.flags, flag+text(parameter, "name")+"="+value)
	}
	for _, parameter := range items(helm, "fileParameters") {
		files, err := r.valueFiles(app, expand(text(parameter, "path")), root, folder)
		if err != nil {
			return wanted, err
		}
		for _, file := range files {
			wanted.flags = append(wanted.flags, "--set-literal="+text(parameter, "name")+"="+string(file.text))
		}
	}
	if version := text(helm, "kubeVersion"); version != "" {
		wanted.flags = append(wanted.flags, "--kube-version="+version)
	}
	for _, version := range items(helm, "apiVersions") {
		wanted.flags = append(wanted.flags, "--api-versions="+version.Value)
	}
	return wanted, nil
}

// buildVariables returns what fills in Argo CD's build environment. The commit is not known here.
func buildVariables(app *object, source *yaml.Node) func(string) string {
	variables := map[string]string{
		"ARGOCD_APP_NAME": app.app.Name, "ARGOCD_APP_NAMESPACE": app.app.Spec.Destination.Namespace, "ARGOCD_APP_PROJECT_NAME": app.app.Project(),
		"ARGOCD_APP_SOURCE_PATH": text(source, "path"), "ARGOCD_APP_SOURCE_REPO_URL": text(source, "repoURL"),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": text(source, "targetRevision"), "ARGOCD_APP_REVISION": cmp.Or(text(source, "targetRevision"), "HEAD"), "$": "$",
	}
	for _, other := range app.sources() {
		if ref := text(other, "ref"); ref != "" {
			// A reference's name may have dashes, at which a variable's would end.
			stem, _, _ := strings.Cut(ref, "-")
			variables[stem] = "$" + stem
		}
	}
	return func(text string) string { return os.Expand(text, func(name string) string { return variables[name] }) }
}

// valueFiles reads what an entry of valueFiles names: a path from the chart, from the top of the repository, or from that of a $ref source.
func (r *reader) valueFiles(app *object, entry string, root, folder origin) (files []part, err error) {
	from := folder
	switch ref, rest, _ := strings.Cut(entry, "/"); {
	case strings.Contains(entry, "://"):
		return nil, fmt.Errorf("its values are at %s, and syncdag fetches nothing", entry)
	case strings.HasPrefix(ref, "$"):
		named := slices.IndexFunc(app.sources(), func(other *yaml.Node) bool { return "$"+text(other, "ref") == ref })
		if named < 0 {
			return nil, fmt.Errorf("no source has the ref of %s", entry)
		}
		url, atHand := text(app.sources()[named], "repoURL"), false
		if from, atHand = r.checkouts.of(url); !atHand {
			return nil, errNoCheckout(url)
		}
		entry = rest
	case folder.path == "":
		return nil, nil // it is in the chart, which is not at hand
	case ref == "":
		from = root
	}
	paths := []string{filepath.Join(from.path, entry)}
	if strings.ContainsAny(entry, "*?[") {
		paths, _ = filepath.Glob(paths[0]) // a bad pattern matches nothing
	}
	for _, path := range paths {
		text, err := r.checkouts.read(path)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("its values file %s: %w", entry, fs.ErrNotExist)
		} else if err != nil {
			return nil, err
		}
		files = append(files, part{from: from.beside(path), text: text})
	}
	return files, nil
}

func (r *reader) chartOfApp(app *object, source *yaml.Node, root, folder origin) (recipe, error) {
	wanted, unreadable := r.releaseOf(app, source, root, folder)
	made, err := r.chartRecipe(wanted)
	if err = cmp.Or(unreadable, err); err != nil {
		// It matters only if the chart could have made Applications, which reading it will tell.
		made.render = func(bool) ([]part, error) { return nil, err }
	}
	return made, nil
}

// remoteChart reads what can be known of a chart from a registry by its values.
func (r *reader) remoteChart(app *object, source *yaml.Node, name string) (recipe, error) {
	wanted, err := r.releaseOf(app, source, origin{}, origin{})
	if name != appsChart {
		// Its values matter only if they list apps.
		err = nil
	}
	return chartByValues(name, wanted), err
}

func chartByValues(name string, wanted release) (made recipe) {
	made.addValues(wanted.values)
	made.inline = append(made.inline, strings.Join(wanted.flags, "\n")...)
	values, broken := layer(wanted.values)
	if name != appsChart || wanted.flags != nil {
		made.lacks = []lack{{what: "the chart " + name, mayHoldApps: name == appsChart || valuesMayMakeApps(values)}}
	}
	if name == appsChart && wanted.values != nil {
		made.render = func(bool) ([]part, error) { return []part{valuesPart(wanted.values[0].from, values)}, broken }
	}
	return made
}

// chartUnit returns nil for a chart whose templates make no Application. named means that -f and --set are for it.
func (s *scanner) chartUnit(folder origin, named bool) *unit {
	wanted := release{chart: folder, name: filepath.Base(folder.path)}
	var unreadable error
	if named {
		wanted.values, unreadable = s.givenValues()
		for _, assignment := range s.options.Set {
			wanted.flags = append(wanted.flags, "--set="+assignment)
		}
	}
	made, err := s.chartRecipe(wanted)
	given := len(wanted.values)+len(wanted.flags) > 0 || unreadable != nil
	isTemplate := func(file string) bool {
		return strings.Contains(file, string(filepath.Separator)+"templates"+string(filepath.Separator))
	}
	if !given && !slices.ContainsFunc(made.files, func(file string) bool { return isTemplate(file) && s.mentionIn(file).apps }) {
		return nil
	}
	return &unit{from: folder, key: made.key, rendered: true, uses: made.files, load: func() *content {
		c := s.newContent(s.options.Namespace)
		if c.choices = valuesChoices(folder); given {
			c.choices = nil
		}
		if err = cmp.Or(unreadable, err); err == nil && c.choices == nil {
			err = c.cook(made)
		}
		c.failedToRender(FaultHelmTemplate, folder, generator.Place{File: filepath.Join(folder.name, chartFile)}, made, err,
			"Give its values with -f and --set, name the Application that has them, or skip it with --exclude.")
		return c
	}}
}

// givenValues reads the files of -f, which are the user's own choice and may be anywhere.
func (r *reader) givenValues() (values []part, err error) {
	for _, name := range r.options.ValueFiles {
		path, _ := filepath.Abs(name) // reading reports a bad one
		text, unreadable := readFileText(name)
		values, err = append(values, part{from: origin{name, path}, text: text}), cmp.Or(err, unreadable)
	}
	return values, err
}

// valuesChoices returns the flags for each of a chart's values files, if it has several. Its defaults alone would look right and be wrong.
func valuesChoices(chart origin) (choices []string) {
	entries, _ := os.ReadDir(chart.path) // it has just been read
	for _, entry := range entries {
		name := entry.Name()
		notValues := slices.Contains([]string{chartFile, "requirements.yaml", "values.yaml"}, name) || strings.HasPrefix(name, ".") || filepath.Ext(name) == ".json"
		if isManifestName(name) && !entry.IsDir() && !notValues && !isManifestFile(filepath.Join(chart.path, name)) {
			choices = append(choices, "-f "+quoted(filepath.Join(chart.name, name)))
		}
	}
	if choices != nil && exists(filepath.Join(chart.path, "values.yaml")) {
		choices = append(choices, "-f "+quoted(filepath.Join(chart.name, "values.yaml")))
	}
	return choices
}

func isManifestFile(path string) bool {
	content, _ := readFileText(path) // an unreadable file is no manifest
	document, _ := part{text: content}.mapping()
	return text(document, "apiVersion") != "" && text(document, "kind") != ""
}
