package sim

import (
	"slices"
	"time"
)

// What Argo CD has done: operations, and what they did to the workloads.

type initiator int

const (
	bySyncdag initiator = iota + 1
	byAutoSync
	byPerson
)

// syncKind is what an operation does, whatever it says of itself.
type syncKind string

const (
	// A release and a rollback apply the whole app.
	release  syncKind = "release"
	rollback syncKind = "rollback"
	// A partial sync applies single resources, as a heal does. A prune only deletes.
	partial syncKind = "partial sync"
	prune   syncKind = "prune"
	dryRun  syncKind = "dry run"
	// newRules applies only the AppGraph.
	newRules syncKind = "sync of the AppGraph"
)

func (k syncKind) touchesWorkload() bool { return k != prune && k != dryRun && k != newRules }

// comparison is what Argo CD shows of an app.
type comparison struct {
	commit  int
	differs bool
	// hasOtherValues means that its source has another folder than the one that was applied, as in a new ring.
	hasOtherValues bool
}

// syncStart is an operation at the moment that it is written.
type syncStart struct {
	// app is the workload.
	app, application string
	by               initiator
	// kind is release for every full sync, until classify has told the rollbacks apart.
	kind       syncKind
	skipsHooks bool
	// revision is what it asks of git, and commit that of the revision, if found.
	revision string
	commit   int
	found    bool
	content  content
	folder   string
	// changesExtras and changesChildren mean that those differ from the commit.
	changesExtras, changesChildren bool
	// touchesExtras and touchesChildren mean that it would apply or delete one.
	touchesExtras, touchesChildren bool
	// deletes are the extras that it would prune.
	deletes []string
	// takesFrom are the apps whose extras it would take over, and that git has moved to it for good.
	takesFrom []string
	// deletesWorkloads are those that go with the Applications that it would prune.
	deletesWorkloads []string
	shown            comparison

	// The rest is set by classify.
	wish wish
	// undoes marks a rollback to an earlier release, and isInDoubt one that a release could have made as well.
	undoes, isInDoubt bool
	// followsRollback marks the prune after an undo.
	followsRollback bool
}

func (s *syncStart) isFull() bool { return s.kind == release || s.kind == rollback }

func (s *syncStart) isToNamedRevision() bool { return slices.Contains(s.wish.rollBackTo, s.revision) }

// mayBeRollback reports what syncdag could take for one, with no record.
func (s *syncStart) mayBeRollback() bool { return s.kind == rollback || s.by == byPerson }

// changesNothing reports a sync that runs no hook, and finds all as its commit has it.
func (s *syncStart) changesNothing(app *appTruth) bool {
	return s.skipsHooks && s.content == app.content && !s.touchesExtras && !s.touchesChildren
}

// syncTruth is what is known of an app's operations.
type syncTruth struct {
	// lastFull is its last full sync, which began at syncBegan. syncEnded is when one last ended.
	lastFull             *syncStart
	syncBegan, syncEnded time.Time
	// syncing means that an operation other than a prune or a dry run is under way, and ours that syncdag started it as a full sync.
	syncing, ours bool
	// syncedByOthers means that its last operation was not syncdag's.
	syncedByOthers bool
	// partialByHandAt is when its last operation began, if that was a person's partial sync. The other two last until the next full sync.
	partialByHandAt                 time.Time
	hadPartialSync, partialIsHidden bool
	// skippedHooks and syncWasAsked are about our last full sync. What a person asks for includes the prune after it.
	skippedHooks, syncWasAsked bool
	// inOrder means that this is neither a hotfix nor a rollback, and leadsResyncs that its dependents must follow it.
	inOrder, leadsResyncs bool
	// calledOff means that it is being ended, and has not reached its cluster. It updates nothing, even if the cluster returns first.
	calledOff bool
	// outcomeUnknown means that its last full sync or rollback failed, or the sync before a rollback, or that another operation has hidden how it ended.
	outcomeUnknown bool
	// syncFailed means that its last full sync did, and failureHidden that another operation has taken its place in Argo CD.
	syncFailed, failureHidden bool
	// metOutage means that its cluster was lost when that ended, or was called off.
	metOutage bool
	// commit is that of its last successful full sync, and furthestPush the last that any sync may have been to.
	commit, furthestPush int
	// releases counts its full syncs but for rollbacks, and heals those of ours since the last.
	releases, heals int
	// probesInARow counts those that each came just after the last, up to probedAt.
	probesInARow int
	probedAt     time.Time
}

// classify tells a rollback of syncdag's by its cause and its direction.
func (t *truth) classify(s syncStart) syncStart {
	app := t.app(s.app)
	if s.by != bySyncdag {
		return s
	}
	s.wish = app.wish.at(s.commit)
	s.followsRollback = s.kind == prune && app.wasUndone()
	s.undoes = s.kind == release && t.mayBeUndo(s)
	if s.undoes || s.kind == release && (s.isToNamedRevision() || app.mayBePinned && app.isRolledBackAgainBy(s)) {
		s.kind, s.isInDoubt = rollback, !t.surelyGoesBack(s)
	}
	return s
}

func (t *truth) operationBegan(s syncStart) {
	t.notePassed()
	if s.by == bySyncdag && s.kind == dryRun {
		t.checkProbe(s)
		return
	}
	s = t.classify(s)
	app := t.app(s.app)
	if s.by == bySyncdag && (!t.adoptedAt.IsZero() || !t.script.hasAppGraph()) {
		t.checkOperation(s)
		if s.isFull() {
			t.edges += len(slices.Compact(slices.Sorted(slices.Values(t.present.before(s.app)))))
		}
	}
	mayBeUnseen := !app.syncEnded.Before(t.recent()[0].at.Add(-blindSpot)) || t.now.Before(t.awayUntil.Add(blindSpot))
	app.outcomeUnknown = app.outcomeUnknown || mayBeUnseen && s.by != bySyncdag
	app.syncedByOthers, app.failureHidden = s.by != bySyncdag, app.syncFailed
	app.syncIsHidden = !s.isFull()
	t.notePartialByHand(app, s)
	if !s.kind.touchesWorkload() {
		return
	}
	t.endWaitsOf(s.app)
	t.noteChange(app, s)
	app.syncing, app.ours = true, s.by == bySyncdag && s.isFull()
	app.calledOff, app.predatesGraph, app.awaitsRepeat = false, false, false
	app.furthestPush = max(app.furthestPush, t.git.lastPushOf(app.Repository, s.commit))
	if s.isFull() {
		t.fullSyncBegan(app, s)
	} else if s.by == bySyncdag {
		app.heals++
	}
	t.grantRequest()
}

func (t *truth) notePartialByHand(app *appTruth, s syncStart) {
	hidesOne := !app.partialByHandAt.IsZero() && !t.hasNoticed(app.partialByHandAt) && s.by != bySyncdag
	app.partialIsHidden = (app.partialIsHidden || hidesOne) && !s.isFull()
	app.partialByHandAt, app.hadPartialSync = time.Time{}, app.hadPartialSync && !s.isFull()
	if s.by == byPerson && s.kind == partial {
		app.partialByHandAt, app.hadPartialSync = *t.now, true
	}
}

func (t *truth) fullSyncBegan(app *appTruth, s syncStart) {
	switch s.by {
	case bySyncdag:
		t.ownSyncBegan(app, s)
	case byAutoSync:
		app.pinned = false
	case byPerson:
		t.syncByHandBegan(app, s)
	}
	if !s.undoes && s.found {
		app.undoneFor = nil
	}
	if s.kind == release {
		app.releases++
		app.resync = owedResync{}
	} else {
		t.excuseResyncs(s.app, perhapsRolledBack)
	}
	app.lastFull, app.mayBeBlamed = &s, false
	if s.found {
		app.syncBegan, app.neededSinceSync = *t.now, t.recentNeeds(s.app)
	}
}

func (t *truth) ownSyncBegan(app *appTruth, s syncStart) {
	app.inOrder = s.kind == release && !s.wish.forced
	app.leadsResyncs = s.kind == release && t.script.hasAppGraph() && (s.content != app.content || app.resync.after != "")
	app.syncWasAsked, app.skippedHooks = s.wish.asked, s.skipsHooks
	if app.recordLost {
		app.stoppedCommit = 0
	}
	if changesNothing := s.revision == "missing"; t.hasNoticed(app.refusal.at) && t.script.hasAppGraph() && !changesNothing {
		app.refusal = refusal{}
	}
	app.wish.rollBackTo = slices.DeleteFunc(slices.Clone(app.wish.rollBackTo), func(revision string) bool { return revision == s.revision })
	app.recordLost, app.pinnedByHand, app.leftByHand, app.resumedMeanwhile = false, false, 0, false
	app.mayBePinned = s.kind == rollback
	if s.kind == release || s.isInDoubt {
		app.passedCarriedGates()
	}
	if s.kind == release {
		app.pinned, app.mayHaveKept = false, false
		app.undoCauses, app.heals = nil, 0
	}
	// A request may be for both Applications of a workload.
	if s.kind == release && !t.hasOrphan(app) {
		app.wish = wish{}
	}
	if s.undoes && !app.wasUndone() {
		app.bad, app.badCommit = app.content, app.commit
	}
	if s.undoes && app.undoCauses != nil {
		app.undoneFor, app.undoCauses = app.undoCauses, nil
	}
}

func (t *truth) syncByHandBegan(app *appTruth, s syncStart) {
	mayShowAsHead := slices.ContainsFunc(t.recent(), func(m moment) bool { return m.app(s.app).head == s.commit })
	wentBack := !mayShowAsHead && s.commit < app.commit && s.content.version != app.version
	app.handCommit, app.leftByHand, app.unwatched = s.commit, 0, t.now.Before(t.awayUntil)
	if wentBack && !t.synced[pass{s.app, s.commit}] {
		app.leftByHand = app.commit
	}
	app.pinnedByHand = wentBack || app.pinnedByHand && s.commit != app.head
	app.pinned, app.mayBePinned, app.mayHaveKept = false, true, true
}

// terminated follows syncdag's request to end an operation.
func (t *truth) terminated(name string, wasRefusedByCluster bool) {
	app := t.app(name)
	app.calledOff = t.fleet.outages[app.Cluster] != nil || wasRefusedByCluster
}

// outcome is how an operation has ended.
type outcome int

const (
	succeeded outcome = iota
	failed
	// unreachable and unrendered ones have applied nothing.
	unreachable
	unrendered
)

func (t *truth) operationEnded(name string, outcome outcome, wasFull bool) {
	app := t.app(name)
	app.syncing, app.ours = false, false
	if wasFull {
		t.fullSyncEnded(app, outcome)
	}
	t.notePassed()
	t.grantRequest()
}

func (t *truth) fullSyncEnded(app *appTruth, outcome outcome) {
	s := app.lastFull
	if s.kind == rollback {
		mayHaveApplied := outcome == succeeded || outcome == failed
		app.pinned = app.pinned || mayHaveApplied && !app.resumedMeanwhile
		app.awaitsRepeat = s.undoes && !s.isInDoubt && !s.isToNamedRevision() && outcome == unreachable && !app.resumedMeanwhile && !app.refusal.stands() && !app.recordLost
	}
	if wasRefused := s.kind == rollback && outcome == unrendered; wasRefused {
		return
	}
	app.syncEnded, app.syncFailed = *t.now, outcome != succeeded
	app.outcomeUnknown = app.syncFailed || s.kind == rollback && app.outcomeUnknown
	app.metOutage, app.failureHidden = t.fleet.outages[app.Cluster] != nil || app.calledOff, false
	if outcome != succeeded {
		app.changedBy = max(app.changedBy, t.git.lastPushOf(app.Repository, s.commit))
		return
	}
	app.commit, t.synced[pass{app.Name, s.commit}] = s.commit, true
	t.syncs[app.Name]++
	if s.isToNamedRevision() {
		app.foundWith = with(app.foundWith, s.content)
	}
	if s.by == bySyncdag && app.leadsResyncs {
		t.oweResyncs(app.Name)
	}
}

func (t *truth) workloadChanged(name string, changed workload) {
	t.notePassed()
	app := t.app(name)
	if app.content != changed.content {
		app.healthySince = time.Time{}
		app.owed = t.lastingGates(name)
	}
	app.workload = changed
	if changed.isHealthy() && app.healthySince.IsZero() {
		app.healthySince = *t.now
	}
	if app.recordLost {
		t.noteFound(app)
	}
	t.notePassed()
}

// statusWentStale follows a change that Argo CD has failed to write. The scripts' grace is shorter than the wait for a refresh.
func (t *truth) statusWentStale(name string) {
	t.app(name).mayBeBlamed = true
	t.remember()
}

// lostExtra follows another app's sync. An owner that still wants it now differs, which fails a release that is being checked.
func (t *truth) lostExtra(owner, extra string) {
	app := t.app(owner)
	app.mayBeBlamed = app.mayBeBlamed || (*t.git)[app.commit].extras[extra] == owner
	t.remember()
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
