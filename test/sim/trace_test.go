package sim

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updatesTraces = flag.Bool("update", false, "write the traces, after a change that is meant to alter them")

const (
	tracedSeeds   = 200
	seedsToAFile  = 25
	tracesFolder  = "testdata/traces"
	keptScripts   = "testdata/*/*.txt"
	traceFileType = ".trace"
)

// tracedScripts returns, by the name of their file, the scripts whose traces are kept, each by its title.
func tracedScripts() map[string]map[string]Script {
	files := map[string]map[string]Script{}
	add := func(file, title string, script Script) {
		if files[file] == nil {
			files[file] = map[string]Script{}
		}
		files[file][title] = script
	}
	for _, path := range must(filepath.Glob(keptScripts)) {
		add(filepath.Base(filepath.Dir(path)), filepath.Base(path), must(Parse(string(must(os.ReadFile(path))))))
	}
	for seed := range uint64(tracedSeeds) {
		add(fmt.Sprintf("seeds-%03d", seed-seed%seedsToAFile), fmt.Sprintf("seed %03d", seed), Draw(seed))
	}
	return files
}

// TestTraces shows each change in what the controller does, right or wrong. A restructuring must make none.
func TestTraces(t *testing.T) {
	for file, scripts := range tracedScripts() {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			var lines []string
			for _, title := range sortedKeys(scripts) {
				lines = append(append(append(lines, "# "+title), Run(scripts[title]).Outline...), "")
			}
			path := filepath.Join(tracesFolder, file+traceFileType)
			if *updatesTraces {
				if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if difference := cmp.Diff(strings.Split(string(must(os.ReadFile(path))), "\n"), lines); difference != "" {
				t.Errorf("%s has changed; if that is meant, run `make traces`:\n%.3000s", path, difference)
			}
		})
	}
}
