package argoapi

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func syncedByHand(t *testing.T) *Application {
	t.Helper()
	const source = `{"repoURL": "r", "path": "a", "helm": {"parameters": [{"name": "password", "value": "hunter2-hunter2"}]}}`
	app := &Application{}
	text := `{"metadata": {"name": "a"}, "spec": {"source": ` + source + `}, "status": {"operationState": {
		"operation": {"initiatedBy": {"username": "admin"}, "sync": {"source": ` + source + `}}, "phase": "Succeeded", "startedAt": "2030-01-01T00:00:00Z",
		"syncResult": {"revision": "c1", "source": ` + source + `, "resources": [{"kind": "Job", "name": "migrate", "hookType": "PreSync"}]}}}}`
	if err := json.Unmarshal([]byte(text), app); err != nil {
		t.Fatal(err)
	}
	return app
}

func showProbe(app *Application, results ...ResourceResult) *Probe {
	operation := app.ProbeOperation("run", []string{"c1"}, time.Now())
	app.Status.OperationState = &OperationState{
		Operation: *operation, Phase: PhaseSucceeded, StartedAt: &metav1.Time{Time: time.Now()}, SyncResult: &SyncResult{Revision: "c1", Resources: results},
	}
	return app.LastProbe()
}

func TestAProbeCarriesTheOperationThatItReplaces(t *testing.T) {
	app := syncedByHand(t)
	epoch := app.Epoch()
	for _, trim := range []func(){func() {}, app.Trim, app.Trim} {
		probe := showProbe(app)
		trim()
		if app.Epoch() != epoch || !app.SyncedTo([]string{"c1"}) || app.LastOperation().Ours() || !slices.Equal(app.Hooks(), []string{"PreSync migrate"}) {
			t.Errorf("the last operation reads as %+v", app.LastOperation())
		}
		if carried := probe.info(infoReplaces); strings.Contains(carried, "hunter2") {
			t.Errorf("the probe's info has a password: %s", carried)
		}
	}
}

func TestWhatAProbeListsIsDriftOnlyIfAHealCouldRestoreIt(t *testing.T) {
	config := ResourceRef{Kind: "ConfigMap", Namespace: "shop", Name: "x"}
	role := ResourceRef{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "x"}
	job := ResourceRef{Group: "batch", Kind: "Job", Namespace: "shop", Name: "x"}
	for name, c := range map[string]struct {
		resource        ResourceRef
		shown, verb     string
		healthSource    string
		missing, edited int
	}{
		"edited":                                {config, OutOfSync, "configured", "appTree", 0, 1},
		"deleted":                               {config, OutOfSync, "created", "appTree", 1, 0},
		"as the newest commit has it":           {config, Synced, "configured", "appTree", 0, 0},
		"an expired Job":                        {job, OutOfSync, "created", "appTree", 0, 0},
		"with no namespace":                     {role, OutOfSync, "configured", "appTree", 0, 1},
		"which Argo CD 2 always lists":          {role, OutOfSync, "configured", "", 0, 0},
		"which Argo CD 2 lists as missing, too": {role, OutOfSync, "created", "", 1, 0},
	} {
		app := syncedByHand(t)
		app.Status.ResourceHealthSource, app.Status.Resources = c.healthSource, []Resource{{ResourceRef: c.resource, Status: c.shown}}
		listed := ResourceResult{ResourceRef: c.resource, Status: Synced, Message: "x " + c.verb + " (dry run)"}
		listed.Namespace = "shop"
		missing, edited := showProbe(app, listed).Drift()
		isOther := func(r ResourceRef) bool { return r != c.resource }
		if len(missing) != c.missing || len(edited) != c.edited || slices.ContainsFunc(slices.Concat(missing, edited), isOther) {
			t.Errorf("%s: %#v are missing and %#v edited", name, missing, edited)
		}
	}
}

func TestASyncWithNoInitiatorInAProbesSecondIsNotThatProbe(t *testing.T) {
	app := syncedByHand(t)
	started := *showProbe(app).StartedAt
	patch, err := app.DisarmPatch().Data(app)
	if err == nil {
		err = json.Unmarshal(patch, &struct{ Status *Status }{&app.Status})
	}
	state := app.Status.OperationState
	state.Operation.Sync.DryRun = false
	if err != nil || state.inheritsFromProbe() {
		t.Fatalf("the disarmed probe reads as another operation: %v", err)
	}
	state.StartedAt = &started
	if !state.inheritsFromProbe() {
		t.Error("the sync reads as the probe")
	}
}
