package sim

import (
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/executor"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/step"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/templates"
)

// stepRun does the I/O of one step, as internal/step does. Its decisions are the product's.
type stepRun struct {
	process
	w        *world
	workflow string
	step     release.Step
	deadline time.Time
	// host is the executor, or nil for a pod, which reads the API server.
	host *executorRun
	// newest is the app as the step's own last write left it.
	newest *argoapi.Application
	ended  func(outcome step.Outcome, halted bool)
}

func parameter(inputs []wfv1.Parameter, name string) string {
	if i := slices.IndexFunc(inputs, func(p wfv1.Parameter) bool { return p.Name == name }); i >= 0 {
		return inputs[i].GetValue()
	}
	return ""
}

func (w *world) startStep(wf *wfv1.Workflow, template string, inputs []wfv1.Parameter, host *executorRun, ended func(step.Outcome, bool)) *process {
	if template == templates.Plan {
		return w.startPlanStep(wf.Name, inputs, ended)
	}
	command, err := executor.Command(template, slices.DeleteFunc(inputs, func(p wfv1.Parameter) bool { return p.Name == "image" }))
	if err != nil {
		panic(err)
	}
	timeout, _ := command.Flags.GetDuration("timeout") // every step has one
	s := &stepRun{process: process{clock: &w.clock}, w: w, workflow: wf.Name, deadline: w.now.Add(timeout), host: host, ended: ended}
	s.step, s.look = *command.Step(step.Environment{ArgoCDNamespace: namespace}), s.advance
	if host == nil {
		w.apps.readers, w.plans.readers = append(w.apps.readers, &s.process), append(w.plans.readers, &s.process)
	} else {
		w.apps.watchers = append(w.apps.watchers, &s.process)
	}
	s.wake()
	return &s.process
}

func (w *world) startStepPod(wf *wfv1.Workflow, name, template string, exit func(bool, string)) *process {
	tasks := workflow.TasksAt(wf, nil)
	task := tasks[slices.IndexFunc(tasks, func(task workflow.Task) bool { return task.Name == name })]
	return w.startStep(wf, template, workflow.Inputs(wf, nil, task), nil, func(outcome step.Outcome, _ bool) {
		exit(outcome.Verb == release.Done, outcome.Message)
	})
}

func newer(a, b *argoapi.Application) *argoapi.Application {
	version := func(app *argoapi.Application) int {
		number, _ := strconv.Atoi(ptr.Deref(app, argoapi.Application{}).ResourceVersion) // none is 0
		return number
	}
	if version(a) >= version(b) {
		return a
	}
	return b
}

func (s *stepRun) view() release.View {
	w, apps := s.w, s.w.apps.cached
	// The controller falls back on the API server for a plan that its cache lacks, and other executors read their own.
	view := release.View{Now: w.now, Plan: w.plans.live[s.workflow], Project: w.projects.live[projectName], Apps: map[string]*argoapi.Application{}}
	switch {
	case s.host == nil:
		if apps = w.apps.live; view.Plan != nil {
			view.Cleared = view.Plan.Apps[s.step.App].Cleared
		}
	case s.host.inController():
		if view.Project, view.Cleared = w.projects.cached[projectName], s.host.tickets[s.step.App].cleared; w.plans.cached[s.workflow] != nil {
			view.Plan = w.plans.cached[s.workflow]
		}
	}
	for _, other := range slices.Concat(s.step.Needs, s.step.Lineage) {
		view.Apps[other] = apps[other]
	}
	view.Apps[s.step.App] = newer(apps[s.step.App], s.newest)
	return view
}

func (s *stepRun) advance() {
	view := s.view()
	if s.wakeIn(500 * time.Millisecond); view.Plan == nil {
		return
	}
	var decision release.Decision
	decision, s.step = s.step.Move(view)
	app := view.Apps[s.step.App]
	if s.w.now.After(s.deadline) {
		s.w.terminate(s.step.App, view.Plan.MayTerminate)
		decision = release.Decision{Verb: release.Fail, Message: "timed out: " + decision.Message}
	}
	if decision.Verb == release.Idle || s.host != nil && s.host.inController() && !s.w.controller.mayWrite() {
		return
	}
	switch decision.Verb {
	case release.Refresh:
		if s.patch(app, askToRefresh) {
			s.step.Asked(s.newest)
		}
	case release.Fix:
		s.w.editPlan(s.workflow, func(plan *release.Plan) { plan.Fix(app) })
	case release.Touch:
		if s.patch(app, func(*argoapi.Application) {}) {
			s.step.Touched()
		}
	case release.Ask:
		s.ask(decision.Ticket)
	case release.Start:
		s.start(app, decision)
	case release.Terminate:
		s.w.terminate(s.step.App, view.Plan.MayTerminate)
	default:
		if view.Plan.EndedAs(s.step.App) != decision.Verb {
			s.w.editPlan(s.workflow, func(plan *release.Plan) { plan.End(s.step.App, decision.Verb) })
		}
		s.w.logf("%s: %s %s", s.workflow, s.step.App, decision.Message)
		s.dead = true
		s.ended(step.Outcome{Verb: decision.Verb, Message: s.step.App + " " + decision.Message}, false)
	}
}

func (s *stepRun) patch(app *argoapi.Application, change func(*argoapi.Application)) bool {
	patched := s.w.patchApp(app, change)
	s.newest = newer(patched, s.newest)
	return patched != nil
}

func (s *stepRun) ask(ticket release.Ticket) {
	if s.host == nil {
		s.w.editPlan(s.workflow, func(plan *release.Plan) { plan.Ask(s.step.App, ticket) })
		return
	}
	s.host.tickets[s.step.App] = tickets{asked: ticket}
	s.w.controller.wake()
}

func (s *stepRun) start(app *argoapi.Application, decision release.Decision) {
	if s.host != nil && !s.host.mayStart() {
		s.dead = true
		s.ended(step.Outcome{}, true)
		return
	}
	if s.patch(app, func(app *argoapi.Application) { app.Operation, app.Status.OperationState = decision.Operation, nil }) {
		s.step.Started()
		s.w.logf("%s: %s %s", s.workflow, s.step.App, decision.Message)
		s.w.operationBegan(app.Name, s.workflow, decision.Operation)
	}
}

// terminate asks Argo CD to end an app's operation if it is the caller's, as soon as it has been picked up.
func (w *world) terminate(app string, mine func(*argoapi.OperationState) bool) {
	live := w.apps.live[app]
	switch {
	case live == nil || !live.LastOperation().InFlight() || !mine(live.LastOperation()):
	case live.LastOperation().Pending():
		w.after(100*time.Millisecond, func() { w.terminate(app, mine) })
	default:
		w.editApp(live.Name, func(app *argoapi.Application) {
			app.Status.OperationState = ptr.To(*app.Status.OperationState)
			app.Status.OperationState.Phase = argoapi.PhaseTerminating
		})
	}
}

func (w *world) startPlanStep(name string, inputs []wfv1.Parameter, ended func(step.Outcome, bool)) *process {
	targets := map[string]release.Target{}
	for action, list := range map[release.Action]string{release.Sync: "apps", release.Wait: "wait-only"} {
		for app := range strings.FieldsSeq(parameter(inputs, list)) {
			targets[app] = release.Target{Action: action}
		}
	}
	return w.startPlanning(targets, func(plan *release.Plan) {
		if plan.ID = "uid-" + name; w.plans.live[name] == nil {
			w.plans.put(name, plan)
		}
		ended(step.Outcome{Verb: release.Done, Message: "planned"}, false)
	})
}

// planning refreshes apps as step.Cluster.Plan does: all of them, and then those that saw another commit than the first.
type planning struct {
	process
	w    *world
	plan *release.Plan
	// waiting holds, for each app that is still to be seen, the app as the request to refresh it left it, if that has been written.
	waiting     map[string]*argoapi.Application
	disagree    []string
	secondRound bool
	done        func(*release.Plan)
}

func (w *world) startPlanning(targets map[string]release.Target, done func(*release.Plan)) *process {
	p := &planning{process: process{clock: &w.clock}, w: w, plan: &release.Plan{Apps: map[string]release.Target{}}, waiting: map[string]*argoapi.Application{}, done: done}
	for app, target := range targets {
		p.plan.Apps[app], p.waiting[app] = target, nil
		p.plan.NoteOperation(app, w.apps.cached[app])
	}
	p.look, w.apps.watchers = p.advance, append(w.apps.watchers, &p.process)
	p.wake()
	return &p.process
}

func (p *planning) advance() {
	for _, name := range sortedKeys(p.waiting) {
		asked := p.waiting[name]
		switch app := newer(p.w.apps.cached[name], asked); {
		case app != nil && app.RefreshPending():
		case app != nil && (asked == nil || !app.StatusIsCurrent()):
			p.waiting[name] = p.w.patchApp(app, askToRefresh)
		default:
			if delete(p.waiting, name); !p.plan.Observe(name, app) && !p.secondRound {
				p.disagree = append(p.disagree, name)
			}
			if target := p.plan.Apps[name]; app != nil && release.Epoch(app) != release.Epoch(asked) {
				target.Unsettled = true
				p.plan.Apps[name] = target
			}
		}
	}
	switch {
	case len(p.waiting) > 0:
	case len(p.disagree) > 0:
		for _, name := range p.disagree {
			p.waiting[name] = nil
		}
		p.disagree, p.secondRound = nil, true
		p.wake()
	default:
		p.dead = true
		p.done(p.plan)
	}
}
