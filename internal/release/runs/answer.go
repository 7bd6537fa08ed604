package runs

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

// Answer replies to the request, naming the apps that it could not start. It comes after their states are described.
func (f Followed) Answer(w *model.World, choices plan.Choices) {
	proposed := f.answering
	if proposed == nil {
		return
	}
	answer, asked := &v1alpha1.Answer{ID: w.Request.ID}, w.Request.Apps
	if len(asked) == 0 {
		asked = slices.DeleteFunc(slices.Clone(w.Snapshot.Layout.Apps), func(id string) bool { return !w.Asks(id) })
	}
	var refused []string
	if len(asked) == 0 {
		refused = []string{"the AppGraph has no app that a run of all would release; name a manual one with --app"}
	}
	for _, id := range graph.SetOf(asked...).Sorted() {
		switch a := w.Nodes[id]; {
		case v1alpha1.IsRing(id) || a != nil && a.Removal != nil:
		case a == nil || a.Record == nil:
			refused = append(refused, id+" is not in the graph")
		case slices.Contains(proposed.Apps, a):
			answer.Run = w.Status.LastRun
		default:
			refused, answer.Left = append(refused, whyLeft(a, choices[a].Blocker, proposed)), append(answer.Left, id)
		}
	}
	const shown = 10
	if len(refused) > shown {
		refused = append(refused[:shown], fmt.Sprintf("and %d more", len(refused)-shown))
	}
	answer.Refused = strings.Join(refused, "\n")
	w.Status.Answer, w.Request = answer, nil
}

func whyLeft(a *model.App, blocker *model.App, proposed *proposal) string {
	switch {
	// A suspension is no reason against a rollback.
	case proposed.Refusals[a] != "" && (a.Record.State != v1alpha1.StateSuspended || a.World.Request.Revisions != nil):
		return a.ID + " " + argoapi.OneLine(proposed.Refusals[a])
	case blocker != nil && a.Record.WaitsFor == "":
		return a.ID + " waits for " + blocker.ID
	}
	return a.Record.Sentence()
}
