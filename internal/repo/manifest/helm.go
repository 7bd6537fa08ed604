package manifest

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// releaseOf reads a source's Helm settings, and all the values that it can even beside an error. root and folder are zero for a chart that is not at hand.
func (r *reader) releaseOf(app *object, source *yaml.Node, root, folder origin) (release, error) {
	helm, expand := get(source, "helm"), r.buildVariables(app, source)
	wanted := release{chart: folder, name: cmp.Or(text(helm, "releaseName"), app.app.Name), namespace: cmp.Or(text(helm, "namespace"), app.app.Spec.Destination.Namespace)}
	finder := valueFinder{reader: r, app: app, root: root, folder: folder, release: &wanted}
	var entries []string
	for _, entry := range items(helm, "valueFiles") {
		entries = append(entries, expand(entry.Value))
	}
	values, err := finder.readAll(entries, isTrue(helm, "ignoreMissingValueFiles"))
	inline := part{from: app.from, text: []byte(cmp.Or(get(helm, "values"), scalar("")).Value), generated: true}
	if object := get(helm, "valuesObject"); object != nil {
		inline.text = valuesPart(app.from, object).text
	}
	wanted.values = append(values, inline)
	for _, parameter := range items(helm, "parameters") {
		wanted.flags = append(wanted.flags, parameterFlag(parameter, expand))
	}
	for _, parameter := range items(helm, "fileParameters") {
		files, unreadable := finder.readAll([]string{expand(text(parameter, "path"))}, false)
		err = cmp.Or(err, unreadable)
		for _, file := range files {
			wanted.flags = append(wanted.flags, "--set-literal="+text(parameter, "name")+"="+string(file.text))
			wanted.needs.files = append(wanted.needs.files, file.from.path)
		}
	}
	wanted.kubeVersion, wanted.skipsCRDs, wanted.skipsTests = text(helm, "kubeVersion"), isTrue(helm, "skipCrds"), isTrue(helm, "skipTests")
	for _, version := range items(helm, "apiVersions") {
		wanted.apiVersions = append(wanted.apiVersions, version.Value)
	}
	return wanted, err
}

func parameterFlag(parameter *yaml.Node, expand func(string) string) string {
	flag, value := "--set=", expand(cmp.Or(get(parameter, "value"), scalar("")).Value)
	if isTrue(parameter, "forceString") {
		flag = "--set-string="
	}
	// Helm would start another assignment at a comma, other than in a list.
	if !strings.HasPrefix(value, "{") || !strings.HasSuffix(value, "}") {
		value = strings.ReplaceAll(strings.ReplaceAll(value, `\,`, ","), ",", `\,`)
	}
	return flag + text(parameter, "name") + "=" + value
}

func (r *reader) chartOfApp(app *object, source *yaml.Node, root, folder origin) (recipe, error) {
	wanted, unreadable := r.releaseOf(app, source, root, folder)
	made, err := r.chartRecipe(wanted)
	if err = cmp.Or(unreadable, err); err != nil {
		made.unknownInputs = cmp.Or(made.unknownInputs, err.Error())
		// It is worth a warning only if the chart could have made Applications, which reading it will tell.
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

func chartByValues(name string, wanted release) recipe {
	made := wanted.recipe()
	values, broken := layer(wanted.values)
	if name != appsChart || wanted.flags != nil {
		made.lacks = append(made.lacks, lackOfChart(name, name == appsChart || valuesMayMakeApps(values)))
	}
	if name == appsChart && wanted.values != nil {
		made.render = func(bool) ([]part, error) { return []part{valuesPart(wanted.values[0].from, values)}, broken }
	}
	return made
}

func lackOfChart(name string, mayHoldApps bool) lack {
	return lack{what: "the chart " + name, ordinary: !mayHoldApps, mayHoldApps: mayHoldApps}
}

func isTemplate(file string) bool {
	return strings.Contains(file, string(filepath.Separator)+"templates"+string(filepath.Separator))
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
	if !given && !slices.ContainsFunc(made.files, func(file string) bool { return isTemplate(file) && s.mentionIn(file).apps }) {
		return nil
	}
	return &unit{from: folder, key: made.key, rendered: true, hasGivenValues: given, uses: made.files, load: func() *content {
		c := s.newContent(s.options.Namespace)
		if c.choices = s.valuesChoices(folder); given {
			c.choices = nil
		}
		if err = cmp.Or(unreadable, err); err == nil && c.choices == nil {
			err = c.cook(made)
		}
		c.failedToRender(FaultHelmTemplate, folder, ordering.Place{File: filepath.Join(folder.name, chartFile)}, made, err,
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
func (r *reader) valuesChoices(chart origin) (choices []string) {
	entries, _ := os.ReadDir(chart.path) // it has just been read
	for _, entry := range entries {
		name := entry.Name()
		notValues := slices.Contains([]string{chartFile, requirementsFile, "values.yaml"}, name) || strings.HasPrefix(name, ".") || filepath.Ext(name) == ".json"
		if isManifestName(name) && !entry.IsDir() && !notValues && !r.isManifestFile(filepath.Join(chart.path, name)) {
			choices = append(choices, "-f "+quoted(filepath.Join(chart.name, name)))
		}
	}
	if choices != nil && exists(filepath.Join(chart.path, "values.yaml")) {
		choices = append(choices, "-f "+quoted(filepath.Join(chart.name, "values.yaml")))
	}
	return choices
}

func (r *reader) isManifestFile(path string) bool {
	document, _ := r.readMapping(path) // an unreadable file is no manifest
	return text(document, "apiVersion") != "" && text(document, "kind") != ""
}
