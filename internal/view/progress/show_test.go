package progress

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/workflow"
)

func TestFrameFitsAndKeepsWhatMatters(t *testing.T) {
	run := Run{Name: "release"}
	for i := range 100 {
		run.Tasks = append(run.Tasks, Task{Task: workflow.Task{Name: fmt.Sprint("app-", i), App: "x", Phase: wfv1.NodeSucceeded, Message: strings.Repeat("long \x1b[2J", 30)}, Depth: i / 10})
	}
	run.Tasks[3].Phase, run.Tasks[50].Phase = wfv1.NodeFailed, wfv1.NodeRunning
	lines := run.Frame(79, 23, false)
	for _, line := range lines {
		if utf8.RuneCountInString(line) > 79 || strings.Contains(line, "\x1b") {
			t.Errorf("line %q does not fit, or steers the terminal", line)
		}
	}
	if text := strings.Join(lines, "\n"); len(lines) != 23 || !strings.Contains(text, "✖ app-3 ") || !strings.Contains(text, "● app-50") || !strings.Contains(text, "and 79 more") {
		t.Errorf("got\n%s", text)
	}
}
