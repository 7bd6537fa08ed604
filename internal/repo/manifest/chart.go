package manifest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

const (
	chartFile = "Chart.yaml"
	// requirementsFile has the dependencies of a chart in Helm 2's form.
	requirementsFile = "requirements.yaml"
	// appsChart is Argo's own chart of Applications, whose values can be read without it.
	appsChart = "argocd-apps"
)

// Limits on rendering one source.
const (
	renderWithin     = 90 * time.Second
	mostChartNesting = 10
)

// release is one `helm template`.
type release struct {
	chart           origin
	name, namespace string
	// values are laid over the chart's own, in turn. flags follow them.
	values []part
	flags  []string
	// kubeVersion and apiVersions stand in for the cluster's.
	kubeVersion           string
	apiVersions           []string
	skipsCRDs, skipsTests bool
	// needs is what else its settings depend on.
	needs recipe
}

// recipe is what the release depends on, apart from its chart.
func (wanted release) recipe() recipe {
	made := recipe{inline: []byte(strings.Join(wanted.flags, "\n"))}
	made.include(wanted.needs)
	for _, p := range wanted.values {
		if p.generated {
			made.inline = append(append(made.inline, '\n'), p.text...)
		} else {
			made.files, made.valueFiles = append(made.files, p.from.path), append(made.valueFiles, p.from.path)
		}
	}
	return made
}

// arguments are those of Helm, but for the values files.
func (wanted release) arguments() []string {
	versions := wanted.apiVersions
	if versions == nil {
		// Charts ask for these before they make Applications.
		versions = []string{"argoproj.io/v1alpha1", "argoproj.io/v1alpha1/Application", "argoproj.io/v1alpha1/ApplicationSet"}
	}
	args := []string{"template", "--name-template=" + wanted.name, "chart", "--api-versions=" + strings.Join(versions, ","),
		fmt.Sprint("--include-crds=", !wanted.skipsCRDs), fmt.Sprint("--skip-tests=", wanted.skipsTests)}
	if wanted.namespace != "" {
		args = append(args, "--namespace="+wanted.namespace)
	}
	if wanted.kubeVersion != "" {
		args = append(args, "--kube-version="+wanted.kubeVersion)
	}
	return append(args, wanted.flags...)
}

// chartCopy is a chart as Helm gets it: its local dependencies in place, and with nothing that would make Helm fetch.
type chartCopy struct {
	// files holds the original of each file, and rewritten the content of each that differs, by their paths in the copy.
	files     map[string]string
	rewritten map[string][]byte
	// remote are the dependencies that had to be left out: their names, by the key of their values.
	remote map[string]string
}

// copyFiles follows links to folders, as Helm does.
func (r *reader) copyFiles(c *chartCopy, folder, place string, depth int) error {
	if depth > mostChartNesting {
		return errors.New("its chart holds itself")
	}
	files, err := r.filesUnder(folder, true)
	for _, file := range files {
		relative, _ := filepath.Rel(folder, file) // it is below the folder
		switch {
		// A schema can refer to others by URL.
		case strings.HasPrefix(relative, ".git") || filepath.Base(file) == "values.schema.json":
		case len(c.files) >= mostSourceFiles:
			return errTooManyFiles
		case isFolder(file):
			target, err := r.checkouts.confine(file)
			if err == nil {
				err = r.copyFiles(c, target, filepath.Join(place, relative), depth+1)
			}
			if err != nil {
				return err
			}
		default:
			c.files[filepath.Join(place, relative)] = file
		}
	}
	return err
}

func (r *reader) copyChart(c *chartCopy, folder, place string, depth int) error {
	listing := chartFile
	if exists(filepath.Join(folder, requirementsFile)) {
		listing = requirementsFile
	}
	err := r.copyFiles(c, folder, place, depth)
	description, unreadable := r.readMapping(filepath.Join(folder, listing))
	if err = cmp.Or(err, unreadable); err != nil {
		return err
	}
	kept := &yaml.Node{Kind: yaml.SequenceNode}
	for _, dependency := range items(description, "dependencies") {
		name := text(dependency, "name")
		packed, _ := filepath.Glob(filepath.Join(folder, "charts", name+"-*.tgz")) // a bad name matches nothing
		local, isLocal := strings.CutPrefix(text(dependency, "repository"), "file://")
		switch {
		case packed != nil || exists(filepath.Join(folder, "charts", name)):
		case isLocal && filepath.IsLocal(name):
			path, err := r.checkouts.confine(filepath.Join(folder, local))
			if err == nil {
				err = r.copyChart(c, path, filepath.Join(place, "charts", name), depth+1)
			}
			if err != nil {
				return fmt.Errorf("its dependency %s: %w", name, err)
			}
		default:
			c.remote[cmp.Or(text(dependency, "alias"), name)] = name
			continue
		}
		kept.Content = append(kept.Content, dependency)
	}
	c.rewritten[filepath.Join(place, listing)], err = yaml.Marshal(with(description, "dependencies", kept))
	return err
}

// readMapping reads a file of a checkout that holds one document. An empty one gives nil.
func (r *reader) readMapping(file string) (*yaml.Node, error) {
	content, err := r.checkouts.read(file)
	if err != nil {
		return nil, err
	}
	return part{from: origin{name: filepath.Base(file)}, text: content}.mapping()
}

func (p part) mapping() (*yaml.Node, error) {
	documents, broken := parse(p.text)
	if broken != nil {
		return nil, fmt.Errorf("%s:%d: %w", p.from.name, broken.line, broken)
	}
	if len(documents) == 0 || documents[0].Kind != yaml.MappingNode {
		return nil, nil
	}
	return documents[0], nil
}

func (r *reader) chartRecipe(wanted release) (recipe, error) {
	c := &chartCopy{files: map[string]string{}, rewritten: map[string][]byte{}, remote: map[string]string{}}
	err := r.copyChart(c, wanted.chart.path, "", 0)
	made := recipe{key: filepath.Join(wanted.chart.path, chartFile), files: slices.Sorted(maps.Values(c.files))}
	knowsCluster := wanted.kubeVersion != "" && wanted.apiVersions != nil
	made.asksCluster = !knowsCluster && slices.ContainsFunc(made.files, func(file string) bool { return r.mentionIn(file).capabilities })
	layers := wanted.values
	defaults := wanted.chart.beside(filepath.Join(wanted.chart.path, "values.yaml"))
	if text, err := r.checkouts.read(defaults.path); err == nil {
		layers = append([]part{{from: defaults, text: text}}, layers...)
		made.valueFiles = []string{defaults.path}
	}
	made.include(wanted.recipe())
	values, broken := layer(layers)
	var ofAppsChart []part
	for key, name := range c.remote {
		if own := get(values, key); name == appsChart {
			ofAppsChart = append(ofAppsChart, valuesPart(defaults, own))
		} else {
			made.lacks = append(made.lacks, lackOfChart(name, valuesMayMakeApps(own)))
		}
	}
	slices.SortFunc(made.lacks, func(a, b lack) int { return cmp.Compare(a.what, b.what) })
	made.render = func(onlyApps bool) ([]part, error) {
		if onlyApps && !c.hasTemplates() {
			return ofAppsChart, broken
		}
		parts, err := r.runHelm(c, wanted)
		return append(parts, ofAppsChart...), cmp.Or(broken, err)
	}
	return made, err
}

// layer merges values as Helm does.
func layer(parts []part) (merged *yaml.Node, err error) {
	for _, p := range parts {
		values, broken := p.mapping()
		merged, err = merge(merged, values), cmp.Or(err, broken)
	}
	return merged, err
}

func valuesPart(from origin, values *yaml.Node) part {
	var text []byte
	if values != nil {
		text, _ = yaml.Marshal(values) // it was parsed from YAML
	}
	return part{from: from, text: text, generated: true, isValues: true}
}

// valuesMayMakeApps reports values that list apps, or hold whole Applications for a chart to pass on.
func valuesMayMakeApps(values *yaml.Node) bool {
	text := valuesPart(origin{}, values).text
	return appValues.Match(text) || appKind.Match(text) && bytes.Contains(text, []byte("argoproj.io/v1alpha1"))
}

func (c *chartCopy) hasTemplates() bool {
	for path := range c.files {
		if strings.Contains(path, "templates"+string(filepath.Separator)) || strings.HasSuffix(path, ".tgz") {
			return true
		}
	}
	return false
}

func (r *reader) writeChart(c *chartCopy, folder string) error {
	for path, original := range c.files {
		content, rewritten := c.rewritten[path]
		var err error
		if !rewritten {
			content, err = r.checkouts.read(original)
		}
		if err := cmp.Or(err, os.MkdirAll(filepath.Dir(filepath.Join(folder, path)), 0o750), os.WriteFile(filepath.Join(folder, path), content, 0o600)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) runHelm(c *chartCopy, wanted release) ([]part, error) {
	scratch, err := os.MkdirTemp("", "syncdag-chart-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	args := wanted.arguments()
	err = r.writeChart(c, filepath.Join(scratch, "chart"))
	for i, values := range wanted.values {
		name := fmt.Sprint("values-", i, ".yaml")
		args, err = append(args, "--values="+name), cmp.Or(err, os.WriteFile(filepath.Join(scratch, name), values.text, 0o600))
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.ctx, renderWithin)
	defer cancel()
	command := exec.CommandContext(ctx, "helm", args...)
	// With no home and no proxy that answers, Helm has no plugin, repository or cluster, and reaches no schema.
	command.Dir, command.Env = scratch, []string{"HOME=" + scratch, "PATH=" + os.Getenv("PATH"), "HTTP_PROXY=127.0.0.1:0", "HTTPS_PROXY=127.0.0.1:0"}
	out, complaint := &limitedBuffer{most: mostFileBytes}, &limitedBuffer{most: 1 << 20}
	command.Stdout, command.Stderr = out, complaint
	switch err := command.Run(); {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("rendering a chart needs the program helm on PATH")
	case out.full:
		return nil, overLimit(fmt.Sprintf("the chart renders more than the limit of %d MiB", mostFileBytes>>20))
	case ctx.Err() != nil:
		return nil, overLimit(fmt.Sprintf("the chart takes longer than the limit of %s to render", renderWithin))
	case err != nil:
		_, cause, _ := strings.Cut(complaint.String(), "Error: ")
		cause, _, _ = strings.Cut(cmp.Or(cause, err.Error()), "\n\nUse --debug")
		return nil, errors.New("helm: " + cause)
	}
	return c.split(wanted.chart, out.Bytes()), nil
}

var sourceComment = regexp.MustCompile(`(?m)^---\n# Source: [^/\n]+/(.+)\n`)

// split gives each template's output the template for its origin.
func (c *chartCopy) split(chart origin, output []byte) (parts []part) {
	starts := sourceComment.FindAllSubmatchIndex(output, -1)
	for i, start := range starts {
		end := len(output)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		file := cmp.Or(c.files[filepath.FromSlash(string(output[start[2]:start[3]]))], filepath.Join(chart.path, chartFile))
		parts = append(parts, part{from: chart.beside(file), text: output[start[1]:end], generated: true})
	}
	return parts
}
