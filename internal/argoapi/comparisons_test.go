package argoapi

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWhenAStatusAfterASyncNeedsARefresh(t *testing.T) {
	const never, now, soon = "never", "now", "soon"
	// Each look is a health and a sync status, with what else has happened by then.
	for name, c := range map[string]struct {
		looks []string
		want  string
	}{
		"it looks done as the sync ends":           {[]string{"Healthy Synced"}, now},
		"it is still from before the sync":         {[]string{"Healthy OutOfSync"}, soon},
		"one change may be from before the end":    {[]string{"Progressing Synced", "Healthy Synced"}, now},
		"a later reconciledAt is only a change":    {[]string{"Healthy Synced", "Healthy Synced reconciled"}, now},
		"a difference has outlasted a change":      {[]string{"Healthy OutOfSync", "Healthy OutOfSync reconciled"}, now},
		"a rollout, with no change yet":            {[]string{"Progressing Synced", "Progressing Synced"}, soon},
		"a rollout, whose end will be a second":    {[]string{"Healthy OutOfSync", "Progressing Synced"}, never},
		"one that was first seen after its change": {[]string{"Progressing Synced reconciled"}, never},
		"one whose change may have been missed":    {[]string{"Progressing Synced same-second"}, now},
		"2.14 may have begun before the end":       {[]string{"Healthy Synced reconciled"}, now},
		"the end of a rollout":                     {[]string{"Progressing Synced", "Progressing Synced reconciled", "Healthy Synced"}, never},
		"a failure after only one change":          {[]string{"Progressing Synced", "Degraded Synced"}, now},
		"changes in mid-sync count for nothing":    {[]string{"Healthy OutOfSync running", "Progressing Synced running", "Healthy Synced"}, now},
		"nor do those before another sync":         {[]string{"Healthy OutOfSync", "Progressing Synced", "Healthy Synced again"}, now},
		"another revision may be an earlier one":   {[]string{"Healthy OutOfSync", "Progressing Synced", "Healthy Synced moved"}, now},
	} {
		t.Run(name, func(t *testing.T) {
			noon := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
			app := &Application{Spec: Spec{Source: &Source{RepoURL: "r"}}}
			app.Status.Sync = SyncStatus{Revision: "c1", ComparedTo: ComparedTo{Source: *app.Spec.Source}}
			sync := &OperationState{StartedAt: &metav1.Time{Time: noon}, FinishedAt: &metav1.Time{Time: noon}, SyncResult: &SyncResult{Revision: "c1", Source: *app.Spec.Source}}
			app.Status.OperationState = sync
			var seen Comparisons
			for _, look := range c.looks {
				words := strings.Fields(look)
				app.Status.Health.Status, app.Status.Sync.Status, sync.Phase = words[0], words[1], PhaseSucceeded
				switch words[len(words)-1] {
				case "reconciled":
					app.Status.ReconciledAt = &metav1.Time{Time: noon.Add(time.Minute)}
				case "same-second":
					app.Status.ReconciledAt = sync.FinishedAt
				case "running":
					sync.Phase = PhaseRunning
				case "again":
					sync.StartedAt = &metav1.Time{Time: noon.Add(time.Second)}
				case "moved":
					app.Status.Sync.Revision = "c0"
				}
				seen = seen.Seeing(app, app.Epoch(), noon)
			}
			got := now
			if seen.Suffice(app) {
				got = never
			} else if seen.RefreshAt(app, noon).After(noon) {
				got = soon
			}
			if got != c.want {
				t.Errorf("it is refreshed %s, want %s", got, c.want)
			}
		})
	}
}
