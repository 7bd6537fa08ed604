package sim

import (
	"maps"
	"slices"
	"strconv"
	"time"
)

// What people have done: pushes, edits, requests, stops and answers.

// pushed also stretches what syncdag has yet to notice over the push, as it may see them in either order.
func (t *truth) pushed() {
	last := t.git.last()
	t.pushedAt[last] = *t.now
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.stoppedCommit, app.droppedInGit = 0, (*t.git)[last].placements[app.Name].dropped
		app.head, _ = t.git.resolve(app.Repository, "")
		// A force-push can make the commit that a person went back to the newest.
		if app.head == app.handCommit {
			app.pinnedByHand = false
		}
		if app.refusal.stands() && !t.hasNoticed(app.refusal.at) {
			app.refusal.head = app.head
		}
		if app.gateEditCovers > 0 && !t.hasNoticed(app.gateEditedAt) {
			app.gateEditCovers = last
		}
	}
	for cluster, was := range t.fleet.skips {
		if t.fleet.skipped[cluster] || !t.hasNoticed(was.endedAt) {
			t.fleet.skips[cluster] = skip{was.endedAt, last}
		}
	}
	if !maps.Equal((*t.git)[last].placements, (*t.git)[last-1].placements) {
		t.reordered()
	}
	t.notePassed()
}

func (t *truth) appCreated(name, application string) {
	app := t.app(name)
	app.application, app.madeAt = application, *t.now
	t.noteNewcomer(app)
	if isRenamed := app.exists; isRenamed {
		return
	}
	t.joinsRing(app)
	app.gatedSince = *t.now
	app.exists = true
	if !t.adoptedAt.IsZero() {
		app.outsideHold = t.openGap()
	}
	t.reordered()
}

func (t *truth) appDeleted(name string) {
	app := t.app(name)
	t.mayBar(app)
	app.exists, app.syncing, app.ours, app.pinned, app.syncFailed = false, false, false, false, false
	t.loseRecord(app)
	t.reordered()
}

func (t *truth) exclude(app *appTruth) {
	app.excluded, app.outsideHold = true, t.openGap()
	t.loseRecord(app)
}

func (t *truth) setGatesAfter(app *appTruth, gates Gates) {
	app.Gate, app.owed = gates, ""
	app.gateEditCovers, app.gateEditedAt = t.git.last(), *t.now
}

func (t *truth) setSkipped(cluster string, skipped bool) {
	if skipped || t.fleet.skipped[cluster] {
		t.fleet.skips[cluster] = skip{*t.now, t.git.last()}
	}
	delete(t.fleet.skipped, cluster)
	if skipped {
		t.fleet.skipped[cluster] = true
	}
}

// request is what a person asks of the AppGraph. With neither apps nor rings it is for all.
type request struct {
	id          string
	apps, rings []string
	// One that neither resumes nor undoes asks for a run, with the wish.
	resumes, undoes bool
	wish            wish
	// wishedBefore are the revisions that its one app was to be rolled back to already.
	wishedBefore []string
}

func (r *request) covers(app *appTruth) bool {
	return r.apps == nil && r.rings == nil || slices.Contains(r.apps, app.Name) || r.undoes && slices.Contains(r.rings, app.Ring)
}

// wish is what people have asked for one app, and it has yet to get. A later request may be refused, so it takes nothing away.
type wish struct {
	asked, forced bool
	// covers is the last push that those can be about.
	covers     int
	rollBackTo []string
}

// at leaves out what was asked before a commit was made.
func (w wish) at(commit int) wish {
	if commit > w.covers {
		return wish{rollBackTo: w.rollBackTo}
	}
	return w
}

func (w wish) and(other wish) wish {
	w.asked, w.forced = w.asked || other.asked, w.forced || other.forced
	for _, revision := range other.rollBackTo {
		w.rollBackTo = with(w.rollBackTo, revision)
	}
	return w
}

func (t *truth) askedFor() (apps []*appTruth) {
	for i := range t.present.apps {
		if app := &t.present.apps[i]; t.request != nil && t.request.covers(app) {
			apps = append(apps, app)
		}
	}
	return apps
}

func (t *truth) asked(request request) {
	t.request = &request
	if request.wish.rollBackTo != nil {
		request.wishedBefore = t.app(request.apps[0]).wish.rollBackTo
	}
	t.grantRequest()
}

// grantRequest is repeated for as long as the request waits, as it may take effect at any time until its answer.
func (t *truth) grantRequest() {
	for _, app := range t.askedFor() {
		switch {
		case t.request.resumes:
			app.pinned, app.pinnedByHand, app.awaitsRepeat = false, false, false
			app.resumedMeanwhile = app.syncing && app.lastFull.undoes
			if app.mayBeRolledBack() {
				app.stoppedCommit = 0
			}
		case !t.request.undoes:
			app.wish, app.stoppedCommit = app.wish.and(t.request.wish), 0
			app.wish.covers = t.git.last()
		}
	}
	t.remember()
}

// answered is told only that the person's command has returned, and whether with a refusal.
func (t *truth) answered(isRefused bool) {
	t.grantRequest()
	for _, app := range t.askedFor() {
		if isRefused && t.request.wish.rollBackTo != nil {
			isWithdrawn := func(revision string) bool { return !slices.Contains(t.request.wishedBefore, revision) }
			app.wish.rollBackTo = slices.DeleteFunc(slices.Clone(app.wish.rollBackTo), isWithdrawn)
		}
		hadNoRecord := func(m moment) bool { return m.app(app.Name).excluded || !m.app(app.Name).exists }
		if t.request.resumes && !isRefused && !slices.ContainsFunc(t.recent(), hadNoRecord) {
			app.undoCauses = nil
			// A sync that is yet to be taken for a rollback is not resumed.
			app.mayBePinned = app.mayBePinned && (app.syncing || !t.hasNoticed(app.syncEnded.Add(blindSpot)))
		}
	}
	t.request = nil
	t.remember()
}

// refusal is a stop or a rejection, until syncdag next syncs the app.
type refusal struct {
	at     time.Time
	isStop bool
	// head is the newest commit that it may be about.
	head int
	// mayBeVoid means that its app was moved at the same moment.
	mayBeVoid bool
}

func (r refusal) stands() bool { return !r.at.IsZero() }

// holdsAt reports that no commit has come since, which the app would try by itself.
func (r refusal) holdsAt(head int) bool { return r.stands() && r.head == head }

// shownStep is what a person sees of an app, in what they stop or suspend.
type shownStep struct {
	app, revision     string
	isDone, rollsBack bool
}

// stopped takes the steps that were stopped, of which the unfinished ones are not to be released.
func (t *truth) stopped(steps []shownStep) {
	for _, step := range steps {
		app := t.app(step.app)
		app.refusal, app.escapedStop = refusal{at: *t.now, isStop: true, head: app.head}, false
		if step.rollsBack {
			t.rollbacksStopped()
		}
		// The step of a deletion shows its parent's commit, which may be of another repository.
		commit, _ := strconv.Atoi(step.revision) // none is 0
		if pushes := t.git.pushesOf(app.Repository, commit); pushes != nil && !step.rollsBack && !step.isDone && !t.isThroughWith(app, commit) {
			app.stoppedCommit = max(app.stoppedCommit, pushes[0])
		}
	}
	t.remember()
}

// isThroughWith reports an app that has nothing left to do at a commit. Its Workflow may have yet to show that.
func (t *truth) isThroughWith(app *appTruth, commit int) bool {
	return app.commit == commit && !app.syncing && t.passed[pass{app.Name, commit}] && app.resync.after == "" && t.script.hasAppGraph()
}

// pause is an app's unfinished step in a suspended Workflow.
type pause struct {
	workflow, revision string
	hasOtherWorkflow   bool
}

func (t *truth) workflowSuspended(workflow string, steps []shownStep) {
	for _, step := range steps {
		if !step.isDone {
			t.app(step.app).paused = pause{workflow: workflow, revision: step.revision}
		}
	}
	t.remember()
}

// workflowFreed follows one that is resumed, stopped or deleted.
func (t *truth) workflowFreed(workflow string) {
	for i := range t.present.apps {
		if app := &t.present.apps[i]; app.paused.workflow == workflow {
			app.paused = pause{}
		}
	}
	t.remember()
}

func (t *truth) workflowSubmitted(steps []shownStep) {
	for _, step := range steps {
		app := t.app(step.app)
		app.paused.hasOtherWorkflow = true
		if isBetweenStops := !t.severalStoppedAt.IsZero() && t.now.Sub(t.severalStoppedAt) < longestCacheLag; isBetweenStops {
			app.escapedStop = true
		}
	}
}

// stepEndedByHand counts as a failure, whatever the person has called it.
func (t *truth) stepEndedByHand(name string) {
	t.app(name).mayBeBlamed = true
	t.remember()
}

// workflowGenerated follows a person who starts anew.
func (t *truth) workflowGenerated() {
	clear(t.approvedInWorkflow)
	for i := range t.present.apps {
		app := &t.present.apps[i]
		app.refusal, app.paused = refusal{}, pause{}
	}
	t.remember()
}

// gateAnswered counts a gate after an app only for content that it has, and has been healthy with.
func (t *truth) gateAnswered(name string, revisions []string, spec int, passed bool) {
	if t.script.hasRing(name) {
		t.ringAnswered(name, revisions, passed)
		return
	}
	app, revision := t.app(name), commitIn(revisions)
	if !passed {
		app.refusal, app.mayBeBlamed = refusal{at: *t.now, isStop: app.refusal.isStop, head: app.head}, true
		t.remember()
		return
	}
	t.approved[approval{name, "approve", revision, spec}]++
	if app.Before.has("approve") && revision == strconv.Itoa(app.stoppedCommit) {
		// To approve what was stopped is a new reason.
		app.stoppedCommit = 0
	}
	if !t.script.hasAppGraph() {
		t.approvedInWorkflow[name]++
	}
	commit, found := t.git.resolve(app.Repository, revision)
	if found && t.git.at(commit, name).version == app.version && !app.healthySince.IsZero() {
		app.owed = app.owed.without("approve")
	}
	t.notePassed()
}

func (t *truth) ringAnswered(name string, revisions []string, passed bool) {
	if !passed {
		t.ringGateFailed(name)
		return
	}
	t.fleet.approvedAt[name] = append(t.fleet.approvedAt[name], moment{apps: slices.Clone(t.present.apps)})
	for _, revision := range revisions {
		if commit, err := strconv.Atoi(revision); err == nil {
			t.fleet.approved[name] = append(t.fleet.approved[name], commit)
		}
	}
}

func (t *truth) ringGateFailed(name string) {
	t.fleet.gateFailedAt[name] = *t.now
	t.remember()
}

// runSmokeTest judges the app as it is when the test's pod runs.
func (t *truth) runSmokeTest(name, revision string, isBefore bool) (passed bool) {
	switch {
	case t.script.hasRing(name):
		return isBefore || t.runSmokeTestOfRing(name, revision)
	case isBefore:
		t.approved[approval{name, "smoke", revision, anySpec}]++
		return true
	}
	app := t.app(name)
	if app.flaw == "smoke" {
		app.mayBeBlamed = true
	} else if !app.healthySince.IsZero() {
		app.owed = app.owed.without("smoke")
	}
	t.notePassed()
	return app.flaw != "smoke"
}

// runSmokeTestOfRing overlooks a cluster that was passed over, and still has the flaw of an earlier release.
func (t *truth) runSmokeTestOfRing(name, revision string) (passed bool) {
	commit, err := strconv.Atoi(revision)
	namesACommit := err == nil
	hasTheFlaw := func(app appTruth) bool {
		return app.Ring == name && app.flaw == "smoke" && (!namesACommit || t.git.at(commit, app.Name).flaw == "smoke")
	}
	if slices.ContainsFunc(t.present.apps, hasTheFlaw) {
		t.ringGateFailed(name)
		return false
	}
	return true
}
