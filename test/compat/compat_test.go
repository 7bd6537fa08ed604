// Package compat holds today's interfaces against those of the released commit. test/e2e/upgrade_test.go does so for stored objects.
package compat

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/test/stack"
)

func run(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	command := exec.Command(argv[0], argv[1:]...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", argv, err, &stderr)
	}
	return string(out)
}

func released(t *testing.T) string {
	t.Helper()
	source, err := stack.ReleasedSource(stack.LastRelease)
	if err != nil {
		t.Fatal(err)
	}
	return source
}

// announced are the lines whose change is in CHANGELOG.md, with its upgrade step.
var announced = []string{"controller --restrict-tenants", "rollback --to int"}

// wantKept fails for each line that describes the released checkout and not today's.
func wantKept(t *testing.T, fewest int, describe func(root string) []string) {
	t.Helper()
	before, now := describe(released(t)), describe(stack.Root())
	if len(before) < fewest {
		t.Fatalf("only these were found: %q", before)
	}
	for _, line := range before {
		if !slices.Contains(now, line) && !slices.Contains(announced, strings.TrimSpace(line)) {
			t.Errorf("gone or changed: %s", line)
		}
	}
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][-a-z]*) +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^ +((?:-\w, )?--[-a-z]+)(?: (\S+))?  .*?(\(default "[^"]*"\)|\(default [\d\[t]\S*\))?$`)
)

// commandsAndFlags reads the help of a command and of all below it. Each choice of a flag is a line of its own.
func commandsAndFlags(t *testing.T, argv ...string) []string {
	name, help := strings.Join(argv[1:], " "), run(t, "", append(slices.Clone(argv), "--help")...)
	lines := []string{name}
	for _, flag := range flagLine.FindAllStringSubmatch(help, -1) {
		// The help leaves a zero default out only for pflag's own types.
		initial := strings.TrimPrefix(flag[3], "(default 0s)")
		for kind := range strings.SplitSeq(flag[2], "|") {
			lines = append(lines, strings.Join([]string{name, flag[1], kind, initial}, " "))
		}
	}
	_, below, _ := strings.Cut(help, "Usage:")
	for _, command := range commandLine.FindAllStringSubmatch(below, -1) {
		if command[1] != "syncdag" && command[1] != "help" {
			lines = append(lines, commandsAndFlags(t, append(slices.Clone(argv), command[1])...)...)
		}
	}
	return lines
}

func TestCommandsAndFlagsAreKept(t *testing.T) {
	programs := map[string]string{released(t): filepath.Join(released(t), stack.Released), stack.Root(): filepath.Join(t.TempDir(), "syncdag")}
	run(t, stack.Root(), "go", "build", "-ldflags=-s -w", "-o", programs[stack.Root()], "./cmd/syncdag")
	wantKept(t, 300, func(root string) []string { return commandsAndFlags(t, programs[root]) })
}

func read[T any](t *testing.T, path string) (object T) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(content, &object)
	}
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestTemplatesAndParametersAreKept(t *testing.T) {
	wantKept(t, 40, func(root string) (lines []string) {
		for _, template := range read[wfv1.ClusterWorkflowTemplate](t, filepath.Join(root, "templates", "library.yaml")).Spec.Templates {
			required := template.Name + " requires"
			for _, parameter := range template.Inputs.Parameters {
				if parameter.Default == nil {
					required += " " + parameter.Name
				} else {
					lines = append(lines, template.Name+" "+parameter.Name+"="+parameter.Default.String())
				}
			}
			lines = append(lines, required)
		}
		return lines
	})
}

func fieldsOf(path string, schema apiextensionsv1.JSONSchemaProps) []string {
	lines := []string{path + " " + schema.Type + " requires " + strings.Join(schema.Required, " ")}
	for _, value := range schema.Enum {
		lines = append(lines, path+" may be "+string(value.Raw))
	}
	for name, field := range schema.Properties {
		lines = append(lines, fieldsOf(path+"."+name, field)...)
	}
	if schema.Items != nil {
		lines = append(lines, fieldsOf(path+"[]", *schema.Items.Schema)...)
	}
	return lines
}

// isControllersOwn reports a line about a field of the status that the manual does not name.
func isControllersOwn(line, manual string) bool {
	path, _, _ := strings.Cut(line, " ")
	name := path[strings.LastIndex(path, ".")+1:]
	return strings.Contains(path, ".status.") && !regexp.MustCompile("[`.]"+strings.TrimSuffix(name, "[]")+"`").MatchString(manual)
}

func TestFieldsOfAnAppGraphAreKept(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(released(t), "docs", "appgraph.md"))
	if err != nil {
		t.Fatal(err)
	}
	wantKept(t, 150, func(root string) (lines []string) {
		for _, version := range read[apiextensionsv1.CustomResourceDefinition](t, filepath.Join(root, "deploy", "crd.yaml")).Spec.Versions {
			lines = append(lines, fieldsOf(version.Name, *version.Schema.OpenAPIV3Schema)...)
		}
		return slices.DeleteFunc(lines, func(line string) bool { return isControllersOwn(line, string(manual)) })
	})
}
