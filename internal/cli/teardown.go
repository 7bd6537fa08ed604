package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/cli/teardown"
	"github.com/syncdag/syncdag/internal/duration"
	ordering "github.com/syncdag/syncdag/internal/order"
)

func (c *cli) teardown() *cobra.Command {
	command := &cobra.Command{Use: "teardown GRAPH | PATH...", Short: "Delete apps and their resources, in reverse order", Example: "  syncdag teardown staging --dry-run"}
	source, confirm, format := c.sourceFlags(command), c.confirmFlag(command), outputFlag(command, "text", "json")
	dryRun := command.Flags().Bool("dry-run", false, "only show the plan")
	timeout := duration.Flag(command.Flags(), "timeout", v1alpha1.DefaultTimeout, "how long one app may take to go")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		in, order, err := source.order(ctx, args)
		if err != nil {
			return err
		}
		cluster, err := c.connect()
		if err != nil {
			return err
		}
		live, err := c.readForTeardown(ctx, order)
		if err != nil {
			return err
		}
		plan, faults := teardown.New(order, live)
		if faults != nil {
			return faults
		}
		doomed := slices.Concat(plan.Stages...)
		if err := c.refuseManaged(ctx, doomed, in.appGraph); err != nil {
			return err
		}
		var text strings.Builder
		for _, set := range plan.Sets {
			fmt.Fprintf(&text, "first: ApplicationSet %s\n", set)
		}
		for i, stage := range plan.Stages {
			fmt.Fprintf(&text, "%d. %s\n", i+1, strings.Join(stage, ", "))
		}
		if err := printAs(c, format, plan, text.String()); err != nil || *dryRun || len(doomed) == 0 {
			return err
		}
		if err := confirm(ctx, fmt.Sprintf("Delete these %d apps and all their resources?", len(doomed))); err != nil {
			return err
		}
		if in.appGraph != nil {
			if err := c.editSpec(ctx, in.appGraph, func(spec *v1alpha1.AppGraphSpec) { spec.Suspend = true }); err != nil {
				return err
			}
			c.sayf("✔ AppGraph %s is suspended", in.name)
		}
		return plan.Run(ctx, cluster, *timeout, func(message string) { c.sayf("✔ %s", message) })
	}
	return command
}

// readForTeardown reads every namespace if it may, as an app can manage apps in any.
func (c *cli) readForTeardown(ctx context.Context, order *ordering.Order) (teardown.Cluster, error) {
	everything, err := kube.ReadInput(ctx, c.connected, []string{metav1.NamespaceAll})
	if !apierrors.IsForbidden(err) {
		return teardown.Cluster{Input: everything}, err
	}
	namespaces := graph.SetOf(c.namespace())
	for _, id := range order.Selected() {
		namespace, _ := argoapi.SplitID(id)
		namespaces[namespace] = true
	}
	some, err := kube.ReadInput(ctx, c.connected, namespaces.Sorted())
	return teardown.Cluster{Input: some, Namespaces: namespaces.Sorted()}, err
}

// refuseManaged keeps another AppGraph from syncing a parent, and so its children, back.
func (c *cli) refuseManaged(ctx context.Context, doomed []string, own *v1alpha1.AppGraph) error {
	graphs, err := c.appGraphs(ctx, c.namespace())
	if err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	for i := range graphs {
		other := &graphs[i]
		if !other.Spec.Suspend && (own == nil || own.UID != other.UID) &&
			slices.ContainsFunc(other.Status.Apps, func(record v1alpha1.AppStatus) bool { return slices.Contains(doomed, record.Name) }) {
			return badInput("AppGraph %s releases some of these apps; first run `syncdag suspend %s`", other.Name, other.Name)
		}
	}
	return nil
}
