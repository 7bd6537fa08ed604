package manifest

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// origin is where a document came from.
type origin struct {
	// name is the file as the user would write it; path is absolute, and empty for stdin.
	name, path string
}

func (o origin) at(line int) ordering.Place { return ordering.Place{File: o.name, Line: line} }

// beside returns the origin of another file, named the way that this one is.
func (o origin) beside(path string) origin {
	relative, _ := filepath.Rel(o.path, path) // both are absolute
	return origin{filepath.Join(o.name, relative), path}
}

func resolve(name string) (string, error) {
	if _, err := os.Stat(name); err != nil {
		return "", err
	}
	// A pipe from process substitution exists, but its link leads nowhere.
	absolute, err := filepath.Abs(name)
	if resolved, broken := filepath.EvalSymlinks(absolute); broken == nil {
		return resolved, nil
	}
	return absolute, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func within(folder, path string) bool {
	return path == folder || strings.HasPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator))+string(filepath.Separator))
}

func (r *reader) excluded(names ...string) bool {
	for _, pattern := range r.options.Exclude {
		pattern = filepath.ToSlash(filepath.Clean(pattern))
		for _, name := range names {
			if !strings.Contains(pattern, "/") {
				name = filepath.Base(name)
			}
			if matched, _ := doublestar.Match(pattern, filepath.ToSlash(name)); matched {
				return true
			}
		}
	}
	return false
}

var plainWord = regexp.MustCompile(`^[-\w./:=@+,]+$`)

// quoted makes text one word for a shell, so that advice works as printed.
func quoted(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
