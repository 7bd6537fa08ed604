package impact

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// Unaccounted is a changed file of which the report cannot tell all that it does.
type Unaccounted struct {
	File string `json:"file"`
	// MayBeReadBy has an app, or the path of some, and in brackets why that is not known.
	MayBeReadBy []string `json:"mayBeReadBy"`
}

// accounts say who reads which files. All paths are from the top of the checkout.
type accounts struct {
	// compared are read by something that the report has compared.
	compared graph.Set
	// doubtful holds, by file, the readers that it has not. anyFile are the readers of which nothing is known.
	doubtful map[string]graph.Set
	anyFile  graph.Set
}

func (r Reading) fromTop(files []string) (paths []string) {
	for _, file := range files {
		if inside, err := filepath.Rel(r.Top, file); err == nil && filepath.IsLocal(inside) {
			paths = append(paths, filepath.ToSlash(inside))
		}
	}
	return paths
}

func (c accounts) addCompared(files []string) {
	for _, file := range files {
		c.compared[file] = true
	}
}

func (c accounts) addDoubtful(files []string, reader string) {
	for _, file := range files {
		if c.doubtful[file] == nil {
			c.doubtful[file] = graph.Set{}
		}
		c.doubtful[file][reader] = true
	}
}

// accountFor sorts out the changed files that nothing reads, and those whose effect is not known.
func (a *assessment) accountFor(changed []string) {
	c := accounts{compared: graph.Set{}, doubtful: map[string]graph.Set{}, anyFile: graph.Set{}}
	pinned := graph.Set{}
	for _, side := range []Reading{a.before, a.after} {
		c.addCompared(side.fromTop(slices.Concat(side.DeclaringFiles(), side.Given)))
		for _, left := range side.LeftOutInputs() {
			c.addDoubtful(side.fromTop(left.Files), "the apps of "+left.Of+" (no root reaches them, so they were left out)")
		}
		for _, app := range side.Apps {
			inputs := side.InputsOf(app.ID(), a.base.Branch)
			files := side.fromTop(inputs.Files)
			a.addApp(c, inputs, files)
			if inputs.Unknown != "" && inputs.Follows && a.staysAsItIs(app.ID()) {
				c.addDoubtful(side.noticedBy(inputs, changed), app.ID()+" ("+inputs.Unknown+")")
			}
			if !inputs.Follows && slices.ContainsFunc(files, func(file string) bool { return isAmong(changed, file) }) {
				pinned[app.ID()] = true
			}
		}
	}
	for _, id := range pinned.Sorted() {
		if a.staysAsItIs(id) {
			a.Notes = append(a.Notes, id+" reads changed files, but follows another revision than "+a.base.Branch)
		}
	}
	if len(a.before.LikelyGaps)+len(a.after.LikelyGaps) > 0 {
		c.anyFile["Applications that are missing here (their sources could not be rendered)"] = true
	}
	for _, file := range changed {
		if readers := c.readersInDoubt(file); readers != nil {
			a.Unaccounted = append(a.Unaccounted, Unaccounted{file, readers})
		} else if !c.compared[file] {
			a.Unread = append(a.Unread, file)
		}
	}
}

func isAmong(sorted []string, file string) bool {
	_, found := slices.BinarySearch(sorted, file)
	return found
}

func (a *assessment) addApp(c accounts, inputs manifest.Inputs, files []string) {
	id := inputs.Of
	wasCompared := a.after.selects(id) || !a.after.Has(id)
	if wasCompared || !inputs.Follows {
		c.addCompared(files)
	} else {
		c.addDoubtful(files, id+" (it is not selected)")
	}
}

// noticedBy returns the changed files for which Argo CD renders an app anew.
func (r Reading) noticedBy(inputs manifest.Inputs, changed []string) []string {
	watched := r.fromTop(inputs.Watched)
	if watched == nil {
		return changed
	}
	return slices.DeleteFunc(slices.Clone(changed), func(file string) bool {
		return !slices.ContainsFunc(watched, func(pattern string) bool { return covers(pattern, file) })
	})
}

// covers reports whether an entry of manifest-generate-paths is a file, a folder above it, or a glob of it.
func covers(pattern, file string) bool {
	matches, _ := path.Match(pattern, file) // as in Argo CD, a bad glob matches nothing
	return matches || pattern == "." || strings.HasPrefix(file+"/", pattern+"/")
}

func (a *assessment) staysAsItIs(id string) bool { return a.after.selects(id) && a.synced[id].ID == "" }

func (c accounts) readersInDoubt(file string) []string {
	return slices.Concat(c.doubtful[file].Sorted(), c.anyFile.Sorted())
}
