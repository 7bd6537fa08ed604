package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
)

type files = map[string]string

func app(name, annotations, path string) string {
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: %s\n  annotations:\n    %s\nspec:\n  source: {repoURL: r, path: %s}\n", name, annotations, path)
}

func plain(name string) string { return app(name, "", "none") }

func read(t *testing.T, content files, path string, exclude ...string) Result {
	t.Helper()
	t.Chdir(t.TempDir())
	// These are the paths of the apps that are no parents.
	if err := errors.Join(os.Mkdir("none", 0o750), os.Mkdir("1.10", 0o750)); err != nil {
		t.Fatal(err)
	}
	for name, text := range content {
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read(t.Context(), []string{path}, Options{Repos: map[string]string{"r": "."}, Exclude: exclude, Stdin: strings.NewReader(content["-"])})
}

// summary writes each app as name, with "<dependencies", "@wave" and "^parent" where it has them.
func summary(result Result) string {
	var apps []string
	for _, app := range result.Apps {
		text := app.Name
		if names, _ := ordering.ParseDependsOn(app.Annotations[v1alpha1.AnnotationDependsOn], app.Namespace); len(names) > 0 {
			text += "<" + strings.Join(names, ",")
		}
		if wave, declared, _ := ordering.ParseWave(app.Application); declared {
			text += fmt.Sprint("@", wave)
		}
		apps = append(apps, strings.ReplaceAll(strings.TrimSuffix(text+"^"+app.Parent, "^"), "argocd/", ""))
	}
	slices.Sort(apps)
	return strings.Join(apps, " ")
}

const (
	after = v1alpha1.AnnotationDependsOn + ": "
	wave  = v1alpha1.AnnotationSyncWave + ": "
	both  = after + "a, b\n    " + wave + `"-2"`
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := app("x", both, "none")
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, text := range (files{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": string(wide), "Latin-1": "# caf\xe9\n" + clean,
		"neighbours":     "---\n# nothing\n---\nkind: Service\n---\n" + clean + "---\napiVersion: app.k8s.io/v1beta1\nkind: Application\n---\n- a list\n",
		"List":           "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "),
		"JSON":           `{"apiVersion": "argoproj.io/v1alpha1",` + "\n\t" + `"kind": "Application", "metadata": {"name": "x", "annotations": {"argocd.argoproj.io/depends-on": "a,b", "argocd.argoproj.io/sync-wave": "-2"}}}`,
		"anchors":        "base: &base {" + wave + "-2, " + after + "overridden}\n" + app("x", "<<: *base\n    "+after+"a b", "none"),
		"unquoted":       app("x", after+"b a,\n    "+wave+"-2", "1.10"),
		"padded":         app("x", after+"|\n      a\n      argocd/b\n    "+wave+`" -2 "`, "none"),
		"list":           app("x", after+"\n      - a\n      - b\n    "+wave+"-2", "none"),
		"braces in Helm": clean + "  sources: [{repoURL: r, path: none, helm: {values: 'a: {{ .Values.b }}'}}]\n",
	}) {
		for _, path := range []string{".", "-"} {
			if result := read(t, files{"x.yaml": text, "-": text}, path); summary(result) != "x<a,b@-2" || result.Faults != nil {
				t.Errorf("%s from %s: got %q %v", name, path, summary(result), result.Faults)
			}
		}
	}
}

func set(generators, rest string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: s}\nspec:\n  generators: " + generators + "\n  " + rest
}

func TestAppsThatWereNotReadAreNotReportedAsMissing(t *testing.T) {
	content := files{
		"base/kustomization.yaml": "resources: [a.yaml]", "base/a.yaml": plain("a"), "b.yaml": app("b", after+"a", "none"),
		"prod/kustomization.yaml": "resources: [../base]", "dev/kustomization.yaml": "resources: [../base]",
	}
	for want, exclude := range map[string][]string{FaultSeveralOverlays: nil, ordering.FaultUnknownDependency: {"base", "prod", "dev"}} {
		if _, faults := read(t, content, ".", exclude...).Order(ordering.Rules{}); len(faults) != 1 || faults[0].Name != want {
			t.Errorf("want only %s, got:\n%v", want, faults)
		}
	}
}

func TestRepositories(t *testing.T) {
	overlays := files{
		"base/kustomization.yaml": "resources:\n- a.yaml\n- b.yaml\n# - off.yaml\n", "base/a.yaml": plain("a"), "base/b.yaml": app("b", after+"[a]", "none"), "base/off.yaml": plain("off"),
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: a.yaml}]", "prod/a.yaml": app("a", wave+`"3"`, "none"),
		"dev/kustomization.yaml": "resources: [../base]",
	}
	directories := `[{git: {repoURL: r, directories: [{path: teams/*}, {path: teams/old, exclude: true}]}}]`
	teams := func(set string) files {
		return files{"sets/s.yaml": set, "teams/Red_1/x": "", "teams/blue/x": "", "teams/old/x": ""}
	}
	chart := "Chart.yaml"
	for _, c := range []struct {
		name       string
		content    files
		path, want string
		// fault is part of the one fault, which must be an error where no apps are wanted.
		fault   string
		exclude []string
	}{
		{name: "an overlay", content: overlays, path: "prod", want: "a@3 b<a"},
		{name: "above overlays", content: overlays, fault: "make the same Applications:\n    syncdag graph dev --repo r=.\n    syncdag graph prod --repo r=."},
		{name: "above one overlay", content: overlays, exclude: []string{"dev"}, want: "a@3 b<a", fault: "not in the roots' order: base/off.yaml"},
		{name: "a remote base", content: files{"kustomization.yaml": "resources:\n- a.yaml\n- https://127.0.0.1:1/x.yaml", "a.yaml": plain("a")}, want: "a", fault: "kustomization.yaml:3: cannot render all of .: it needs https://127.0.0.1:1/x.yaml"},
		{name: "a remote patch", content: files{"kustomization.yaml": "resources: [a.yaml]\npatches: [{path: 'http://127.0.0.1:1/p'}]", "a.yaml": plain("a")}, fault: "it would fetch"},
		{name: "a chart of apps", content: files{"c/" + chart: "", "c/templates/a.yaml": plain("{{ .Values.a }}"), "c/templates/b.yaml": app("b", wave+`"{{ .Values.w }}"`, "x")}, fault: "c/Chart.yaml: cannot render c"},
		{name: "a lone template that parses", content: files{"a.yaml": plain(`"{{ .Values.a }}"`)}, fault: "may hold Applications"},
		{name: "a chart of other things", content: files{"a.yaml": plain("a"), "c/" + chart: "", "c/templates/d.yaml": "{{ if x }}\nkind: Service"}, want: "a"},
		{name: "an excluded chart", content: files{"a.yaml": plain("a"), "x/c/" + chart: "", "x/c/templates/a.yaml": plain("{{ a }}")}, exclude: []string{"x/**"}, want: "a"},
		{name: "a broken app", content: files{"a.yaml": plain("a") + "\tx: ["}, fault: "a.yaml:9: broken YAML"},
		{name: "a broken neighbour", content: files{"a.yaml": plain("a"), "b.yaml": "x: ["}, want: "a"},
		{name: "a missing separator", content: files{"a.yaml": plain("a") + plain("b")}, fault: `a.yaml:9: broken YAML: "apiVersion" appears twice`},
		{name: "a wrong kind", content: files{"a.yaml": strings.Replace(plain("a"), "Application", "application", 1)}, fault: "kind: Application"},
		{name: "a misspelt kind", content: files{"a.yaml": strings.Replace(plain("a"), "Application", "Application.", 1) + "  project: p\n  destination: {}"}, fault: "kind: Application"},
		{name: "a misplaced annotation", content: files{"a.yaml": strings.Replace(app("a", after+"b", "none"), "annotations", "labels", 1)}, want: "a", fault: "a.yaml:6: argocd.argoproj.io/depends-on of a is outside metadata.annotations"},
		{name: "a missing path", path: "nowhere", fault: "nowhere: cannot be read"},
		{name: "deep nesting", content: files{"a.yaml": strings.Repeat("[", 200) + strings.Repeat("]", 200)}, path: "a.yaml", fault: "limit of 100 levels"},
		{name: "an alias of itself", content: files{"a.yaml": "a: &a [*a]"}, path: "a.yaml", fault: "limit of 100 levels"},
		{name: "an alias bomb", content: files{"a.yaml": aliasBomb()}, path: "a.yaml", fault: "aliases that expand to more than"},
		{name: "a huge file", content: files{"a.yaml": strings.Repeat(" ", mostFileBytes+1)}, fault: "limit of 64 MiB"},
		{name: "parents", want: "a^infra b^infra infra^root k^kustomized kustomized^root root skipped", fault: "not in the roots' order: infra/x/s.yaml", content: files{
			"top/root.yaml": app("root", "", "top"), "top/infra.yaml": app("infra", "", "infra, directory: {recurse: true, exclude: 'x/*'}"), "top/k.yaml": app("kustomized", "", "./k/"),
			"infra/a.yaml": plain("a"), "infra/deep/b.yaml": plain("b"), "infra/x/s.yaml": plain("skipped"), "k/kustomization.yaml": "resources: [k.yaml]", "k/k.yaml": plain("k")}},
		{name: "values as a list", content: files{"v.yaml": "applications:\n- {name: a, additionalAnnotations: {" + wave + "1}, destination: {name: c}}"}, want: "a@1"},
		{name: "values as a nested map", content: files{"v.yaml": "x:\n  applications:\n    gone: null\n    a: {additionalAnnotations: {" + after + "b}, source: {repoURL: r}}"}, want: "a<b"},
		{name: "other values", content: files{"v.yaml": "applications: [{name: a, replicas: 1}]"}},
		{name: "a list generator", content: files{"s.yaml": set("[{list: {elements: [{n: a, values: {w: 1}}]}}]", "template: {metadata: {name: '{{ n }}', annotations: {"+wave+"'{{values.w}}'}}}")}, want: "a@1"},
		{name: "directories", content: teams(set(directories, "template: {metadata: {name: '{{path[0]}}-{{path.basenameNormalized}}'}}")), path: "sets", want: "teams-blue teams-red-1"},
		{name: "Go templates", content: teams(set(directories, "goTemplate: true\n  template: {metadata: {name: '{{ .path.basename | normalize | trunc 3 }}'}}\n  templatePatch: 'metadata: {annotations: {"+after+"{{ index .path.segments 0 }} } }'")), want: "blu<teams red<teams"},
		{name: "values from both generators of a matrix", content: files{"d/one/x": "", "s.yaml": set(
			"[{matrix: {generators: [{list: {elements: [{w: 3}]}}, {git: {repoURL: r, directories: [{path: d/*}], values: {wave: '{{ .w }}', id: '{{ .path.basename }}'}}}]}}]",
			"goTemplate: true\n  template: {metadata: {name: '{{ .values.id }}', annotations: {"+wave+"'{{ .values.wave }}'}}}")}, want: "one@3"},
		{name: "a matrix with a selector", content: files{"s.yaml": set("[{matrix: {generators: [{list: {elements: [{a: p}, {a: q}]}}, {list: {elements: [{b: r}]}}]}, selector: {matchLabels: {a: q}}}]", "template: {metadata: {name: '{{a}}{{b}}'}}")}, want: "qr"},
		{name: "a cluster generator", content: files{"s.yaml": set("[{clusters: {}}]", "template: {}")}, fault: "no cluster Secret is in the input [set-needs-cluster]\n  Give them with --clusters"},
		{name: "a long range", content: files{"s.yaml": looping(`{{ range until 100000000 }}{{ end }}`)}, fault: "[over-limit]"},
		{name: "a long repeat", content: files{"s.yaml": looping(`{{ repeat 5000000000 "x" }}`)}, fault: "[over-limit]"},
		{name: "nested loops", content: files{"s.yaml": looping(`{{ $l := until 9999 }}{{ range $l }}{{ range $l }}{{ range $l }}{{ end }}{{ end }}{{ end }}`)}, fault: "[over-limit]"},
		{name: "a huge list", content: files{"s.yaml": set("[{list: {elements: ["+strings.Repeat("{a: b},", 3_000_000)+"]}}]", "template: {}")}, fault: "[over-limit]"},
	} {
		if c.path == "" {
			c.path = "."
		}
		result := read(t, c.content, c.path, c.exclude...)
		if summary(result) != c.want || len(result.Faults) != min(len(c.fault), 1) || !strings.Contains(result.Faults.Error(), c.fault) {
			t.Errorf("%s: got %q and %v\nwant %q and %q", c.name, summary(result), result.Faults, c.want, c.fault)
		}
		if c.want == "" && c.fault != "" && result.Faults.Err() == nil {
			t.Errorf("%s is only a warning", c.name)
		}
	}
}

func looping(name string) string {
	return set("[{list: {elements: [{a: b}]}}]", "goTemplate: true\n  template: {metadata: {name: '"+name+"'}}")
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func TestConfigNamesTheLineOfABadValue(t *testing.T) {
	const config = `kind: AppGraph
spec:
  parallelism: -1
  rings:
    - name: prod
      apps: {names: [prod]}
      before:
        - template: approve
        - template: aprove
      maxUpdate: half
`
	read(t, files{"g.yaml": config}, ".")
	declared, _ := ReadConfig("g.yaml")
	_, faults := ordering.NewOrder(ordering.Input{}, declared.Rules())
	for _, want := range []string{"g.yaml:3: parallelism", "g.yaml:9: rings[0].before[1]", "g.yaml:10: rings[0].maxUpdate"} {
		if !strings.Contains(faults.Error(), want) {
			t.Errorf("want %s in %v", want, faults)
		}
	}
}

func TestConfigNamesAnUnknownFieldsLine(t *testing.T) {
	read(t, files{"g.yaml": "kind: AppGraph\nspec:\n  overrides:\n    - apps: {names: [a]}\n      timout: 1m\n"}, ".")
	if _, faults := ReadConfig("g.yaml"); !strings.Contains(faults.Error(), `g.yaml:5: unknown field "spec.overrides[0].timout"`) {
		t.Errorf("got %v", faults)
	}
}
