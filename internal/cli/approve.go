package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/cli/await"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/store/pages"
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
		return model.Signature("rejected", by, a.reason)
	}
	return model.Signature("approved", by, a.reason)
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
	approval := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{
		Graph: a.appGraph.Name, App: a.app, Release: offer.Release, Revisions: offer.Revisions, Question: a.record.Approval.Question,
		Reject: a.reject, By: user.Username, Groups: user.Groups, Reason: a.reason,
	}}
	approval.Namespace, approval.GenerateName = a.appGraph.Namespace, a.appGraph.Name+"-"
	if err := a.connected.Create(ctx, approval); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w\nThe Role syncdag-approver has that right", err)
	} else if err != nil {
		return err
	}
	return a.tellOutcome(ctx, approval)
}

func (a *approver) tellOutcome(ctx context.Context, approval *v1alpha1.Approval) error {
	spec := approval.Spec
	subject := fmt.Sprintf("%s at %s, release %d, was %s", a.app, argoapi.Short(spec.Revisions), spec.Release, a.signature(spec.By))
	switch record, err := a.awaitCount(ctx, approval); {
	case wait.Interrupted(err):
		a.sayf("! The controller has yet to act on Approval %s, and will once it runs; see `syncdag check`.", approval.Name)
	case err != nil:
		return err
	case record.LastVerdict == approval.Name:
		a.sayf("✔ %s", subject)
	case isSigned(record, approval):
		a.sayf("◷ %s; its gate needs someone else's approval too", subject)
	case record.Approval != nil && record.Approval.Question == spec.Question && record.Approval.Refusal != "":
		return fmt.Errorf("that did not count for %s: %s", a.app, record.Approval.Refusal)
	default:
		return fmt.Errorf("that did not count, as %s had just had another answer or left its gate; see `syncdag why %[1]s`", a.app)
	}
	return nil
}

func isSigned(record v1alpha1.AppStatus, approval *v1alpha1.Approval) bool {
	return record.Approval != nil && slices.ContainsFunc(record.Approval.Signatures, func(signature v1alpha1.Signature) bool { return signature.Approval == approval.Name })
}

// awaitCount returns the app's record once the controller has dealt with an Approval. It then lists that, or deletes it.
func (a *approver) awaitCount(ctx context.Context, approval *v1alpha1.Approval) (record v1alpha1.AppStatus, err error) {
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 15*time.Second, true, func(ctx context.Context) (bool, error) {
		gone := a.connected.Get(ctx, client.ObjectKeyFromObject(approval), &v1alpha1.Approval{})
		current, err := pages.Get(ctx, a.connected, client.ObjectKeyFromObject(a.appGraph))
		record = recordIn(current, a.app)
		return apierrors.IsNotFound(gone) || isSigned(record, approval), cmp.Or(client.IgnoreNotFound(gone), err)
	})
	return record, err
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
