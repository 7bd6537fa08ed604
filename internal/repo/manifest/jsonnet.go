package manifest

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// Jsonnet is never run. But it imports only by literal names, so what it reads can be known.
var jsonnetImport = regexp.MustCompile(`\bimport(?:str|bin)?[\s(]*@?["']([^"'\n]+)["']`)

// libraryFolders are where Argo CD looks for an import that is not beside its file.
func libraryFolders(root, folder origin, directory *yaml.Node) []string {
	folders := []string{folder.path}
	for _, library := range items(directory, "jsonnet", "libs") {
		folders = append(folders, filepath.Join(root.path, library.Value))
	}
	return folders
}

// jsonnetRecipe has a file with all that it may import.
func (r *reader) jsonnetRecipe(file string, libraries []string) recipe {
	made := recipe{files: []string{file}}
	for next := 0; next < len(made.files); next++ {
		content, _ := r.checkouts.read(made.files[next]) // one that cannot be read imports nothing
		for _, imported := range jsonnetImport.FindAllSubmatch(content, -1) {
			for _, folder := range append([]string{filepath.Dir(made.files[next])}, libraries...) {
				path, err := r.checkouts.confine(filepath.Join(folder, string(imported[1])))
				if err == nil && !slices.Contains(made.files, path) {
					made.files = append(made.files, path)
				}
			}
		}
	}
	made.lacks = []lack{{what: "Jsonnet"}}
	return made
}

// jsonnetUnit returns nil for a file that shows no sign of Applications, and that the user has not named.
func (s *scanner) jsonnetUnit(from origin, named bool) *unit {
	if !named && !s.mayHoldApps(s.jsonnetRecipe(from.path, nil)) {
		return nil
	}
	c := s.newContent(s.options.Namespace)
	c.partial = true
	c.faults = ordering.Faults{{Name: FaultNotFollowed, Warning: true, Place: from.at(1), Cause: "this may make Applications, and syncdag runs no Jsonnet",
		Remedy: fmt.Sprintf("Render it and pipe it in: `jsonnet %s | %s -`.", quoted(from.name), s.options.Command)}}
	return &unit{from: from, key: from.path, content: c}
}
