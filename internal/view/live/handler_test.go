package live

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/review"
)

// secret is in all that the shop says of db, other than its name and state.
const secret = "hunter2"

// shop is a Reader and an Actor. In it db has failed, and web is at its gate.
type shop struct {
	State
	reads, actions int
}

func newShop() *shop {
	appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: "shop"}}
	appGraph.Spec.Skip = []v1alpha1.Skip{{App: "team/db", Reason: secret}}
	for _, kind := range []string{v1alpha1.ConditionReady, v1alpha1.ConditionStalled, v1alpha1.ConditionOrdered} {
		appGraph.Status.Conditions = append(appGraph.Status.Conditions, metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Message: secret})
	}
	offers := []v1alpha1.Offer{{Release: 7, Revisions: []string{"c7"}}, {Release: 8, Revisions: []string{"c8"}}}
	appGraph.Status.Apps = []v1alpha1.AppStatus{
		{Name: "team/api", State: v1alpha1.StateWaiting, Message: "waits for team/db", WaitsFor: "team/db"},
		{Name: "team/db", State: v1alpha1.StateFailed, Message: secret, Revisions: []string{secret}, Failure: &v1alpha1.Failure{Release: 8, Revision: secret}},
		{Name: "team/web", State: v1alpha1.StateRunning, Approval: &v1alpha1.Asking{AskedFor: []string{"c8"}, Release: 8, Question: "first", Offers: offers}},
	}
	release := v1alpha1.Release{Spec: v1alpha1.ReleaseSpec{Number: 8, Commits: []v1alpha1.Commit{{Revision: secret}}}}
	release.Status = v1alpha1.ReleaseStatus{Outcome: v1alpha1.OutcomeRunning, Runs: []v1alpha1.Run{{
		Release: 8, Origin: v1alpha1.Origin{Cause: secret}, Apps: []v1alpha1.AppRun{{Name: "team/api"}, {Name: "team/db", Message: secret}},
	}}}
	return &shop{State: State{AppGraph: appGraph, Releases: []v1alpha1.Release{release}}}
}

func (s *shop) Read(context.Context) (State, error) {
	s.reads++
	return State{AppGraph: s.AppGraph.DeepCopy(), Releases: s.Releases}, nil
}

func (s *shop) Review(_ context.Context, question review.Question) *review.Review {
	return review.New(review.Facts{Question: question})
}

func (s *shop) Diagnose(_ context.Context, records []v1alpha1.AppStatus) {
	if records[0].Name == "team/db" {
		records[0].Message += "; its log says " + secret
	}
}

func (s *shop) Answer(context.Context, *v1alpha1.AppGraph, v1alpha1.ApprovalSpec) (string, error) {
	s.actions++
	return "done", nil
}

func (s *shop) Retry(context.Context, *v1alpha1.AppGraph, string) (string, error) {
	s.actions++
	return "done", nil
}

func (s *shop) record(name string) *v1alpha1.AppStatus {
	return s.AppGraph.Status.Record("team/" + name)
}

func call(h Handler, method, route, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	h.ServeHTTP(response, httptest.NewRequest(method, "/prefix/"+route, strings.NewReader(body)))
	return response
}

func get[T any](t *testing.T, h Handler, route string) (body T) {
	t.Helper()
	response := call(h, http.MethodGet, route, "")
	if err := json.Unmarshal(response.Body.Bytes(), &body); err != nil || response.Code != http.StatusOK {
		t.Fatalf("%s: %d %s %v", route, response.Code, response.Body, err)
	}
	return body
}

func TestAnActionCountsOnlyForWhatThePageShowed(t *testing.T) {
	for name, c := range map[string]struct {
		verb      string
		meanwhile func(*shop, *Handler, *Action)
		want      int
	}{
		"an earlier offer":         {"approve", func(*shop, *Handler, *Action) {}, http.StatusOK},
		"a failure":                {"retry", func(*shop, *Handler, *Action) {}, http.StatusOK},
		"no longer on offer":       {"approve", func(s *shop, _ *Handler, _ *Action) { s.record("web").Approval.Offers = nil }, http.StatusConflict},
		"asked about anew":         {"reject", func(s *shop, _ *Handler, _ *Action) { s.record("web").Approval.Question = "second" }, http.StatusConflict},
		"past its gate":            {"approve", func(s *shop, _ *Handler, _ *Action) { s.record("web").Approval = nil }, http.StatusConflict},
		"the number is used again": {"approve", func(s *shop, _ *Handler, _ *Action) { s.record("web").Approval.Offers[0].Revisions[0] = "c9" }, http.StatusConflict},
		"no release is named":      {"approve", func(_ *shop, _ *Handler, a *Action) { a.Release = 0 }, http.StatusConflict},
		"a later failure":          {"retry", func(s *shop, _ *Handler, _ *Action) { s.record("db").Failure.Release = 9 }, http.StatusConflict},
		"mended":                   {"retry", func(s *shop, _ *Handler, _ *Action) { s.record("db").State = v1alpha1.StateReleased }, http.StatusConflict},
		"a viewer":                 {"approve", func(_ *shop, h *Handler, _ *Action) { h.Actor = nil }, http.StatusForbidden},
		"another app":              {"retry", func(_ *shop, h *Handler, _ *Action) { h.Sees = only("team/web") }, http.StatusForbidden},
		"a long reason":            {"approve", func(_ *shop, _ *Handler, a *Action) { a.Reason = strings.Repeat("x", longestReason+1) }, http.StatusBadRequest},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop()
			h := Handler{Feed: NewFeed(s), Actor: s}
			action := Action{App: "team/web", Target: get[Detail](t, h, "app?id=team/web").Offers[0].Target}
			if c.verb == "retry" {
				action = Action{App: "team/db", Target: *get[Detail](t, h, "app?id=team/db").Retry}
			}
			// The feed is not told, as it may not have been yet.
			c.meanwhile(s, &h, &action)
			body, _ := json.Marshal(action)
			response := call(h, http.MethodPost, c.verb, string(body))
			if response.Code != c.want || (s.actions == 1) != (c.want == http.StatusOK) {
				t.Errorf("got %d %s after %d actions, want %d", response.Code, response.Body, s.actions, c.want)
			}
		})
	}
}

func only(id string) func(string) bool { return func(other string) bool { return other == id } }

func TestOfOtherAppsAViewerGetsOnlyNamesAndStates(t *testing.T) {
	feed := NewFeed(newShop())
	restricted := Handler{Feed: feed, Sees: only("team/api")}
	for _, route := range []string{"view", "app?id=team/api", "app?id=team/db"} {
		if whole := call(Handler{Feed: feed}, http.MethodGet, route, "").Body.String(); !strings.Contains(whole, secret) {
			t.Errorf("%s hides something from one who may see all: %s", route, whole)
		}
		if part := call(restricted, http.MethodGet, route, "").Body.String(); strings.Contains(part, secret) || !strings.Contains(part, `"label":"db","state":"Failed"`) {
			t.Errorf("%s: %s", route, part)
		}
	}
	if web := get[Detail](t, restricted, "app?id=team/web"); web.State != "NeedsApproval" || web.Offers != nil {
		t.Errorf("got %+v", web)
	}
	if response := call(restricted, http.MethodGet, "review?id=team/web&release=8", ""); response.Code != http.StatusForbidden {
		t.Errorf("another app's review: %d %s", response.Code, response.Body)
	}
}

func TestOnlyAViewerOfAllAppsIsToldHowManyClustersRunARevision(t *testing.T) {
	s := newShop()
	s.AppGraph.Spec.Rings = []v1alpha1.Ring{{Name: "prod"}}
	for _, name := range []string{"team/api", "team/db"} {
		record := s.AppGraph.Status.Record(name)
		record.Ring, record.Cluster, record.AddOn, record.Revisions = "prod", name, "net", []string{"c7"}
	}
	feed := NewFeed(s)
	if versions := get[View](t, Handler{Feed: feed}, "view").Fleet.Rings[0].Versions; len(versions) != 1 || !strings.HasPrefix(versions[0], "2/2 c7") {
		t.Errorf("one who sees all gets %q", versions)
	}
	if versions := get[View](t, Handler{Feed: feed, Sees: only("team/api")}, "view").Fleet.Rings[0].Versions; versions != nil {
		t.Errorf("one who sees one app gets %q", versions)
	}
}

func TestOpenViewsShareOneReadForEachChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const viewers = 10
		s := newShop()
		h := Handler{Feed: NewFeed(s)}
		route, codes := "view?after="+get[View](t, h, "view").Version, make(chan int)
		askAll := func(meanwhile func(), wantCode, wantReads int) {
			for range viewers {
				go func() { codes <- call(h, http.MethodGet, route, "").Code }()
			}
			time.Sleep(time.Second)
			meanwhile()
			for range viewers {
				if code := <-codes; code != wantCode {
					t.Errorf("got %d, want %d", code, wantCode)
				}
			}
			if s.reads != wantReads {
				t.Errorf("got %d reads, want %d", s.reads, wantReads)
			}
		}
		askAll(func() {}, http.StatusNoContent, 1)
		askAll(h.Feed.Changed, http.StatusOK, 2)
	})
}

func TestACommandCanBePastedInAnyNamespace(t *testing.T) {
	remedy := get[Detail](t, Handler{Feed: NewFeed(newShop())}, "app?id=team/web").Remedy
	if want := (Span{"syncdag approve web --release 8 -n team", true}); len(remedy) != 3 || remedy[1] != want {
		t.Errorf("got %+v", remedy)
	}
}

func TestAnAppThatIsReleasedButUnhealthyDoesNotLookWell(t *testing.T) {
	record := v1alpha1.AppStatus{State: v1alpha1.StateReleased, Message: "is Degraded", Release: 7}
	for _, shown := range []v1alpha1.AppStatus{record, nameAndState(record)} {
		if got := caption(shown); got != "Not ready, has release 7" {
			t.Errorf("got %q", got)
		}
	}
}
