package history

import (
	"errors"
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/record"
)

// FindRelease returns the number of the release that has a commit, which isMeant knows by an app's revisions.
// It refuses where a rollback would go otherwise for another release that has it too.
func FindRelease(runs []v1alpha1.Run, ledger *record.Ledger, isMeant func(revisions []string) bool) (int64, error) {
	releases := releasesInRuns(runs, isMeant)
	if releases == nil {
		releases = releasesOnRecord(ledger, isMeant)
	}
	switch len(releases) {
	case 0:
		return 0, errors.New("no release on record has that revision")
	case 1:
		return releases[0], nil
	}
	var numbers []string
	for _, release := range releases {
		numbers = append(numbers, fmt.Sprint(release))
	}
	return 0, fmt.Errorf("that could be any of the releases %s", ordering.Some(numbers))
}

func releasesInRuns(runs []v1alpha1.Run, isMeant func([]string) bool) (releases record.Releases) {
	for _, run := range runs {
		hasIt := slices.ContainsFunc(run.Apps, func(app v1alpha1.AppRun) bool { return isMeant(app.Revisions) })
		if hasIt && deploysItsRelease(run) {
			releases = releases.With(run.Release)
		}
	}
	return releases
}

// releasesOnRecord is for a commit that had no run, such as the one that the apps were adopted at.
// Say that db had it until release 5, and web until release 3. Then it is from before 3, and stands for release 2.
func releasesOnRecord(ledger *record.Ledger, isMeant func([]string) bool) (releases record.Releases) {
	if ledger == nil {
		return nil
	}
	var from, until []int64
	for _, app := range ledger.Apps {
		since := app.KnownFrom
		for _, replaced := range app.Past {
			if isMeant(replaced.Revisions) {
				from, until = append(from, since), append(until, replaced.Until)
			}
			since = replaced.Until
		}
	}
	if from == nil {
		return nil
	}
	first, last := slices.Max(from), slices.Min(until)-1
	if first > last {
		// Apps had it at different times, as they may a chart's version.
		return record.Releases{last, first}
	}
	// Each change in between, to any app, makes another state to return to.
	for _, app := range ledger.Apps {
		for _, replaced := range app.Past {
			if first < replaced.Until && replaced.Until <= last {
				releases = releases.With(replaced.Until - 1)
			}
		}
	}
	return releases.With(last)
}
