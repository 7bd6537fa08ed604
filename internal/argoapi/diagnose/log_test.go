package diagnose

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

func TestAFailedHookGivesItsLastLineAndTheCommand(t *testing.T) {
	logs := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "starting\n%s of %s\n\n", r.FormValue("container"), r.URL.Path)
	}))
	defer logs.Close()
	labels := map[string]string{"job-name": "migrate"}
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "migrate"}, Spec: batchv1.JobSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}}}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "migrate-1", Labels: labels}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "proxy"}, {Name: "sql", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1}}}}
	app := &argoapi.Application{Spec: argoapi.Spec{Destination: argoapi.Destination{Name: argoapi.LocalCluster}}}
	app.Namespace, app.Name = "argocd", "db"
	app.Status.OperationState = &argoapi.OperationState{Phase: "Failed", SyncResult: &argoapi.SyncResult{Resources: []argoapi.ResourceResult{{
		ResourceRef: argoapi.ResourceRef{Group: "batch", Kind: "Job", Namespace: "shop", Name: "migrate"}, HookType: "PreSync", HookPhase: "Failed", Message: "backoff limit",
	}}}}
	cluster := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(kube.Scheme())).WithObjects(job, pod, app).Build()
	doctor := &Doctor{&rest.Config{Host: logs.URL}, func() (client.WithWatch, error) { return cluster, nil }}
	for message, want := range map[string]string{
		app.LastOperation().Cause(): "PreSync hook migrate failed: backoff limit; its log: `kubectl -n shop logs job/migrate`" +
			"; its last line: sql of /api/v1/namespaces/shop/pods/migrate-1/log",
		"was rejected": "was rejected",
	} {
		if got := doctor.WithLastLine(t.Context(), message, app.ID(), &v1alpha1.Failure{Message: message}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
