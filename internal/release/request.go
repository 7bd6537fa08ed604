package release

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
)

// unanswered returns the request in the AppGraph's annotation, unless it has had its answer.
func (r *round) unanswered() *v1alpha1.Request {
	request := &v1alpha1.Request{}
	if json.Unmarshal([]byte(r.AppGraph.Annotations[v1alpha1.AnnotationRequest]), request) != nil || request.ID == "" {
		return nil
	}
	if answer := r.Status.Answer; answer != nil && answer.ID == request.ID {
		return nil
	}
	return request
}

func (r *round) whyInvalid(request *v1alpha1.Request) string {
	switch {
	// One that came with the object, from a backup or a copy, is not meant for now.
	case r.Status.Conditions == nil:
		return "the AppGraph had not been reconciled yet; ask again"
	case request.IgnoreDependencies && (request.Reason == "" || len(request.Apps) == 0):
		return "ignoring dependencies needs apps and a reason"
	case request.Revisions != nil && len(request.Apps) != 1:
		return "a rollback is for exactly one app"
	case request.Approve != nil && len(request.Apps) != 1:
		return "an approval is for exactly one app"
	}
	return ""
}

// takeRequest makes an unanswered request this round's, unless the round has a plan that was begun before it.
func (r *round) takeRequest(planned *refresh) {
	request := r.unanswered()
	switch {
	case request == nil:
	case r.whyInvalid(request) != "":
		r.status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: r.whyInvalid(request)}
	case request.Approve != nil:
		// The app's record replaces this answer, if it has the offer.
		r.approving, r.status.Answer = request, &v1alpha1.Answer{ID: request.ID, Refused: request.Apps[0] + " has nothing to approve"}
	case planned != nil && planned.request != request.ID:
	case len(request.Apps) == 0:
		r.request, r.asked = request, graph.SetOf(r.Layout.Apps...)
	default:
		r.request, r.asked = request, graph.SetOf(request.Apps...)
	}
}

// answer replies to the request, naming the apps that it could not start. One that could start some waits for their plan.
func (r *round) answer(submit *Submit) {
	if r.request == nil || r.fresh == nil && !r.request.Resume && len(r.starting()) > 0 {
		return
	}
	answer := &v1alpha1.Answer{ID: r.request.ID}
	var refused []string
	for _, id := range r.asked.Sorted() {
		switch record := r.records[id]; {
		case record == nil:
			refused = append(refused, id+" is not in the graph")
		case r.request.Resume, submit != nil && record.Run == submit.Run:
		default:
			refused, answer.Left = append(refused, record.Sentence()), append(answer.Left, id)
		}
	}
	if submit != nil {
		answer.Run = submit.Run
	}
	const shown = 10
	if len(refused) > shown {
		refused = append(refused[:shown], fmt.Sprintf("and %d more", len(refused)-shown))
	}
	answer.Refused, r.status.Answer = strings.Join(refused, "\n"), answer
}
