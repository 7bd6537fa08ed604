package diagnose

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
)

// tailLines leaves room for those of Argo's executor, which has one for each output.
const tailLines = 80

// WithLastLine adds to a message the last line of the gate or the hook that an app has failed on, if its log may be read.
// That is for a person's own screen: a log may hold what the readers of a status must not see.
func (d *Doctor) WithLastLine(ctx context.Context, message, app string, failure *v1alpha1.Failure) string {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	cluster, err := d.connect()
	if failure == nil || err != nil {
		return message
	}
	for _, pod := range failedPods(ctx, cluster, app, failure) {
		switch line := d.lastLine(ctx, &pod); {
		case line == "":
		case strings.Contains(message, line):
			return message
		default:
			return message + "; its last line: " + line
		}
	}
	return message
}

// failedPods returns the pods that may tell why, the newest first.
func failedPods(ctx context.Context, cluster client.Client, id string, failure *v1alpha1.Failure) []corev1.Pod {
	if failure.Workflow != "" {
		return gatePods(ctx, cluster, failure)
	}
	app := &argoapi.Application{}
	namespace, name := argoapi.SplitID(id)
	if cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, app) != nil || app.Spec.Destination.Cluster() != argoapi.LocalCluster {
		return nil
	}
	for _, hook := range app.LastOperation().FailedHooks() {
		// The failure may be about something else than the last operation.
		if strings.Contains(failure.Message, " hook "+hook.Name+" ") {
			return hookPods(ctx, cluster, hook)
		}
	}
	return nil
}

func gatePods(ctx context.Context, cluster client.Client, failure *v1alpha1.Failure) []corev1.Pod {
	namespace, name := argoapi.SplitID(failure.Workflow)
	return slices.DeleteFunc(workflowPods(ctx, cluster, namespace, name), func(pod corev1.Pod) bool {
		return pod.Annotations["workflows.argoproj.io/node-id"] != failure.Node
	})
}

func workflowPods(ctx context.Context, cluster client.Client, namespace, name string) []corev1.Pod {
	return listPods(ctx, cluster, namespace, client.MatchingLabels{"workflows.argoproj.io/workflow": name})
}

func hookPods(ctx context.Context, cluster client.Client, hook argoapi.ResourceRef) []corev1.Pod {
	switch hook.Kind {
	case "Pod":
		return listPods(ctx, cluster, hook.Namespace, client.MatchingFields{"metadata.name": hook.Name})
	case "Workflow":
		return workflowPods(ctx, cluster, hook.Namespace, hook.Name)
	}
	if found := read(ctx, cluster, hook); found != nil {
		return found.pods(ctx, cluster)
	}
	return nil
}

// lastLine returns that of the pod's first container that has failed, or "".
func (d *Doctor) lastLine(ctx context.Context, pod *corev1.Pod) string {
	containers := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	failed := slices.IndexFunc(containers, func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	})
	core, err := corev1client.NewForConfig(d.config)
	if failed < 0 || err != nil {
		return ""
	}
	options := &corev1.PodLogOptions{Container: containers[failed].Name, TailLines: ptr.To[int64](tailLines)}
	log, err := core.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx)
	if err != nil {
		return ""
	}
	return workflow.LastLine(string(log))
}
