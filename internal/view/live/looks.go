package live

import (
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/view/standing"
)

// The states that only the view has. A box has no room for the message that tells them in a table.
const (
	unreachable = "Unreachable"
	rolledBack  = "RolledBack"
	notReady    = "NotReady"
	ready       = "Ready"
)

// The tones, which the style sheet colours.
const (
	toneBad    = "bad"
	toneAsking = "asking"
	toneBusy   = "busy"
	toneIdle   = "idle"
	toneGood   = "good"
)

// looks has the most urgent first.
var looks = []Look{
	{State: unreachable, Label: "Unreachable", Mark: "⊘", Tone: toneBad},
	{State: string(v1alpha1.StateFailed), Label: "Failed", Mark: "✖", Tone: toneBad},
	{State: string(v1alpha1.StateInvalid), Label: "Invalid", Mark: "!", Tone: toneBad},
	{State: notReady, Label: "Not ready", Mark: "▲", Tone: toneBad},
	{State: standing.NeedsApproval, Label: "Needs approval", Mark: "?", Tone: toneAsking},
	{State: rolledBack, Label: "Rolled back", Mark: "↺", Tone: toneAsking},
	{State: string(v1alpha1.StateSuspended), Label: "Suspended", Mark: "■", Tone: toneAsking},
	{State: string(v1alpha1.StateRunning), Label: "Running", Mark: "●", Tone: toneBusy},
	{State: string(v1alpha1.StateWaiting), Label: "Waiting", Mark: "◷", Tone: toneIdle},
	{State: standing.Queued, Label: "Queued", Mark: "○", Tone: toneIdle},
	{State: string(v1alpha1.StateDue), Label: "Due", Mark: "▷", Tone: toneIdle},
	{State: string(v1alpha1.StateReleased), Label: "Released", Mark: "✔", Tone: toneGood},
	{State: ready, Label: "Ready", Mark: "✔", Tone: toneGood},
}

// urgency is 0 for the most urgent state. One that is not known comes last.
func urgency(state string) int {
	if found := slices.IndexFunc(looks, func(look Look) bool { return look.State == state }); found >= 0 {
		return found
	}
	return len(looks)
}

func lookOf(state string) Look {
	if found := urgency(state); found < len(looks) {
		return looks[found]
	}
	return Look{State: state, Label: state, Mark: "–", Tone: toneIdle}
}

func outcomeLook(outcome v1alpha1.Outcome) Look {
	if outcome == v1alpha1.OutcomeBypassed {
		return Look{State: string(outcome), Label: "Synced outside the order", Mark: "!", Tone: toneAsking}
	}
	return lookOf(string(outcome))
}

// legend counts the apps in each state.
func legend(states []string) []Look {
	counted := slices.Clone(looks)
	for _, state := range states {
		if found := urgency(state); found < len(counted) {
			counted[found].Count++
		}
	}
	return counted
}

func stateOf(record v1alpha1.AppStatus) string {
	switch {
	case record.Unreachable:
		return unreachable
	case record.RolledBack && record.State == v1alpha1.StateSuspended:
		return rolledBack
	case record.State == v1alpha1.StateReleased && record.Message != "" && !v1alpha1.IsRing(record.Name):
		return notReady
	}
	return standing.State(record)
}

func caption(record v1alpha1.AppStatus) string {
	state := stateOf(record)
	switch label := lookOf(state).Label; {
	case state == standing.NeedsApproval && record.Approval.Release != 0:
		return fmt.Sprintf("%s: release %d", label, record.Approval.Release)
	case record.State == v1alpha1.StateFailed && record.Failure != nil && record.Failure.Release != 0:
		return fmt.Sprintf("%s: release %d", label, record.Failure.Release)
	case state == rolledBack && record.Revisions != nil:
		return label + " to " + argoapi.Short(record.Revisions)
	case record.Release == 0:
		return label
	case state == string(v1alpha1.StateReleased):
		return fmt.Sprintf("Has release %d", record.Release)
	default:
		return fmt.Sprintf("%s, has release %d", label, record.Release)
	}
}
