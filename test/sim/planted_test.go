package sim

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var plantsFaults = flag.Bool("planted", false, "show that the checker catches planted faults")

var plantedIn = []string{"../../internal", "../../controller"}

// productSources holds the text of each file by its absolute path.
type productSources map[string]string

func readProduct(t *testing.T) productSources {
	t.Helper()
	sources := productSources{}
	for _, folder := range plantedIn {
		err := filepath.WalkDir(must(filepath.Abs(folder)), func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				sources[path] = string(must(os.ReadFile(path)))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return sources
}

// placesOf has a file once for each time that it has the text.
func (p productSources) placesOf(text string) (paths []string) {
	for _, path := range sortedKeys(p) {
		paths = append(paths, slices.Repeat([]string{path}, strings.Count(p[path], text))...)
	}
	return paths
}

var selected = regexp.MustCompile(`\.([A-Za-z]\w*)`)

// whyUnfit says what has changed in the product since the fault was written, or returns "".
func (p productSources) whyUnfit(fault plantedFault) string {
	if places := p.placesOf(fault.function); len(places) != 1 {
		return fmt.Sprintf("its text is in %d places: %s", len(places), fault.function)
	}
	for _, selector := range selected.FindAllStringSubmatch(fault.statement, -1) {
		if p.placesOf(selector[0]) == nil {
			return "the product no longer uses " + selector[1]
		}
	}
	return ""
}

func TestEachPlantedFaultHasItsPlace(t *testing.T) {
	product := readProduct(t)
	for _, fault := range plantedFaults {
		if why := product.whyUnfit(fault); why != "" {
			t.Errorf("%s: %s", fault.name, why)
		}
		if must(filepath.Glob("testdata/"+fault.script+"*")) == nil {
			t.Errorf("%s: there is no script %s", fault.name, fault.script)
		}
	}
}

func TestEachRuleHasAPlantedFault(t *testing.T) {
	for _, promise := range promises {
		for _, rule := range promise.rules {
			if !slices.ContainsFunc(plantedFaults, func(fault plantedFault) bool { return fault.rule == rule.name }) {
				t.Errorf("nothing shows that the rule %q can fail", rule.name)
			}
		}
	}
}

// withFaults returns the files that differ once all faults are planted. The variable FAULT turns one on.
func (p productSources) withFaults() productSources {
	changed := productSources{}
	for _, fault := range plantedFaults {
		if p.whyUnfit(fault) != "" {
			continue
		}
		path := p.placesOf(fault.function)[0]
		if changed[path] == "" {
			changed[path] = p[path]
		}
		// The directive has the compiler name the fault in its errors.
		guarded := fmt.Sprintf(" /*line %s:1*/ if plantedFault == %[1]q { %s };", fault.name, fault.statement)
		opening := regexp.MustCompile(regexp.QuoteMeta(fault.function) + `.*? \{`).FindString(changed[path])
		changed[path] = strings.Replace(changed[path], opening, opening+guarded, 1)
		name := must(parser.ParseFile(token.NewFileSet(), path, nil, parser.PackageClauseOnly)).Name.Name
		changed[filepath.Join(filepath.Dir(path), "planted.go")] = "package " + name + `; import "os"; var plantedFault = os.Getenv("FAULT")`
	}
	return changed
}

// buildWith builds these tests with some files replaced.
func buildWith(t *testing.T, changed productSources) (program string) {
	t.Helper()
	overlay, folder := struct{ Replace map[string]string }{map[string]string{}}, t.TempDir()
	write := func(name string, content []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for path, source := range changed {
		overlay.Replace[path] = write(fmt.Sprint(len(overlay.Replace), ".go"), []byte(source))
	}
	program = filepath.Join(folder, "sim.test")
	overlayPath := write("overlay.json", must(json.Marshal(overlay)))
	if out, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-o", program, "-overlay", overlayPath).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func TestTheCheckerCatchesPlantedFaults(t *testing.T) {
	if !*plantsFaults {
		t.Skip("runs in make test-full")
	}
	product := readProduct(t)
	program := buildWith(t, product.withFaults())
	for _, fault := range plantedFaults {
		t.Run(fault.name, func(t *testing.T) {
			if why := product.whyUnfit(fault); why != "" {
				t.Fatal(why)
			}
			command := exec.CommandContext(t.Context(), program, "-test.run", "TestKeptScripts/"+fault.script, "-lines", "0", "-expectations=false")
			command.Env = append(os.Environ(), "FAULT="+fault.name)
			if out, err := command.CombinedOutput(); err == nil || !strings.Contains(string(out), ": "+fault.rule+": ") {
				t.Errorf("%s does not break the rule %q:\n%.400s", fault.script, fault.rule, out)
			}
		})
	}
}
