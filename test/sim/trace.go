package sim

import (
	"fmt"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// outline tells a script's course with no times and no sentences. Under each action it has the operations and the states that followed:
//
//	commit a b
//	wait 20s
//	  a Running, SYNC a 2, b Waiting, a Released 2
type outline struct {
	lines []string
	// states holds the last that was told of each app.
	states map[string]string
}

const (
	outlineIndent = "  "
	outlineWidth  = 150
)

func (o *outline) action(action Action) { o.lines = append(o.lines, strings.Join(action, " ")) }

func (o *outline) event(words ...string) {
	text, last := strings.Join(strings.Fields(strings.Join(words, " ")), " "), len(o.lines)-1
	if last >= 0 && strings.HasPrefix(o.lines[last], outlineIndent) && len(o.lines[last])+len(text) < outlineWidth {
		o.lines[last] += ", " + text
		return
	}
	o.lines = append(o.lines, outlineIndent+text)
}

func (o *outline) operation(app, revision string, state *argoapi.OperationState) {
	kind := "SYNC"
	switch {
	case state.IsProbe():
		kind = "PROBE"
	case state.DryRun():
		kind = "DRY-RUN"
	case state.Prune():
		kind = "PRUNE"
	case state.Heal():
		kind = "HEAL"
	case state.Rollback():
		kind = "ROLLBACK"
	case state.Resync():
		kind = "RESYNC"
	case !state.Full():
		kind = "PARTIAL"
	}
	if state.Initiator() != argoapi.Username {
		revision += " by " + state.Initiator()
	}
	o.event(kind, app, revision)
}

func (o *outline) status(status v1alpha1.AppGraphStatus) {
	if o.states == nil {
		o.states = map[string]string{}
	}
	for _, record := range status.Apps {
		state := fmt.Sprint(record.State, " ", record.Gate)
		if record.State == v1alpha1.StateReleased {
			state += strings.Join(record.Revisions, "+")
		}
		if o.states[record.Name] != state {
			o.states[record.Name] = state
			o.event(strings.TrimPrefix(strings.TrimPrefix(record.Name, id("")), v1alpha1.RingPrefix), state)
		}
	}
}
