package sim

import "slices"

// deletion is an extra that an operation of syncdag's is about to prune.
type deletion struct {
	extra, app, run string
	commit          int
	// movedTo is the app that has it at that commit, if any.
	movedTo string
	// deferred means that the operation does nothing else.
	deferred bool
}

// checkDeletion is checkSync for a deletion.
func (t *truth) checkDeletion(d deletion) {
	if !slices.ContainsFunc(t.recent(), func(m moment) bool { return t.judgeDeletion(m, d) == "" }) {
		t.report("deletion", "%s prunes %s of %s at %d, but %s", d.run, d.extra, d.app, d.commit, t.judgeDeletion(t.present, d))
	}
}

func (t *truth) judgeDeletion(m moment, d deletion) string {
	app := m.app(d.app)
	_, asked := t.granted[d.run]
	switch {
	case d.deferred && (app.excluded || app.suspended || app.closed || m.suspended || app.pinned):
		return "that app is to be left alone"
	case d.deferred && app.commit > d.commit:
		return "that app has been synced to a later commit"
	case !d.deferred && (asked || app.syncFailedOnce || app.health == "Degraded"):
		// A person's request, and a repeat of what has failed, prune as they sync.
		return ""
	}
	for _, other := range m.apps {
		switch {
		case other.Name == d.app || other.excluded || !t.hasLongFollowed(other.Name, d.app):
		case other.Name == d.movedTo && other.commit < d.commit && (*t.git)[t.git.head()][other.Name] == (*t.git)[d.commit][other.Name]:
			return other.Name + " has yet to take it over"
		case slices.Contains(m.dependencies(other.Name), d.app) && !t.isFrom(d.commit, other.Name, other.content):
			return "its dependent " + other.Name + " has yet to be released"
		}
	}
	return ""
}

// hasLongFollowed reports whether one app has come after another ever since the script began.
func (t *truth) hasLongFollowed(later, earlier string) bool {
	return !slices.ContainsFunc(t.past, func(m moment) bool {
		return m.app(later).excluded || m.app(earlier).excluded || !slices.Contains(m.ancestors(later), earlier) || m.hasCycle()
	})
}
