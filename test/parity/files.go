package parity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Marks on the resources. Version is an annotation.
const (
	Version   = "example.com/version"
	Finalizer = "example.com/operator"
)

// NoValidation spares Argo CD from parsing the API server's schema for each resource, which would take most of a script's time.
const NoValidation = "Validate=false"

// Files renders a commit. In them "@" stands for the copy's own namespace and "$REPO" for its repository.
func (t Tree) Files() map[string]string {
	files := map[string]string{}
	for name, app := range t.Apps {
		files["root/"+name+".yaml"] = application(name, app)
		manifests := map[string]string{"own.yaml": ownManifest(app)}
		for _, resource := range t.resourcesOf(name) {
			manifests[resource+".yaml"] = manifest(resource, t.Resources[resource], app)
		}
		folder := app.Folder + "/"
		switch {
		case app.Has("helm"):
			files[folder+"Chart.yaml"] = "{apiVersion: v2, name: chart, version: 1.0.0}"
			folder += "templates/"
		case app.Has("kustomize"):
			files[folder+"kustomization.yaml"] = "resources: [" + strings.Join(slices.Sorted(maps.Keys(manifests)), ", ") + "]"
		}
		for file, content := range manifests {
			files[folder+file] = content
		}
	}
	return files
}

func application(name string, app App) string {
	var annotations []string
	options := []string{NoValidation}
	var finalizer, helm, ignored string
	annotations = append(annotations, fmt.Sprintf("argocd.argoproj.io/sync-wave: %q", cmp.Or(app.value("wave"), "0")))
	if dependency := app.value("after"); dependency != "" {
		annotations = append(annotations, `argocd.argoproj.io/depends-on: "@-`+dependency+`"`)
	}
	if option := app.value("option"); option != "" {
		options = append(options, option+"=true")
	}
	if app.Has("finalizer") {
		finalizer = "finalizers: [resources-finalizer.argocd.argoproj.io], "
	} else if app.Has("spelled-out") {
		finalizer = "finalizers: [], "
	}
	if app.Has("helm") {
		helm = fmt.Sprintf(`, helm: {parameters: [{name: stamp, value: "%d"}]}`, app.Stamp)
	}
	if app.Has("ignore") {
		ignored, options = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]", append(options, "RespectIgnoreDifferences=true")
	}
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: "@-%s", namespace: argocd, labels: {world: "@"}, %sannotations: {%s}}
spec:
  project: "@"
  source: {repoURL: "$REPO", targetRevision: main, path: %s%s}
  destination: {server: "https://kubernetes.default.svc", namespace: "@"}
  syncPolicy: {automated: {%s}, syncOptions: [%s]}
  %s
`, name, finalizer, strings.Join(annotations, ", "), app.Folder, helm, automated(app), strings.Join(options, ", "), ignored)
}

// automated leaves out what is false, unless the app has it spelled out. Argo CD drops that from the app, and its parent then differs for ever.
func automated(app App) (fields string) {
	for _, field := range []string{"prune", "selfHeal"} {
		if isOn := app.Has(strings.ToLower(field)); isOn || app.Has("spelled-out") {
			fields += fmt.Sprintf("%s: %t, ", field, isOn)
		}
	}
	return fields
}

// ownManifest keeps an app from being empty, and has its fault.
func ownManifest(app App) string {
	if app.Fault == "typo" {
		return "apiVersion: v1\nkind: ConfigMap\nmetadata: ["
	}
	stamp := "0"
	if app.Has("helm") {
		stamp = "{{ .Values.stamp }}"
	}
	return workload(app.Folder+"-own", fmt.Sprintf(`%s: "%s", example.com/fails: "%t"`, Version, stamp, app.Fault == "unhealthy"))
}

func object(apiVersion, kind, name, annotations, rest string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\n  annotations: {%s}\n%s\n", apiVersion, kind, name, annotations, rest)
}

func workload(name, annotations string) string {
	return object("apps/v1", "Deployment", name, annotations+", example.com/ready-after: 100ms", fmt.Sprintf(`spec:
  replicas: 1
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: main, image: workload}]}}`, name))
}

func manifest(name string, resource Resource, app App) string {
	const job = "spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: job}]}}}"
	version, hook := fmt.Sprintf(`%s: "%d"`, Version, resource.Version), ", argocd.argoproj.io/hook: PreSync"
	if app.Has("helm") {
		hook = ", helm.sh/hook: pre-install"
	}
	switch resource.Kind {
	case Guarded:
		return object("v1", "ConfigMap", name, version, "  finalizers: ["+Finalizer+"]")
	case Deployment:
		return workload(name, version)
	case Service:
		return object("v1", "Service", name, version, "spec: {ports: [{port: 80}]}")
	case Claim:
		return object("v1", "PersistentVolumeClaim", name, version, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}")
	case Job:
		return object("batch/v1", "Job", name, version, job)
	case Migration:
		return object("batch/v1", "Job", name, version+hook, job)
	case Seed:
		return object("v1", "ConfigMap", name, version+hook, "")
	case Widget:
		return widget(name, version)
	}
	return object("v1", "ConfigMap", name, version, "")
}

// WidgetGroup is the API group of a widget's CRD.
func WidgetGroup(name string) string { return name + ".@.example.com" }

func widget(name, annotations string) string {
	group := WidgetGroup(name)
	definition := object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets."+group, "argocd.argoproj.io/sync-options: ServerSideApply=false", `spec:
  group: `+group+`
  scope: Namespaced
  names: {kind: Widget, listKind: WidgetList, plural: widgets, singular: widget}
  conversion: {strategy: None}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	return definition + "---\n" + object(group+"/v1", "Widget", name, annotations, "")
}
