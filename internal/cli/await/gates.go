package await

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

// Gate is an approve gate at which the commit waits.
type Gate struct {
	// Of is the app or the ring that has it.
	Of string `json:"of"`
	// Release is the one that it asks about, and Command approves that.
	Release int64  `json:"release"`
	Command string `json:"command"`
}

// noteGates gives a Gate to each of the apps that waits for nothing but a person.
// A record names only one thing that its app waits for, so all before the app must be released, or wait for a person too.
func (j judge) noteGates(apps []App) {
	isAsking := func(rec v1alpha1.AppStatus) bool { return rec.AwaitsApproval() }
	if !slices.ContainsFunc(j.AppGraph.Status.Apps, isAsking) {
		return
	}
	gates, underWay := map[string]*Gate{}, graph.Set{}
	for _, id := range j.Order.Graph.Sorted() {
		before := append(j.Order.Graph.Before(id), j.Order.Nodes[id].Parent)
		underWay[id] = slices.ContainsFunc(before, func(id string) bool { return underWay[id] })
		if released, concerned := j.concerned[id]; concerned && !released && !underWay[id] {
			gates[id] = j.gateBefore(id)
			underWay[id] = gates[id] == nil
		}
	}
	for i, app := range apps {
		apps[i].Gate = gates[app.Name]
		if v1alpha1.IsRing(app.Name) && !app.Released {
			apps[i].Gate = j.gateBefore(app.Name)
		}
	}
}

// gateBefore returns the gate at the end of what an app or a ring waits for, or nil.
func (j judge) gateBefore(id string) *Gate {
	if j.records[id] == nil {
		return nil
	}
	root := j.rootOf(j.explain(id))
	if root == nil || !root.Record.AwaitsApproval() || j.isAboutToAskAnew(root) {
		return nil
	}
	asking := root.Record.Approval
	offer := v1alpha1.Offer{Release: asking.Release, Revisions: asking.AskedFor}
	return &Gate{Of: root.ID, Release: asking.Release, Command: status.ApproveCommand(j.AppGraph.Name, root.ID, offer)}
}

// isAboutToAskAnew reports a gate at which the commit will take an earlier release's place. At a gate after an app, it must wait its turn.
func (j judge) isAboutToAskAnew(a *model.App) bool {
	asking, attempt := a.Record.Approval, a.Record.Attempt
	if j.hasCommit(asking.AskedFor) || j.isIn(asking.Release) {
		return false
	}
	isPastItsSync := attempt != nil && attempt.Stage != record.AtGatesBefore
	return !isPastItsSync && (a.IsRing() || j.isConcerned(a.ID))
}
