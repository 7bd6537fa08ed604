package e2e

// These are the ways to release the wrong commit or the wrong manifests.

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

func TestTagPrefixesKeepTheirOwnCommits(t *testing.T) {
	long(t)
	if !cluster.CRDsHave("tagPrefix") {
		t.Skip("tagPrefix needs Argo CD 3.5; internal/argoapi/source_test.go has it on plain values")
	}
	w := parallelWorld(t, "a", "b")
	for _, name := range w.names {
		w.apps[name].source = `source: {repoURL: "$REPO", targetRevision: "1.*", tagPrefix: ` + name + `/, path: ` + name + `}`
		w.commit()
		_, err := w.repo.Git("tag", name+"/1.0.0")
		w.must(err)
	}
	w.create()
	w.run("", 0)
	w.wantAt(1, "a")
	w.wantAt(2, "b")
}

// writeSources writes a chart, a kustomization and a folder that each render the ConfigMap "out".
func (w *world) writeSources() {
	const chart = `apiVersion: v1
kind: ConfigMap
metadata: {name: out}
data: {values: {{ toJson .Values | quote }}, release: {{ .Release.Name }}}
{{- if .Values.hook }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: job}]}}}
{{- end }}`
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
	w.write("chart/values.yaml", "{limits: {cpu: 1, memory: 2}, colour: red, debug: true, size: 3, hosts: [a]}")
	w.write("chart/templates/out.yaml", chart)
	w.write("more.yaml", "{colour: blue, size: null}")
	w.write("base/kustomization.yaml", "resources: [out.yaml]")
	w.write("base/out.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: out}, data: {a: one, b: two}}")
	w.write("plain/deep/out.jsonnet", "function(n) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'out'}, data: {n: '' + n, v: std.extVar('v')}}")
	w.write("plain/left-out.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: left-out}}")
}

func TestOurSyncAppliesWhatAutoSyncDoes(t *testing.T) {
	long(t)
	const repo = `repoURL: "$REPO", targetRevision: main, `
	cases := map[string]struct{ source, shows string }{
		"helm-null": {`source: {` + repo + `path: chart, helm: {releaseName: r, values: "colour: overridden", valuesObject: {limits: {cpu: null}, colour: null, big: 9007199254740993, text: "<a> é: #"}}}`, `"limits":{"memory":2}`},
		"helm-zeros": {`source: {` + repo + `path: chart, helm: {releaseName: r, valuesObject: {debug: false, size: 0, colour: "", hosts: [], limits: {}},
      parameters: [{name: id, value: "007", forceString: true}]}}`, `"debug":false`},
		"kustomize": {`source: {` + repo + `path: base, kustomize: {namePrefix: p-, patches: [{patch: "{apiVersion: v1, kind: ConfigMap, metadata: {name: out}, data: {b: null}}"}]}}`, `p-out {"a":"one"}`},
		"directory": {`source: {` + repo + `path: plain, directory: {recurse: true, exclude: "left-*", jsonnet: {tlas: [{name: "n", value: "1+1", code: true}], extVars: [{name: v, value: ""}]}}}`, `{"n":"2","v":""}`},
		"multi-source": {`sources: [{` + repo + `path: chart, helm: {releaseName: r, valueFiles: [$values/more.yaml], valuesObject: {debug: null}}}, {` + repo + `ref: values},
      {` + repo + `path: base, kustomize: {nameSuffix: "-2"}}]`, `{"colour":"blue","hosts":["a"],"limits":{"cpu":1,"memory":2}}`},
	}
	w := parallelWorld(t)
	w.writeSources()
	w.commitFiles()
	create := func(name, source, policy string) {
		w.apps[name] = &app{source: source, policy: cmp.Or(policy, "{}")}
		w.kubectl("create namespace @-" + name)
		// Applying would drop the nulls.
		_, err := cluster.Run(w.expand(strings.Replace(w.manifest(name), "namespace: @}", "namespace: @-"+name+"}", 1)), "kubectl", "create", "-f", "-")
		w.must(err)
	}
	applied := func(name string) string {
		return w.tool("kubectl", "-n", w.full(name), "get", "configmaps", "-o", `jsonpath={range .items[*]}{.metadata.name} {.data}{"\n"}{end}`)
	}
	for name, c := range cases {
		create(name+"-auto", c.source, automated)
		create(name+"-ours", c.source, "")
	}
	// After a hook Argo CD renders again, from its own copy of the operation.
	create("hook", `source: {`+repo+`path: chart, helm: {valuesObject: {hook: true, limits: {cpu: null}}}}`, "")
	w.run("--steps controller", 0)
	for name, c := range cases {
		ours := applied(name + "-ours")
		if auto := applied(name + "-auto"); ours != auto || !w.live(name+"-ours").LastOperation().Ours() {
			t.Errorf("%s: we applied\n%sand auto-sync\n%s", name, ours, auto)
		}
		w.wantText(strings.ReplaceAll(ours, `\"`, `"`), c.shows)
	}
	w.wantText(applied("hook"), `\"limits\":{\"memory\":2}`)
}

func TestAddingANullIsReleased(t *testing.T) {
	w := parallelWorld(t)
	w.writeSources()
	w.commitFiles()
	withValues := func(values string) {
		w.apps["a"] = &app{policy: "{}", source: `source: {repoURL: "$REPO", path: chart, helm: {valuesObject: ` + values + `}}`}
		// Applying would send a merge patch.
		_, err := cluster.Run(w.expand(w.manifest("a")), "kubectl", "apply", "--server-side", "-f", "-")
		w.must(err)
	}
	withValues("{size: 1}")
	w.manage()
	w.awaitReady("@")
	withValues("{size: 1, colour: null}")
	w.eventually("the default to go", func() bool {
		return !strings.Contains(w.kubectl("-n @ get configmap out -o jsonpath={.data}"), "colour")
	})
	w.awaitIdle()
	w.awaitReady("@")
	w.wantSyncs(2, "a")
}

func TestResyncRerunsHooksAndResetsNoIgnoredField(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	w.apps["b"].deployment = "replicas: 1"
	w.apps["b"].spec = `ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}, {kind: ConfigMap, jsonPointers: [/data/key]},
    {group: scheduling.k8s.io, kind: PriorityClass, jsonPointers: [/description]}]`
	w.write("b/key.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: key}, data: {key: rendered}}")
	w.write("b/class.yaml", "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: @}, value: 1, description: rendered}")
	w.hook("b", "PreSync", "100ms", false)
	w.bootstrap()
	w.kubectl("-n @ scale deployment @-b --replicas 3")
	w.kubectl(`-n @ patch configmap key -p {"data":{"key":"live"}}`)
	w.kubectl(`patch priorityclass @ -p {"description":"live"}`)
	hook := w.kubectl("-n @ get jobs -o jsonpath={.items[*].metadata.uid}")
	w.commit("a")
	w.notice()
	w.eventually("b's resync", func() bool { return w.syncs("b") == 2 })
	w.awaitReleased()
	got := w.kubectl("-n @ get deployment/@-b configmap/key priorityclass/@ -o jsonpath={.items[*].spec.replicas},{.items[*].data.key},{.items[*].description}")
	if got != "3,live,live" || hook == w.kubectl("-n @ get jobs -o jsonpath={.items[*].metadata.uid}") {
		t.Errorf("the ignored fields are %s, or the hook did not run again", got)
	}
}

// It is not parallel: new CRDs make Argo CD's cache lag for every app.
func TestAcceptOutOfSyncWaitsWhileCRDsAreCreated(t *testing.T) {
	long(t)
	outwaitArgoCD(t)
	var declarations []string
	for i := range 8 {
		declarations = append(declarations, fmt.Sprint("operator", i), fmt.Sprintf("user%d:operator%[1]d", i))
	}
	w := newWorld(t, declarations...)
	// The CRDs' own health is ignored: the cache of Argo CD 3.2 can miss for minutes that one has been established.
	for round := range 3 {
		for i := range 8 {
			name, group := fmt.Sprint("operator", i), fmt.Sprintf("r%d.n%d.@.example.com", round, i)
			w.apps[name].readyAfter, w.apps[name].policy = "10s", "{syncOptions: [Validate=false]}"
			w.write(name+"/differs.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+"}, "+droppedField+"}")
			w.write(fmt.Sprintf("%s/crd%d.yaml", name, round), `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, 
  metadata: {name: things.`+group+`, annotations: {argocd.argoproj.io/ignore-healthcheck: "true"}},
  spec: {group: `+group+`, scope: Namespaced, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
		}
		w.start()
		w.manage("acceptOutOfSync: true")
		w.notice()
		// A later commit also makes the operators OutOfSync while they are judged.
		if branchMovesOn := round == 2; branchMovesOn {
			w.eventually("a sync", func() bool { return w.syncs("operator0") > round || w.live("operator0").LastOperation().InFlight() })
			w.commit()
			w.notice()
		}
		w.awaitReleased()
	}
	w.wantOrder()
}

func TestRunReleasesWhatIsHydratedFromTheNewestCommit(t *testing.T) {
	long(t)
	t.Parallel()
	for _, ownRepository := range []bool{false, true} {
		t.Run(map[bool]string{false: "into a branch", true: "into its own repository"}[ownRepository], func(t *testing.T) {
			if ownRepository && !cluster.CRDsHave("lastComparedDryRevision") {
				t.Skip("syncSource.repoURL needs Argo CD 3.5; internal/argoapi/source_test.go has it on plain values")
			}
			w := parallelWorld(t, "a", "b:a")
			var wet *stack.Repo
			field := ""
			if ownRepository {
				other := newWorld(t)
				other.commitFiles()
				wet, field = other.repo, `, repoURL: "`+other.repo.URL+`"`
			}
			w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: @, namespace: argocd, labels: {argocd.argoproj.io/secret-type: repository-write}}, stringData: {url: "` + cmp.Or(wet, w.repo).URL + `"}}`)
			for _, name := range w.names {
				w.apps[name].source = `sourceHydrator: {drySource: {repoURL: "$REPO", targetRevision: main, path: ` + name + `}, syncSource: {targetBranch: wet-` + name + `, path: out` + field + `}}`
			}
			w.start()
			w.run("--steps controller", 0)
			w.commit()
			w.run("--steps controller", 0)
			w.wantAt(2, "a", "b")
			w.wantOrder()

			w.write("a/broken.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [")
			w.commit()
			w.run("--steps controller", 1, "@-a has HydrationError")
			w.wantAt(2, "a", "b")
			w.manage()
			w.awaitState("a", v1alpha1.StateInvalid, "HydrationError")
			w.awaitState("b", v1alpha1.StateWaiting, "waits for argocd/@-a")
		})
	}
}
