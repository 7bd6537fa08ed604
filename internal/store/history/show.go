package history

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Claimed is said wherever a name is shown.
const Claimed = "A name is what its client claimed, unless it is marked as proven or vouched for."

func duration(seconds int64) time.Duration { return time.Duration(seconds) * time.Second }

// deploysItsRelease is false for a sync by hand and for a rollback, which are stored with the release that was the newest then.
// It is also false for a run from before releases had numbers.
func deploysItsRelease(r v1alpha1.Run) bool {
	isRollback := slices.ContainsFunc(r.Apps, func(app v1alpha1.AppRun) bool { return app.Outcome == v1alpha1.OutcomeRolledBack })
	return r.Release != 0 && r.Outcome != v1alpha1.OutcomeBypassed && !isRollback
}

// NumberShown is what `syncdag rollback --to` takes to return to the run's revisions.
func NumberShown(r v1alpha1.Run) string {
	if !deploysItsRelease(r) {
		return "-"
	}
	return fmt.Sprint(r.Release)
}

// CommitsOf names the revisions of a run, shortened.
func CommitsOf(r v1alpha1.Run) string {
	commits := graph.Set{}
	for _, app := range r.Apps {
		commits[argoapi.Short(app.Revisions)] = true
	}
	return ordering.Some(commits.Sorted())
}

// WhyOf tells the cause and who had a hand in the release.
func WhyOf(r v1alpha1.Run) string {
	why := r.Cause
	if r.AskedBy != "" {
		why += " by " + r.AskedBy
	}
	if r.IgnoredDependencies {
		why += ", past its dependencies"
	}
	if r.IgnoredWindow {
		why += " and its sync window"
	}
	if r.Reason != "" {
		why += ": " + r.Reason
	}
	return why
}

func namesSomeone(r v1alpha1.Run) bool {
	return r.AskedBy != "" || slices.ContainsFunc(r.Apps, func(app v1alpha1.AppRun) bool {
		return app.Approved != "" || strings.Contains(app.Message, "rejected by")
	})
}

// writer aligns cells, after clean has made each fit for a terminal.
type writer struct {
	table *tabwriter.Writer
	clean func(string) string
}

func (w writer) row(cells ...string) {
	for i := range cells {
		cells[i] = w.clean(cells[i])
	}
	_, _ = fmt.Fprintln(w.table, strings.Join(cells, "\t")) // it ends in a Builder
}

func render(releases []v1alpha1.Run, clean func(string) string, write func(writer)) string {
	var text strings.Builder
	w := writer{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), clean}
	if write(w); slices.ContainsFunc(releases, namesSomeone) {
		w.row(Claimed)
	}
	_ = w.table.Flush()
	lines := strings.Split(text.String(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.Join(lines, "\n")
}

// Table has a line for each app of each release.
func Table(releases []v1alpha1.Run, clean func(string) string) string {
	return render(releases, clean, func(w writer) {
		w.row("RELEASE", "STARTED", "APP", "REVISION", "OUTCOME", "TOOK", "NOTE")
		for _, r := range releases {
			w.row(NumberShown(r), r.Started.Local().Format(time.DateTime), "", CommitsOf(r), string(r.Outcome), duration(r.Seconds).String(), WhyOf(r))
			for _, app := range r.Apps {
				w.row("", "", app.Name, argoapi.Short(app.Revisions), string(app.Outcome), duration(app.Seconds).String(), NoteOf(app))
			}
			if r.AppsLeftOut > 0 {
				w.row("", "", fmt.Sprintf("and %d more", r.AppsLeftOut), "", "", "", "")
			}
		}
	})
}

func heading(r v1alpha1.Run) string {
	text := fmt.Sprintf("%s, %s in %s at %s: %s", r.Started.Local().Format(time.DateTime), r.Outcome, duration(r.Seconds), CommitsOf(r), WhyOf(r))
	if deploysItsRelease(r) {
		return fmt.Sprintf("Release %d, %s", r.Release, text)
	}
	return text
}

// NoteOf tells who has approved an app, and how its part ended.
func NoteOf(a v1alpha1.AppRun) string { return strings.Trim(a.Approved+"; "+a.Message, "; ") }

// Timeline draws when each app of each release was at work. A star marks the critical path.
func Timeline(releases []v1alpha1.Run, clean func(string) string) string {
	const width = 40
	return render(releases, clean, func(w writer) {
		for _, r := range releases {
			w.row(heading(r))
			columns := func(seconds int64) int {
				return min(int(math.Round(float64(seconds*width)/float64(max(r.Seconds, 1)))), width)
			}
			for _, app := range r.Apps {
				mark, before, waited := " ", columns(app.After), columns(app.Waited)
				if slices.Contains(r.CriticalPath, app.Name) {
					mark = "*"
				}
				worked := max(columns(app.After+app.Seconds)-before-waited, 0)
				if app.Outcome != v1alpha1.OutcomeSuperseded {
					worked = max(worked, 1)
				}
				bar := strings.Repeat(" ", before) + strings.Repeat("░", waited) + strings.Repeat("█", worked)
				w.row(mark+" "+app.Name, bar, duration(app.Seconds).String(), string(app.Outcome), NoteOf(app))
			}
			w.row("")
		}
	})
}
