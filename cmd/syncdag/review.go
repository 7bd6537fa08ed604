package main

import (
	"context"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/review"
	"github.com/syncdag/syncdag/internal/step"
)

// review is nil where the revisions are not known, or the user may not read the app.
func (c *cli) review(ctx context.Context, id string, record v1alpha1.AppStatus, offer v1alpha1.Offer) *review.Review {
	app := &argoapi.Application{}
	if offer.Revisions == nil || c.connected.Get(ctx, step.Key(id), app) != nil {
		return nil
	}
	found := review.New(record, app, offer)
	return &found
}

// reviews has one for each of the apps that waits for approval.
func (c *cli) reviews(ctx context.Context, records []v1alpha1.AppStatus) (reviews []*review.Review, text string) {
	for _, record := range records {
		if !record.AwaitsApproval() || len(reviews) == mostDiagnoses {
			continue
		}
		if found := c.review(ctx, record.Name, record, v1alpha1.Offer{Release: record.Approval.Release, Revisions: record.Approval.AskedFor}); found != nil {
			reviews, text = append(reviews, found), text+c.describeReview(found)
		}
	}
	return reviews, text
}

func (c *cli) describeReview(found *review.Review) string {
	var text strings.Builder
	for _, line := range found.Lines() {
		text.WriteString(c.short(line) + "\n")
	}
	return text.String()
}
