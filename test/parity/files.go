package parity

import (
	"cmp"
	"encoding/json"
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

// OtherNamespace has the Applications with the setting elsewhere.
const OtherNamespace = "team"

// Files renders a commit. In them "@" stands for the copy's own namespace, "$REPO" for its repository and "$CHARTS" for its registry.
func (t Tree) Files() map[string]string {
	files := map[string]string{}
	for name, app := range t.Apps {
		files["root/"+name+".yaml"] = t.child(name)
		manifests, folder := t.manifests(name), app.Folder+"/"
		switch {
		case app.Has("range"):
			continue
		case app.Has("values"):
			values, _ := json.Marshal(map[string]map[string]string{"manifests": manifests}) // text always can be
			files[folder+"values.yaml"] = string(values)
			continue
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

// Charts holds the templates of each chart that the registry is to have, by the chart's name. Its first version is 1.0.0.
func (t Tree) Charts() map[string]map[string]string {
	const fromValues = "{{ range .Values.manifests }}\n---\n{{ tpl . $ }}\n{{ end }}"
	charts := map[string]map[string]string{}
	for name, app := range t.Apps {
		switch {
		case app.Has("range"):
			charts[app.Folder] = t.manifests(name)
		case app.Has("values"):
			charts[app.Folder] = map[string]string{"all.yaml": fromValues}
		}
	}
	return charts
}

// manifests holds what an app deploys, by file name.
func (t Tree) manifests(name string) map[string]string {
	app := t.Apps[name]
	manifests := map[string]string{"own.yaml": ownManifest(app)}
	for _, resource := range t.resourcesOf(name) {
		manifests[resource+".yaml"] = manifest(resource, t.Resources[resource], app)
	}
	return manifests
}

// child is what the root has of an app: its Application, or a set that makes only that.
func (t Tree) child(name string) string {
	app := t.Apps[name]
	wave := fmt.Sprintf("argocd.argoproj.io/sync-wave: %q", cmp.Or(app.value("wave"), "0"))
	if !app.Has("set") {
		return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: %s\nspec: %s\n", t.metadata(name, wave), spec(app))
	}
	return fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: "@-%s", namespace: argocd, labels: {world: "@"}, annotations: {%s}}
spec:
  generators: [{list: {elements: [{only: one}]}}]
  syncPolicy: {preserveResourcesOnDeletion: %t}
  template: {metadata: %s, spec: %s}
`, name, wave, !app.Has("finalizer"), t.metadata(name), spec(app))
}

func (t Tree) metadata(name string, annotations ...string) string {
	app := t.Apps[name]
	if dependency := app.value("after"); dependency != "" {
		annotations = append(annotations, fmt.Sprintf(`argocd.argoproj.io/depends-on: "%s/@-%s"`, t.Apps[dependency].Namespace(), dependency))
	}
	finalizer := ""
	if app.Has("finalizer") {
		finalizer = "finalizers: [resources-finalizer.argocd.argoproj.io], "
	} else if app.Has("spelled-out") {
		finalizer = "finalizers: [], "
	}
	return fmt.Sprintf(`{name: "@-%s", namespace: %s, labels: {world: "@"}, %sannotations: {%s}}`, name, app.Namespace(), finalizer, strings.Join(annotations, ", "))
}

func spec(app App) string {
	options, ignored := []string{NoValidation}, ""
	if option := app.value("option"); option != "" {
		options = append(options, option+"=true")
	}
	if app.Has("ignore") {
		ignored = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]"
		options = append(options, "RespectIgnoreDifferences=true")
	}
	return fmt.Sprintf(`{
    project: "@", %s,
    destination: {server: "https://kubernetes.default.svc", namespace: "@"},
    syncPolicy: {automated: {%s}, syncOptions: [%s]}, %s}`, sources(app), automated(app), strings.Join(options, ", "), ignored)
}

func sources(app App) string {
	const git, registry = `repoURL: "$REPO", targetRevision: main`, `repoURL: "$CHARTS"`
	stamp := fmt.Sprintf(`parameters: [{name: stamp, value: "%d"}]`, app.Stamp)
	switch {
	case app.Has("range"):
		return fmt.Sprintf(`source: {%s, chart: %s, targetRevision: "1.*", helm: {%s}}`, registry, app.Folder, stamp)
	case app.Has("values"):
		chart := fmt.Sprintf(`{%s, chart: %s, targetRevision: 1.0.0, helm: {%s, valueFiles: [$values/%[2]s/values.yaml]}}`, registry, app.Folder, stamp)
		return fmt.Sprintf("sources: [%s, {%s, ref: values}]", chart, git)
	case app.Has("helm"):
		return fmt.Sprintf("source: {%s, path: %s, helm: {%s}}", git, app.Folder, stamp)
	}
	return fmt.Sprintf("source: {%s, path: %s}", git, app.Folder)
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
	if app.IsChart() {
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
	if app.IsChart() {
		hook = ", helm.sh/hook: pre-install"
	}
	// The app's own workload stays in the last wave, so that no sync waits for it when a script breaks it.
	if app.Has("waves") {
		version += `, argocd.argoproj.io/sync-wave: "-1"`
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
