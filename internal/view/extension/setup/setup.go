// Package setup prints all that Argo CD needs to show syncdag in its UI.
package setup

import (
	"embed"
	"encoding/base64"
	"fmt"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/internal/view/extension"
)

const (
	// ProxySetting is the key of argocd-cmd-params-cm that turns the proxy on.
	ProxySetting = "server.enable.proxy.extension"
	// ScriptFile is the key of the ConfigMap. Argo CD takes only a name that begins with "extension".
	ScriptFile = "extension-syncdag.js"
	// Folder is where Argo CD's server looks for scripts.
	Folder = "/tmp/extensions"
)

// policy lets those who may read every app view, and administrators act. The two roles are for everyone else.
var policy = fmt.Sprintf(`p, role:readonly, extensions, invoke, %[1]s, allow
p, role:admin, extensions, invoke, %[2]s, allow
p, role:syncdag-viewer, extensions, invoke, %[1]s, allow
p, role:syncdag-approver, extensions, invoke, %[2]s, allow`, extension.View.Name, extension.Act.Name)

//go:embed *.tmpl
var files embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"indent": indent,
	"base64": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
}).ParseFS(files, "*.tmpl"))

// Place says where Argo CD and the controller are.
type Place struct{ ArgoCDNamespace, ControllerNamespace string }

// URL is where Argo CD's server reaches the controller.
func (p Place) URL() string {
	return fmt.Sprintf("http://%s.%s.svc:%d", extension.Name, p.ControllerNamespace, extension.Port)
}

// Component is for Argo CD's plain manifests. Partial manifests would be shorter, but `kubectl apply` of them would wipe its settings.
func Component(place Place) (string, error) { return render("kustomization.yaml.tmpl", place) }

// HelmValues are for Argo CD's chart.
func HelmValues(place Place) (string, error) { return render("values.yaml.tmpl", place) }

// parts are what both forms have.
type parts struct {
	ArgoCDNamespace, Name, ProxySetting, Backends, Policy string
	Mount, Volume, ScriptFile, Script                     string
}

func render(file string, place Place) (string, error) {
	for _, namespace := range []string{place.ArgoCDNamespace, place.ControllerNamespace} {
		if validation.IsDNS1123Label(namespace) != nil {
			return "", fmt.Errorf("%q is not a valid namespace", namespace)
		}
	}
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, file, parts{
		ArgoCDNamespace: place.ArgoCDNamespace, Name: extension.Name, ProxySetting: ProxySetting, Policy: policy,
		Backends: backend(extension.View, place) + backend(extension.Act, place),
		Mount:    fmt.Sprintf("{name: %s, mountPath: %s/syncdag, readOnly: true}", extension.Name, Folder),
		// Argo CD must start even where the ConfigMap has gone.
		Volume:     fmt.Sprintf("{name: %[1]s, configMap: {name: %[1]s, optional: true}}", extension.Name),
		ScriptFile: ScriptFile, Script: Script(),
	})
	return text.String(), err
}

// backend is an entry of argocd-cm.
func backend(access extension.Access, place Place) string {
	return fmt.Sprintf(`%s: |
  services:
    - url: %s
      headers:
        - {name: %s, value: "%s"}
`, access.Setting(), place.URL(), extension.SecretHeader, access.SecretReference())
}

// indent leaves empty lines empty, and drops the last line's end.
func indent(width int, text string) string {
	var indented strings.Builder
	for line := range strings.Lines(strings.TrimSuffix(text, "\n")) {
		if line != "\n" {
			indented.WriteString(strings.Repeat(" ", width))
		}
		indented.WriteString(line)
	}
	return indented.String()
}
