package logic

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// behind is a step on Argo CD 3 that has synced c1, and then finds the branch at c2.
func behind(t *testing.T) *scene {
	s := newScene(t)
	s.app.Status.ResourceHealthSource = "appTree"
	s.sync()
	s.app.Status.OperationState.FinishedAt = &metav1.Time{Time: noon}
	compare(s.app, "c2", argoapi.OutOfSync)
	s.want(Refresh, "")
	compare(s.app, "c2", argoapi.OutOfSync)
	return s
}

// probed wants a probe, and ends it. finding is what it says of the Deployment, if anything.
func (s *scene) probed(phase, finding string) {
	s.Helper()
	operation := *s.want(Probe, "").Operation
	if !operation.Sync.DryRun || operation.Sync.Revision != "c1" {
		s.Fatalf("got %+v, want a dry run of c1", operation.Sync)
	}
	s.Now = s.Now.Add(time.Millisecond)
	operate(s.app, operation, phase)
	if finding != "" {
		s.app.Status.OperationState.SyncResult.Resources = []argoapi.ResourceResult{{ResourceRef: s.app.Status.Resources[0].ResourceRef, Status: argoapi.Synced, Message: finding}}
	}
}

// vouchedFor is a clean probe, and the status from after it.
func (s *scene) vouchedFor() {
	s.Helper()
	s.probed(argoapi.PhaseSucceeded, "")
	s.want(Refresh, "")
	compare(s.app, "c2", argoapi.OutOfSync)
}

const gone = "deployment.apps/a created (dry run)"

func TestAnAppThatIsBehindIsDoneByAProbeAndNotByWaiting(t *testing.T) {
	s := behind(t)
	s.vouchedFor()
	s.want(Done, "Healthy at c1")
}

func TestAnAppThatIsBehindFailsForWhatItLacks(t *testing.T) {
	s := behind(t)
	s.probed(argoapi.PhaseSucceeded, gone)
	s.want(Idle, "lacks Deployment a of c1")
	s.Now = s.Now.Add(s.step.Grace)
	s.probed(argoapi.PhaseSucceeded, gone)
	s.want(Fail, "lacks Deployment a of c1")
}

func TestAnAppWhoseClusterDoesNotAnswerIsNotDone(t *testing.T) {
	s := behind(t)
	s.probed("Failed", "")
	s.want(Idle, "could not be checked")
	s.Now = s.Now.Add(time.Hour)
	s.vouchedFor()
	s.want(Done, "")
}

func TestASoakOutlastsACommitAndEndsByAProbe(t *testing.T) {
	for finding, want := range map[string]Verb{"": Done, gone: Idle} {
		s := behind(t)
		s.step.Settle = time.Hour
		s.vouchedFor()
		s.want(Idle, "must stay so")
		s.Now = s.Now.Add(50 * time.Minute)
		s.app.Status.Resources = append(s.app.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: "ConfigMap"}, Status: argoapi.OutOfSync})
		s.probed(argoapi.PhaseSucceeded, "")
		s.want(Refresh, "must stay so")
		s.Now = s.Now.Add(10 * time.Minute)
		s.probed(argoapi.PhaseSucceeded, finding)
		s.want(want, "")
	}
}

func TestAProbeWaitsForAWindow(t *testing.T) {
	s := behind(t)
	s.Project.Spec.SyncWindows = []argoapi.Window{{Kind: "deny", Schedule: "* * * * *", Duration: "1h", Applications: []string{"*"}}}
	s.want(Idle, "until a sync window opens")
	if !s.step.OutlastsDeadline() {
		t.Error("the freeze counts as the app's time")
	}
}

func TestASyncOverwritesNoProbe(t *testing.T) {
	s := newScene(t)
	probe := s.app.ProbeOperation("the controller's", []string{"c0"}, noon)
	operate(s.app, *probe, argoapi.PhaseRunning)
	s.want(Idle, "dry run")
	operate(s.app, *probe, argoapi.PhaseSucceeded)
	s.want(Start, "syncs to c1")
}
