package dashboard

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/store/approval"
	"github.com/syncdag/syncdag/internal/view/live"
)

// Cluster is the user's way to it, as the other commands take it. It is the dashboard's live.Actor.
type Cluster struct {
	Client client.Client
	// Find returns the AppGraph that the user means.
	Find   func(context.Context) (*v1alpha1.AppGraph, error)
	WhoAmI func(context.Context) authenticationv1.UserInfo
	Ask    func(context.Context, *v1alpha1.AppGraph, v1alpha1.Request) (*v1alpha1.Answer, error)
	// Absence says that no controller is running. It can take seconds.
	Absence  func(context.Context, *v1alpha1.AppGraph) string
	Diagnose func(context.Context, []v1alpha1.AppStatus)
}

// Answer does what `syncdag approve` does.
func (c Cluster) Answer(ctx context.Context, appGraph *v1alpha1.AppGraph, spec v1alpha1.ApprovalSpec) (string, error) {
	user := c.WhoAmI(ctx)
	spec.By, spec.Groups = user.Username, user.Groups
	return approval.Give(ctx, c.Client, appGraph, &v1alpha1.Approval{Spec: spec})
}

// Retry does what `syncdag retry --app` does.
func (c Cluster) Retry(ctx context.Context, appGraph *v1alpha1.AppGraph, id string) (string, error) {
	answer, err := c.Ask(ctx, appGraph, v1alpha1.Request{Apps: []string{id}})
	if err != nil {
		return "", err
	}
	return live.RetryOutcome(id, answer)
}
