// Package review tells a person what an approval is for, and finds the release that they name.
package review

import (
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/templates"
)

// Review is what a person should see before approving some revisions of an app or a ring.
type Review struct {
	App       string   `json:"app"`
	Revisions []string `json:"revisions"`
	// Release is their number, for an app of an AppGraph.
	Release  int64    `json:"release,omitempty"`
	Released []string `json:"released,omitempty"`
	Hotfix   *Hotfix  `json:"hotfix,omitempty"`
	// Loses are the gates that the app will not have afterwards. Deletes is set where apps are to be deleted, and nothing else.
	Loses   []string `json:"loses,omitempty"`
	Deletes []string `json:"deletes,omitempty"`
	// Verdicts are those of earlier gates on the releases that this one contains, the oldest first.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Untried are the new revisions that earlier apps with the same repository or chart never ran.
	Untried []Untried `json:"untried,omitempty"`
	// Commits are those since Released, the newest first. With no checkout, only those that were releases are known.
	Commits []Commit `json:"commits,omitempty"`
	// Changes has one entry for an app. A ring has one for each add-on, or several where its clusters change in different ways.
	Changes []Change `json:"changes,omitempty"`
	// PassedOver are a ring's clusters that would not get it now.
	PassedOver []string `json:"passedOver,omitempty"`
	// Signed are those who have approved it so far, of the Needed. That is 0 where it is not known.
	// Those who did so in Argo CD are apart, as the two kinds of name never add up.
	Signed         []string `json:"signed,omitempty"`
	SignedInArgoCD []string `json:"signedInArgoCD,omitempty"`
	Needed         int      `json:"needed,omitempty"`
	// Approved says who has approved it, where it has all its signatures and has yet to sync.
	Approved string `json:"approved,omitempty"`
	// Unwell has a sentence for each earlier app that is Degraded now.
	Unwell []string `json:"unwell,omitempty"`
	// Missing says what the review lacks, and why.
	Missing []string `json:"missing,omitempty"`
	// Others are the other releases that may be approved, the oldest first.
	Others    []string `json:"others,omitempty"`
	Rejection string   `json:"rejection,omitempty"`
	// Command approves just this.
	Command string `json:"command,omitempty"`
}

// Question names what is to be reviewed.
type Question struct {
	// AppGraph has its pages filled. It is nil for a generated workflow.
	AppGraph *v1alpha1.AppGraph
	// App is namespace/name, or ring:NAME.
	App   string
	Offer v1alpha1.Offer
	// Sees says whose details the person may see. Other apps are shown only by name and state. Nil stands for all that can be read.
	Sees func(app string) bool
}

func (q Question) sees(app string) bool { return q.Sees == nil || q.Sees(app) }

// recordOf is empty where there is none.
func (q Question) recordOf(app string) v1alpha1.AppStatus {
	if q.AppGraph == nil {
		return v1alpha1.AppStatus{}
	}
	return ptr.Deref(q.AppGraph.Status.Record(app), v1alpha1.AppStatus{})
}

func (q Question) asking() v1alpha1.Asking {
	return ptr.Deref(q.recordOf(q.App).Approval, v1alpha1.Asking{})
}

func (q Question) isHotfix() bool {
	return q.asking().Hotfix != nil && q.asking().Release == q.Offer.Release
}

// Facts are what a review is made from. Each may be lacking, and the review then says so.
type Facts struct {
	Question
	// Order is the AppGraph's, and Apps are the Applications by namespace/name.
	Order *ordering.Order
	Apps  map[string]*argoapi.Application
	Specs []v1alpha1.EarlierSpec
	// Releases are those that the offer contains, the oldest first.
	Releases []v1alpha1.Release
	// Unread says what could not be read.
	Unread []string
}

// node returns the app's or the ring's own, or nil where the order is not known.
func (f Facts) node() *ordering.Node {
	if f.Order == nil {
		return nil
	}
	for _, ring := range f.Order.Rings {
		if ring.Own.ID == f.App {
			return ring.Own
		}
	}
	return f.Order.Nodes[f.App]
}

// offeredRelease is empty where the history does not have it.
func (f Facts) offeredRelease() v1alpha1.Release {
	if last := len(f.Releases) - 1; last >= 0 && f.Releases[last].Spec.Number == f.Offer.Release {
		return f.Releases[last]
	}
	return v1alpha1.Release{}
}

// New works out all that needs no checkout.
func New(f Facts) *Review {
	asking := f.asking()
	r := &Review{
		App: f.App, Revisions: f.Offer.Revisions, Release: f.Offer.Release, Released: f.releasedRevisions(f.App),
		Approved: f.Offer.Approved, Rejection: asking.Rejection, Missing: slices.Clone(f.Unread),
		Loses: asking.Loses, Deletes: asking.Deletes,
	}
	switch {
	case r.Deletes != nil:
	case v1alpha1.IsRing(f.App):
		r.addRing(f)
	default:
		r.Changes = []Change{f.changeOf(f.App, f.Offer.Revisions, f.Offer.Spec)}
	}
	r.Commits = f.releasedCommits(r.Changes)
	if f.AppGraph == nil {
		return r
	}
	r.Command = status.ApproveCommand(f.AppGraph.Name, f.App, f.Offer)
	earlier := f.earlier()
	r.Hotfix, r.Verdicts, r.Untried = f.hotfix(earlier), f.verdicts(earlier), f.untried(earlier, r.Changes)
	r.Unwell = f.unwell(earlier)
	r.Missing = append(r.Missing, f.unfinishedReleases()...)
	r.Needed = f.signaturesNeeded()
	for _, signature := range asking.Signatures {
		switch {
		case signature.Release != f.Offer.Release:
		case signature.InArgoCD:
			r.SignedInArgoCD = append(r.SignedInArgoCD, signature.By)
		default:
			r.Signed = append(r.Signed, signature.By)
		}
	}
	for _, other := range asking.Offers {
		if other.Release != f.Offer.Release {
			r.Others = append(r.Others, Describe(other))
		}
	}
	return r
}

func isApprove(gate v1alpha1.TemplateCall) bool { return gate.Is(templates.Approve) }

// signaturesNeeded is 0 for an app with several approve gates, as its status does not say which one asks.
func (f Facts) signaturesNeeded() int {
	node := f.node()
	if node == nil {
		return 0
	}
	gates := slices.DeleteFunc(slices.Concat(node.Policy.Before, node.Policy.After), func(gate v1alpha1.TemplateCall) bool { return !isApprove(gate) })
	if len(gates) != 1 {
		return 0
	}
	return max(ptr.Deref(gates[0].Approvers, v1alpha1.Approvers{}).Count, 1)
}

// mostListed bounds each list that a person is shown.
const mostListed = 20

func shortened(items []string) []string {
	if len(items) > mostListed {
		return append(items[:mostListed:mostListed], fmt.Sprintf("and %d more", len(items)-mostListed))
	}
	return items
}
