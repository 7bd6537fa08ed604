package manifest

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Inputs is what something reads from a checkout.
type Inputs struct {
	// Of is an app's ID, or the path of what no root reaches.
	Of string
	// Files are absolute paths.
	Files []string
	// Unknown says why it may read any other file too, or is "".
	Unknown string
	// Watched are the absolute paths and globs of its manifest-generate-paths. If there are any, Argo CD renders it anew only for a change in them.
	Watched []string
	// Follows means that it reads the branch, and not another revision.
	Follows bool
}

// Has reports whether an app was read, selected or not.
func (r Result) Has(id string) bool { return r.objects[id] != nil }

// InputsOf returns what an app's sources read.
func (r Result) InputsOf(id, branch string) Inputs {
	s := r.side(id)
	return Inputs{Of: id, Files: withTargets(s.files), Unknown: argoapi.OneLine(s.unknownInputs), Watched: s.watchedPaths(), Follows: s.follows(branch)}
}

// watchedPaths takes an entry with a leading slash from the top of the repository, and any other from each source's path.
func (s side) watchedPaths() (paths []string) {
	for _, source := range s.sources() {
		root, atHand := s.reader.checkouts.of(text(source, "repoURL"))
		if !atHand {
			continue
		}
		for entry := range strings.SplitSeq(s.app.Annotations[argoapi.AnnotationGeneratePaths], ";") {
			switch entry = strings.TrimSpace(entry); {
			case strings.HasPrefix(entry, "/"):
				paths = append(paths, filepath.Join(root.path, entry))
			case entry != "":
				paths = append(paths, filepath.Join(root.path, text(source, "path"), entry))
			}
		}
	}
	return paths
}

// withTargets adds the files that links lead to.
func withTargets(files []string) []string {
	all := slices.Clone(files)
	for _, file := range files {
		if target, err := filepath.EvalSymlinks(file); err == nil && target != file {
			all = append(all, target)
		}
	}
	return all
}

// DeclaringFiles are those that the roots, and the rows of sets, were read from.
func (r Result) DeclaringFiles() []string { return withTargets(r.declaring) }

// LeftOutInputs has, for each file, overlay or chart that no root reaches, all that it and its apps read.
func (r Result) LeftOutInputs() (all []Inputs) {
	for _, t := range r.leftOut {
		if own := t.unit.content; len(own.objects) == 0 && own.choices == nil && !own.partial && own.faults == nil {
			continue
		}
		inputs := Inputs{Of: t.unit.from.name, Files: append([]string{t.unit.key}, t.unit.uses...)}
		for _, c := range t.contents {
			inputs.Files = slices.Concat(inputs.Files, c.files, c.consulted)
		}
		all = append(all, inputs)
	}
	return all
}
