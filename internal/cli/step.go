package cli

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/diagnose"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/standalone/executor"
	"github.com/syncdag/syncdag/internal/standalone/gate"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/templates"
)

// These are not a step's verdicts, so the library retries the pod: after the first without limit.
const (
	exitNeedsTime   = 3
	exitInterrupted = 143
)

func (c *cli) step() *cobra.Command {
	parent := &cobra.Command{
		Use:   "step",
		Short: "Carry out one step of a workflow; the template library calls this",
		Long:  "Carry out one step of a workflow. Here --namespace is the workflow's, which holds the plan.",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return badInput("name a step: %s", strings.Join(slices.Concat(templates.Steps, slices.Sorted(maps.Keys(gate.Summaries))), ", "))
		},
	}
	flags := parent.PersistentFlags()
	argoCDNamespace := flags.String("argocd-namespace", v1alpha1.DefaultArgoCDNamespace, "namespace of apps that are named without one")
	messageFile := flags.String("message-file", "", "also write the last line to this file")
	workflow := flags.String("workflow", "", "name of the Workflow, which owns the plan")
	uid := flags.String("workflow-uid", "", "UID of the Workflow, by which a restarted step knows its own sync")
	attempt := flags.Int("attempt", 0, "how many pods have been lost before this one")
	restarts := flags.Bool("restarts", false, "at the deadline of a step that has waited for a person or a hook, exit 3 and leave its sync running")
	lastLine := func(message string) {
		if *messageFile != "" {
			_ = os.WriteFile(*messageFile, []byte(message), 0o600) // the log has it too
		}
	}
	parent.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		lastLine(err.Error())
		return err
	})
	inWorkflowsNamespace := func(name string) client.ObjectKey {
		return client.ObjectKey{Namespace: cmp.Or(c.overrides.Context.Namespace, v1alpha1.DefaultWorkflowNamespace), Name: name}
	}
	parent.AddCommand(&cobra.Command{
		Use: templates.Runner, Short: "Carry out all the steps of --workflow", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			err := c.runRunner(command.Context(), inWorkflowsNamespace(*workflow), *argoCDNamespace)
			if err != nil {
				lastLine(err.Error())
			}
			return err
		},
	})
	for _, name := range templates.Steps {
		template := step.New(name)
		command := &cobra.Command{Use: name, Short: template.Summary, Args: cobra.NoArgs}
		command.Flags().AddFlagSet(template.Flags)
		command.RunE = func(command *cobra.Command, _ []string) error {
			if err := template.Check(); err != nil {
				lastLine(err.Error())
				return badInput("%w", err)
			}
			config, err := c.restConfig()
			if err != nil {
				lastLine(err.Error())
				return err
			}
			cluster, err := kube.NewStepClient(config)
			if err != nil {
				return err
			}
			c.windsDown.Store(true)
			outcome, err := template.Run(command.Context(), step.Environment{
				Cluster: step.Direct(cluster), ArgoCDNamespace: *argoCDNamespace, Workflow: *workflow, WorkflowUID: types.UID(*uid),
				Diagnose: diagnose.New(kube.Unthrottled(config)).Clause, Restarts: *restarts,
				Again: *attempt == 0, Since: time.Now(), Report: func(progress step.Progress) { c.sayf("%s", progress.Message) },
				Plans: func(name string) step.Store {
					return step.PlanConfigMap{Client: cluster, Key: inWorkflowsNamespace(name)}
				},
			})
			if errors.Is(err, step.ErrNeedsTime) {
				lastLine(err.Error())
				return exitError{exitNeedsTime, err}
			} else if err != nil {
				return exitError{exitInterrupted, err}
			}
			lastLine(outcome.Message)
			if outcome.Verb != logic.Done {
				c.sayf("%s", outcome.Message)
				return errReported
			}
			return c.print(outcome.Message + "\n")
		}
		parent.AddCommand(command)
	}
	for name := range gate.Summaries {
		parent.AddCommand(c.gateStep(name, lastLine))
	}
	return parent
}

// gateStep's own --namespace and --cluster hide those of the kubeconfig, which a pod does not need.
func (c *cli) gateStep(name string, lastLine func(string)) *cobra.Command {
	command := &cobra.Command{Use: name, Short: gate.Summaries[name], Args: cobra.NoArgs}
	call, secretDir := gate.New(name, command.Flags()), ""
	if name == templates.Prometheus {
		command.Flags().StringVar(&secretDir, "secret-dir", ".", "the folder at which --secret is mounted")
	}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := call.Check(); err != nil {
			lastLine(err.Error())
			return badInput("%w", err)
		}
		var reporting sync.Mutex
		report := func(line string) {
			reporting.Lock()
			defer reporting.Unlock()
			c.sayf("%s", argoapi.OneLine(line))
			lastLine(argoapi.OneLine(line))
		}
		connect := func() (client.WithWatch, error) {
			config, err := c.restConfig()
			if err != nil {
				return nil, err
			}
			return kube.NewClient(config)
		}
		c.windsDown.Store(true)
		switch err := call.Run(command.Context(), gate.Environment{Cluster: connect, Secret: os.DirFS(secretDir), Report: report}); {
		case err == nil:
			return nil
		case command.Context().Err() != nil:
			return exitError{exitInterrupted, err}
		default:
			report(err.Error())
			return errReported
		}
	}
	return command
}

// runRunner fails where a step did, so that `argo retry` starts a new runner too.
func (c *cli) runRunner(ctx context.Context, workflow client.ObjectKey, argoCDNamespace string) error {
	if workflow.Name == "" {
		return badInput("name the workflow with --workflow")
	}
	runner, err := c.standalone(workflow, argoCDNamespace, c.logger(true))
	if err != nil {
		return err
	}
	switch err := runner.Run(ctx); {
	case err == nil, errors.Is(err, executor.ErrStepsFailed), apierrors.IsForbidden(err):
		return err
	default:
		return exitError{exitInterrupted, err}
	}
}
