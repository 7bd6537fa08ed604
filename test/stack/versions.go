package stack

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// argoRelease is one release of Argo CD or Argo Workflows.
type argoRelease struct {
	// programs are paths, by the name that each gets on PATH.
	programs map[string]string
	// crds is a folder of YAML files.
	crds string
}

// chooseRelease takes the release that the variables <name>_BIN and <name>_CRDS
// point at, or else gets the version in <name>. The first of versions is the default.
func chooseRelease(name string, get func(version string) (argoRelease, error), versions ...string) (argoRelease, error) {
	bin, crds := os.Getenv(name+"_BIN"), os.Getenv(name+"_CRDS")
	if bin != "" || crds != "" {
		if !filepath.IsAbs(bin) || !filepath.IsAbs(crds) {
			return argoRelease{}, fmt.Errorf("set both %[1]s_BIN and %[1]s_CRDS, to absolute paths of folders", name)
		}
		programs, err := programsIn(bin)
		return argoRelease{programs, crds}, err
	}
	chosen := cmp.Or(os.Getenv(name), versions[0])
	if !slices.Contains(versions, chosen) {
		return argoRelease{}, fmt.Errorf("%s is %q; use %s", name, chosen, strings.Join(versions, " or "))
	}
	return get(chosen)
}

func programsIn(folder string) (map[string]string, error) {
	entries, err := os.ReadDir(folder)
	programs := map[string]string{}
	for _, entry := range entries {
		programs[entry.Name()] = filepath.Join(folder, entry.Name())
	}
	return programs, err
}

// packagedArgoCD is the release that conda-forge has built.
const packagedArgoCD = "3.4.3"

// argoCDModules name the major version of each release that is built from test/programs.
var argoCDModules = map[string]string{"3.2": "3", "2.14": "2"}

func getArgoCD(minor string) (argoRelease, error) {
	major, built := argoCDModules[minor]
	if !built {
		return installArgoCD()
	}
	crds, err := argoCDCRDs(major)
	if err != nil {
		return argoRelease{}, err
	}
	program, err := Program("argocd"+major, "github.com/argoproj/argo-cd/v"+major+"/cmd")
	return argoRelease{map[string]string{"argocd": program}, crds}, err
}

// installArgoCD takes the CRDs from our test dependency, as the package has none.
func installArgoCD() (argoRelease, error) {
	crds, err := argoCDCRDs("3")
	if err != nil {
		return argoRelease{}, err
	}
	prefix, err := cached("argocd-"+packagedArgoCD, func(path string) error { return installFromConda(path, "argocd-cli="+packagedArgoCD) })
	return argoRelease{map[string]string{"argocd": filepath.Join(prefix, "bin", "argocd")}, crds}, err
}

func argoCDCRDs(major string) (string, error) {
	source, err := moduleDir("argocd"+major, "github.com/argoproj/argo-cd/v"+major)
	return filepath.Join(source, "manifests", "crds"), err
}

// defaultCRDs are those that each major version of Argo Workflows installs.
var defaultCRDs = map[string]string{"3": "minimal", "4": "full"}

func workflowsSource(major string) (string, error) {
	return moduleDir("workflows"+major, "github.com/argoproj/argo-workflows/v"+major)
}

func buildWorkflows(major string) (argoRelease, error) {
	source, err := workflowsSource(major)
	if err != nil {
		return argoRelease{}, err
	}
	bin, err := buildInCopy("workflows", source, nil, "./cmd/workflow-controller", "./cmd/argoexec")
	if err != nil {
		return argoRelease{}, err
	}
	programs, err := programsIn(bin)
	return argoRelease{programs, filepath.Join(source, "manifests", "base", "crds", cmp.Or(os.Getenv("CRDS"), defaultCRDs[major]))}, err
}

// buildInCopy returns a folder with programs of Argo Workflows. It builds them in a copy of the module,
// as the module cache is read-only. edit may be nil.
func buildInCopy(name, source string, edit func(copied string) error, packages ...string) (string, error) {
	_, tag, _ := strings.Cut(filepath.Base(source), "@")
	return cached(name+"-"+tag, func(bin string) error {
		// Go's build cache goes by the path, so every build has the same one.
		copied := filepath.Join(filepath.Dir(bin), "argo-workflows-"+tag)
		defer func() { _ = os.RemoveAll(copied) }()
		// A module's zip holds no links, and the executor needs one.
		if err := errors.Join(os.RemoveAll(copied), os.CopyFS(copied, os.DirFS(source)),
			os.Symlink("signal_darwin.go", filepath.Join(copied, "workflow", "executor", "osspecific", "signal_linux.go"))); err != nil {
			return err
		}
		if edit != nil {
			if err := edit(copied); err != nil {
				return err
			}
		}
		_, err := output(copied, "go", append([]string{"build", "-ldflags=-s -w", "-o", bin + string(filepath.Separator)}, packages...)...)
		return err
	})
}

// CRDsHave reports whether a CRD of Argo's has a field of that name, which tells a test what the release can do.
func (s *Stack) CRDsHave(field string) bool {
	return slices.ContainsFunc(s.crdFiles(), func(file string) bool {
		content, _ := os.ReadFile(file) // it has been applied
		return strings.Contains(string(content), " "+field+":")
	})
}

func (s *Stack) crdFiles() []string {
	var files []string
	for _, release := range []argoRelease{s.argoCD, s.workflows} {
		// The pattern is valid, and leaves out kustomization.yaml.
		found, _ := filepath.Glob(filepath.Join(release.crds, "a*.yaml"))
		files = append(files, found...)
	}
	return files
}

// EngineHas reports whether the engine's program holds the text, such as the name of a variable that it reads.
func (s *Stack) EngineHas(text string) bool {
	program, _ := os.ReadFile(s.Bin("workflow-controller")) // it is running
	return strings.Contains(string(program), text)
}

// ArgoCDIsAtLeast compares the version that the program gives. One that is built from its module gives none, and is older.
func (s *Stack) ArgoCDIsAtLeast(minimum string) bool {
	said, _ := s.Run("", "argocd", "version", "--client", "--short") // it is running
	have, err := version.ParseGeneric(strings.TrimSpace(strings.TrimPrefix(said, "argocd:")))
	const unversioned = 99
	return err == nil && have.Major() != unversioned && have.AtLeast(version.MustParseGeneric(minimum))
}
