package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/due"
)

// fruitlessPause keeps due apps that no survey can start from being refreshed in a loop.
const fruitlessPause = 5 * time.Second

// survey is a plan in the making. It runs in the background, so that a slow
// repository holds up only the apps that need it.
type survey struct {
	// scope are the apps that it refreshes and may still start.
	scope graph.Set
	// cause identifies the due apps that it was begun for, and request the request.
	cause, request string
	cancel         context.CancelFunc
	done           chan struct{}
	plan           *argocd.Plan
}

func (p *pass) startSurvey(verdict due.Verdict) {
	request := ""
	if p.facts.Request != nil && !p.facts.Request.Resume {
		request = p.facts.Request.ID
	}
	apps := slices.DeleteFunc(slices.Sorted(maps.Keys(verdict.Start)), func(id string) bool {
		return slices.ContainsFunc(p.memory.surveys, func(s *survey) bool { return s.scope[id] && (request == "" || s.request == request) })
	})
	if len(apps) == 0 {
		return
	}
	cause := argocd.Hash(append([]string{request}, apps...)...)
	if again := p.memory.fruitlessAt.Add(fruitlessPause); cause == p.memory.fruitless && again.After(p.began) {
		p.wakeAt(again)
		return
	}
	wanted := p.facts.Layout.Survey(apps)
	ctx, cancel := context.WithCancel(p.lifetime)
	s := &survey{scope: graph.SetOf(slices.Collect(maps.Keys(wanted.Apps))...), cause: cause, request: request, cancel: cancel, done: make(chan struct{})}
	p.memory.surveys = append(p.memory.surveys, s)
	reconciler, key := p.graphReconciler, client.ObjectKeyFromObject(p.graph)
	go func() {
		defer cancel()
		s.plan, _, _ = reconciler.cluster.Plan(ctx, wanted) // fails only when cancelled
		close(s.done)
		reconciler.waker.wake(key)
	}()
}

// finishedSurvey removes and returns a survey that has its plan, if there is one.
func (p *pass) finishedSurvey() *survey {
	for i, s := range p.memory.surveys {
		select {
		case <-s.done:
			p.memory.surveys = slices.Delete(p.memory.surveys, i, i+1)
			if s.plan == nil {
				return nil
			}
			maps.DeleteFunc(s.plan.Apps, func(id string, _ argocd.Target) bool { return !s.scope[id] })
			return s
		default:
		}
	}
	return nil
}

// outdateSurveys keeps other surveys, which may have seen older commits, from starting the apps again.
func (p *pass) outdateSurveys(started map[string]argocd.Target) {
	for _, s := range p.memory.surveys {
		for id := range started {
			delete(s.scope, id)
		}
	}
}
