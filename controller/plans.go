package controller

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

// planCache decodes each version of a plan once, however many steps read it.
type planCache struct {
	decoded sync.Map // types.NamespacedName to decodedPlan
}

type decodedPlan struct {
	version string
	plan    *logic.Plan
}

// cachedPlan loads from the cache and writes to the API server.
type cachedPlan struct {
	step.PlanConfigMap
	shared *shared
}

func (s *shared) plan(key types.NamespacedName) cachedPlan {
	return cachedPlan{step.PlanConfigMap{Client: s.direct, Key: key}, s}
}

func (p cachedPlan) Load(ctx context.Context) (*logic.Plan, error) {
	stored := &corev1.ConfigMap{}
	if err := p.shared.cached.Get(ctx, p.Key, stored); apierrors.IsNotFound(err) {
		return p.PlanConfigMap.Load(ctx)
	} else if err != nil {
		return nil, err
	}
	entry, _ := p.shared.plans.decoded.Load(p.Key)
	if known, found := entry.(decodedPlan); found && known.version == stored.ResourceVersion {
		return known.plan, nil
	}
	plan, err := step.DecodePlan(stored)
	if err == nil {
		p.shared.plans.decoded.Store(p.Key, decodedPlan{stored.ResourceVersion, plan})
	}
	return plan, err
}

// forget drops a plan whose run is over.
func (c *planCache) forget(key types.NamespacedName) { c.decoded.Delete(key) }
