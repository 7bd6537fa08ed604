// Package history keeps what each release of an AppGraph did, for longer than its Workflows live.
package history

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
)

// Only returns the runs that began at since or later, each with just the named apps. No names means all.
func Only(runs []v1alpha1.Run, apps []string, since time.Time) []v1alpha1.Run {
	kept := []v1alpha1.Run{}
	for _, run := range runs {
		if apps != nil {
			run.Apps = slices.DeleteFunc(slices.Clone(run.Apps), func(app v1alpha1.AppRun) bool { return !slices.Contains(apps, app.Name) })
		}
		if !run.Started.Time.Before(since) && (apps == nil || len(run.Apps) > 0) {
			kept = append(kept, run)
		}
	}
	return kept
}

// Apps names all that the runs have.
func Apps(runs []v1alpha1.Run) []string {
	names := graph.Set{}
	for _, run := range runs {
		for _, app := range run.Apps {
			names[app.Name] = true
		}
	}
	return names.Sorted()
}
