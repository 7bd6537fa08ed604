package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// appWith has the rest of its spec, in which HERE stands for this repository's main.
func appWith(name, spec string) string {
	return app(name, "x: y") + "spec: {" + strings.ReplaceAll(spec, "HERE", "repoURL: '"+deployRepo+"', targetRevision: main") + "}\n"
}

func appGraphWith(spec string) string {
	return "apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nmetadata: {name: shop}\nspec: {selector: {}, " + spec + "}\n"
}

const fromRegistry = "repoURL: 'https://charts.example.com', chart: web, targetRevision: 1.0.0"

// wantSaid runs a command. Each word must be in what it prints, or if it begins with "!", must not.
func wantSaid(t *testing.T, command string, code int, words ...string) {
	t.Helper()
	got, stdout, stderr := syncdag(t, "", strings.Fields("syncdag "+command)...)
	said := strings.Join(strings.Fields(strings.ReplaceAll(stdout+stderr, "argocd/", "")), " ")
	if got != code {
		t.Errorf("%s exits %d, want %d:\n%s%s", command, got, code, stdout, stderr)
	}
	for _, word := range words {
		if text, unwanted := strings.CutPrefix(word, "!"); strings.Contains(said, text) == unwanted {
			t.Errorf("%s: want %q in:\n%s%s", command, word, stdout, stderr)
		}
	}
}

func TestDiffSaysNoAppOnlyWhereItAccountsForEveryFile(t *testing.T) {
	const (
		released, noApp, unknown = "1 web released", "syncs no app", "it is not known which apps"
		workload                 = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec: {template: {spec: {containers: [{name: web, image: web}]}}}"
		ksops                    = "apiVersion: viaduct.ai/v1\nkind: ksops\nmetadata: {name: keys}"
		previews                 = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: previews}\nspec: {generators: [{pullRequest: {}}], template: {}}"
		lender                   = "helm: {valueFiles: [$values/env.yaml]}}, {HERE, ref: values}]"
	)
	overlay := files{"web/kustomization.yaml": "resources: [web.yaml]", "web/web.yaml": workload}
	// In each repository, the change turns every "ONE" into "TWO".
	for name, c := range map[string]struct {
		spec  string
		other files
		says  []string
	}{
		"an image":                {"source: {HERE, path: web, kustomize: {images: ['web:ONE']}}", overlay, []string{released, "its manifests change"}},
		"an image that is unused": {"source: {HERE, path: web, kustomize: {images: ['other:ONE']}}", overlay, []string{noApp}},
		"a setting of Argo CD's":  {"source: {HERE, path: web, kustomize: {version: ONE}}", overlay, []string{released, "kustomize.version changes"}},
		"the commit as an image's tag": {"source: {HERE, path: web, kustomize: {images: [web:$ARGOCD_APP_REVISION]}}",
			files{"web/kustomization.yaml": "resources: [web.yaml]", "web/web.yaml": workload, "README": "ONE"}, []string{released}},
		"a file that nothing reads": {"source: {HERE, path: web}", files{"web/web.yaml": workload, "README": "ONE"}, []string{noApp, "Read by no app: README"}},
		"a Jsonnet import": {"source: {HERE, path: web, directory: {jsonnet: {libs: [vendor]}}}",
			files{"web/main.jsonnet": "import '../lib/a.libsonnet'", "lib/a.libsonnet": `importstr "b.txt"`, "vendor/b.txt": "ONE"}, []string{released, "web: it needs Jsonnet"}},
		"a file that Jsonnet does not import": {"source: {HERE, path: web}", files{"web/main.jsonnet": "{}", "lib/a.libsonnet": "ONE"}, []string{noApp}},
		"what a plugin may read": {"source: {HERE, path: web, plugin: {name: envsubst}}", files{"web/a": "a", "base/a.yaml": settings("ONE")},
			[]string{unknown, "base/a.yaml may be read by web (a plugin renders it)"}},
		"a base beside a plugin of Kustomize's": {"source: {HERE, path: web}",
			files{"web/kustomization.yaml": "resources: [keys, a.yaml]", "web/a.yaml": settings("ONE"), "web/keys/kustomization.yaml": "generators: [g.yaml]", "web/keys/g.yaml": ksops},
			[]string{released, "its manifests change", "web: it needs the plugin ksops", "!limit"}},
		"a hook": {"source: {HERE, path: web}", files{"web/job.yaml": "kind: Job\nmetadata: {name: ONE, annotations: {argocd.argoproj.io/hook: PreSync}}"},
			[]string{noApp, "a hook of web changes, and runs only with its next sync"}},
		"a comment in values":       {"sources: [{" + fromRegistry + ", " + lender, files{"env.yaml": "# ONE\nsize: 1"}, []string{noApp}},
		"values of a remote chart":  {"sources: [{" + fromRegistry + ", " + lender, files{"env.yaml": "size: ONE"}, []string{released, "it needs the chart web"}},
		"values of a foreign chart": {"sources: [{repoURL: 'https://git.example.com/vendor.git', path: web, " + lender, files{"env.yaml": "size: ONE"}, []string{released}},
		"a mirror of this repository": {"source: {repoURL: 'https://mirror.example.com/deploy.git', path: web}", files{"web/a.yaml": settings("ONE")},
			[]string{unknown, "web/a.yaml may be read by Applications that are missing here"}},
		"a set that needs the cluster": {"source: {HERE, path: web}", files{"web/web.yaml": workload, "set.yaml": previews, "preview/a.yaml": settings("ONE")}, []string{unknown}},
		"another revision": {"source: {repoURL: '" + deployRepo + "', targetRevision: v1, path: web}", files{"web/a.yaml": settings("ONE")},
			[]string{noApp, "web reads changed files, but follows another revision than main"}},
		"an app that is not selected": {"source: {HERE, path: web}",
			files{"web/a.yaml": settings("ONE"), "db.yaml": appWith("db", "source: {"+fromRegistry+"}"), "graph.yaml": appGraphWith("exclude: [{names: [web]}]")},
			[]string{unknown, "may be read by web (it is not selected)"}},
		"an app that no root reaches": {"source: {HERE, path: web}",
			files{"web/db.yaml": appWith("db", "source: {"+fromRegistry+"}"), "west/queue.yaml": appWith("queue", "source: {HERE, path: queue}"), "queue/a.yaml": settings("ONE")},
			[]string{unknown, "queue/a.yaml may be read by the apps of west/queue.yaml"}},
	} {
		t.Run(name, func(t *testing.T) {
			base, change := files{"web.yaml": appWith("web", c.spec)}, files{}
			maps.Copy(base, c.other)
			for file, content := range base {
				change[file] = strings.ReplaceAll(content, "ONE", "TWO")
			}
			inRepository(t, base, change)
			wantSaid(t, "diff --base main", 0, c.says...)
			if c.says[0] == unknown {
				wantSaid(t, "diff --base main -o markdown", 0, unknown, "may be read by", "!"+noApp)
				wantSaid(t, "diff --base main -o json", 0, `"mayBeReadBy"`, `"incomplete": true`)
			}
		})
	}
}

func TestDiffTellsOfTheHoldGatesOrderAndNames(t *testing.T) {
	const gate = "overrides: [{apps: {names: [web]}, before: [{template: approve}]}]"
	project := func(windows string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: shop}\nspec: {syncWindows: [" + windows + "]}"
	}
	for name, c := range map[string]struct {
		change files
		says   string
	}{
		"a gated app":   {files{"web/a.yaml": settings("two")}, "web released its manifests change; gate before: approve"},
		"a gate":        {files{"root/graph.yaml": appGraphWith("hold: {}")}, "the gates of web change from before: approve to none"},
		"the hold":      {files{"root/graph.yaml": appGraphWith(gate)}, "AppGraph shop loses its hold"},
		"an app out":    {files{"root/graph.yaml": appGraphWith(gate + ", hold: {}, holdExcept: [web]")}, "past any gate: web"},
		"the selection": {files{"root/graph.yaml": appGraphWith("hold: {}, exclude: [{names: [web]}]")}, "no longer selected, so they lose their order and gates: web"},
		"it all":        {files{"root/graph.yaml": ""}, "AppGraph shop is removed, and its hold with it"},
		"a window":      {files{"root/project.yaml": project("{kind: deny, schedule: '0 0 * * 6', duration: 48h}")}, "the sync windows of project shop change"},
		"an edge": {files{"root/graph.yaml": appGraphWith(gate + ", hold: {}, dependencies: [{apps: {names: [web]}, dependsOn: {names: [db]}}]")},
			"Added edges: db → web"},
		"a name": {files{"root/web.yaml": appWith("shop", "source: {HERE, path: web}")},
			"the gates of shop change from before: approve to none Renamed apps: web → shop"},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, files{
				"root.yaml": appAt("root", "x: y", "main"), "root/graph.yaml": appGraphWith(gate + ", hold: {}"), "root/project.yaml": project(""),
				"root/db.yaml": appAt("db", "x: y", "main"), "root/web.yaml": appAt("web", "x: y", "main"), "db/a.yaml": settings("db"), "web/a.yaml": settings("one"),
			}, c.change)
			wantSaid(t, "diff --base main", 0, c.says)
		})
	}
}

func TestDiffNeedsNoManifestOfTheRootThatAnAppGraphNames(t *testing.T) {
	appGraph := appGraphWith("parents: [root], overrides: [{apps: {names: [web]}, before: [{template: approve}]}]")
	inRepository(t, files{"apps/graph.yaml": appGraph, "apps/web.yaml": appAt("web", "x: y", "main"), "web/a.yaml": settings("one")}, files{"web/a.yaml": settings("two")})
	wantSaid(t, "diff --base main", 0, "web released its manifests change; gate before: approve")
}

func aliasBomb(indent string) string {
	text := indent + "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 9 {
		text += fmt.Sprintf("%sa%d: &a%[2]d [%s]\n", indent, i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func TestWhatCannotBeSeenIsNeverTakenForNothing(t *testing.T) {
	const incomplete, gap = "This may be incomplete", "Applications that root manages may be missing"
	root, leaf := appWith("root", "source: {HERE, path: root}"), appWith("db", "source: {"+fromRegistry+"}")
	set := func(policy string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: branches}\nspec: {generators: [{scmProvider: {}}], template: {spec: {syncPolicy: " + policy + "}}}"
	}
	automatedRoot := appWith("root", "source: {HERE, path: root}, syncPolicy: {automated: {}}")
	for name, c := range map[string]struct {
		repository files
		command    string
		code       int
		says       []string
	}{
		"a root in Jsonnet":         {files{"root.yaml": root, "root/main.jsonnet": "std.parseJson(std.extVar('apps'))"}, "graph .", 0, []string{gap, incomplete}},
		"a root with a plugin":      {files{"root.yaml": appWith("root", "source: {HERE, path: root, plugin: {}}"), "root/a": "a"}, "lint .", 0, []string{gap}},
		"a root with a remote base": {files{"root.yaml": root, "root/kustomization.yaml": "resources: ['https://127.0.0.1:1/apps.yaml']"}, "graph . -o dot", 0, []string{gap, incomplete}},
		"a chart from a registry":   {files{"db.yaml": leaf}, "graph . -o mermaid", 0, []string{incomplete, "!warning"}},
		"a whole rendering":         {files{"root.yaml": root, "root/a.yaml": settings("one")}, "graph .", 0, []string{"!" + incomplete, "No order is declared", "!critical path"}},
		"only Jsonnet":              {files{"apps.jsonnet": "[{kind: 'Application'}]"}, "graph .", exitBadInput, []string{"`jsonnet apps.jsonnet | syncdag graph -`"}},
		"only a Component": {files{"db/kustomization.yaml": "kind: Component\nresources: [db.yaml]", "db/db.yaml": leaf}, "graph .", exitBadInput,
			[]string{"db/kustomization.yaml:1: warning: no kustomization here takes this Component in"}},
		"another repository": {files{"a.yaml": appWith("agent", "source: {repoURL: 'https://user:hunter2@git.example.com/agent', path: deploy}")}, "lint .", 0,
			[]string{"git.example.com/agent=FOLDER", "!hunter2"}},
		"the wrong folder for it": {files{"a.yaml": appWith("agent", "source: {repoURL: 'https://git.example.com/agent', path: deploy}")},
			"graph . --repo https://git.example.com/agent=.", 0, []string{"which this checkout lacks", incomplete}},
		"aliases in an inline patch": {files{"root.yaml": root, "root/db.yaml": leaf, "root/kustomization.yaml": "resources: [db.yaml]\npatches:\n- patch: |\n" + aliasBomb("    ")},
			"graph .", exitBadInput, []string{"[over-limit]"}},
		"aliases in a patch of any name": {files{"root.yaml": root, "root/db.yaml": leaf, "root/kustomization.yaml": "resources: [db.yaml]\npatches: [{path: p}]", "root/p": aliasBomb("")},
			"graph .", exitBadInput, []string{"[over-limit]"}},
		"a misspelt name": {files{"db.yaml": leaf, "graph.yaml": appGraphWith("overrides: [{apps: {names: [bd]}, before: [{template: approve}]}]")},
			"lint db.yaml --config graph.yaml", exitFailed, []string{"graph.yaml:4: spec.overrides[0].apps has bd, and nothing is called that"}},
		"apps in another namespace": {files{"db.yaml": strings.Replace(leaf, "metadata:\n", "metadata:\n  namespace: gitops\n", 1)}, "init .", exitBadInput, []string{"pass -n gitops"}},
		"an automated set":          {files{"root.yaml": automatedRoot, "root/set.yaml": set("{automated: {}}")}, "init .", 0, []string{"!trigger: Manual", "!Not automated"}},
		"a set that people sync":    {files{"root.yaml": automatedRoot, "root/set.yaml": set("{}")}, "init .", 0, []string{"run --app`: branches.applicationset", "keepManual: true"}},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, c.repository, nil)
			wantSaid(t, c.command, c.code, c.says...)
		})
	}
}

func TestALinkOutOfTheCheckoutIsNotRead(t *testing.T) {
	outside := t.TempDir()
	inRepository(t, files{"db.yaml": appWith("db", "source: {"+fromRegistry+"}"), filepath.Join(outside, "a.yaml"): app("stranger", "x: y")}, nil)
	for link, target := range map[string]string{"file.yaml": filepath.Join(outside, "a.yaml"), "folder": outside} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	wantSaid(t, "graph .", 0, "1 app", "!stranger", "file.yaml: warning: this link leads outside", "folder: warning")
}
