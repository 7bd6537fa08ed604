package sim

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	firstSeed = flag.Uint64("seed", 1, "first seed of TestDrawnScripts")
	seeds     = flag.Uint64("seeds", 100, "how many seeds it tries")
	searchFor = flag.Duration("for", 0, "how long it tries seeds, in place of -seeds")
	mostFound = flag.Int("found", 1, "after how many failing scripts it stops")
	shrinks   = flag.Bool("shrink", true, "false only names the seeds that fail")
	expects   = flag.Bool("expectations", true, "false leaves kept scripts to the checkers alone")
	logLines  = flag.Int("lines", 70, "how much of a failing script's log is shown")
)

func TestMain(m *testing.M) {
	// Scripts keep little and allocate much.
	debug.SetGCPercent(1500)
	m.Run()
}

func explain(script Script) string {
	result := Trace(script)
	return result.Violation.Rule + ": " + result.Violation.Detail + "\n\n" + script.String() + "\n" + strings.Join(result.Log[max(len(result.Log)-*logLines, 0):], "\n")
}

// search is what the drawn scripts have come to so far.
type search struct {
	sync.Mutex
	began  time.Time
	tried  uint64
	edges  int
	tally  Tally
	failed []Script
}

// next returns false once the search is over.
func (s *search) next() (Script, bool) {
	s.Lock()
	defer s.Unlock()
	hasTime := time.Since(s.began) < *searchFor || *searchFor == 0 && s.tried < *seeds
	if !hasTime || len(s.failed) >= *mostFound {
		return Script{}, false
	}
	s.tried++
	return Draw(*firstSeed + s.tried - 1), true
}

func (s *search) note(script Script, result Result) {
	s.Lock()
	defer s.Unlock()
	s.edges += result.Edges
	s.tally.add(result.Tally)
	if result.Violation.Rule != "" {
		s.failed = append(s.failed, script)
	}
}

func TestDrawnScripts(t *testing.T) {
	s := &search{began: time.Now(), tally: newTally()}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for script, more := s.next(); more; script, more = s.next() {
				result := Run(script)
				s.note(script, result)
				if violation := result.Violation; violation.Rule != "" {
					t.Errorf("seed %d breaks the rule %s: %s", script.Seed, violation.Rule, violation.Detail)
				}
			}
		})
	}
	workers.Wait()
	t.Logf("%d scripts from seed %d on crossed %d edges in %s:\n%s", s.tried, *firstSeed, s.edges, time.Since(s.began).Round(time.Second), s.tally)
	for _, script := range s.failed {
		if *shrinks {
			workers.Go(func() {
				t.Logf("seed %d breaks a rule. Shrunk, for testdata:\n%s", script.Seed, explain(Shrink(script)))
			})
		}
	}
	workers.Wait()
	if s.edges < int(s.tried) {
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
			if !*expects {
				script.Actions = slices.DeleteFunc(script.Actions, func(action Action) bool { return strings.HasPrefix(action[0], "expect") })
			}
			for range 10 {
				if Run(script).Violation.Rule != "" {
					t.Fatal(explain(script))
				}
				script.Seed++
			}
		})
	}
}

func TestASeedReplaysExactly(t *testing.T) {
	for seed := range uint64(10) {
		script := Draw(seed)
		parsed, err := Parse(script.String())
		if err != nil || !slices.Equal(Trace(script).Log, Trace(parsed).Log) {
			t.Errorf("seed %d went another way the second time: %v", seed, err)
		}
	}
}
