package cli

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
	"github.com/syncdag/syncdag/templates"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func forEachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob("../../docs/*.md")
	if len(pages) == 0 {
		t.Fatal("no docs")
	}
	for _, page := range append(pages, "../../README.md") {
		path := strings.TrimPrefix(filepath.ToSlash(page), "../../")
		t.Run(path, func(t *testing.T) { check(t, path, read(t, path)) })
	}
}

func TestCommandsInTheDocsAreValid(t *testing.T) {
	makefile := read(t, "Makefile")
	forEachPage(t, func(t *testing.T, _, text string) {
		for _, target := range matches("(?m)(?:^|`)make ([-\\w]+)", text) {
			if !strings.Contains(makefile, "\n"+target+":") {
				t.Errorf("there is no target %s", target)
			}
		}
		for _, line := range matches("(?m)(?:^(?:\\$ |bin/)?|`)syncdag ([a-z][^`|#>\n]*)(?:[`|#>]|$)", strings.Join(matches("(?s)(```sh.*?```|`[^`\n]+`)", text), "\n")) {
			words := matches(`('[^']*'|[^ ]+)`, line)
			for i := range words {
				words[i] = strings.Trim(words[i], "'")
			}
			if strings.HasPrefix(line, "completion") {
				continue
			}
			// In prose a flag may stand without its value.
			command, rest, err := (&cli{stdout: io.Discard, stderr: io.Discard}).root().Find(words)
			if err == nil {
				err = command.ParseFlags(append(rest, "1s"))
			}
			if err != nil {
				t.Errorf("syncdag %s: %v", line, err)
			}
			if offline := strings.Contains(line, "apps/") && command.Name() != "run"; err == nil && offline {
				words[len(words)-len(rest)] = strings.TrimSpace(kyverno)
				if code, _, stderr := syncdag(t, "", append([]string{"syncdag"}, words...)...); code != 0 {
					t.Errorf("syncdag %s: %s", line, stderr)
				}
			}
		}
	})
}

// wholeAppGraph completes an example that shows only a spec, or only a list of gates.
func wholeAppGraph(block string) string {
	const head = "apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nmetadata: {name: example}\nspec:\n  selector: {}\n"
	if fields, isSpec := strings.CutPrefix(block, "spec:\n"); isSpec {
		return head + fields
	}
	if strings.HasPrefix(block, "before:") || strings.HasPrefix(block, "after:") {
		return head + "  " + strings.ReplaceAll(block, "\n", "\n  ")
	}
	return block
}

func TestYAMLInTheDocsIsValid(t *testing.T) {
	forEachPage(t, func(t *testing.T, _, text string) {
		for _, block := range matches("(?s)```yaml\n(.*?)```", text) {
			block = wholeAppGraph(block)
			if _, err := yaml.YAMLToJSONStrict([]byte(block)); err != nil {
				t.Error(err)
			}
			if file := filepath.Join(t.TempDir(), "block.yaml"); strings.Contains(block, "kind: AppGraph") && os.WriteFile(file, []byte(block), 0o600) == nil {
				appGraph, faults := manifest.ReadConfig(file)
				if faults == nil {
					_, faults = ordering.NewOrder(ordering.Input{}, ordering.Rules{Spec: appGraph.Spec})
				}
				if faults != nil {
					t.Error(faults)
				}
			}
		}
	})
}

// The generated reference lists every command, so it does not count.
func TestEveryCommandIsShownInAGuide(t *testing.T) {
	var guides strings.Builder
	forEachPage(t, func(_ *testing.T, path, text string) {
		if path != "docs/commands.md" {
			guides.WriteString(text)
		}
	})
	for _, command := range (&cli{}).root().Commands() {
		if !regexp.MustCompile(`syncdag ` + command.Name() + `\b`).MatchString(guides.String()) {
			t.Errorf("no page shows syncdag %s", command.Name())
		}
	}
}

func TestReferencesAreComplete(t *testing.T) {
	want := func(page, word string) {
		if !strings.Contains(read(t, page), word) {
			t.Errorf("%s lacks %s", page, word)
		}
	}
	for _, spec := range []reflect.Type{reflect.TypeFor[v1alpha1.AppGraphSpec](), reflect.TypeFor[v1alpha1.WorkflowOptions]()} {
		for _, field := range reflect.VisibleFields(spec) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
				want("docs/appgraph.md", "`"+name+"`")
				want("deploy/crd.yaml", " "+name+":\n")
			}
		}
	}
	for _, template := range templates.Library("", "").Spec.Templates {
		var names []string
		for _, parameter := range template.Inputs.Parameters {
			names = append(names, parameter.Name)
		}
		want("docs/workflows.md", "| `"+strings.Join(names, "`, `")+"` |")
	}
	_, picture, _ := syncdag(t, "", strings.Fields("syncdag graph"+kyverno+" --repo https://git.example.com/gitops.git=../../examples/kyverno")...)
	want("README.md", picture)
}

// The README leaves lines out, and changes none.
func TestTheDAGInTheReadmeIsWhatGeneratePrints(t *testing.T) {
	shown := matches("(?s)```yaml\n(.*?)```", read(t, "README.md"))
	if len(shown) != 1 {
		t.Fatalf("the README has %d blocks of YAML, want 1", len(shown))
	}
	_, rest, _ := syncdag(t, "", "syncdag", "generate", "../../examples/kyverno")
	for line := range strings.Lines(shown[0]) {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found {
			t.Fatalf("generate does not print %q at that place", line)
		}
	}
}

// A test on the stack writes the tutorial's output.
func TestTheReleaseInTheReadmeIsTheTutorials(t *testing.T) {
	if shown := matches("(?s)```console\n(.*?)```", read(t, "README.md")); len(shown) != 1 || !strings.Contains(read(t, "docs/tutorial.md"), shown[0]) {
		t.Errorf("the tutorial lacks %q", shown)
	}
}
