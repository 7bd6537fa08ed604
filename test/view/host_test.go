package view

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/live"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/test/browser"
)

// host serves a sample, and notes what the page asks of it.
type host struct {
	*browser.Page
	t      *testing.T
	server *httptest.Server
	feed   *live.Feed

	mutex   sync.Mutex
	sample  *Sample
	absence string
	subject string
	actions []string
}

func open(t *testing.T, sample *Sample) *host {
	t.Helper()
	browser.Require(t)
	page, err := live.DashboardPage()
	if err != nil {
		t.Fatal(err)
	}
	h := &host{t: t, sample: sample, subject: "Add a wish list"}
	h.feed = live.NewFeed(h)
	routes := http.NewServeMux()
	routes.Handle("/", live.Handler{Feed: h.feed, Actor: h, User: "admin"})
	routes.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, page) })
	h.server = httptest.NewServer(routes)
	t.Cleanup(h.server.Close)
	h.Page = browser.Open(t, h.server.URL)
	return h
}

func (h *host) change(change func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change()
	h.feed.Changed()
}

func (h *host) Read(context.Context) (live.State, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	state := h.sample.State()
	state.Absence = h.absence
	return state, nil
}

func (h *host) Review(_ context.Context, question review.Question) *review.Review {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	found := review.New(review.Facts{Question: question})
	found.Commits = []review.Commit{{Revision: question.Offer.Revisions[0], Subject: h.subject}}
	return found
}

func (h *host) Diagnose(context.Context, []v1alpha1.AppStatus) {}

func (h *host) Answer(_ context.Context, _ *v1alpha1.AppGraph, spec v1alpha1.ApprovalSpec) (string, error) {
	return h.note(fmt.Sprintf("%s, release %d, reject %t: %s", spec.App, spec.Release, spec.Reject, spec.Reason))
}

func (h *host) Retry(_ context.Context, _ *v1alpha1.AppGraph, id string) (string, error) {
	return h.note("retry " + id)
}

func (h *host) note(action string) (string, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.actions = append(h.actions, action)
	return fmt.Sprint("action ", len(h.actions), " was taken"), nil
}

func (h *host) wantActions(want ...string) {
	h.t.Helper()
	h.Wait(fmt.Sprint("action ", len(want), " was taken"))
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if !slices.Equal(h.actions, want) {
		h.t.Errorf("the page asked for %q, and not for %q", h.actions, want)
	}
}

func (h *host) wantFocusOn(want string) {
	h.t.Helper()
	if got := h.Focused(); got != want {
		h.t.Fatalf("the focus is on %q, and not on %q", got, want)
	}
}
