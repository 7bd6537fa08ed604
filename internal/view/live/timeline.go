package live

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/store/history"
)

const mostEntries, mostBars = 20, 30

// timeline has the newest first.
func (w words) timeline(releases []v1alpha1.Release) (entries []Entry) {
	for _, release := range releases {
		for _, run := range release.Status.Runs {
			entries = append(entries, w.entry(run))
		}
		if release.Status.Outcome == v1alpha1.OutcomeRunning {
			entries = append(entries, underWay(release))
		}
	}
	return newest(entries)
}

// historyOf has an app's part in each entry of the timeline.
func (w words) historyOf(id string, releases []v1alpha1.Release) (entries []Entry) {
	for _, release := range releases {
		for _, run := range history.Only(release.Status.Runs, []string{id}, time.Time{}) {
			entry, part := w.entry(run), run.Apps[0]
			entry.Outcome, entry.Took, entry.Bars, entry.BarsLeftOut = outcomeLook(part.Outcome), took(part.Seconds), nil, 0
			// Unless a person asked for it, the cause is mostly about another app.
			if run.AskedBy == "" {
				entry.Why = ""
			}
			entry.Why = strings.Trim(entry.Why+"; "+w.short(history.NoteOf(part)), "; ")
			entries = append(entries, entry)
		}
	}
	return newest(entries)
}

func newest(entries []Entry) []Entry {
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.Started.Compare(a.Started), len(b.Title)-len(a.Title), cmp.Compare(b.Title, a.Title))
	})
	return entries[:min(len(entries), mostEntries)]
}

func underWay(release v1alpha1.Release) Entry {
	var commits []string
	for _, commit := range release.Spec.Commits {
		commits = append(commits, argoapi.Short([]string{commit.Revision}))
	}
	return Entry{
		Title: fmt.Sprint("Release ", release.Spec.Number), Started: release.CreationTimestamp.Time,
		Outcome: outcomeLook(release.Status.Outcome), Commits: ordering.Some(commits),
	}
}

func (w words) entry(run v1alpha1.Run) Entry {
	entry := Entry{
		Title: "Release " + history.NumberShown(run), Started: run.Started.Time, Outcome: outcomeLook(run.Outcome),
		Took: took(run.Seconds), Commits: history.CommitsOf(run), Why: strings.TrimSpace(w.short(history.WhyOf(run))),
	}
	if run.Outcome == v1alpha1.OutcomeReleased && slices.ContainsFunc(run.Apps, isSuperseded) {
		entry.Outcome = Look{State: string(run.Outcome), Label: "Released in part", Mark: "◐", Tone: toneIdle}
	}
	if history.NumberShown(run) == "-" {
		entry.Title = "Outside a release"
	}
	percent := func(seconds int64) float64 {
		return math.Round(float64(seconds*1000)/float64(max(run.Seconds, 1))) / 10
	}
	for _, app := range run.Apps {
		entry.Bars = append(entry.Bars, Bar{
			ID: app.Name, Label: w.short(app.Name), Outcome: outcomeLook(app.Outcome), Took: took(app.Seconds), Note: w.short(history.NoteOf(app)),
			Before: percent(app.After), Waited: percent(app.Waited), Worked: percent(app.Seconds - app.Waited),
			IsCritical: slices.Contains(run.CriticalPath, app.Name),
		})
	}
	slices.SortStableFunc(entry.Bars, func(a, b Bar) int { return b.interest() - a.interest() })
	entry.Bars = entry.Bars[:min(len(entry.Bars), mostBars)]
	slices.SortStableFunc(entry.Bars, func(a, b Bar) int { return cmp.Compare(a.Before, b.Before) })
	entry.BarsLeftOut = run.AppsLeftOut + len(run.Apps) - len(entry.Bars)
	return entry
}

func isSuperseded(app v1alpha1.AppRun) bool { return app.Outcome == v1alpha1.OutcomeSuperseded }

// interest says which bars to keep where there are too many.
func (b Bar) interest() int {
	switch {
	case b.Outcome.Tone == toneBad:
		return 2
	case b.IsCritical:
		return 1
	}
	return 0
}

func took(seconds int64) string { return (time.Duration(seconds) * time.Second).String() }
