package diagnose

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// LastLine returns that of the log of a gate which has failed, or "" where its pod is gone or may not be read.
func (d *Doctor) LastLine(ctx context.Context, failure *v1alpha1.Failure) string {
	if failure == nil || failure.Workflow == "" {
		return ""
	}
	core, err := corev1client.NewForConfig(d.config)
	if err != nil {
		return ""
	}
	namespace, workflow := argoapi.SplitID(failure.Workflow)
	pods, err := core.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: "workflows.argoproj.io/workflow=" + workflow})
	if err != nil {
		return ""
	}
	for i := range pods.Items {
		if pod := &pods.Items[i]; pod.Annotations["workflows.argoproj.io/node-id"] == failure.Node {
			log, err := core.Pods(namespace).GetLogs(pod.Name, &corev1.PodLogOptions{Container: "main", TailLines: ptr.To[int64](10)}).DoRaw(ctx)
			if err == nil {
				return lastOwnLine(string(log))
			}
		}
	}
	return ""
}

// lastOwnLine leaves out what Argo's executor adds once the command has ended.
func lastOwnLine(log string) (last string) {
	for line := range strings.Lines(log) {
		if line = strings.TrimSpace(line); line != "" && !strings.Contains(line, "argo=true") && !strings.HasPrefix(line, "Error: exit status ") {
			last = line
		}
	}
	return argoapi.OneLine(last)
}
