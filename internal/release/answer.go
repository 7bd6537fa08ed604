package release

import (
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/plan"
)

// answer replies to the request, naming the apps that it could not start.
func (r *round) answer(proposal *plan.Proposal) {
	if proposal == nil {
		return
	}
	answer, asked := &v1alpha1.Answer{ID: r.Request.ID}, r.Request.Apps
	if len(asked) == 0 {
		asked = slices.DeleteFunc(slices.Clone(r.Snapshot.Layout.Apps), func(id string) bool { return !r.Asks(id) })
	}
	var refused []string
	if len(asked) == 0 {
		refused = []string{"the AppGraph has no app that a run of all would release; name a manual one with --app"}
	}
	for _, id := range graph.SetOf(asked...).Sorted() {
		switch a := r.Nodes[id]; {
		case v1alpha1.IsRing(id):
		case a == nil || a.Record == nil:
			refused = append(refused, id+" is not in the graph")
		case a.Record.Asked != nil && a.Record.Asked.Run == r.Status.LastRun && len(proposal.Apps) > 0:
			answer.Run = r.Status.LastRun
		default:
			refused, answer.Left = append(refused, r.whyLeft(a, proposal)), append(answer.Left, id)
		}
	}
	const shown = 10
	if len(refused) > shown {
		refused = append(refused[:shown], fmt.Sprintf("and %d more", len(refused)-shown))
	}
	answer.Refused = strings.Join(refused, "\n")
	r.Status.Answer, r.Request = answer, nil
}

func (r *round) whyLeft(a *model.App, proposal *plan.Proposal) string {
	switch blocker := r.Choices[a].Blocker; {
	case proposal.Refusals[a] != "" && a.Record.State != v1alpha1.StateSuspended:
		return a.ID + " " + argoapi.OneLine(proposal.Refusals[a])
	case blocker != nil && a.Record.WaitsFor == "":
		return a.ID + " waits for " + blocker.ID
	}
	return a.Record.Sentence()
}
