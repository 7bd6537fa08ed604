package live

import (
	"context"
	"net/http"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/view/standing"
)

func (h Handler) detail(ctx context.Context, id string) (*Detail, error) {
	state, record, err := h.find(ctx, id)
	if err != nil {
		return nil, err
	}
	w := words{state.AppGraph.Namespace}
	why := standing.Explain(ctx, state.AppGraph, id, h.diagnose)
	if v1alpha1.IsRing(id) && record.AwaitsApproval() && !h.sees(id) {
		why.Remedy += " To answer it here, " + ringsRule + "."
	}
	if state.Absence != "" {
		why = standing.WithoutController(why, state.Absence)
	}
	detail := &Detail{App: w.app(record), Sentence: w.text(why.Chain[0].Sentence()), Remedy: w.text(why.Remedy)}
	for _, cause := range why.Chain[1:] {
		detail.Causes = append(detail.Causes, w.step(cause))
	}
	if !h.sees(id) {
		return detail, nil
	}
	detail.Facts = facts(Fact{"Revision", standing.Revisions(record)}, Fact{"Ring", record.Ring}, Fact{"Cluster", record.ClusterTitle()}, Fact{"Gate", record.Gate})
	detail.Offers, detail.Retry, detail.History = offers(record), retryTarget(record), w.historyOf(id, state.Releases)
	detail.MayAct = h.Actor != nil
	return detail, nil
}

func (h Handler) diagnose(ctx context.Context, records []v1alpha1.AppStatus) {
	for i := range records {
		if h.sees(records[i].Name) {
			h.Feed.reader.Diagnose(ctx, records[i:i+1])
		}
	}
}

func offers(record v1alpha1.AppStatus) (offers []Offer) {
	for _, offer := range review.Offers(record) {
		isAtGate := record.AwaitsApproval() && record.Approval.Release == offer.Release
		if offer.Approved != "" && !isAtGate {
			continue
		}
		offers = append(offers, Offer{
			Target: offerTarget(record, offer), Label: review.Describe(offer), Revisions: offer.Revisions,
			IsAtGate: isAtGate, Signatures: len(record.Approval.Signatures),
		})
	}
	return offers
}

// Review is what the page shows beside the button that approves.
type Review struct {
	Lines []review.Line `json:"lines"`
	// Whole is for a host that adds to it.
	Whole *review.Review `json:"whole,omitempty"`
}

func (h Handler) review(ctx context.Context, id string, release int64) (*Review, error) {
	if !h.sees(id) {
		return nil, outOfSight(id)
	}
	now, err := h.Feed.current(ctx)
	if err != nil {
		return nil, err
	}
	record := now.AppGraph.Status.Record(id)
	if record == nil {
		return nil, refuse(http.StatusNotFound, "AppGraph %s does not release %s", now.AppGraph.Name, id)
	}
	offer, isOnOffer := offerOf(*record, release)
	if !isOnOffer {
		return nil, refuse(http.StatusConflict, "release %d is no longer on offer", release)
	}
	whole := h.Feed.reader.Review(ctx, review.Question{AppGraph: now.AppGraph, App: id, Offer: offer, Sees: h.Sees})
	if whole == nil {
		return nil, refuse(http.StatusConflict, "the revisions of release %d are not known", release)
	}
	return &Review{review.Reworded(whole.Outline(), words{now.AppGraph.Namespace}.short), whole}, nil
}
