package notify

import (
	"strings"
	"testing"

	"github.com/argoproj/notifications-engine/pkg/services"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAMessageLinksToTheFlyoutOfItsApp(t *testing.T) {
	const link = "https://example.com/cd/applications/argocd/web?extension=syncdag"
	for name, c := range map[string]struct {
		url, backend, app string
		links             bool
	}{
		"set up":          {"https://example.com/cd/", "services: []", "argocd/web", true},
		"with a password": {"https://user:hunter2@example.com/cd", "services: []", "argocd/web", true},
		"no extension":    {"https://example.com/cd", "", "argocd/web", false},
		"no URL":          {"", "services: []", "argocd/web", false},
		"a ring":          {"https://example.com/cd", "services: []", "ring:prod", false},
		"no app":          {"https://example.com/cd", "services: []", "", false},
	} {
		argoCD := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "argocd-cm"}, Data: map[string]string{"url": c.url, "extension.config.syncdag": c.backend},
		}
		settings := settingsOf(t, map[string]string{"service.mattermost": "apiURL: URL/chat", "service.webhook.hook": "url: URL/hook"}, argoCD)
		notice := failure("it broke")
		notice.App = c.app
		for _, service := range []string{"mattermost", "hook"} {
			before := heard()
			if err := settings.Send(shop, notice, services.Destination{Service: service}); err != nil {
				t.Fatal(err)
			}
			if said := strings.TrimPrefix(heard(), before); strings.Contains(said, link) != c.links || strings.Contains(said, "example.com") != c.links {
				t.Errorf("%s: %s", name, said)
			}
		}
	}
}
