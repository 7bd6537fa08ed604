package notify

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
)

func TestAChatGetsAnAppsTextWithNoMentionOrLink(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		bodies <- string(body)
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	settings, err := ReadSettings(t.Context(), fake.NewClientBuilder().WithObjects(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: SettingsName},
		Data:       map[string]string{"service.mattermost": "apiURL: " + server.URL, "subscriptions": "[{recipients: ['mattermost:ops'], triggers: [on-failed]}]"},
	}).Build(), "argocd")
	if err != nil {
		t.Fatal(err)
	}
	appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	to := settings.Destinations(appGraph, release.OnFailed)
	if len(to) != 1 || len(settings.Destinations(appGraph, release.OnReleased)) != 0 {
		t.Fatalf("the subscribers are %v", to)
	}
	if err := settings.Send(appGraph, release.Notice{Trigger: release.OnFailed, Revisions: "abc1234", Cause: "web says @all [pay](x) {{ .graph }}"}, to[0]); err != nil {
		t.Fatal(err)
	}
	if body := <-bodies; !strings.Contains(body, "syncdag shop, failed: web says ＠all [pay] (x) {{ .graph }} (at abc1234)") {
		t.Error(body)
	}
}
