package diagnose

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

func TestCause(t *testing.T) {
	const (
		deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2, selector: {matchLabels: {app: web}}}, status: {readyReplicas: 1, updatedReplicas: 2}}"
		pod        = deployment + "\n{apiVersion: v1, kind: Pod, metadata: {name: web-1, uid: u, labels: {app: web}}, status: "
		warning    = "\n{apiVersion: v1, kind: Event, metadata: {name: e}, type: Warning, involvedObject: {uid: u}, message: "
	)
	for objects, want := range map[string]string{
		deployment: "Deployment web: 1 of 2 replicas are updated and ready",
		pod + "{containerStatuses: [{name: main, state: {running: {}}}]}}" + warning + "Readiness probe failed}":                                                          "Deployment web: pod web-1: container main is not ready: Readiness probe failed",
		pod + "{containerStatuses: [{name: main, state: {waiting: {reason: ErrImagePull, message: not found}}}]}}":                                                        "Deployment web: pod web-1: ErrImagePull: not found",
		pod + "{containerStatuses: [{name: main, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}}]}}":                                                         "Deployment web: pod web-1: container main exited with code 137: OOMKilled",
		pod + `{conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes}]}}`:                                                          "Deployment web: pod web-1: Unschedulable: no nodes",
		"{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, uid: u}, status: {phase: Pending}}" + warning + "no class}":                                 "PersistentVolumeClaim data: is Pending: no class",
		"{apiVersion: v1, kind: Service, metadata: {name: edge}, spec: {type: LoadBalancer, selector: {app: web}}}":                                                       "Service edge: has no load balancer",
		`{apiVersion: batch/v1, kind: CronJob, metadata: {name: backup}, status: {lastScheduleTime: "2030-01-02T00:00:00Z", lastSuccessfulTime: "2030-01-01T00:01:00Z"}}`: "CronJob backup: its last run, of 2030-01-02T00:00:00Z, has not succeeded",
		"{apiVersion: batch/v1, kind: Job, metadata: {name: backfill}, spec: {suspend: true}}":                                                                            "Job backfill: is suspended",
		strings.Replace(deployment, "readyReplicas: 1", "readyReplicas: 2", 1):                                                                                            "",
	} {
		app := &argoapi.Application{Spec: argoapi.Spec{Destination: argoapi.Destination{Name: argoapi.LocalCluster}}}
		cluster := fake.NewClientBuilder().WithRESTMapper(testrestmapper.TestOnlyStaticRESTMapper(kube.Scheme())).
			WithIndex(&corev1.Event{}, "type", func(o client.Object) []string { return []string{o.(*corev1.Event).Type} }).
			WithIndex(&corev1.Event{}, "involvedObject.uid", func(o client.Object) []string { return []string{string(o.(*corev1.Event).InvolvedObject.UID)} })
		for line := range strings.Lines(objects) {
			object := &unstructured.Unstructured{}
			if err := yaml.Unmarshal([]byte(line), object); err != nil {
				t.Fatal(err)
			}
			object.SetNamespace("shop")
			if cluster.WithObjects(object); app.Status.Resources == nil {
				app.Status.Resources = []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{
					Group: object.GroupVersionKind().Group, Kind: object.GetKind(), Namespace: "shop", Name: object.GetName(),
				}}}
			}
		}
		if got := Cause(t.Context(), cluster.Build(), app); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		// A namesake in our own cluster says nothing of an app in another.
		if app.Spec.Destination.Name = "prod"; Cause(t.Context(), cluster.Build(), app) != "" {
			t.Error("an app in another cluster was diagnosed")
		}
	}
}
