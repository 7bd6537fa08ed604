package compat

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"strings"
	"testing"
)

// apidiff takes an alias of a type in another package for a new type, and then looks no further.
// So such lines are set aside, and the types behind the aliases are compared here.

var ownPackage = regexp.MustCompile(regexp.QuoteMeta(module) + `/[\w/]+\.`)

func isOnlyAMove(line string) bool {
	_, change, _ := strings.Cut(ownPackage.ReplaceAllString(strings.TrimSpace(line), ""), ": changed from ")
	before, now, found := strings.Cut(change, " to ")
	return found && before == now
}

func TestTypesBehindAliasesAreKept(t *testing.T) {
	wantKept(t, 500, func(root string) (lines []string) {
		compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
			return os.Open(strings.TrimSpace(run(t, root, "go", "list", "-export", "-f", "{{.Export}}", path)))
		})
		for _, name := range []string{"argocd", "generator"} {
			imported, err := compiled.Import(module + "/" + name)
			if err != nil {
				t.Fatal(err)
			}
			for _, exported := range imported.Scope().Names() {
				if object := imported.Scope().Lookup(exported); object.Exported() {
					lines = append(lines, describeObject(name+"."+exported, object)...)
				}
			}
		}
		return lines
	})
}

func describeObject(name string, object types.Object) []string {
	if constant, isConstant := object.(*types.Const); isConstant {
		return []string{name + " = " + constant.Val().ExactString()}
	}
	if _, isType := object.(*types.TypeName); !isType {
		return []string{name + " " + describeType(object.Type())}
	}
	lines := []string{name}
	if types.Comparable(object.Type()) {
		lines = append(lines, name+" is comparable")
	}
	if fields, isStruct := object.Type().Underlying().(*types.Struct); !isStruct {
		lines = append(lines, name+" is "+describeType(object.Type().Underlying()))
	} else {
		for i := range fields.NumFields() {
			if field := fields.Field(i); field.Exported() {
				lines = append(lines, fmt.Sprint(name, ".", field.Name(), " ", describeType(field.Type()), " ", fields.Tag(i)))
			}
		}
	}
	for prefix, receiver := range map[string]types.Type{"": object.Type(), "*": types.NewPointer(object.Type())} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				lines = append(lines, prefix+name+"."+method.Obj().Name()+" "+describeType(method.Type()))
			}
		}
	}
	return lines
}

// describeType leaves out the names of parameters and results, which callers do not see.
func describeType(described types.Type) string {
	signature, isFunction := described.(*types.Signature)
	if !isFunction {
		return ownPackage.ReplaceAllString(described.String(), "")
	}
	var parameters, results []string
	for parameter := range signature.Params().Variables() {
		parameters = append(parameters, describeType(parameter.Type()))
	}
	for result := range signature.Results().Variables() {
		results = append(results, describeType(result.Type()))
	}
	return fmt.Sprint("func", parameters, results, signature.Variadic())
}
