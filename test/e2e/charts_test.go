package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/test/stack"
)

func (w *world) tool(name string, args ...string) string {
	w.Helper()
	out, err := cluster.Run("", name, args...)
	w.must(err)
	return out
}

// objectsOf returns each document in one canonical form, sorted.
func (w *world) objectsOf(stream string) []string {
	var objects []string
	for document := range strings.SplitSeq(stream, "\n---\n") {
		var typed wfv1.ClusterWorkflowTemplate
		canonical, err := yaml.YAMLToJSON([]byte(document + "\n"))
		w.must(err)
		if json.Unmarshal(canonical, &typed) == nil && typed.Kind == "ClusterWorkflowTemplate" {
			canonical, err = json.Marshal(typed)
			w.must(err)
		}
		if string(canonical) != "null" && typed.Kind != "Namespace" {
			objects = append(objects, string(canonical))
		}
	}
	slices.Sort(objects)
	return objects
}

func TestChartAndKustomizationMatchInstall(t *testing.T) {
	w := parallelWorld(t)
	deploy := filepath.Join(stack.Root(), "deploy")
	relative, err := filepath.Rel(w.repo.Dir, deploy)
	w.must(err)
	w.write("kustomization.yaml", "resources: ["+relative+"]\nimages: [{name: syncdag, newName: example.com/s, newTag: v1}]")
	w.write("extended/kustomization.yaml", "resources: [../"+relative+"]\ncomponents: [../"+relative+"/extension]")
	// Any certificate will do.
	network := []string{"--set-file", "ca=" + cluster.Config.CAFile, "--set", "proxy=http://proxy:3128,noProxy=.svc,platformUser=true,restrictTenants=false,tenantNotifications={slack:a}"}
	for command, rendered := range map[string]string{
		"install --export --ca-file " + cluster.Config.CAFile + " --proxy http://proxy:3128 --no-proxy .svc --platform-user --restrict-tenants=false --tenant-notifications slack:a": w.tool(
			"helm", append([]string{"template", deploy + "/chart", "-n", "syncdag"}, network...)...),
		"install --export":                          w.tool("helm", "template", deploy+"/chart", "-n", "syncdag"),
		"install --export --image example.com/s:v1": w.tool("kustomize", "build", w.repo.Dir),
		"templates": w.tool("helm", "template", deploy+"/chart", "-n", "syncdag", "--set", "libraryOnly=true"),
		"install --export --image x/y:2 --workflow-namespace ops --app-namespaces cd,team --allow-cross-namespace --extension": w.tool(
			"helm", "template", deploy+"/chart", "-n", "ops", "--set", "image=x/y:2,appNamespaces={cd,team},allowCrossNamespace=true,extension=true"),
		"install --export --extension": w.tool("kustomize", "build", filepath.Join(w.repo.Dir, "extended")),
	} {
		if diff := cmp.Diff(w.objectsOf(w.syncdag(command, 0)), w.objectsOf(rendered)); diff != "" {
			t.Errorf("%s differs:\n%s", command, diff)
		}
		w.wantText(rendered, "{{inputs.parameters.app}}")
	}
}

// It replaces the library, as both clusters are this one.
func TestExampleLibraryFleet(t *testing.T) {
	long(t)
	e := newExample(t, "library-fleet")
	e.must(os.CopyFS(e.path("chart"), os.DirFS(filepath.Join(stack.Root(), "deploy", "chart"))))
	e.commitFiles()
	e.addClusters()
	t.Cleanup(func() {
		e.kubectl("delete applicationset syncdag-library --cascade=orphan")
		e.kubectl(`patch applications syncdag-library-east syncdag-library-west --type merge -p {"metadata":{"finalizers":null}}`)
		e.syncdag("install", 0)
	})
	e.syncdag("lint "+e.repo.Dir+" --exclude chart", 0)
	e.kubectl("apply -f " + e.path("project.yaml") + " -f " + e.path("applicationset.yaml"))
	e.eventually("both apps", func() bool { return strings.Count(e.kubectl("get applications -o name"), "syncdag-library") == 2 })
	e.wantSameGraph(e.path("applicationset.yaml"), "example=library-fleet")
	// One at a time, as they own the same objects here.
	for _, name := range []string{"east", "west"} {
		e.syncdag("step sync-and-wait --app syncdag-library-"+name, 0)
	}
	e.wantText(e.kubectl("get clusterworkflowtemplate syncdag -o yaml"), "registry.example.com/syncdag:v1", "--app={{inputs.parameters.app}}")
	e.syncdag("lint --live -l example=library-fleet", 0)
}

// chartStandIn renders the same fields as the argocd-apps chart.
const chartStandIn = `{{- range $kind, $key := dict "AppProject" "projects" "Application" "applications" }}
{{- range $name, $entry := index $.Values "argocd-apps" $key }}
---
apiVersion: argoproj.io/v1alpha1
kind: {{ $kind }}
metadata: {{ dict "name" $name "namespace" $entry.namespace "labels" $entry.additionalLabels "annotations" $entry.additionalAnnotations | toJson }}
spec: {{ omit $entry "namespace" "additionalLabels" "additionalAnnotations" | toJson }}
{{- end }}{{ end }}`

func TestExampleChartValues(t *testing.T) {
	t.Parallel()
	e := newExample(t, "chart-values", "metrics dashboards")
	held := e.syncdag("hold "+e.path("values.yaml")+" --config "+e.path("appgraph.yaml"), 0, "argocd-apps:\n  projects:\n    observability:\n      syncWindows:")
	e.write("chart/Chart.yaml", "{apiVersion: v2, name: apps, version: 1.0.0}")
	e.write("chart/templates/all.yaml", chartStandIn)
	e.write("held.yaml", held)
	// Helm sorts by kind, so the project with its hold comes first.
	e.must(cluster.Apply(e.tool("helm", "template", e.path("chart"), "-f", e.path("values.yaml"), "-f", e.path("held.yaml"))))
	e.twiceByController("values.yaml", "dashboards")
}

// logIn starts Argo CD's API server for the rest of the test, and returns its address and a token.
func (w *world) logIn() (address, token string) {
	w.Helper()
	server, err := cluster.StartArgoCDServer()
	w.must(err)
	w.Cleanup(server.Kill)
	session, err := server.SignIn("admin")
	w.must(err)
	return server.Address, session.Token
}

func testArgoCDCLI(t *testing.T) {
	e := newExample(t, "ingress", "cert-manager ingress-controller").sharing("cert-manager ingress")
	address, token := e.logIn()
	e.kubectl("-n syncdag create secret generic argocd-token --from-literal token=" + token)
	e.kubectl("apply -f " + e.path("apps"))
	workflow := strings.NewReplacer("argocd.example.com", address, "--grpc-web", "--plaintext").Replace(e.read("with-argocd-cli.yaml"))
	e.awaitWorkflow(e.submit(workflow), wfv1.WorkflowSucceeded)
	e.wantReleased(1)
	e.changeAll()
	e.awaitWorkflow(e.submit(workflow), wfv1.WorkflowSucceeded)
	e.wantReleased(2)
	e.awaitWorkflow(e.submit(strings.Replace(workflow, "argocd/cert-manager}", "'nothing; touch "+e.path("ran")+"'}", 1)), wfv1.WorkflowFailed)
	if _, err := os.Stat(e.path("ran")); err == nil {
		t.Error("the shell ran a parameter")
	}
}
