package record

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// exportedPackages holds the compiled form of each package that the core imports, by its path.
func exportedPackages(t *testing.T) map[string]string {
	t.Helper()
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}", "../...").Output()
	if err != nil {
		t.Fatal(err)
	}
	exports := map[string]string{}
	for line := range strings.Lines(string(listed)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	return exports
}

// storedParts are the types through a pointer to which a record could be changed.
var storedParts = regexp.MustCompile(`^\*.*/(record\.(Record|Progress|Attempt|Asked|Undo)|v1alpha1\.(AppStatus|Asking|Offer|Failure))$`)

// writesIn returns the assignments to a field that is reached through such a pointer.
func writesIn(file *ast.File, info *types.Info) (writes []*ast.SelectorExpr) {
	check := func(target ast.Expr) {
		for field := range ast.Preorder(target) {
			if selector, isField := field.(*ast.SelectorExpr); isField && selector.Pos() == target.Pos() && storedParts.MatchString(fmt.Sprint(info.TypeOf(selector.X))) {
				writes = append(writes, selector)
			}
		}
	}
	for node := range ast.Preorder(file) {
		switch statement := node.(type) {
		case *ast.AssignStmt:
			for _, target := range statement.Lhs {
				check(target)
			}
		case *ast.IncDecStmt:
			check(statement.X)
		}
	}
	return writes
}

func TestOnlyThisPackageWritesARecord(t *testing.T) {
	const core = "github.com/syncdag/syncdag/internal/release"
	exports, positions, own := exportedPackages(t), token.NewFileSet(), 0
	config := types.Config{Importer: importer.ForCompiler(positions, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for path := range exports {
		folder, isOfCore := strings.CutPrefix(path, core)
		if !isOfCore {
			continue
		}
		files := parseFolder(t, positions, ".."+folder)
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		if _, err := config.Check(path, positions, files, info); err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			for _, write := range writesIn(file, info) {
				// plan builds new attempts, which are in no record until they begin.
				buildsAttempt := folder == "/plan" && strings.HasSuffix(info.TypeOf(write.X).String(), ".Attempt")
				if folder == "/record" {
					own++
				} else if !buildsAttempt {
					t.Errorf("%s writes %s; give the record a transition for that", positions.Position(write.Pos()), write.Sel)
				}
			}
		}
	}
	if own == 0 {
		t.Error("not even this package's own writes are found")
	}
}

func parseFolder(t *testing.T, positions *token.FileSet, folder string) (files []*ast.File) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(folder, "*.go")) // a valid pattern
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
		file, err := parser.ParseFile(positions, path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}
