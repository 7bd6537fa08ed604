package cli

import (
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/controller"
)

func (c *cli) controller() *cobra.Command {
	command := &cobra.Command{Use: "controller", Short: "Release each AppGraph's apps in order, on every commit", Args: cobra.NoArgs}
	var options controller.Options
	flags := command.Flags()
	flags.StringSliceVar(&options.AppNamespaces, "app-namespaces", nil, "namespaces of the Applications and AppGraphs, Argo CD's first (default that of --namespace)")
	flags.StringSliceVar(&options.WorkflowNamespaces, "workflow-namespaces", []string{v1alpha1.DefaultWorkflowNamespace}, "where AppGraphs may put their runs; the first holds the lease")
	flags.BoolVar(&options.AllowCrossNamespace, "allow-cross-namespace", false, "let an AppGraph sync apps outside its own namespace")
	flags.BoolVar(&options.Tenants.Restricted, "restrict-tenants", true, restrictTenantsUsage)
	tenantFlags(flags, &options.Tenants)
	flags.StringVar(&options.MetricsAddress, "metrics-address", "0", "host:port for Prometheus metrics; 0 is none")
	flags.StringVar(&options.ProbeAddress, "probe-address", "0", "host:port for /healthz and /readyz; 0 is none")
	flags.StringVar(&options.ExtensionAddress, "extension-address", "0", "host:port for the view in Argo CD's UI, which its proxy calls; 0 is none")
	elect := flags.Bool("leader-elect", true, "let only one controller act at a time")
	verbose := flags.BoolP("verbose", "v", false, "also log what each step waits for")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if len(options.WorkflowNamespaces) == 0 {
			return badInput("--workflow-namespaces needs at least one namespace")
		}
		config, err := c.restConfig()
		if err != nil {
			return err
		}
		if len(options.AppNamespaces) == 0 {
			options.AppNamespaces = []string{c.namespace()}
		}
		if *elect {
			options.LeaseNamespace = options.WorkflowNamespaces[0]
		}
		// The heap is mostly a cache that seldom changes, which Go's default would let double between collections.
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(50)
		}
		logger := c.logger(*verbose)
		log.SetLogger(logger)
		klog.SetLogger(logger)
		return controller.Run(command.Context(), config, options)
	}
	return command
}

func (c *cli) logger(verbose bool) logr.Logger {
	// That is logr's first verbose level. slog.LevelDebug would let in much of client-go's chatter.
	const verboseLevel = slog.LevelInfo - 1
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attribute slog.Attr) slog.Attr {
		if attribute.Key == slog.LevelKey && attribute.Value.Any() == verboseLevel {
			attribute.Value = slog.AnyValue(slog.LevelDebug)
		}
		return attribute
	}}
	if verbose {
		options.Level = verboseLevel
	}
	return logr.FromSlogHandler(slog.NewJSONHandler(c.stderr, options))
}

const restrictTenantsUsage = "limit the accounts, images, gates and notifications of AppGraphs outside Argo CD's namespace"

// tenantFlags add the lists of what an AppGraph outside Argo CD's namespace may run.
func tenantFlags(flags *pflag.FlagSet, limits *controller.TenantLimits) {
	flags.StringSliceVar(&limits.ServiceAccounts, "tenant-service-accounts", nil, "further accounts that a restricted AppGraph may name; * and ? are wildcards")
	flags.StringSliceVar(&limits.Images, "tenant-images", nil, "images that a restricted AppGraph may name")
	flags.StringSliceVar(&limits.Templates, "tenant-templates", nil, "WorkflowTemplates and ClusterWorkflowTemplates that a restricted AppGraph may call")
	flags.StringSliceVar(&limits.Notifications, "tenant-notifications", nil, "what a restricted AppGraph may subscribe to, each a service or service:recipient")
}
