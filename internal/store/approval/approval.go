// Package approval hands a person's verdict to the controller, and tells whether it has counted.
package approval

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/pages"
)

// Give names and creates an Approval, and waits for the controller. It returns a sentence for its author.
func Give(ctx context.Context, cluster client.Client, appGraph *v1alpha1.AppGraph, approval *v1alpha1.Approval) (string, error) {
	approval.Namespace, approval.GenerateName = appGraph.Namespace, appGraph.Name+"-"
	if err := cluster.Create(ctx, approval); apierrors.IsForbidden(err) {
		return "", fmt.Errorf("%w\nThe Role syncdag-approver has that right", err)
	} else if err != nil {
		return "", err
	}
	spec := approval.Spec
	switch record, err := awaitCount(ctx, cluster, appGraph, approval); {
	case wait.Interrupted(err):
		return fmt.Sprintf("! The controller has yet to act on Approval %s, and will once it runs; see `syncdag check`.", approval.Name), nil
	case err != nil:
		return "", err
	case record.LastVerdict == approval.Name:
		return "✔ " + describe(spec), nil
	case isSigned(record, approval):
		return "◷ " + describe(spec) + "; its gate needs someone else's approval too", nil
	case record.Approval != nil && record.Approval.Question == spec.Question && record.Approval.Refusal != "":
		return "", fmt.Errorf("that did not count for %s: %s", spec.App, record.Approval.Refusal)
	}
	return "", fmt.Errorf("that did not count, as %s had just had another answer or left its gate; see `syncdag why %[1]s`", spec.App)
}

func describe(spec v1alpha1.ApprovalSpec) string {
	verdict := "approved"
	if spec.Reject {
		verdict = "rejected"
	}
	return fmt.Sprintf("%s at %s, release %d, was %s", spec.App, argoapi.Short(spec.Revisions), spec.Release, record.Signature(verdict, spec.Person(), spec.Reason))
}

func isSigned(record v1alpha1.AppStatus, approval *v1alpha1.Approval) bool {
	isIt := func(signature v1alpha1.Signature) bool { return signature.Approval == approval.Name }
	return record.Approval != nil && slices.ContainsFunc(record.Approval.Signatures, isIt)
}

// awaitCount returns the app's record once the controller has dealt with an Approval. It then lists that, or deletes it.
func awaitCount(ctx context.Context, cluster client.Reader, appGraph *v1alpha1.AppGraph, approval *v1alpha1.Approval) (record v1alpha1.AppStatus, err error) {
	err = wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, 15*time.Second, true, func(ctx context.Context) (bool, error) {
		gone := cluster.Get(ctx, client.ObjectKeyFromObject(approval), &v1alpha1.Approval{})
		current, err := pages.Get(ctx, cluster, client.ObjectKeyFromObject(appGraph))
		record = ptr.Deref(current.Status.Record(approval.Spec.App), v1alpha1.AppStatus{})
		return apierrors.IsNotFound(gone) || isSigned(record, approval), cmp.Or(client.IgnoreNotFound(gone), err)
	})
	return record, err
}
