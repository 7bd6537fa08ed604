package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/test/stack"
)

// renderChart takes its values as YAML.
func renderChart(values string) (string, error) {
	return cluster.Run(values, "helm", "template", filepath.Join(stack.Root(), "deploy", "chart"), "-n", "ops", "--values", "-")
}

func allOfKind[T any](w *world, stream, kind string) []T {
	w.Helper()
	var objects []T
	for document := range strings.SplitSeq(stream, "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			var object T
			w.must(yaml.UnmarshalStrict([]byte(document), &object))
			objects = append(objects, object)
		}
	}
	if objects == nil {
		w.Fatalf("there is no %s", kind)
	}
	return objects
}

func TestTheChartsValuesReachTheControllerAndItsAccounts(t *testing.T) {
	w := parallelWorld(t)
	const podFields = `
imagePullSecrets: [{name: registry}]
nodeSelector: {pool: "true"}
tolerations: [{key: pool, value: "namespace: argocd {{ 1 }}"}]
affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}
topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
priorityClassName: high
`
	plain, err := renderChart("")
	w.must(err)
	rendered, err := renderChart(podFields + `replicas: 2
resources: {requests: {cpu: 1}, limits: null}
serviceMonitor: {enabled: true, interval: 15s, labels: {release: metrics}}`)
	w.must(err)

	want := allOfKind[appsv1.Deployment](w, plain, "Deployment")[0].Spec
	*want.Replicas = 2
	want.Template.Spec.Containers[0].Resources = corev1.ResourceRequirements{}
	w.must(yaml.Unmarshal([]byte("requests: {cpu: 1, memory: 128Mi}"), &want.Template.Spec.Containers[0].Resources))
	w.must(yaml.Unmarshal([]byte(podFields), &want.Template.Spec))
	if diff := cmp.Diff(want, allOfKind[appsv1.Deployment](w, rendered, "Deployment")[0].Spec); diff != "" {
		t.Error(diff)
	}
	for _, account := range allOfKind[corev1.ServiceAccount](w, rendered, "ServiceAccount") {
		if !cmp.Equal(account.ImagePullSecrets, want.Template.Spec.ImagePullSecrets) {
			t.Errorf("%s has the pull secrets %v", account.Name, account.ImagePullSecrets)
		}
	}

	service, port := allOfKind[corev1.Service](w, rendered, "Service")[0].Spec, want.Template.Spec.Containers[0].Ports[0]
	if !cmp.Equal(service.Selector, want.Template.Labels) || service.Ports[0].TargetPort.StrVal != port.Name {
		t.Errorf("the Service does not lead to the metrics: %+v", service)
	}
	w.wantText(rendered, "kind: ServiceMonitor", `labels: {"release":"metrics"}`, `interval: "15s"`)
}

func TestTheChartsSchemaNamesABadValue(t *testing.T) {
	t.Parallel()
	for values, want := range map[string]string{
		"replica: 2":                     "replica",
		"replicas: two":                  "replicas",
		"appNamespaces: []":              "appNamespaces",
		"appNamespaces: [Argo CD]":       "appNamespaces",
		"libraryOnly: 'false'":           "libraryOnly",
		"imagePullSecrets: [registry]":   "imagePullSecrets",
		"resources: {limit: {cpu: 1}}":   "limit",
		"serviceMonitor: {enable: true}": "enable",
	} {
		if _, err := renderChart(values); err == nil || !strings.Contains(err.Error(), "schema") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", values, err)
		}
	}
	if _, err := renderChart("{global: {team: a}, enabled: true}"); err != nil {
		t.Errorf("as a subchart: %v", err)
	}
}
