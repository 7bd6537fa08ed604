package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// content is what a commit holds for one app.
type content struct {
	// version is the commit that last changed its manifests, and spec the one that last changed the Application itself.
	version, spec int
	// flaw is render, hook, hang, health or smoke, for content that fails there. slow has a hook that outlasts the timeout.
	flaw string
}

// commit is the state of all repositories after one push.
type commit struct {
	apps   map[string]content
	extras owners
	// heads holds the revision of each repository's branch. A revision is the number of the commit that made it.
	heads map[string]int
	// placements are those of children, and gates those that have been committed to the AppGraph.
	placements map[string]placement
	gates      map[string]committedGates
	// wasSeen means that Argo CD has resolved a branch while this was the last push.
	wasSeen bool
}

func emptyCommit() commit {
	return commit{apps: map[string]content{}, extras: owners{}, heads: map[string]int{}, placements: map[string]placement{}, gates: map[string]committedGates{}}
}

// history has the commits in the order of their pushes. Commit 0 is empty.
type history []commit

func (h history) last() int { return len(h) - 1 }

func (h history) at(commit int, app string) content { return h[commit].apps[app] }

// resolve returns the commit that a revision of a repository stands for.
func (h history) resolve(repository, revision string) (commit int, found bool) {
	if revision == "" || revision == "main" || revision == "HEAD" {
		return h[h.last()].heads[repository], true
	}
	commit, err := strconv.Atoi(revision)
	return commit, err == nil
}

// pushesOf returns the pushes that moved a branch to a revision. A force-push can do so again.
func (h history) pushesOf(repository string, revision int) (pushes []int) {
	for i := 1; i < len(h); i++ {
		if h[i].heads[repository] == revision && h[i-1].heads[repository] != revision {
			pushes = append(pushes, i)
		}
	}
	return pushes
}

// lastPushOf is 0 for a revision that the branch never had.
func (h history) lastPushOf(repository string, revision int) int {
	return slices.Max(append(h.pushesOf(repository, revision), 0))
}

// push moves the branches of the repositories that hold the named apps.
func (w *world) push(names []string, change func(next commit)) {
	last := w.git[w.git.last()]
	next := commit{
		apps: maps.Clone(last.apps), extras: maps.Clone(last.extras), heads: maps.Clone(last.heads), placements: maps.Clone(last.placements), gates: maps.Clone(last.gates),
	}
	for _, name := range names {
		next.heads[w.truth.app(name).Repository] = len(w.git)
	}
	change(next)
	w.git = append(w.git, next)
	w.logf("commit %d: %v %v", w.git.last(), next.apps, next.extras)
	w.noteRenames()
	w.truth.pushed()
}

func (w *world) commit(names []string, flaw string) {
	w.push(w.orAll(names), func(next commit) {
		for _, name := range w.orAll(names) {
			next.apps[name] = content{len(w.git), next.apps[name].spec, flaw}
		}
	})
}

func (w *world) revert(name string) {
	if earlier := w.git.at(w.git.at(w.git.last(), name).version-1, name); earlier.version > 0 {
		w.push([]string{name}, func(next commit) { next.apps[name] = content{earlier.version, next.apps[name].spec, earlier.flaw} })
	}
}

// reset force-pushes every branch to where it was before the last push.
func (w *world) reset() {
	if w.git.last() > 1 {
		before := w.git[w.git.last()-1]
		w.push(nil, func(next commit) {
			maps.Copy(next.apps, before.apps)
			maps.Copy(next.heads, before.heads)
			replace(next.extras, before.extras)
			replace(next.placements, before.placements)
			replace(next.gates, before.gates)
		})
	}
}

func replace[T any](target, source map[string]T) {
	clear(target)
	maps.Copy(target, source)
}

// respec changes a child's Application in its parent's manifests, and the child's own in the same commit.
func (w *world) respec(name string) {
	if parent := w.truth.app(name).Parent; parent != "" {
		w.push([]string{name, parent}, func(next commit) {
			next.apps[name], next.apps[parent] = content{version: len(w.git), spec: len(w.git)}, content{version: len(w.git), spec: next.apps[parent].spec}
		})
	}
}

// sources holds each one decoded, as those of real Applications are.
var sources sync.Map

func decodedSource(text string) argoapi.Source {
	source, known := sources.Load(text)
	if !known {
		source, _ = sources.LoadOrStore(text, decode[argoapi.Source]([]byte(text)))
	}
	return source.(argoapi.Source)
}

// chartVersion is that of every app which has a chart. All that changes is in its second source, which is in git.
const chartVersion = "1.0.0"

// sourcesOf returns a spec's source and sources, of which one is set.
func sourcesOf(app App, folder string, spec int) (*argoapi.Source, []argoapi.Source) {
	branch := "main"
	if app.FollowsHead {
		branch = "HEAD"
	}
	inGit := decodedSource(`{"path":"` + app.Name + folder + "/" + strconv.Itoa(spec) + `","repoURL":"repo` + app.Repository + `","targetRevision":"` + branch + `"}`)
	if app.Chart {
		return nil, []argoapi.Source{decodedSource(`{"chart":"chart","repoURL":"charts","targetRevision":"` + chartVersion + `"}`), inGit}
	}
	return &inGit, nil
}

// revisionsOf returns the revision and the revisions that stand for a commit, of which one is set.
func revisionsOf(app App, commit string) (string, []string) {
	if app.Chart {
		return "", []string{chartVersion, commit}
	}
	return commit, nil
}

// commitIn undoes revisionsOf.
func commitIn(revisions []string) string {
	if len(revisions) == 0 {
		return ""
	}
	return revisions[len(revisions)-1]
}

// commitOf is what Argo CD syncs an app to. It takes the head of the branch where the operation has no revision in the place of that source.
func commitOf(app App, asked argoapi.SyncOperation) string {
	switch {
	case !app.Chart:
		return asked.Revision
	case len(asked.Revisions) == 2:
		return asked.Revisions[1]
	}
	return ""
}

// syncedSources are those that an operation pins, or else the app's own.
func syncedSources(app *argoapi.Application, asked argoapi.SyncOperation) []argoapi.Source {
	switch {
	case app.MultiSource() && asked.Sources != nil:
		return asked.Sources
	case !app.MultiSource() && asked.Source != nil:
		return []argoapi.Source{*asked.Source}
	}
	return app.Sources()
}

func specOf(sources []argoapi.Source) int {
	path := sources[len(sources)-1].Path
	return number(path[strings.IndexByte(path, '/')+1:])
}

func folderOf(workload string, sources []argoapi.Source) string {
	folder, _, _ := strings.Cut(strings.TrimPrefix(sources[len(sources)-1].Path, workload), "/")
	return folder
}

// isFrom reports whether content is what an app has at a commit or at a later one.
func (h history) isFrom(first int, name string, has content) bool {
	later := h[first:]
	return slices.ContainsFunc(later, func(c commit) bool { return c.apps[name].version == has.version }) &&
		slices.ContainsFunc(later, func(c commit) bool { return c.apps[name].spec == has.spec })
}
