package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

func kustomizationIn(folder string) string {
	for _, name := range kustomizationNames {
		if path := filepath.Join(folder, name); exists(path) {
			return path
		}
	}
	return ""
}

// kustomization is what a folder's kustomization takes in, at any depth.
type kustomization struct {
	component bool
	folders   map[string]bool
	// appFiles are the resource files that mention Applications.
	appFiles map[string]bool
	// obstacle is why it cannot be rendered here, if so, and where that is written.
	obstacle string
	at       generator.Place
	// remote means that the obstacle is something which only `kustomize build` can get.
	remote bool
}

var remoteReference = regexp.MustCompile(`^(\w+=)?([a-z+]+://|git@|git::|gh:|github\.com[/:])`)

func (k *kustomization) obstruct(file string, line int, remote bool, obstacle string) {
	if k.obstacle == "" {
		k.obstacle, k.at, k.remote = obstacle, generator.Place{File: file, Line: line}, remote
	}
}

func (k *kustomization) parse(file string) ([]*yaml.Node, []byte) {
	text, err := readFileText(file)
	if err != nil {
		k.obstruct(file, 0, false, err.Error())
		return nil, nil
	}
	documents, broken := parse(text)
	if broken != nil {
		k.obstruct(file, broken.line, false, "broken YAML: "+broken.cause)
	}
	return documents, text
}

// inspect reads a kustomization before kustomize does, which would fetch whatever it names.
func (r *reader) inspect(folder string) *kustomization {
	if known := r.kustomizations[folder]; known != nil {
		return known
	}
	k := &kustomization{folders: map[string]bool{}, appFiles: map[string]bool{}}
	r.kustomizations[folder] = k
	file := kustomizationIn(folder)
	documents, _ := k.parse(file)
	for _, document := range documents {
		k.component = text(document, "kind") == "Component"
		k.refuseURLs(file, document, "")
		if charts := get(document, "helmCharts"); charts != nil {
			k.obstruct(file, charts.Line, true, "it inflates Helm charts")
		}
		for _, field := range []string{"resources", "bases", "components", "transformers", "generators", "validators"} {
			for _, entry := range items(document, field) {
				r.inspectEntry(k, file, entry)
			}
		}
	}
	return k
}

func (r *reader) inspectEntry(k *kustomization, file string, entry *yaml.Node) {
	switch path := filepath.Join(filepath.Dir(file), entry.Value); {
	case remoteReference.MatchString(entry.Value):
		k.obstruct(file, entry.Line, true, "it would fetch "+entry.Value)
	case strings.Contains(entry.Value, "\n"):
		inline, _ := parse([]byte(entry.Value))
		for _, plugin := range inline {
			k.refuseURLs(file, plugin, "")
		}
	case !exists(path):
		k.obstruct(file, entry.Line, false, entry.Value+" does not exist")
	case kustomizationIn(path) != "":
		inner := r.inspect(path)
		k.folders[path] = true
		maps.Copy(k.folders, inner.folders)
		maps.Copy(k.appFiles, inner.appFiles)
		k.obstruct(inner.at.File, inner.at.Line, inner.remote, inner.obstacle)
	case !isFolder(path):
		documents, content := k.parse(path)
		if mentionsApps.Match(content) {
			k.appFiles[path] = true
		}
		for _, document := range documents {
			if text(document, "apiVersion") == "builtin" {
				k.refuseURLs(path, document, "")
			}
		}
	}
}

var pathFields = []string{"path", "paths", "files", "envs", "env", "crds", "configurations", "patchesStrategicMerge"}

func (k *kustomization) refuseURLs(file string, node *yaml.Node, field string) {
	if slices.Contains(pathFields, field) && remoteReference.MatchString(node.Value) {
		k.obstruct(file, node.Line, true, "it would fetch "+node.Value)
	}
	for key, value := range fields(node) {
		k.refuseURLs(file, value, key.Value)
	}
	for _, item := range items(node) {
		k.refuseURLs(file, item, field)
	}
}

// renderAll renders the kustomizations that no other one takes in.
func (r *reader) renderAll(folders []origin) {
	inner := map[string]bool{}
	for _, from := range folders {
		maps.Copy(inner, r.inspect(from.path).folders)
	}
	var tops []origin
	users := map[string][]string{}
	for _, from := range folders {
		if k := r.inspect(from.path); !inner[from.path] && !k.component && !r.seen[from.path+"/."] {
			r.seen[from.path+"/."] = true
			tops = append(tops, from)
			for file := range k.appFiles {
				users[file] = append(users[file], from.name)
			}
		}
	}
	var overlays []string
	for _, names := range users {
		if len(names) > 1 {
			overlays = append(overlays, names...)
		}
	}
	if overlays = slices.Compact(slices.Sorted(slices.Values(overlays))); overlays != nil {
		r.fault(FaultSeveralOverlays, generator.Place{}, "several overlays render the same Applications:\n    "+strings.Join(overlays, "\n    "),
			"Point at the one that you mean, or skip the others with --exclude.")
	}
	for _, from := range tops {
		if r.dropPlain(r.inspect(from.path).appFiles); !slices.Contains(overlays, from.name) {
			r.render(from)
		}
	}
}

// dropPlain forgets apps that were read from loose files which a kustomization turns out to use.
func (r *reader) dropPlain(files map[string]bool) {
	for i := len(r.Apps) - 1; i >= 0; i-- {
		if files[r.origins[i].path] {
			r.Apps, r.origins = slices.Delete(r.Apps, i, i+1), slices.Delete(r.origins, i, i+1)
		}
	}
}

func (o origin) beside(path string) origin {
	relative, _ := filepath.Rel(o.path, path)
	return origin{filepath.Join(o.name, relative), path, o.top}
}

func (r *reader) render(from origin) {
	k := r.inspect(from.path)
	place := from.beside(kustomizationIn(from.path)).at(1)
	fault := generator.Fault{Name: FaultKustomize, Warning: len(k.appFiles) == 0, Place: place, Remedy: "Correct it, or skip the folder with --exclude."}
	rendered, err := []byte(nil), error(nil)
	if k.obstacle == "" {
		if rendered, err = kustomize(from.path); err == nil {
			r.readRendered(from, k, rendered)
			return
		}
		fault.Cause = argocd.OneLine(strings.ReplaceAll(err.Error(), from.path, from.name))
	} else {
		fault.Place, fault.Cause = from.beside(k.at.File).at(k.at.Line), k.obstacle
	}
	if k.remote {
		fault.Remedy = fmt.Sprintf("syncdag fetches nothing. Use `kustomize build %s | syncdag generate -`, or skip the folder with --exclude.", from.name)
	}
	if fault.Cause = fmt.Sprintf("cannot render %s: %s", from.name, fault.Cause); fault.Warning {
		fault.Cause += "; skipped, as its own files hold no Application"
	}
	r.Faults = append(r.Faults, fault)
}

func kustomize(folder string) ([]byte, error) {
	options := krusty.MakeDefaultOptions()
	// Many repositories need this in Argo CD too, and reading is all that happens here.
	options.LoadRestrictions = types.LoadRestrictionsNone
	resources, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), folder)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
}

// readRendered reads kustomize's output, and points each app back to the file that declares it.
func (r *reader) readRendered(from origin, k *kustomization, rendered []byte) {
	sources := &reader{options: r.options, seen: map[string]bool{}}
	for _, file := range slices.Sorted(maps.Keys(k.appFiles)) {
		sources.readFile(from.beside(file))
	}
	own := from.beside(kustomizationIn(from.path))
	apps, sets, faults, strays := len(r.Apps), len(r.Sets), len(r.Faults), len(r.Strays)
	r.readContent(own, rendered)
	// Lines of the output are in no file.
	for i := range r.Sets[sets:] {
		r.Sets[sets+i].Place.Line = 1
	}
	for i := range r.Faults[faults:] {
		r.Faults[faults+i].Line = 1
	}
	for i := range r.Strays[strays:] {
		r.Strays[strays+i].Place.Line = 1
	}
	for i := apps; i < len(r.Apps); i++ {
		app := &r.Apps[i]
		app.Place.Line, app.AnnotationLines = 1, nil
		best := -1
		for j, source := range sources.Apps {
			// An overlay may have added a prefix or a suffix.
			if strings.Contains(app.Name, source.Name) && (best < 0 || len(source.Name) > len(sources.Apps[best].Name)) {
				best = j
			}
		}
		if best < 0 {
			continue
		}
		source := sources.Apps[best]
		app.Place, app.AnnotationLines, r.origins[i] = source.Place, source.AnnotationLines, sources.origins[best]
		// Kustomize empties an annotation that is written as a list.
		if value, declared := app.Annotations[v1alpha1.AnnotationDependsOn]; declared && strings.HasPrefix(source.Annotations[v1alpha1.AnnotationDependsOn], "[") {
			app.Annotations[v1alpha1.AnnotationDependsOn] = cmp.Or(value, source.Annotations[v1alpha1.AnnotationDependsOn])
		}
	}
}
