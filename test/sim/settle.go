package sim

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// convergeWithin bounds a release of all apps with gates on a slow engine, after a step has run into its deadline.
const convergeWithin = 30 * time.Minute

// settle ends all faults, and waits for everything to be released. Nobody refreshes an app. People only answer
// gates, and take back what they have done themselves: a stop, a rejection or a rollback.
func (w *world) settle() {
	w.mend()
	for end := w.now.Add(convergeWithin); !w.failed() && w.unsettled() != ""; w.pass(lookEvery) {
		if w.now.After(end) {
			break
		}
		w.answerGates("", true)
		if w.script.hasAppGraph() {
			w.mendOrder()
			w.dismiss()
			w.takeBack()
			w.deleteKeptApplications()
		} else {
			w.endSyncsCalledDone()
			w.release()
		}
	}
	w.truth.checkLeftovers(w.droppedExtras())
	w.truth.enter(convergenceRule, brokenIf(w.unsettled() != "", "%s", w.unsettled()))
	w.truth.checkResyncs()
	w.noteStandings()
	w.truth.settled()
}

// unsettled says what is left to do, or returns "".
func (w *world) unsettled() string {
	if left := w.truth.unreleased() + w.strayExtra(); left != "" {
		return left
	}
	if strays := w.strayApplications(); strays != nil {
		return "the Application " + strays[0].application + " is left over"
	}
	if names := w.unfinished(); len(names) > 0 {
		return names[0] + " is unfinished"
	}
	graph := w.graphs.live[graphName]
	hasApps := len(w.apps.live) > 0
	if graph != nil && hasApps && (graph.Status.ObservedGeneration != graph.Generation || !meta.IsStatusConditionTrue(graph.Status.Conditions, v1alpha1.ConditionReady)) {
		return "the AppGraph is not Ready"
	}
	if len(w.approvals.live) > 0 || w.request != nil {
		return "a person has had no answer"
	}
	return ""
}

// mend takes away all that rightly keeps an app from being released.
func (w *world) mend() {
	if w.controller != nil {
		w.controller.writesLeft = -1
	}
	var flawed []string
	present := &w.truth.present
	for i := range present.apps {
		app := &present.apps[i]
		app.excluded, app.suspended, app.closed = false, false, false
		if w.git.at(w.git.last(), app.Name).flaw != "" {
			flawed = append(flawed, app.Name)
		}
		if app.Parent == "" && !app.exists && !app.dropped {
			w.createApp(app.App, 0)
		}
	}
	present.suspended = false
	w.mendFleet()
	w.useNewNames()
	w.mendOrder()
	w.truth.reordered()
	w.declareGraph()
	w.declareWindows()
	w.pause(false)
	if flawed != nil {
		w.commit(flawed, "")
	}
}

// mendOrder ends a cycle, and each wait for a child that git has dropped before it was made.
func (w *world) mendOrder() {
	hasCycle := w.truth.present.hasCycle()
	willNeverExist := func(name string) bool {
		return !strings.HasPrefix(name, "set:") && w.truth.app(name).droppedInGit && !w.truth.app(name).exists && !w.placed[name].dropped
	}
	for _, app := range w.truth.present.apps {
		if hasCycle || slices.ContainsFunc(app.After, willNeverExist) {
			w.redeclare(app.Name, func(app *App) { app.After = nil })
		}
	}
}

// takeBack does what the status says, for an app that a person has stopped, rejected or rolled back, and for a failed sync that is not syncdag's to repeat.
func (w *world) takeBack() {
	var failed []string
	for _, record := range w.records() {
		switch name := nameOf(record.Name); {
		case record.State == v1alpha1.StateSuspended && record.RolledBack:
			w.ask(v1alpha1.Request{Apps: []string{record.Name}, Resume: true})
		case v1alpha1.IsRing(record.Name):
			if record.State == v1alpha1.StateFailed && !w.refusedAt[name].IsZero() {
				failed = append(failed, record.Name)
			}
		case record.State == v1alpha1.StateFailed && w.truth.app(name).Auto && strings.Contains(record.Message, "`argocd app sync "+record.Name+"`"):
			w.syncByHand(name, 0, argoapi.SyncOperation{})
		case record.State == v1alpha1.StateFailed && (record.Failure.Final || w.wasTerminated(name)) && w.truth.app(name).refusal.stands(),
			record.State == v1alpha1.StateFailed && record.Failure.Rejected && !w.refusedAt[name].IsZero(),
			record.State == v1alpha1.StateFailed && (record.Failure.Stopped || record.Failure.Rejected) && w.truth.app(name).moved,
			record.State == v1alpha1.StateFailed && w.wasTerminated(name) && w.truth.app(name).mayBeRolledBack():
			failed = append(failed, record.Name)
		case record.State == v1alpha1.StateFailed && w.truth.app(name).recordLost && w.truth.app(name).metOutage:
			w.truth.waive(convergenceRule, forgottenOutage)
			failed = append(failed, record.Name)
		}
	}
	// They are asked for together, as one may wait for another.
	if failed != nil {
		w.ask(v1alpha1.Request{Apps: failed})
	}
}

func (w *world) forgetRefusal(record v1alpha1.AppStatus) {
	name := nameOf(record.Name)
	if record.State == v1alpha1.StateReleased && w.truth.hasNoticed(w.refusedAt[name]) {
		delete(w.refusedAt, name)
	}
}

var skipCommand = regexp.MustCompile("`syncdag skip [^`]*--app ([^` ]+)")

// dismiss runs the command that Stalled or a refusal names, for what has left and bars others.
func (w *world) dismiss() {
	status := w.graphs.live[graphName].Status
	stalled := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionStalled)
	if stalled == nil || w.request != nil {
		return
	}
	refusal := ptr.Deref(status.Answer, v1alpha1.Answer{}).Refused
	if named := skipCommand.FindStringSubmatch(stalled.Message + "\n" + refusal); named != nil && slices.Contains(status.Barring, named[1]) {
		w.truth.dismissed(nameOf(named[1]))
		w.ask(v1alpha1.Request{Dismiss: named[1:]})
	}
}

// deleteKeptApplications is left to people, where a parent need not prune.
func (w *world) deleteKeptApplications() {
	for _, a := range w.strayApplications() {
		// With no parent it can be in a cycle, which the status names.
		isInvalid := func(record v1alpha1.AppStatus) bool {
			return record.Name == id(a.application) && record.State == v1alpha1.StateInvalid
		}
		hasMovedOn := w.placed[a.name] != a.placement || w.truth.isOrphan(a.name) && slices.ContainsFunc(w.records(), isInvalid)
		if hasMovedOn && !w.truth.mustPrune(a.declared().Parent) {
			w.deleteApplication(a)
		}
	}
}

// wasTerminated is all that tells of a stop once the record is lost.
func (w *world) wasTerminated(name string) bool {
	app := w.liveApp(name)
	return app != nil && w.truth.app(name).recordLost && app.LastOperation().Terminated()
}
