package review

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Read makes the review from what the reader may read. It is nil where the offer's revisions are not known.
func Read(ctx context.Context, reader client.Reader, question Question) *Review {
	if reviews := ReadEach(ctx, reader, question); reviews != nil {
		return reviews[0]
	}
	return nil
}

// ReadEach takes questions of one AppGraph, and lists its apps once. It leaves out those whose revisions are not known.
func ReadEach(ctx context.Context, reader client.Reader, questions ...Question) (reviews []*Review) {
	questions = slices.DeleteFunc(slices.Clone(questions), func(q Question) bool { return len(q.Offer.Revisions) == 0 })
	shared := Facts{Apps: map[string]*argoapi.Application{}}
	if len(questions) > 0 && questions[0].AppGraph != nil {
		shared.readOrder(ctx, reader, questions[0].AppGraph)
	}
	for _, question := range questions {
		f := shared
		f.Question, f.Unread = question, slices.Clone(shared.Unread)
		f.readOwn(ctx, reader)
		reviews = append(reviews, New(f))
	}
	return reviews
}

// readOwn reads what only this question needs.
func (f *Facts) readOwn(ctx context.Context, reader client.Reader) {
	if f.AppGraph != nil {
		f.readReleases(ctx, reader)
	}
	if f.Apps[f.App] == nil && !v1alpha1.IsRing(f.App) {
		namespace, name := argoapi.SplitID(f.App)
		if app := (&argoapi.Application{}); reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, app) == nil {
			f.Apps[f.App] = app
		}
	}
	f.readSpecs(ctx, reader)
}

func (f *Facts) readOrder(ctx context.Context, reader client.Reader, appGraph *v1alpha1.AppGraph) {
	rules := ordering.StoredRules(appGraph)
	// Projects and settings are read last, and the order can do without them.
	in, err := kube.ReadInput(ctx, reader, rules.Spec.Namespaces)
	for _, app := range in.Apps {
		f.Apps[app.ID()] = app.Application
	}
	if in.Apps == nil && err != nil {
		f.Unread = append(f.Unread, "which apps come before it, so failures of all the apps are listed: "+argoapi.OneLine(err.Error()))
		return
	}
	f.Order, _ = ordering.NewOrder(in, rules) // the AppGraph's status reports the faults
}

func (f *Facts) readSpecs(ctx context.Context, reader client.Reader) {
	namespaces := graph.Set{}
	for app := range maps.Values(f.Apps) {
		if app.ID() == f.App || v1alpha1.IsRing(f.App) {
			namespaces[app.Namespace] = true
		}
	}
	for _, namespace := range namespaces.Sorted() {
		specs := &v1alpha1.EarlierSpecList{}
		_ = reader.List(ctx, specs, client.InNamespace(namespace)) // a change says so, if it needs one of them
		f.Specs = append(f.Specs, specs.Items...)
	}
}

const (
	// releasesAtOnce is small, as a fleet's Release can have 500 kB.
	releasesAtOnce = 10
	mostReleases   = 100
)

// readReleases goes back from the offer's to the one that the app has.
func (f *Facts) readReleases(ctx context.Context, reader client.Reader) {
	defer func() { slices.Reverse(f.Releases) }()
	oldest := min(f.asking().LastPassed+1, f.Offer.Release)
	for newest := f.Offer.Release; newest >= max(oldest, 1); newest -= releasesAtOnce {
		if f.Offer.Release-newest >= mostReleases {
			f.Unread = append(f.Unread, fmt.Sprintf("verdicts on release %d and earlier ones; see `syncdag history`", newest))
			return
		}
		releases, err := listReleases(ctx, reader, f.AppGraph, max(oldest, newest-releasesAtOnce+1), newest)
		if err != nil {
			f.Unread = append(f.Unread, "verdicts on earlier releases: "+argoapi.OneLine(err.Error()))
			return
		}
		for _, release := range releases {
			if release.Spec.Number < f.Offer.Release && f.isDeployed(release) {
				return
			}
			f.Releases = append(f.Releases, release)
		}
	}
}

// isDeployed reports a release that gave the app what it has.
func (f *Facts) isDeployed(release v1alpha1.Release) bool {
	released := f.recordOf(f.App).Revisions
	gaveIt := func(app v1alpha1.AppRun) bool {
		return app.Name == f.App && app.Outcome == v1alpha1.OutcomeReleased && slices.Equal(app.Revisions, released)
	}
	return slices.ContainsFunc(release.Status.Runs, func(run v1alpha1.Run) bool { return slices.ContainsFunc(run.Apps, gaveIt) })
}

// listReleases returns the newest first.
func listReleases(ctx context.Context, reader client.Reader, appGraph *v1alpha1.AppGraph, from, to int64) ([]v1alpha1.Release, error) {
	numbers := metav1.LabelSelectorRequirement{Key: v1alpha1.LabelRelease, Operator: metav1.LabelSelectorOpIn}
	for number := from; number <= to; number++ {
		numbers.Values = append(numbers.Values, strconv.FormatInt(number, 10))
	}
	selector, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{
		MatchLabels: map[string]string{v1alpha1.LabelGraph: appGraph.Name}, MatchExpressions: []metav1.LabelSelectorRequirement{numbers},
	})
	if err != nil {
		return nil, err
	}
	list := &v1alpha1.ReleaseList{}
	err = reader.List(ctx, list, client.InNamespace(appGraph.Namespace), client.MatchingLabelsSelector{Selector: selector})
	slices.SortFunc(list.Items, func(a, b v1alpha1.Release) int { return cmp.Compare(b.Spec.Number, a.Spec.Number) })
	return list.Items, err
}
