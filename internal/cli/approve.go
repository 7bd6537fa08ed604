package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/cli/await"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/approval"
	"github.com/syncdag/syncdag/internal/view/review"
)

// approver is one `syncdag approve`.
type approver struct {
	*cli
	app, revision, reason string
	release               int64
	reject, dryRun        bool
	flags                 *pflag.FlagSet
	// mayAsk means that there is a person to ask which release is meant.
	mayAsk bool
	// appGraph is nil, and record empty, for an app that only generated workflows release.
	appGraph *v1alpha1.AppGraph
	record   v1alpha1.AppStatus
}

func (c *cli) approve() *cobra.Command {
	command := &cobra.Command{
		Use: "approve APP | ring:NAME", Short: "Let an app or a ring pass its approve gate, with one release", Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeApps,
		Example: "  syncdag approve shop-production --dry-run\n  syncdag approve shop-production --release 7 --reason CHG-7\n" +
			"  syncdag approve ring:prod --revision 4f2a9c1",
	}
	a, unfinished := &approver{cli: c, flags: command.Flags(), mayAsk: c.hasTerminal()}, c.unfinishedFlag(command)
	command.Flags().BoolVar(&a.reject, "reject", false, "fail the gate instead")
	command.Flags().StringVar(&a.reason, "reason", "", "recorded on the gate")
	command.Flags().Int64Var(&a.release, "release", 0, "exactly this one, also if a newer one has reached the gate since")
	command.Flags().StringVar(&a.revision, "revision", "", "the same, by its commit or chart version")
	graphName := command.Flags().String("graph", "", "the AppGraph, where several have a ring of that name")
	command.Flags().BoolVar(&a.dryRun, "dry-run", false, "only show the release, what differs, and the command that approves it")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		// An empty variable in a script must not stand for whatever is at the gate.
		if !a.isNamed() && (a.flags.Changed("release") || a.flags.Changed("revision")) {
			return badInput("--release needs a number above zero, and --revision a commit")
		}
		a.app = c.qualify(args[0])
		var err error
		a.appGraph, err = c.graphOf(ctx, strings.Fields(*graphName), args[0])
		// An app's gates also work without an AppGraph.
		if err != nil && (v1alpha1.IsRing(a.app) || *graphName != "") {
			return err
		}
		if a.appGraph != nil {
			a.record = recordIn(a.appGraph, a.app)
		}
		isOnOffer := func(offer v1alpha1.Offer) bool { return argoapi.Names(a.revision, offer.Revisions) }
		// A chart's version comes first, as a tag may have the same name.
		if a.revision != "" && !slices.ContainsFunc(review.Offers(a.record), isOnOffer) {
			a.revision = await.FindCommit(ctx, ".", a.revision, false).Revision
		}
		if a.record.AwaitsApproval() || a.isNamed() && len(review.Offers(a.record)) > 0 {
			return a.answerAppGraph(ctx)
		}
		workflows, err := unfinished(ctx)
		if err != nil && a.appGraph == nil {
			return err
		}
		return a.answerWorkflow(ctx, workflows)
	}
	return command
}

func (a *approver) isNamed() bool { return a.revision != "" || a.release != 0 }

func (a *approver) signature(by string) string {
	if a.reject {
		return record.Signature("rejected", by, a.reason)
	}
	return record.Signature("approved", by, a.reason)
}

func (a *approver) meantOffer(ctx context.Context) (v1alpha1.Offer, error) {
	if a.isNamed() {
		return review.Named(a.record, a.revision, a.release)
	}
	if doubt := review.Doubt(a.record); doubt != "" && !a.dryRun {
		return a.which(ctx, doubt, review.Offers(a.record))
	}
	return review.AskedFor(a.record), nil
}

func (a *approver) answerAppGraph(ctx context.Context) error {
	offer, err := a.meantOffer(ctx)
	if err != nil {
		return err
	}
	a.showReview(ctx, offer)
	if a.dryRun {
		a.endDryRun(offer)
		return nil
	}
	user := a.whoAmI(ctx)
	outcome, err := approval.Give(ctx, a.connected, a.appGraph, &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{
		Graph: a.appGraph.Name, App: a.app, Release: offer.Release, Revisions: offer.Revisions, Question: a.record.Approval.Question,
		Reject: a.reject, By: user.Username, Groups: user.Groups, Reason: a.reason,
	}})
	if err == nil {
		a.sayf("%s", outcome)
	}
	return err
}

func (a *approver) showReview(ctx context.Context, offer v1alpha1.Offer) {
	if found := a.review(ctx, a.appGraph, a.app, offer); found != nil {
		a.sayf("%s", strings.TrimSuffix(a.describeReview(found), "\n"))
	}
}

// whoAmI is empty where the API server does not say.
func (c *cli) whoAmI(ctx context.Context) authenticationv1.UserInfo {
	review := &authenticationv1.SelfSubjectReview{}
	_ = c.connected.Create(ctx, review)
	return review.Status.UserInfo
}
