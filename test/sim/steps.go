package sim

import (
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/executor"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/templates"
)

// stepRun does the I/O of one step, as internal/standalone/step does. Its decisions are the product's.
type stepRun struct {
	process
	w        *world
	workflow string
	step     logic.Step
	deadline time.Time
	// restart gives the step a new deadline and no memory, as its host does by running it again.
	restart func()
	host    *executorRun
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
	s := &stepRun{process: process{clock: &w.clock}, w: w, workflow: wf.Name, host: host, ended: ended}
	s.restart = func() {
		s.step, s.deadline = *command.Step(step.Environment{ArgoCDNamespace: namespace}), w.now.Add(timeout)
	}
	s.restart()
	s.look = s.advance
	w.apps.watchers = append(w.apps.watchers, &s.process)
	s.wake()
	return &s.process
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

func (s *stepRun) view() logic.View {
	w, apps := s.w, s.w.apps.cached
	view := logic.View{Now: w.now, Plan: w.plans.live[s.workflow], Apps: map[string]*argoapi.Application{}}
	for _, other := range slices.Concat(s.step.Needs, s.step.Lineage) {
		view.Apps[other] = apps[other]
	}
	view.Apps[s.step.App] = newer(apps[s.step.App], s.newest)
	if view.Plan != nil && s.step.NeedsProject(view) {
		view.Project = w.projects.live[projectName]
	}
	return view
}

func (s *stepRun) advance() {
	view := s.view()
	if s.wakeIn(500 * time.Millisecond); view.Plan == nil {
		return
	}
	var decision logic.Decision
	decision, s.step = s.step.Move(view)
	app := view.Apps[s.step.App]
	if s.w.now.After(s.deadline) && s.step.OutlastsDeadline() {
		s.restart()
		return
	}
	if s.w.now.After(s.deadline) {
		s.w.terminate(s.step.App, view.Plan.MayEnd)
		decision = logic.Decision{Verb: logic.Fail, Message: "timed out: " + decision.Message}
	}
	if decision.Verb == logic.Idle {
		return
	}
	switch decision.Verb {
	case logic.Refresh:
		if s.patch(app, askToRefresh) {
			s.step.Asked()
		}
	case logic.Fix:
		s.w.editPlan(s.workflow, func(plan *logic.Plan) { plan.Fix(app) })
	case logic.Start:
		s.start(app, decision)
	case logic.Probe:
		s.operate(app, decision)
	case logic.Terminate:
		s.w.terminate(s.step.App, view.Plan.Started)
	default:
		if view.Plan.EndedAs(s.step.App) != decision.Verb {
			s.w.editPlan(s.workflow, func(plan *logic.Plan) { plan.End(s.step.App, decision.Verb) })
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

func (s *stepRun) start(app *argoapi.Application, decision logic.Decision) {
	if !s.host.mayStart() {
		s.dead = true
		s.ended(step.Outcome{}, true)
		return
	}
	if s.operate(app, decision) {
		s.step.Started()
	}
}

func (s *stepRun) operate(app *argoapi.Application, decision logic.Decision) bool {
	if !s.patch(app, func(app *argoapi.Application) { app.Operation, app.Status.OperationState = decision.Operation, nil }) {
		return false
	}
	s.w.truth.enter(overwritingRule, brokenIf(app.Operation != nil, "the operation of %s was overwritten", app.Name))
	s.w.logf("%s: %s %s", s.workflow, s.step.App, decision.Message)
	s.w.operationBegan(app.Name, decision.Operation)
	return true
}

// terminate asks Argo CD to end an app's operation if it is the caller's, as soon as it has been picked up.
func (w *world) terminate(app string, mine func(*argoapi.OperationState) bool) {
	live := w.apps.live[app]
	switch {
	case live == nil || !live.LastOperation().InFlight() || !mine(live.LastOperation()):
	case live.LastOperation().Pending():
		w.after(100*time.Millisecond, func() { w.terminate(app, mine) })
	default:
		w.truth.checkTermination(workloadOf(live.Name), live.LastOperation().HookRunning() && !live.LastOperation().Terminating())
		w.editApp(live.Name, func(app *argoapi.Application) {
			app.Status.OperationState = ptr.To(*app.Status.OperationState)
			app.Status.OperationState.Phase = argoapi.PhaseTerminating
		})
	}
}

func (w *world) startPlanStep(name string, inputs []wfv1.Parameter, ended func(step.Outcome, bool)) *process {
	targets := map[string]logic.Target{}
	for action, list := range map[logic.Action]string{logic.Sync: "apps", logic.Wait: "wait-only"} {
		for app := range strings.FieldsSeq(parameter(inputs, list)) {
			targets[app] = logic.Target{Action: action}
		}
	}
	return w.startPlanning(targets, func(plan *logic.Plan) {
		plan.ID = string(w.workflows.live[name].UID)
		if w.plans.live[name] == nil {
			w.plans.put(name, plan)
		}
		ended(step.Outcome{Verb: logic.Done, Message: "planned"}, false)
	})
}

// planning refreshes apps as step.Cluster.Plan does: all of them, and then those that saw another commit than the first.
type planning struct {
	process
	w    *world
	plan *logic.Plan
	// waiting holds, for each app that is still to be seen, the app as the request to refresh it left it, if that has been written.
	waiting     map[string]*argoapi.Application
	disagree    []string
	secondRound bool
	done        func(*logic.Plan)
}

func (w *world) startPlanning(targets map[string]logic.Target, done func(*logic.Plan)) *process {
	p := &planning{process: process{clock: &w.clock}, w: w, plan: &logic.Plan{Apps: map[string]logic.Target{}}, waiting: map[string]*argoapi.Application{}, done: done}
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
			if target := p.plan.Apps[name]; app != nil && app.Epoch() != asked.Epoch() {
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
