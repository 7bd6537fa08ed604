package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// object has the fields in which Kubernetes' own kinds and most custom ones tell of trouble.
type object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Type     string               `json:"type"`
		Suspend  bool                 `json:"suspend"`
		Paused   bool                 `json:"paused"`
		Replicas *int64               `json:"replicas"`
		Selector metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
	Status struct {
		Phase           string         `json:"phase"`
		Health          argoapi.Health `json:"health"`
		Conditions      []condition    `json:"conditions"`
		ReadyReplicas   int64          `json:"readyReplicas"`
		UpdatedReplicas int64          `json:"updatedReplicas"`
		// These are a CronJob's.
		LastScheduleTime   metav1.Time               `json:"lastScheduleTime"`
		LastSuccessfulTime metav1.Time               `json:"lastSuccessfulTime"`
		LoadBalancer       corev1.LoadBalancerStatus `json:"loadBalancer"`
	} `json:"status"`
}

type condition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

func (c condition) bad() bool {
	return c.Status == string(metav1.ConditionFalse) && slices.Contains([]string{"Ready", "Available", "Progressing", "Healthy"}, c.Type) ||
		c.Status == string(metav1.ConditionTrue) && slices.Contains([]string{"Failed", "Degraded", "Stalled", "ReplicaFailure"}, c.Type)
}

// join leaves out the parts that are empty.
func join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// trouble says what is wrong with the object, or returns "". Its pods know more than it does.
func (o *object) trouble(ctx context.Context, cluster client.Client) string {
	own := o.ownTrouble()
	if complete := slices.ContainsFunc(o.Status.Conditions, func(c condition) bool { return c.Type == "Complete" }); complete {
		return ""
	}
	for _, pod := range o.pods(ctx, cluster) {
		if why := podTrouble(ctx, cluster, &pod); why != "" {
			return "pod " + pod.Name + ": " + why
		}
	}
	if own == "" {
		return ""
	}
	return join(own, lastWarning(ctx, cluster, &o.ObjectMeta))
}

func (o *object) ownTrouble() string {
	if o.Kind == "Rollout" && o.Status.Phase == "Paused" {
		return "is paused until it is promoted"
	}
	if o.Kind == "Job" && o.Spec.Suspend || o.Kind == "Deployment" && o.Spec.Paused {
		return "is suspended"
	}
	// The most specific condition comes last.
	for _, c := range slices.Backward(o.Status.Conditions) {
		if c.bad() {
			return join(cmp.Or(c.Reason, c.Type+" is "+c.Status), c.Message)
		}
	}
	wanted, scales := ptr.Deref(o.Spec.Replicas, 0), o.Kind == "Deployment" || o.Kind == "StatefulSet"
	switch health := o.Status.Health.Status; {
	case o.DeletionTimestamp != nil:
		return "is being deleted, and waits for " + strings.Join(o.Finalizers, ", ")
	case o.Kind == "Application" && health != argoapi.Healthy:
		return "is " + health
	case o.Kind == "CronJob" && o.Status.LastSuccessfulTime.Before(&o.Status.LastScheduleTime):
		return "its last run, of " + o.Status.LastScheduleTime.UTC().Format(time.RFC3339) + ", has not succeeded"
	case o.Kind == "PersistentVolumeClaim" && o.Status.Phase != string(corev1.ClaimBound):
		return "is " + o.Status.Phase
	case (o.Kind == "Ingress" || o.Spec.Type == string(corev1.ServiceTypeLoadBalancer)) && len(o.Status.LoadBalancer.Ingress) == 0:
		return "has no load balancer"
	case scales && min(o.Status.ReadyReplicas, o.Status.UpdatedReplicas) < wanted:
		return fmt.Sprintf("%d of %d replicas are updated and ready", min(o.Status.ReadyReplicas, o.Status.UpdatedReplicas), wanted)
	}
	return ""
}

// pods returns those that the object runs, the newest first, as far as they may be listed.
func (o *object) pods(ctx context.Context, cluster client.Client) []corev1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(&o.Spec.Selector)
	runsPods := slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Rollout"}, o.Kind)
	if !runsPods || err != nil || selector.Empty() {
		return nil
	}
	return listPods(ctx, cluster, o.Namespace, client.MatchingLabelsSelector{Selector: selector})
}

// listPods returns the newest first, and none where they may not be listed.
func listPods(ctx context.Context, cluster client.Client, namespace string, matching client.ListOption) []corev1.Pod {
	list := &corev1.PodList{}
	if cluster.List(ctx, list, client.InNamespace(namespace), matching) != nil {
		return nil
	}
	slices.SortFunc(list.Items, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return list.Items
}

func podTrouble(ctx context.Context, cluster client.Client, pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Reason == "Evicted" {
		return ""
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse {
			return join(c.Reason, c.Message)
		}
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		switch waiting := container.State.Waiting; {
		case container.Ready:
		case ended != nil && ended.ExitCode != 0:
			return join(fmt.Sprintf("container %s exited with code %d", container.Name, ended.ExitCode), ended.Reason, ended.Message)
		case waiting != nil && waiting.Message != "":
			return join(waiting.Reason, waiting.Message)
		default:
			// A failing probe or a missing volume shows only in Events.
			return join("container "+container.Name+" is not ready", lastWarning(ctx, cluster, &pod.ObjectMeta))
		}
	}
	return ""
}

func lastWarning(ctx context.Context, cluster client.Client, about *metav1.ObjectMeta) string {
	list := &corev1.EventList{}
	fields := client.MatchingFields{"involvedObject.uid": string(about.UID), "type": corev1.EventTypeWarning}
	if cluster.List(ctx, list, client.InNamespace(about.Namespace), fields) != nil || len(list.Items) == 0 {
		return ""
	}
	return strings.TrimSpace(slices.MaxFunc(list.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) }).Message)
}
