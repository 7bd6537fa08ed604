package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// applicationSet is a set with Go templates. metadata is further fields of its own.
func applicationSet(name, metadata, generators, appName, path string) string {
	return `---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: "@-` + name + `", namespace: argocd, labels: {world: "@"}, ` + metadata + `}
spec:
  goTemplate: true
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators: ` + generators + `
  template:
    metadata: {name: '@-` + appName + `', labels: {world: "@"}}
    spec:
      project: "@"
      source: {repoURL: "$REPO", targetRevision: main, path: '` + path + `'}
      destination: {server: "https://kubernetes.default.svc", namespace: "@"}
`
}

func TestSetsExpandAsTheRealControllerExpandsThem(t *testing.T) {
	w := parallelWorld(t)
	w.addClusters()
	w.write("none/README", "")
	w.write("tills/north/till.json", `{"till": {"size": 3}}`)
	w.write("tills/south/till.yaml", "- till: {size: 4}\n- till: {size: 5}\n")
	const east = "{clusters: {selector: " + eastAndWest + ", values: {size: small}}}"
	var sets string
	for name, c := range map[string]struct{ generators, appName string }{
		"types":    {`[{list: {elements: [{name: a, w: 1, auto: yes}, {name: b, w: 2, auto: no}]}}]`, `{{ .name }}{{ if .auto }}-on{{ end }}{{ if eq .w 1.0 }}-one{{ end }}`},
		"slug":     {`[{list: {elements: [{branch: Feat/One}]}}]`, `{{ .branch | slugify 20 }}{{ if now }}{{ end }}`},
		"blank":    {`[{list: {elements: [{name: blank}], template: {metadata: {}, spec: {project: "", destination: {}}}}}]`, `{{ .name }}`},
		"selector": {`[{list: {elements: [{name: kept, url: "https://a.example.com"}, {name: dropped, url: b}]}, selector: {matchLabels: {url: "https://a.example.com"}}}]`, `{{ .name }}`},
		"files":    {`[{git: {repoURL: "$REPO", revision: main, files: [{path: "tills/**/till.*"}]}}]`, `{{ .path.basename }}-{{ .till.size }}`},
		"merge":    {`[{merge: {mergeKeys: [name], generators: [` + east + `, {list: {elements: [{name: east, size: large}]}}]}}]`, `{{ .nameNormalized }}-{{ .size | default .values.size }}`},
		"nothing":  {`[{list: {elements: []}}]`, `never`},
	} {
		sets += applicationSet(name, "", c.generators, c.appName, "none")
	}
	w.write("sets.yaml", sets)
	w.commitFiles()
	w.apply(sets)
	for name := range strings.FieldsSeq("a-on-one b feat-one blank kept north-3 south-4 south-5 east-large west-small") {
		w.live(name)
	}
	w.wantSameGraph(filepath.Join(w.repo.Dir, "sets.yaml"), "world=@")
}

func TestASetsAppsFollowItsParentsLowerWaveOnlyWhenAskedFor(t *testing.T) {
	long(t)
	w := parallelWorld(t, "db", "cart")
	w.apps["db"].wave, w.apps["db"].readyAfter = "1", "4s"
	w.expectOrder("db", "cart")
	w.write("root/db.yaml", w.manifest("db"))
	w.write("root/set.yaml", applicationSet("shops", `annotations: {argocd.argoproj.io/sync-wave: "4"}`, "[{list: {elements: [{name: cart}]}}]", "{{ .name }}", "{{ .name }}"))
	w.apps["root"] = &app{}
	w.write("root.yaml", w.manifest("root"))
	w.commit()
	w.create("root")
	w.manage("parents: [@-root]")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionOrdered, "SetAppsLeftOut"), "@-cart")
	w.awaitCurrent("db")
	w.awaitIdle()
	w.wantAt(0, "cart")
	w.wantSameGraph(filepath.Join(w.repo.Dir, "root.yaml"), "world=@")

	w.manage("parents: [@-root]", "includeSetApps: true")
	w.awaitReleased()
	w.commit()
	w.notice("cart")
	w.awaitReleased()
	w.wantOrder()
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
}
