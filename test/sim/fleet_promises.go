package sim

import (
	"slices"
	"strconv"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// fleetTruth is what is known of rings, clusters and rollbacks to a release.
type fleetTruth struct {
	onFailure v1alpha1.OnFailure
	// mayUndo means that a person has asked for a rollback, or that the policy has been on.
	mayUndo              bool
	outages              map[string]*outage
	skipped, everSkipped map[string]bool
	// approved holds the commits that people have let through each ring's gate.
	approved map[string][]int
	// approvedAt holds the moments of those approvals.
	approvedAt map[string][]moment
	// refused holds the rings that a person has stopped or rejected.
	refused map[string]bool
	// joinedLate holds, for an app, the pushes that its ring's clusters had passed when it joined.
	joinedLate map[pass]bool
}

func newFleetTruth() fleetTruth {
	return fleetTruth{
		outages: map[string]*outage{}, skipped: map[string]bool{}, everSkipped: map[string]bool{},
		approved: map[string][]int{}, approvedAt: map[string][]moment{}, refused: map[string]bool{}, joinedLate: map[pass]bool{},
	}
}

// undoTruth is an app's part in a rollback to a release.
type undoTruth struct {
	// undoing is set from when the status announces it until its sync has ended.
	undoing bool
	// undone means that its last rollback was one. bad and badCommit are what it had before.
	undone    bool
	bad       content
	badCommit int
}

func (t *truth) ringAnswered(name string, revisions []string, passed bool) {
	t.fleet.refused[name] = t.fleet.refused[name] || !passed
	if passed {
		t.fleet.approvedAt[name] = append(t.fleet.approvedAt[name], moment{apps: slices.Clone(t.present.apps)})
	}
	for _, revision := range revisions {
		if commit, err := strconv.Atoi(revision); err == nil && passed {
			t.fleet.approved[name] = append(t.fleet.approved[name], commit)
		}
	}
}

// recordMade follows an app's first record, or its first since one was lost.
func (t *truth) recordMade(name string) {
	app := t.app(name)
	app.foundWith = append(slices.Clone(app.foundWith), app.content)
	for _, m := range t.recent() {
		app.foundWith = append(app.foundWith, m.app(name).content)
	}
	if app.undoing && !app.syncing {
		t.excuses[ForgottenRollback]++
	}
}

// undoAnnounced takes from the status only which apps a rollback is for.
func (t *truth) undoAnnounced(name string, isRunning bool) {
	app := t.app(name)
	if isRunning && !t.fleet.mayUndo {
		t.report("rollback", "%s is rolled back, and nobody has asked for that", name)
	}
	if isRunning && !app.undone {
		app.bad, app.badCommit = app.content, app.commit
	}
	app.resumedMeanwhile = app.resumedMeanwhile && !isRunning
	app.undoing, app.undone, app.mayBePinned = isRunning, app.undone || isRunning, app.mayBePinned || isRunning
	t.remember()
}

// wasCorrected reports that git has been reverted for an app that was undone, or has given it another spec, by a push.
func (t *truth) wasCorrected(app *appTruth, revision int) bool {
	last := slices.Max(t.git.pushesOf(app.Repository, revision))
	return app.undone && slices.ContainsFunc((*t.git)[min(app.badCommit+1, last+1):last+1], func(c commit) bool {
		return c.apps[app.Name] == app.content || c.apps[app.Name].spec != app.bad.spec
	})
}

// judgeUndo holds a rollback to a release to its promises: it returns to what has passed, and dependents go first.
// The controller knows its own rollbacks, so no blind spot excuses it.
func (t *truth) judgeUndo(_ moment, s syncStart) Violation {
	m := t.present
	isToNamedRevision := m.app(s.app).wish.rollBackTo == s.revision
	if !s.state.Rollback() || !m.app(s.app).undoing || isToNamedRevision {
		return Violation{}
	}
	for _, later := range m.apps {
		comesAfter := slices.Contains(m.ancestors(later.Name), s.app) || t.ringIndex(&later) > t.ringIndex(m.app(s.app)) && m.app(s.app).Ring != ""
		if later.undoing && later.exists && !later.excluded && comesAfter && (later.Ring != "" || !t.unordered[[2]string{s.app, later.Name}]) {
			return violation("reverse order", "%s has yet to be rolled back", later.Name)
		}
	}
	switch {
	case slices.Contains(t.app(s.app).foundWith, s.content) || slices.Contains(t.app(s.app).passedWith, s.content):
		return Violation{}
	case t.seemedToPassWith(s):
		return violation("lost failure", "its sync to %v has failed", s.content)
	}
	return violation("rollback", "it has never passed with %v", s.content)
}

func (t *truth) seemedToPassWith(s syncStart) bool {
	for commit := range *t.git {
		if t.git.at(commit, s.app) == s.content && t.seemedToPass[pass{s.app, commit}] {
			return true
		}
	}
	return false
}

func (t *truth) ringIndex(app *appTruth) int {
	return slices.IndexFunc(t.script.Rings, func(ring Ring) bool { return ring.Name == app.Ring })
}

func (m moment) clustersOf(ring Ring) map[string][]*appTruth {
	clusters := map[string][]*appTruth{}
	for i := range m.apps {
		if app := &m.apps[i]; app.Ring == ring.Name && app.exists && !app.excluded {
			clusters[app.Cluster] = append(clusters[app.Cluster], app)
		}
	}
	return clusters
}

// judgeRings holds a sync to its ring's gate and maxUpdate, and to the rings before having passed its commit.
func (t *truth) judgeRings(m moment, s syncStart) (found Violation) {
	app := m.app(s.app)
	if app.Ring == "" || !s.state.Full() || s.state.Rollback() || t.app(s.app).wish.forced {
		return found
	}
	ring := t.script.Rings[t.ringIndex(app)]
	hasIt := func(commit int) bool { return t.git.at(commit, s.app) == s.content }
	if ring.Before.has("approve") && s.content != app.content && !slices.ContainsFunc(t.fleet.approved[ring.Name], hasIt) {
		return violation("ring gate", "nobody has approved that for %s", ring.Name)
	}
	if others := t.updating(t.present, ring, app.Cluster); ring.AtOnce > 0 && len(others) >= ring.AtOnce {
		return violation("max update", "%v are being updated", others)
	}
	for _, earlier := range t.script.Rings[:t.ringIndex(app)] {
		hasPassed := func(push int) bool {
			return t.clustersHavePassed(m, earlier, push) && t.isPastRingGate(m, earlier, push)
		}
		if !slices.ContainsFunc(t.git.pushesOf(app.Repository, s.commit), hasPassed) {
			return violation("early ring", "%s has not passed that", earlier.Name)
		}
	}
	return found
}

func (t *truth) updating(m moment, ring Ring, except string) (clusters []string) {
	for cluster, apps := range m.clustersOf(ring) {
		isUpdated := func(app *appTruth) bool { return app.ours && app.inOrder && !app.calledOff && !app.recordLost }
		if cluster != except && t.fleet.outages[cluster] == nil && slices.ContainsFunc(apps, isUpdated) {
			clusters = append(clusters, cluster)
		}
	}
	slices.Sort(clusters)
	return clusters
}

// joinsRing keeps what the ring's clusters have passed without the app. A new app catches up, and takes nothing back.
func (t *truth) joinsRing(app *appTruth) {
	if app.Ring == "" || t.adoptedAt.IsZero() {
		return
	}
	for push := range *t.git {
		t.fleet.joinedLate[pass{app.Name, push}] = t.clustersHavePassed(t.present, t.script.Rings[t.ringIndex(app)], push)
	}
}

// clustersFor leaves out the apps that joined too late for a push, and the clusters that have no others.
func (t *truth) clustersFor(m moment, ring Ring, push int) map[string][]*appTruth {
	clusters := map[string][]*appTruth{}
	for cluster, apps := range m.clustersOf(ring) {
		for _, app := range apps {
			if !t.fleet.joinedLate[pass{app.Name, push}] {
				clusters[cluster] = append(clusters[cluster], app)
			}
		}
	}
	return clusters
}

// clustersHavePassed asks for one at least, and for all but those of the ring's budget.
func (t *truth) clustersHavePassed(m moment, ring Ring, push int) bool {
	passed, behind := 0, 0
	for cluster, apps := range t.clustersFor(m, ring, push) {
		switch {
		case !slices.ContainsFunc(apps, func(app *appTruth) bool { return !t.hasPassed(app, push) }):
			passed++
		case !t.fleet.everSkipped[cluster]:
			behind++
		}
	}
	return behind <= ring.Budget && (passed > 0 || behind == 0)
}

// isPastRingGate asks for an approval that named what one cluster has at that push or later, or came while the cluster ran that.
func (t *truth) isPastRingGate(m moment, ring Ring, push int) bool {
	clusters := t.clustersFor(m, ring, push)
	for cluster, apps := range clusters {
		isFromPush := func(commit int) bool {
			return !slices.ContainsFunc(apps, func(app *appTruth) bool { return !t.git.isFrom(push, app.Name, t.git.at(commit, app.Name)) })
		}
		ranPush := func(then moment) bool {
			return !slices.ContainsFunc(apps, func(app *appTruth) bool { return then.app(app.Name).content != t.git.at(push, app.Name) })
		}
		if t.fleet.everSkipped[cluster] || slices.ContainsFunc(t.fleet.approved[ring.Name], isFromPush) || slices.ContainsFunc(t.fleet.approvedAt[ring.Name], ranPush) {
			return true
		}
	}
	return !ring.Gate.has("approve") || len(clusters) == 0
}
