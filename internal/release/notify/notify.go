// Package notify sends an AppGraph's news through the services and subscriptions that Argo CD Notifications has.
package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/api"
	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/argoproj/notifications-engine/pkg/subscriptions"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/extension"
)

// The settings are in Argo CD's namespace, where no step can change them.
const (
	SettingsName = "syncdag-notifications-cm"
	SecretName   = "syncdag-notifications-secret" //nolint:gosec // a name
)

// OnTest is the trigger of a message that a person has asked for, to try a service.
const OnTest = "on-test"

// ErrEmpty is the result for a notice that the service's template leaves out, by making an empty message of it.
var ErrEmpty = errors.New("its template makes an empty message of it")

// Settings are the services, templates and subscriptions for all AppGraphs.
// Each service and template is parsed only when it is used, so a fault in one stops no other.
type Settings struct {
	data          map[string]string
	secret        *corev1.Secret
	subscriptions *api.Config
	// argoCD is the data of argocd-cm, which says where its UI is.
	argoCD map[string]string
}

// ReadSettings returns nil where there are none.
func ReadSettings(ctx context.Context, reader client.Reader, namespace string) (*Settings, error) {
	stored, secret := &corev1.ConfigMap{}, &corev1.Secret{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SettingsName}, stored); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: SecretName}, secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	silenceLibraries()
	argoCD := &corev1.ConfigMap{}
	_ = reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: argoapi.SettingsName}, argoCD) // without it, only the links are missing
	settings := &Settings{data: stored.Data, secret: secret, argoCD: argoCD.Data}
	config, err := settings.parse(func(key string) bool { return key == "subscriptions" || strings.HasPrefix(key, "defaultTriggers") })
	if err != nil {
		return nil, err
	}
	if config.DefaultTriggers == nil {
		config.DefaultTriggers = []string{status.OnFailed, status.OnApprovalNeeded, status.OnStalled, status.OnReleased, status.OnBypassed, status.OnRolledBack, status.OnUnreachable}
	}
	settings.subscriptions = config
	return settings, nil
}

// parse reads only the keys that are wanted.
func (s *Settings) parse(wanted func(key string) bool) (*api.Config, error) {
	data := maps.Clone(s.data)
	maps.DeleteFunc(data, func(key, _ string) bool { return !wanted(key) })
	config, err := api.ParseConfig(&corev1.ConfigMap{Data: data}, s.secret)
	if err != nil {
		return nil, fmt.Errorf("ConfigMap %s: %w", SettingsName, err)
	}
	return config, nil
}

// service finds the key service.TYPE or service.TYPE.NAME that defines a service.
func (s *Settings) service(name string) (key, kind string, err error) {
	for _, key := range slices.Sorted(maps.Keys(s.data)) {
		if parts := strings.Split(key, "."); len(parts) > 1 && parts[0] == "service" && parts[len(parts)-1] == name {
			return key, parts[1], nil
		}
	}
	return "", "", fmt.Errorf("ConfigMap %s has no service %q", SettingsName, name)
}

// Destinations are those that have subscribed to a trigger of the AppGraph. The administrator's
// own subscriptions always count; those in its annotations are refused where they pass the limits.
func (s *Settings) Destinations(appGraph *v1alpha1.AppGraph, trigger string, limits release.Limits) (allowed, refused []services.Destination) {
	allowed = s.subscriptions.GetGlobalDestinations(appGraph.Labels).Dedup()[trigger]
	// The library takes any other annotation for a subscription to a service with no name.
	subscribed := maps.Clone(appGraph.Annotations)
	maps.DeleteFunc(subscribed, func(key, _ string) bool { return !strings.HasPrefix(key, "notifications.argoproj.io/subscri") })
	own := subscriptions.NewAnnotations(subscribed).GetDestinations(s.subscriptions.DefaultTriggers, s.subscriptions.ServiceDefaultTriggers)
	for _, to := range own.Dedup()[trigger] {
		switch {
		case slices.Contains(allowed, to):
		case limits.MaySubscribe(appGraph, to.Service, to.Recipient):
			allowed = append(allowed, to)
		default:
			refused = append(refused, to)
		}
	}
	return allowed, refused
}

// Send blocks for as long as the receiver takes. Its error holds no secret.
func (s *Settings) Send(appGraph *v1alpha1.AppGraph, notice status.Notice, to services.Destination) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("it broke down: %v", fault)
		}
		if err != nil && !errors.Is(err, ErrEmpty) {
			err = fmt.Errorf("the service %s did not take a notification: %s", to.Service, s.withoutSecrets(err.Error()))
		}
	}()
	config, err := s.configFor(to.Service, notice.Trigger)
	if err != nil {
		return err
	}
	facts := factsOf(appGraph, notice, extension.Link(s.argoCD, notice.App))
	if err := checkMessage(config.Templates[notice.Trigger], facts); err != nil {
		return err
	}
	engine, err := api.NewAPI(*config, func(facts map[string]any, _ services.Destination) map[string]any { return facts })
	if err != nil {
		return err
	}
	return engine.Send(facts, []string{notice.Trigger}, to)
}

// configFor has one service, and one template under the trigger's name: the service's own, or else the trigger's, or else the default.
func (s *Settings) configFor(service, trigger string) (*api.Config, error) {
	serviceKey, kind, err := s.service(service)
	if err != nil {
		return nil, err
	}
	name := trigger
	if _, hasItsOwn := s.data["template."+service]; hasItsOwn {
		name = service
	}
	config, err := s.parse(func(key string) bool { return key == serviceKey || key == "template."+name })
	if err != nil {
		return nil, err
	}
	template, overridden := config.Templates[name]
	if !overridden {
		template = defaultTemplate(service)
	}
	template, err = completedFor(kind, template)
	config.Templates = map[string]services.Notification{trigger: template}
	return config, err
}
