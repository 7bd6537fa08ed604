package await

import (
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

// A status may be from before the commit, and tell of the very failure that the commit mends.
// So each record is held against its Application as that is now, by the controller's own rules.

func (l Look) world() *model.World {
	apps := map[string]*argoapi.Application{}
	for id, node := range l.Order.Nodes {
		if node.App != nil {
			apps[id] = node.App.Application
		}
	}
	snapshot := model.Snapshot{AppGraph: l.AppGraph, State: record.Open(l.AppGraph.Status), Layout: model.NewLayout(l.Order), Apps: apps}
	return model.NewWorld(snapshot, time.Time{})
}

// explain follows what an app waits for. It goes on to a parent that has yet to apply the app at the end, as that may mend it.
func (j judge) explain(id string) status.Explanation {
	why := status.Explain(j.AppGraph, id)
	root := j.rootOf(why)
	if root == nil || !needsPerson(root) {
		return why
	}
	parent := j.awaitedParent(root)
	if parent == nil || j.records[parent.ID] == nil {
		return why
	}
	ofParent := status.Explain(j.AppGraph, parent.ID)
	ofParent.Sentence = root.ID + " waits for its parent to apply it: " + ofParent.Sentence
	return ofParent
}

// rootOf is nil for an app that has left the order.
func (j judge) rootOf(why status.Explanation) *model.App {
	if root := j.World.Nodes[why.Chain[len(why.Chain)-1].Name]; root != nil && root.Record != nil {
		return root
	}
	return nil
}

func needsPerson(a *model.App) bool {
	return a.Record.State == v1alpha1.StateFailed || a.Record.State == v1alpha1.StateInvalid || a.Record.RolledBack
}

// awaitedParent returns an app above this one that has yet to give it what the commit has for it, or nil.
func (j judge) awaitedParent(a *model.App) *model.App {
	for parent := j.World.Nodes[a.Node.Parent]; parent != nil; parent = j.World.Nodes[parent.Node.Parent] {
		if j.lags(parent) {
			return parent
		}
	}
	if parent := a.UnappliedBy(); parent != nil && j.isConcerned(parent.ID) {
		return parent
	}
	return nil
}

// mayGetNewSpec also knows of a parent that the AppGraph does not release.
func (j judge) mayGetNewSpec(a *model.App) bool {
	manager := j.Managers[a.ID]
	isOutsider := manager != nil && !j.Order.Selects(manager.ID())
	if isOutsider && j.hasCommit(manager.Revisions()) && !manager.AppliedFor(a.ID, a.Live, manager.Revisions()) {
		return true
	}
	return j.awaitedParent(a) != nil
}

// lags reports an app that follows the commit's branch, and that Argo CD last compared with an earlier commit.
func (j judge) lags(a *model.App) bool {
	compared := a.Compared().Revisions
	return slices.ContainsFunc(j.following(a.Live), func(i int) bool { return i < len(compared) && j.Relation(compared[i]) == Lacks })
}

func (j judge) isConcerned(id string) bool {
	_, concerned := j.concerned[id]
	return concerned
}

func (j judge) isUnreleased(id string) bool { return j.isConcerned(id) && !j.concerned[id] }

// culprit returns the root cause where that is a verdict on the commit, or else "".
func (j judge) culprit(why status.Explanation) string {
	root := j.rootOf(why)
	if root == nil || !needsPerson(root) || !j.isVerdict(root) {
		return ""
	}
	return root.ID
}

func (j judge) isVerdict(a *model.App) bool {
	failure := a.Record.Failure
	hasFailed := a.Record.State == v1alpha1.StateFailed && failure != nil && (failure.Tried || failure.Final)
	isOwn := j.isConcerned(a.ID) || slices.Contains(j.named, a.ID)
	switch {
	case a.IsRing():
		return hasFailed && j.isIn(failure.Release)
	case !isOwn || j.lags(a) || j.mayGetNewSpec(a):
		return false
	case a.Record.State == v1alpha1.StateInvalid:
		return j.isStillInvalid(a)
	case !j.isConcerned(a.ID) || !a.Current:
		return false
	case a.Record.RolledBack:
		return !a.IsUndoing() && !a.WasCorrected()
	}
	return hasFailed && !a.HasNewTry() && (j.isIn(failure.Release) || !j.mayBeMendedByResync(a))
}

// isIn reports whether a release has the commit.
func (j judge) isIn(release int64) bool {
	for branch := range j.World.Ledger.Branches {
		if revision := j.World.Ledger.CommitAt(branch, release).Revision; revision != "" && j.Relation(revision) == Contains {
			return true
		}
	}
	return false
}

func (j judge) mayBeMendedByResync(a *model.App) bool {
	return slices.ContainsFunc(a.Node.Needs, j.isUnreleased)
}

// isStillInvalid takes no outage for a verdict, and no fault that a change to another of its apps may be about to mend.
func (j judge) isStillInvalid(a *model.App) bool {
	if fault := a.Node.Fault; fault != nil {
		return !slices.ContainsFunc(fault.Apps, func(id string) bool {
			other := j.World.Nodes[id]
			return other != nil && other.Live != nil && j.mayGetNewSpec(other)
		})
	}
	if a.Error != "" {
		return a.Live.CannotBeRendered()
	}
	takesOverAnothers := a.Live.NeverSynced() && len(a.Live.SharedResources()) > 0
	return a.Live.SkipsReconcile() || takesOverAnothers
}
