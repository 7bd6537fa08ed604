package progress

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/view/draw"
)

type look struct {
	symbol, colour string
	// urgency decides which rows stay when a terminal is too short for all.
	urgency int
}

func lookOf(phase wfv1.NodePhase) look {
	switch phase {
	case wfv1.NodeSucceeded:
		return look{"✔", "32", 1}
	case wfv1.NodeFailed, wfv1.NodeError:
		return look{"✖", "31", 4}
	case wfv1.NodeRunning, wfv1.NodePending:
		return look{"●", "36", 3}
	case wfv1.NodeOmitted, wfv1.NodeSkipped:
		return look{"○", "2", 0}
	default:
		return look{"◷", "2", 2}
	}
}

func duration(seconds float64) string { return (time.Duration(seconds) * time.Second).String() }

// Lines returns a printer of one line for each change.
func Lines(out io.Writer) func(Run) {
	printed := map[string]string{}
	return func(run Run) {
		for _, task := range run.Tasks {
			line := strings.TrimSpace(fmt.Sprintf("%s %s %s", lookOf(task.Phase).symbol, task.Name, draw.Printable(task.note())))
			if task.Phase != "" && printed[task.Name] != line {
				printed[task.Name] = line
				_, _ = fmt.Fprintf(out, "%6s %s\n", duration(run.Seconds), line)
			}
		}
	}
}

// Live returns a printer that redraws the run in place, within the size that size returns.
func Live(out io.Writer, size func() (width, height int), colour bool) func(Run) {
	drawn := 0
	return func(run Run) {
		width, height := size()
		lines := run.Frame(width-1, height-1, colour)
		up := ""
		if drawn > 0 {
			up = fmt.Sprintf("\x1b[%dA", drawn)
		}
		drawn = len(lines)
		_, _ = io.WriteString(out, up+"\r"+strings.Join(lines, "\x1b[K\n")+"\x1b[K\n\x1b[J")
	}
}

// Frame draws the run as a tree that fits. Where it cannot show all tasks, it shows those that matter now.
func (r Run) Frame(width, height int, colour bool) []string {
	rows := make([]int, len(r.Tasks))
	for i := range rows {
		rows[i] = i
	}
	hidden := max(len(rows)-max(height-2, 1), 0)
	slices.SortStableFunc(rows, func(a, b int) int {
		x, y := lookOf(r.Tasks[a].Phase), lookOf(r.Tasks[b].Phase)
		if r.Tasks[a].Phase == wfv1.NodeSucceeded && x == y {
			return b - a
		}
		return y.urgency - x.urgency
	})
	rows = rows[:len(rows)-hidden]
	slices.Sort(rows)
	column := 0
	for _, task := range r.Tasks {
		column = min(max(column, len(task.Name)), width/3)
	}
	lines := []string{clip(fmt.Sprintf("%s  %s  %s", r.title(), duration(r.Seconds), r.counts()), width)}
	for n, i := range rows {
		task, style := r.Tasks[i], lookOf(r.Tasks[i].Phase)
		stage, branch, took := "", "├─", ""
		if n == 0 || r.Tasks[rows[n-1]].Depth != task.Depth {
			stage = fmt.Sprint(task.Depth + 1)
		}
		if n+1 == len(rows) || r.Tasks[rows[n+1]].Depth != task.Depth {
			branch = "└─"
		}
		if !task.Started.IsZero() && task.Phase != wfv1.NodeOmitted {
			took = duration(task.Seconds)
		}
		line := clip(fmt.Sprintf("%3s %s%s %-*s %6s  %s", stage, branch, style.symbol, column, clip(task.Name, column), took, draw.Printable(task.note())), width)
		if colour {
			line = strings.Replace(line, style.symbol, "\x1b["+style.colour+"m"+style.symbol+"\x1b[0m", 1)
		}
		lines = append(lines, line)
	}
	if hidden > 0 {
		lines = append(lines, clip(fmt.Sprintf("    … and %d more", hidden), width))
	}
	return lines
}

// title keeps the number in a Workflow's name from being taken for the release's.
func (r Run) title() string {
	if r.Release == 0 {
		return r.Name
	}
	return fmt.Sprintf("release %d: workflow %s", r.Release, r.Name)
}

func clip(text string, width int) string {
	if runes := []rune(strings.TrimRight(text, " ")); len(runes) > width {
		return string(runes[:max(width-1, 0)]) + "…"
	}
	return strings.TrimRight(text, " ")
}

func (r Run) counts() string {
	counts := map[string]int{}
	for _, task := range r.Tasks {
		if task.App != "" {
			counts[lookOf(task.Phase).symbol]++
		}
	}
	var parts []string
	for _, kind := range [][2]string{{"✔", "succeeded"}, {"✖", "failed"}, {"○", "skipped"}, {"●", "running"}, {"◷", "waiting"}} {
		if counts[kind[0]] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[kind[0]], kind[1]))
		}
	}
	return strings.Join(parts, ", ")
}

// Summary closes a run: the counts, each failure in full, and where the time went.
func (r Run) Summary() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s %s in %s: %s\n", r.title(), strings.ToLower(string(r.Phase)), duration(r.Seconds), r.counts())
	took := map[string]float64{}
	for _, task := range r.Tasks {
		if took[task.Name] = task.Seconds; task.Phase.FailedOrError() {
			fmt.Fprintf(&out, "✖ %s: %s\n", task.Name, draw.Printable(task.Message))
		}
	}
	if r.Phase != wfv1.WorkflowSucceeded && r.Message != "" {
		fmt.Fprintln(&out, draw.Printable(r.Message))
	}
	var path []string
	for _, name := range r.CriticalPath {
		path = append(path, name+" "+duration(took[name]))
	}
	if path != nil {
		fmt.Fprintln(&out, "critical path: "+strings.Join(path, " → "))
	}
	return out.String()
}
