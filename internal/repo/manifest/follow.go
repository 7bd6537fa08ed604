package manifest

import (
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// Limits on what one root leads to. A chart can make a child with a new name at every level.
const (
	mostGenerations = 30
	mostObjects     = 50_000
)

// member is an object as a root reaches it.
type member struct {
	*object
	// parent is the app whose rendering produced it. It is nil for a root, and for a set's app.
	parent *member
	// set is the set that generated it, if any.
	set *member
	// in is the rendering that it is part of.
	in *content
}

// tree is all that the objects of a unit lead to.
type tree struct {
	unit    *unit
	members []*member
	byID    map[string]*member
	// contents are the renderings and expansions met on the way.
	contents []*content
	// takes holds the keys of the units that its sources take in.
	takes map[string]bool
	// isRoot means that an app in it manages others.
	isRoot bool
}

func (r *reader) grow(u *unit) *tree {
	t := r.growFrom(u, u.content.objects)
	if !t.takes[u.key] || len(u.content.objects) == 1 {
		return t
	}
	// An app that manages the unit which it is in is the parent of the others there.
	for _, o := range u.content.objects {
		if own := r.growFrom(u, []*object{o}); own.takes[u.key] {
			return r.withDisowned(own, o)
		}
	}
	return t
}

// withDisowned deals with the objects of a root's own unit that its source does not render, as where it has other values.
// They are kept, with no parent, only if the user gave the values that make them.
func (r *reader) withDisowned(t *tree, root *object) *tree {
	rendered := map[string]bool{}
	for _, m := range t.members {
		rendered[m.bareID()] = true
	}
	disowned := slices.DeleteFunc(slices.Clone(t.unit.content.objects), func(o *object) bool { return rendered[o.bareID()] })
	if len(disowned) == 0 {
		return t
	}
	var names []string
	for _, o := range disowned {
		names = append(names, o.name())
	}
	effect := "they are left out"
	if t.unit.hasGivenValues {
		t, effect = r.growFrom(t.unit, append(disowned, root)), "no parent applies them"
	}
	notice := r.newContent("")
	notice.faults = ordering.Faults{{Name: FaultUnreached, Warning: true, Place: root.place(),
		Cause:  fmt.Sprintf("%s manages %s, but its own source does not render these, so %s: %s", root.id(), t.unit.from.name, effect, listed(names)),
		Remedy: "Give its source the values or settings that make them."}}
	t.contents = append(t.contents, notice)
	return t
}

// growFrom follows sources a generation at a time, so that charts are rendered side by side.
func (r *reader) growFrom(u *unit, roots []*object) *tree {
	t := &tree{unit: u, byID: map[string]*member{}, takes: map[string]bool{}, contents: []*content{u.content}}
	var generation []*member
	for _, o := range roots {
		generation = append(generation, t.add(&member{object: o, in: u.content}))
	}
	for depth := 0; len(generation) > 0; depth++ {
		if depth > mostGenerations || len(t.members) > mostObjects {
			limit := r.newContent("")
			limit.fault(FaultLimit, generation[0].place(), fmt.Sprintf("the apps go on past the limit of %d generations or %d apps", mostGenerations, mostObjects),
				"Look for a source that makes a new child each time, or skip it with --exclude.")
			t.contents = append(t.contents, limit)
			break
		}
		var next []*member
		for i, contents := range r.offspring(generation) {
			for _, c := range contents {
				next = append(next, t.adopt(generation[i], c)...)
			}
		}
		generation = next
	}
	return t
}

// offspring returns what each member's sources render, or what it generates.
func (r *reader) offspring(members []*member) [][]*content {
	results := make([][]*content, len(members))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, m := range members {
		find := func() error {
			if m.app != nil {
				results[i] = r.follow(m.object)
			} else {
				results[i] = []*content{r.expansion(m.object)}
			}
			return nil
		}
		if len(members) == 1 {
			_ = find()
		} else {
			group.Go(find)
		}
	}
	_ = group.Wait() // faults are in the contents
	return results
}

func (t *tree) add(m *member) *member {
	if t.byID[m.id()] == nil {
		t.byID[m.id()] = m
	}
	t.members = append(t.members, m)
	return m
}

// adopt adds what a member renders or generates, and returns the members that are new.
func (t *tree) adopt(owner *member, c *content) (added []*member) {
	t.contents = append(t.contents, c)
	for _, file := range c.files {
		t.takes[file] = true
	}
	for _, o := range c.objects {
		child := &member{object: o, in: c}
		if owner.app == nil {
			child.set = owner
		} else {
			child.parent = owner
			t.takes[o.copyKey()], t.takes[pipedPrefix+o.id()], t.takes[pipedPrefix+o.bareID()] = true, true, true
		}
		switch known := t.byID[o.id()]; {
		case known == nil:
			t.isRoot = t.isRoot || child.parent != nil
			added = append(added, t.add(child))
		case known.parent == nil && known.set == nil && child.parent != nil:
			// A root that manages itself stays a root. A root set now has the app that applies it, which may be one of its own.
			if o.set != nil || !owner.descendsFrom(known) {
				known.parent, t.isRoot = owner, true
			}
		case known.object != o && !owner.descendsFrom(known):
			twice := &content{}
			twice.faults = ordering.Faults{{Name: ordering.FaultDuplicateApp, Warning: true, Place: o.place(),
				Cause:  fmt.Sprintf("%s makes %s, which is also at %s; only that one is taken", owner.id(), o.id(), known.place()),
				Remedy: "Leave it to one of them, or they overwrite each other in the cluster."}}
			t.contents = append(t.contents, twice)
		}
	}
	return added
}

func (m *member) descendsFrom(ancestor *member) bool {
	for steps := 0; m != nil && steps <= 2*mostGenerations; steps++ {
		if m == ancestor {
			return true
		}
		if m.set != nil {
			m = m.set
		} else {
			m = m.parent
		}
	}
	return false
}
