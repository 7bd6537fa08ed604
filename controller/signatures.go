package controller

import (
	"context"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
)

// proveSignatures tries the admission policy once for each Approval and signed request, when it is first seen.
func (p *pass) proveSignatures(ctx context.Context, snapshot *model.Snapshot) error {
	var signed []string
	for i := range snapshot.Approvals {
		signed = append(signed, snapshot.Approvals[i].Name)
	}
	if p.graph.Annotations[v1alpha1.AnnotationSigned] != "" {
		signed = append(signed, p.graph.Annotations[v1alpha1.AnnotationRequest])
	}
	snapshot.Proven = map[string]bool{}
	for _, key := range signed {
		proven, tried := p.memory.proven[key]
		if !tried {
			var err error
			if proven, err = p.refusesForgery(ctx); err != nil {
				return err
			}
		}
		snapshot.Proven[key] = proven
	}
	p.memory.proven = snapshot.Proven
	snapshot.ControllerUser = p.User
	return nil
}

// refusesForgery asks the API server, in a dry run, whether it would take an Approval in someone else's name.
func (p *pass) refusesForgery(ctx context.Context) (bool, error) {
	forged := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{By: "someone else", Revisions: []string{}}}
	forged.Namespace, forged.GenerateName = p.graph.Namespace, "trial-"
	err := p.Direct.Create(ctx, forged, client.DryRunAll)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) {
		return strings.Contains(err.Error(), "'"+v1alpha1.SignaturePolicy+"'"), nil
	}
	return false, err
}

// ownUser is empty before Kubernetes 1.28, which has no admission policies either.
func ownUser(ctx context.Context, c client.Client) (string, error) {
	review := &authenticationv1.SelfSubjectReview{}
	err := c.Create(ctx, review)
	if err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
		return "", fmt.Errorf("asking the API server for the controller's own name: %w", err)
	}
	return review.Status.UserInfo.Username, nil
}
