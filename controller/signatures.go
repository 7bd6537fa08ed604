package controller

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
