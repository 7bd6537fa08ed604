package e2e

import (
	"bytes"
	"errors"
	"math"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/syncdag/syncdag/test/stack"
)

// patience is far more than anything should take: no test depends on speed.
var patience = 2 * time.Minute

// outwaitArgoCD raises the patience of a test that is not parallel. A state that Argo CD
// has got wrong lasts until its own next look at the app, up to six minutes later.
func outwaitArgoCD(t *testing.T) {
	usual := patience
	t.Cleanup(func() { patience = usual })
	patience = 8 * time.Minute
}

// quiet is how long a test watches for something that must not happen.
const quiet = 4 * time.Second

func (w *world) eventually(what string, holds func() bool) {
	w.Helper()
	w.must(stack.Poll(patience, func() error {
		if holds() {
			return nil
		}
		return errors.New("gave up waiting for " + what)
	}))
}

// at is the release that an app's workload has, ready or not.
func (w *world) at(name string) int { return w.observer.Last(w.full(name)).Release }

func (w *world) current(name string) bool {
	last := w.observer.Last(w.full(name))
	return last.Release == w.due(w.full(name), math.MaxInt) && last.Ready.Order != 0
}

// awaitCurrent waits until the named workloads, or all, are ready at their newest release.
func (w *world) awaitCurrent(names ...string) {
	w.Helper()
	for _, name := range w.orAll(names) {
		w.eventually(name+" to be ready at its newest release", func() bool { return w.current(name) })
	}
}

func (w *world) wantAt(release int, names ...string) {
	w.Helper()
	for _, name := range names {
		if got := w.at(name); got != release {
			w.Errorf("%s is at release %d, want %d", name, got, release)
		}
	}
}

func (w *world) wantSyncs(want int, names ...string) {
	w.Helper()
	for _, name := range w.orAll(names) {
		if got := w.syncs(name); got != want {
			w.Errorf("%s was synced %d times, want %d", name, got, want)
		}
	}
}

// wantOrder has the observer judge every edge.
func (w *world) wantOrder() {
	w.Helper()
	crossings := w.observer.Crossings(w.edges, w.due)
	if wrong := stack.OutOfOrder(crossings); len(wrong) > 0 || len(crossings) == 0 {
		w.Errorf("%d edges crossed, and out of order: %v", len(crossings), wrong)
	}
}

func (w *world) wantText(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, w.expand(part)) {
			w.Errorf("want %q in:\n%s", w.expand(part), text)
		}
	}
}

// syncBuffer can be read while a process writes to it.
type syncBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(data)
}

func (b *syncBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.String()
}

// invocation is a syncdag command that has been started.
type invocation struct {
	w              *world
	command        *exec.Cmd
	stdout, stderr syncBuffer
}

// begin starts syncdag with arguments that are separated by spaces.
func (w *world) begin(arguments string) *invocation {
	w.Helper()
	return w.beginIn("", arguments)
}

func (w *world) beginIn(folder, arguments string) *invocation {
	w.Helper()
	i := &invocation{w: w, command: cluster.Command("syncdag", strings.Fields(w.expand(arguments))...)}
	i.command.Dir, i.command.Stdout, i.command.Stderr = folder, &i.stdout, &i.stderr
	w.must(i.command.Start())
	limit := time.AfterFunc(patience, func() { _ = i.command.Process.Kill() })
	w.Cleanup(func() { limit.Reset(0) })
	return i
}

func (i *invocation) awaitSaying(text string) {
	i.w.Helper()
	i.w.eventually("syncdag to say "+text, func() bool { return strings.Contains(i.stderr.String(), i.w.expand(text)) })
}

// ends waits for the exit code, checks for the parts in all output, and returns stdout.
func (i *invocation) ends(code int, parts ...string) string {
	i.w.Helper()
	_ = i.command.Wait() // the code is checked instead
	all := i.stdout.String() + i.stderr.String()
	if got := i.command.ProcessState.ExitCode(); got != code {
		i.w.Fatalf("%s exited %d, want %d:\n%s", i.command.Args[1:], got, code, all)
	}
	if code == 2 && i.stdout.String() != "" {
		i.w.Errorf("bad input printed on stdout: %s", i.stdout.String())
	}
	i.w.wantText(all, parts...)
	return i.stdout.String()
}

func (w *world) syncdag(arguments string, code int, parts ...string) string {
	w.Helper()
	return w.begin(arguments).ends(code, parts...)
}

// run releases the world's apps with a workflow of their own.
func (w *world) run(flags string, code int, parts ...string) string {
	w.Helper()
	return w.syncdag("run --live -l world=@ --name @ "+flags, code, parts...)
}

func (w *world) kubectl(arguments string) string {
	w.Helper()
	out, err := cluster.Run("", "kubectl", strings.Fields(w.expand(arguments))...)
	w.must(err)
	return out
}
