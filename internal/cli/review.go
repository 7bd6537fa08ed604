package cli

import (
	"context"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/review"
)

// review is nil where the revisions are not known. It has only what the user may read. appGraph may be nil.
func (c *cli) review(ctx context.Context, appGraph *v1alpha1.AppGraph, id string, offer v1alpha1.Offer) *review.Review {
	found := review.Read(ctx, c.connected, review.Question{AppGraph: appGraph, App: id, Offer: offer})
	if found != nil {
		found.AddCheckout(ctx, ".")
	}
	return found
}

// reviews has one for each of the apps that waits for approval.
func (c *cli) reviews(ctx context.Context, appGraph *v1alpha1.AppGraph, records []v1alpha1.AppStatus) []*review.Review {
	var questions []review.Question
	for _, record := range records {
		if record.AwaitsApproval() && len(questions) < mostDiagnoses {
			questions = append(questions, review.Question{AppGraph: appGraph, App: record.Name, Offer: review.AskedFor(record)})
		}
	}
	reviews := review.ReadEach(ctx, c.connected, questions...)
	review.AddCheckoutToEach(ctx, ".", reviews...)
	return reviews
}

func (c *cli) describeReview(found *review.Review) string {
	var text strings.Builder
	for _, line := range review.Reworded(found.Outline(), c.short) {
		text.WriteString(draw.Printable(line.String()) + "\n")
	}
	return text.String()
}
