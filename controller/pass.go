package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/due"
	"github.com/syncdag/syncdag/internal/kube"
)

// mostApps keeps the status, at up to 700 bytes an app, within etcd's 1.5 MiB.
const mostApps = 2000

// pass is one reconcile of one AppGraph.
type pass struct {
	*graphReconciler
	graph  *v1alpha1.AppGraph
	memory *memory
	began  time.Time
	// thought is the time that went into computing, as opposed to waiting for the API server.
	thought time.Duration
	wake    time.Time

	in    generator.Input
	facts due.Facts
	// workflows are the graph's runs, by number.
	workflows map[int64]*wfv1.Workflow
	// overlaps are the apps that another AppGraph selects too, with that one's name.
	overlaps map[string]string
}

func (p *pass) wakeAt(moment time.Time) {
	if !moment.IsZero() && (p.wake.IsZero() || moment.Before(p.wake)) {
		p.wake = moment
	}
}

func (p *pass) run(ctx context.Context) error {
	// The survey is taken first, so that the cache is read no earlier than it ended.
	finished := p.finishedSurvey()
	if problem, err := p.gather(ctx); err != nil {
		return err
	} else if problem != "" {
		return p.store(ctx, p.refuse(problem), true)
	}
	if err := p.readRuns(ctx); err != nil {
		return err
	}
	if finished != nil {
		if err := p.submit(ctx, finished); err != nil {
			return err
		}
		// What it started is in the records now, and the next pass goes on from there.
		p.waker.wake(client.ObjectKeyFromObject(p.graph))
		return nil
	}
	verdict := due.Assess(p.memory.status, p.facts)
	p.wakeAt(verdict.Wake)
	if len(verdict.Start) > 0 {
		p.startSurvey(verdict)
		// Steps give way only when their successors do start.
		verdict.Postpone(p.memory.status)
	}
	answered := p.facts.Request != nil && (len(verdict.Start) == 0 || p.facts.Request.Resume)
	if answered {
		p.answer(&verdict, 0)
	}
	p.thought = time.Since(p.began)
	if err := p.withdraw(ctx, verdict); err != nil {
		return err
	}
	if err := p.store(ctx, p.summarize(verdict.Status), answered); err != nil {
		return err
	}
	return p.pruneRuns(ctx)
}

// gather reads the facts. It returns a problem where the AppGraph cannot be acted on at all.
func (p *pass) gather(ctx context.Context) (problem string, err error) {
	if problem := p.forbidden(p.graph); problem != "" {
		return problem, nil
	}
	if p.in, err = kube.ReadInput(ctx, p.cached, p.options.AppNamespaces); err != nil {
		return "", err
	}
	fingerprint := inputFingerprint(p.in)
	own := p.layouts.of(p.graph, p.in, fingerprint)
	if i := slices.IndexFunc(own.faults, func(f generator.Fault) bool { return f.Name == generator.FaultBadConfig }); i >= 0 {
		return own.faults[i].Cause + ". " + own.faults[i].Remedy, nil
	}
	if len(own.Apps) > mostApps {
		return fmt.Sprintf("selects %d apps, and the limit is %d; split it into several AppGraphs", len(own.Apps), mostApps), nil
	}
	p.facts = due.Facts{
		Now: time.Now(), Rules: Rules(p.graph), Layout: own.Layout, Project: p.in.Project,
		Apps: make(map[string]*argocd.Application, len(own.Nodes)), Contested: map[string]string{}, Request: p.request(),
	}
	for _, app := range p.in.Apps {
		if id := app.ID(); own.Nodes[id] != nil {
			p.facts.Apps[id] = app.Application
		}
	}
	return "", p.findOverlaps(ctx, fingerprint)
}

// forbidden says how an AppGraph reaches past what the controller's flags allow.
func (p *pass) forbidden(appGraph *v1alpha1.AppGraph) string {
	for _, namespace := range appGraph.Spec.Namespaces {
		if namespace != appGraph.Namespace && !p.options.AllowCrossNamespace {
			return "spec.namespaces has " + namespace + ", but an AppGraph may sync only its own namespace unless the controller has --allow-cross-namespace"
		}
		if !slices.Contains(p.options.AppNamespaces, namespace) {
			return "spec.namespaces has " + namespace + ", which is not among the controller's --app-namespaces"
		}
	}
	if namespace := generator.WorkflowNamespace(appGraph.Spec); !slices.Contains(p.options.WorkflowNamespaces, namespace) {
		return fmt.Sprintf("its runs would go to namespace %s; set spec.workflow.namespace to one of the controller's --workflow-namespaces %v", namespace, p.options.WorkflowNamespaces)
	}
	return ""
}

// findOverlaps leaves an app that two AppGraphs select to the older one.
func (p *pass) findOverlaps(ctx context.Context, fingerprint uint64) error {
	graphs, err := p.allGraphs(ctx)
	p.overlaps = map[string]string{}
	for i := range graphs {
		other := &graphs[i]
		if other.UID == p.graph.UID || other.DeletionTimestamp != nil || p.forbidden(other) != "" {
			continue
		}
		name, theirs := argocd.ID(other.Namespace, other.Name), p.layouts.of(other, p.in, fingerprint)
		older := cmp.Or(other.CreationTimestamp.Compare(p.graph.CreationTimestamp.Time), cmp.Compare(name, argocd.ID(p.graph.Namespace, p.graph.Name))) < 0
		for _, id := range p.facts.Layout.Apps {
			if node := theirs.Nodes[id]; node != nil && node.Selected() {
				if p.overlaps[id] = name; older {
					p.facts.Contested[id] = name
				}
			}
		}
	}
	return err
}

func (p *pass) request() *v1alpha1.Request {
	request := &v1alpha1.Request{}
	if json.Unmarshal([]byte(p.graph.Annotations[v1alpha1.AnnotationRequest]), request) != nil || request.ID == "" ||
		p.memory.status.Answer != nil && p.memory.status.Answer.ID == request.ID {
		return nil
	}
	refusal := ""
	switch {
	// One that came with the object, from a backup or a copy, is not meant for now.
	case p.memory.status.Conditions == nil:
		refusal = "the AppGraph had not been reconciled yet; ask again"
	case request.IgnoreDependencies && (request.Reason == "" || len(request.Apps) == 0):
		refusal = "ignoring dependencies needs apps and a reason"
	case request.Revisions != nil && len(request.Apps) != 1:
		refusal = "a rollback is for exactly one app"
	default:
		return request
	}
	p.memory.status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: refusal}
	return nil
}
