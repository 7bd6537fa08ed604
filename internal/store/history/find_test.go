package history

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

func runAt(run, release int64, revision string, outcome v1alpha1.Outcome) v1alpha1.Run {
	app := v1alpha1.AppRun{Name: "web", Revisions: []string{revision}, Outcome: outcome}
	return v1alpha1.Run{Run: run, Release: release, Outcome: outcome, Apps: []v1alpha1.AppRun{app}}
}

// afterARetry has a run that an early version stored, and then more runs than releases.
var afterARetry = []v1alpha1.Run{
	runAt(1, 0, "ancient", v1alpha1.OutcomeReleased),
	runAt(2, 1, "good", v1alpha1.OutcomeFailed),
	runAt(3, 1, "good", v1alpha1.OutcomeReleased),
	runAt(4, 2, "bad", v1alpha1.OutcomeReleased),
	runAt(5, 2, "good", v1alpha1.OutcomeRolledBack),
	runAt(0, 2, "by-hand", v1alpha1.OutcomeBypassed),
}

func TestTheNumberBesideARevisionIsItsReleases(t *testing.T) {
	asItIs := func(text string) string { return text }
	var numbers []string
	for line := range strings.Lines(Table(afterARetry, asItIs)) {
		if !strings.HasPrefix(line, " ") {
			numbers = append(numbers, strings.Fields(line)[0])
		}
	}
	if got := strings.Join(numbers, " "); got != "RELEASE - 1 1 2 - -" {
		t.Errorf("the first column is %s", got)
	}
	if timeline := Timeline(afterARetry, asItIs); strings.Count(timeline, "Release 1, ") != 2 || strings.Count(timeline, "Release 2, ") != 1 {
		t.Errorf("the timeline is:\n%s", timeline)
	}
}

func TestACommitNamesExactlyOneRelease(t *testing.T) {
	had := func(revision string, until int64) record.Replaced {
		return record.Replaced{Until: until, Target: record.Target{Revisions: []string{revision}}}
	}
	runs := append(slices.Clone(afterARetry), runAt(6, 3, "edited", v1alpha1.OutcomeReleased), runAt(7, 4, "edited", v1alpha1.OutcomeReleased))
	ledger := &record.Ledger{Apps: map[string]record.Progress{
		"web":   {Past: []record.Replaced{had("adopted", 1), had("good", 2), had("readme", 6)}},
		"gated": {Past: []record.Replaced{had("adopted", 6)}},
		"chart": {Past: []record.Replaced{had("1.0.0", 4)}},
	}}
	for revision, want := range map[string]string{
		"good": "release 1", "bad": "release 2", "adopted": "release 0",
		"edited": "any of the releases 3, 4", "readme": "any of the releases 3, 5", "1.0.0": "any of the releases 0, 1, 3",
		"by-hand": "no release", "ancient": "no release", "unknown": "no release",
	} {
		release, err := FindRelease(runs, ledger, func(revisions []string) bool { return slices.Contains(revisions, revision) })
		got := fmt.Sprint("release ", release)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", revision, got, want)
		}
	}
}
