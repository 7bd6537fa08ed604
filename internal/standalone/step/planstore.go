package step

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
)

const planKey = "plan.json"

// labelConfigMapType lets the engine take parameters from a ConfigMap.
const labelConfigMapType = "workflows.argoproj.io/configmap-type"

// PlanStore holds the plan that the steps of a run share.
type PlanStore interface {
	// Load returns the plan, which the caller must not change.
	Load(ctx context.Context) (*logic.Plan, error)
	// Update applies change to the newest plan. change may be called more than once.
	Update(ctx context.Context, change func(*logic.Plan)) error
}

// PrivatePlan is a PlanStore for a step that planned for itself.
type PrivatePlan struct{ Plan *logic.Plan }

// Load implements PlanStore.
func (p PrivatePlan) Load(context.Context) (*logic.Plan, error) { return p.Plan, nil }

// Update implements PlanStore.
func (p PrivatePlan) Update(_ context.Context, change func(*logic.Plan)) error {
	change(p.Plan)
	return nil
}

// PlanConfigMap is a PlanStore in a ConfigMap.
type PlanConfigMap struct {
	Client client.Client
	Key    types.NamespacedName
}

// Create stores the plan until its Workflow is deleted. A plan that is already there stays.
func (p PlanConfigMap) Create(ctx context.Context, plan *logic.Plan, owner string, uid types.UID) error {
	data, err := encodePlan(plan)
	if err != nil {
		return err
	}
	stored := &corev1.ConfigMap{Data: data}
	stored.Namespace, stored.Name = p.Key.Namespace, p.Key.Name
	stored.Labels = map[string]string{v1alpha1.LabelManagedBy: v1alpha1.ManagedBy}
	if hasRevisionKeys := len(data) > 1; hasRevisionKeys {
		stored.Labels[labelConfigMapType] = "Parameter"
	}
	if uid != "" {
		stored.OwnerReferences = []metav1.OwnerReference{{APIVersion: argoapi.GroupVersion.String(), Kind: "Workflow", Name: owner, UID: uid}}
	}
	return client.IgnoreAlreadyExists(p.Client.Create(ctx, stored))
}

// encodePlan repeats the revisions of each gated app in a key that the engine can read.
func encodePlan(plan *logic.Plan) (map[string]string, error) {
	encoded, err := json.Marshal(plan)
	data := map[string]string{planKey: string(encoded)}
	for id, target := range plan.Apps {
		if target.Gated {
			data[workflow.RevisionsKey(id)] = workflow.RevisionsText(target.Revisions)
		}
	}
	return data, err
}

// DecodePlan reads the plan in a ConfigMap.
func DecodePlan(stored *corev1.ConfigMap) (*logic.Plan, error) {
	plan := &logic.Plan{}
	if err := json.Unmarshal([]byte(stored.Data[planKey]), plan); err != nil {
		return nil, fmt.Errorf("ConfigMap %s holds no plan: %w", stored.Name, err)
	}
	return plan, nil
}

func (p PlanConfigMap) get(ctx context.Context) (*corev1.ConfigMap, *logic.Plan, error) {
	stored := &corev1.ConfigMap{}
	if err := p.Client.Get(ctx, p.Key, stored); err != nil {
		return nil, nil, fmt.Errorf("reading the plan: %w", err)
	}
	plan, err := DecodePlan(stored)
	return stored, plan, err
}

// Load implements PlanStore.
func (p PlanConfigMap) Load(ctx context.Context) (*logic.Plan, error) {
	_, plan, err := p.get(ctx)
	return plan, err
}

// Update implements PlanStore.
func (p PlanConfigMap) Update(ctx context.Context, change func(*logic.Plan)) error {
	return retry.RetryOnConflict(wait.Backoff{Steps: 50, Duration: 20 * time.Millisecond, Jitter: 4}, func() error {
		stored, plan, err := p.get(ctx)
		if err != nil {
			return err
		}
		change(plan)
		data, err := encodePlan(plan)
		if err != nil || data[planKey] == stored.Data[planKey] {
			return err
		}
		stored.Data = data
		return p.Client.Update(ctx, stored)
	})
}
