package main

import (
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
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
	flags.StringVar(&options.MetricsAddress, "metrics-address", "0", "host:port for Prometheus metrics; 0 is none")
	flags.StringVar(&options.ProbeAddress, "probe-address", "0", "host:port for /healthz and /readyz; 0 is none")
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
		level := slog.LevelInfo
		if *verbose {
			// slog.LevelDebug would let in much of client-go's chatter.
			level--
		}
		logger := logr.FromSlogHandler(slog.NewJSONHandler(c.stderr, &slog.HandlerOptions{Level: level}))
		log.SetLogger(logger)
		klog.SetLogger(logger)
		return controller.Run(command.Context(), config, options)
	}
	return command
}
