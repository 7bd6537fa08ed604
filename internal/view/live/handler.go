package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strconv"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// longestPoll is how long a request for the view waits for a change. The script gives up a little later.
const longestPoll = 20 * time.Second

// Handler serves the script's requests, under any prefix. Who may send them is for the host to check.
type Handler struct {
	Feed *Feed
	// Actor is nil where nothing may be changed.
	Actor Actor
	// Sees reports whether the viewer may act on an app or a ring, and know more of it than its name and state. With nil that is all.
	Sees func(id string) bool
	// User is in whose name the page acts.
	User string
}

// refusal is an error with its own HTTP status.
type refusal struct {
	status int
	error
}

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Errorf(format, args...)}
}

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	switch route := r.Method + " " + path.Base(r.URL.Path); route {
	case "GET view":
		view, err := h.awaitView(r.Context(), query.Get("after"))
		respond(w, view, err)
	case "GET app":
		detail, err := h.detail(r.Context(), query.Get("id"))
		respond(w, detail, err)
	case "GET review":
		release, _ := strconv.ParseInt(query.Get("release"), 10, 64) // no offer has the number 0
		review, err := h.review(r.Context(), query.Get("id"), release)
		respond(w, review, err)
	case "POST approve", "POST reject", "POST retry":
		reply, err := h.act(r.Context(), path.Base(r.URL.Path), http.MaxBytesReader(w, r.Body, largestAction))
		respond(w, reply, err)
	default:
		Refuse(w, http.StatusNotFound, "the view has no "+route)
	}
}

// awaitView returns nil where nothing has changed since a version for a while.
func (h Handler) awaitView(ctx context.Context, after string) (*View, error) {
	now, err := h.Feed.current(ctx)
	if err == nil && now.version == after {
		select {
		case <-now.outdated:
			now, err = h.Feed.current(ctx)
		case <-time.After(longestPoll):
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if err != nil {
		return nil, err
	}
	view := overview(h.visible(now.State), now.picture)
	if h.Sees != nil && view.Fleet != nil {
		view.Fleet.hideVersions()
	}
	view.Version, view.User = now.version, h.User
	return &view, nil
}

// find returns the viewer's part of the state, and an app's record in that.
func (h Handler) find(ctx context.Context, id string) (State, v1alpha1.AppStatus, error) {
	now, err := h.Feed.current(ctx)
	if err != nil {
		return State{}, v1alpha1.AppStatus{}, err
	}
	state := h.visible(now.State)
	record := state.AppGraph.Status.Record(id)
	if record == nil {
		return State{}, v1alpha1.AppStatus{}, refuse(http.StatusNotFound, "AppGraph %s does not release %s", state.AppGraph.Name, id)
	}
	return state, *record, nil
}

func respond[T any](w http.ResponseWriter, body *T, err error) {
	switch refused := (refusal{status: http.StatusServiceUnavailable}); {
	case err != nil:
		errors.As(err, &refused)
		writeJSON(w, refused.status, errorReply(err))
	case body == nil:
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusNoContent)
	default:
		writeJSON(w, http.StatusOK, body)
	}
}

// Refuse answers a request with a message that the page shows.
func Refuse(w http.ResponseWriter, status int, message string) { writeJSON(w, status, Reply{message}) }

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the page has gone
}
