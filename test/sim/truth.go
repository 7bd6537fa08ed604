package sim

import (
	"slices"
	"time"
)

// truth keeps what has really been declared and deployed. It reads neither syncdag's status nor its marks on an operation.
type truth struct {
	script  Script
	now     *time.Time
	git     *history
	present moment
	// past holds the moments that syncdag may still take for the present.
	past []moment
	attention
	// adoptedAt is since when syncdag answers for the apps.
	adoptedAt time.Time
	pushedAt  map[int]time.Time
	// request is the one that a person is waiting for an answer to, or nil.
	request *request
	// approved counts how often a gate of each kind has let something through to an app.
	approved map[approval]int
	// approvedInWorkflow counts those of the present generated workflow. They approve the run, which may plan a new app only later.
	approvedInWorkflow map[string]int
	// passed holds the commits with whose content an app has been healthy and past its gate.
	passed passes
	// seemedToPass holds those that it would have passed but for a failure, of which neither Argo CD nor a record told any more.
	seemedToPass passes
	// synced holds the commits of each app's successful full syncs.
	synced passes
	// movedExtras holds those that have gone from one app to another, and whether Argo CD had shown that to syncdag.
	movedExtras map[string]bool
	// orderedSince is since when a pair of apps has been in that order. formerEdges are the depends-on edges that have been removed.
	orderedSince map[edge]time.Time
	formerEdges  map[edge]formerEdge
	// holdsWindow and holdsStatus are open while that part of the hold may be missing.
	holdsWindow, holdsStatus gap
	fleet                    fleetTruth
	waits                    map[waitKey]*wait
	bars                     []bar
	graphEditedAt            time.Time
	// severalStoppedAt is when `argo stop` last took more than one Workflow. syncdag may see those stops one by one.
	severalStoppedAt time.Time
	// disturbances counts what people and faults have done since all had settled.
	disturbances int

	edges     int
	syncs     map[string]int
	tally     Tally
	violation Violation
}

type approval struct {
	app, kind, revision string
	spec                int
}

// anySpec is that of an approval whose gate showed none.
const anySpec = -1

type pass struct {
	app    string
	commit int
}

type passes map[pass]bool

func (p passes) hasAny(app string, first, last int) bool {
	for commit := first; commit <= last; commit++ {
		if p[pass{app, commit}] {
			return true
		}
	}
	return false
}

// moment is the truth at one time. Moments share their lists, so none is changed in place.
type moment struct {
	at                  time.Time
	apps                []appTruth
	suspended, isCyclic bool
	parallelism         int
}

type appTruth struct {
	App
	workload
	syncTruth
	rollbackTruth
	moveTruth
	exists                        bool
	excluded, suspended, closed   bool
	keepsLeftovers, neverResynced bool
	// suite is a parameter of its smoke tests.
	suite int
	// head is the newest commit of its branch.
	head int
	// needs are its dependencies, and neededSinceSync all that it has had since its last full sync began.
	needs, neededSinceSync []string
	resync                 owedResync

	// mayBeBlamed means that its release may count as failed, though its sync and its health do not say so.
	mayBeBlamed bool
	// healthySince and owed, the gates that it has yet to pass, are about the content that it has now.
	healthySince  time.Time
	impairedSince time.Time
	// syncIsHidden means that a lesser operation has replaced its last full sync in Argo CD's status.
	syncIsHidden bool
	owed         Gates
	// gateEditCovers is the last push that it may have passed with other gates after it than it has had since gateEditedAt.
	gateEditCovers int
	gateEditedAt   time.Time

	wish    wish
	refusal refusal
	paused  pause
	// stoppedCommit is the one that it was to get when it was stopped, until there is a new reason.
	stoppedCommit int
	// escapedStop means that it got a new Workflow just after several were stopped.
	escapedStop bool

	// recordLost means that syncdag may have forgotten what it knew of the app, and has not synced it since.
	recordLost bool
	// mayHaveKept means that a prune may have been put off until its next release.
	mayHaveKept bool
	// predatesGraph means that someone else synced it, and that the AppGraph has since been made anew. That takes it as it finds it.
	predatesGraph bool
	outsideHold   gap
}

func newTruth(script Script, now *time.Time, git *history) *truth {
	t := &truth{
		script: script, now: now, git: git, pushedAt: map[int]time.Time{},
		approved: map[approval]int{}, approvedInWorkflow: map[string]int{},
		passed: passes{}, seemedToPass: passes{}, synced: passes{}, movedExtras: map[string]bool{},
		orderedSince: map[edge]time.Time{}, formerEdges: map[edge]formerEdge{},
		disturbances: 2, fleet: newFleetTruth(), waits: map[waitKey]*wait{}, syncs: map[string]int{}, tally: newTally(),
	}
	for _, app := range script.Apps {
		t.present.apps = append(t.present.apps, appTruth{App: app, syncTruth: syncTruth{lastFull: &syncStart{}}})
	}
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

// with returns a list that has an item, and leaves the given one as it is.
func with[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// remember must follow every change of the present.
func (t *truth) remember() {
	t.noteUndoCauses()
	t.closeGaps()
	t.liftBars()
	copied := t.present
	copied.at, copied.apps = *t.now, slices.Clone(copied.apps)
	t.past = append(t.recent(), copied)
}

// adopted begins the time for which syncdag answers.
func (t *truth) adopted() {
	t.adoptedAt = *t.now
	clear(t.syncs)
	for i := range t.present.apps {
		t.noteFound(&t.present.apps[i])
		t.present.apps[i].gatedSince = *t.now
	}
	t.reordered()
}

// noteImpairment keeps since when an app that can be probed has had drift, or no cluster. Argo CD's status may show neither.
func (t *truth) noteImpairment(app *appTruth) {
	isImpaired := !app.Auto && (app.drifted || t.fleet.outages[app.Cluster] != nil)
	if !isImpaired {
		app.impairedSince = time.Time{}
	} else if app.impairedSince.IsZero() {
		app.impairedSince = *t.now
	}
}

func (t *truth) hasSoaked(app *appTruth) bool {
	end := app.healthySince.Add(soakFor)
	wasImpairedInTime := !app.impairedSince.IsZero() && app.impairedSince.Add(blindSpot).Before(end)
	return !app.healthySince.IsZero() && !t.now.Before(end) && !wasImpairedInTime
}

// notePassed also remembers the moment.
func (t *truth) notePassed() {
	for i := range t.present.apps {
		app := &t.present.apps[i]
		t.noteImpairment(app)
		if app.owed.has("soak") && t.hasSoaked(app) {
			app.owed = app.owed.without("soak")
		}
		switch {
		case app.isDegraded() && app.predatesGraph:
			t.addCommitsOf(app, t.seemedToPass)
		case app.healthySince.IsZero() || app.owesGate() && !app.excluded:
		case !app.syncFailed:
			t.addCommitsOf(app, t.passed)
			app.passedWith = with(app.passedWith, app.content)
			if app.carries && app.syncedSinceLoss && !app.syncing {
				t.shedGates(app)
			}
		case app.failureHidden && app.recordLost:
			t.addCommitsOf(app, t.seemedToPass)
		}
	}
	t.remember()
}

// addCommitsOf adds those that have the app's present manifests, and its spec or one that a later commit has replaced with that.
func (t *truth) addCommitsOf(app *appTruth, passes passes) {
	for commit := app.version; commit <= t.git.last(); commit++ {
		then := t.git.at(commit, app.Name)
		hasLaterSpec := then.version == app.version && app.spec < then.spec && t.git.isFrom(commit, app.Name, app.content)
		if then == app.content || hasLaterSpec {
			passes[pass{app.Name, commit}] = true
		}
	}
}

func (a *appTruth) owesGate() bool { return a.owed != "" }
