package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncdag/syncdag/argocd"
)

// mostRows keeps a matrix from multiplying without bound.
const mostRows = 20_000

// generate returns the rows of parameters that one of a set's generators gives.
func (e *expander) generate(source *yaml.Node) (rows []*yaml.Node, err error) {
	for key, settings := range fields(source) {
		switch kind := key.Value; {
		case kind == "selector":
		case kind == "list" && get(settings, "elementsYaml") == nil:
			rows = items(settings, "elements")
		case kind == "git" && get(settings, "directories") != nil:
			rows, err = e.directories(settings)
		case kind == "matrix" && len(items(settings, "generators")) == 2:
			rows, err = e.matrix(items(settings, "generators"))
		default:
			err = needsCluster("it has a " + kind + " generator")
		}
		if err != nil {
			return nil, err
		}
	}
	var selector metav1.LabelSelector
	if err := decode(get(source, "selector"), &selector); err != nil {
		return nil, err
	}
	matcher, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(rows), func(row *yaml.Node) bool { return !matcher.Matches(labels.Set(flat(row))) }), nil
}

func (e *expander) matrix(pair []*yaml.Node) ([]*yaml.Node, error) {
	outer, err := e.generate(pair[0])
	if err != nil {
		return nil, err
	}
	var rows []*yaml.Node
	for _, first := range outer {
		second, err := e.renderNode(pair[1], first)
		if err != nil {
			return nil, err
		}
		inner, err := e.generate(second)
		if err != nil {
			return nil, err
		}
		for _, row := range inner {
			rows = append(rows, merge(row, first))
		}
		if len(rows) > mostRows {
			return nil, fmt.Errorf("its matrix has more than the limit of %d rows", mostRows)
		}
	}
	return rows, nil
}

func (e *expander) directories(settings *yaml.Node) ([]*yaml.Node, error) {
	var included, excluded []string
	for _, entry := range items(settings, "directories") {
		if booleans[strings.ToLower(text(entry, "exclude"))] {
			excluded = append(excluded, text(entry, "path"))
		} else {
			included = append(included, text(entry, "path"))
		}
	}
	repository := text(settings, "repoURL")
	folders := e.checkout(repository, included)
	if folders == nil {
		return nil, needsCluster(fmt.Sprintf("no local checkout of %s has folders that match %s", repository, strings.Join(included, ", ")))
	}
	var rows []*yaml.Node
	for _, folder := range folders {
		if slices.ContainsFunc(excluded, func(pattern string) bool { matched, _ := path.Match(pattern, folder); return matched }) {
			continue
		}
		row := e.pathRow(folder, text(settings, "pathParamPrefix"))
		if values := get(settings, "values"); values != nil {
			rendered, err := e.renderNode(values, row)
			if err != nil {
				return nil, errors.Join(errors.New("its values"), err)
			}
			row = with(row, "values", rendered)
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// checkout returns the folders that match, under the root that the set's own file is in.
func (e *expander) checkout(repository string, patterns []string) []string {
	start := filepath.Dir(e.from.path)
	if e.from.path == "" {
		start, _ = os.Getwd() // without one, nothing matches
	}
	// A pattern that starts with a wildcard matches anywhere, so it cannot find the root.
	anchored := !slices.ContainsFunc(patterns, func(pattern string) bool { return strings.IndexAny(pattern, "*?[") == 0 })
	candidates := upward(start)
	if gitRoot := slices.IndexFunc(candidates, func(folder string) bool { return exists(filepath.Join(folder, ".git")) }); gitRoot >= 0 {
		switch remotes := remotesOf(candidates[gitRoot]); {
		case slices.Contains(remotes, argocd.Repository(repository)) || remotes == nil && !anchored:
			candidates, anchored = candidates[gitRoot:gitRoot+1], true
		case remotes != nil:
			candidates = candidates[:gitRoot]
		default:
			candidates = candidates[:gitRoot+1]
		}
	}
	for _, root := range candidates {
		if !anchored && root != e.from.top {
			continue
		}
		var folders []string
		for _, pattern := range patterns {
			matches, _ := fs.Glob(os.DirFS(root), pattern) // a bad pattern matches nothing
			folders = append(folders, slices.DeleteFunc(matches, func(match string) bool {
				return strings.Contains("/"+match, "/.") || !isFolder(filepath.Join(root, match))
			})...)
		}
		if len(folders) > 0 {
			return slices.Compact(slices.Sorted(slices.Values(folders)))
		}
	}
	return nil
}

func (e *expander) pathRow(folder, prefix string) *yaml.Node {
	names := with(with(nil, "basename", scalar(path.Base(folder))), "basenameNormalized", scalar(normalize(path.Base(folder))))
	segments := &yaml.Node{Kind: yaml.SequenceNode}
	var row *yaml.Node
	for i, segment := range strings.Split(folder, "/") {
		segments.Content = append(segments.Content, scalar(segment))
		row = with(row, fmt.Sprintf("path[%d]", i), scalar(segment))
	}
	if e.goTemplate {
		row = with(nil, "path", with(with(names, "path", scalar(folder)), "segments", segments))
	} else {
		row = with(row, "path", scalar(folder))
		for key, value := range fields(names) {
			row = with(row, "path."+key.Value, value)
		}
	}
	if prefix != "" {
		return with(nil, prefix, row)
	}
	return row
}
