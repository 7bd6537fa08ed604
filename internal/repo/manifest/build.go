package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// mostKustomizeReads stops overlays that take each other in many times over.
const mostKustomizeReads = 20_000

// kustomizing serialises builds, as Kustomize keeps its schema in a global.
var kustomizing sync.Mutex

// silenceKustomize hides what Kustomize writes straight to the process's stderr and log: advice that names no file.
func silenceKustomize() (restore func()) {
	null, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	if err != nil {
		return func() {}
	}
	stderr, logged := os.Stderr, log.Writer()
	os.Stderr = null
	log.SetOutput(io.Discard)
	return func() {
		os.Stderr = stderr
		log.SetOutput(logged)
		_ = null.Close()
	}
}

// overlayFiles is the disk as Kustomize sees it: the checkouts alone, within limits, with the overlay's rewritten files.
type overlayFiles struct {
	filesys.FileSystem
	*overlay
	inflated     map[string][]byte
	reads, bytes int
	aliasBudget  int
	deadline     time.Time
	exceeded     error
}

func (f *overlayFiles) Exists(path string) bool {
	return f.inflated[path] != nil || f.FileSystem.Exists(path)
}

func (f *overlayFiles) ReadFile(path string) (content []byte, err error) {
	if document := f.rewritten[path]; document != nil {
		content, err = yaml.Marshal(document)
	} else if content = f.inflated[path]; content == nil {
		content, err = f.checkouts.read(path)
	}
	if broken := f.spendAliases(string(content)); broken != nil {
		f.exceeded = overLimit(filepath.Base(path) + " " + broken.cause)
	}
	f.reads, f.bytes = f.reads+1, f.bytes+len(content)
	if f.reads > mostKustomizeReads || f.bytes > mostFileBytes || time.Now().After(f.deadline) {
		f.exceeded = overLimit(fmt.Sprintf("it is past the limit of %d files, %d MiB or %s", mostKustomizeReads, mostFileBytes>>20, renderWithin))
	}
	return content, cmp.Or(f.ctx.Err(), f.exceeded, err)
}

// spendAliases counts what aliases expand to, which Kustomize does with no limit. It parses text within YAML too, as that may be a patch.
func (f *overlayFiles) spendAliases(text string) *lineError {
	if !strings.Contains(text, "&") || !strings.Contains(text, "*") {
		return nil
	}
	nodes, broken := parseWithin([]byte(text), &f.aliasBudget)
	if broken != nil && broken.overLimit {
		return broken
	}
	for ; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Content...) {
		if inner := nodes[0].Value; len(inner) < len(text) {
			if broken := f.spendAliases(inner); broken != nil {
				return broken
			}
		}
	}
	return nil
}

func (o *overlay) build(onlyApps bool) ([]part, error) {
	if o.err != nil {
		return nil, o.err
	}
	files := &overlayFiles{FileSystem: filesys.MakeFsOnDisk(), overlay: o, inflated: map[string][]byte{}, aliasBudget: mostAliasNodes}
	for path, chart := range o.charts {
		parts, err := chart.render(onlyApps)
		if err != nil {
			return nil, err
		}
		files.inflated[path] = []byte("\n")
		for _, p := range parts {
			files.inflated[path] = append(append(files.inflated[path], "\n---\n"...), p.manifests()...)
		}
	}
	options := krusty.MakeDefaultOptions()
	// Many repositories need this in Argo CD too, and the checkouts are the limit here.
	options.LoadRestrictions = types.LoadRestrictionsNone
	kustomizing.Lock()
	defer kustomizing.Unlock()
	if o.hasOwnSchema() {
		// Kustomize would keep it for all later builds, even a broken one.
		defer openapi.ResetOpenAPI()
	}
	files.deadline = time.Now().Add(renderWithin)
	var resources resmap.ResMap
	var err error
	crash := guarded(func() error {
		resources, err = krusty.MakeKustomizer(options).Run(files, o.top.path)
		return nil
	})
	if crash != nil {
		return nil, fmt.Errorf("%s: %w", o.top.beside(o.key).name, crash)
	}
	if err != nil {
		return nil, cmp.Or(files.exceeded, o.explain(err))
	}
	var parts []part
	declared, size := o.declarations(), 0
	for _, resource := range resources.Resources() {
		text, err := resource.AsYAML()
		if size += len(text); err != nil || size > mostFileBytes {
			return nil, cmp.Or(err, error(overLimit(fmt.Sprintf("it renders more than the limit of %d MiB", mostFileBytes>>20))))
		}
		rendered := part{from: o.top.beside(o.key), text: text, generated: true}
		if strings.HasPrefix(resource.GetKind(), "Application") {
			rendered.declared = declarationOf(declared, resource.GetKind(), resource.GetName())
		}
		parts = append(parts, rendered)
	}
	return parts, nil
}

func (o *overlay) hasOwnSchema() bool {
	for _, document := range o.rewritten {
		if get(document, "openapi") != nil {
			return true
		}
	}
	return false
}

func (o *overlay) explain(err error) error {
	cause := strings.ReplaceAll(err.Error(), o.top.path, o.top.name)
	if len(o.lacks) > 0 {
		cause = "it needs " + o.lacks[0].what + ", and syncdag fetches and runs nothing"
	}
	return errors.New(cause)
}

// declarations returns the Applications and sets as the overlay's resource files have them.
func (o *overlay) declarations() []*object {
	plain := o.newContent("")
	for _, file := range o.files {
		if !o.patches[file] && isManifestName(file) && o.mentionIn(file).apps {
			plain.readFile(o.top.beside(file))
		}
	}
	return plain.objects
}

// declarationOf allows for a prefix or a suffix that an overlay has added.
func declarationOf(declared []*object, kind, name string) (best *object) {
	for _, o := range declared {
		if (o.set != nil) == (kind == "ApplicationSet") && strings.Contains(name, o.name()) && (best == nil || len(o.name()) > len(best.name())) {
			best = o
		}
	}
	return best
}

// pointBack gives a rendered object the place of its declaration.
func (o *object) pointBack(declared *object) {
	o.from = declared.from
	if o.set != nil {
		o.set.Place = declared.place()
		return
	}
	o.app.Place, o.app.AnnotationLines = declared.place(), declared.app.AnnotationLines
	// Kustomize empties an annotation that is written as a list.
	written := declared.app.Annotations[v1alpha1.AnnotationDependsOn]
	if value, has := o.app.Annotations[v1alpha1.AnnotationDependsOn]; has && strings.HasPrefix(written, "[") {
		o.app.Annotations[v1alpha1.AnnotationDependsOn] = cmp.Or(value, written)
	}
}
