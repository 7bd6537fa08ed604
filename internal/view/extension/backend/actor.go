package backend

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/store/approval"
	"github.com/syncdag/syncdag/internal/store/request"
	"github.com/syncdag/syncdag/internal/view/live"
)

// actor is a live.Actor for a user of Argo CD. The admission policy lets the controller sign only with its own name, so the user's goes beside that.
type actor struct {
	cluster Cluster
	user    string
}

func (a actor) Answer(ctx context.Context, appGraph *v1alpha1.AppGraph, spec v1alpha1.ApprovalSpec) (string, error) {
	spec.By, spec.ArgoCDUser = a.cluster.User, a.user
	return approval.Give(ctx, a.cluster.Direct, appGraph, &v1alpha1.Approval{Spec: spec})
}

func (a actor) Retry(ctx context.Context, appGraph *v1alpha1.AppGraph, id string) (string, error) {
	asker := request.Asker{Client: a.cluster.Direct, AppGraph: client.ObjectKeyFromObject(appGraph), Signer: a.cluster.User, Say: func(string, ...any) {}}
	answer, err := asker.Ask(ctx, v1alpha1.Request{Apps: []string{id}, By: a.user})
	if err != nil {
		return "", err
	}
	return live.RetryOutcome(id, answer)
}
