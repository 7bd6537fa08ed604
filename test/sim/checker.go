package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Violation is a rule that was broken.
type Violation struct{ Rule, Detail string }

func violation(rule, format string, args ...any) Violation {
	return Violation{rule, fmt.Sprintf(format, args...)}
}

func (t *truth) report(rule, format string, args ...any) {
	if t.violation.Rule == "" {
		t.violation = violation(rule, format, args...)
	}
}

// family is an app with all that it manages.
func (m moment) family(name string) []string {
	family := []string{name}
	for _, app := range m.apps {
		if app.Parent == name && !app.excluded && !m.app(name).excluded {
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
			if named && !m.manages(other.Name, own) {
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
			if other.Parent == m.app(own).Parent && other.Wave < m.app(own).Wave {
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
		if child.Parent == app.Name && child.created {
			names = append(names, m.inWaveOf(child)...)
		}
	}
	return names
}

// ancestors are all that come before an app. What an excluded app declares does not count.
func (m moment) ancestors(name string) (found []string) {
	for queue := m.before(name); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !slices.Contains(found, next) {
			if found = append(found, next); !m.app(next).excluded {
				queue = append(queue, m.before(next)...)
			}
		}
	}
	return found
}

func (m moment) hasCycle() bool {
	return slices.ContainsFunc(m.apps, func(app appTruth) bool { return slices.Contains(m.ancestors(app.Name), app.Name) })
}

// isFrom reports whether content is what an app has at the commit or at a later one.
func (t *truth) isFrom(commit int, name string, has content) bool {
	later := (*t.git)[commit:]
	return slices.ContainsFunc(later, func(contents map[string]content) bool { return contents[name].version == has.version }) &&
		slices.ContainsFunc(later, func(contents map[string]content) bool { return contents[name].spec == has.spec })
}

// sync is one that syncdag has asked for.
type sync struct {
	app, run string
	commit   int
	content  content
	// asked means that a person asked for this app in this run.
	asked, forced, rollback, full bool
	// hasLeftovers means that the app has extras which the commit lacks, and lacksExtras the opposite.
	hasLeftovers, lacksExtras bool
	// shownToDiffer means that Argo CD calls the app OutOfSync at the commit, if only because its cache lags.
	shownToDiffer bool
}

// checkSync judges a sync at the moment that it is written. It is right if it would have been at any moment within the blind spot.
func (t *truth) checkSync(name, run string, operation *argoapi.Operation, extras []argoapi.Resource, shown argoapi.SyncStatus) {
	request, granted := t.granted[run]
	s := sync{app: name, run: run, asked: granted && (request.Apps == nil || slices.Contains(request.Apps, id(name))), full: len(operation.Sync.Resources) == 0}
	s.forced, s.rollback = s.asked && request.IgnoreDependencies, s.asked && request.Revisions != nil
	for _, extra := range extras {
		s.hasLeftovers, s.lacksExtras = s.hasLeftovers || extra.RequiresPruning, s.lacksExtras || extra.Status != argoapi.Synced && !extra.RequiresPruning
	}
	s.commit, _ = t.git.resolve(operation.Sync.Revision)
	s.shownToDiffer = shown.Status == argoapi.OutOfSync && shown.Revision == operation.Sync.Revision
	s.content = (*t.git)[s.commit][name]
	s.content.spec = specOf(*operation.Sync.Source)
	t.edges += len(slices.Compact(slices.Sorted(slices.Values(t.present.before(name)))))

	found := t.judgeRepeat(s)
	if found.Rule == "" && !slices.ContainsFunc(t.recent(), func(m moment) bool { return t.judgeTurn(m, s).Rule == "" }) {
		found = t.judgeTurn(t.present, s)
	}
	if found.Rule != "" {
		t.report(found.Rule, "%s syncs %s to %d, but %s", run, name, s.commit, found.Detail)
	}
}

func (t *truth) judgeRepeat(s sync) Violation {
	app := t.app(s.app)
	followsDependency := slices.ContainsFunc(t.past, func(m moment) bool {
		return m.at.After(app.syncBegan) && slices.ContainsFunc(m.dependencies(s.app), func(other string) bool {
			return t.app(other).syncEnded.After(app.syncBegan.Add(-blindSpot))
		})
	})
	// Once Argo CD has compared a later commit, only the app's last operation can show that it has the planned one.
	overtaken := (s.commit > app.commit || app.lastSyncHidden) && (*t.git)[s.commit][s.app] != (*t.git)[t.git.head()][s.app]
	// As under auto-sync, an app that has leftovers, or is shown to differ, may be synced once for each commit.
	asAutoSyncWould := (s.hasLeftovers || s.shownToDiffer) && (s.commit > app.commit || app.recordLost || app.syncedByHand)
	switch {
	case app.syncing:
		return violation("doubling", "it is being synced")
	case s.rollback:
	case app.stoppedIn != "" && app.stoppedIn != s.run && !s.asked:
		return violation("stop", "%s was stopped, and nobody has asked or committed since", app.stoppedIn)
	case s.commit < app.commit && s.content.version != app.version && !t.isFrom(app.commit, s.app, s.content):
		return violation("going back", "it has been synced to %d", app.commit)
	case s.full && s.content == app.content && !app.drifted && !app.lastSyncFailed && !s.asked && !followsDependency && !overtaken && !asAutoSyncWould && !s.lacksExtras && !t.hasUnappliedChild(s):
		return violation("doubling", "it has that content, and no dependency has been synced")
	}
	return Violation{}
}

// hasUnappliedChild excuses the sync of a parent whose child's Application may differ: after a rollback, or as git has changed it.
func (t *truth) hasUnappliedChild(s sync) bool {
	parent := t.app(s.app)
	return parent.syncedBack && len(t.present.family(s.app)) > 1 || slices.ContainsFunc(t.present.apps, func(child appTruth) bool {
		return child.Parent == s.app && (*t.git)[s.commit][child.Name].spec != (*t.git)[parent.commit][child.Name].spec
	})
}

func (t *truth) judgeTurn(m moment, s sync) Violation {
	app := m.app(s.app)
	switch {
	case app.excluded:
		return violation("selection", "it is excluded")
	// The Workflow has a cache of its own, which may lag behind the apps'.
	case m.halted[s.run] && !slices.ContainsFunc(t.recent(), func(then moment) bool { return !then.halted[s.run] }):
		return violation("selection", "that Workflow is stopped or suspended")
	case m.suspended && !s.asked, app.suspended && !s.rollback:
		return violation("selection", "it is suspended")
	case (app.pinned || app.pinnedByHand) && !s.rollback:
		return violation("rollback", "it was rolled back")
	case app.closed:
		return violation("window", "its window is closed")
	case app.Before != "" && s.full && !s.rollback && !t.approved[s.run+" "+s.app] && !t.unspent[approval{s.app, s.commit}]:
		return violation("gate", "nobody has approved that")
	case s.forced || s.rollback:
		return Violation{}
	case !t.isFrom(s.commit, s.app, s.content):
		return violation("order", "its parent has not applied its spec")
	}
	for _, name := range m.ancestors(s.app) {
		other := m.app(name)
		// With no record, an app that a person has left unwell holds up only those that name it.
		excused := other.recordLost && other.syncedByHand
		switch {
		case name == s.app:
			return violation("order", "it is in a cycle")
		case !t.isFrom(s.commit, name, other.content):
			return violation("order", "%s is at %d", name, other.version)
		case !other.wasHealthy && !excused, other.health != argoapi.Healthy && slices.Contains(m.dependencies(s.app), name):
			return violation("order", "%s is %s", name, other.health)
		case other.owesGate && !other.excluded:
			return violation("gate", "%s has not passed its gate", name)
		}
	}
	return Violation{}
}

// checkRecord holds a record that has just changed against the truth.
func (t *truth) checkRecord(record v1alpha1.AppStatus) {
	name := strings.TrimPrefix(record.Name, namespace+"/")
	if app := t.app(name); !slices.ContainsFunc(t.recent(), func(m moment) bool { return m.app(name).excluded }) {
		app.recorded = true
	}
	switch {
	case record.State == v1alpha1.StateReleased && record.Message == "":
		commit, _ := t.git.resolve(record.Revisions[0])
		if !slices.ContainsFunc(t.recent(), func(m moment) bool {
			app := m.app(name)
			return t.isFrom(commit, name, content{version: app.version, spec: (*t.git)[commit][name].spec}) && app.health == argoapi.Healthy && !app.owesGate
		}) {
			t.report("status", "%s is called Released at %d, but is %+v", name, commit, *t.app(name))
		}
	case record.RolledBack && !t.app(name).mayBeRolledBack():
		t.report("status", "%s is called rolled back", name)
	}
}

// longestIdle is more than the engine and a pod take to start a step, and less than a newer commit may wait for one that is at work.
const longestIdle = 45 * time.Second

// checkNotIdle reports an app that has a change, and nothing at all to wait for.
func (t *truth) checkNotIdle(name string, compared int) {
	app, wanted := t.app(name), (*t.git)[compared][name]
	held := t.present.suspended || app.excluded || app.suspended || app.closed || app.mayBeRolledBack() || t.refusedByPerson
	// No newer commit takes the place of one that was approved, until that has been through its gates.
	waitsForGate := app.Before != "" || app.syncWasApproved && app.owesGate
	waitsForNothing := app.Parent == "" && !waitsForGate && len(t.present.before(name)) == 0
	working := slices.ContainsFunc(t.present.apps, func(other appTruth) bool {
		return other.syncing || other.health == argoapi.Progressing || other.drifted
	})
	if wanted.version != app.version && wanted.flaw == "" && !held && waitsForNothing && !working && t.now.Sub(t.quietSince) > longestIdle {
		t.report("idle", "%s has had a change since nothing has been at work, for %s", name, t.now.Sub(t.quietSince))
	}
}

// unreleased names an app that is not as the last commit has it, or returns "".
func (t *truth) unreleased() string {
	for _, app := range t.present.apps {
		if app.content != (*t.git)[t.git.head()][app.Name] || app.health != argoapi.Healthy || app.drifted || app.owesGate || app.syncing {
			return fmt.Sprintf("%+v", app)
		}
	}
	return ""
}
