package lint

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"go.yaml.in/yaml/v3"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
	"github.com/syncdag/syncdag/internal/view/draw"
)

func app(name, annotations, spec, resources string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: %s, annotations: {%s}}, spec: {%s}, status: {resources: [%s]}}\n",
		name, strings.ReplaceAll(annotations, "$", "argocd.argoproj.io/"), spec, resources)
}

func read(text string) manifest.Result {
	return manifest.Read(context.Background(), []string{"-"}, manifest.Options{Stdin: strings.NewReader(text)})
}

func TestFindings(t *testing.T) {
	base := app("a", "", "", "")
	crd, custom := "{kind: CustomResourceDefinition, name: policies.x.io}", "{group: x.io, kind: Policy, name: p}"
	creates, inside := "destination: {namespace: shop}, syncPolicy: {syncOptions: [CreateNamespace=true]}", "{kind: Service, namespace: shop, name: s}"
	for _, c := range []struct {
		input, want string
		rules       ordering.Rules
	}{
		{input: base + app("b", "$depends-on: a, $hook: Skip, config.kubernetes.io/depends-on: x", "", "")},
		{input: app("a", "", "syncPolicy: {automated: {}}", "")},
		{input: base + app("b", "$depends-on: a", "syncPolicy: {automated: {}}", ""), want: ordering.FaultRunsAhead},
		{input: app("a", "$hook: PreSync, helm.sh/hook: post-install", "", ""), want: HookOnApplication},
		{input: app("a", "$sync-wave: 2", "", "") + app("b", "$sync-wave: 1, $depends-on: a", "", ""), want: ordering.FaultCycle},
		{input: app("a", "$sync-wave: 2", "", "") + app("b", "$sync-wave: 1, $depends-on: a", "", ""), want: ContradictsWaves,
			rules: ordering.Rules{Spec: v1alpha1.AppGraphSpec{OrderBy: []v1alpha1.Convention{"depends-on"}}}},
		{input: app("a", "$dependsOn: x, argoproj.io/sync-wave: 1, $sync-options: x", "", ""), want: Misspelt + " " + Misspelt},
		{input: base + "---\n{kind: Job, metadata: {annotations: {argocd.argoproj.io/depends-on: a, argocd.argoproj.io/sync-wave: 1}}}", want: NotAnApplication},
		{input: base + app("b", "$depends-on: a", "syncPolicy: {syncOptions: [Replace=true]}", ""), rules: ordering.Rules{Spec: v1alpha1.AppGraphSpec{Policy: v1alpha1.Policy{Resync: v1alpha1.ResyncNever}}}},
		{input: base + "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {orphanedResources: {}}}", want: OrphanScan},
		{input: app("a", "", "", crd) + app("b", "", "", custom), want: MissingEdge},
		{input: app("a", "", "", crd) + app("b", "", "destination: {name: elsewhere}", custom)},
		{input: app("a", "", "", crd) + app("b", "$sync-wave: 1", "", custom)},
		{input: app("a", "$sync-wave: 1", "", crd) + app("b", "", "", custom), want: CreatedLater},
		{input: app("a", "", creates, "") + app("b", "", "", inside), want: MissingEdge},
		{input: app("a", "", creates, "") + app("b", "", creates, inside)},
	} {
		var names []string
		for _, finding := range Check(read(c.input), c.rules) {
			if names = append(names, finding.Name); finding.Line == 0 || finding.Remedy == "" {
				t.Errorf("%s has no place or no remedy", finding)
			}
		}
		if slices.Sort(names); strings.Join(names, " ") != c.want {
			t.Errorf("%s\ngot %v, want %s", c.input, names, c.want)
		}
	}
}

func TestAnAppThatDependsOnManyLaterWavesIsToldOfTheLatest(t *testing.T) {
	elsewhere := app("far", "$sync-wave: 9", "destination: {name: elsewhere}", "")
	input := app("a", "$sync-wave: 2", "", "") + app("b", "$sync-wave: 3", "", "") + elsewhere + app("c", "$sync-wave: 1", "", "")
	rule := v1alpha1.Dependency{Apps: v1alpha1.AppSelector{Names: []string{"c"}}, DependsOn: v1alpha1.AppSelector{Names: []string{"a", "b", "far"}}}
	found := Check(read(input), ordering.Rules{Spec: v1alpha1.AppGraphSpec{OrderBy: []v1alpha1.Convention{"depends-on"}, Dependencies: []v1alpha1.Dependency{rule}}})
	if len(found) != 1 || found[0].Cause != "argocd/c is in wave 1 but depends on argocd/b, in the later wave 3" {
		t.Errorf("got %v", found)
	}
}

func TestAppsWithHooksGetOneWarning(t *testing.T) {
	dir, apps := t.TempDir(), ""
	for name, annotation := range map[string]string{
		"migrates": "argocd.argoproj.io/hook: PreSync", "chart": `"helm.sh/hook": post-install,post-upgrade`,
		"tests": "helm.sh/hook: test", "commented": "a: b # argocd.argoproj.io/hook: PreSync",
	} {
		apps += app(name, "", "source: {repoURL: r, path: "+name+"}", "")
		if err := os.CopyFS(dir, fstest.MapFS{name + "/job.yaml": {Data: []byte("kind: Job\nmetadata:\n  annotations:\n    " + annotation + "\n")}}); err != nil {
			t.Fatal(err)
		}
	}
	result := manifest.Read(t.Context(), []string{"-"}, manifest.Options{Stdin: strings.NewReader(apps), Repos: map[string]string{"r": dir}})
	if found := Check(result, ordering.Rules{}); len(found) != 1 || !found[0].Warning || !slices.Equal(found[0].Apps, []string{"argocd/chart", "argocd/migrates"}) {
		t.Errorf("got %v", found)
	}
	if found := Check(result, ordering.Rules{Spec: v1alpha1.AppGraphSpec{Trigger: v1alpha1.TriggerAnyRevision}}); len(found) != 0 {
		t.Errorf("with AnyRevision, got %v", found)
	}
}

func TestSuggestTurnsAWaveIntoAnEdge(t *testing.T) {
	order, _ := ordering.NewOrder(read(app("a", "", "", "{kind: Namespace, name: shop}")+app("b", "$sync-wave: 1", "", "{kind: Service, namespace: shop, name: s}")).Input, ordering.Rules{})
	if got, want := Suggest(order), (Suggestion{"argocd/b", "argocd/a", "its Service s needs the namespace shop", ByWaves}); !slices.Equal(got, []Suggestion{want}) {
		t.Errorf("got %v", got)
	}
}

func manyApps(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: app-%d
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "%d"
    argocd.argoproj.io/depends-on: %s
spec:
  project: default
  source:
    repoURL: https://git.example.com/gitops.git
    targetRevision: main
    path: apps/app-%[1]d
  destination:
    server: https://kubernetes.default.svc
    namespace: app-%[1]d
`, i, i*10/count, map[bool]string{true: fmt.Sprintf("app-%d, app-%d", i/2, i-i%7-1)}[i > 7])
	}
	return text.String()
}

func BenchmarkOffline(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		text := manyApps(count)
		for _, job := range []struct {
			name string
			run  func() bool
		}{
			{"parse", func() bool {
				var documents []*yaml.Node
				for decoder, node := yaml.NewDecoder(bytes.NewReader([]byte(text))), new(yaml.Node); decoder.Decode(node) == nil; node = new(yaml.Node) {
					documents = append(documents, node)
				}
				return len(documents) == count
			}},
			{"graph", func() bool {
				order, faults := ordering.NewOrder(read(text).Input, ordering.Rules{})
				return faults == nil && draw.New(order, nil).Text(80) != ""
			}},
			{"lint", func() bool { return Check(read(text), ordering.Rules{}).Err() == nil }},
		} {
			b.Run(fmt.Sprintf("%s/%d", job.name, count), func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					if !job.run() {
						b.Fatal("the input was misread")
					}
				}
			})
		}
	}
}
