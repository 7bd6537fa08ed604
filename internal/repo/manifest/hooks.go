package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Hook is a resource that each full sync of its app runs.
type Hook struct {
	argoapi.ResourceRef
	// Phases are among PreSync, Sync and PostSync.
	Phases []string
	// Stays means that it is not deleted once it has succeeded.
	Stays bool
}

func (h Hook) String() string { return strings.Join(h.Phases, "+") + " " + h.Kind + " " + h.Name }

// KeepsData reports a hook that a sync would delete together with what it holds.
func (h Hook) KeepsData() bool { return h.Stays && h.MayHoldData() }

// Hooks returns those that an app's sources render, and whether all of its sources could be rendered.
func (r Result) Hooks(id string) (hooks []Hook, areAll bool) {
	defer silenceKustomize()()
	made := r.side(id).render()
	return made.syncHooks, made.gap == ""
}

// syncPhases holds the phase of each of Argo CD's and Helm's words for a hook that a sync runs.
var syncPhases = map[string]string{
	"PreSync": "PreSync", "pre-install": "PreSync", "pre-upgrade": "PreSync",
	"Sync":     "Sync",
	"PostSync": "PostSync", "post-install": "PostSync", "post-upgrade": "PostSync",
}

// readHook gives no phases to a hook that no sync runs, such as a chart's test.
func readHook(document *yaml.Node) Hook {
	metadata := get(document, "metadata")
	annotations := get(metadata, "annotations")
	hook := Hook{ResourceRef: argoapi.ResourceRef{Kind: text(document, "kind"), Name: text(metadata, "name")}}
	hook.Group = schema.FromAPIVersionAndKind(text(document, "apiVersion"), hook.Kind).Group
	if hook.Name == "" {
		hook.Name = text(metadata, "generateName")
	}
	words := text(annotations, v1alpha1.AnnotationHook)
	if words == "" {
		words = text(annotations, v1alpha1.AnnotationHelmHook)
	}
	for word := range strings.SplitSeq(words, ",") {
		if phase := syncPhases[strings.TrimSpace(word)]; phase != "" && !slices.Contains(hook.Phases, phase) {
			hook.Phases = append(hook.Phases, phase)
		}
	}
	goesByArgoCD := strings.Contains(text(annotations, "argocd.argoproj.io/hook-delete-policy"), "HookSucceeded")
	goesByHelm := strings.Contains(text(annotations, "helm.sh/hook-delete-policy"), "hook-succeeded")
	hook.Stays = !goesByArgoCD && !goesByHelm
	return hook
}
