package sim

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	gosync "sync"
	"sync/atomic"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "first seed of TestDrawnScripts")
	seeds     = flag.Uint64("seeds", 300, "how many seeds it tries")
	searchFor = flag.Duration("for", 0, "how long it tries seeds, in place of -seeds")
)

func explain(script Script) string {
	result := Run(script)
	return result.Violation.Rule + ": " + result.Violation.Detail + "\n\n" + script.String() + "\n" + strings.Join(result.Log[max(len(result.Log)-70, 0):], "\n")
}

func TestDrawnScripts(t *testing.T) {
	var tried, edges atomic.Uint64
	var failed atomic.Pointer[Script]
	var workers gosync.WaitGroup
	began := time.Now()
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for failed.Load() == nil && (time.Since(began) < *searchFor || *searchFor == 0 && tried.Load() < *seeds) {
				script := Draw(*firstSeed + tried.Add(1) - 1)
				result := Run(script)
				if edges.Add(uint64(result.Edges)); result.Violation.Rule != "" {
					failed.Store(&script)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d scripts crossed %d edges in %s", tried.Load(), edges.Load(), time.Since(began).Round(time.Second))
	if script := failed.Load(); script != nil {
		t.Fatalf("seed %d breaks a rule. Shrunk, for testdata:\n%s", script.Seed, explain(Shrink(*script)))
	}
	if edges.Load() < tried.Load() {
		t.Error("the scripts sync next to nothing")
	}
}

func TestKeptScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, "testdata/"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			script, err := Parse(string(text))
			if err != nil {
				t.Fatal(err)
			}
			for range 20 {
				if Run(script).Violation.Rule != "" {
					t.Fatal(explain(script))
				}
				script.Seed++
			}
		})
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(30) {
		script := Draw(seed)
		parsed, err := Parse(script.String())
		if err != nil || !slices.Equal(Run(script).Log, Run(parsed).Log) {
			t.Errorf("seed %d went another way the second time: %v", seed, err)
		}
	}
}
