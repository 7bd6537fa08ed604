package check

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/view/extension"
	"github.com/syncdag/syncdag/internal/view/extension/setup"
)

// extensionParts are all that the extension needs.
type extensionParts struct {
	controller, server                   appsv1.Deployment
	service                              corev1.Service
	secret                               corev1.Secret
	settings, parameters, rights, script corev1.ConfigMap
}

func wholeExtension() *extensionParts {
	named := func(namespace, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/part-of": "argocd"}}
	}
	configMap := func(name string, data map[string]string) corev1.ConfigMap {
		return corev1.ConfigMap{ObjectMeta: named("argocd", name), Data: data}
	}
	const url = "url: http://syncdag-extension.syncdag.svc:8082, "
	p := &extensionParts{
		controller: appsv1.Deployment{ObjectMeta: named("syncdag", "syncdag-controller")},
		server:     appsv1.Deployment{ObjectMeta: named("argocd", "cd-server")},
		service:    corev1.Service{ObjectMeta: named("syncdag", extension.Name)},
		secret:     corev1.Secret{ObjectMeta: named("argocd", extension.Name), Data: map[string][]byte{"view": []byte("a"), "act": []byte("b")}},
		settings: configMap("argocd-cm", map[string]string{
			"extension.config.syncdag": url + "$syncdag-extension:view", "extension.config.syncdag-act": url + "$syncdag-extension:act",
		}),
		parameters: configMap("argocd-cmd-params-cm", map[string]string{setup.ProxySetting: "true"}),
		rights:     configMap("argocd-rbac-cm", map[string]string{"policy.csv": "g, a, b\np, role:readonly, extensions, invoke, syncdag, allow"}),
		script:     corev1.ConfigMap{ObjectMeta: named("argocd", extension.Name), BinaryData: map[string][]byte{setup.ScriptFile: []byte(setup.Script())}},
	}
	p.controller.Spec.Template.Spec.Containers = []corev1.Container{{Args: []string{"--extension-address=:8082"}}}
	p.server.Spec.Template.Spec.Containers = []corev1.Container{{
		Args: []string{"/usr/local/bin/argocd-server"}, VolumeMounts: []corev1.VolumeMount{{Name: extension.Name, MountPath: "/tmp/extensions/syncdag"}},
	}}
	return p
}

func TestEachPartThatTheExtensionLacksIsNamed(t *testing.T) {
	stopListening := func(p *extensionParts) {
		p.controller.Spec.Template.Spec.Containers[0].Args[0] = "--extension-address=0"
	}
	for _, c := range []struct {
		want string
		edit func(*extensionParts)
	}{
		{"", func(*extensionParts) {}},
		{"", func(p *extensionParts) { stopListening(p); p.settings.Data, p.script.BinaryData = nil, nil }},
		{"does not listen", stopListening},
		{"the Service syncdag-extension is missing", func(p *extensionParts) { p.service.Name = "other" }},
		{"the Secret syncdag-extension is missing", func(p *extensionParts) { p.secret.Name = "other" }},
		{"lacks the label", func(p *extensionParts) { p.secret.Labels = nil }},
		{"yet to be filled in", func(p *extensionParts) { p.secret.Data = nil }},
		{"nobody may act", func(p *extensionParts) { p.secret.Data["act"] = []byte("a") }},
		{"lacks extension.config.syncdag-act", func(p *extensionParts) { delete(p.settings.Data, extension.Act.Setting()) }},
		{"does not send $syncdag-extension:view", func(p *extensionParts) {
			p.settings.Data[extension.View.Setting()] = p.settings.Data[extension.Act.Setting()]
		}},
		{"does not lead to the controller", func(p *extensionParts) { p.settings.Data[extension.View.Setting()] = "$syncdag-extension:view" }},
		{"lets nobody invoke", func(p *extensionParts) {
			p.rights.Data["policy.csv"] = "p, role:readonly, extensions, invoke, metrics, allow"
		}},
		{"with the script is missing", func(p *extensionParts) { p.script.Name = "other" }},
		{"another version", func(p *extensionParts) { p.script.BinaryData[setup.ScriptFile] = []byte("older") }},
		{"proxy is off", func(p *extensionParts) { p.parameters.Name = "other" }},
		{"does not mount", func(p *extensionParts) { p.server.Spec.Template.Spec.Containers[0].VolumeMounts = nil }},
		{"is seen to run argocd-server", func(p *extensionParts) { p.server.Namespace = "other" }},
	} {
		p := wholeExtension()
		c.edit(p)
		checker := checkerOf(&p.controller, &p.server, &p.service, &p.secret, &p.settings, &p.parameters, &p.rights, &p.script)
		checker.extension(t.Context(), checker.workloads(t.Context()))
		wantComplaint(t, checker, c.want)
	}
}
