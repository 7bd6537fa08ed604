package argocd

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/step"
)

// Cluster is how plans and steps reach Kubernetes.
type Cluster = step.Cluster

// Key turns namespace/name into an object key.
func Key(id string) types.NamespacedName { return step.Key(id) }

// PlanStore holds the plan that the steps of a run share.
type PlanStore = step.PlanStore

// PrivatePlan is a PlanStore for a step that planned for itself.
type PrivatePlan = step.PrivatePlan

// PlanConfigMap is a PlanStore in a ConfigMap.
type PlanConfigMap = step.PlanConfigMap

// DecodePlan reads the plan in a ConfigMap.
func DecodePlan(stored *corev1.ConfigMap) (*Plan, error) { return step.DecodePlan(stored) }

// Outcome is how a step ended.
type Outcome = step.Outcome

// Progress is something new that a step does or waits for.
type Progress = step.Progress

// SupersededPrefix starts the message of a step that left its app to something newer.
const SupersededPrefix = step.SupersededPrefix

// Refreshed is an app as a refresh left it.
type Refreshed = step.Refreshed

// Direct returns a Cluster that reads from the API server and watches just the apps that it waits for.
func Direct(c client.WithWatch) Cluster { return step.Direct(c) }

// Notify signals changes whenever a listed object changes, until ctx ends.
func Notify(ctx context.Context, c client.WithWatch, list client.ObjectList, changes chan<- struct{}, options ...client.ListOption) {
	step.Notify(ctx, c, list, changes, options...)
}

// KeepWatching gives read one watch after another, until ctx ends. It is for speeding
// waits up, and reports no error: their own reads tell what keeps a watch from working.
func KeepWatching(ctx context.Context, c client.WithWatch, list client.ObjectList, read func(<-chan watch.Event), options ...client.ListOption) {
	step.KeepWatching(ctx, c, list, read, options...)
}

// Signal wakes the reader of a buffered channel, unless it is about to wake anyway.
func Signal(changes chan<- struct{}) { step.Signal(changes) }
