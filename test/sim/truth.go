package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
)

// truth keeps what has really been declared and deployed. Like the checkers, it uses only types of the product's, and none of its logic.
type truth struct {
	script  Script
	now     *time.Time
	git     *history
	present moment
	// past holds the moments that syncdag may still take for the present.
	past []moment
	// deafSince and deafUntil enclose the last time in which watches delivered nothing.
	deafSince, deafUntil time.Time
	// awayUntil is when the controller is back.
	awayUntil time.Time
	// adoptedAt is since when syncdag answers for the apps.
	adoptedAt time.Time
	// approved counts how often a gate of each kind has let something through to an app. The spec is "" where it saw none.
	approved map[approval]int
	// passed holds the commits with whose content an app has been healthy and past its gate.
	passed map[pass]bool
	// seemedToPass holds those that it would have passed but for a failure, of which neither Argo CD nor a record told any more.
	seemedToPass map[pass]bool
	// synced holds the commits of each app's successful full syncs.
	synced map[pass]bool
	// syncedAt holds when each app's full syncs ended.
	syncedAt map[string]time.Time
	// freeSince is since when each app has had a change, and nothing to wait for.
	freeSince map[string]time.Time
	// unordered holds the pairs of apps that have not always been in that order.
	unordered map[[2]string]bool
	fleet     fleetTruth
	edges     int
	syncs     map[string]int
	excuses   map[Excuse]int
	violation Violation
}

type approval struct {
	app, kind, revision, spec, run string
}

type pass struct {
	app    string
	commit int
}

// moment is the truth at one time.
type moment struct {
	at          time.Time
	apps        []appTruth
	suspended   bool
	parallelism int
	// halted are the Workflows that are stopped or suspended.
	halted map[string]bool
}

// wish is what a person has asked for one app, until its next sync.
type wish struct {
	asked, forced bool
	rollBackTo    string
}

type appTruth struct {
	App
	workload
	undoTruth
	exists                        bool
	excluded, suspended, closed   bool
	keepsLeftovers, neverResynced bool
	// suite is a parameter of its smoke tests.
	suite int
	// gateWasEdited means that the gate after it has not always been the same, and mayHaveKept that a deferred prune may have been forgotten.
	gateWasEdited, mayHaveKept bool

	// syncing means that an operation other than a prune or a dry run is under way, and ours that syncdag started it as a full sync.
	syncing, ours bool
	// skippedHooks means that our last full sync ran none.
	skippedHooks bool
	// inOrder means that this is neither a hotfix nor a rollback.
	inOrder bool
	// calledOff means that it is being ended, and has not reached its cluster. It updates nothing, even if the cluster returns first.
	calledOff bool
	// outcomeUnknown means that its last full sync or rollback failed, or the sync before a rollback, or that another operation has hidden how it ended.
	outcomeUnknown bool
	// syncFailed means that its last full sync did, and failureHidden that another operation has taken its place in Argo CD.
	syncFailed, failureHidden bool
	// metOutage means that its cluster was lost when that ended, or was called off.
	metOutage bool
	// commit is that of its last successful full sync, which began at syncBegan.
	commit    int
	syncBegan time.Time
	// healthySince and owed, the gates that it has yet to pass, are about the content that it has now.
	healthySince time.Time
	owed         Gates

	wish wish
	// syncWasAsked means that a person asked for its last sync, and so for the prune after it.
	syncWasAsked bool
	// pinned is set by a rollback, until the app is resumed. mayBePinned stays set by anything that could be taken for one.
	pinned, pinnedByHand, mayBePinned bool
	// resumedMeanwhile means that it was resumed while its rollback to a release was under way.
	resumedMeanwhile bool
	// leftByHand is the commit that a person took it back from, to one that it never had. unwatched means that no controller saw that begin.
	leftByHand int
	unwatched  bool
	// head is the newest commit of its branch, and handCommit that of its last sync by hand.
	head, handCommit int
	// stoppedAt is the commit of the run that was stopped before it had released the app, until there is a new reason.
	stoppedAt int
	// refused means that a person has stopped or rejected it, at some time.
	refused bool
	// recordLost means that syncdag may have forgotten what it knew of the app, and has not synced it since.
	recordLost bool
	// passedWith is all that it has been healthy and past its gate with. A hotfix may have had what no commit has.
	passedWith []content
	// foundWith is what Argo CD may have shown of it when a record was made. That is its first release, so a rollback may return to it.
	foundWith []content
	// predatesGraph means that someone else synced it, and that the AppGraph has since been made anew. That takes it as it finds it.
	predatesGraph bool
	// leftTheHold means that a person has taken it out of the hold, or made it anew.
	leftTheHold bool
	// everNeeded are all that it has had as dependencies.
	everNeeded []string
	// syncedByOthers means that its last operation was not syncdag's.
	syncedByOthers bool
}

func newTruth(script Script, now *time.Time, git *history) *truth {
	t := &truth{
		script: script, now: now, git: git, approved: map[approval]int{}, passed: map[pass]bool{}, seemedToPass: map[pass]bool{},
		synced: map[pass]bool{}, syncedAt: map[string]time.Time{},
		freeSince: map[string]time.Time{}, unordered: map[[2]string]bool{}, syncs: map[string]int{}, excuses: map[Excuse]int{}, fleet: newFleetTruth(),
	}
	for _, app := range script.Apps {
		t.present.apps = append(t.present.apps, appTruth{App: app})
	}
	t.present.halted = map[string]bool{}
	t.remember()
	return t
}

func (m moment) app(name string) *appTruth {
	for i := range m.apps {
		if m.apps[i].Name == name {
			return &m.apps[i]
		}
	}
	panic("no app " + name)
}

func (t *truth) app(name string) *appTruth { return t.present.app(name) }

// blindSpot is how old syncdag's view may rightly be when it acts: Argo CD's lag, and its own cache's.
const blindSpot = 5 * time.Second

// remember must follow every change of the present.
func (t *truth) remember() {
	copied := t.present
	copied.at, copied.apps = *t.now, slices.Clone(copied.apps)
	t.past = append(t.recent(), copied)
}

// horizon is where the blind spot begins.
func (t *truth) horizon() time.Time {
	horizon := t.now.Add(-blindSpot)
	if horizon.Before(t.deafUntil) {
		return t.deafSince.Add(-blindSpot)
	}
	return horizon
}

// recent returns the moments within the blind spot.
func (t *truth) recent() []moment {
	horizon, first := t.horizon(), max(len(t.past)-1, 0)
	for first > 0 && t.past[first].at.After(horizon) {
		first--
	}
	return t.past[first:]
}

// reordered follows an edit.
func (t *truth) reordered() {
	clear(t.freeSince)
	hasCycle := t.present.hasCycle()
	for i, later := range t.present.apps {
		t.present.apps[i].everNeeded = slices.Compact(slices.Sorted(slices.Values(append(t.present.dependencies(later.Name), later.everNeeded...))))
		ancestors := t.present.ancestors(later.Name)
		for _, earlier := range t.present.apps {
			if hasCycle || later.excluded || earlier.excluded || !later.exists || !slices.Contains(ancestors, earlier.Name) {
				t.unordered[[2]string{earlier.Name, later.Name}] = true
			}
		}
	}
	t.notePassed()
}

// notePassed also remembers the moment.
func (t *truth) notePassed() {
	for i := range t.present.apps {
		app := &t.present.apps[i]
		if app.owed.has("soak") && !app.healthySince.IsZero() && t.now.Sub(app.healthySince) >= soakFor {
			app.owed = app.owed.without("soak")
		}
		switch {
		case app.health == argoapi.Degraded && app.predatesGraph:
			t.addCommitsOf(app, t.seemedToPass)
		case app.healthySince.IsZero() || app.owesGate() && !app.excluded:
		case !app.syncFailed:
			t.addCommitsOf(app, t.passed)
			if !slices.Contains(app.passedWith, app.content) {
				app.passedWith = append(slices.Clone(app.passedWith), app.content)
			}
		case app.failureHidden && app.recordLost:
			t.addCommitsOf(app, t.seemedToPass)
		}
	}
	t.remember()
}

// addCommitsOf adds those that have the app's present content.
func (t *truth) addCommitsOf(app *appTruth, passes map[pass]bool) {
	for commit := app.version; commit <= t.git.last(); commit++ {
		if t.git.at(commit, app.Name) == app.content {
			passes[pass{app.Name, commit}] = true
		}
	}
}

func (t *truth) pushed() {
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.stoppedAt = 0
		app.head, _ = t.git.resolve(app.Repository, "")
		// A force-push can make the commit that a person went back to the newest.
		if app.head == app.handCommit {
			app.pinnedByHand = false
		}
	}
	t.notePassed()
}

// adopted begins the time for which syncdag answers.
func (t *truth) adopted() {
	t.adoptedAt = *t.now
	clear(t.unordered)
	clear(t.syncs)
	t.reordered()
}

func (t *truth) appCreated(name string) {
	t.joinsRing(t.app(name))
	t.app(name).exists = true
	t.reordered()
}

func (t *truth) appDeleted(name string) {
	app := t.app(name)
	app.exists, app.syncing, app.ours, app.pinned, app.syncFailed = false, false, false, false, false
	app.loseRecord()
	t.reordered()
}

func (t *truth) deafened(until time.Time) {
	if t.now.After(t.deafUntil.Add(blindSpot)) {
		t.deafSince = *t.now
	}
	t.deafUntil = until
}

func (t *truth) controllerAway(pause time.Duration) {
	t.awayUntil = t.now.Add(pause)
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.unwatched = app.unwatched || app.syncBegan.After(t.horizon())
	}
}

func (t *truth) statusLost() {
	for i := range t.present.apps {
		t.present.apps[i].loseRecord()
	}
}

func (t *truth) graphRestored() {
	t.statusLost()
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.predatesGraph = app.syncedByOthers
	}
}

func (a *appTruth) loseRecord() { a.recordLost, a.mayHaveKept, a.leftTheHold = true, true, true }

func (t *truth) askedFor(request v1alpha1.Request) (apps []*appTruth) {
	for i := range t.present.apps {
		if app := &t.present.apps[i]; request.Apps == nil || slices.Contains(request.Apps, id(app.Name)) {
			apps = append(apps, app)
		}
	}
	return apps
}

func (t *truth) asked(request v1alpha1.Request) {
	for _, app := range t.askedFor(request) {
		if request.Resume {
			app.pinned, app.pinnedByHand, app.resumedMeanwhile = false, false, app.undoing
		}
		if request.Resume && app.mayBePinned {
			app.stoppedAt = 0
		}
	}
	t.remember()
}

func (t *truth) answered(request v1alpha1.Request, answer *v1alpha1.Answer) {
	for _, app := range t.askedFor(request) {
		// A rollback may have ended since the resume was asked for.
		app.pinned = app.pinned && !request.Resume
		if answer.Run != 0 && !slices.Contains(answer.Left, id(app.Name)) {
			app.wish, app.stoppedAt = wish{true, request.IgnoreDependencies, commitIn(request.Revisions)}, 0
		}
	}
	t.remember()
}

func (t *truth) halt(run string, halted bool) {
	t.present.halted = maps.Clone(t.present.halted)
	t.present.halted[run] = halted
	t.remember()
}

// stopped takes the run's tasks, of which the unfinished ones are not to be released.
func (t *truth) stopped(run string, tasks []workflow.Task) {
	for _, task := range tasks {
		if task.App == "" || v1alpha1.IsRing(task.App) {
			t.fleet.refused[nameOf(task.App)] = true
			continue
		}
		app := t.app(nameOf(task.App))
		app.refused = true
		commit, err := strconv.Atoi(commitIn(strings.Fields(task.Revisions())))
		// A commit to another branch that has yet to be noticed is a new one.
		mayHaveNews := commit < t.git.last() && !t.script.hasOneBranch()
		if err == nil && !mayHaveNews && !task.RollsBack() && task.Phase != wfv1.NodeSucceeded {
			app.stoppedAt = max(app.stoppedAt, t.git.pushesOf(app.Repository, commit)[0])
		}
	}
	t.halt(run, true)
}

func (t *truth) paused(run string, suspended bool) {
	clear(t.freeSince)
	t.halt(run, suspended)
}

// gateAnswered counts a gate after an app only for content that it has, and has been healthy with.
func (t *truth) gateAnswered(name string, revisions []string, spec string, passed bool) {
	if t.script.hasRing(name) {
		t.ringAnswered(name, revisions, passed)
		return
	}
	app, revision := t.app(name), commitIn(revisions)
	if !passed {
		app.refused = true
		return
	}
	t.approved[approval{app: name, kind: "approve", revision: revision, spec: spec}]++
	if commit, found := t.git.resolve(app.Repository, revision); found && t.git.at(commit, name).version == app.version && !app.healthySince.IsZero() {
		app.owed = app.owed.without("approve")
	}
	t.notePassed()
}

// smokeTest judges the app as it is when the test's pod runs.
func (t *truth) smokeTest(name, revision string, isBefore bool) (passed bool) {
	if t.script.hasRing(name) {
		// A cluster that was passed over may still have the flaw of an earlier release, which is not the one under test.
		commit, unknown := strconv.Atoi(revision)
		hasTheFlaw := func(app appTruth) bool {
			return app.Ring == name && app.flaw == "smoke" && (unknown != nil || t.git.at(commit, app.Name).flaw == "smoke")
		}
		return isBefore || !slices.ContainsFunc(t.present.apps, hasTheFlaw)
	}
	if isBefore {
		t.approved[approval{app: name, kind: "smoke", revision: revision}]++
		return true
	}
	app := t.app(name)
	if app.flaw != "smoke" && !app.healthySince.IsZero() {
		app.owed = app.owed.without("smoke")
		t.notePassed()
	}
	return app.flaw != "smoke"
}

func (t *truth) syncBegan(s syncStart) {
	t.notePassed()
	app := t.app(s.app)
	isOurs := s.state.Initiator() == argoapi.Username
	if !t.adoptedAt.IsZero() || !t.script.hasAppGraph() {
		t.check(s)
	}
	mayBeUnseen := !t.syncedAt[s.app].Before(t.recent()[0].at.Add(-blindSpot)) || t.now.Before(t.awayUntil.Add(blindSpot))
	app.outcomeUnknown = app.outcomeUnknown || mayBeUnseen && !isOurs
	app.syncedByOthers, app.failureHidden = !isOurs, app.syncFailed
	if s.state.Prune() || s.state.DryRun() {
		return
	}
	delete(t.freeSince, s.app)
	app.calledOff, app.predatesGraph = false, false
	app.syncing, app.ours, app.inOrder = true, isOurs && s.state.Full(), !app.wish.forced && !s.state.Rollback()
	app.undone = app.undone && (!s.state.Full() || !s.found || app.undoing)
	if s.state.Full() && s.found {
		app.syncBegan = *t.now
	}
	switch head, _ := t.git.resolve(app.Repository, ""); {
	case app.ours:
		if stopIsForgotten := app.recordLost; stopIsForgotten {
			app.stoppedAt = 0
		}
		app.syncWasAsked, app.skippedHooks = app.wish.asked, s.state.SkipsHooks()
		app.recordLost, app.pinnedByHand, app.pinned, app.leftByHand = false, false, app.pinned && s.state.Rollback(), 0
		if followsThisOne := app.undoing && app.wish.rollBackTo != ""; !followsThisOne {
			app.wish = wish{}
		}
	case s.state.Operation.InitiatedBy.Automated && s.state.Full():
		app.pinned = false
	case s.state.Initiator() == "admin" && s.state.Full():
		mayShowAsHead := slices.ContainsFunc(t.recent(), func(m moment) bool { return m.app(s.app).head == s.commit })
		wentBack := s.commit != head && !mayShowAsHead && s.commit < app.commit && s.content.version != app.version
		app.mayHaveKept, app.handCommit, app.leftByHand, app.unwatched = true, s.commit, 0, t.now.Before(t.awayUntil)
		if wentBack && !t.synced[pass{s.app, s.commit}] {
			app.leftByHand = app.commit
		}
		app.pinnedByHand, app.pinned, app.mayBePinned = wentBack || app.pinnedByHand && s.commit != head, false, true
	}
	t.remember()
}

func (t *truth) terminated(name string, state *argoapi.OperationState) {
	app := t.app(name)
	app.calledOff = t.fleet.outages[app.Cluster] != nil || strings.Contains(state.Message, refused)
}

func (t *truth) syncEnded(name string, state *argoapi.OperationState, commit int) {
	if state.Prune() || state.DryRun() {
		return
	}
	app := t.app(name)
	app.syncing, app.ours = false, false
	if state.Rollback() {
		app.mayBePinned, app.pinned, app.undoing = true, app.pinned || state.Phase != "Error" && !app.resumedMeanwhile, false
	}
	if state.Full() && !state.RefusedRollback() {
		t.syncedAt[name], app.syncFailed = *t.now, !state.Succeeded()
		app.outcomeUnknown = app.syncFailed || state.Rollback() && app.outcomeUnknown
		app.metOutage, app.failureHidden = t.fleet.outages[app.Cluster] != nil || app.calledOff, false
	}
	if state.Full() && state.Succeeded() {
		app.commit, t.synced[pass{name, commit}] = commit, true
		t.syncs[name]++
	}
	t.notePassed()
}

func (t *truth) workloadChanged(name string, changed workload) {
	t.notePassed()
	app := t.app(name)
	if app.content != changed.content {
		app.healthySince = time.Time{}
		app.owed = t.lastingGates(name)
	}
	app.workload = changed
	if changed.health == argoapi.Healthy && app.healthySince.IsZero() {
		app.healthySince = *t.now
	}
	t.notePassed()
}

// lastingGates are those after an app that it has had throughout the blind spot.
func (t *truth) lastingGates(name string) Gates {
	gates := t.app(name).Gate
	for _, m := range t.recent() {
		for _, kind := range gates.kinds() {
			if gates.count(kind) > m.app(name).Gate.count(kind) {
				gates = gates.without(kind)
			}
		}
	}
	return gates
}

func (a *appTruth) owesGate() bool { return a.owed != "" }
