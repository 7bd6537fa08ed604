package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/cli/adopt"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/workflow/encode"
)

func (c *cli) adopt() *cobra.Command {
	command := &cobra.Command{
		Use: "init [PATH...]", Short: "Write a suspended AppGraph for the apps of the cluster, or of a repository",
		Example: "  syncdag init\n  syncdag init --export > appgraph.yaml\n  syncdag init . > appgraph.yaml\n  syncdag init --rings ring=canary,prod",
	}
	source := c.lookingFlags(command)
	name := command.Flags().String("name", "", "of the AppGraph (default that of the only root, or apps)")
	export := command.Flags().Bool("export", false, "print it instead of creating it, as is always done for paths")
	rings := command.Flags().String("rings", "", "make a ring of each value of a label, in this order, as LABEL=FIRST,SECOND")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if source.live = source.live || len(args) == 0; source.live && (len(args) > 0 || source.allNamespaces) {
			return badInput("init reads either paths or one namespace of the cluster; name the AppGraph with --name")
		}
		in, err := source.read(ctx, args)
		if err != nil {
			return err
		}
		around := adopt.Surroundings{Live: in.live, FilesSkipped: !in.live && source.exclude != nil, Hooks: in.hookNames}
		in.rules.Namespace = cmp.Or(in.rules.Namespace, c.namespace())
		in.rules.Spec.ExcludePullRequests = true
		if command.Flags().Changed("rings") {
			if in.rules.Spec.Rings, err = adopt.RingsInOrder(in.Input, in.rules, *rings); err != nil {
				return badInput("--rings %s: %s", *rings, c.short(err.Error()))
			}
		}
		proposal, err := c.propose(ctx, in, around)
		if err != nil {
			return err
		}
		appGraph := proposal.AppGraph
		appGraph.Name = cmp.Or(*name, in.name, appGraph.Name)
		if label := adopt.FindClusterLabel(in.Input, ordering.StoredRules(appGraph)); label != "" {
			appGraph.Spec.ClusterLabel = label
			c.sayf("Clusters are called by their apps' label %s; see spec.clusterLabel.", label)
		}
		if err := c.showProposal(proposal, in); err != nil {
			return err
		}
		onlyPrints := *export || !in.live
		c.suggestRings(appGraph, in, onlyPrints)
		if onlyPrints {
			// In git, self-heal would put suspend back after `syncdag resume`.
			appGraph.Spec.Suspend, appGraph.Spec.StartSuspended = false, true
			c.sayf("Commit or apply this AppGraph. It changes nothing until `syncdag resume %s`.", appGraph.Name)
			return c.printEncoded(encode.YAML(appGraph))
		}
		return c.createProposed(ctx, appGraph)
	}
	return command
}

func (c *cli) propose(ctx context.Context, in *loaded, around adopt.Surroundings) (adopt.Proposal, error) {
	order, faults := in.Order(in.rules)
	faults = append(faults, ordering.RefuseAgents(order)...)
	if c.warn(faults); faults.Err() != nil {
		return adopt.Proposal{}, faults.Err()
	}
	if err := c.checkNamespace(order, in.rules); err != nil {
		return adopt.Proposal{}, err
	}
	around.Taken = graph.Set{}
	if in.live {
		graphs, err := c.appGraphs(ctx, c.namespace())
		if err != nil && !meta.IsNoMatchError(err) {
			return adopt.Proposal{}, err
		}
		for i := range graphs {
			theirs, _ := ordering.NewOrder(in.Input, ordering.StoredRules(&graphs[i])) // its faults are in its own status
			maps.Copy(around.Taken, graph.SetOf(theirs.Selected()...))
		}
	}
	proposal := adopt.Propose(order, in.rules, around)
	if proposal.AppGraph == nil {
		return proposal, errors.New("every app is in an AppGraph already; see `syncdag status`")
	}
	var err error
	proposal.Rollout, err = adopt.RolloutOf(order, in.Sets)
	if rings := proposal.Rollout.Rings; rings != nil {
		proposal.AppGraph.Spec.Rings = rings
	}
	return proposal, err
}

// checkNamespace names the apps that an AppGraph in its namespace would not select, and fails where that is all of them.
func (c *cli) checkNamespace(order *ordering.Order, rules ordering.Rules) error {
	elsewhere := slices.DeleteFunc(order.Selected(), func(id string) bool {
		return order.Nodes[id].App.Namespace == rules.Namespace || rules.Spec.Namespaces != nil
	})
	if len(elsewhere) == 0 {
		return nil
	}
	namespace := order.Nodes[elsewhere[0]].App.Namespace
	if len(elsewhere) == len(order.Selected()) {
		return badInput("no Application is in namespace %s, and an AppGraph lives beside its apps; pass -n %s", rules.Namespace, namespace)
	}
	c.sayf("warning: these are left out, as they are not in namespace %s: %s\n  Run this with -n %s too, or see spec.namespaces.", rules.Namespace, ordering.Some(elsewhere), namespace)
	return nil
}

func (c *cli) showProposal(proposal adopt.Proposal, in *loaded) error {
	appGraph := proposal.AppGraph.DeepCopy()
	order, faults := ordering.NewOrder(in.Input, ordering.StoredRules(appGraph))
	if faults.Err() != nil {
		return faults.Err()
	}
	width, _, _ := terminalSize(c.stderr)
	c.sayf("%s", draw.New(order, nil).Text(max(width, 40)))
	if in.live {
		appGraph.Status = adopt.Outlook(appGraph, in.Input, order, time.Now())
		appGraph.Spec.Suspend = false
		c.sayf("%s", c.table(appGraph, c.writeOverview))
	}
	for _, note := range []struct {
		apps []string
		text string
	}{
		{proposal.Taken, "Left to other AppGraphs"},
		{appGraph.Spec.HoldExcept, "Left to auto-sync, so that they can repair Argo CD, Argo Workflows and syncdag"},
		{proposal.Manual, "Not automated today, so released only by `syncdag run --app`"},
		{in.rules.SetsLeftOut(in.Input), "Left out with all later sets of pull requests, so that no preview holds a release up"},
		{proposal.Barriers, "Given `barrier: true` for a migration hook, so neither these nor the apps before them are ever rolled back"},
		{proposal.Listed, "Chosen by name, so add later ones beside them to spec.sets or spec.parents"},
	} {
		if len(note.apps) > 0 {
			c.sayf("%s: %s", note.text, c.short(ordering.Some(note.apps)))
		}
	}
	if advice := proposal.Rollout.Advice; advice != "" {
		c.sayf("%s", c.short(advice))
	}
	if hold.SyncPassesApprovers(&appGraph.Spec) {
		c.sayf("warning: %s\n  %s", hold.ApproversRisk, hold.ApproversRemedy)
	}
	return nil
}

// suggestRings leaves their order to the person: a guess could put production first.
func (c *cli) suggestRings(appGraph *v1alpha1.AppGraph, in *loaded, onlyPrints bool) {
	grouping, found := adopt.FindGrouping(in.Input, ordering.StoredRules(appGraph))
	if !found {
		return
	}
	again := "run this again"
	if !onlyPrints {
		again = fmt.Sprintf("run `kubectl -n %s delete appgraph %s` before you resume it, and then this again", appGraph.Namespace, appGraph.Name)
	}
	c.sayf("The label %s could make rings of your clusters: %s.\n  To release those one after another, %s with their order: --rings %[1]s=FIRST,SECOND",
		grouping.Label, draw.Printable(grouping.String()), again)
}

// hookNames are those that an app's last sync ran, or that its files declare.
func (in *loaded) hookNames(app *ordering.App) []string {
	names := app.Hooks()
	if slices.Contains(in.WithHooks, app.ID()) && in.Has(app.ID()) {
		hooks, _ := in.Hooks(app.ID()) // those that cannot be rendered cannot be named
		for _, hook := range hooks {
			names = append(names, hook.Name)
		}
	}
	return names
}

func (c *cli) createProposed(ctx context.Context, appGraph *v1alpha1.AppGraph) error {
	switch err := c.connected.Create(ctx, appGraph, client.FieldValidation(metav1.FieldValidationStrict)); {
	case meta.IsNoMatchError(err):
		return errors.New("syncdag is not installed; run `syncdag install` first")
	case apierrors.IsBadRequest(err):
		// An older CRD would drop a field such as keepManual, and apps would be synced that nobody asked for.
		return fmt.Errorf("the cluster's CRD may be older than this syncdag; run `syncdag install` first: %w", err)
	case apierrors.IsAlreadyExists(err):
		return badInput("there is an AppGraph %s already; choose another with --name", appGraph.Name)
	case err != nil:
		return fmt.Errorf("creating the AppGraph: %w", err)
	}
	c.sayf("✔ AppGraph %s is created, and suspended. `syncdag resume %[1]s` takes the apps from auto-sync and releases them in this order.", appGraph.Name)
	return nil
}
