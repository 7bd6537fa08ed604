package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/generator"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow"
)

const podStepsNote = "note: each app gets a pod, and a stock Argo Workflows waits about 10 s at every edge of the order. " +
	"--steps runner has no such wait; --steps pod keeps the pods and hides this note."

func (c *cli) generate() *cobra.Command {
	command := &cobra.Command{
		Use:     "generate PATH... | -",
		Short:   "Print the Argo Workflow that releases apps in order",
		Example: "  syncdag generate apps/ | kubectl create -f -\n  helm template ./chart | syncdag generate - --kind WorkflowTemplate",
	}
	source, release, format := c.sourceFlags(command), addReleaseFlags(command, "pod"), outputFlag(command, "yaml", "json")
	kind := choiceFlag(command, "kind", "", "what holds the DAG (default Workflow)", "",
		string(workflow.KindWorkflow), string(workflow.KindWorkflowTemplate), string(workflow.KindClusterWorkflowTemplate), string(workflow.KindCronWorkflow))
	trigger := choiceFlag(command, "trigger", "", "also print what starts it on an event", "", string(workflow.TriggerBinding), string(workflow.TriggerSensor))
	schedule := command.Flags().String("schedule", "", "cron schedule of a CronWorkflow")
	timeZone := command.Flags().String("timezone", "", "time zone of the schedule (default the engine's)")
	eventSource := command.Flags().String("event-source", "", "source/event that a sensor listens to (default webhook/NAME)")
	command.RunE = func(command *cobra.Command, args []string) error {
		in, err := source.load(command.Context(), args)
		if err != nil {
			return err
		}
		options := release.options(in)
		options.Kind, options.Trigger, options.Schedule, options.EventSource = workflow.Kind(kind.value), workflow.Trigger(trigger.value), *schedule, *eventSource
		if options.TimeZone = *timeZone; options.Spec.Steps == v1alpha1.StepsLocal {
			return badInput("local steps are carried out by `syncdag run`; for a workflow that needs no terminal, use --steps runner")
		}
		output, err := generator.Generate(in.Input, options)
		var faults ordering.Faults
		if err != nil && !errors.As(err, &faults) {
			return err
		}
		faults = in.With(append(faults, output.Warnings...))
		if c.warn(faults); faults.Err() != nil {
			return faults.Err()
		}
		if options.Spec.Steps == "" {
			c.sayf("%s", podStepsNote)
		}
		if format.value == "json" {
			return c.printEncoded(output.JSON())
		}
		return c.printEncoded(output.YAML())
	}
	return command
}
