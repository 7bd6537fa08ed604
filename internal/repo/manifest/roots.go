package manifest

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// forest is the units that no other one takes in, each with what it leads to.
type forest struct {
	// reached are the roots, and what lies beside them. unreached is the rest.
	reached, unreached []*tree
	// alternatives cannot be applied together, as they make the same apps.
	alternatives []*tree
	// taken are the units that a root takes in.
	taken []*unit
}

// findRoots takes plain files first, as a root among them saves rendering the charts and overlays that it names.
func (r *reader) findRoots(units []*unit) forest {
	var f forest
	trees, takers := map[*unit]*tree{}, map[string][]*tree{}
	// takes is false for a tree that has since turned out to be part of another, whose view of it counts instead.
	isTaken := func(u *unit) bool {
		takes := func(key string) bool {
			return slices.ContainsFunc(takers[key], func(t *tree) bool { return t.unit != u && trees[t.unit] != nil })
		}
		return takes(u.key) || u.content != nil && len(u.content.objects) > 0 && !slices.ContainsFunc(u.content.objects, func(o *object) bool { return !takes(o.copyKey()) })
	}
	var candidates []*unit
	for _, u := range units {
		if isTaken(u) {
			continue
		}
		if u.content == nil {
			u.content = r.guardedContent(u.from.at(0), u.load)
		}
		if isTaken(u) {
			continue
		}
		t := r.grow(u)
		trees[u] = t
		for key := range t.takes {
			takers[key] = append(takers[key], t)
		}
		if t.isRoot {
			candidates = slices.DeleteFunc(candidates, func(earlier *unit) bool {
				taken := isTaken(earlier)
				if taken {
					delete(trees, earlier)
				}
				return taken
			})
		}
		candidates = append(candidates, u)
	}
	var tops []*tree
	for _, u := range units {
		if trees[u] == nil || !trees[u].isRoot && isTaken(u) {
			f.taken = append(f.taken, u)
		} else {
			tops = append(tops, trees[u])
		}
	}
	f.sort(tops)
	return f
}

// sort tells the roots and their neighbours from what nothing applies.
func (f *forest) sort(tops []*tree) {
	rootFolders, sourceFolders := map[string]bool{}, map[string]bool{}
	for _, t := range tops {
		if !t.isRoot {
			continue
		}
		rootFolders[t.unit.folder()] = true
		for _, c := range t.contents {
			if c.folder != "" && len(c.objects) > 0 {
				sourceFolders[c.folder] = true
			}
		}
	}
	inASource := func(u *unit) bool {
		for folder := u.folder(); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if sourceFolders[folder] {
				return true
			}
		}
		return false
	}
	for _, t := range tops {
		u := t.unit
		switch besideARoot := rootFolders[u.folder()] && !sourceFolders[u.folder()]; {
		case t.isRoot, u.from.path == "", besideARoot && !u.shadowed:
			f.reached = append(f.reached, t)
		case u.shadowed, inASource(u), u.atRoot && len(rootFolders) > 0:
			f.unreached = append(f.unreached, t)
		default:
			f.reached = append(f.reached, t)
		}
	}
	f.findAlternatives()
}

// findAlternatives leaves two plain files that define one app to the fault about duplicates.
func (f *forest) findAlternatives() {
	first, clashing := map[string]*tree{}, map[*tree]bool{}
	for _, t := range f.reached {
		if t.unit.content.choices != nil {
			clashing[t] = true
		}
		for id := range t.byID {
			if other := first[id]; other == nil {
				first[id] = t
			} else if t.isVariant() && other.isVariant() {
				clashing[t], clashing[other] = true, true
			}
		}
	}
	for _, t := range f.reached {
		if clashing[t] {
			f.alternatives = append(f.alternatives, t)
		}
	}
	f.reached = slices.DeleteFunc(f.reached, func(t *tree) bool { return clashing[t] })
}

func (t *tree) isVariant() bool { return t.isRoot || t.unit.rendered }

func (r *reader) askForOne(alternatives []*tree) ordering.Fault {
	var commands []string
	for _, t := range alternatives {
		choices := t.unit.content.choices
		if choices == nil {
			choices = []string{""}
		}
		for _, choice := range choices {
			commands = append(commands, strings.TrimSpace(r.options.Command+" "+quoted(t.unit.from.name)+" "+choice)+r.repeatedFlags())
		}
	}
	slices.Sort(commands)
	return ordering.Fault{Name: FaultSeveralOverlays, Cause: "several roots, overlays or values files make the same Applications:\n    " + strings.Join(commands, "\n    "),
		Remedy: "Run the one that you mean, or skip the others with --exclude."}
}

// repeatedFlags are those without which advice would read something else.
func (r *reader) repeatedFlags() (flags string) {
	for _, url := range slices.Sorted(maps.Keys(r.options.Repos)) {
		flags += " --repo " + quoted(url+"="+r.options.Repos[url])
	}
	if r.options.Clusters != "" {
		flags += " --clusters " + quoted(r.options.Clusters)
	}
	return flags
}

// plainFirst orders units for findRoots. Among equals, one nearer the top is likelier to be a root.
func plainFirst(a, b *unit) int {
	rank := func(u *unit) int {
		if u.rendered {
			return 1
		}
		return 0
	}
	depth := func(u *unit) int { return strings.Count(u.key, string(filepath.Separator)) }
	return cmp.Or(rank(a)-rank(b), depth(a)-depth(b))
}
