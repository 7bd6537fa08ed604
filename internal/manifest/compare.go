package manifest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
)

// Difference is what a change does to one app that exists before and after it.
type Difference struct {
	// Why says what makes Argo CD find the app OutOfSync. It is empty if nothing does.
	Why string
	// Unrendered says what could not be compared, so that Why is an assumption.
	Unrendered string
	// NewCommit means that the app follows the branch, and so gets a new revision even with no difference.
	NewCommit bool
}

// Compare says how an app differs between two readings. The change lands on branch, so the files of other revisions stay as they are.
func Compare(base, head Result, id, branch string) Difference {
	defer silenceKustomize()()
	before, after := base.side(id), head.side(id)
	difference := Difference{NewCommit: after.follows(branch)}
	switch {
	case before.destination() != after.destination():
		difference.Why = "its destination changes"
	case !slices.Equal(before.revisions(), after.revisions()):
		difference.Why, difference.Unrendered = "it takes another repository, chart or revision", "only the checked-out files are at hand"
	case before.settings() == after.settings() && (!difference.NewCommit || before.inputs() == after.inputs()):
	default:
		old, oldGap := before.render()
		current, gap := after.render()
		if difference.Unrendered = cmp.Or(gap, oldGap); !slices.Equal(old, current) {
			difference.Why = "its manifests change"
		} else if difference.Unrendered != "" {
			difference.Why = "what it is rendered from changes"
		}
	}
	return difference
}

// side is an app in one reading.
type side struct {
	*object
	reader  *reader
	recipes []recipe
	// gap is why a source has no recipe, if one has none.
	gap string
}

func (r Result) side(id string) side {
	s := side{object: r.objects[id], reader: r.reader}
	for _, source := range s.sources() {
		if onlyLendsFiles(source) {
			continue
		}
		made, _, err := r.reader.recipeOf(s.object, source)
		if s.recipes = append(s.recipes, made); err != nil {
			s.gap = argocd.OneLine(err.Error())
		}
	}
	return s
}

func (s side) destination() string {
	return s.app.Spec.Destination.Cluster() + " " + s.app.Spec.Destination.Namespace
}

func (s side) revisions() (revisions []string) {
	for _, source := range s.sources() {
		revisions = append(revisions, argocd.Repository(text(source, "repoURL"))+" "+text(source, "chart")+" "+text(source, "targetRevision"))
	}
	return slices.Compact(revisions)
}

func (s side) follows(branch string) bool {
	return slices.ContainsFunc(s.sources(), func(source *yaml.Node) bool {
		_, atHand := s.reader.checkouts.of(text(source, "repoURL"))
		return atHand && sameBranch(text(source, "targetRevision"), branch)
	})
}

func (s side) settings() string {
	var settings strings.Builder
	for _, source := range s.sources() {
		settings.WriteString(canonical(source))
	}
	return settings.String()
}

// inputs sums up the files that rendering reads, with their places in the checkout.
func (s side) inputs() string {
	var sums []string
	for _, made := range s.recipes {
		for _, file := range made.files {
			content, _ := s.reader.checkouts.read(file) // rendering reports what cannot be read
			sums = append(sums, fmt.Sprintf("%s %x", s.reader.checkouts.placeOf(file), sha256.Sum256(content)))
		}
	}
	slices.Sort(sums)
	return strings.Join(sums, "\n")
}

// render returns the objects that Argo CD compares, sorted, and what is missing from them.
func (s side) render() (objects []string, gap string) {
	gap = s.gap
	for _, made := range s.recipes {
		for _, missing := range made.lacks {
			gap = cmp.Or(gap, "it needs "+missing.what)
		}
		if made.render == nil {
			continue
		}
		parts, err := made.render(false)
		if err != nil {
			gap = argocd.OneLine(err.Error())
		}
		for _, p := range parts {
			documents, broken := parse(p.manifests())
			if broken != nil {
				gap = fmt.Sprintf("%s:%d: %v", p.from.name, broken.line, broken)
			}
			for _, document := range documents {
				if text(document, "kind") != "" && !isHook(document) {
					objects = append(objects, canonical(document))
				}
			}
		}
	}
	slices.Sort(objects)
	return objects, gap
}

// isHook reports an object that Argo CD leaves out of its comparison.
func isHook(document *yaml.Node) bool {
	annotations := get(document, "metadata", "annotations")
	return get(annotations, v1alpha1.AnnotationHook) != nil ||
		get(annotations, v1alpha1.AnnotationHelmHook) != nil && text(annotations, v1alpha1.AnnotationHelmHook) != "crd-install"
}

// canonical is the same for values that differ only in comments, quoting and the order of keys.
func canonical(node *yaml.Node) string {
	written := appendJSON(nil, node, "")
	sorted, err := kubeyaml.YAMLToJSON(written)
	if err != nil {
		return string(written)
	}
	return string(bytes.TrimSpace(sorted))
}
