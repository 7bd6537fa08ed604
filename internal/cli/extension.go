package cli

import (
	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/extension/setup"
)

func (c *cli) extension() *cobra.Command {
	command := &cobra.Command{
		Use: "extension", Short: "Print what Argo CD needs to show releases and take approvals in its UI", Args: cobra.NoArgs,
		Long: "Print what Argo CD needs to show releases and take approvals in its UI: a Kustomize component for its plain manifests,\n" +
			"or values for its Helm chart. It holds no secret. Run `syncdag install --extension` first.",
		Example: "  syncdag extension > argocd/syncdag/kustomization.yaml\n  syncdag extension --helm > syncdag-values.yaml",
	}
	helm := command.Flags().Bool("helm", false, "print values for Argo CD's Helm chart")
	namespace := command.Flags().String("workflow-namespace", v1alpha1.DefaultWorkflowNamespace, "namespace of the controller")
	command.RunE = func(*cobra.Command, []string) error {
		render := setup.Component
		if *helm {
			render = setup.HelmValues
		}
		text, err := render(setup.Place{ArgoCDNamespace: c.namespace(), ControllerNamespace: *namespace})
		if err != nil {
			return badInput("%w", err)
		}
		return c.print(text)
	}
	return command
}
