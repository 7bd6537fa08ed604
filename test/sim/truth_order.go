package sim

import (
	"slices"
	"time"
)

// The order as people have declared it, worked out with none of the product's code.

// family is an app with all that it manages.
func (m moment) family(name string) []string {
	family := []string{name}
	for _, app := range m.apps {
		if app.Parent == name && !app.isRemoved() && !app.excluded && !m.app(name).excluded {
			family = append(family, m.family(app.Name)...)
		}
	}
	return family
}

func (m moment) manages(top, name string) bool {
	parent := m.app(name).Parent
	return parent != "" && (parent == top || m.manages(top, parent))
}

// dependencies are what an app and its parents name in depends-on, each with its family.
func (m moment) dependencies(name string) (names []string) {
	for own := name; own != ""; own = m.app(own).Parent {
		for _, other := range m.apps {
			named := slices.Contains(m.app(own).After, other.Name) || other.Set != "" && other.Name != own && slices.Contains(m.app(own).After, "set:"+other.Set)
			if named && !other.isRemoved() && !m.manages(other.Name, own) {
				names = append(names, m.family(other.Name)...)
			}
		}
	}
	return names
}

// before adds to an app's dependencies the lower waves among its siblings, and among its parents'.
func (m moment) before(name string) []string {
	names := m.dependencies(name)
	for own := name; own != ""; own = m.app(own).Parent {
		for _, other := range m.apps {
			isSibling := other.Parent == m.app(own).Parent && other.Cluster == m.app(own).Cluster
			if isSibling && other.Wave < m.app(own).Wave && (other.exists || other.Parent != "") && !other.isRemoved() {
				names = append(names, m.inWaveOf(other)...)
			}
		}
	}
	return names
}

// inWaveOf returns those that higher waves wait for in an app's place. If that is excluded, they are the children that it has created.
func (m moment) inWaveOf(app appTruth) (names []string) {
	if !app.excluded {
		return m.family(app.Name)
	}
	for _, child := range m.apps {
		if child.Parent == app.Name && child.exists && !child.isRemoved() {
			names = append(names, m.inWaveOf(child)...)
		}
	}
	return names
}

// ancestors are all that come before an app. What an excluded app declares does not count.
func (m moment) ancestors(name string) (found []string) {
	for queue := m.before(name); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !slices.Contains(found, next) {
			found = append(found, next)
			if other := m.app(next); !other.excluded && (other.exists || other.Parent != "") {
				queue = append(queue, m.before(next)...)
			}
		}
	}
	return found
}

func (m moment) hasCycle() bool {
	return slices.ContainsFunc(m.apps, func(app appTruth) bool { return slices.Contains(m.ancestors(app.Name), app.Name) })
}

// parents returns an app's own, and those above that.
func (m moment) parents(name string) (names []string) {
	for parent := m.app(name).Parent; parent != ""; parent = m.app(parent).Parent {
		names = append(names, parent)
	}
	return names
}

func (m moment) hasExcludedRelative(name string) bool {
	return slices.ContainsFunc(m.apps, func(other appTruth) bool {
		return other.excluded && (m.manages(name, other.Name) || m.manages(other.Name, name))
	})
}

type edge struct{ earlier, later string }

// formerEdge is the time for which one app depended on another.
type formerEdge struct {
	since, until time.Time
	wasNoticed   bool
}

// reordered follows an edit.
func (t *truth) reordered() {
	clear(t.waits)
	t.present.isCyclic = t.present.hasCycle()
	for i := range t.present.apps {
		t.noteNeeds(&t.present.apps[i])
		t.noteAncestors(&t.present.apps[i])
	}
	t.notePassed()
}

func (t *truth) noteNeeds(app *appTruth) {
	needs := t.present.dependencies(app.Name)
	for _, name := range app.needs {
		if since, wasOrdered := t.orderedSince[edge{name, app.Name}]; wasOrdered && !slices.Contains(needs, name) {
			t.formerEdges[edge{name, app.Name}] = formerEdge{since, *t.now, t.hasNoticed(since)}
		}
	}
	app.needs = needs
	for _, name := range needs {
		app.neededSinceSync = with(app.neededSinceSync, name)
	}
	if !app.takesResyncs() || !slices.Contains(needs, app.resync.after) {
		app.resync = owedResync{}
	}
}

func (t *truth) noteAncestors(later *appTruth) {
	ancestors := t.present.ancestors(later.Name)
	for _, earlier := range t.present.apps {
		pair := edge{earlier.Name, later.Name}
		areSelected := later.exists && !later.excluded && !earlier.excluded
		if t.present.isCyclic || !areSelected || !slices.Contains(ancestors, earlier.Name) {
			delete(t.orderedSince, pair)
		} else if _, wasOrdered := t.orderedSince[pair]; !wasOrdered {
			t.orderedSince[pair] = *t.now
		}
	}
}

func (t *truth) wasOrderedSince(earlier, later string, at time.Time) bool {
	since, isOrdered := t.orderedSince[edge{earlier, later}]
	return isOrdered && !since.After(at)
}

// recentNeeds are the dependencies that an app has had within the blind spot.
func (t *truth) recentNeeds(name string) (needs []string) {
	for _, m := range t.recent() {
		for _, need := range m.app(name).needs {
			needs = with(needs, need)
		}
	}
	return needs
}
