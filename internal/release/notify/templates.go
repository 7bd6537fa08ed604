package notify

import (
	"cmp"
	"errors"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/templates"
)

const summary = "{{ .summary }}"

// defaultTemplate gives a webhook the facts as JSON, and every other service a sentence.
func defaultTemplate(service string) services.Notification {
	const facts = `{{ pick . "trigger" "namespace" "graph" "app" "commit" "cause" "repository" "revision" "link" | toJson }}`
	return services.Notification{
		Message: summary + "{{ with .link }} {{ . }}{{ end }}",
		Email:   &services.EmailNotification{Subject: "syncdag {{ .graph }}: {{ .trigger }}"},
		Webhook: services.WebhookNotifications{service: {Method: "POST", Body: facts}},
	}
}

// checkMessage returns ErrEmpty where a template has a message, and that comes out empty. A webhook's template needs none.
func checkMessage(template services.Notification, facts map[string]any) error {
	if template.Message == "" {
		return nil
	}
	const name = "message"
	formatter, err := templates.NewService(map[string]services.Notification{name: {Message: template.Message}})
	if err != nil {
		return err
	}
	formatted, err := formatter.FormatNotification(facts, name)
	if err == nil && strings.TrimSpace(formatted.Message) == "" {
		return ErrEmpty
	}
	return err
}

// completedFor adds the part that a kind of service cannot do without, where the template lacks it.
func completedFor(kind string, template services.Notification) (services.Notification, error) {
	switch kind {
	case "pagerduty":
		template.Pagerduty = cmp.Or(template.Pagerduty, &services.PagerDutyNotification{Title: summary, Body: "{{ .cause }}"})
	case "pagerdutyv2":
		template.PagerdutyV2 = cmp.Or(template.PagerdutyV2, &services.PagerDutyV2Notification{
			Summary: summary, Source: "syncdag {{ .namespace }}/{{ .graph }}", Component: "{{ .app }}",
			Severity: `{{ if has .trigger (list "on-failed" "on-stalled") }}error{{ else }}info{{ end }}`,
		})
	case "alertmanager":
		template.Alertmanager = cmp.Or(template.Alertmanager, &services.AlertmanagerNotification{
			Labels:      map[string]string{"alertname": "syncdag", "trigger": "{{ .trigger }}", "graph": "{{ .graph }}", "app": "{{ .app }}"},
			Annotations: map[string]string{"summary": summary},
			// The library's own default reads fields of an Application.
			GeneratorURL: "{{ .link }}",
		})
	case "newrelic":
		return template, errors.New("a newrelic service can report only an Application's revision; use a webhook")
	case "github":
		if template.GitHub == nil {
			return template, errors.New("a github service needs a template with a github part, which names the repository")
		}
	}
	return template, nil
}
