package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/due"
	"github.com/syncdag/syncdag/internal/runs"
)

// parsedRun is the steps of one version of a Workflow.
type parsedRun struct {
	version string
	steps   map[string]due.Step
}

func runNumber(workflow *wfv1.Workflow) int64 {
	number, _ := strconv.ParseInt(workflow.Labels[v1alpha1.LabelRun], 10, 64)
	return number
}

// runsOf leaves out the copies that `argo resubmit` makes, which have a run's labels but not its name.
func runsOf(ctx context.Context, reader client.Reader, appGraph *v1alpha1.AppGraph, options ...client.ListOption) (map[int64]*wfv1.Workflow, error) {
	list := &wfv1.WorkflowList{}
	err := reader.List(ctx, list, append(options, client.MatchingLabels{v1alpha1.LabelGraphUID: string(appGraph.UID)})...)
	workflows := map[int64]*wfv1.Workflow{}
	for i := range list.Items {
		if workflow := &list.Items[i]; workflow.Name == RunName(appGraph.Name, runNumber(workflow)) {
			workflows[runNumber(workflow)] = workflow
		}
	}
	return workflows, err
}

// readRuns finds the step of each app whose record names a run.
func (p *pass) readRuns(ctx context.Context) (err error) {
	if p.workflows, err = runsOf(ctx, p.cached, p.graph); err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(p.workflows)) {
		if err := p.adoptRun(ctx, number); err != nil {
			return err
		}
	}
	p.facts.Steps = map[string]due.Step{}
	parsed := map[int64]parsedRun{}
	for _, record := range p.memory.status.Apps {
		if record.Run == 0 {
			continue
		}
		if _, known := parsed[record.Run]; !known {
			if parsed[record.Run], err = p.readRun(ctx, record.Run); err != nil {
				return err
			}
		}
		p.facts.Steps[record.Name] = parsed[record.Run].steps[record.Name]
	}
	for number := range p.memory.parsed {
		if _, needed := parsed[number]; !needed {
			p.plans.forget(p.runKey(number))
		}
	}
	p.memory.parsed = parsed
	return nil
}

// adoptRun enters a run that was created but never recorded in the records of its apps.
func (p *pass) adoptRun(ctx context.Context, number int64) error {
	status := &p.memory.status
	if number <= status.LastRun {
		return nil
	}
	run, err := p.readRun(ctx, number)
	if err != nil {
		return err
	}
	status.LastRun, status.Apps = number, slices.Clone(status.Apps)
	for i := range status.Apps {
		record := &status.Apps[i]
		if step, included := run.steps[record.Name]; included {
			// It may have gates to pass, so the run must be made again if it is lost.
			record.Run, record.Unverified = number, record.Unverified || step.Target.Action != argocd.Heal
		}
	}
	return nil
}

func (p *pass) runKey(number int64) client.ObjectKey {
	if workflow := p.workflows[number]; workflow != nil {
		return client.ObjectKeyFromObject(workflow)
	}
	return client.ObjectKey{Namespace: generator.WorkflowNamespace(p.graph.Spec), Name: RunName(p.graph.Name, number)}
}

// misaddressed reports a run that no engine has taken up, and that is for another engine than the AppGraph now names.
func (p *pass) misaddressed(workflow *wfv1.Workflow) bool {
	return workflow.Status.Phase == "" &&
		(workflow.Labels[v1alpha1.LabelInstanceID] != p.graph.Spec.Workflow.InstanceID || workflow.Namespace != generator.WorkflowNamespace(p.graph.Spec))
}

// readRun returns no steps for a run that is lost.
func (p *pass) readRun(ctx context.Context, number int64) (parsedRun, error) {
	workflow, key := p.workflows[number], p.runKey(number)
	if workflow != nil && p.misaddressed(workflow) {
		return parsedRun{}, client.IgnoreNotFound(p.direct.Delete(ctx, workflow))
	}
	if known := p.memory.parsed[number]; workflow != nil && known.version == workflow.ResourceVersion {
		return known, nil
	}
	// The cache may not have a new run yet, and keeps little of a finished one.
	if workflow == nil || workflow.Status.Fulfilled() {
		workflow = &wfv1.Workflow{}
		if err := p.direct.Get(ctx, key, workflow); err != nil || workflow.Labels[v1alpha1.LabelGraphUID] != string(p.graph.UID) {
			return parsedRun{}, client.IgnoreNotFound(err)
		}
		p.workflows[number] = workflow
	}
	plan, err := p.plan(key).Load(ctx)
	if apierrors.IsNotFound(err) || workflow.DeletionTimestamp != nil {
		// Without its plan no step can act.
		return parsedRun{}, client.IgnoreNotFound(p.direct.Delete(ctx, workflow))
	} else if err != nil {
		return parsedRun{}, err
	}
	if workflow, err = runs.WithSpec(ctx, p.direct, workflow); err != nil {
		return parsedRun{}, err
	}
	return parsedRun{workflow.ResourceVersion, stepsOf(workflow, plan)}, nil
}

func stepsOf(workflow *wfv1.Workflow, plan *argocd.Plan) map[string]due.Step {
	tasks, unreadable := runs.Tasks(workflow)
	takeovers, _ := strconv.Atoi(workflow.Annotations[v1alpha1.AnnotationTakeovers])
	byApp := map[string][]runs.Task{}
	for _, task := range tasks {
		byApp[task.App] = append(byApp[task.App], task)
	}
	delete(byApp, "")
	steps := make(map[string]due.Step, len(byApp))
	for id, own := range byApp {
		step := progress(workflow, own)
		if unreadable != nil {
			step = due.Step{Phase: due.Failed, Final: true, Message: argocd.OneLine("is in " + workflow.Name + ", which cannot be followed: " + unreadable.Error())}
		}
		step.Target, step.PlanID, step.Takeovers = plan.Apps[id], plan.ID, takeovers
		step.Created, step.Asked = workflow.CreationTimestamp.Time, workflow.Annotations[v1alpha1.AnnotationRequest] != ""
		steps[id] = step
	}
	return steps
}

// progress sums up an app's tasks, which run one after another.
func progress(workflow *wfv1.Workflow, tasks []runs.Task) due.Step {
	current := slices.IndexFunc(tasks, func(task runs.Task) bool { return task.Phase != wfv1.NodeSucceeded })
	if current < 0 {
		return due.Step{Phase: due.Succeeded}
	}
	switch task := tasks[current]; {
	case workflow.Spec.Shutdown.Enabled():
		return due.Step{Phase: due.Failed, Final: true, Message: "was not released, as " + workflow.Name + " was stopped"}
	case strings.HasPrefix(task.Message, argocd.SupersededPrefix), task.Phase == wfv1.NodeOmitted, task.Phase == wfv1.NodeSkipped:
		return due.Step{Phase: due.Gone}
	case task.Phase.FailedOrError() && task.Gate != "":
		return due.Step{Phase: due.Failed, Final: true, Message: argocd.OneLine("failed its gate " + task.Gate + ": " + task.Message)}
	case task.Phase.FailedOrError():
		return due.Step{Phase: due.Failed, Message: strings.TrimPrefix(argocd.OneLine(task.Message), task.App+" ")}
	case workflow.Status.Fulfilled():
		// The engine refused the Workflow, for instance because the library is missing.
		return due.Step{Phase: due.Failed, Message: argocd.OneLine("was not reached by " + workflow.Name + ": " + cmp.Or(workflow.Status.Message, "it ended first"))}
	case task.Phase == "" && current == 0:
		return due.Step{Phase: due.Queued, Unseen: workflow.Status.Phase == ""}
	case task.Gate != "":
		return due.Step{Phase: due.Running, Message: "is at its gate " + task.Gate}
	case !task.StartBy.IsZero() && task.Message != "":
		return due.Step{Phase: due.Running, Message: argocd.OneLine("has a pod that has not started: " + task.Message)}
	}
	return due.Step{Phase: due.Running}
}

// pruneRuns deletes finished runs beyond the history, and runs that are left
// with nothing to do but wait at a gate. Their plans go with them.
func (p *pass) pruneRuns(ctx context.Context) error {
	needed := map[int64]bool{}
	for _, records := range [][]v1alpha1.AppStatus{p.memory.status.Apps, p.memory.stored.Apps} {
		for i := range records {
			needed[records[i].Run] = true
		}
	}
	kept, oldest := 0, 0.0
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(p.workflows))) {
		workflow := p.workflows[number]
		var err error
		switch {
		case workflow.DeletionTimestamp != nil:
		case !workflow.Status.Fulfilled():
			if oldest = float64(workflow.CreationTimestamp.Unix()); !needed[number] {
				err = p.closeGates(ctx, workflow)
			}
		case kept < max(p.graph.Spec.RunHistory, 1) || needed[number]:
			kept++
		default:
			err = p.direct.Delete(ctx, workflow)
		}
		if client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	oldestRun.WithLabelValues(p.graph.Namespace, p.graph.Name).Set(oldest)
	return nil
}

// closeGates fails the approvals of a run whose apps have all moved to newer runs.
func (p *pass) closeGates(ctx context.Context, workflow *wfv1.Workflow) error {
	// A run that cannot be read is stopped, gates and all.
	tasks, _ := runs.Tasks(workflow)
	endings := map[string]runs.Ending{}
	for _, task := range tasks {
		if task.Gate != "" && task.Phase == wfv1.NodeRunning {
			endings[task.NodeID] = runs.Ending{Phase: wfv1.NodeFailed, Message: argocd.SupersededPrefix + "a newer run has " + task.App}
		}
	}
	if len(endings) == 0 {
		return nil
	}
	return runs.Complete(ctx, p.direct, workflow, endings)
}
