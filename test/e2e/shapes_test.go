package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// shapes are the kinds of app that people have. Each gets its manifests from the folder of its name, by a way of its own.
var shapes = []string{"values", "range", "tagged", "kustomize", "ofset", "waves", "serverside", "elsewhere"}

const otherAppNamespace = "team"

// shapedWorld has one app of each shape, in the wave after the app base.
type shapedWorld struct {
	*world
	// charts is the folder that a chart repository serves.
	charts  string
	version int
}

func newShapedWorld(t *testing.T) *shapedWorld {
	undo, err := cluster.AllowAppsIn(otherAppNamespace)
	w := &shapedWorld{world: newWorld(t, append([]string{"base"}, shapes...)...), charts: t.TempDir()}
	w.must(err)
	server := httptest.NewServer(http.FileServer(http.Dir(w.charts)))
	t.Cleanup(func() {
		w.kubectl("delete appgraph --ignore-not-found --wait=false @")
		w.kubectl("-n " + otherAppNamespace + " delete applications --all --wait=false")
		server.Close()
		w.must(undo())
	})
	for _, name := range w.names {
		w.apps[name].policy = pruning
	}
	for _, name := range shapes {
		w.apps[name].wave = "1"
		w.expectOrder("base", name)
		w.write(name+"/extra.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: @-"+name+"-extra}}")
	}
	w.apps["values"].source = `sources: [{repoURL: "` + server.URL + `", chart: values, targetRevision: 1.0.0,
      helm: {ignoreMissingValueFiles: true, valueFiles: [$values/values/deployment.yaml, $values/values/extra.yaml]}}, {repoURL: "$REPO", targetRevision: main, ref: values}]`
	w.write("values/extra.yaml", "extra: {apiVersion: v1, kind: ConfigMap, metadata: {name: @-values-extra}}")
	w.publish("values", "1.0.0", map[string]string{"all.yaml": "{{ toYaml (omit .Values \"extra\") }}\n{{ with .Values.extra }}\n---\n{{ toYaml . }}\n{{ end }}"})
	w.apps["range"].source = `source: {repoURL: "` + server.URL + `", chart: range, targetRevision: "1.*"}`
	w.apps["tagged"].source = `source: {repoURL: "$REPO", targetRevision: stable, path: tagged}`
	w.apps["kustomize"].source = `source: {repoURL: "$REPO", targetRevision: main, path: kustomize, kustomize: {commonAnnotations: {by: kustomize}}}`
	w.write("kustomize/kustomization.yaml", "resources: [deployment.yaml, extra.yaml]")
	w.write("waves/first.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: first, annotations: {argocd.argoproj.io/sync-wave: "-1"}}}`)
	w.write("waves/hook.yaml", `{apiVersion: batch/v1, kind: Job, metadata: {name: prepare, annotations: {argocd.argoproj.io/hook: PreSync, `+stack.ReadyAfter+`: 100ms}},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "`+stack.WorkloadImage+`", command: [/bin/busybox, "true"]}]}}}}`)
	w.apps["serverside"].policy = "{automated: {prune: true, selfHeal: true}, syncOptions: [ServerSideApply=true]}"
	w.apps["elsewhere"].namespace = otherAppNamespace
	for _, name := range slices.DeleteFunc(slices.Clone(w.names), func(name string) bool { return name == "ofset" }) {
		w.write("root/"+name+".yaml", w.manifest(name))
	}
	w.write("root/set.yaml", `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @, namespace: argocd, labels: {world: @}, annotations: {argocd.argoproj.io/sync-wave: "1"}}
spec:
  generators: [{list: {elements: [{app: ofset}]}}]
  template:
    metadata: {name: "@-{{app}}", labels: {world: @}}
    spec:
      project: @
      source: {repoURL: "$REPO", targetRevision: main, path: "{{app}}"}
      destination: {server: "https://kubernetes.default.svc", namespace: @}
      syncPolicy: `+pruning)
	w.kubectl(`patch appproject @ --type merge -p {"spec":{"sourceNamespaces":["` + otherAppNamespace + `"]}}`)
	return w
}

func (w *shapedWorld) publish(chart, version string, templates map[string]string) {
	w.Helper()
	folder := &stack.Repo{Dir: w.TempDir()}
	w.must(folder.Write("Chart.yaml", "{apiVersion: v2, name: "+chart+", version: "+version+"}"))
	for name, content := range templates {
		w.must(folder.Write("templates/"+name, content))
	}
	w.tool("helm", "package", folder.Dir, "-d", w.charts)
	w.tool("helm", "repo", "index", w.charts)
}

// follow has the chart's range and the tag follow the last commit.
func (w *shapedWorld) follow() {
	w.Helper()
	files, err := filepath.Glob(filepath.Join(w.repo.Dir, "range", "*.yaml"))
	w.must(err)
	templates := map[string]string{}
	for _, file := range files {
		content, err := os.ReadFile(file)
		w.must(err)
		templates[filepath.Base(file)] = string(content)
	}
	w.version++
	w.publish("range", fmt.Sprintf("1.%d.0", w.version), templates)
	_, err = w.repo.Git("tag", "--force", "--annotate", "--message", "stable", "stable")
	w.must(err)
}

// offer commits a change to every app, and returns the release that each shape's gate then asks about.
func (w *shapedWorld) offer() map[string]int64 {
	w.Helper()
	w.commit()
	w.follow()
	w.notice()
	releases := map[string]int64{}
	for _, name := range shapes {
		w.eventually(name+" to ask about the last commit", func() bool {
			record := w.record(name)
			return record.AwaitsApproval() && record.Gate != "" && slices.Equal(record.Approval.AskedFor, w.live(name).Revisions())
		})
		releases[name] = w.record(name).Approval.Release
	}
	return releases
}

// approve waits until each shape runs the workload of that number.
func (w *shapedWorld) approve(releases map[string]int64, workload int) {
	w.Helper()
	for _, name := range shapes {
		w.syncdag(fmt.Sprint("approve ", w.appID(name), " --release ", releases[name]), 0)
	}
	w.awaitAllAt(workload)
}

func (w *shapedWorld) awaitAllAt(workload int) {
	w.Helper()
	for _, name := range shapes {
		w.eventually(fmt.Sprint(name, " to run ", workload), func() bool { return w.at(name) == workload && !w.live(name).LastOperation().InFlight() })
	}
}

func (w *shapedWorld) wantAllSyncedByUs() {
	w.Helper()
	for _, name := range shapes {
		if last := w.live(name).LastOperation(); !last.Ours() || !last.Succeeded() {
			w.Errorf("the last operation of %s is by %s: %s", name, last.Initiator(), last.Cause())
		}
	}
}

func TestEveryShapeOfAppGoesThroughItsLifeUnderAHold(t *testing.T) {
	long(t)
	w := newShapedWorld(t)

	t.Log("adoption")
	w.commit()
	w.follow()
	w.apps["root"] = &app{policy: pruning}
	w.create("root")
	w.awaitAutoSynced()
	w.awaitShownReady("root")
	config := filepath.Join(t.TempDir(), "config.yaml")
	w.must(os.WriteFile(config, []byte("kind: AppGraph\nspec: {namespaces: [argocd, "+otherAppNamespace+"]}"), 0o600))
	w.syncdag("init -l world=@ --name @ --config "+config, 0)
	var gated []string
	for _, name := range shapes {
		gated = append(gated, w.appID(name))
	}
	w.editGraph(`"overrides":[{"apps":{"names":["` + strings.Join(gated, `","`) + `"]},"before":[{"template":"approve"}]}]`)
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@")
	w.wantSyncs(1)

	t.Log("a release, approved once a later one has come")
	earlier := w.offer()
	later := w.offer()
	w.wantAt(1, shapes...)
	w.approve(earlier, 2)
	w.wantAllSyncedByUs()

	t.Log("the newest release")
	w.approve(later, 3)
	w.awaitReleased()
	w.wantOrder()

	t.Log("a heal")
	for _, name := range shapes {
		w.drift(name)
	}
	for _, name := range shapes {
		w.eventually(name+" to be healed", func() bool { return !w.drifted(name) && !w.live(name).LastOperation().InFlight() })
	}
	w.wantAllSyncedByUs()
	w.awaitReady("@")

	t.Log("a prune")
	for _, name := range shapes {
		w.remove(name + "/extra.yaml")
	}
	w.write("kustomize/kustomization.yaml", "resources: [deployment.yaml]")
	w.approve(w.offer(), 4)
	w.eventually("the leftovers to go", func() bool { return !strings.Contains(w.kubectl("-n @ get configmaps -o name"), "-extra") })
	w.awaitReleased()

	t.Log("a sync by hand that fails before it has a revision")
	for _, name := range shapes {
		w.write(name+"/deployment.yaml", "apiVersion: apps/v1\nkind: Deployment\nmetadata: [")
	}
	w.commitFiles()
	w.follow()
	for _, name := range shapes {
		w.syncByHand(name, "{}")
		if !w.live(name).LastSyncFailed() {
			t.Fatalf("the sync of %s did not fail", name)
		}
	}
	w.approve(w.offer(), 5)
	w.awaitReleased()

	t.Log("a rollback")
	// On a busy machine, the branch, the tag and the chart of one offer can make several releases.
	good := w.appGraph("@").Status.LastRelease
	w.approve(w.offer(), 6)
	w.awaitReleased()
	w.syncdag(fmt.Sprint("rollback @ --to ", good), 0)
	w.awaitAllAt(5)
	w.wantAllSyncedByUs()
	if events := w.kubectl("get events --field-selector involvedObject.name=@,reason=WriteFailed -o jsonpath={.items[*].message}"); events != "" {
		t.Error(events)
	}
}
