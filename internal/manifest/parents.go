package manifest

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/argocd"
)

// findParents makes each app a child of the app whose source path holds its file.
func (r *reader) findParents() {
	roots := r.findCheckouts()
	type holder struct {
		app       string
		directory argocd.Directory
	}
	byFolder, byFile := map[string][]holder{}, map[string][]string{}
	for _, app := range r.Apps {
		for _, source := range app.Sources() {
			root := roots[argocd.Repository(source.RepoURL)]
			if root == "" || source.Path == "" {
				continue
			}
			switch folder := filepath.Join(root, source.Path); {
			case kustomizationIn(folder) != "":
				for file := range r.inspect(folder).appFiles {
					byFile[file] = append(byFile[file], app.ID())
				}
			case exists(filepath.Join(folder, "Chart.yaml")):
				byFolder[folder] = append(byFolder[folder], holder{app.ID(), argocd.Directory{Recurse: true}})
			default:
				byFolder[folder] = append(byFolder[folder], holder{app.ID(), source.Directory})
			}
		}
	}
	for i, from := range r.origins {
		if from.path == "" || len(byFolder)+len(byFile) == 0 {
			continue
		}
		other := func(ids []string) string {
			ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == r.Apps[i].ID() })
			slices.Sort(ids)
			return cmp.Or(ids...)
		}
		parent := other(byFile[from.path])
		for depth, folder := range upward(filepath.Dir(from.path)) {
			var holders []string
			for _, h := range byFolder[folder] {
				relative, _ := filepath.Rel(folder, from.path)
				if (depth == 0 || h.directory.Recurse) && takes(h.directory, filepath.ToSlash(relative)) {
					holders = append(holders, h.app)
				}
			}
			parent = cmp.Or(parent, other(holders))
		}
		r.Apps[i].Parent = parent
	}
}

func takes(directory argocd.Directory, file string) bool {
	return (directory.Include == "" || argocd.MatchesAny([]string{directory.Include}, file)) &&
		(directory.Exclude == "" || !argocd.MatchesAny([]string{directory.Exclude}, file))
}

// findCheckouts returns the local root of each repository that the files are part of:
// the folder under which most of its source paths exist. A git remote outweighs that.
func (r *reader) findCheckouts() map[string]string {
	// A few paths tell as much as thousands.
	const mostPaths = 50
	paths, folders := map[string][]string{}, map[string]bool{}
	for i, app := range r.Apps {
		for _, source := range app.Sources() {
			repository := argocd.Repository(source.RepoURL)
			if source.Path != "" && len(paths[repository]) < mostPaths && !slices.Contains(paths[repository], source.Path) {
				paths[repository] = append(paths[repository], source.Path)
			}
		}
		if from := r.origins[i]; from.path != "" && !folders[filepath.Dir(from.path)] {
			for _, folder := range upward(filepath.Dir(from.path)) {
				folders[folder] = true
			}
		}
	}
	roots, scores := map[string]string{}, map[string]int{}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		entries, _ := os.ReadDir(folder)
		remotes := remotesOf(folder)
		winner, best := "", 0
		for _, repository := range slices.Sorted(maps.Keys(paths)) {
			score := 0
			if slices.Contains(remotes, repository) {
				score = mostPaths + 1
			}
			for _, path := range paths[repository] {
				first, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean(path)), "/")
				if _, found := slices.BinarySearchFunc(entries, first, func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) }); found && isFolder(filepath.Join(folder, path)) {
					score++
				}
			}
			if score > best {
				winner, best = repository, score
			}
		}
		if best > 0 && best >= scores[winner] {
			roots[winner], scores[winner] = folder, best
		}
	}
	return roots
}

// remotesOf returns the repositories that a git checkout in the folder names.
func remotesOf(folder string) []string {
	config, _ := os.ReadFile(filepath.Join(folder, ".git", "config")) // most folders have none
	var remotes []string
	for line := range strings.Lines(string(config)) {
		if key, url, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "url" {
			remotes = append(remotes, argocd.Repository(url))
		}
	}
	return remotes
}
