package observe

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/departures"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/rollback"
	"github.com/syncdag/syncdag/internal/release/runs"
)

// Unanswered returns the request in the AppGraph's annotation, unless it has had its answer.
func Unanswered(w *model.World) *v1alpha1.Request {
	request := w.Snapshot.AppGraph.StoredRequest()
	if request == nil || w.Status.Answer.IsTo(request.ID) {
		return nil
	}
	return request
}

func whyInvalid(w *model.World, request *v1alpha1.Request) string {
	switch {
	// One that came with the object, from a backup or a copy, is not meant for now.
	case w.Status.Conditions == nil:
		return "the AppGraph had not been reconciled yet; ask again"
	case request.IgnoreDependencies && (request.Reason == "" || len(request.Apps) == 0):
		return "ignoring dependencies needs apps and a reason"
	case request.IgnoreWindow && !request.IgnoreDependencies:
		return "only a hotfix, which ignores dependencies, can pass a sync window"
	case request.Revisions != nil && len(request.Apps) != 1:
		return "a rollback is for exactly one app"
	}
	return ""
}

// takeRequest answers one that starts no run, and otherwise makes it the round's.
func takeRequest(w *model.World) {
	request := Unanswered(w)
	if request == nil {
		return
	}
	if refusal := whyInvalid(w, request); refusal != "" {
		w.Status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: refusal}
		return
	}
	w.Request, w.RequestSeen = request, w.Now
	if !w.HasNewRequest() {
		w.RequestSeen = w.Snapshot.Memory.RequestSeen
	}
	answer := &v1alpha1.Answer{ID: request.ID}
	if request.Stop || request.Dismiss != nil {
		w.Status.Answer = answerAtOnce(w)
		w.Request = nil
		return
	}
	for _, a := range w.Leaving {
		if slices.Contains(request.Apps, a.ID) {
			a.Record.RetryDeletion()
		}
	}
	for _, ring := range w.Rings {
		isAsked := w.Asks(ring.ID) || slices.ContainsFunc(request.Apps, func(id string) bool { return w.Nodes[id] != nil && w.Nodes[id].Ring == ring })
		if isAsked && !request.IgnoreDependencies && request.Revisions == nil && !request.Resume && request.Rollback == nil {
			ring.Record.RetryRing()
		}
	}
	switch namesApp := func(name string) bool {
		return !v1alpha1.IsRing(name) && (w.Nodes[name] == nil || w.Nodes[name].Removal == nil)
	}; {
	case request.Resume:
		resume(w)
	case request.Rollback != nil:
		answer = rollback.Answer(w)
	case request.Apps == nil || slices.ContainsFunc(request.Apps, namesApp):
		return
	}
	w.Request, w.Status.Answer = nil, answer
}

// answerAtOnce carries out a request that needs nothing of Argo CD.
func answerAtOnce(w *model.World) *v1alpha1.Answer {
	request, answer := w.Request, &v1alpha1.Answer{ID: w.Request.ID}
	if request.Stop {
		answer.Stopped = runs.StopAll(w)
		return answer
	}
	if unknown := departures.Dismiss(w, request.Dismiss); unknown != nil {
		answer.Refused = "nothing waits for " + ordering.Some(unknown)
	}
	if answer.Refused == "" {
		w.Dismissal = ordering.Some(request.Dismiss) + " was " + record.Signature("skipped", w.Asker(), request.Reason)
	}
	return answer
}

func resume(w *model.World) {
	departures.Resume(w)
	for _, a := range w.Apps {
		if w.Asks(a.ID) && a.Record.RolledBack {
			rollback.Resume(a)
			// The fix may be a commit that Argo CD has yet to notice. Without it, the app would get the bad one again.
			a.Notes.Answered = model.Refresh{}
		}
	}
}
