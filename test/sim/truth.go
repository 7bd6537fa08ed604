package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// truth keeps what has really been declared and deployed. Like the checker, it uses only types of the product's, and none of its logic.
type truth struct {
	now     *time.Time
	git     *history
	present moment
	// past holds the moments that syncdag may still take for the present.
	past []moment
	// deafSince and deafUntil enclose the last time in which watches delivered nothing.
	deafSince, deafUntil time.Time
	// granted holds the request that each run was started for, and approved "run app" for each approval.
	granted  map[string]v1alpha1.Request
	approved map[string]bool
	// unspent holds the approvals of a commit that no sync has used.
	unspent map[approval]bool
	// gates holds, by node, the app of each gate as it was when the gate began.
	gates map[string]appTruth
	// quietSince is when anything last happened for which a release may wait.
	quietSince      time.Time
	refusedByPerson bool
	edges           int
	syncs           map[string]int
	violation       Violation
}

type approval struct {
	app    string
	commit int
}

// moment is the truth at one time.
type moment struct {
	at        time.Time
	apps      []appTruth
	suspended bool
	// halted are the Workflows that are stopped or suspended.
	halted map[string]bool
}

type appTruth struct {
	App
	workload
	// created means that its Application exists.
	created                     bool
	excluded, suspended, closed bool
	syncing, lastSyncFailed     bool
	// lastSyncHidden means that a partial or a refused operation has taken the place of its last full sync.
	lastSyncHidden bool
	syncFailedOnce bool
	// commit is that of its last successful sync, which began at syncBegan. A full sync last ended at syncEnded.
	commit               int
	syncBegan, syncEnded time.Time
	// wasHealthy and owesGate are about the content that it has now.
	wasHealthy, owesGate bool
	// pinned is set by a rollback of ours and pinnedByHand by a person's, until it is resumed. syncedBack stays set by anything like either.
	pinned, pinnedByHand, syncedBack bool
	rollbackRefused                  bool
	syncedByHand, syncWasApproved    bool
	// recordLost means that syncdag may have forgotten what it knew of the app.
	recordLost bool
	// recorded means that the status has had a record of it since.
	recorded bool
	// stoppedIn is the run that was stopped before it had synced the app, for as long as people have done nothing since.
	stoppedIn string
}

func newTruth(apps []App, now *time.Time, git *history) *truth {
	t := &truth{now: now, git: git, granted: map[string]v1alpha1.Request{}, approved: map[string]bool{}, unspent: map[approval]bool{}, gates: map[string]appTruth{}, quietSince: *now}
	for _, app := range apps {
		t.present.apps = append(t.present.apps, appTruth{App: app})
	}
	t.present.halted, t.syncs = map[string]bool{}, map[string]int{}
	t.remember()
	return t
}

func (m moment) app(name string) *appTruth {
	return &m.apps[slices.IndexFunc(m.apps, func(app appTruth) bool { return app.Name == name })]
}

func (t *truth) app(name string) *appTruth { return t.present.app(name) }

// blindSpot is how old syncdag's view may rightly be when it acts: Argo CD's lag, its own cache's, and a ticket's way back.
const blindSpot = 5 * time.Second

// remember must follow every change of the present.
func (t *truth) remember() {
	copied := t.present
	copied.at, copied.apps, copied.halted = *t.now, slices.Clone(copied.apps), maps.Clone(copied.halted)
	t.past = append(t.past, copied)
}

// recent returns the moments within the blind spot.
func (t *truth) recent() []moment {
	horizon := t.now.Add(-blindSpot)
	if horizon.Before(t.deafUntil) {
		horizon = t.deafSince.Add(-blindSpot)
	}
	first := len(t.past) - 1
	for first > 0 && t.past[first].at.After(horizon) {
		first--
	}
	return t.past[first:]
}

func (t *truth) disturbed() { t.quietSince = latest(t.quietSince, *t.now) }

func (t *truth) reordered() {
	t.disturbed()
	t.remember()
}

func (t *truth) appCreated(name string) {
	t.app(name).created = true
	t.reordered()
}

func (t *truth) deafened(until time.Time) {
	if t.now.After(t.deafUntil.Add(blindSpot)) {
		t.deafSince = *t.now
	}
	t.deafUntil, t.quietSince = until, until
}

func (t *truth) statusLost() {
	for i := range t.present.apps {
		t.present.apps[i].loseRecord()
	}
	t.disturbed()
}

func (a *appTruth) mayBeRolledBack() bool { return a.syncedBack || a.rollbackRefused && a.recordLost }

func (a *appTruth) loseRecord() { a.pinnedByHand, a.recordLost, a.recorded = false, true, false }

func (t *truth) answered(request v1alpha1.Request, run string) { t.granted[run] = request }

func (t *truth) resumed(ids []string) {
	for _, id := range ids {
		app := t.app(strings.TrimPrefix(id, namespace+"/"))
		app.pinned, app.pinnedByHand = false, false
	}
}

func (t *truth) stopped(run string) {
	t.present.halted[run], t.refusedByPerson = true, true
	t.disturbed()
}

// peopleActed gives every app that a stop has left alone a possible reason to be released.
func (t *truth) peopleActed() {
	for i := range t.present.apps {
		t.present.apps[i].stoppedIn = ""
	}
}

func (t *truth) paused(run string, suspended bool) { t.present.halted[run] = suspended }

func (t *truth) gateBegan(node, name string) {
	t.gates[node] = *t.app(name)
	t.disturbed()
}

// gateAnswered counts a gate after an app only for content that was healthy when it began.
func (t *truth) gateAnswered(node, run string, passed bool) {
	judged := t.gates[node]
	app := t.app(judged.Name)
	t.approved[run+" "+app.Name] = t.approved[run+" "+app.Name] || passed
	if passed && judged.content == app.content && judged.wasHealthy {
		app.owesGate = false
	}
	t.refusedByPerson = t.refusedByPerson || !passed
	t.reordered()
}

func (t *truth) commitApproved(name, revision string) {
	commit, _ := t.git.resolve(revision)
	t.unspent[approval{name, commit}] = true
}

func (t *truth) smokeTest(node string) (passed bool) {
	passed = t.app(t.gates[node].Name).flaw != "smoke"
	refused := t.refusedByPerson
	t.gateAnswered(node, "", passed)
	t.refusedByPerson = refused
	return passed
}

func (t *truth) syncBegan(name, run string, operation *argoapi.Operation, extras []argoapi.Resource, shown argoapi.SyncStatus) {
	t.checkSync(name, run, operation, extras, shown)
	app := t.app(name)
	if commit, found := t.git.resolve(operation.Sync.Revision); found && len(operation.Sync.Resources) == 0 {
		delete(t.unspent, approval{name, commit})
		app.syncBegan, app.syncedByHand, app.syncWasApproved = *t.now, false, app.Before != ""
	}
	app.syncing = true
	t.reordered()
}

func (t *truth) handSyncBegan(name string, commit, compared int) {
	app, git := t.app(name), *t.git
	differsFrom := func(other int) bool { return git[commit][name].version != git[other][name].version }
	app.syncing, app.syncBegan, app.syncedByHand, app.syncedBack, app.pinned = true, *t.now, true, true, false
	app.pinnedByHand = commit < compared && differsFrom(compared) && differsFrom(git.head()) && !app.excluded && app.recorded && app.commit > 0
	t.reordered()
}

func (t *truth) syncEnded(name string, state *argoapi.OperationState, commit int) {
	app := t.app(name)
	rollback := slices.ContainsFunc(state.Operation.Info, func(info argoapi.Info) bool { return info.Value == "rollback" })
	if isPrune(&state.Operation) {
		return
	}
	app.syncing, app.syncFailedOnce = false, app.syncFailedOnce || state.Phase != "Succeeded"
	switch succeeded := state.Phase == "Succeeded"; {
	case state.Phase == "Error":
		app.rollbackRefused, app.lastSyncHidden = true, true
	case len(state.Operation.Sync.Resources) > 0:
		app.lastSyncFailed, app.lastSyncHidden = app.lastSyncFailed || !succeeded, true
	default:
		app.lastSyncFailed, app.syncEnded, app.lastSyncHidden = !succeeded, *t.now, false
		if app.pinned, app.syncedBack = app.pinned || rollback, app.syncedBack || rollback; succeeded {
			app.commit, t.syncs[name] = commit, t.syncs[name]+1
		}
	}
	t.reordered()
}

func (t *truth) workloadChanged(name string, changed workload) {
	app := t.app(name)
	if app.content != changed.content {
		app.wasHealthy, app.owesGate = false, app.Gate != ""
	}
	app.workload, app.wasHealthy = changed, app.wasHealthy || changed.health == argoapi.Healthy
	t.reordered()
}
