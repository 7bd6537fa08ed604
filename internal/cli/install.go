package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/deploy"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/internal/hold"
	"github.com/syncdag/syncdag/internal/workflow/encode"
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

func platformUserFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("platform-user", false, "leave the user ID of the library's pods to the platform, as OpenShift requires; install finds that out by itself")
}

func isOpenShift(cluster client.Client) bool {
	_, err := cluster.RESTMapper().RESTMapping(schema.GroupKind{Group: "security.openshift.io", Kind: "SecurityContextConstraints"})
	return err == nil
}

func networkFlags(command *cobra.Command) func() (deploy.Network, error) {
	var network deploy.Network
	caFile := command.Flags().String("ca-file", "", "certificates in PEM that notifications trust, beside the public roots")
	command.Flags().StringVar(&network.Proxy, "proxy", "", "URL of a proxy for notifications")
	command.Flags().StringVar(&network.NoProxy, "no-proxy", "", "hosts to reach without the proxy, separated by commas")
	return func() (deploy.Network, error) {
		if *caFile == "" {
			return network, nil
		}
		certificates, err := os.ReadFile(*caFile)
		if err != nil {
			return network, badInput("--ca-file: %w", err)
		}
		network.CA = strings.TrimPrefix(string(certificates), "\uFEFF")
		if network.CA == "" {
			return network, badInput("--ca-file: %s is empty", *caFile)
		}
		return network, nil
	}
}

// optionalKinds say what follows where a cluster lacks one.
var optionalKinds = map[string]string{
	"ClusterWorkflowTemplate":          "the library is left out; use inline templates or controller steps",
	"ValidatingAdmissionPolicy":        "a hold is only a sync window, which whoever rewrites its AppProject drops, and no approver's name is proven; policies need Kubernetes 1.30",
	"ValidatingAdmissionPolicyBinding": "that is left out too",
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
	restrict := command.Flags().Bool("restrict-tenants", true, restrictTenantsUsage)
	diagnose := command.Flags().Bool("diagnose", false, "let syncdag read workloads, pods and events everywhere, to name what makes an app unhealthy")
	extension := command.Flags().Bool("extension", false, "have the controller serve the view in Argo CD's UI; see syncdag extension")
	timeout := duration.Flag(command.Flags(), "timeout", 5*time.Minute, "how long to wait for the controller to be ready; 0 does not wait")
	platformUser, network := platformUserFlag(command), networkFlags(command)
	var tenants controller.TenantLimits
	tenantFlags(command.Flags(), &tenants)
	command.RunE = func(command *cobra.Command, _ []string) (err error) {
		options := place()
		options.Image, options.AllowCrossNamespace, options.Diagnose, options.PlatformUser = image(), *crossNamespace, *diagnose, *platformUser
		options.UnrestrictedTenants, options.TenantNotifications = !*restrict, tenants.Notifications
		options.TenantServiceAccounts, options.TenantImages, options.TenantTemplates = tenants.ServiceAccounts, tenants.Images, tenants.Templates
		options.Extension = *extension
		if options.Network, err = network(); err != nil {
			return err
		}
		if *export {
			return c.export(options, format)
		}
		if _, err := deploy.YAML(options); err != nil {
			return badInput("%w", err)
		}
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		if !command.Flags().Changed("platform-user") {
			options.PlatformUser = isOpenShift(cluster)
		}
		objects, err := deploy.Objects(options)
		if err != nil {
			return err
		}
		for _, kind := range []string{"Application", "Workflow"} {
			if _, err := cluster.RESTMapper().RESTMapping(argoapi.GroupVersion.WithKind(kind).GroupKind()); err != nil {
				return fmt.Errorf("syncdag needs Argo CD and Argo Workflows installed first: %w", err)
			}
		}
		if err := hold.SpareOtherBinding(command.Context(), cluster, options.AppNamespaces[0]); err != nil {
			return err
		}
		for _, object := range objects {
			err := cluster.Patch(command.Context(), object, client.Apply, client.FieldOwner("syncdag"), client.ForceOwnership)
			if consequence, optional := optionalKinds[object.GetKind()]; optional && meta.IsNoMatchError(err) {
				c.sayf("warning: this cluster has no %s, so %s", object.GetKind(), consequence)
				continue
			} else if err != nil {
				return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
			}
			if err := awaitServed(command.Context(), cluster, object); err != nil {
				return err
			}
			c.sayf("✔ %s %s", object.GetKind(), object.GetName())
		}
		return c.awaitController(command.Context(), options.Namespace, *timeout)
	}
	return command
}

// awaitServed waits for the CRD of AppGraph. An admission policy that finds it missing looks again only after 30 s.
func awaitServed(ctx context.Context, cluster client.Client, applied client.Object) error {
	if applied.GetName() != "appgraphs."+v1alpha1.GroupVersion.Group {
		return nil
	}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		_, err := cluster.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind("AppGraph").GroupKind())
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("the API server does not serve AppGraphs (%w); `kubectl describe crd %s` tells why", err, applied.GetName())
	}
	return nil
}

func (c *cli) awaitController(ctx context.Context, namespace string, timeout time.Duration) error {
	if timeout <= 0 {
		return nil
	}
	c.sayf("◷ waiting for the controller")
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, timeout, true, func(ctx context.Context) (bool, error) {
		deployment := &appsv1.Deployment{}
		err := c.connected.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "syncdag-controller"}, deployment)
		status := deployment.Status
		isRolledOut := status.ObservedGeneration == deployment.Generation && status.UpdatedReplicas == status.Replicas
		return isRolledOut && status.AvailableReplicas > 0 && status.UnavailableReplicas == 0, err
	})
	if err != nil {
		return fmt.Errorf("all is applied, but the controller is not ready (%w); `kubectl -n %s describe pods` tells why", err, namespace)
	}
	c.sayf("✔ the controller is ready")
	return nil
}
