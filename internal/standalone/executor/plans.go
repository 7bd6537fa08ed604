package executor

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

// plans reads each plan once for all the steps of a Standalone. While that holds the Workflow, only its own steps change them.
type plans struct {
	direct    client.Client
	namespace string
	mutex     sync.Mutex
	loaded    map[string]*logic.Plan
}

func newPlans(direct client.Client, namespace string) *plans {
	return &plans{direct: direct, namespace: namespace, loaded: map[string]*logic.Plan{}}
}

func (p *plans) store(name string) step.Store {
	return loadedPlan{step.PlanConfigMap{Client: p.direct, Key: client.ObjectKey{Namespace: p.namespace, Name: name}}, p}
}

type loadedPlan struct {
	step.PlanConfigMap
	*plans
}

func (p loadedPlan) Load(ctx context.Context) (plan *logic.Plan, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.loaded[p.Key.Name] == nil {
		p.loaded[p.Key.Name], err = p.PlanConfigMap.Load(ctx)
	}
	return p.loaded[p.Key.Name], err
}

func (p loadedPlan) Update(ctx context.Context, change func(*logic.Plan)) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	delete(p.loaded, p.Key.Name)
	return p.PlanConfigMap.Update(ctx, change)
}
