package backend

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/view/extension"
	"github.com/syncdag/syncdag/internal/view/live"
)

var shop = client.ObjectKey{Namespace: "argocd", Name: "shop"}

// scene has an AppGraph whose app web is at its gate, and whose app db has failed.
type scene struct {
	*testing.T
	*Server
	stored client.WithWatch
	// reads counts those that would go to the API server, but for the Secret's.
	reads, secretReads atomic.Int32
}

func newScene(t *testing.T, secrets map[string][]byte) *scene {
	appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: shop.Namespace, Name: shop.Name}}
	appGraph.Status.Apps = []v1alpha1.AppStatus{
		{Name: "argocd/db", State: v1alpha1.StateFailed, Message: "failed with a private message", Revisions: []string{"private"}},
		{Name: "argocd/web", State: v1alpha1.StateRunning, Gate: "approve", Approval: &v1alpha1.Asking{AskedFor: []string{"c1"}, Release: 7, Question: "q"}},
		{Name: "team/claimed", State: v1alpha1.StateReleased},
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: extension.Name}, Data: secrets}
	s := &scene{T: t, stored: fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(appGraph, secret).Build()}
	direct := interceptor.NewClient(s.stored, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
			if key.Name == extension.Name {
				s.secretReads.Add(1)
			} else {
				s.reads.Add(1)
			}
			return c.Get(ctx, key, object, options...)
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			s.reads.Add(1)
			return c.List(ctx, list, options...)
		},
	})
	s.Server = New(Cluster{
		Cached: s.stored, Direct: direct, User: "controller", Namespaces: []string{"argocd"},
		MayRelease: func(appGraph *v1alpha1.AppGraph, app string) bool {
			return strings.HasPrefix(app, appGraph.Namespace+"/")
		},
	})
	return s
}

func bothSecrets() map[string][]byte {
	return map[string][]byte{"view": []byte("to-view\n"), "act": []byte("to-act")}
}

// call takes the route as in "GET /view".
func (s *scene) call(secret, user, app, route, body string) (status int, answer string) {
	method, path, _ := strings.Cut(route, " ")
	request, response := httptest.NewRequest(method, path, strings.NewReader(body)), httptest.NewRecorder()
	request.Header = http.Header{extension.SecretHeader: {secret}, userHeader: {user}, appHeader: {app}, "Argocd-User-Groups": {"admins"}}
	s.ServeHTTP(response, request)
	return response.Code, response.Body.String()
}

// approval is what the page sends for the offer of web.
func (s *scene) approval() string {
	var detail live.Detail
	_, answer := s.call("to-view", "one", "argocd:web", "GET /app?id=argocd/web", "")
	if err := json.Unmarshal([]byte(answer), &detail); err != nil || len(detail.Offers) != 1 {
		s.Fatal(answer, err)
	}
	action, _ := json.Marshal(live.Action{App: "argocd/web", Target: detail.Offers[0].Target})
	return string(action)
}

func (s *scene) approvals() []v1alpha1.Approval {
	list := &v1alpha1.ApprovalList{}
	if err := s.stored.List(s.Context(), list); err != nil {
		s.Fatal(err)
	}
	return list.Items
}

func TestWhoIsRefusedAVerdict(t *testing.T) {
	s := newScene(t, bothSecrets())
	for name, c := range map[string]struct {
		secret, user, app string
		status            int
		says              string
	}{
		"no secret":               {"", "one", "argocd:web", 403, "has no secret"},
		"a wrong secret":          {"to-ac", "one", "argocd:web", 403, "restart argocd-server"},
		"a key that is missing":   {extension.Act.SecretReference(), "one", "argocd:web", 403, "restart argocd-server"},
		"a viewer":                {"to-view", "one", "argocd:web", 403, "may only view"},
		"no name":                 {"to-act", "", "argocd:web", 403, "may only view"},
		"no app":                  {"to-act", "one", "web", 403, "names no app"},
		"another app":             {"to-act", "one", "argocd:db", 403, "another app"},
		"an app of no AppGraph":   {"to-act", "one", "argocd:other", 404, "No AppGraph"},
		"an app beyond its reach": {"to-act", "one", "team:claimed", 404, "No AppGraph"},
	} {
		if status, answer := s.call(c.secret, c.user, c.app, "POST /approve", s.approval()); status != c.status || !strings.Contains(answer, c.says) {
			t.Errorf("%s: %d %s", name, status, answer)
		}
	}
	if made := s.approvals(); len(made) != 0 {
		t.Errorf("these were made: %+v", made)
	}
}

func TestAVerdictHasTheControllersSignatureAndNoGroup(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, bothSecrets())
		status, answer := s.call("to-act", "one", "argocd:web", "POST /approve", s.approval())
		made := s.approvals()
		if status != http.StatusOK || len(made) != 1 {
			t.Fatal(status, answer)
		}
		if spec := made[0].Spec; spec.By != "controller" || spec.ArgoCDUser != "one" || spec.Groups != nil || spec.Release != 7 {
			t.Errorf("%+v", spec)
		}
	})
}

func TestOtherAppsShowOnlyByNameAndState(t *testing.T) {
	s := newScene(t, bothSecrets())
	for _, route := range []string{"GET /view", "GET /app?id=argocd/db", "GET /review?id=argocd/db&release=7", "GET /review?id=argocd/web&release=7"} {
		if _, answer := s.call("to-act", "one", "argocd:web", route, ""); strings.Contains(answer, "private") {
			t.Errorf("%s: %s", route, answer)
		}
	}
	if _, answer := s.call("to-view", "one", "argocd:db", "GET /app?id=argocd/db", ""); !strings.Contains(answer, "private") {
		t.Errorf("of its own app: %s", answer)
	}
}

func TestTheControllerMakesTheSecretsThatAreMissing(t *testing.T) {
	s := newScene(t, map[string][]byte{"view": []byte("to-view")})
	if status, answer := s.call("", "one", "argocd:web", "GET /access", ""); status != http.StatusForbidden {
		t.Error(status, answer)
	}
	stored := &corev1.Secret{}
	if err := s.stored.Get(t.Context(), client.ObjectKey{Namespace: "argocd", Name: extension.Name}, stored); err != nil {
		t.Fatal(err)
	}
	made := string(stored.Data["act"])
	if status, _ := s.call(made, "one", "argocd:web", "GET /access", ""); status != http.StatusNoContent || len(made) < 20 || string(stored.Data["view"]) != "to-view" {
		t.Errorf("status %d with %q", status, stored.Data)
	}
}

func TestTwoEqualSecretsLetNobodyAct(t *testing.T) {
	s := newScene(t, map[string][]byte{"view": []byte("to-view"), "act": []byte("to-view")})
	if status, answer := s.call("to-view", "one", "argocd:web", "POST /approve", s.approval()); status != http.StatusForbidden {
		t.Error(status, answer)
	}
}

func TestIdleViewsReadNothingAndAChangeWakesThemAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newScene(t, bothSecrets())
		var first live.View
		if _, answer := s.call("to-view", "one", "argocd:web", "GET /view", ""); json.Unmarshal([]byte(answer), &first) != nil {
			t.Fatal(answer)
		}
		before, began := s.reads.Load(), time.Now()
		var views sync.WaitGroup
		for range 10 {
			views.Go(func() {
				for status := http.StatusNoContent; status == http.StatusNoContent; {
					status, _ = s.call("to-view", "one", "argocd:web", "GET /view?after="+first.Version, "")
				}
			})
		}
		const idle = 10*time.Minute + time.Second
		time.Sleep(idle)
		s.AppGraphChanged(shop)
		views.Wait()
		if reads := s.reads.Load() - before; reads != 0 || time.Since(began) != idle || s.secretReads.Load() > int32(idle/secretsLast) {
			t.Errorf("%d reads, and %d of the Secret, in %s", reads, s.secretReads.Load(), time.Since(began))
		}
	})
}

func TestADiffHasImagesFirstAndNoSecretsData(t *testing.T) {
	manifests := func(version int) string {
		return fmt.Sprintf(`[{"apiVersion":"v1","kind":"Secret","metadata":{"name":"a"},"data":{"key":"hunter%[1]d"}},
			{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"},"spec":{"containers":[{"name":"main","image":"web:%[1]d"}]}}]`, version)
	}
	s := newScene(t, bothSecrets())
	_, answer := s.call("to-view", "one", "argocd:web", "POST /diff", `{"deployed":`+manifests(1)+`,"target":`+manifests(2)+`}`)
	if image, secret := strings.Index(answer, "web:2"), strings.Index(answer, "Secret a"); image < 0 || secret < image || strings.Contains(answer, "hunter") {
		t.Error(answer)
	}
	for body, want := range map[string]int{`{"deployed":1}`: 400, strings.Repeat(" ", largestDiff+1): 413} {
		if status, answer := s.call("to-view", "one", "argocd:web", "POST /diff", body); status != want {
			t.Error(status, answer)
		}
	}
}

func TestARingsGateIsForTheUsersThatItNames(t *testing.T) {
	const (
		forOne    = "{template: approve, approvers: {users: [one]}}"
		forAnyone = "{template: approve}"
	)
	for name, c := range map[string]struct {
		gates, user, app string
		mayAnswer        bool
	}{
		"a named user, from an app of the ring": {forOne, "one", "web", true},
		"beside a soak and a gate for a group":  {"{template: soak}, {template: approve, approvers: {groups: [sre]}}, " + forOne, "one", "web", true},
		"from an app outside it":                {forOne, "one", "db", false},
		"another user":                          {forOne, "two", "web", false},
		"a member of a group":                   {"{template: approve, approvers: {groups: [admins]}}", "one", "web", false},
		"a gate that names nobody":              {forAnyone, "one", "web", false},
		"beside one that names nobody":          {forOne + ", " + forAnyone, "one", "web", false},
		"beside one that only counts":           {forOne + ", {template: approve, approvers: {count: 2}}", "one", "web", false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, page := newScene(t, bothSecrets()), "argocd:"+c.app
				s.putWebInRing(c.gates)
				var detail live.Detail
				if _, answer := s.call("to-act", c.user, page, "GET /app?id=ring:prod", ""); json.Unmarshal([]byte(answer), &detail) != nil {
					t.Fatal(answer)
				}
				action := live.Action{App: "ring:prod"}
				for _, offer := range detail.Offers {
					action.Target = offer.Target
				}
				body, _ := json.Marshal(action)
				reviewed, _ := s.call("to-act", c.user, page, "GET /review?id=ring:prod&release=7", "")
				approved, answer := s.call("to-act", c.user, page, "POST /approve", string(body))
				want := map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[c.mayAnswer]
				if reviewed != want || approved != want || (len(s.approvals()) == 1) != c.mayAnswer {
					t.Errorf("the review has status %d and the verdict %d, want %d: %s", reviewed, approved, want, answer)
				}
				if strings.Contains(fmt.Sprint(detail.Remedy), "To answer it here") == c.mayAnswer {
					t.Errorf("the remedy is %v", detail.Remedy)
				}
			})
		})
	}
}

// putWebInRing has release 7 at the gate of the ring prod.
func (s *scene) putWebInRing(gates string) {
	appGraph := &v1alpha1.AppGraph{}
	if err := s.stored.Get(s.Context(), shop, appGraph); err != nil {
		s.Fatal(err)
	}
	appGraph.Spec = ordertest.Rules(s.T, "rings: [{name: prod, apps: {names: [web]}, before: ["+gates+"]}]").Spec
	web := appGraph.Status.Record("argocd/web")
	ring := *web
	ring.Name = "ring:prod"
	*web = v1alpha1.AppStatus{Name: web.Name, State: v1alpha1.StateWaiting, Ring: "prod", Cluster: "p1", AddOn: "web"}
	appGraph.Status.Apps = slices.Insert(appGraph.Status.Apps, 2, ring)
	if err := s.stored.Update(s.Context(), appGraph); err != nil {
		s.Fatal(err)
	}
}
