package cli

import (
	"context"
	"fmt"
	"slices"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/hold"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

func (c *cli) resume() *cobra.Command {
	var part *fleetFlags
	command := c.graphCommand("resume", "Release a graph or a workflow again, or apps that were suspended or rolled back", func(command *cobra.Command, appGraph *v1alpha1.AppGraph, apps []string) error {
		apps, err := part.addTo(apps, appGraph)
		if err != nil {
			return err
		}
		if apps == nil && appGraph.Spec.Suspend {
			if err := c.refuseSuspendedInGit(command.Context(), appGraph); err != nil {
				return err
			}
		}
		if err := c.editSpec(command.Context(), appGraph, func(spec *v1alpha1.AppGraphSpec) {
			if spec.StartSuspended && apps == nil {
				// The controller suspends an AppGraph as it adds this, which it may have yet to do.
				controllerutil.AddFinalizer(appGraph, v1alpha1.Finalizer)
			}
			spec.Suspend = spec.Suspend && apps != nil
			spec.SuspendedApps = slices.DeleteFunc(spec.SuspendedApps, func(name string) bool { return slices.Contains(apps, argoapi.Qualify(name, appGraph.Namespace)) })
		}); err != nil {
			return err
		}
		for _, id := range apps {
			if ordering.StoredRules(appGraph).Names(appGraph.Spec.SuspendedApps, id) {
				return badInput("a pattern in spec.suspendedApps still matches %s; edit the AppGraph", id)
			}
		}
		if rolledBack := slices.DeleteFunc(slices.Clone(apps), func(id string) bool { return !recordIn(appGraph, id).RolledBack }); len(rolledBack) > 0 {
			if _, err := c.ask(command.Context(), appGraph, v1alpha1.Request{Apps: rolledBack, Resume: true}); err != nil {
				return err
			}
		}
		c.sayf("✔ resumed %s", subjectOf(appGraph, apps))
		return nil
	})
	part = addFleetFlags(command)
	return c.orOnWorkflow(command, func(ctx context.Context, wf *wfv1.Workflow) error {
		if err := runs.Suspend(ctx, c.connected, wf, false); err != nil {
			return err
		}
		c.sayf("✔ resumed %s", wf.Name)
		return nil
	})
}

// refuseSuspendedInGit keeps self-heal from undoing a resume a moment later.
func (c *cli) refuseSuspendedInGit(ctx context.Context, appGraph *v1alpha1.AppGraph) error {
	in, _ := kube.ReadInput(ctx, c.connected, []string{appGraph.Namespace}) // one who may not read the apps may still resume
	inGit := hold.FindInGit(in, appGraph)
	if inGit == nil || !inGit.Suspends || !inGit.Synced || !inGit.By.Automated().SelfHeal {
		return nil
	}
	return fmt.Errorf("nothing was changed, as self-heal would suspend it again. %s\nRemove `suspend: true` there; that commit resumes it", whereInGit(ctx, appGraph, inGit))
}
