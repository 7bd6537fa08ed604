package appsync_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/appsync"
	"github.com/syncdag/syncdag/internal/argoapi"
)

var (
	noon       = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	deployment = argoapi.ResourceRef{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
)

// justSyncedAndBehind has had c1 synced at noon, and is Healthy and differs from c2.
func justSyncedAndBehind() *argoapi.Application {
	app := &argoapi.Application{Spec: argoapi.Spec{Source: &argoapi.Source{RepoURL: "r"}}}
	app.Status = argoapi.Status{
		Sync:         argoapi.SyncStatus{Status: argoapi.OutOfSync, Revision: "c2", ComparedTo: argoapi.ComparedTo{Source: *app.Spec.Source}},
		Health:       argoapi.Health{Status: argoapi.Healthy},
		Resources:    []argoapi.Resource{{ResourceRef: deployment, Status: argoapi.OutOfSync}},
		ReconciledAt: &metav1.Time{Time: noon},
	}
	sync := app.PinnedOperation("run", argoapi.KindSync, []string{"c1"})
	app.Status.OperationState = &argoapi.OperationState{Operation: *sync, Phase: argoapi.PhaseSucceeded, FinishedAt: &metav1.Time{Time: noon}}
	return app
}

// follow does what each decision says, for a minute at most. Each probe ends in the phase, and lists the Deployment with the verb, if there is one.
func follow(check appsync.Check, phase, verb string) (last appsync.Decision, took time.Duration) {
	var seen appsync.Seen
	for check.Now = noon; check.Now.Sub(noon) < time.Minute; check.Now = check.Now.Add(100 * time.Millisecond) {
		check.Probe = check.App.LastProbe()
		seen = check.Look(seen)
		switch last = check.Decide(seen); {
		case last.Verb == appsync.Done || last.Verb == appsync.Fail:
			return last, check.Now.Sub(noon)
		case last.At.After(check.Now):
		case last.Verb == appsync.Refresh:
			check.Refreshed = appsync.Span{Asked: check.Now, Ended: check.Now}
			check.App.Status.ReconciledAt = &metav1.Time{Time: check.Now}
		case last.Verb == appsync.Probe:
			probe := &argoapi.OperationState{Operation: *check.App.ProbeOperation("run", check.Revisions, check.Now), Phase: phase}
			if verb != "" {
				listed := argoapi.ResourceResult{ResourceRef: deployment, Status: argoapi.Synced, Message: "web " + verb + " (dry run)"}
				probe.SyncResult = &argoapi.SyncResult{Revision: "c1", Resources: []argoapi.ResourceResult{listed}}
			}
			check.App.Status.OperationState = probe
		}
	}
	return last, time.Minute
}

func TestAnAppThatIsBehindIsReadyByAProbe(t *testing.T) {
	const grace, cacheLag = 30 * time.Second, 20 * time.Second
	for name, c := range map[string]struct {
		phase, verb string
		lasting     []argoapi.ResourceRef
		want        appsync.Verb
		says        string
		after       time.Duration
	}{
		"it lists nothing":             {argoapi.PhaseSucceeded, "", nil, appsync.Done, "is Healthy at c1", 0},
		"a resource is gone":           {argoapi.PhaseSucceeded, "created", nil, appsync.Fail, "lacks Deployment web of c1", grace},
		"one that differed is gone":    {argoapi.PhaseSucceeded, "created", []argoapi.ResourceRef{deployment}, appsync.Fail, "lacks Deployment web", grace},
		"a resource differs anew":      {argoapi.PhaseSucceeded, "configured", nil, appsync.Fail, "differs from c1 in Deployment web", grace},
		"a resource differs as before": {argoapi.PhaseSucceeded, "configured", []argoapi.ResourceRef{deployment}, appsync.Done, "is Healthy", cacheLag},
		"it fails":                     {"Failed", "", nil, appsync.Probe, "could not be checked", time.Minute},
		"the app cannot be probed":     {"", "", nil, appsync.Done, "is Healthy", cacheLag},
	} {
		goal := appsync.Goal{Revisions: []string{"c1"}, IsBehind: true, Lasting: c.lasting}
		check := appsync.Check{App: justSyncedAndBehind(), Goal: goal, Policy: appsync.Policy{Grace: grace}, CanProbe: c.phase != ""}
		got, took := follow(check, c.phase, c.verb)
		isOnTime := took >= c.after && took <= c.after+8*time.Second && (c.after > 0 || took < time.Second)
		if got.Verb != c.want || !strings.Contains(got.Message, c.says) || !isOnTime {
			t.Errorf("%s: after %s, got %+v", name, took, got)
		}
	}
}
