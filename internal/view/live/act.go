package live

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/view/review"
	"github.com/syncdag/syncdag/internal/view/standing"
)

const (
	// largestAction is in bytes, and longestReason in characters.
	largestAction = 16 << 10
	longestReason = 500
)

// Actor carries out what a person asks for, in their name, and returns a sentence for them.
type Actor interface {
	// Answer gives a verdict. The spec lacks only who gives it.
	Answer(ctx context.Context, appGraph *v1alpha1.AppGraph, spec v1alpha1.ApprovalSpec) (string, error)
	Retry(ctx context.Context, appGraph *v1alpha1.AppGraph, id string) (string, error)
}

// RetryOutcome words the controller's answer to a request that an app be tried again.
func RetryOutcome(id string, answer *v1alpha1.Answer) (string, error) {
	if answer.Run == 0 && answer.Refused != "" {
		return "", errors.New("that was not released: " + answer.Refused)
	}
	return "✔ " + id + " is being tried again", nil
}

func (h Handler) act(ctx context.Context, verb string, body io.Reader) (*Reply, error) {
	var action Action
	switch err := json.NewDecoder(body).Decode(&action); {
	case h.Actor == nil:
		return nil, refuse(http.StatusForbidden, "you may only view")
	case err != nil:
		return nil, refuse(http.StatusBadRequest, "reading the action: %w", err)
	case !h.sees(action.App):
		return nil, outOfSight(action.App)
	case utf8.RuneCountInString(action.Reason) > longestReason:
		return nil, refuse(http.StatusBadRequest, "a reason may have %d characters", longestReason)
	}
	// What the feed has may be a moment old.
	h.Feed.Changed()
	state, record, err := h.find(ctx, action.App)
	if err != nil {
		return nil, err
	}
	var outcome string
	if verb == "retry" {
		outcome, err = h.retry(ctx, state.AppGraph, record, action)
	} else {
		outcome, err = h.answer(ctx, state.AppGraph, record, action, verb == "reject")
	}
	return &Reply{words{state.AppGraph.Namespace}.short(outcome)}, err
}

func (h Handler) answer(ctx context.Context, appGraph *v1alpha1.AppGraph, record v1alpha1.AppStatus, action Action, reject bool) (string, error) {
	offer, isOnOffer := offerOf(record, action.Release)
	if !isOnOffer || offerTarget(record, offer) != action.Target {
		return "", stale("release %d of %s has had an answer since, or is no longer on offer", action)
	}
	return h.Actor.Answer(ctx, appGraph, v1alpha1.ApprovalSpec{
		Graph: appGraph.Name, App: record.Name, Release: offer.Release, Revisions: offer.Revisions,
		Question: record.Approval.Question, Reject: reject, Reason: strings.TrimSpace(action.Reason),
	})
}

func (h Handler) retry(ctx context.Context, appGraph *v1alpha1.AppGraph, record v1alpha1.AppStatus, action Action) (string, error) {
	if target := retryTarget(record); target == nil || *target != action.Target {
		return "", stale("release %d of %s has been tried again or replaced since", action)
	}
	return h.Actor.Retry(ctx, appGraph, record.Name)
}

func stale(format string, action Action) error {
	return refuse(http.StatusConflict, "Nothing was changed, as this page was out of date: "+format+".", action.Release, action.App)
}

func offerOf(record v1alpha1.AppStatus, release int64) (offer v1alpha1.Offer, isOnOffer bool) {
	offers := review.Offers(record)
	if found := slices.IndexFunc(offers, func(offer v1alpha1.Offer) bool { return offer.Release == release }); found >= 0 {
		return offers[found], true
	}
	return offer, false
}

// offerTarget covers the revisions too, as an AppGraph that is made anew may use a number again.
func offerTarget(record v1alpha1.AppStatus, offer v1alpha1.Offer) Target {
	return Target{offer.Release, argoapi.Hash(record.Approval.Question, strings.Join(offer.Revisions, ","))}
}

// retryTarget is nil where there is nothing to try again.
func retryTarget(record v1alpha1.AppStatus) *Target {
	if !standing.MayRetry(record) || record.Failure == nil {
		return nil
	}
	return &Target{record.Failure.Release, argoapi.Hash(record.Failure.Target, record.Failure.Message)}
}
