package cli

import (
	"context"
	"errors"
	"os"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/progress"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// follower shows a run to its end.
type follower struct {
	*cli
	format          *choice
	detach, noColor bool
}

func (c *cli) followFlags(command *cobra.Command) *follower {
	f := &follower{cli: c, format: outputFlag(command, "text", "json")}
	command.Flags().BoolVar(&f.detach, "detach", false, "print the workflow's name and do not wait")
	command.Flags().BoolVar(&f.noColor, "no-color", false, "use no colour; NO_COLOR does the same")
	jobFollow.takes(command, "output", "detach", "no-color")
	return f
}

func (f *follower) display(key client.ObjectKey) func(progress.Run) {
	if _, _, isTerminal := terminalSize(f.stderr); !isTerminal {
		f.sayf("Following workflow %s", key)
		return progress.Lines(f.stderr)
	}
	return progress.Live(f.stderr, func() (int, int) {
		width, height, _ := terminalSize(f.stderr)
		return width, height
	}, !f.noColor && os.Getenv("NO_COLOR") == "")
}

var errLocalDetached = badInput("local steps are carried out by this command, so it cannot --detach; use --steps runner")

// own follows a workflow that this command has submitted, and does for it what no controller may be there to do.
func (f *follower) own(parent context.Context, wf *wfv1.Workflow) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	go runs.TouchWhenPodsEnd(ctx, f.connected, wf.Namespace, func(name string) bool { return name == wf.Name })
	if hasLocalSteps(wf) {
		return f.carry(ctx, client.ObjectKeyFromObject(wf))
	}
	return f.follow(ctx, client.ObjectKeyFromObject(wf))
}

func (f *follower) follow(ctx context.Context, key client.ObjectKey) error {
	if f.detach {
		return printAs(f.cli, f.format, progress.Run{Namespace: key.Namespace, Name: key.Name}, key.Name+"\n")
	}
	run, err := f.watch(ctx, key)
	if errors.Is(err, context.Canceled) {
		f.sayf("\n%s goes on without you. Still running: %s\nTo stop it: syncdag stop %s --workflow-namespace %s",
			key.Name, ordering.Some(run.Named(wfv1.NodeRunning, wfv1.NodePending)), key.Name, key.Namespace)
		return errReported
	}
	return f.conclude(run, err)
}

func (f *follower) watch(ctx context.Context, key client.ObjectKey) (progress.Run, error) {
	show, hinted := f.display(key), false
	last, err := progress.Follow(ctx, f.connected, key, func(run progress.Run) {
		// An engine takes a new Workflow up at once.
		if run.Phase == "" && run.Seconds > 10 && !hinted {
			f.sayf("Argo Workflows has not taken %s up. It may be down, serve another namespace or have an instanceID; `syncdag check` tells.", key.Name)
			// The live view would draw over that line.
			show, hinted = f.display(key), true
		}
		show(run)
	})
	f.addLastLines(ctx, last)
	return last, err
}

// conclude prints how a run that was watched to its end has gone.
func (f *follower) conclude(run progress.Run, err error) error {
	if err != nil {
		return err
	}
	if run.Phase == wfv1.WorkflowError || run.Phase == wfv1.WorkflowFailed && len(run.CriticalPath) == 0 {
		defer f.sayf("If the engine refused the workflow, `syncdag check` tells what it needs.")
	}
	if err := printAs(f.cli, f.format, run, run.Summary()); err != nil || run.Phase == wfv1.WorkflowSucceeded {
		return err
	}
	return errReported
}

// request has the controller start a run, and follows it. Apps that must wait
// for that run, such as a parent's children, are asked for again after it.
func (f *follower) request(ctx context.Context, appGraph *v1alpha1.AppGraph, request v1alpha1.Request) error {
	for {
		answer, err := f.ask(ctx, appGraph, request)
		if err != nil {
			return err
		}
		if answer.Run == 0 && answer.Refused == "" {
			f.sayf("✔ %s goes through its gates again; `syncdag status` follows it", ordering.Some(request.Apps))
			return nil
		}
		if answer.Run == 0 {
			f.sayf("Not released:\n%s", answer.Refused)
			return errReported
		}
		err = f.followRun(ctx, appGraph, answer.Run)
		if answer.Left == nil {
			return err
		}
		if err != nil || f.detach {
			f.sayf("Not released:\n%s", answer.Refused)
			return errors.Join(err, errReported)
		}
		request.Apps = answer.Left
	}
}
