package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

type runCommand struct {
	*cli
	source                                   *source
	release                                  *releaseFlags
	follower                                 *follower
	apps                                     []string
	withDependencies, withDependents, dryRun bool
	request                                  v1alpha1.Request
	// workflow is one to take over.
	workflow string
	// ofWorkflow are the flags that an AppGraph in the cluster has its own answers to.
	ofWorkflow []string
}

const runHelp = `Start a release and follow it; exits 1 if it fails.

With an AppGraph, this asks the controller. The flags from "` + string(jobChoose) + `" down do not
apply then, as its spec has those settings; only --live does, to tell its name from a path.

With paths or --live, this submits a workflow, and by default carries out its steps itself,
with your rights. If it is interrupted, the release waits for --workflow.`

func (c *cli) run() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [GRAPH | PATH...]",
		Short: "Start a release and follow it; exits 1 if it fails",
		Long:  runHelp,
		Example: "  syncdag run apps/\n  syncdag run platform --app web --with-dependencies --dry-run\n" +
			"  syncdag run platform --app web --ignore-dependencies --reason 'INC-42'",
	}
	flags := command.Flags()
	r := &runCommand{cli: c, source: c.sourceFlags(command), release: addReleaseFlags(command, "local; runner with --detach; pod with --service-account")}
	flags.VisitAll(func(flag *pflag.Flag) { r.ofWorkflow = append(r.ofWorkflow, flag.Name) })
	r.follower = c.followFlags(command)
	flags.StringSliceVar(&r.apps, "app", nil, "release only these apps")
	flags.BoolVar(&r.withDependencies, "with-dependencies", false, "also all that they come after")
	flags.BoolVar(&r.withDependents, "with-dependents", false, "also all that comes after them")
	flags.BoolVar(&r.dryRun, "dry-run", false, "refresh the apps, and show what would sync and why")
	flags.BoolVar(&r.request.IgnoreDependencies, "ignore-dependencies", false, "go past whatever the apps wait for; needs --reason")
	flags.BoolVar(&r.request.IgnoreWindow, "ignore-window", false, "with that, also pass a sync window of an AppGraph's app that has manualSync")
	flags.StringVar(&r.request.Reason, "reason", "", "recorded in an Event")
	flags.StringSliceVar(&r.request.Revisions, "revision", nil, "roll the one app back to this, and suspend it; one for each source")
	flags.StringVar(&r.workflow, "workflow", "", "go on with this workflow, which has local steps")
	jobPart.takes(command, "app", "with-dependencies", "with-dependents", "dry-run")
	jobHotfix.takes(command, "ignore-dependencies", "ignore-window", "reason")
	jobRollback.takes(command, "revision")
	jobTakeOver.takes(command, "workflow")
	cobra.CheckErr(command.RegisterFlagCompletionFunc("app", c.completeApps))
	command.RunE = r.run
	return command
}

func (r *runCommand) check() error {
	switch {
	case r.apps == nil && (r.withDependencies || r.withDependents || r.request.IgnoreDependencies):
		return badInput("name the apps with --app")
	case r.request.IgnoreDependencies && r.request.Reason == "":
		return badInput("--ignore-dependencies needs --reason, which is recorded in an Event")
	case r.request.IgnoreWindow && !r.request.IgnoreDependencies:
		return badInput("--ignore-window is for a hotfix, so it needs --ignore-dependencies and --reason")
	case r.request.Revisions != nil && (len(r.apps) != 1 || r.withDependencies || r.withDependents || r.dryRun):
		return badInput("--revision rolls back exactly one --app, and has no dry run")
	}
	return nil
}

func (r *runCommand) run(command *cobra.Command, args []string) error {
	ctx := command.Context()
	if err := r.check(); err != nil {
		return err
	}
	if r.workflow != "" {
		if len(args) > 0 || r.apps != nil || r.dryRun || r.follower.detach {
			return badInput("--workflow goes on with a workflow as it is, so it takes no paths, --app, --dry-run or --detach")
		}
		return r.takeOver(ctx)
	}
	if len(args) == 0 && !r.source.live {
		appGraph, err := r.graphOf(ctx, nil, append(r.apps, "")[0])
		if err != nil {
			return err
		}
		args, r.source.live = []string{appGraph.Name}, true
	}
	in, err := r.source.load(ctx, args)
	if err != nil {
		return err
	}
	options := r.release.options(in)
	order, faults := in.Order(options.Rules)
	if in.appGraph != nil {
		if i := slices.IndexFunc(r.ofWorkflow, func(name string) bool { return name != "live" && command.Flags().Changed(name) }); i >= 0 {
			return badInput("--%s does not apply to an AppGraph in the cluster; edit its spec", r.ofWorkflow[i])
		}
	} else if r.request.IgnoreWindow {
		return badInput("--ignore-window needs an AppGraph in the cluster")
	} else if r.warn(slices.Concat(faults, ordering.RunningAhead(in.Input, order).Merged(func(f ordering.Fault) string { return f.Remedy }))); faults.Err() != nil {
		return faults.Err()
	}
	chosen, err := r.choose(order)
	if err != nil {
		return err
	}
	if _, err := r.connect(); err != nil {
		return err
	}
	switch {
	case r.dryRun:
		return r.preview(ctx, in, order, chosen)
	case in.appGraph != nil:
		if r.apps != nil {
			r.request.Apps = chosen.Sorted()
		}
		return r.follower.request(ctx, in.appGraph, r.request)
	case r.request.Revisions != nil:
		return badInput("--revision needs an AppGraph, which keeps the app suspended afterwards; without one, use `argocd app sync --revision`")
	}
	if err := r.checkGates(ctx, chosen); err != nil {
		return err
	}
	if options.Spec.Steps == "" {
		options.Spec.Steps = defaultSteps(options.Spec, r.follower.detach)
	}
	return r.submit(ctx, order.Part(chosen, !r.request.IgnoreDependencies), options)
}

// defaultSteps are the quickest that fit. Who names a service account means the steps to have its rights, and those are a pod's.
func defaultSteps(spec v1alpha1.AppGraphSpec, detach bool) v1alpha1.Steps {
	switch {
	case spec.Workflow.ServiceAccount != "":
		return v1alpha1.StepsPod
	case detach:
		return v1alpha1.StepsRunner
	}
	return v1alpha1.StepsLocal
}

// checkGates refuses at once what the run's steps would refuse only in their turn.
func (r *runCommand) checkGates(ctx context.Context, chosen graph.Set) error {
	if r.release.ignoreGates {
		return nil
	}
	apps := map[string]*argoapi.Application{}
	for id := range chosen {
		apps[id] = nil
	}
	claims, err := step.Direct(r.connected).Claims(ctx, apps)
	if err != nil {
		return err
	}
	for _, id := range chosen.Sorted() {
		if forbidden := claims[id].Forbidden; forbidden != "" {
			return badInput("%s %s", id, forbidden)
		}
	}
	return nil
}

func (r *runCommand) choose(order *ordering.Order) (graph.Set, error) {
	if r.apps == nil {
		return graph.SetOf(slices.DeleteFunc(order.Selected(), func(id string) bool { return order.Nodes[id].OnlyByName })...), nil
	}
	named, err := r.pick(order.Selected(), r.apps...)
	chosen := graph.SetOf(named...)
	if r.withDependencies {
		for _, id := range named {
			maps.Copy(chosen, graph.SetOf(order.Lineage(id)...))
		}
		maps.Copy(chosen, order.Graph.Ancestors(named...))
	}
	if r.withDependents {
		for _, id := range named {
			maps.Copy(chosen, graph.SetOf(order.Family(id)...))
		}
		maps.Copy(chosen, order.Graph.Descendants(named...))
	}
	maps.DeleteFunc(chosen, func(id string, _ bool) bool {
		return !order.Nodes[id].Selected() || order.Nodes[id].OnlyByName && !slices.Contains(named, id)
	})
	return chosen, err
}

func (r *runCommand) submit(ctx context.Context, order *ordering.Order, options workflow.Options) error {
	output, err := workflow.Write(order, options)
	if err != nil {
		return err
	}
	r.warn(output.Warnings)
	wf, _ := output.Objects[len(output.Objects)-1].(*wfv1.Workflow)
	if err := r.checkSteps(ctx, options.Spec, order.Selected()); err != nil {
		return err
	}
	// Submit gives each run a template of its own, so that none changes under another.
	template, byReference := output.Objects[0].(*wfv1.WorkflowTemplate)
	if byReference {
		wf.Spec = template.Spec
	}
	if r.request.IgnoreDependencies {
		if err := r.recordOverride(ctx, order.Selected()); err != nil {
			return err
		}
	}
	if hasLocalSteps(wf) {
		err = r.submitLocal(ctx, wf, byReference, options.Spec.Workflow.Namespace)
	} else {
		err = runs.Submit(ctx, r.connected, wf, byReference)
	}
	if err != nil {
		return err
	}
	return r.follower.own(ctx, wf)
}

// checkSteps refuses steps that could not be carried out.
func (r *runCommand) checkSteps(ctx context.Context, spec v1alpha1.AppGraphSpec, apps []string) error {
	switch {
	case spec.Steps == v1alpha1.StepsLocal && r.follower.detach:
		return errLocalDetached
	case spec.Steps == v1alpha1.StepsLocal:
		return r.requireRights(ctx, r.rightsForApps(ctx, apps))
	case spec.Steps == v1alpha1.StepsRunner && r.follower.detach && spec.Workflow.ServiceAccount == "":
		return r.requireRunnerAccount(ctx, workflow.Namespace(spec))
	}
	return nil
}

// recordOverride leaves an Event on each app that goes past its dependencies.
func (r *runCommand) recordOverride(ctx context.Context, apps []string) error {
	for _, id := range apps {
		namespace, name := argoapi.SplitID(id)
		if err := r.connected.Create(ctx, &corev1.Event{
			ObjectMeta:     metav1.ObjectMeta{Namespace: namespace, GenerateName: name + "-"},
			InvolvedObject: corev1.ObjectReference{APIVersion: argoapi.GroupVersion.String(), Kind: "Application", Namespace: namespace, Name: name},
			Type:           corev1.EventTypeWarning, Reason: "DependenciesIgnored", Source: corev1.EventSource{Component: "syncdag"},
			Message:        cmp.Or(r.whoAmI(ctx).Username, "an unknown user") + " releases it past its dependencies: " + r.request.Reason,
			FirstTimestamp: metav1.Now(), LastTimestamp: metav1.Now(),
		}); err != nil {
			return err
		}
	}
	return nil
}
