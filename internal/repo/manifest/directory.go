package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// mostSourceFiles bounds the files of one source.
const mostSourceFiles = 100_000

var errTooManyFiles = overLimit(fmt.Sprintf("it has more than the limit of %d files", mostSourceFiles))

// filesUnder lists the files and links in a folder, or below it too. It follows no link.
func (r *reader) filesUnder(folder string, recurse bool) (files []string, err error) {
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != folder && (!recurse || entry.Name() == ".git"):
			return filepath.SkipDir
		case len(files) >= mostSourceFiles:
			return errTooManyFiles
		case entry.Type().IsRegular() || entry.Type()&fs.ModeSymlink != 0:
			files = append(files, path)
		}
		return r.ctx.Err()
	})
	return files, err
}

func (r *reader) directoryRecipe(root, folder origin, settings *yaml.Node) (recipe, error) {
	var directory argoapi.Directory
	if err := decode(settings, &directory); err != nil {
		return recipe{}, err
	}
	all, err := r.filesUnder(folder.path, directory.Recurse)
	var made recipe
	var manifests []string
	for _, file := range slices.DeleteFunc(all, isFolder) {
		relative, _ := filepath.Rel(folder.path, file) // it is below the folder
		if !slices.Contains([]string{".yaml", ".yml", ".json", ".jsonnet"}, filepath.Ext(file)) || r.excluded(folder.beside(file).name) {
			continue
		}
		taken, badPattern := takesFile(directory, filepath.ToSlash(relative))
		if badPattern != nil {
			return recipe{unknownInputs: badPattern.Error()}, badPattern
		}
		if !taken {
			continue
		}
		target, outside := r.checkouts.confine(file)
		switch {
		case outside != nil:
			made.lacks = append(made.lacks, lack{what: relative + ", which is outside the checkout", mayHoldApps: true})
		case isJsonnet(file):
			made.include(r.jsonnetRecipe(file, libraryFolders(root, folder, settings)))
		default:
			made.files, manifests = append(made.files, target), append(manifests, target)
		}
	}
	made.render = func(onlyApps bool) (parts []part, err error) {
		for _, file := range manifests {
			if onlyApps && !r.mentionIn(file).order {
				continue
			}
			text, unreadable := readFileText(file)
			if err = errors.Join(err, unreadable); !bytes.Contains(text, []byte("+argocd:skip-file-rendering")) {
				parts = append(parts, part{from: folder.beside(file), text: text})
			}
		}
		return parts, err
	}
	return made, err
}

// takesFile applies a directory source's include and exclude.
func takesFile(directory argoapi.Directory, file string) (bool, error) {
	included, err := argoapi.Match(cmp.Or(directory.Include, "*"), file)
	if err != nil || !included {
		return false, err
	}
	excluded, err := argoapi.Match(directory.Exclude, file)
	return !excluded, err
}

// pluginRecipe renders nothing, as a plugin is a program of Argo CD's.
func (r *reader) pluginRecipe(folder origin) (recipe, error) {
	files, err := r.filesUnder(folder.path, true)
	return recipe{files: files, lacks: []lack{{what: "a plugin"}}, unknownInputs: "a plugin renders it"}, err
}
