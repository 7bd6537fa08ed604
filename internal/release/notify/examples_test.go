package notify

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
)

const fullCommit = "abc1234000000000000000000000000000000000"

// commitStatus is a request to set one, on GitHub or GitLab.
type commitStatus struct {
	State, Context, Name, Description string

	target, token string
}

// exampleWithReceiver returns the settings of an example, whose API is now a local one, and the requests that this gets.
func exampleWithReceiver(t *testing.T, name string) (*Settings, chan commitStatus) {
	t.Helper()
	statuses := make(chan commitStatus, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		status := commitStatus{target: request.Method + " " + request.RequestURI, token: request.Header.Get("Authorization") + request.Header.Get("Private-Token")}
		if err := json.NewDecoder(request.Body).Decode(&status); err != nil || request.Header.Get("Content-Type") != "application/json" {
			t.Errorf("the body is no JSON: %v", err)
		}
		statuses <- status
		w.WriteHeader(http.StatusCreated)
	}))
	t.Cleanup(server.Close)
	var example corev1.ConfigMap
	text, err := os.ReadFile("../../../examples/notifications/" + name + ".yaml")
	if err := errors.Join(err, yaml.UnmarshalStrict(text, &example)); err != nil {
		t.Fatal(err)
	}
	key := "service.webhook." + name
	example.Data[key] = regexp.MustCompile(`https://[\w.]+`).ReplaceAllString(example.Data[key], server.URL)
	settings := settingsOf(t, example.Data)
	settings.secret.Data[name+"-token"] = []byte("hunter3")
	return settings, statuses
}

func TestTheExamplesSetACommitsStatus(t *testing.T) {
	triggers := []string{status.OnStarted, status.OnComplete, status.OnSuperseded, status.OnFailed, status.OnRolledBack}
	for name, c := range map[string]struct {
		repositories  []string
		target, token string
		states        []string
		longest       int
	}{
		"github": {
			[]string{"https://github.com/example/shop.git", "git@github.com:example/shop", "ssh://git@github.com:22/Example/shop.git"},
			"POST /repos/example/shop/statuses/" + fullCommit, "Bearer hunter3", []string{"pending", "success", "success", "failure", "failure"}, 140,
		},
		"gitlab": {
			[]string{"https://gitlab.com/example/team/shop.git", "git@gitlab.com:example/team/shop.git"},
			"POST /api/v4/projects/example%2Fteam%2Fshop/statuses/" + fullCommit, "hunter3", []string{"running", "success", "success", "failed", "failed"}, 255,
		},
	} {
		settings, statuses := exampleWithReceiver(t, name)
		cause := `"}, {{ .graph }} \ ` + strings.Repeat("ï", 300)
		for i, trigger := range triggers {
			commit := record.GitCommit{Repository: c.repositories[i%len(c.repositories)], ID: fullCommit}
			to, _ := settings.Destinations(shop, trigger, limits)
			if len(to) != 1 {
				t.Fatalf("%s %s: the subscribers are %v", name, trigger, to)
			}
			if err := settings.Send(shop, status.Notice{Trigger: trigger, Commit: commit, Cause: cause}, to[0]); err != nil {
				t.Fatal(err)
			}
			got := <-statuses
			isRight := got.target == c.target && got.token == c.token && got.State == c.states[i] && got.Context+got.Name == "syncdag/argocd/shop"
			if !isRight || !strings.HasPrefix(cause, got.Description) || utf8.RuneCountInString(got.Description) != c.longest {
				t.Errorf("%s %s: got %+v", name, trigger, got)
			}
		}
		for _, commit := range []record.GitCommit{{}, {Repository: "https://git.example.com/example/shop", ID: fullCommit}} {
			err := settings.Send(shop, status.Notice{Trigger: status.OnStarted, Commit: commit}, services.Destination{Service: name})
			if !errors.Is(err, ErrEmpty) || len(statuses) != 0 {
				t.Fatalf("%s is told of %+v: %v", name, commit, err)
			}
		}
	}
}

func TestAServicesOwnTemplateChangesNoOthersMessage(t *testing.T) {
	settings := settingsOf(t, map[string]string{
		"service.mattermost.own": "apiURL: URL/chat", "service.mattermost.other": "apiURL: URL/chat",
		"template.own": "message: its own {{ .cause }}", "template.on-failed": "message: the trigger's {{ .cause }}",
	})
	for service, want := range map[string]string{"own": "its own for-own", "other": "the trigger's for-other"} {
		if err := settings.Send(shop, failure("for-"+service), services.Destination{Service: service}); err != nil || !strings.Contains(heard(), want) {
			t.Errorf("%s: %v", service, err)
		}
	}
}

func TestASubscriptionWithNoTriggerGetsNoneOfAWholeRelease(t *testing.T) {
	settings := settingsOf(t, map[string]string{"subscriptions": "[{recipients: ['pager:ops']}]"})
	appGraph := shop.DeepCopy()
	appGraph.Annotations = map[string]string{"notifications.argoproj.io/subscribe.slack": "ops"}
	for trigger, want := range map[string]int{status.OnFailed: 2, status.OnStarted: 0, status.OnComplete: 0, status.OnSuperseded: 0} {
		if to, _ := settings.Destinations(appGraph, trigger, limits); len(to) != want {
			t.Errorf("%s goes to %v", trigger, to)
		}
	}
}
