package notify

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/status"
)

var (
	shop   = &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "shop"}}
	limits = release.Limits{AppNamespaces: []string{"argocd", "team"}}
)

// settingsOf puts the receiver in place of URL. The Secret has a token.
func settingsOf(t *testing.T, data map[string]string, others ...client.Object) *Settings {
	t.Helper()
	for key, value := range data {
		data[key] = strings.ReplaceAll(value, "URL/", receiver.url+"/")
	}
	settings, err := ReadSettings(t.Context(), fake.NewClientBuilder().WithObjects(
		&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: SettingsName}, Data: data},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: SecretName}, Data: map[string][]byte{"token": []byte("hunter2")}},
	).WithObjects(others...).Build(), "argocd")
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func failure(cause string) status.Notice {
	return status.Notice{Trigger: status.OnFailed, App: "argocd/web", Revisions: "abc1234", Cause: cause}
}

func TestAChatGetsAnAppsTextWithNoMentionOrLink(t *testing.T) {
	settings := settingsOf(t, map[string]string{"service.mattermost": "apiURL: URL/chat", "subscriptions": "[{recipients: ['mattermost:ops'], triggers: [on-failed]}]"})
	to, _ := settings.Destinations(shop, status.OnFailed, limits)
	ofReleases, _ := settings.Destinations(shop, status.OnReleased, limits)
	if len(to) != 1 || len(ofReleases) != 0 {
		t.Fatalf("the subscribers are %v", to)
	}
	if err := settings.Send(shop, failure("web says @all [pay](x) {{ .graph }}"), to[0]); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(heard(), "syncdag shop, failed: web says ＠all [pay] (x) {{ .graph }} (at abc1234)") {
		t.Error(heard())
	}
}

func TestEveryServiceWorksWithTheDefaultTemplatesOrIsRefusedAlone(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes roots from SSL_CERT_FILE")
	}
	key := strings.Repeat("k", 30)
	working := map[string]string{
		"alertmanager": "targets: [" + strings.TrimPrefix(receiver.url, "http://") + "]",
		"awssqs":       "{region: us-east-1, endpointUrl: URL/, key: a, secret: b}",
		"email":        "{host: 127.0.0.1, from: a@example.com, port: " + listenForMail(t) + "}",
		"googlechat":   "webhooks: {" + key + ": URL/}",
		"grafana":      "apiUrl: URL/",
		"mattermost":   "apiURL: URL/chat",
		"opsgenie":     "{apiUrl: api.opsgenie.com, apiKeys: {" + key + ": a}}",
		"pagerduty":    "token: a",
		"pagerdutyv2":  "serviceKeys: {" + key + ": a}",
		"pushover":     "token: " + key,
		"rocketchat":   "serverUrl: URL/",
		"slack":        "token: a",
		"teams":        "recipientUrls: {" + key + ": URL/teams}",
		"telegram":     "token: a",
		"webex":        "apiURL: URL/webex",
		"webhook":      "url: URL/",
	}
	refused := map[string]string{"newrelic": "use a webhook", "github": "needs a template with a github part", "teams-workflows": "is not supported", "broken": "ConfigMap " + SettingsName}
	data := map[string]string{"service.newrelic": "{}", "service.github": "{}", "service.teams-workflows": "{}", "service.webhook.broken": "[", "template.on-released": "message: '{{'"}
	for kind, options := range working {
		data["service."+kind] = options
	}
	settings := settingsOf(t, data)
	for kind := range working {
		to := services.Destination{Service: kind, Recipient: key}
		if kind == "email" {
			to.Recipient = "b@example.com"
		}
		if err := settings.Send(shop, failure("through-"+kind+"."), to); err != nil || !strings.Contains(heard(), "through-"+kind+".") {
			t.Errorf("%s: %v", kind, err)
		}
	}
	for name, why := range refused {
		err := settings.Send(shop, failure("any"), services.Destination{Service: name})
		if text := fmt.Sprint(err); !strings.Contains(text, "the service "+name+" ") || !strings.Contains(text, why) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAServiceThatGivesUpDoesNotEndTheProgram(t *testing.T) {
	t.Setenv("AWS_PROFILE", "no-such-profile")
	settings := settingsOf(t, map[string]string{"service.awssqs": "{region: us-east-1, endpointUrl: URL/, key: a, secret: b}"})
	if err := settings.Send(shop, failure("any"), services.Destination{Service: "awssqs"}); !strings.Contains(fmt.Sprint(err), "its settings cannot be used") {
		t.Error(err)
	}
}

// The libraries write to the standard error of their process, so the sends are made in another.
func TestNoSecretIsLoggedOrReturned(t *testing.T) {
	if os.Getenv("SENDS") == "" {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
		command.Env = append(os.Environ(), "SENDS=1")
		out, err := command.CombinedOutput()
		if err != nil || bytes.Contains(out, []byte("hunter2")) || bytes.Count(out, []byte("did not take")) != 3 {
			t.Errorf("%v: %s", err, out)
		}
		return
	}
	hooks := map[string]string{
		"service.webhook.works": "url: URL/$token", "service.webhook.refuses": "url: URL/refuses/$token",
		"service.webhook.inline": "url: URL/refuses?key=hunter2-inline", "service.webhook.away": "{url: 'http://user:$token@127.0.0.1:1/$token', retryMax: -1}",
	}
	settings := settingsOf(t, hooks)
	for key := range hooks {
		fmt.Println(settings.Send(shop, failure("any"), services.Destination{Service: strings.TrimPrefix(key, "service.webhook.")}))
	}
}

func TestOtherAnnotationsSubscribeToNothing(t *testing.T) {
	appGraph := shop.DeepCopy()
	appGraph.Annotations = map[string]string{"notifications.argoproj.io/subscribe.slack": "ops"}
	// The order of a map is random, and only one that follows a subscription did harm.
	for i := range 100 {
		appGraph.Annotations[fmt.Sprint("example.com/note-", i)] = "x"
	}
	if allowed, _ := settingsOf(t, map[string]string{}).Destinations(appGraph, status.OnFailed, limits); fmt.Sprint(allowed) != "[{slack ops}]" {
		t.Errorf("the subscribers are %v", allowed)
	}
}

func TestATenantSubscribesOnlyToWhatItIsAllowed(t *testing.T) {
	settings := settingsOf(t, map[string]string{"subscriptions": "[{recipients: ['pager:ops']}]"})
	for _, c := range []struct {
		namespace        string
		tenants          release.TenantLimits
		allowed, refused string
	}{
		{"argocd", release.TenantLimits{Restricted: true}, "[{pager ops} {slack team-a} {slack ops}]", "[]"},
		{"team", release.TenantLimits{}, "[{pager ops} {slack team-a} {slack ops}]", "[]"},
		{"team", release.TenantLimits{Restricted: true}, "[{pager ops}]", "[{slack team-a} {slack ops}]"},
		{"team", release.TenantLimits{Restricted: true, Notifications: []string{"slack:team-*"}}, "[{pager ops} {slack team-a}]", "[{slack ops}]"},
		{"team", release.TenantLimits{Restricted: true, Notifications: []string{"slack"}}, "[{pager ops} {slack team-a} {slack ops}]", "[]"},
	} {
		appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace, Annotations: map[string]string{"notifications.argoproj.io/subscribe.on-failed.slack": "team-a;ops"}}}
		allowed, refused := settings.Destinations(appGraph, status.OnFailed, release.Limits{AppNamespaces: limits.AppNamespaces, Tenants: c.tenants})
		if fmt.Sprint(allowed) != c.allowed || fmt.Sprint(refused) != c.refused {
			t.Errorf("%+v: allowed %v, refused %v", c, allowed, refused)
		}
	}
}
