package cli

import (
	"cmp"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// releaseFlags say how a workflow releases. generate and run share them.
type releaseFlags struct {
	flags                      *pflag.FlagSet
	name                       string
	inline, prune, ignoreGates bool
	timeout, settle            string
	parallelism                int64
	maxFailures                int
	workflow                   v1alpha1.WorkflowOptions
	steps, resync              *choice
}

// addReleaseFlags takes the words that describe the command's default steps.
func addReleaseFlags(command *cobra.Command, defaultSteps string) *releaseFlags {
	flags := command.Flags()
	r := &releaseFlags{flags: flags}
	flags.StringVar(&r.name, "name", "", "name of the workflow (default the AppGraph's, or release)")
	flags.BoolVar(&r.inline, "inline", false, "copy the templates in, so that no library need be installed")
	flags.BoolVar(&r.ignoreGates, "ignore-gates", false, "also sync apps that are behind the gates of an AppGraph, or that it has suspended or rolled back")
	flags.BoolVar(&r.workflow.PlatformUser, "platform-user", false, "with --inline, leave the pods' user ID to the platform, as OpenShift requires")
	flags.BoolVar(&r.prune, "prune", false, "prune every app, or with =false none (default each app's own policy)")
	flags.StringVar(&r.timeout, "timeout", "", "deadline of each step (default 10m)")
	flags.StringVar(&r.settle, "settle", "", "how long an app must stay Ready (default 0s)")
	flags.Int64Var(&r.parallelism, "parallelism", 0, "most steps at once")
	flags.IntVar(&r.maxFailures, "max-failures", 0, "start no more syncs once this many apps have failed")
	flags.StringVar(&r.workflow.Namespace, "workflow-namespace", "", "namespace of the workflow (default syncdag)")
	flags.StringVar(&r.workflow.ServiceAccount, "service-account", "", "service account of the steps (default syncdag-step)")
	flags.StringVar(&r.workflow.Image, "image", "", "the syncdag image (default the library's)")
	flags.StringVar(&r.workflow.InstanceID, "instance-id", "", "instanceID of the engine, if it has one")
	flags.BoolVar(&r.workflow.ByReference, "by-reference", false, "put the spec into a WorkflowTemplate, for an engine that has templateReferencing")
	r.steps = choiceFlag(command, "steps", "", "what carries out a step (default "+defaultSteps+")", "",
		string(v1alpha1.StepsPod), string(v1alpha1.StepsController), string(v1alpha1.StepsRunner), string(v1alpha1.StepsLocal))
	r.resync = choiceFlag(command, "resync", "", "sync an app again after its depends-on dependency (default Always)", "", string(v1alpha1.ResyncAlways), string(v1alpha1.ResyncNever))
	jobPolicy.takes(command, "ignore-gates", "prune", "timeout", "settle", "parallelism", "max-failures", "resync")
	jobSteps.takes(command, "steps", "name", "workflow-namespace", "service-account", "image", "inline", "platform-user", "instance-id", "by-reference")
	return r
}

// options lays the flags over what was loaded.
func (r *releaseFlags) options(in *loaded) workflow.Options {
	options := workflow.Options{Rules: in.rules, Name: cmp.Or(r.name, in.name), Inline: r.inline, IgnoreGates: r.ignoreGates}
	spec := &options.Spec
	policy := v1alpha1.Policy{Resync: v1alpha1.Resync(r.resync.value)}
	if r.flags.Changed("prune") {
		policy.Prune = &r.prune
	}
	if r.timeout != "" {
		policy.Timeout = ptr.To(v1alpha1.Duration(r.timeout))
	}
	if r.settle != "" {
		policy.Settle = ptr.To(v1alpha1.Duration(r.settle))
	}
	spec.Policy = spec.With(policy)
	if r.flags.Changed("parallelism") {
		spec.Parallelism = r.parallelism
	}
	if r.flags.Changed("max-failures") {
		spec.MaxFailures = r.maxFailures
	}
	spec.Steps = cmp.Or(v1alpha1.Steps(r.steps.value), spec.Steps)
	spec.Workflow.Namespace = cmp.Or(r.workflow.Namespace, spec.Workflow.Namespace)
	spec.Workflow.ServiceAccount = cmp.Or(r.workflow.ServiceAccount, spec.Workflow.ServiceAccount)
	spec.Workflow.Image = cmp.Or(r.workflow.Image, spec.Workflow.Image)
	spec.Workflow.InstanceID = cmp.Or(r.workflow.InstanceID, spec.Workflow.InstanceID)
	spec.Workflow.ByReference = r.workflow.ByReference || spec.Workflow.ByReference
	spec.Workflow.PlatformUser = r.workflow.PlatformUser || spec.Workflow.PlatformUser
	return options
}
