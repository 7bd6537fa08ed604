package e2e

// These draw sources and sets, and hold the reader against Argo CD's own repo server and ApplicationSet controller.

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// skipReconcile saves Argo CD the comparison. Its API server renders an app all the same.
const skipReconcile = `argocd.argoproj.io/skip-reconcile: "true"`

// drawFields takes, from each list of alternatives, one or none.
func drawFields(random *rand.Rand, options [][]string) string {
	var fields []string
	for _, alternatives := range options {
		if random.IntN(2) == 0 {
			fields = append(fields, alternatives[random.IntN(len(alternatives))])
		}
	}
	return strings.Join(fields, ", ")
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata: {a: b}\n"
}

var twinFiles = map[string]string{
	"chart/Chart.yaml":  "{apiVersion: v2, name: chart, version: 1.0.0, dependencies: [{name: part, version: 1.0.0, condition: part.enabled}]}",
	"chart/values.yaml": "size: default\nnested: {kept: 1, dropped: 2}\npart: {enabled: true}",
	"chart/templates/all.yaml": `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}", namespace: "{{ .Release.Namespace }}"}
data: {values: {{ toJson .Values | quote }}, widgets: "{{ .Capabilities.APIVersions.Has "twin.example.com/v1" }}"}`,
	"chart/templates/hook.yaml":        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: hook, annotations: {helm.sh/hook: pre-install}}",
	"chart/crds/widget.yaml":           "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: widgets.twin.example.com}",
	"library/Chart.yaml":               "{apiVersion: v2, name: part, version: 1.0.0}",
	"library/templates/part.yaml":      configMap("part"),
	"chart/env/a.yaml":                 "size: a\nfromA: yes",
	"chart/env/z.yaml":                 "size: z\nnested: {dropped: null}",
	"chart/env/deep/er/m.yaml":         "size: m\nfromDeep: 1.10",
	"shared/top.yaml":                  "size: top",
	"shared/note.txt":                  "two,\nlines\n",
	"overlay/kustomization.yaml":       "resources: [../base]\nimages: [{name: web, newName: mirror/web, newTag: old}]\nreplicas: [{name: web, count: 2}]",
	"base/kustomization.yaml":          "resources: [web.yaml]\nconfigMapGenerator: [{name: generated, literals: [a=b]}]",
	"base/web.yaml":                    "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{name: a, image: 'web:1'}, {name: b, image: 'localhost:5000/side:1'}]}}}",
	"extra/kustomization.yaml":         "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [extra.yaml]",
	"extra/extra.yaml":                 configMap("extra"),
	"both/Chart.yaml":                  "{apiVersion: v2, name: both, version: 1.0.0}",
	"both/templates/helm.yaml":         configMap("by-helm"),
	"both/kustomization.yaml":          "resources: [plain.yaml]",
	"both/plain.yaml":                  configMap("by-kustomize"),
	"overridden/kustomization.yaml":    "resources: [../base]",
	"overridden/.argocd-source.yaml":   "kustomize: {nameSuffix: -file, images: ['web:$ARGOCD_APP_REVISION_SHORT']}",
	"plain/one.yaml":                   configMap("one") + "---\n# nothing\n---\n" + configMap("two"),
	"plain/list.yml":                   "apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]",
	"plain/deep/three.json":            `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "three"}}`,
	"plain/deep/skipped.yaml":          "# +argocd:skip-file-rendering\n" + configMap("skipped"),
	"plain/deep/er/not-a-manifest.txt": configMap("text"),
}

var (
	helmOptions = [][]string{
		{"valueFiles: [env/z.yaml, env/a.yaml]", "valueFiles: ['env/**/*.yaml']", "valueFiles: ['env/*.yaml', env/a.yaml]", "valueFiles: [env/a.yaml, env/z.yaml, env/a.yaml]",
			"valueFiles: [/shared/top.yaml]", "valueFiles: ['../shared/*.yaml', absent.yaml, 'absent/*'], ignoreMissingValueFiles: true"},
		{`values: "size: inline"`, "valuesObject: {size: object, nested: {added: [1, two]}}"},
		{"parameters: [{name: size, value: 'a,b'}, {name: count, value: '1', forceString: true}]", "parameters: [{name: list, value: '{1,2}'}, {name: part.enabled, value: 'false'}]",
			"parameters: [{name: about, value: '$ARGOCD_APP_NAME $ARGOCD_APP_NAMESPACE ${ARGOCD_APP_SOURCE_PATH} $$ $UNKNOWN'}]",
			"parameters: [{name: commit, value: 'x$ARGOCD_APP_REVISION $ARGOCD_APP_REVISION_SHORT $ARGOCD_APP_REVISION_SHORT_8'}]"},
		{"fileParameters: [{name: note, path: ../shared/note.txt}]"},
		{"releaseName: other"}, {"namespace: elsewhere"}, {"skipCrds: true"}, {"skipTests: true"}, {"apiVersions: [twin.example.com/v1]"},
	}
	kustomizeOptions = [][]string{
		{"images: ['web:2']", "images: ['web=other/web']", "images: ['web=*:3', 'localhost:5000/side:4']", "images: ['web=other:*']", "images: ['web=localhost:5000/web:$ARGOCD_APP_REVISION_SHORT']",
			`images: ["web\x40sha256:` + strings.Repeat("a", 64) + `"]`},
		{"replicas: [{name: web, count: 3}]", "replicas: [{name: web, count: '4'}]"},
		{"commonLabels: {app: $ARGOCD_APP_NAME}", "commonLabels: {a: b}, labelWithoutSelector: true", "commonLabels: {a: b}, labelWithoutSelector: true, labelIncludeTemplates: true"},
		{"commonAnnotations: {app: $ARGOCD_APP_NAME}", "commonAnnotations: {app: $ARGOCD_APP_NAME}, commonAnnotationsEnvsubst: true"},
		{"components: [../extra]", "components: [../absent, ../extra], ignoreMissingComponents: true"},
		{`patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`},
		{"namePrefix: pre-"}, {"nameSuffix: -post"}, {"namespace: elsewhere"},
	}
	directoryOptions = [][]string{{"recurse: true"}, {"include: '*.yaml'", "include: '{one.yaml,deep/*}'"}, {"exclude: 'deep/*'", "exclude: one.yaml"}}
)

func drawSource(random *rand.Rand) string {
	const here = `repoURL: "$REPO", targetRevision: main`
	switch random.IntN(10) {
	case 0:
		return "source: {" + here + ", path: " + []string{"both", "both, helm: {releaseName: both}", "overridden", "overridden, kustomize: {namePrefix: own-}"}[random.IntN(4)] + "}"
	case 1:
		return "sources: [{" + here + ", path: chart, helm: {valueFiles: ['$my-values/shared/top.yaml', '$my-values/chart/env/d*/**/*.yaml']}}, {" + here + ", ref: my-values}, {" + here + ", path: plain}]"
	case 2:
		return "source: {" + here + ", path: plain, directory: {" + drawFields(random, directoryOptions) + "}}"
	case 3, 4, 5:
		return "source: {" + here + ", path: overlay, kustomize: {" + drawFields(random, kustomizeOptions) + "}}"
	}
	return "source: {" + here + ", path: chart, helm: {" + drawFields(random, helmOptions) + "}}"
}

// comparable leaves out hooks, and what Argo CD adds to track an object.
func (w *world) comparable(manifests []string) (objects []string) {
	for _, text := range manifests {
		object := &unstructured.Unstructured{}
		w.must(object.UnmarshalJSON([]byte(text)))
		annotations := object.GetAnnotations()
		if annotations["helm.sh/hook"] != "" {
			continue
		}
		delete(annotations, "argocd.argoproj.io/tracking-id")
		if len(annotations) == 0 {
			annotations = nil
		}
		object.SetAnnotations(annotations)
		encoded, err := object.MarshalJSON()
		w.must(err)
		objects = append(objects, string(encoded))
	}
	slices.Sort(objects)
	return objects
}

func (w *world) renderedByArgoCD(address, token, name string) []string {
	request, err := http.NewRequestWithContext(w.Context(), http.MethodGet, "http://"+address+"/api/v1/applications/"+w.full(name)+"/manifests", nil)
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer func() { _ = response.Body.Close() }()
	var answer struct {
		Manifests []string
		Message   string
	}
	if w.must(json.NewDecoder(response.Body).Decode(&answer)); response.StatusCode != http.StatusOK {
		w.Errorf("Argo CD cannot render %s: %s", w.apps[name].source, answer.Message)
	}
	return answer.Manifests
}

// twinWorld has a generator of random numbers, and how many cases to draw.
func twinWorld(t *testing.T) (w *world, random *rand.Rand, cases int) {
	t.Helper()
	if !cluster.ArgoCDIsAtLeast("3.4") {
		t.Skip("the reader follows Argo CD 3.5, and is tested from 3.4 on")
	}
	if cases = 120; testing.Short() {
		cases = 30
	}
	t.Logf("seed %d", *seed)
	return parallelWorld(t), rand.New(rand.NewPCG(*seed, 0)), cases
}

func (w *world) readFiles(path, clusters string) manifest.Result {
	read := manifest.Read(w.Context(), []string{filepath.Join(w.repo.Dir, path)}, manifest.Options{Selection: manifest.Reached, Clusters: clusters})
	w.must(read.Faults.Err())
	return read
}

func TestDrawnSourcesRenderAsInTheRepoServer(t *testing.T) {
	w, random, cases := twinWorld(t)
	for name, content := range twinFiles {
		w.write(name, content)
	}
	w.must(os.Mkdir(filepath.Join(w.repo.Dir, "chart", "charts"), 0o750))
	w.must(os.Symlink("../../library", filepath.Join(w.repo.Dir, "chart", "charts", "part")))
	for i := range cases {
		name := fmt.Sprint("s", i)
		w.apps[name], w.names = &app{source: drawSource(random), annotations: skipReconcile}, append(w.names, name)
		w.write("apps/"+name+".yaml", w.manifest(name))
	}
	w.commitFiles()
	w.create()
	address, token := w.logIn()
	read := w.readFiles("apps", "")
	for _, name := range w.names {
		ours, gap := read.Manifests("argocd/" + w.full(name))
		if got, want := w.comparable(ours), w.comparable(w.renderedByArgoCD(address, token, name)); gap != "" || !slices.Equal(got, want) {
			t.Errorf("%s %s\nthe reader: %s\nArgo CD: %s", w.apps[name].source, gap, got, want)
		}
	}
}

// twinGenerators each give a parameter id, or values.id, that tells their rows apart.
var twinGenerators = []string{
	`{list: {elements: [{id: a, size: 1.0, on: yes, values: {tier: gold}}, {id: b, values: {}}]}}`,
	`{git: {repoURL: "$REPO", revision: main, files: [{path: "tills/*/till.yaml"}], values: {folder: "{{ .path.basename }}"}}}`,
	`{git: {repoURL: "$REPO", revision: main, files: [{path: "tills/*/till.yaml"}]}}`,
	`{git: {repoURL: "$REPO", revision: main, directories: [{path: "tills/*"}], values: {id: "{{ .path.basename }}"}}}`,
	twinClusters,
	`{matrix: {generators: [{list: {elements: [{size: outer}]}}, ` + twinClusters + `]}}`,
	`{merge: {mergeKeys: [id], generators: [{list: {elements: [{id: a, size: small}, {id: b}]}}, {list: {elements: [{id: a, size: large}]}}]}}`,
}

const twinClusters = `{clusters: {selector: ` + eastAndWest + `, values: {id: "{{ .name }}", size: "{{ .size }}"}},
  selector: {matchExpressions: [{key: name, operator: In, values: [east, west]}]}}`

var (
	twinProbes = [][]string{
		{`size: "{{ .size }}"`, `size: '{{ .size | default "none" }}'`}, {`values: "{{ toJson .values }}"`},
		{`tier: '{{ index .values "tier" }}'`, `tier: "{{ .values.tier }}"`},
		{`label: '{{ with .metadata }}[{{ index .labels "absent" }}]{{ end }}'`, `label: "{{ with .metadata }}{{ .labels.absent }}{{ end }}"`},
	}
	twinSettings = [][]string{
		{`goTemplateOptions: [missingkey=zero]`},
		{`templatePatch: "spec: {project: elsewhere}"`, `templatePatch: "metadata: {annotations: {gone: null, added: '{{ .id }}'}}"`},
	}
)

func drawSet(random *rand.Rand, name string) string {
	generator := twinGenerators[random.IntN(len(twinGenerators))]
	probes := drawFields(random, twinProbes)
	if hasNoValues := strings.Contains(generator, "merge:"); hasNoValues {
		probes = regexp.MustCompile(`tier: ('[^']*'|"[^"]*")`).ReplaceAllString(probes, "tier: none")
	}
	return fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: "@-%[1]s", namespace: argocd, labels: {world: "@"}},
 spec: {goTemplate: true, syncPolicy: {preserveResourcesOnDeletion: true}, generators: [%s], template: {
   metadata: {name: '@-%[1]s-{{ .id | default (.values | default dict).id }}', labels: {world: "@"}, annotations: {%[3]s, gone: "no", %s}},
   spec: {project: "@", source: {repoURL: "$REPO", targetRevision: main, path: tills}, destination: {server: "https://kubernetes.default.svc"}}}, %s}}
`, name, generator, skipReconcile, probes, drawFields(random, twinSettings))
}

func TestDrawnSetsExpandAsInTheirController(t *testing.T) {
	w, random, cases := twinWorld(t)
	w.addClusters()
	w.write("tills/north/till.yaml", "id: n1\nsize: 3\nvalues: {tier: file}")
	w.write("tills/south/till.yaml", "id: s1\nvalues: {}")
	var sets string
	for i := range cases {
		sets += drawSet(random, fmt.Sprint("s", i))
	}
	if !cluster.ArgoCDIsAtLeast("3.4.4") {
		// Argo CD 3.4.3 hides the first generator of a matrix from the values of the second (argo-cd#27827).
		sets = strings.ReplaceAll(sets, "{size: outer}", "{shape: outer}")
	}
	w.write("sets.yaml", sets)
	w.commitFiles()
	w.apply(sets)
	secrets := filepath.Join(w.TempDir(), "clusters.yaml")
	w.must(os.WriteFile(secrets, []byte(w.kubectl("get secrets east west -o yaml")), 0o600))
	describe := func(app *argoapi.Application) string { return fmt.Sprint(app.Spec.Project, " ", app.Annotations) }
	ours, theirs := map[string]string{}, map[string]string{}
	for _, app := range w.readFiles("sets.yaml", secrets).Apps {
		ours[app.Name] = describe(app.Application)
	}
	const rowsPerSet = 2
	w.eventually("the sets' apps", func() bool {
		live := &argoapi.ApplicationList{}
		w.must(cluster.Client.List(w.Context(), live, client.MatchingLabels{"world": w.id}))
		for i := range live.Items {
			theirs[live.Items[i].Name] = describe(&live.Items[i])
		}
		return len(theirs) == rowsPerSet*cases
	})
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		if ours[name] != theirs[name] {
			t.Errorf("%s\nthe reader: %s\nArgo CD: %s", name, ours[name], theirs[name])
		}
	}
	if len(ours) != len(theirs) {
		t.Errorf("the reader has %d apps, and Argo CD %d", len(ours), len(theirs))
	}
}
