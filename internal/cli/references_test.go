package cli

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"
)

var updatesReferences = flag.Bool("update", false, "write the references that are generated")

const generatedNote = "`make generate` writes this page"

func cell(text string) string {
	return strings.NewReplacer("\n", " ", "|", `\|`, "<", "&lt;").Replace(text)
}

func flagRows(flags *pflag.FlagSet) (rows string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		name, initial := "`--"+flag.Name+"`", ""
		if flag.Shorthand != "" {
			name = "`-" + flag.Shorthand + "`, " + name
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			initial = "`" + strings.Trim(flag.DefValue, "[]") + "`"
		}
		rows += fmt.Sprintf("| %s | %s | %s |\n", name, initial, cell(flag.Usage))
	})
	if rows == "" {
		return ""
	}
	return "\n| flag | default | meaning |\n|---|---|---|\n" + rows
}

// flagTables writes each job's table once, under the first command that has it.
type flagTables map[string]string

func (firstAt flagTables) of(command *cobra.Command) (tables string) {
	for _, job := range jobs {
		switch rows := flagRows(job.of(command.LocalNonPersistentFlags())); {
		case rows == "" || job == "":
			tables += rows
		case firstAt[rows] != "":
			tables += fmt.Sprintf("\n%s: as for [%s](#%s).\n", job, firstAt[rows], strings.ReplaceAll(firstAt[rows], " ", "-"))
		default:
			firstAt[rows] = command.CommandPath()
			tables += fmt.Sprintf("\n%s:\n%s", job, rows)
		}
	}
	return tables
}

func commandsPage() string {
	root, tables := (&cli{}).root(), flagTables{}
	page := "# Commands and flags\n\n" + generatedNote + " from the program. [Command line](cli.md) has the ideas that the commands share.\n\nEvery command takes these:\n" + flagRows(root.PersistentFlags())
	for queue := root.Commands(); len(queue) > 0; queue = queue[1:] {
		if command := queue[0]; !command.Hidden {
			page += fmt.Sprintf("\n## %s\n\n%s.\n\n    %s\n%s", command.CommandPath(), command.Short, command.UseLine(), tables.of(command))
			queue = slices.Insert(queue, 1, command.Commands()...)
		}
	}
	return page
}

// fieldSchema is what the page needs of a CRD's schema.
type fieldSchema struct {
	Type        string                 `json:"type"`
	Description string                 `json:"description"`
	Enum        []string               `json:"enum"`
	Items       *fieldSchema           `json:"items"`
	Properties  map[string]fieldSchema `json:"properties"`
}

// fieldPages writes the fields of each object once, under the first field that has them.
type fieldPages struct {
	sections []string
	seenAt   map[string]string
}

func (p *fieldPages) add(path string, object fieldSchema) {
	place := len(p.sections)
	p.sections = append(p.sections, "")
	rows := ""
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", name, p.typeOf(path+"."+name, field), cell(field.Description))
	}
	p.sections[place] = "\n## " + path + "\n\n| field | type | meaning |\n|---|---|---|\n" + rows
}

func (p *fieldPages) typeOf(path string, field fieldSchema) string {
	names := strings.Join(slices.Sorted(maps.Keys(field.Properties)), " ")
	isOfKubernetes := slices.ContainsFunc([]string{".selector", ".tolerations", ".imagePullSecrets"}, func(end string) bool { return strings.HasSuffix(path, end) })
	switch {
	case field.Items != nil:
		return "list of " + p.typeOf(path, *field.Items)
	case field.Enum != nil:
		return "`" + strings.Join(field.Enum, "`, `") + "`"
	case isOfKubernetes:
		return "object, as in Kubernetes"
	case names == "":
		return cmp.Or(field.Type, "integer or string")
	case p.seenAt[names] == "":
		p.seenAt[names] = path
		p.add(path, field)
	}
	return fmt.Sprintf("[object](#%s)", strings.ToLower(strings.ReplaceAll(p.seenAt[names], ".", "")))
}

func fieldsPage(t *testing.T) string {
	t.Helper()
	pages := &fieldPages{seenAt: map[string]string{}}
	for document := range strings.SplitSeq(read(t, "deploy/crd.yaml"), "\n---\n") {
		var crd struct {
			Metadata struct{ Name string }
			Spec     struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema fieldSchema }
				}
			}
		}
		if err := yaml.Unmarshal([]byte(document), &crd); err != nil {
			t.Fatal(err)
		}
		if crd.Metadata.Name == "appgraphs.syncdag.io" {
			pages.add("spec", crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
		}
	}
	return "# Fields of an AppGraph\n\n" + generatedNote + " from the CRD. The [AppGraph reference](appgraph.md) groups them by purpose, and has the status.\n" + strings.Join(pages.sections, "")
}

func TestGeneratedReferences(t *testing.T) {
	for path, page := range map[string]string{"docs/commands.md": commandsPage(), "docs/fields.md": fieldsPage(t)} {
		if *updatesReferences {
			if err := os.WriteFile(filepath.Join("..", "..", path), []byte(page), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if read(t, path) != page {
			t.Errorf("%s is out of date; run `make generate`", path)
		}
	}
}
