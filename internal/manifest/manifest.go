// Package manifest reads Applications from a repository as people keep it:
// plain files, kustomizations, values of the argocd-apps chart, ApplicationSets.
// It never uses the network.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// Names of the faults that this package reports.
const (
	FaultUnreadable      = "unreadable"
	FaultBrokenYAML      = "broken-yaml"
	FaultLimit           = "over-limit"
	FaultBadManifest     = "bad-manifest"
	FaultHelmTemplate    = "helm-template"
	FaultKustomize       = "kustomize-failed"
	FaultSeveralOverlays = "several-overlays"
	FaultSetNeedsCluster = "set-needs-cluster"
)

// Options say how to read.
type Options struct {
	// Namespace is given to apps that have none. The default is argocd.
	Namespace string
	// Exclude are globs of files and folders to skip. One with no slash matches at any depth.
	Exclude []string
	// Stdin is read for the path "-".
	Stdin io.Reader
}

// Result is what the paths hold.
type Result struct {
	generator.Input
	Faults generator.Faults
	// Strays are our annotations in places where they order nothing.
	Strays []Stray
	// Values is set where apps came from values of the argocd-apps chart.
	Values *Values
}

// Order orders the apps, and returns the faults of reading and of ordering together.
func (r Result) Order(rules generator.Rules) (*generator.Order, generator.Faults) {
	order, faults := generator.NewOrder(r.Input, rules)
	if faults.Err() == nil {
		faults = append(faults, generator.RequireApps(r.Input, order)...)
	}
	return order, r.With(faults)
}

// With adds later faults to those of reading, except those that only repeat that some apps were not read.
func (r Result) With(later generator.Faults) generator.Faults {
	incomplete := r.Faults.Err() != nil
	overlays := slices.ContainsFunc(r.Faults, func(f generator.Fault) bool { return f.Name == FaultSeveralOverlays })
	return slices.Concat(r.Faults, slices.DeleteFunc(slices.Clone(later), func(f generator.Fault) bool {
		return incomplete && f.Name == generator.FaultNoApplications || overlays && f.Name == generator.FaultUnknownDependency
	}))
}

// Stray is an annotation that is not on an Application's metadata.
type Stray struct {
	Place      generator.Place
	Annotation string
	// On describes where it is instead.
	On string
}

// origin is where a document came from.
type origin struct {
	// name is the file as the user would write it; path is absolute, and empty for stdin.
	name, path string
	// top is the folder that the user pointed at.
	top string
}

func (o origin) at(line int) generator.Place { return generator.Place{File: o.name, Line: line} }

type reader struct {
	Result
	settings argocd.Settings
	options  Options
	// origins runs parallel to Result.Apps.
	origins        []origin
	seen           map[string]bool
	kustomizations map[string]*kustomization
	templates      helmTemplates
}

// Read reads files, folders and "-".
func Read(paths []string, options Options) Result {
	options.Namespace = cmp.Or(options.Namespace, v1alpha1.DefaultArgoCDNamespace)
	r := &reader{options: options, seen: map[string]bool{}, kustomizations: map[string]*kustomization{}, settings: argocd.Settings{Data: map[string]string{}}}
	for _, pattern := range options.Exclude {
		if !doublestar.ValidatePattern(pattern) {
			r.fault(generator.FaultBadConfig, generator.Place{}, fmt.Sprintf("--exclude %q is not a valid glob", pattern), "Use *, ** and ?, as in 'charts/**'.")
		}
	}
	var folders []origin
	for _, name := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		folders = append(folders, r.readPath(name)...)
	}
	r.renderAll(folders)
	r.Faults = append(r.Faults, r.templates.faults()...)
	r.findParents()
	r.settings.InheritAll(r.Projects)
	r.ParentsWaitForHealth = r.settings.ChecksApplicationHealth()
	r.Faults.Sort()
	return r.Result
}

func (r *reader) fault(name string, place generator.Place, cause, remedy string) {
	r.Faults = append(r.Faults, generator.Fault{Name: name, Place: place, Cause: cause, Remedy: remedy})
}

func (r *reader) unreadable(name string, err error) {
	if broken := (*lineError)(nil); errors.As(err, &broken) {
		r.broken(origin{name: name}, broken, true)
		return
	}
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
		err = pathError.Err
	}
	r.fault(FaultUnreadable, generator.Place{File: name}, "cannot be read: "+err.Error(), "Check the path and its permissions.")
}

// readPath reads the plain files, and returns the kustomizations that it meets.
func (r *reader) readPath(name string) (kustomizations []origin) {
	if name == "-" {
		if text, err := readText(r.options.Stdin); err != nil {
			r.unreadable("stdin", err)
		} else {
			r.readContent(origin{name: "stdin"}, text)
		}
		return nil
	}
	name = filepath.Clean(name)
	top, err := resolve(name)
	if err != nil {
		r.unreadable(name, err)
		return nil
	}
	switch {
	case slices.Contains(kustomizationNames, filepath.Base(top)):
		return []origin{{filepath.Dir(name), filepath.Dir(top), filepath.Dir(top)}}
	case !isFolder(top):
		r.readFile(origin{name, top, filepath.Dir(top)})
		return nil
	}
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error { // reports its own errors
		relative, _ := filepath.Rel(top, path)
		from := origin{filepath.Join(name, relative), path, top}
		skipped := path != top && (strings.HasPrefix(entry.Name(), ".") || r.excluded(from.name, relative))
		switch {
		case skipped && entry.IsDir():
			return filepath.SkipDir
		case skipped:
		case err != nil:
			r.unreadable(from.name, err)
		case entry.IsDir() && kustomizationIn(path) != "" && !r.excluded(filepath.Join(relative, filepath.Base(kustomizationIn(path)))):
			kustomizations = append(kustomizations, from)
			return filepath.SkipDir
		case entry.Type()&fs.ModeSymlink != 0 && isFolder(path):
			if target, err := resolve(path); err == nil && !r.seen[target] && !within(top, target) && !within(target, top) {
				r.seen[target] = true
				kustomizations = append(kustomizations, r.readPath(from.name)...)
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json", ".tpl"}, strings.ToLower(filepath.Ext(path))):
			r.readFile(from)
		}
		return nil
	})
	return kustomizations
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

func (r *reader) readFile(from origin) {
	identity, _ := resolve(from.path)
	if r.seen[identity] && identity != "" {
		return
	}
	r.seen[identity] = true
	if text, err := readFileText(from.path); err != nil {
		r.unreadable(from.name, err)
	} else {
		r.readContent(from, text)
	}
}

func resolve(name string) (string, error) {
	if _, err := os.Stat(name); err != nil {
		return "", err
	}
	// A pipe from process substitution exists, but its link leads nowhere.
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	return filepath.Abs(name)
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
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// upward returns a folder and all above it, nearest first.
func upward(folder string) []string {
	folders := []string{folder}
	for ; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
		folders = append(folders, filepath.Dir(folder))
	}
	return folders
}
