package manifest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Difference is what a change does to one app that exists before and after it.
type Difference struct {
	// Why says what makes Argo CD find the app OutOfSync. It is empty if nothing does.
	Why string
	// Unrendered says what could not be compared, so that Why is an assumption.
	Unrendered string
	// NewCommit means that the app follows the branch, and so gets a new revision even with no difference.
	NewCommit bool
	// HooksChange is no difference to Argo CD, which does not compare hooks.
	HooksChange bool
}

// Compare says how an app differs between two readings. The change lands on branch, so the files of other revisions stay as they are.
func Compare(base, head Result, id, branch string) Difference {
	defer silenceKustomize()()
	before, after := base.side(id), head.side(id)
	difference := Difference{NewCommit: after.follows(branch)}
	seesNewFiles := func() bool { return difference.NewCommit && (before.inputs() != after.inputs() || after.usesCommit()) }
	switch {
	case before.destination() != after.destination():
		difference.Why = "its destination changes"
	case !slices.Equal(before.revisions(), after.revisions()):
		difference.Why, difference.Unrendered = "it takes another repository, chart or revision", "only the checked-out files are at hand"
	case before.settings() != after.settings() || seesNewFiles():
		old, current := before.render(), after.render()
		difference.HooksChange = !slices.Equal(old.hooks, current.hooks)
		difference.Unrendered = cmp.Or(current.gap, old.gap)
		if !slices.Equal(old.objects, current.objects) {
			difference.Why = "its manifests change"
			break
		}
		// To render the same here is proof only if Argo CD has nothing else to go by.
		difference.Unrendered = cmp.Or(difference.Unrendered, doubt(before, after, difference.NewCommit))
		if difference.Unrendered != "" {
			difference.Why = "what it is rendered from changes"
		}
	}
	return difference
}

func doubt(before, after side, follows bool) string {
	old, current := before.unknownSettings(), after.unknownSettings()
	for _, setting := range slices.Concat(current, old) {
		if slices.Contains(old, setting) != slices.Contains(current, setting) {
			return "its setting " + setting.name + " changes, which only Argo CD acts on"
		}
	}
	switch {
	case before.asksCluster || after.asksCluster:
		return "its chart may depend on the cluster's version or APIs"
	case !follows && after.files != nil:
		return "only the checked-out files are at hand"
	}
	return ""
}

// side is an app in one reading, with what all its sources depend on.
type side struct {
	*object
	recipe
	reader    *reader
	renderers []func(onlyApps bool) ([]part, error)
	// gap is why a source has no recipe, if one has none.
	gap string
}

func (r Result) side(id string) side { return r.reader.sideOf(r.objects[id]) }

func (r *reader) sideOf(app *object) side {
	s := side{object: app, reader: r}
	for _, source := range slices.DeleteFunc(slices.Clone(s.sources()), onlyLendsFiles) {
		made, _, err := r.recipeOf(app, source)
		s.include(made)
		if made.render != nil {
			s.renderers = append(s.renderers, made.render)
		}
		if err != nil {
			s.gap = argoapi.OneLine(err.Error())
		}
	}
	return s
}

func (s side) destination() string {
	return s.app.Spec.Destination.Cluster() + " " + s.app.Spec.Destination.Namespace
}

func (s side) revisions() (revisions []string) {
	for _, source := range s.sources() {
		revisions = append(revisions, argoapi.Repository(text(source, "repoURL"))+" "+text(source, "chart")+" "+text(source, "targetRevision"))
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

// usesCommit reports an app whose settings, or the files that override them, ask for the commit.
func (s side) usesCommit() bool {
	return strings.Contains(s.settings(), commitVariable) || slices.ContainsFunc(s.files, func(file string) bool { return s.reader.mentionIn(file).commit })
}

// knownSettings are those that rendering here acts on, or that change no manifest.
var knownSettings = strings.Fields(`repoURL path targetRevision chart ref name
	directory.recurse directory.include directory.exclude
	helm.valueFiles helm.values helm.valuesObject helm.parameters helm.fileParameters helm.releaseName helm.namespace helm.ignoreMissingValueFiles
	helm.kubeVersion helm.apiVersions helm.skipCrds helm.skipTests helm.skipSchemaValidation helm.passCredentials
	kustomize.namePrefix kustomize.nameSuffix kustomize.namespace kustomize.images kustomize.replicas kustomize.patches kustomize.components
	kustomize.ignoreMissingComponents kustomize.commonLabels kustomize.forceCommonLabels kustomize.labelWithoutSelector kustomize.labelIncludeTemplates
	kustomize.commonAnnotations kustomize.forceCommonAnnotations kustomize.commonAnnotationsEnvsubst`)

type setting struct{ name, value string }

func (s side) unknownSettings() (unknown []setting) {
	note := func(name string, value *yaml.Node) {
		if isSet(value) && !slices.Contains(knownSettings, name) {
			unknown = append(unknown, setting{name, canonical(value)})
		}
	}
	for _, source := range s.sources() {
		for key, value := range fields(source) {
			if value.Kind != yaml.MappingNode {
				note(key.Value, value)
			}
			for inner, innerValue := range fields(value) {
				note(key.Value+"."+inner.Value, innerValue)
			}
		}
	}
	return unknown
}

// inputs sums up the files that rendering reads, with their places in the checkout.
func (s side) inputs() string {
	var sums []string
	for _, file := range s.files {
		content, _ := s.reader.checkouts.read(file) // rendering reports what cannot be read
		if slices.Contains(s.valueFiles, file) {
			content = withoutComments(content)
		}
		sums = append(sums, fmt.Sprintf("%s %x", s.reader.checkouts.placeOf(file), sha256.Sum256(content)))
	}
	slices.Sort(sums)
	return strings.Join(sums, "\n")
}

// withoutComments leaves a file that does not parse as it is.
func withoutComments(content []byte) []byte {
	documents, broken := parse(content)
	if broken != nil {
		return content
	}
	return []byte(canonical(sequence(documents...)))
}

// canonical is the same for values that differ only in comments, quoting and the order of keys.
func canonical(node *yaml.Node) string {
	var sorted []byte
	err := guarded(func() error {
		written, err := yaml.Marshal(node)
		if err == nil {
			sorted, err = kubeyaml.YAMLToJSON(written)
		}
		return err
	})
	if err != nil {
		return string(appendJSON(nil, node, ""))
	}
	return string(sorted)
}
