package setup

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// The tests on the real stack run the component through Kustomize, and Argo CD with the result.
func TestTheChartGetsWhatThePlainManifestsGet(t *testing.T) {
	place := Place{ArgoCDNamespace: "123", ControllerNamespace: "ops"}
	var component struct{ Patches []struct{ Patch string } }
	var values struct {
		Configs struct{ Params, CM, RBAC map[string]string }
		Server  struct {
			Volumes      []corev1.Volume
			VolumeMounts []corev1.VolumeMount
		}
		ExtraObjects []corev1.ConfigMap
	}
	var parameters, settings, rights corev1.ConfigMap
	var server struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	decode := func(text string, err error, into any) {
		t.Helper()
		if err == nil {
			err = yaml.Unmarshal([]byte(text), into)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := Component(place)
	decode(text, err, &component)
	for i, into := range []any{&parameters, &settings, &rights, &server} {
		decode(component.Patches[i].Patch, nil, into)
	}
	text, err = HelmValues(place)
	decode(text, err, &values)

	pod, script := server.Spec.Template.Spec, values.ExtraObjects[0]
	differences := cmp.Diff(parameters.Data, values.Configs.Params) + cmp.Diff(settings.Data, values.Configs.CM) + cmp.Diff(rights.Data, values.Configs.RBAC) +
		cmp.Diff(pod.Volumes, values.Server.Volumes) + cmp.Diff(pod.Containers[0].VolumeMounts, values.Server.VolumeMounts)
	if differences != "" {
		t.Error(differences)
	}
	if script.Namespace != "123" || script.Name != pod.Volumes[0].ConfigMap.Name || string(script.BinaryData[ScriptFile]) != Script() {
		t.Errorf("the script is not in the volume: %+v", script.ObjectMeta)
	}
	if act := settings.Data["extension.config.syncdag-act"]; !strings.Contains(act, "http://syncdag-extension.ops.svc:8082") || !strings.Contains(act, "$syncdag-extension:act") {
		t.Error(act)
	}
	if strings.Contains(text, "{{") {
		t.Error("the chart would take some of its values for a template")
	}
}

func TestANamespaceCannotAddToTheYAML(t *testing.T) {
	if _, err := Component(Place{ArgoCDNamespace: "argocd", ControllerNamespace: "a\nb: c"}); err == nil || !strings.Contains(err.Error(), "not a valid namespace") {
		t.Error(err)
	}
}
