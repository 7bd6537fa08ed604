// Package notify sends an AppGraph's news through the services and subscriptions that Argo CD Notifications has.
package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/api"
	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/subscriptions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
)

// The settings are in Argo CD's namespace, where no step can change them.
const (
	SettingsName = "syncdag-notifications-cm"
	SecretName   = "syncdag-notifications-secret" //nolint:gosec // a name
)

var headlines = map[string]string{
	release.OnFailed: "failed", release.OnApprovalNeeded: "waiting for approval", release.OnStalled: "stalled", release.OnReleased: "released",
}

// Settings are the services, templates and subscriptions for all AppGraphs.
type Settings struct{ config api.Config }

// ReadSettings returns nil where there are none.
func ReadSettings(ctx context.Context, reader client.Reader, namespace string) (*Settings, error) {
	stored, secret := &corev1.ConfigMap{}, &corev1.Secret{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SettingsName}, stored); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SecretName}, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	config, err := api.ParseConfig(stored, secret)
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s: %w", SettingsName, err)
	}
	if config.DefaultTriggers == nil {
		config.DefaultTriggers = []string{release.OnFailed, release.OnApprovalNeeded, release.OnStalled, release.OnReleased}
	}
	for trigger := range headlines {
		if _, overridden := config.Templates[trigger]; !overridden {
			config.Templates[trigger] = defaultTemplate(config)
		}
	}
	return &Settings{*config}, nil
}

// defaultTemplate gives a webhook the facts as JSON, and every other service a sentence.
func defaultTemplate(config *api.Config) services.Notification {
	const body = `{{ pick . "trigger" "namespace" "graph" "app" "commit" "cause" | toJson }}`
	template := services.Notification{Message: "{{ .summary }}", Email: &services.EmailNotification{Subject: "syncdag {{ .graph }}: {{ .trigger }}"}, Webhook: services.WebhookNotifications{}}
	for name := range config.Services {
		template.Webhook[name] = services.WebhookNotification{Method: "POST", Body: body}
	}
	return template
}

// Destinations are those that have subscribed to a trigger of the AppGraph.
func (s *Settings) Destinations(appGraph *v1alpha1.AppGraph, trigger string) []services.Destination {
	all := s.config.GetGlobalDestinations(appGraph.Labels)
	all.Merge(subscriptions.NewAnnotations(appGraph.Annotations).GetDestinations(s.config.DefaultTriggers, s.config.ServiceDefaultTriggers))
	return slices.Clone(all.Dedup()[trigger])
}

// inert keeps a chat from taking an app's text for a mention or a link.
var inert = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (")

// Send blocks for as long as the receiver takes.
func (s *Settings) Send(appGraph *v1alpha1.AppGraph, notice release.Notice, to services.Destination) error {
	summary := fmt.Sprintf("syncdag %s, %s: %s", appGraph.Name, headlines[notice.Trigger], notice.Cause)
	if notice.Revisions != "" && !strings.Contains(summary, notice.Revisions) {
		summary += " (at " + notice.Revisions + ")"
	}
	engine, err := api.NewAPI(s.config, func(facts map[string]any, _ services.Destination) map[string]any { return facts })
	if err != nil {
		return err
	}
	return engine.Send(map[string]any{
		"trigger": notice.Trigger, "namespace": appGraph.Namespace, "graph": appGraph.Name,
		"app": notice.App, "commit": notice.Revisions, "cause": notice.Cause, "summary": inert.Replace(summary),
	}, []string{notice.Trigger}, to)
}
