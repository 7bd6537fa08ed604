package rings

import (
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
	"github.com/syncdag/syncdag/internal/release/record"
)

// These end a ring's attempt that has no outcome yet.
var (
	ringEmptied       = &guard.Reason{Format: "has no apps any more"}
	ringStuck         = &guard.Reason{Format: "could not finish, and has the newer release %[1]s"}
	ringStopped       = &guard.Reason{Format: "is stopped by %[1]s"}
	ringTakenBack     = &guard.Reason{Format: "comes after a ring that no longer has that release"}
	ringFrozen        = &guard.Reason{Format: "is approved, and waits for a sync window to open"}
	ringUnchanged     = &guard.Reason{Format: "has nothing to sync now"}
	ringNewerAtGate   = &guard.Reason{Format: "has the newer release %[1]s"}
	ringOtherApproved = &guard.Reason{Format: "gave way to %[1]s, which was approved"}
)

// Choose completes the Choice of each ring's record, now that those of its apps are known.
func Choose(w *model.World, choices plan.Choices) map[*model.Ring]*plan.RingChoice {
	ringChoices := map[*model.Ring]*plan.RingChoice{}
	for _, ring := range w.Rings {
		j := judge{ring, choices, choices[ring.App], &plan.RingChoice{}}
		j.admit()
		j.choose()
		ringChoices[ring] = j.RingChoice
	}
	return ringChoices
}

type judge struct {
	*model.Ring
	choices plan.Choices
	own     *plan.Choice
	*plan.RingChoice
}

func (j judge) choose() {
	attempt := j.Record.Attempt
	switch {
	case j.Clusters == nil && attempt != nil:
		j.own.Abandon = ringEmptied.With()
	case j.Clusters == nil || j.Halted && attempt == nil:
	case attempt == nil:
		j.chooseAtRest()
	case !attempt.Begun():
		j.own.Next = j.next()
		j.own.Abandon = j.whyNotPromote()
		j.own.Begins = j.own.Abandon.Blocks() && j.own.Next != nil
		j.Promotes = !j.own.Abandon.Blocks() && attempt.At(record.Starting) && j.own.Available.Has(attempt.Release) && plan.MayPromote(j.Ring)
	case !j.awaitsItsApps():
		// A newer release interrupts no gate that can end without it.
	case attempt.At(record.Verifying) && j.haveRelease(attempt.Release) && !j.isOvertaken(attempt.Release):
		j.EndsRollout = !j.NeedsRun()
	case j.StoppedBy != nil || attempt.Action == record.Check || !j.makesProgress():
		if next := j.next(); next != nil && (next.Release > attempt.Release || next.Action != attempt.Action) {
			j.own.Next, j.own.Begins, j.own.Abandon = next, true, ringStuck.With(fmt.Sprint(next.Release))
		}
	}
}

// awaitsItsApps reports a ring whose clusters are on their way to its release, or whose soak waits for them to be Ready.
func (j judge) awaitsItsApps() bool {
	attempt := j.Record.Attempt
	return attempt.At(record.Verifying) || j.IsAtSoak() && attempt.ReadySince.IsZero()
}

func (j judge) chooseAtRest() {
	rec := j.Record
	j.own.Next = j.next()
	j.own.Begins = j.own.Next != nil
	if j.own.Begins {
		return
	}
	for _, release := range slices.Backward(j.own.Available) {
		isNew := release > rec.Passed.Newest() || release > j.Promoted() && j.SeesAllClusters()
		if isNew && !j.OwesGates(release) && j.haveRelease(release) {
			j.Passes = release
			return
		}
	}
}

func (j judge) whyNotPromote() guard.Block {
	attempt, next := j.Record.Attempt, j.own.Next
	hasOther := next != nil && next.Release != attempt.Release
	switch {
	case j.Halted:
		return ringStopped.With(j.StoppedBy.ID)
	case !j.own.Available.Has(attempt.Release) && (j.own.Stuck || j.UpstreamFailed || hasOther):
		return ringTakenBack.With()
	case !j.isWanted(attempt.Release) && j.wereComparedWith(attempt.Release):
		return ringUnchanged.With()
	case attempt.Approved != "" && j.Granted() != nil && j.OnlyAsks():
		return ringFrozen.With()
	case hasOther && next.Approved != "":
		return ringOtherApproved.With(argoapi.Short(next.Revisions))
	case hasOther && next.Release > attempt.Release && attempt.Approved == "" && j.AwaitsPerson():
		return ringNewerAtGate.With(fmt.Sprint(next.Release))
	}
	return guard.Block{}
}
