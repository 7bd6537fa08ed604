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
	"github.com/syncdag/syncdag/internal/release/model"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var stagesAndVersion = regexp.MustCompile(`"stage":"?\w+"?,|"version":1,`)

// allButStages is the rest of a status's ledger, whatever the order of its fields.
func allButStages(t *testing.T, status v1alpha1.AppGraphStatus) (rest any) {
	t.Helper()
	text := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(status.Ledger)))))
	if err := json.Unmarshal(stagesAndVersion.ReplaceAll(text, nil), &rest); err != nil {
		t.Fatal(err)
	}
	return rest
}

// The controller of 0.3.0 has written each of these statuses in mid-release.
func TestALedgerWithNoVersionOpensWhole(t *testing.T) {
	for file, want := range map[string]struct {
		app   string
		stage model.Stage
	}{
		"gates-before": {"argocd/a", model.AtGatesBefore},
		"starting":     {"argocd/a", model.Starting},
		"syncing":      {"argocd/a", model.Syncing},
		"verifying":    {"argocd/a", model.Verifying},
		"gates-after":  {"argocd/a", model.AtGatesAfter},
		"confirming":   {"argocd/a", model.Confirming},
		"rollback":     {"argocd/b", model.Syncing},
		"ring":         {"ring:canary", model.Verifying},
	} {
		var stored v1alpha1.AppGraphStatus
		if err := json.Unmarshal(must(os.ReadFile("testdata/"+file+".json")), &stored); err != nil {
			t.Fatal(err)
		}
		storedAgain := model.Open(stored).Stored()
		if got := model.Open(storedAgain).Ledger.Apps[want.app].Attempt; !got.At(want.stage) {
			t.Errorf("%s: the attempt is %+v", file, got)
		}
		if before, after := allButStages(t, stored), allButStages(t, storedAgain); !reflect.DeepEqual(before, after) {
			t.Errorf("%s was\n%v\nand is\n%v", file, before, after)
		}
	}
}

func TestALedgerOfALaterReleaseIsKeptAndRefused(t *testing.T) {
	stored := model.State{Ledger: &model.Ledger{Version: 99}}.Stored()
	state := model.Open(stored)
	if state.Unreadable == "" || !bytes.Equal(state.Stored().Ledger, stored.Ledger) {
		t.Errorf("got %+v", state)
	}
}
