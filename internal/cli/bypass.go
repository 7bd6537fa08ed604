package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/view/draw"
)

// emergency is a person's sync of one app. It goes straight to Kubernetes, so it needs no controller,
// and the admission policy can see that it has its author's own name.
type emergency struct {
	app, by, reason string
	revisions       []string
	prune           bool
}

func (c *cli) bypass() *cobra.Command {
	command := &cobra.Command{
		Use: "bypass APP", Short: "Sync an app in your own name, past the order and the gates; works with no controller",
		Example: "  syncdag bypass web --reason INC-42\n  syncdag bypass web --revision 4f2a9c1 --reason 'INC-42: back to the last good one'",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: c.completeApps,
	}
	var sync emergency
	command.Flags().StringVar(&sync.reason, "reason", "", "shown with the operation in Argo CD")
	command.Flags().StringSliceVar(&sync.revisions, "revision", nil, "one for each source (default the newest)")
	command.Flags().BoolVar(&sync.prune, "prune", false, "also delete what is not in that revision")
	confirm := c.confirmFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if strings.TrimSpace(sync.reason) == "" {
			return badInput("say why with --reason")
		}
		if _, err := c.connect(); err != nil {
			return err
		}
		sync.app, sync.by = c.qualify(args[0]), c.whoAmI(ctx).Username
		app, err := c.appToBypass(ctx, sync)
		if err != nil {
			return err
		}
		if advice := app.Advice().Message; advice != "" {
			c.sayf("%s", draw.Printable(advice))
		}
		if err := confirm(ctx, sync.question()); err != nil {
			return err
		}
		if err := retry.OnError(retry.DefaultBackoff, jsonpatch.Overtaken, func() error { return c.startBypass(ctx, sync) }); err != nil {
			return err
		}
		c.sayf("✔ Argo CD is asked to sync %s, in the name of %s; `argocd app wait %[1]s` follows that", sync.app, sync.by)
		return nil
	}
	return command
}

func (c *cli) appToBypass(ctx context.Context, sync emergency) (*argoapi.Application, error) {
	app := &argoapi.Application{}
	switch err := c.connected.Get(ctx, step.Key(sync.app), app); {
	case apierrors.IsNotFound(err):
		return nil, badInput("there is no Application %s", sync.app)
	case err != nil:
		return nil, err
	case sync.by == "":
		return nil, errors.New("nothing was changed: the API server did not tell your name; `kubectl auth whoami` shows why")
	case len(app.Sources()) == 0:
		return nil, badInput("%s has no source", sync.app)
	case sync.revisions != nil && len(sync.revisions) != len(app.Sources()):
		return nil, badInput("give one --revision for each source, in their order; %s has %d", sync.app, len(app.Sources()))
	case app.IsOperating():
		return nil, fmt.Errorf("nothing was changed: %s is being synced by %s; wait, or run `argocd app terminate-op %[1]s`",
			sync.app, app.LastOperation().Initiator())
	}
	return app, nil
}

func (c *cli) startBypass(ctx context.Context, sync emergency) error {
	app, err := c.appToBypass(ctx, sync)
	if err != nil {
		return err
	}
	return c.connected.Patch(ctx, app, app.StartPatch(sync.operation(app)))
}

func (e emergency) question() string {
	target := "its newest revision"
	if e.revisions != nil {
		target = strings.Join(e.revisions, ", ")
	}
	if e.prune {
		target += ", deleting what that lacks"
	}
	return fmt.Sprintf("Sync %s to %s, past the order and the gates?", e.app, target)
}

// operation has none of syncdag's own notes, so that the controller records it as a sync by hand.
func (e emergency) operation(app *argoapi.Application) *argoapi.Operation {
	revisions := e.revisions
	if revisions == nil {
		for _, source := range app.Sources() {
			revisions = append(revisions, source.TargetRevision)
		}
	}
	operation := &argoapi.Operation{
		Sync:        app.PinnedOperation("", argoapi.KindSync, revisions).Sync,
		InitiatedBy: argoapi.Initiator{Username: e.by},
	}
	operation.Sync.Prune = e.prune
	operation.Note("Reason", e.reason)
	return operation
}
