package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// verbs are what a script can do. One that does not apply at the moment does nothing.
var verbs map[string]func(w *world, args []string)

func init() {
	verbs = map[string]func(w *world, args []string){
		"wait":   func(w *world, args []string) { w.pass(duration(args[0])) },
		"rest":   func(w *world, _ []string) { w.pass(150 * time.Second); w.noteStandings() },
		"settle": func(w *world, _ []string) { w.settle() },
		"expect": (*world).expect,
		"expect-extras": func(w *world, args []string) {
			if len(w.liveExtras) != number(args[0]) {
				w.truth.fail("expectation", fmt.Sprintf("want %s extras, got %v", args[0], w.liveExtras))
			}
		},
		"expect-healed": func(w *world, args []string) {
			if w.deployments[args[0]].workload.drifted {
				w.truth.fail("expectation", args[0]+" has drifted")
			}
		},
		"await-sync": func(w *world, args []string) { w.awaitSync(args[0]) },

		"commit":    func(w *world, args []string) { w.commit(args, "") },
		"stream":    (*world).stream,
		"readme":    func(w *world, _ []string) { w.push(w.orAll(nil), func(commit) {}) },
		"break":     func(w *world, args []string) { w.commit(args[:1], args[1]) },
		"revert":    func(w *world, args []string) { w.revert(args[0]) },
		"revert-to": (*world).revertTo,
		"reset":     func(w *world, _ []string) { w.reset() },
		"respec":    func(w *world, args []string) { w.respec(args[0]) },
		"add":       (*world).addExtra,
		"move":      (*world).moveExtra,
		"drop":      (*world).moveExtra,
		"notice":    (*world).notice,
		"drift":     func(w *world, args []string) { w.drift(args[0]) },
		"delete":    func(w *world, args []string) { w.deleteOrCreate(args[0], false) },
		"create":    func(w *world, args []string) { w.deleteOrCreate(args[0], true) },

		"rename":      (*world).rename,
		"old-names":   func(w *world, _ []string) { w.keepsOldNames = true },
		"new-names":   func(w *world, _ []string) { w.useNewNames() },
		"remove":      (*world).remove,
		"rejoin":      (*world).rejoin,
		"relabel":     func(w *world, args []string) { w.relabel(args, true) },
		"regroup":     func(w *world, args []string) { w.relabel(args, false) },
		"unlabel":     func(w *world, args []string) { w.moveApp(args[0], func(p *placement) { p.unlabelled = true }) },
		"label":       func(w *world, args []string) { w.moveApp(args[0], func(p *placement) { p.unlabelled = false }) },
		"commit-gate": (*world).commitGates,
		"dismiss":     func(w *world, _ []string) { w.dismiss() },

		"depend": func(w *world, args []string) {
			w.redeclare(args[0], func(app *App) { app.After = append(slices.Clone(app.After), args[1]) })
		},
		"undepend": func(w *world, args []string) {
			w.redeclare(args[0], func(app *App) {
				app.After = slices.DeleteFunc(slices.Clone(app.After), func(s string) bool { return s == args[1] })
			})
		},
		"wave":   func(w *world, args []string) { w.redeclare(args[0], func(app *App) { app.Wave = number(args[1]) }) },
		"before": editingGates(func(_ *truth, app *appTruth, args []string) { app.Before = gatesNamed(args[1]) }),
		"gate":   editingGates(func(t *truth, app *appTruth, args []string) { t.setGatesAfter(app, gatesNamed(args[1])) }),
		"gates": editingGates(func(t *truth, app *appTruth, args []string) {
			app.Before = gatesNamed(args[1])
			t.setGatesAfter(app, gatesNamed(args[2]))
		}),
		"suite": editing(func(t *truth, app *appTruth, _ []string) { t.replaceSuite(app) }),
		"prune": editing(func(_ *truth, app *appTruth, args []string) {
			app.keepsLeftovers, app.mayHaveKept = args[1] == "false", true
		}),
		"resync":  editing(func(_ *truth, app *appTruth, args []string) { app.neverResynced = args[1] == "never" }),
		"exclude": editing(func(t *truth, app *appTruth, _ []string) { t.exclude(app) }),
		"include": editing(func(_ *truth, app *appTruth, _ []string) { app.excluded = false }),
		"parallelism": func(w *world, args []string) {
			w.truth.present.parallelism = number(args[0])
			w.declareGraph()
		},
		"close":           func(w *world, args []string) { w.setWindows(args, true) },
		"open":            func(w *world, args []string) { w.setWindows(args, false) },
		"rewrite-project": func(w *world, _ []string) { w.rewriteProject() },

		"run": func(w *world, args []string) { w.ask(v1alpha1.Request{Apps: w.ids(args)}) },
		"force": func(w *world, args []string) {
			w.ask(v1alpha1.Request{Apps: w.ids(args), IgnoreDependencies: true, Reason: "hotfix"})
		},
		"rollback":        (*world).rollBack,
		"retry":           (*world).retry,
		"stop":            (*world).stop,
		"ask-stop":        func(w *world, _ []string) { w.ask(v1alpha1.Request{Stop: true}) },
		"suspend":         func(w *world, args []string) { w.suspend(args, true) },
		"resume":          func(w *world, args []string) { w.suspend(args, false) },
		"approve":         func(w *world, args []string) { w.answerGates(append(args, "")[0], true) },
		"reject":          func(w *world, args []string) { w.answerGates(args[0], false) },
		"approve-earlier": (*world).approveEarlier,
		"approve-node":    func(w *world, args []string) { w.answerNodes(args[0], true) },
		"handsync":        func(w *world, args []string) { w.syncByHand(args[0], number(args[1]), argoapi.SyncOperation{}) },
		"dryrun":          func(w *world, args []string) { w.syncByHand(args[0], 0, argoapi.SyncOperation{DryRun: true}) },
		"partial": func(w *world, args []string) {
			w.syncByHand(args[0], 0, argoapi.SyncOperation{Resources: []argoapi.ResourceRef{{Group: "apps", Kind: "Deployment", Name: args[0]}}})
		},

		"lose":        func(w *world, args []string) { w.setOutage(args[0], &outage{}) },
		"forbid":      func(w *world, args []string) { w.setOutage(args[0], &outage{forbids: true}) },
		"applied":     func(w *world, args []string) { w.awaitApplied(args[0]) },
		"blind":       func(w *world, args []string) { w.setOutage(args[0], &outage{blind: true}) },
		"find":        func(w *world, args []string) { w.setOutage(args[0], nil) },
		"skip":        func(w *world, args []string) { w.skipCluster(args[0], true) },
		"unskip":      func(w *world, args []string) { w.skipCluster(args[0], false) },
		"break-all":   func(w *world, args []string) { w.commit(args[1:], args[0]) },
		"revert-last": func(w *world, _ []string) { w.revertLast() },
		"undo":        (*world).undo,
		"on-failure": func(w *world, args []string) {
			w.truth.fleet.onFailure = args[0]
			w.declareGraph()
		},

		"crash": (*world).crash,
		"down":  func(w *world, args []string) { w.controller.stopFor(duration(args[0])) },
		"engine-down": func(w *world, args []string) {
			w.truth.engineBackAt = latest(w.truth.engineBackAt, w.now.Add(duration(args[0])))
		},
		"clear-status": (*world).clearStatus,
		"restore":      (*world).restore,
		"delete-run":   (*world).deleteRun,
		"deafen":       func(w *world, args []string) { w.deafen(duration(args[0])) },
		"fake-success": func(w *world, args []string) { w.fakeSuccess(args[0]) },

		"release":   func(w *world, _ []string) { w.release() },
		"evict":     func(w *world, _ []string) { w.replaceExecutors(true) },
		"take-over": func(w *world, _ []string) { w.replaceExecutors(false) },
		"pause":     func(w *world, _ []string) { w.pause(true) },
		"unpause":   func(w *world, _ []string) { w.pause(false) },
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func number(text string) int             { return must(strconv.Atoi(text)) }
func duration(text string) time.Duration { return must(time.ParseDuration(text)) }

func gatesNamed(word string) Gates {
	if word == "none" {
		return ""
	}
	return Gates(word)
}

func (w *world) orAll(names []string) []string {
	if len(names) == 0 {
		for _, app := range w.script.Apps {
			names = append(slices.Clone(names), app.Name)
		}
	}
	return names
}

// expect takes an app and the commit that its workload must come from, with a + for that or a later one, and then perhaps its state.
func (w *world) expect(args []string) {
	w.noteStandings()
	last := len(w.result.Rests) - 1
	got := w.result.Rests[last][args[0]]
	w.result.Rests = w.result.Rests[:last]
	commit, orLater := strings.CutSuffix(args[1], "+")
	hasCommit := got.Version == number(commit) || orLater && got.Version > number(commit)
	if !hasCommit || len(args) > 2 && string(got.State) != args[2] {
		w.truth.fail("expectation", fmt.Sprintf("want %v, got %+v", args, got))
	}
}

// awaitSync lets time pass until an operation of the app has begun, or for a minute.
func (w *world) awaitSync(name string) {
	end := w.now.Add(time.Minute)
	for running := true; running && !w.failed() && !w.truth.app(name).syncing; {
		running = w.step(end)
	}
}

// stream makes a number of commits, one every five seconds.
func (w *world) stream(args []string) {
	for range number(args[0]) {
		w.commit(nil, "")
		w.notice(nil)
		w.pass(5 * time.Second)
	}
}

func (w *world) notice(names []string) {
	for _, name := range w.orAll(names) {
		for _, a := range w.applicationsOf(name) {
			w.editApp(a.application, askToRefresh)
		}
	}
}

func (w *world) drift(name string) {
	if shared := w.deployments[name]; shared != nil && shared.workload.version > 0 {
		edited := shared.workload
		edited.drifted = true
		shared.applications[0].change(edited)
	}
}

// deleteOrCreate is for an app that has neither a parent nor children.
func (w *world) deleteOrCreate(name string, exists bool) {
	switch app := w.truth.app(name); {
	case app.Parent != "" || w.childrenOf(name) != nil || app.Set != "" || app.isRemoved() || app.exists == exists:
	case exists:
		w.createApp(app.App, 0)
	default:
		w.deleteApp(name)
	}
}

// editing makes a verb that changes the AppGraph's spec.
func editing(change func(t *truth, app *appTruth, args []string)) func(*world, []string) {
	return func(w *world, args []string) {
		change(w.truth, w.truth.app(args[0]), args)
		w.truth.reordered()
		w.declareGraph()
	}
}

func (w *world) setWindows(names []string, closed bool) {
	for _, name := range w.orAll(names) {
		w.truth.app(name).closed = closed
	}
	w.declareWindows()
}
