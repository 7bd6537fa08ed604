package ledger_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"reflect"
	"regexp"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var stagesAndVersion = regexp.MustCompile(`"stage":"?\w+"?,|"version":1,|"openRuns":\[[^]]*\],|"runs":\[[^]]*\],`)

// guessedDrift was a guess at the cluster's state. A probe now asks for that, and finds any heal that was owed.
var guessedDrift = regexp.MustCompile(`"drift":\{[^}]*\},`)

// allButStages is the rest of a status's ledger, whatever the order of its fields.
func allButStages(t *testing.T, status v1alpha1.AppGraphStatus) (rest any) {
	t.Helper()
	text := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(status.Ledger)))))
	text = guessedDrift.ReplaceAll(text, nil)
	if err := json.Unmarshal(stagesAndVersion.ReplaceAll(text, nil), &rest); err != nil {
		t.Fatal(err)
	}
	return rest
}

// The controller of 0.3.0 has written each of these statuses in mid-release.
func TestALedgerWithNoVersionOpensWhole(t *testing.T) {
	for file, want := range map[string]struct {
		app   string
		stage record.Stage
	}{
		"gates-before": {"argocd/a", record.AtGatesBefore},
		"starting":     {"argocd/a", record.Starting},
		"syncing":      {"argocd/a", record.Syncing},
		"verifying":    {"argocd/a", record.Verifying},
		"gates-after":  {"argocd/a", record.AtGatesAfter},
		"confirming":   {"argocd/a", record.Confirming},
		"rollback":     {"argocd/b", record.Syncing},
		"ring":         {"ring:canary", record.Verifying},
	} {
		var stored v1alpha1.AppGraphStatus
		if err := json.Unmarshal(must(os.ReadFile("testdata/"+file+".json")), &stored); err != nil {
			t.Fatal(err)
		}
		storedAgain := record.Open(stored).Stored()
		if got := record.Open(storedAgain).Ledger.Apps[want.app].Attempt; !got.At(want.stage) {
			t.Errorf("%s: the attempt is %+v", file, got)
		}
		if attempt, runs := record.Open(storedAgain).Ledger.Apps[want.app].Attempt, record.Open(storedAgain).Runs(); attempt.Run != 0 && runs == nil && want.stage != record.Confirming {
			t.Errorf("%s: the run %d is lost", file, attempt.Run)
		}
		if before, after := allButStages(t, stored), allButStages(t, storedAgain); !reflect.DeepEqual(before, after) {
			t.Errorf("%s was\n%v\nand is\n%v", file, before, after)
		}
	}
}

func TestALedgerOfALaterReleaseIsKeptAndRefused(t *testing.T) {
	stored := record.State{Ledger: &record.Ledger{Version: 99}}.Stored()
	state := record.Open(stored)
	if state.Unreadable == "" || !bytes.Equal(state.Stored().Ledger, stored.Ledger) {
		t.Errorf("got %+v", state)
	}
}
