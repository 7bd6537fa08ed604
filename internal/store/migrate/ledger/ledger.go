// Package ledger brings the JSON of an AppGraph's ledger up to the present version.
package ledger

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Version is that of the ledgers which this release writes.
const Version = 1

// ErrNewer is the error for a ledger that only a later release can read.
var ErrNewer = errors.New("a later release of syncdag has written its status; install that release again")

// Migrate returns a ledger of the present version as it is.
func Migrate(stored []byte) ([]byte, error) {
	var header struct {
		Version int `json:"version"`
	}
	switch err := json.Unmarshal(stored, &header); {
	case err != nil:
		return nil, err
	case header.Version > Version:
		return nil, ErrNewer
	case header.Version == Version:
		return stored, nil
	}
	return addVersion(stored)
}

// object keeps the fields that a migration does not touch exactly as they are.
type object map[string]json.RawMessage

// numberedStages are in the order of the numbers that a ledger with no version has for them.
var numberedStages = []string{"GatesBefore", "Starting", "Syncing", "Verifying", "GatesAfter", "Confirming"}

func addVersion(stored []byte) ([]byte, error) {
	var ledger object
	var apps map[string]object
	if err := errors.Join(json.Unmarshal(stored, &ledger), decodeField(ledger, "apps", &apps)); err != nil {
		return nil, err
	}
	for name, app := range apps {
		if err := dropAskedRollback(app); err != nil {
			return nil, err
		}
		if app["attempt"] == nil {
			continue
		}
		var attempt object
		var stage int
		if err := errors.Join(decodeField(app, "attempt", &attempt), decodeField(attempt, "stage", &stage)); err != nil {
			return nil, err
		}
		if stage < 0 || stage >= len(numberedStages) {
			return nil, fmt.Errorf("%s is at the unknown stage %d", name, stage)
		}
		attempt["stage"] = encode(numberedStages[stage])
		app["attempt"] = encode(attempt)
	}
	ledger["apps"], ledger["version"] = encode(apps), encode(Version)
	err := listRuns(ledger)
	return encode(ledger), err
}

// dropAskedRollback forgets a rollback to a revision that has yet to begin, which would now read as a wish for a release. Its run ends with nothing done.
func dropAskedRollback(app object) error {
	var asked object
	err := decodeField(app, "asked", &asked)
	if asked["rollBackTo"] != nil {
		delete(app, "asked")
	}
	return err
}

// listRuns gives each open run only its number. The rest is read from its Workflow.
func listRuns(ledger object) error {
	var numbers []json.RawMessage
	var runs []object
	err := decodeField(ledger, "openRuns", &numbers)
	for _, number := range numbers {
		runs = append(runs, object{"number": number})
	}
	ledger["runs"] = encode(runs)
	return err
}

func decodeField(from object, name string, into any) error {
	if from[name] == nil {
		return nil
	}
	return json.Unmarshal(from[name], into)
}

func encode(value any) json.RawMessage {
	encoded, _ := json.Marshal(value) // it was decoded from JSON
	return encoded
}
