package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

// valueFinder finds the files that an app's Helm settings name. It notes in the release those that cannot be used here.
type valueFinder struct {
	*reader
	app          *object
	root, folder origin
	release      *release
}

func isGlob(entry string) bool { return strings.ContainsAny(entry, "*?[") }

// readAll takes each file once. One that an entry names outright keeps that entry's place, whatever glob matches it too.
func (f valueFinder) readAll(entries []string, ignoreMissing bool) (files []part, err error) {
	found, namedOutright := make([][]origin, len(entries)), map[string]bool{}
	for i, entry := range entries {
		var unfound error
		found[i], unfound = f.find(entry)
		if !ignoreMissing || !errors.Is(unfound, fs.ErrNotExist) {
			err = cmp.Or(err, unfound)
		}
		for _, file := range found[i] {
			namedOutright[file.path] = namedOutright[file.path] || !isGlob(entry)
		}
	}
	taken := map[string]bool{}
	for i, entry := range entries {
		for _, file := range found[i] {
			if taken[file.path] || isGlob(entry) && namedOutright[file.path] {
				continue
			}
			taken[file.path] = true
			text, unreadable := f.checkouts.read(file.path)
			files, err = append(files, part{from: file, text: text}), cmp.Or(err, unreadable)
		}
	}
	return files, err
}

func (f valueFinder) find(entry string) ([]origin, error) {
	scheme, rest, isURL := strings.Cut(entry, "://")
	if !isURL {
		return f.findHere(entry)
	}
	needs := &f.release.needs
	needs.lacks = append(needs.lacks, lack{what: "the values " + entry, ordinary: true})
	if scheme == "http" || scheme == "https" {
		return nil, nil
	}
	// A plugin of Helm's decrypts a file, whose path comes last, after that of any key.
	files, _ := f.findHere(rest[strings.LastIndexByte(rest, '?')+1:])
	for _, file := range files {
		needs.files = append(needs.files, file.path)
	}
	if files == nil {
		needs.unknownInputs = "a plugin of Helm's reads " + entry
	}
	return nil, nil
}

// findHere takes a path from the chart, from the top of the repository, or from that of a $ref source.
func (f valueFinder) findHere(entry string) (files []origin, err error) {
	from := f.folder
	switch ref, rest, _ := strings.Cut(entry, "/"); {
	case strings.HasPrefix(ref, "$"):
		if from, err = f.referenced(ref); err != nil {
			return nil, err
		}
		entry = rest
	case f.folder.path == "":
		return nil, nil // it is in the chart, which is not at hand
	case ref == "":
		from = f.root
	}
	paths := []string{filepath.Join(from.path, entry)}
	if isGlob(entry) {
		paths, err = f.glob(paths[0])
	}
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return !exists(path) }) {
		files = append(files, from.beside(path))
	}
	if files == nil {
		return nil, cmp.Or(err, fmt.Errorf("its values file %s: %w", entry, fs.ErrNotExist))
	}
	return files, nil
}

func (f valueFinder) glob(pattern string) ([]string, error) {
	start, _ := doublestar.SplitPattern(filepath.ToSlash(pattern))
	if _, err := f.checkouts.confine(filepath.FromSlash(start)); err != nil {
		return nil, err
	}
	return doublestar.FilepathGlob(pattern, doublestar.WithNoFollow())
}

func (f valueFinder) referenced(ref string) (origin, error) {
	named := slices.IndexFunc(f.app.sources(), func(other *yaml.Node) bool { return "$"+text(other, "ref") == ref })
	if named < 0 {
		return origin{}, fmt.Errorf("no source has the ref %s", ref)
	}
	url := text(f.app.sources()[named], "repoURL")
	if root, atHand := f.checkouts.of(url); atHand {
		return root, nil
	}
	return origin{}, errNoCheckout(url)
}
