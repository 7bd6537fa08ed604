package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Rendered is what one source of an app makes at one revision.
type Rendered struct {
	// Name is the source's chart, or its repository and path.
	Name string
	// Objects are its manifests, hooks included.
	Objects []json.RawMessage
	// Values are what its files give a chart that is not at hand.
	Values json.RawMessage
	// Gap says what is missing from Objects, or is "". Failed means that what is missing may be anything.
	Gap    string
	Failed bool
}

// RenderSources renders an app as if it had the sources, each at its revision. copyOf returns a folder with the files of a commit.
func RenderSources(ctx context.Context, app *argoapi.Application, sources []argoapi.Source, revisions []string, copyOf func(commit string) (string, error)) []Rendered {
	defer silenceKustomize()()
	rendered := make([]Rendered, len(sources))
	encoded, _ := json.Marshal(argoapi.Spec{Sources: sources}) // they were decoded from JSON
	documents, broken := parse(encoded)
	for i, source := range sources {
		if broken != nil {
			rendered[i] = failedToRender(broken)
		} else {
			pinned := pinnedApp{&object{app: &ordering.App{Application: app}, spec: documents[0]}, revisions, copyOf}
			rendered[i] = pinned.render(ctx, i)
		}
		rendered[i].Name = cmp.Or(source.Chart, strings.TrimSpace(argoapi.Repository(source.RepoURL)+" "+source.Path))
	}
	return rendered
}

func failedToRender(err error) Rendered { return Rendered{Gap: err.Error(), Failed: true} }

// pinnedApp has a revision for each source.
type pinnedApp struct {
	*object
	revisions []string
	copyOf    func(commit string) (string, error)
}

func isFromRegistry(source *yaml.Node) bool {
	return text(source, "chart") != "" || strings.HasPrefix(text(source, "repoURL"), "oci://")
}

// readerFor sees what one source does: its own commit, and those of the sources whose files it names.
func (p pinnedApp) readerFor(ctx context.Context, own int) (*reader, error) {
	sources, folders, commits := p.sources(), map[string]string{}, map[string]string{}
	settings := canonical(sources[own])
	for i, source := range sources {
		isReferenced := text(source, "ref") != "" && strings.Contains(settings, "$"+text(source, "ref")+"/")
		if isFromRegistry(source) || i != own && !isReferenced {
			continue
		}
		folder, err := p.copyOf(p.revisions[i])
		if err != nil {
			return nil, err
		}
		folders[text(source, "repoURL")], commits[text(source, "repoURL")] = folder, p.revisions[i]
	}
	found, faults := findCheckouts(ctx, nil, folders)
	for url, commit := range commits {
		root, _ := found.of(url)
		found.commits[root.path] = commit
	}
	options := Options{Namespace: cmp.Or(p.app.Status.ControllerNamespace, v1alpha1.DefaultArgoCDNamespace)}
	return &reader{ctx: ctx, options: options, checkouts: found}, faults.Err()
}

func (p pinnedApp) render(ctx context.Context, i int) Rendered {
	source := p.sources()[i]
	if onlyLendsFiles(source) {
		return Rendered{}
	}
	r, err := p.readerFor(ctx, i)
	if err != nil {
		return failedToRender(err)
	}
	if isFromRegistry(source) {
		return r.valuesInFiles(p.object, source)
	}
	made, _, err := r.recipeOf(p.object, source)
	var whole rendering
	if err == nil && made.render != nil {
		err = guarded(func() error { return whole.addSource(made.render) })
	}
	if err != nil {
		// The copy's folder means nothing to the reader.
		root, _ := r.checkouts.of(text(source, "repoURL"))
		return Rendered{Gap: strings.ReplaceAll(err.Error(), root.path+string(filepath.Separator), ""), Failed: true}
	}
	var rendered Rendered
	for _, object := range slices.Concat(whole.objects, whole.hooks) {
		rendered.Objects = append(rendered.Objects, json.RawMessage(object))
	}
	if made.lacks != nil {
		rendered.Gap = "it needs " + made.lacks[0].what + ", and syncdag fetches and runs nothing"
		rendered.Values = r.layeredFiles(made.valueFiles)
	}
	return rendered
}

// valuesInFiles is all that can be told of a chart from a registry.
func (r *reader) valuesInFiles(app *object, source *yaml.Node) Rendered {
	wanted, err := r.releaseOf(app, source, origin{}, origin{})
	if err != nil {
		return failedToRender(err)
	}
	return Rendered{Values: r.layeredFiles(wanted.recipe().valueFiles), Gap: "it is in a registry, and syncdag fetches nothing", Failed: true}
}

// layeredFiles returns nil where one cannot be read.
func (r *reader) layeredFiles(files []string) json.RawMessage {
	merged := &yaml.Node{Kind: yaml.MappingNode}
	for _, file := range files {
		values, err := r.readMapping(file)
		if err != nil {
			return nil
		}
		merged = merge(merged, values)
	}
	return json.RawMessage(canonical(merged))
}
