package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/argoproj/notifications-engine/pkg/services"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/notify"
	"github.com/syncdag/syncdag/internal/release/status"
)

func (c *cli) notify() *cobra.Command {
	command := &cobra.Command{
		Use: "notify SERVICE[:RECIPIENT]", Short: "Send a test message through a notification service", Args: cobra.ExactArgs(1),
		Long:    "Send a test message through a notification service.\n\nRun it in the controller's pod to try that one's network, CA and proxy too.",
		Example: "  syncdag notify slack:releases\n  kubectl -n syncdag exec deploy/syncdag-controller -- /syncdag notify slack:releases",
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		settings, err := notify.ReadSettings(command.Context(), cluster, c.namespace())
		if err != nil {
			return err
		}
		if settings == nil {
			return badInput("namespace %s has no ConfigMap %s; see docs/watching.md", c.namespace(), notify.SettingsName)
		}
		service, recipient, _ := strings.Cut(args[0], ":")
		err = c.sendTest(command.Context(), settings, services.Destination{Service: service, Recipient: recipient})
		if errors.Is(err, notify.ErrEmpty) {
			return badInput("%s was sent no test, as %s; a test is about no app and no commit, so try it with a release", service, err)
		}
		if err != nil {
			return err
		}
		c.sayf("✔ %s took the message", service)
		return nil
	}
	return command
}

func (c *cli) sendTest(ctx context.Context, settings *notify.Settings, to services.Destination) error {
	example := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: c.namespace(), Name: "notify"}}
	return settings.SendInTime(ctx, example, status.Notice{Trigger: notify.OnTest, Cause: "notifications get here"}, to)
}
