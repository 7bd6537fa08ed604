package sim

import "slices"

// reorder makes an edit of a wave or a dependency. An app that it takes from behind a verdict must go on waiting, and one behind a gate may.
func (t *truth) reorder(edit func()) {
	t.notePassed()
	var verdicts []bar
	ancestors := map[string][]string{}
	for i := range t.present.apps {
		app := &t.present.apps[i]
		ancestors[app.Name] = t.present.ancestors(app.Name)
		wasInTheClear := func(m moment) bool { return !t.hasVerdictAgainstIt(m.app(app.Name)) }
		if app.Ring == "" && t.hasNoticed(t.graphEditedAt) && t.isCaughtUp() && !t.present.isCyclic && !slices.ContainsFunc(t.recent(), wasInTheClear) {
			verdicts = append(verdicts, bar{name: app.Name, later: t.appsAfter(app), passed: t.newestPassed(app.Name), since: *t.now, isOfReorder: true})
		}
	}
	edit()
	t.reordered()
	for i := range t.present.apps {
		app := &t.present.apps[i]
		isLost := func(name string) bool { return !slices.Contains(t.present.ancestors(app.Name), name) }
		if slices.ContainsFunc(ancestors[app.Name], isLost) {
			app.mayWait = true
			t.mayBar(app)
		}
	}
	for _, verdict := range verdicts {
		isStillBehind := func(later string) bool {
			return t.app(later).Ring != "" || slices.Contains(t.present.ancestors(later), verdict.name)
		}
		if verdict.later = slices.DeleteFunc(verdict.later, isStillBehind); len(verdict.later) > 0 {
			t.bars = append(t.bars, verdict)
		}
	}
}

// graphEdited is a person's word, which counts for a change of the order that is seen with it.
func (t *truth) graphEdited() {
	t.graphEditedAt = *t.now
	t.bars = slices.DeleteFunc(t.bars, func(b bar) bool { return b.isOfReorder && !t.hasNoticed(b.since) })
}
