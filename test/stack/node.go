package stack

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Annotations that tell the stand-in node how a Deployment, a Job or a claim turns out. A claim that fails stays Pending.
const (
	ReadyAfter = "example.com/ready-after"
	Fails      = "example.com/fails"
)

const defaultReadyAfter = 500 * time.Millisecond

// Node stands in for the kubelet and the workload controllers. It runs each
// pod's real command, and turns Deployments and Jobs ready after a set time.
type Node struct {
	stack   *Stack
	seen    sync.Map
	pods    sync.Map // types.UID to context.CancelFunc
	running sync.WaitGroup
}

func (s *Stack) startNode() error {
	if s.RealNode() {
		return s.joinKubelet()
	}
	n := &Node{stack: s}
	s.Node = n
	go s.Watch(s.lifetime, func() client.ObjectList { return &corev1.PodList{} }, n.seePod)
	go s.Watch(s.lifetime, func() client.ObjectList { return &appsv1.DeploymentList{} }, n.seeWorkload)
	go s.Watch(s.lifetime, func() client.ObjectList { return &batchv1.JobList{} }, n.seeWorkload)
	go s.Watch(s.lifetime, func() client.ObjectList { return &corev1.PersistentVolumeClaimList{} }, n.seeWorkload)
	return nil
}

func (n *Node) seeWorkload(workload client.Object, deleted bool) {
	generation := workload.GetGeneration()
	if _, known := n.seen.LoadOrStore(fmt.Sprint(workload.GetUID(), generation), true); known || deleted {
		return
	}
	delay, err := time.ParseDuration(workload.GetAnnotations()[ReadyAfter])
	if err != nil {
		delay = defaultReadyAfter
	}
	fails := workload.GetAnnotations()[Fails] == "true"
	time.AfterFunc(delay, func() {
		n.setStatus(workload, func() bool {
			switch typed := workload.(type) {
			case *appsv1.Deployment:
				typed.Status = deploymentStatus(typed, fails)
			case *batchv1.Job:
				typed.Status = jobStatus(fails)
			case *corev1.PersistentVolumeClaim:
				typed.Status.Phase = corev1.ClaimBound
				return !fails
			}
			return workload.GetGeneration() == generation
		})
	})
}

// setStatus outlasts conflicts and outages. change returns false to write nothing.
func (n *Node) setStatus(object client.Object, change func() bool) {
	ctx, uid := n.stack.lifetime, object.GetUID()
	for ctx.Err() == nil && object.GetUID() == uid && change() {
		err := n.stack.Client.Status().Update(ctx, object)
		if err == nil || apierrors.IsInvalid(err) {
			return
		}
		if !apierrors.IsConflict(err) {
			time.Sleep(200 * time.Millisecond)
		}
		if apierrors.IsNotFound(n.stack.Client.Get(ctx, client.ObjectKeyFromObject(object), object)) && !n.stack.starting(ctx) {
			return
		}
	}
}

// starting reports an API server that answers but may not yet know all that it stores.
func (s *Stack) starting(ctx context.Context) bool {
	return s.Client.Get(ctx, client.ObjectKey{Name: "argocd"}, &corev1.Namespace{}) != nil
}

func deploymentStatus(deployment *appsv1.Deployment, fails bool) appsv1.DeploymentStatus {
	replicas := ptr.Deref(deployment.Spec.Replicas, 1)
	status := appsv1.DeploymentStatus{ObservedGeneration: deployment.Generation, Replicas: replicas, UpdatedReplicas: replicas}
	if fails {
		status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"}}
	} else {
		status.ReadyReplicas, status.AvailableReplicas = replicas, replicas
	}
	return status
}

func jobStatus(fails bool) batchv1.JobStatus {
	now := metav1.Now()
	status := batchv1.JobStatus{StartTime: &now, CompletionTime: &now, Succeeded: 1}
	kinds, message := []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}, ""
	if fails {
		status = batchv1.JobStatus{StartTime: &now, Failed: 1}
		kinds, message = []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}, "Job has reached the specified backoff limit"
	}
	for _, kind := range kinds {
		status.Conditions = append(status.Conditions, batchv1.JobCondition{Type: kind, Status: corev1.ConditionTrue, Message: message})
	}
	return status
}
