package controller

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/due"
	"github.com/syncdag/syncdag/internal/runs"
)

// RunName is the name of an AppGraph's Workflow, and of that one's plan.
func RunName(appGraph string, number int64) string { return fmt.Sprintf("%s-%d", appGraph, number) }

// submit starts the run that a survey allows.
func (p *pass) submit(ctx context.Context, finished *survey) error {
	p.facts.Fresh = finished.plan
	if p.facts.Request != nil && p.facts.Request.ID != finished.request {
		p.facts.Request = nil
	}
	verdict := due.Assess(p.memory.status, p.facts)
	if len(verdict.Start) == 0 {
		p.memory.fruitless, p.memory.fruitlessAt = finished.cause, time.Now()
		p.answer(&verdict, 0)
		if err := p.withdraw(ctx, verdict); err != nil {
			return err
		}
		return p.store(ctx, p.summarize(verdict.Status), p.facts.Request != nil)
	}
	number, err := p.nextNumber(ctx)
	if err != nil {
		return err
	}
	order, plan := verdict.Run(p.facts, string(p.graph.UID), number)
	workflow, err := generator.Planned(order, p.graph.Spec, RunName(p.graph.Name, number))
	if err != nil {
		p.memory.fruitless, p.memory.fruitlessAt = finished.cause, time.Now()
		p.events.Event(p.graph, corev1.EventTypeWarning, "RunTooLarge", argocd.OneLine(err.Error()))
		return nil
	}
	p.mark(workflow, verdict, number)
	p.answer(&verdict, number)
	if err := p.withdraw(ctx, verdict); err != nil {
		return err
	}
	// Writing a large status takes longer than starting a run. So it comes second
	// wherever adoptRun could make up for it; an answer it could not.
	status := p.summarize(verdict.Status)
	if p.facts.Request != nil || !p.memory.runsAreStored(status) {
		if err := p.store(ctx, status, true); err != nil {
			return err
		}
	}
	p.outdateSurveys(verdict.Start)
	if err := runs.Submit(ctx, p.direct, workflow, p.graph.Spec.Workflow.ByReference); apierrors.IsAlreadyExists(err) {
		return p.adoptRun(ctx, number)
	} else if err != nil {
		p.memory.fruitless, p.memory.fruitlessAt = finished.cause, time.Now()
		p.events.Eventf(p.graph, corev1.EventTypeWarning, "SubmitFailed", "Workflow %s: %v", workflow.Name, err)
		return errors.Join(err, p.store(ctx, status, true))
	}
	apps := generator.Some(slices.Sorted(maps.Keys(verdict.Start)))
	log.FromContext(ctx).Info("submitted a run", "workflow", workflow.Name, "apps", apps)
	p.events.Eventf(p.graph, corev1.EventTypeNormal, "RunStarted", "Workflow %s/%s releases %s", workflow.Namespace, workflow.Name, apps)
	if waits := workflow.Annotations[v1alpha1.AnnotationAddedWaits]; waits != "" {
		p.events.Eventf(p.graph, corev1.EventTypeWarning, "AddedWaits", "In Workflow %s, %s", workflow.Name, waits)
	}
	runsStarted.WithLabelValues(p.graph.Namespace, p.graph.Name).Inc()
	err = p.plan(client.ObjectKeyFromObject(workflow)).Create(ctx, plan, workflow.Name, workflow.UID)
	p.remember(status)
	return errors.Join(err, p.store(ctx, status, true))
}

// nextNumber skips the names that a namesake AppGraph has taken.
func (p *pass) nextNumber(ctx context.Context) (int64, error) {
	namesakes := &wfv1.WorkflowList{}
	err := p.cached.List(ctx, namesakes, client.MatchingLabels{v1alpha1.LabelGraph: p.graph.Name})
	last := p.memory.status.LastRun
	for i := range namesakes.Items {
		// One of its own with a higher number must be adopted, not skipped.
		if workflow := &namesakes.Items[i]; workflow.Labels[v1alpha1.LabelGraphUID] != string(p.graph.UID) {
			last = max(last, runNumber(workflow))
		}
	}
	return last + 1, err
}

func (p *pass) mark(workflow *wfv1.Workflow, verdict due.Verdict, number int64) {
	maps.Copy(workflow.Labels, map[string]string{
		v1alpha1.LabelGraph: p.graph.Name, v1alpha1.LabelGraphUID: string(p.graph.UID), v1alpha1.LabelRun: strconv.FormatInt(number, 10),
	})
	// A default of the engine's could delete the run before its outcome is recorded. runHistory deletes it instead.
	never := ptr.To[int32](math.MaxInt32)
	workflow.Spec.TTLStrategy = &wfv1.TTLStrategy{SecondsAfterCompletion: never, SecondsAfterSuccess: never, SecondsAfterFailure: never}
	if workflow.Annotations == nil {
		workflow.Annotations = map[string]string{}
	}
	workflow.Annotations[v1alpha1.AnnotationTakeovers] = strconv.Itoa(verdict.Takeovers)
	if p.facts.Request != nil {
		workflow.Annotations[v1alpha1.AnnotationRequest] = p.facts.Request.ID
	}
}

// answer replies to the request, if there is one, naming the apps that it could not start.
func (p *pass) answer(verdict *due.Verdict, run int64) {
	request := p.facts.Request
	if request == nil {
		return
	}
	var refused, left []string
	for _, id := range request.Apps {
		if node := p.facts.Layout.Nodes[id]; node == nil || !node.Selected() {
			refused = append(refused, id+" is not in the graph")
		}
	}
	for _, record := range verdict.Status.Apps {
		if _, starts := verdict.Start[record.Name]; !starts && !request.Resume && (request.Apps == nil || slices.Contains(request.Apps, record.Name)) {
			refused, left = append(refused, record.Sentence()), append(left, record.Name)
		}
	}
	const shown = 10
	if len(refused) > shown {
		refused = append(refused[:shown], fmt.Sprintf("and %d more", len(refused)-shown))
	}
	verdict.Status.Answer = &v1alpha1.Answer{ID: request.ID, Run: run, Left: left, Refused: strings.Join(refused, "\n")}
	switch apps := generator.Some(request.Apps); {
	case run == 0:
	case request.IgnoreDependencies:
		p.events.Eventf(p.graph, corev1.EventTypeWarning, "DependenciesIgnored", "Run %d releases %s past its dependencies: %s", run, apps, argocd.OneLine(request.Reason))
	case request.Revisions != nil:
		p.events.Eventf(p.graph, corev1.EventTypeWarning, "RollbackRequested", "Run %d rolls %s back to %s. %s", run, apps, argocd.Short(request.Revisions), argocd.OneLine(request.Reason))
	}
}

// withdraw tells older runs' steps not to start.
func (p *pass) withdraw(ctx context.Context, verdict due.Verdict) error {
	if len(verdict.Withdraw) == 0 {
		return nil
	}
	byRun := map[int64][]string{}
	for _, record := range p.memory.status.Apps {
		if verdict.Withdraw[record.Name] != "" {
			byRun[record.Run] = append(byRun[record.Run], record.Name)
		}
	}
	for number, apps := range byRun {
		if err := p.plan(client.ObjectKeyFromObject(p.workflows[number])).Update(ctx, func(plan *argocd.Plan) {
			for _, id := range apps {
				plan.Withdraw(id, verdict.Withdraw[id])
			}
		}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
