package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Review is what a person should see before approving some revisions of an app.
type Review struct {
	App       string   `json:"app"`
	Revisions []string `json:"revisions"`
	Released  []string `json:"released,omitempty"`
	// Newest is set where Argo CD has compared later revisions, and so lists no differences for these.
	Newest []string `json:"newest,omitempty"`
	// Differing would be applied, and Leftovers are no longer in the sources.
	Differing []string `json:"differing,omitempty"`
	Leftovers []string `json:"leftovers,omitempty"`
	// Others are the other revisions that may be approved, shortened, the oldest first.
	Others    []string `json:"others,omitempty"`
	Rejection string   `json:"rejection,omitempty"`
}

// NewReview takes a record that is empty where the app is in no AppGraph.
func NewReview(record v1alpha1.AppStatus, app *argoapi.Application, revisions []string) Review {
	review := Review{App: app.ID(), Revisions: revisions, Released: record.Revisions}
	if last := app.LastOperation(); review.Released == nil && last.Succeeded() {
		review.Released = last.Revisions()
	}
	if approval := record.Approval; approval != nil {
		for _, offer := range approval.Offers {
			if !slices.Equal(offer.Revisions, revisions) {
				review.Others = append(review.Others, argoapi.Short(offer.Revisions))
			}
		}
		review.Others, review.Rejection = slices.Compact(review.Others), approval.Rejection
	}
	if !slices.Equal(app.Revisions(), revisions) {
		review.Newest = app.Revisions()
		return review
	}
	changed, _ := app.Differing()
	for _, resource := range changed {
		review.Differing = append(review.Differing, resource.String())
	}
	for _, resource := range app.Leftovers() {
		review.Leftovers = append(review.Leftovers, resource.String())
	}
	return review
}

// Lines tell the review to a person.
func (r Review) Lines() []string {
	lines := []string{fmt.Sprintf("%s: to approve %s; released %s", r.App, argoapi.Short(r.Revisions), cmp.Or(argoapi.Short(r.Released), "none"))}
	add := func(label string, items ...string) {
		if text := strings.Join(items, ", "); text != "" {
			lines = append(lines, "  "+label+text)
		}
	}
	add("Argo CD lists differences only for the newest revision, ", argoapi.Short(r.Newest))
	add("differs: ", r.Differing...)
	add("no longer in git: ", r.Leftovers...)
	if r.Newest == nil && r.Differing == nil && r.Leftovers == nil {
		lines = append(lines, "  no resource differs, but a sync runs the app's hooks")
	}
	add("before this, ", r.Rejection)
	add("may also be approved, with --revision: ", r.Others...)
	return lines
}

// Names reports whether what a person has typed stands for the revisions. It has some of them, or their starts, with commas between.
func Names(typed string, revisions []string) bool {
	const shortestStart = 4
	for part := range strings.SplitSeq(typed, ",") {
		if !slices.ContainsFunc(revisions, func(revision string) bool {
			isCommit := len(revision) >= 40
			return revision == part || isCommit && len(part) >= shortestStart && strings.HasPrefix(revision, part)
		}) {
			return false
		}
	}
	return true
}

// Offered returns the revisions of the offer that a person has named.
func Offered(record v1alpha1.AppStatus, typed string) (revisions []string, err error) {
	var all []string
	for _, offer := range cmp.Or(record.Approval, &v1alpha1.Approval{}).Offers {
		if all = append(all, argoapi.Short(offer.Revisions)); !Names(typed, offer.Revisions) {
			continue
		}
		if revisions != nil && !slices.Equal(revisions, offer.Revisions) {
			return nil, fmt.Errorf("%s could be %s or %s; write one of these", typed, argoapi.Short(revisions), argoapi.Short(offer.Revisions))
		}
		revisions = offer.Revisions
	}
	if revisions == nil {
		return nil, fmt.Errorf("%s cannot be approved at %s. A revision must have reached its gate since it was released, with nothing before it failed or rolled back since. These can be: %s",
			record.Name, typed, cmp.Or(strings.Join(slices.Compact(all), ", "), "none"))
	}
	return revisions, nil
}
