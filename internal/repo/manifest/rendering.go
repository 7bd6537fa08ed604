package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// rendering is all that an app's sources make.
type rendering struct {
	// objects are what Argo CD compares, and hooks the rest. Each is JSON, and both are sorted.
	objects, hooks []string
	// syncHooks are those of the hooks that each sync runs.
	syncHooks []Hook
	// names has the kind, namespace and name of each of the objects.
	names []string
	// gap says what is missing from it, or is "".
	gap string
}

func (s side) render() rendering {
	made := rendering{gap: s.gap}
	for _, missing := range s.lacks {
		made.gap = cmp.Or(made.gap, argoapi.OneLine("it needs "+missing.what))
	}
	for _, render := range s.renderers {
		if err := guarded(func() error { return made.addSource(render) }); err != nil {
			made.gap = argoapi.OneLine(err.Error())
		}
	}
	slices.Sort(made.objects)
	slices.Sort(made.hooks)
	return made
}

// addSource adds all that it can, even beside an error.
func (made *rendering) addSource(render func(onlyApps bool) ([]part, error)) error {
	parts, err := render(false)
	for _, p := range parts {
		documents, broken := parse(p.manifests())
		if broken != nil {
			err = fmt.Errorf("%s:%d: %w", p.from.name, broken.line, broken)
		}
		made.add(documents)
	}
	return err
}

func (made *rendering) add(documents []*yaml.Node) {
	for _, document := range documents {
		switch kind := text(document, "kind"); {
		case kind == "":
		case strings.HasSuffix(kind, "List") && get(document, "items") != nil:
			made.add(items(document, "items"))
		case isHook(document):
			made.hooks = append(made.hooks, canonical(document))
			if hook := readHook(document); hook.Phases != nil {
				made.syncHooks = append(made.syncHooks, hook)
			}
		default:
			made.objects = append(made.objects, canonical(document))
			made.names = append(made.names, kind+" "+text(document, "metadata", "namespace")+"/"+text(document, "metadata", "name"))
		}
	}
}

// isHook reports an object that Argo CD leaves out of its comparison.
func isHook(document *yaml.Node) bool {
	annotations := get(document, "metadata", "annotations")
	return get(annotations, v1alpha1.AnnotationHook) != nil ||
		get(annotations, v1alpha1.AnnotationHelmHook) != nil && text(annotations, v1alpha1.AnnotationHelmHook) != "crd-install"
}

// Manifests returns each object that an app's sources render as JSON, but for hooks, and says what is missing from them.
func (r Result) Manifests(id string) (objects []string, gap string) {
	defer silenceKustomize()()
	made := r.side(id).render()
	return made.objects, made.gap
}

// Traits returns what an app would share with itself under another name: its sources and each of its resources, all with its destination.
func (r Result) Traits(id string) (traits []string) {
	defer silenceKustomize()()
	s := r.side(id)
	if s.app.Unexpanded {
		return nil
	}
	for _, trait := range append(s.render().names, s.settings()) {
		traits = append(traits, s.destination()+" "+trait)
	}
	return traits
}
