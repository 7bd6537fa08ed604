package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/internal/check"
	"github.com/syncdag/syncdag/internal/encode"
	"github.com/syncdag/syncdag/templates"
)

// placeFlags adds the flags that say where syncdag is installed, and returns their reader.
func (c *cli) placeFlags(command *cobra.Command) func() deploy.Options {
	var options deploy.Options
	command.Flags().StringVar(&options.Namespace, "workflow-namespace", v1alpha1.DefaultWorkflowNamespace, "namespace of the controller and the workflows")
	command.Flags().StringSliceVar(&options.AppNamespaces, "app-namespaces", nil, "namespaces of the Applications, Argo CD's first (default that of --namespace)")
	return func() deploy.Options {
		if len(options.AppNamespaces) == 0 {
			options.AppNamespaces = []string{c.namespace()}
		}
		return options
	}
}

func (c *cli) imageFlag(command *cobra.Command) func() string {
	image := command.Flags().String("image", templates.DefaultImage, "the image that you built with make image")
	return func() string {
		if *image == templates.DefaultImage {
			c.sayf("warning: the image %s is in no registry; build and push one with `make image`, and name it with --image", *image)
		}
		return *image
	}
}

func (c *cli) export(options deploy.Options, format *choice) error {
	text, err := deploy.YAML(options)
	if err != nil {
		return badInput("%w", err)
	}
	if format.value != "json" {
		return c.print(text)
	}
	objects, err := deploy.Objects(options)
	if err != nil {
		return err
	}
	return c.printEncoded(encode.JSON(objects...))
}

func (c *cli) install() *cobra.Command {
	command := &cobra.Command{
		Use: "install", Short: "Install or upgrade the CRD, the library, RBAC and the controller", Args: cobra.NoArgs,
		Example: "  syncdag install --image registry.example.com/syncdag:v1\n  syncdag install --export > syncdag.yaml",
	}
	place, image, format := c.placeFlags(command), c.imageFlag(command), outputFlag(command, "yaml", "json")
	export := command.Flags().Bool("export", false, "print the manifests instead of applying them")
	crossNamespace := command.Flags().Bool("allow-cross-namespace", false, "let an AppGraph sync apps outside its own namespace")
	restrict := command.Flags().Bool("restrict-tenants", true, "limit the accounts, images and gates of AppGraphs outside Argo CD's namespace; an upgrade keeps what is installed")
	diagnose := command.Flags().Bool("diagnose", false, "let syncdag read workloads, pods and events everywhere, to name what makes an app unhealthy")
	var tenants controller.TenantLimits
	tenantFlags(command.Flags(), &tenants)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options := place()
		options.Image, options.AllowCrossNamespace, options.UnrestrictedTenants, options.Diagnose = image(), *crossNamespace, !*restrict, *diagnose
		if options.TenantServiceAccounts, options.TenantImages, options.TenantTemplates = tenants.ServiceAccounts, tenants.Images, tenants.Templates; *export {
			return c.export(options, format)
		}
		if _, err := deploy.YAML(options); err != nil {
			return badInput("%w", err)
		}
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		if !command.Flags().Changed("restrict-tenants") {
			if options.UnrestrictedTenants, err = check.TenantsUnrestricted(command.Context(), cluster, options.Namespace); err != nil {
				return err
			}
		}
		objects, err := deploy.Objects(options)
		if err != nil {
			return err
		}
		for _, kind := range []string{"Application", "Workflow"} {
			if _, err := cluster.RESTMapper().RESTMapping(argocd.GroupVersion.WithKind(kind).GroupKind()); err != nil {
				return fmt.Errorf("syncdag needs Argo CD and Argo Workflows installed first: %w", err)
			}
		}
		for _, object := range objects {
			err := cluster.Patch(command.Context(), object, client.Apply, client.FieldOwner("syncdag"), client.ForceOwnership)
			if meta.IsNoMatchError(err) && object.GetKind() == "ClusterWorkflowTemplate" {
				c.sayf("warning: this Argo Workflows has no ClusterWorkflowTemplates, so the library is left out; use inline templates or controller steps")
				continue
			} else if err != nil {
				return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
			}
			c.sayf("✔ %s %s", object.GetKind(), object.GetName())
		}
		return nil
	}
	return command
}
