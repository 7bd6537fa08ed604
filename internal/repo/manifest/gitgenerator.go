package manifest

import (
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"go.yaml.in/yaml/v3"
)

func (e *expander) git(settings *yaml.Node) (rows []*yaml.Node, err error) {
	url := text(settings, "repoURL")
	root, atHand := e.checkouts.of(url)
	if !atHand {
		return nil, needsCluster{why: errNoCheckout(url).Error(), remedy: repoRemedy(url)}
	}
	folders, files := e.treeOf(root.path)
	prefix := text(settings, "pathParamPrefix")
	if patterns := items(settings, "directories"); patterns != nil {
		for _, folder := range matching(folders, patterns, func(pattern string) func(string) bool {
			return func(name string) bool { matched, _ := path.Match(pattern, name); return matched }
		}) {
			rows = append(rows, e.pathRow(folder, "", prefix))
		}
		return e.withValues(rows, settings)
	}
	for _, file := range matching(files, items(settings, "files"), pathspec) {
		e.consulted = append(e.consulted, filepath.Join(root.path, file))
		content, err := e.checkouts.read(filepath.Join(root.path, file))
		if err != nil {
			return nil, err
		}
		documents, broken := parse(content)
		if broken != nil {
			return nil, fmt.Errorf("%s:%d: %w", file, broken.line, broken)
		}
		own := []*yaml.Node{nil}
		if len(documents) > 0 && documents[0].Kind == yaml.SequenceNode {
			own = documents[0].Content
		} else if len(documents) > 0 && documents[0].Kind == yaml.MappingNode {
			own = documents[:1]
		}
		for _, row := range own {
			rows = append(rows, merge(row, e.pathRow(path.Dir(file), path.Base(file), prefix)))
		}
	}
	return e.withValues(rows, settings)
}

// pathspec matches as `git ls-files` does, which Argo CD uses unless told otherwise: a star goes past slashes.
func pathspec(pattern string) func(string) bool {
	pattern = strings.TrimPrefix(pattern, "./")
	compiled, err := glob.Compile(strings.NewReplacer("{", `\{`, "}", `\}`, "**", "*").Replace(pattern))
	return func(name string) bool {
		return name == pattern || strings.HasPrefix(name, strings.TrimSuffix(pattern, "/")+"/") || err == nil && compiled.Match(name)
	}
}

// matching returns the names that an entry takes and none excludes.
func matching(names []string, entries []*yaml.Node, compile func(pattern string) func(string) bool) []string {
	taken, excluded := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		matches, into := compile(text(entry, "path")), taken
		if isTrue(entry, "exclude") {
			into = excluded
		}
		for _, name := range names {
			into[name] = into[name] || matches(name)
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !taken[name] || excluded[name] })
}

// treeOf lists a checkout's files, and the folders that hold some: git keeps no empty one, and Argo CD passes over hidden ones.
func (r *reader) treeOf(root string) (folders, files []string) {
	type listing struct{ folders, files []string }
	if known, found := r.memo.trees.Load(root); found {
		return known.(listing).folders, known.(listing).files
	}
	seen := map[string]bool{".": true}
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // what cannot be read matches nothing
		if err != nil || entry.IsDir() {
			if err == nil && entry.Name() == ".git" {
				return filepath.SkipDir
			}
			return r.ctx.Err()
		}
		relative, _ := filepath.Rel(root, name)
		files = append(files, filepath.ToSlash(relative))
		for folder := path.Dir(filepath.ToSlash(relative)); !seen[folder]; folder = path.Dir(folder) {
			if seen[folder] = true; !strings.Contains("/"+folder, "/.") {
				folders = append(folders, folder)
			}
		}
		return nil
	})
	slices.Sort(folders)
	r.memo.trees.Store(root, listing{folders, files})
	return folders, files
}

// pathRow gives the parameters of a folder, or of a file in it.
func (e *expander) pathRow(folder, file, prefix string) *yaml.Node {
	names := with(with(nil, "basename", quotedScalar(path.Base(folder))), "basenameNormalized", quotedScalar(normalize(path.Base(folder))))
	if file != "" {
		names = with(with(names, "filename", quotedScalar(file)), "filenameNormalized", quotedScalar(normalize(file)))
	}
	segments := &yaml.Node{Kind: yaml.SequenceNode}
	var row *yaml.Node
	for i, segment := range strings.Split(folder, "/") {
		segments.Content = append(segments.Content, quotedScalar(segment))
		row = with(row, fmt.Sprintf("path[%d]", i), quotedScalar(segment))
	}
	if e.goTemplate {
		row = with(nil, "path", with(with(names, "path", quotedScalar(folder)), "segments", segments))
	} else {
		row = with(row, "path", quotedScalar(folder))
		for key, value := range fields(names) {
			row = with(row, "path."+key.Value, value)
		}
	}
	if prefix != "" {
		return with(nil, prefix, row)
	}
	return row
}
