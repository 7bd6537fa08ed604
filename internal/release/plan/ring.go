package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/templates"
)

// These end a ring's attempt that has no outcome yet.
var (
	ringEmptied     = &guard.Reason{Format: "has no apps any more"}
	ringStuck       = &guard.Reason{Format: "could not finish, and has the newer release %[1]s"}
	ringStopped     = &guard.Reason{Format: "is stopped by %[1]s"}
	ringTakenBack   = &guard.Reason{Format: "comes after a ring that no longer has that release"}
	ringUnchanged   = &guard.Reason{Format: "has nothing to sync now"}
	ringNewerAtGate = &guard.Reason{Format: "has the newer release %[1]s"}
)

// RingChoice is what is to become of a ring, beside the Choice of its record.
type RingChoice struct {
	// Promotes means that its attempt may let the clusters have its release, and EndsRollout that they have passed it.
	Promotes, EndsRollout bool
	// Passes is a release that makes no difference to it, or 0.
	Passes int64
	// Updating are the clusters that count against maxUpdate from now on, sorted.
	Updating []string
	// Awaited is an app that something of its own keeps from a release.
	Awaited *model.App
}

// chooseAtRingJoin makes the ring one more thing that comes before an app: its own apps, and those after it.
func chooseAtRingJoin(join *model.App, choice *Choice, choices Choices) {
	ring := join.Ring
	if join == ring.Entry {
		if ring.Layout.PendingSet != "" {
			choice.Verified = nil
		}
		choices[ring.App] = &Choice{Available: choice.Verified, Blocker: choice.Blocker, Stuck: choice.Stuck}
		// What it has passed stays its own, whatever has become of the rings before.
		if ring.IsStable() && join.World.Ledger.Live.Has(ring.Promoted()) && join.Node.Fault == nil {
			choice.Verified = choice.Verified.With(ring.Promoted())
		}
		choice.Blocker = ring.App
		return
	}
	own := choices[ring.App]
	if own == nil || join.Node.Fault != nil {
		return
	}
	*choice = Choice{Available: own.Available, Verified: own.Available, Blocker: own.Blocker, Stuck: own.Stuck}
	if ring.Clusters == nil {
		return
	}
	choice.Verified = own.Available.Where(ring.Record.Passed.Has)
	if ring.StoppedBy != nil {
		choice.Verified = nil
	}
	if ring.HasWork() {
		choice.Blocker, choice.Stuck = ring.App, own.Stuck || ring.StoppedBy != nil || ring.Record.Failure != nil && ring.Record.Attempt == nil
	}
}

// ChooseForRings completes the Choice of each ring's record, now that those of its apps are known.
func ChooseForRings(w *model.World, choices Choices) map[*model.Ring]*RingChoice {
	ringChoices := map[*model.Ring]*RingChoice{}
	for _, ring := range w.Rings {
		j := ringJudge{ring, choices, choices[ring.App], &RingChoice{}}
		j.admit()
		j.choose()
		ringChoices[ring] = j.RingChoice
	}
	return ringChoices
}

type ringJudge struct {
	*model.Ring
	choices Choices
	own     *Choice
	*RingChoice
}

func (j ringJudge) choose() {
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
		j.Promotes = !j.own.Abandon.Blocks() && attempt.At(record.Starting) && j.own.Available.Has(attempt.Release) && (!model.HasGates(j.Node) || !halted(j.App).Blocks())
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
func (j ringJudge) awaitsItsApps() bool {
	attempt, gate := j.Record.Attempt, j.Gate()
	return attempt.At(record.Verifying) || gate != nil && gate.Is(templates.Soak) && attempt.ReadySince.IsZero()
}

// isOvertaken reports that an app has gone on to a later release, which the ring can take too. The app may never have
// run this one, as after a revert, so the ring cannot vouch for it.
func (j ringJudge) isOvertaken(release int64) bool {
	if model.Paused(*j.World.Spec()) {
		return false
	}
	for a := range j.Members {
		if deployed := a.Record.Deployed; deployed > release && deployed <= j.own.Available.Newest() {
			return true
		}
	}
	return false
}

func (j ringJudge) chooseAtRest() {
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

func (j ringJudge) hasPassed(a *model.App, release int64) bool {
	return j.choices[a].Verified.Newest() >= release
}

// IsDone reports a cluster whose apps have all passed a release.
func (c Choices) IsDone(cluster *model.Cluster, release int64) bool {
	return !slices.ContainsFunc(cluster.Members, func(a *model.App) bool { return !a.OrdersNothing() && c[a].Verified.Newest() < release })
}

// haveRelease reports that at least one cluster has passed it, and all but those that may be passed over.
func (j ringJudge) haveRelease(release int64) bool {
	done, passedOver := 0, 0
	for _, cluster := range j.Clusters {
		switch {
		case cluster.Skipped:
		case j.choices.IsDone(cluster, release):
			done++
		case cluster.IsTroubled():
			passedOver++
		default:
			return false
		}
	}
	return j.StoppedBy == nil && passedOver <= j.Layout.MaxFailures && (done > 0 || passedOver == 0)
}

// makesProgress leaves out the clusters that wait for a place, as those that have one may be stuck.
func (j ringJudge) makesProgress() bool {
	hasFreePlace := len(j.Updating) < j.Layout.AtOnce()
	return slices.ContainsFunc(j.Clusters, func(cluster *model.Cluster) bool {
		_, hasPlace := slices.BinarySearch(j.Updating, cluster.Name)
		return (hasPlace || hasFreePlace) && j.isMoving(cluster)
	})
}

// isMoving reports a cluster that is on its way to the given release, and needs nothing but time.
func (j ringJudge) isMoving(cluster *model.Cluster) bool {
	return cluster.Unreachable == nil && cluster.MayTake(j.Promoted()) && slices.ContainsFunc(cluster.Members, j.movesOn)
}

// movesOn reports an app that has an attempt, can make one, or waits only for Argo CD or its parent to tell more.
func (j ringJudge) movesOn(a *model.App) bool {
	rec, choice, promoted := a.Record, j.choices[a], j.Promoted()
	switch {
	case rec.Attempt.At(record.Starting) && awaitsRepair(a):
		return false
	case rec.Attempt != nil:
		return !a.Live.LastOperation().AwaitsRetry()
	case j.hasPassed(a, promoted) || !choice.Available.Has(promoted) || choice.Block.Blocks() && choice.Block.Until.IsZero():
		return false
	case choice.Next != nil:
		return true
	case rec.Failure != nil || rec.Asked != nil:
		return false
	case rec.Passed.Has(promoted):
		// Only a refresh that finds its commits still in place lets it vouch for the release.
		return slices.Equal(a.RevisionsAt(promoted), a.RevisionsAt(a.World.Newest()))
	case !a.TargetAt(promoted).Known():
		return a.Node.Parent != "" && (rec.Specs == nil || rec.LastSpec().Through < promoted)
	}
	return !a.WasComparedWith(promoted)
}

// admit counts the clusters that are at work. The free places stay with those that had one and are moving, and then go to those that are ready, the sound ones first.
func (j ringJudge) admit() {
	var moving, sound, troubled []string
	for _, cluster := range j.Clusters {
		isAtWork := func(a *model.App) bool {
			attempt := cmp.Or(a.Record.Attempt, j.beginning(a))
			// A sync that has lost its cluster may never end, so it counts only while Argo CD could still retry it.
			isBeingEnded := attempt == nil && a.OwnSync().InFlight() && (!a.Record.LostCluster || EndsOperation(a))
			return (attempt != nil && attempt.IsOrdered() || isBeingEnded) && !a.IsOutOfSight()
		}
		isReady := func(a *model.App) bool { return j.choices[a].IsReady && j.choices[a].Next.IsOrdered() }
		switch {
		case slices.ContainsFunc(cluster.Members, isAtWork):
			j.Updating = append(j.Updating, cluster.Name)
		case cluster.Updating && j.isMoving(cluster):
			moving = append(moving, cluster.Name)
		case !slices.ContainsFunc(cluster.Members, isReady):
		case cluster.Unreachable != nil || cluster.Skipped:
			troubled = append(troubled, cluster.Name)
		default:
			sound = append(sound, cluster.Name)
		}
		j.noteAwaited(cluster)
	}
	ready := slices.Concat(moving, sound, troubled)
	j.Updating = append(j.Updating, ready[:min(max(j.Layout.AtOnce()-len(j.Updating), 0), len(ready))]...)
	slices.Sort(j.Updating)
}

func (j ringJudge) beginning(a *model.App) *record.Attempt {
	if choice := j.choices[a]; choice.Begins {
		return choice.Next
	}
	return nil
}

func (j ringJudge) noteAwaited(cluster *model.Cluster) {
	isKept := func(a *model.App) bool { return j.choices[a].Block.Blocks() && a.Busy() && !a.OrdersNothing() }
	if i := slices.IndexFunc(cluster.Members, isKept); i >= 0 && j.Awaited == nil && cluster.IsSound() {
		j.Awaited = cluster.Members[i]
	}
}

// next returns an attempt at the release that has been approved, or else at the newest that all its apps have been compared with.
func (j ringJudge) next() *record.Attempt {
	if offer := j.Granted(); offer != nil && j.own.Available.Has(offer.Release) && j.isWanted(offer.Release) {
		attempt := j.attemptAt(offer.Release, j.ApproveGate()+1)
		attempt.Revisions, attempt.Approved = offer.Revisions, offer.Approved
		return attempt
	}
	rec := j.Record
	for _, release := range slices.Backward(j.own.Available) {
		hasFailedWithIt := rec.Failure != nil && release <= rec.Failure.Release && (rec.Failure.Final || !j.backoffHasEnded())
		if release < j.Promoted() || release == j.Promoted() && !j.OwesGates(release) || hasFailedWithIt || j.Halted {
			return nil
		}
		if !j.wereComparedWith(release) {
			continue
		}
		owesGates := j.OwesGates(release) && !model.Paused(*j.World.Spec())
		switch {
		case j.isWanted(release):
			return j.attemptAt(release, 0)
		case owesGates && j.haveRelease(release):
			attempt := j.attemptAt(release, 0)
			attempt.Action, attempt.Stage = record.Check, record.Verifying
			return attempt
		}
		return nil
	}
	return nil
}

func (j ringJudge) backoffHasEnded() bool { return !j.BackoffEnds().After(j.World.Now) }

func (j ringJudge) wereComparedWith(release int64) bool {
	for a := range j.Members {
		cluster, parent := a.Cluster, a.World.Nodes[a.Node.Parent]
		if cluster.Skipped || cluster.Unreachable != nil || j.choices[a].Block.IsUnfit() || a.Record.Attempt != nil || j.hasPassed(a, release) {
			continue
		}
		isBound := a.TargetAt(release).Known() || parent != nil && parent.Ring == j.Ring
		if !isBound || !a.WasComparedWith(release) {
			return false
		}
	}
	return true
}

// wants leaves out an app that is catching up, and one that cannot be reached. Each has its ring's release to take first.
func (j ringJudge) wants(a *model.App, release int64) bool {
	rec := a.Record
	switch {
	case j.isBlocked(a) || j.isRetried(a.Cluster.Unreachable):
		return false
	case rec.Asked != nil:
		isOrdered := rec.Asked.RollBackTo == nil && !rec.Asked.IgnoresDependencies
		return isOrdered && a.OldestToTake() <= release && !a.Cluster.MayTake(a.OldestToTake())
	}
	if !a.HasWork() || !hasWorkIn(a, release) || a.NeedsNoRing(release) {
		return false
	}
	isCatchingUp := j.IsStable() && !j.hasPassed(a, j.Promoted()) && a.TargetAt(j.Promoted()).Known() && j.isMoving(a.Cluster)
	return !isCatchingUp
}

// isBlocked is false for a closed window where the ring asks for approval, which can be given in a freeze.
func (j ringJudge) isBlocked(a *model.App) bool {
	block := j.choices[a].Block
	mayAsk := block.Reason == guard.WindowClosed && j.ApproveGate() >= 0 && a.Barriers == nil
	return block.Blocks() && !mayAsk
}

// isRetried reports an app of a cluster that is out of reach, and whose return will show with no new release.
func (j ringJudge) isRetried(a *model.App) bool {
	if a == nil || a.IsOutOfSight() {
		return a != nil
	}
	promoted := j.Promoted()
	target := a.TargetAt(promoted)
	needsLaterRelease := a.OldestToTake() > promoted || !target.Known() || a.WithSpec(target.Spec) == nil
	canStart := a.Cluster.MayTake(promoted) && j.choices[a].Available.Has(promoted) && !awaitsRepair(a)
	return canStart && !needsLaterRelease
}

func (j ringJudge) isWanted(release int64) bool {
	for a := range j.Members {
		if j.wants(a, release) {
			return true
		}
	}
	return false
}

func (j ringJudge) attemptAt(release int64, gatesPassed int) *record.Attempt {
	attempt := &record.Attempt{Release: release, Target: record.Target{Revisions: j.revisionsOf(release)}, Action: record.Sync, Stage: record.Starting, After: j.Place.AfterHash}
	if gatesPassed < len(j.Layout.Before) {
		attempt.Stage, attempt.Gate = record.AtGatesBefore, gatesPassed
	}
	return attempt
}

// revisionsOf are the first few that are new to the ring's apps or, where none is, that they have.
func (j ringJudge) revisionsOf(release int64) []string {
	const maxShown = 3
	fresh, all := graph.Set{}, graph.Set{}
	for a := range j.Members {
		for _, revision := range a.TargetAt(release).Revisions {
			all[revision] = true
			if !slices.Contains(a.Record.Revisions, revision) {
				fresh[revision] = true
			}
		}
	}
	for _, revisions := range []graph.Set{fresh, all} {
		if len(revisions) > 0 {
			return revisions.Sorted()[:min(len(revisions), maxShown)]
		}
	}
	return []string{fmt.Sprint("release-", release)}
}

func (j ringJudge) whyNotPromote() guard.Block {
	attempt, next := j.Record.Attempt, j.own.Next
	hasOther := next != nil && next.Release != attempt.Release
	switch {
	case j.Halted:
		return ringStopped.With(j.StoppedBy.ID)
	case !j.own.Available.Has(attempt.Release) && (j.own.Stuck || j.UpstreamFailed || hasOther):
		return ringTakenBack.With()
	case !j.isWanted(attempt.Release) && j.wereComparedWith(attempt.Release):
		return ringUnchanged.With()
	case hasOther && next.Approved != "":
		return otherApproved.With(argoapi.Short(next.Revisions))
	case hasOther && next.Release > attempt.Release && attempt.Approved == "" && j.AwaitsPerson():
		return ringNewerAtGate.With(fmt.Sprint(next.Release))
	}
	return guard.Block{}
}
