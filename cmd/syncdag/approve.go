package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/review"
)

// approver is one `syncdag approve`.
type approver struct {
	*cli
	app, revision, reason string
	release               int64
	reject, dryRun        bool
	// appGraph is nil, and record empty, for an app that only generated workflows release.
	appGraph *v1alpha1.AppGraph
	record   v1alpha1.AppStatus
}

func (c *cli) approve() *cobra.Command {
	command := &cobra.Command{
		Use: "approve APP", Short: "Let an app pass its approve gate, with one release", Args: cobra.ExactArgs(1), ValidArgsFunction: c.completeApps,
		Example: "  syncdag approve shop-production --dry-run\n  syncdag approve shop-production --revision 4f2a9c1 --reason CHG-7",
	}
	a, unfinished := &approver{cli: c}, c.unfinishedFlag(command)
	command.Flags().BoolVar(&a.reject, "reject", false, "fail the gate instead")
	command.Flags().StringVar(&a.reason, "reason", "", "recorded on the gate")
	command.Flags().StringVar(&a.revision, "revision", "", "exactly this one, also if a newer one has reached the gate since")
	command.Flags().Int64Var(&a.release, "release", 0, "the same, by the number of an AppGraph's release")
	command.Flags().BoolVar(&a.dryRun, "dry-run", false, "only show the revision and what differs")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		a.app = c.qualify(args[0])
		if a.appGraph, _ = c.graphOf(ctx, nil, args[0]); a.appGraph != nil { // gates also work without an AppGraph
			a.record = recordIn(a.appGraph, a.app)
		}
		isNamed := a.revision != "" || a.release != 0
		if a.record.AwaitsApproval() || isNamed && a.record.Approval != nil {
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

func (a *approver) signature(ctx context.Context) string {
	if a.reject {
		return model.Signature("rejected", a.whoAmI(ctx), a.reason)
	}
	return model.Signature("approved", a.whoAmI(ctx), a.reason)
}

func (a *approver) answerAppGraph(ctx context.Context) error {
	if a.revision == "" && a.release == 0 {
		a.release = a.record.Approval.Release
	}
	offer, err := review.Named(a.record, a.revision, a.release)
	if err != nil {
		return err
	}
	a.showReview(ctx, offer)
	if a.dryRun {
		return nil
	}
	approval := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{
		Graph: a.appGraph.Name, App: a.app, Release: offer.Release, Revisions: offer.Revisions, Question: a.record.Approval.Question,
		Reject: a.reject, By: a.whoAmI(ctx), Reason: a.reason,
	}}
	approval.Namespace, approval.GenerateName = a.appGraph.Namespace, a.appGraph.Name+"-"
	if err := a.connected.Create(ctx, approval); apierrors.IsForbidden(err) {
		return fmt.Errorf("%w\nThe Role syncdag-approver has that right", err)
	} else if err != nil {
		return err
	}
	switch counted, err := a.awaitCount(ctx, approval); {
	case wait.Interrupted(err):
		a.sayf("! The controller has yet to act on Approval %s, and will once it runs; see `syncdag check`.", approval.Name)
	case err != nil:
		return err
	case !counted:
		return fmt.Errorf("that did not count, as %s had just had another answer or left its gate; see `syncdag why %[1]s`", a.app)
	}
	a.sayf("✔ %s at %s, release %d, was %s", a.app, argoapi.Short(offer.Revisions), offer.Release, a.signature(ctx))
	return nil
}

// awaitCount waits until the controller has dealt with an Approval, which it then deletes.
func (a *approver) awaitCount(ctx context.Context, approval *v1alpha1.Approval) (counted bool, err error) {
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 15*time.Second, true, func(ctx context.Context) (bool, error) {
		err := a.connected.Get(ctx, client.ObjectKeyFromObject(approval), &v1alpha1.Approval{})
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	})
	if err != nil {
		return false, err
	}
	current := &v1alpha1.AppGraph{}
	err = a.connected.Get(ctx, client.ObjectKeyFromObject(a.appGraph), current)
	return recordIn(current, a.app).LastVerdict == approval.Name, err
}

func (a *approver) showReview(ctx context.Context, offer v1alpha1.Offer) {
	if found := a.review(ctx, a.app, a.record, offer); found != nil {
		a.sayf("%s", strings.TrimSuffix(a.describeReview(found), "\n"))
	}
}

func (c *cli) whoAmI(ctx context.Context) string {
	review := &authenticationv1.SelfSubjectReview{}
	if err := c.connected.Create(ctx, review); err != nil {
		return "an unknown user"
	}
	return review.Status.UserInfo.Username
}
