package cli

import (
	"context"
	"fmt"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/wording"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/workflow"
)

// review is nil where the revisions are not known. It has only what the user may read. appGraph may be nil.
func (c *cli) review(ctx context.Context, appGraph *v1alpha1.AppGraph, id string, record v1alpha1.AppStatus, offer v1alpha1.Offer) *review.Review {
	if len(offer.Revisions) == 0 {
		return nil
	}
	found := review.New(id, record, offer)
	found.Commits = review.Commits(ctx, ".", found.Released, found.Revisions)
	if v1alpha1.IsRing(id) {
		in, _ := kube.ReadInput(ctx, c.connected, ordering.StoredRules(appGraph).Spec.Namespaces) // without the apps, only what differs is missing
		found.AddRing(appGraph, in.Apps)
	} else if app := (&argoapi.Application{}); c.connected.Get(ctx, step.Key(id), app) == nil {
		specs := &v1alpha1.EarlierSpecList{}
		_ = c.connected.List(ctx, specs, client.InNamespace(app.Namespace)) // without them, only the changes to the spec are missing
		found.AddApp(app, specs.Items, record.Spec, offer.Spec)
	}
	if appGraph != nil {
		found.Command = wording.ApproveCommand(appGraph.Name, id, offer)
		runs := &wfv1.WorkflowList{}
		ofRelease := client.MatchingLabels{v1alpha1.LabelGraphUID: string(appGraph.UID), v1alpha1.LabelRelease: fmt.Sprint(offer.Release)}
		_ = c.connected.List(ctx, runs, client.InNamespace(workflow.Namespace(appGraph.Spec)), ofRelease) // likewise the gates
		found.AddGates(runs.Items)
	}
	return &found
}

// reviews has one for each of the apps that waits for approval.
func (c *cli) reviews(ctx context.Context, appGraph *v1alpha1.AppGraph, records []v1alpha1.AppStatus) (reviews []*review.Review) {
	for _, record := range records {
		if !record.AwaitsApproval() || len(reviews) == mostDiagnoses {
			continue
		}
		if found := c.review(ctx, appGraph, record.Name, record, review.AskedFor(record)); found != nil {
			reviews = append(reviews, found)
		}
	}
	return reviews
}

func (c *cli) describeReview(found *review.Review) string {
	var text strings.Builder
	for _, line := range found.Lines() {
		text.WriteString(c.short(line) + "\n")
	}
	return text.String()
}
