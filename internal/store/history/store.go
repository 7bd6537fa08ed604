package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/store/migrate/configmaps"
)

const (
	releasesKept = 1000
	// trimEvery is how many runs may pass before the oldest releases are deleted.
	trimEvery = 20
	// largestRun and largestRelease are in bytes.
	largestRun     = 100_000
	largestRelease = 500_000
	// recentReleases are enough for an estimate.
	recentReleases = 20
)

// Store is the history of one AppGraph: a Release for each release that had a run.
type Store struct {
	Client   client.Client
	AppGraph *v1alpha1.AppGraph
}

// ofGraph names the AppGraph and not its UID, so that one which is made anew finds its history.
func (s Store) ofGraph() []client.ListOption {
	return []client.ListOption{client.InNamespace(s.AppGraph.Namespace), client.MatchingLabels{v1alpha1.LabelGraph: s.AppGraph.Name}}
}

// update changes a Release, which it makes if need be.
func (s Store) update(ctx context.Context, number int64, commits []v1alpha1.Commit, change func(*v1alpha1.ReleaseStatus)) error {
	key := s.keyOf(number)
	overtaken := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return retry.OnError(retry.DefaultBackoff, overtaken, func() error {
		release := &v1alpha1.Release{}
		if err := s.Client.Get(ctx, key, release); client.IgnoreNotFound(err) != nil {
			return err
		}
		change(&release.Status)
		for size(release.Status.Runs) > largestRelease {
			release.Status.Runs = release.Status.Runs[1:]
		}
		if release.ResourceVersion != "" {
			return s.Client.Update(ctx, release)
		}
		release.Namespace, release.Name = key.Namespace, key.Name
		release.Labels = map[string]string{v1alpha1.LabelGraph: s.AppGraph.Name, v1alpha1.LabelRelease: strconv.FormatInt(number, 10)}
		release.Spec = v1alpha1.ReleaseSpec{Graph: s.AppGraph.Name, Number: number, Commits: commits}
		return s.Client.Create(ctx, release)
	})
}

// AddBypass stores a sync that no run has made, with the release that was the newest then.
func (s Store) AddBypass(ctx context.Context, release int64, bypass model.Bypass, now time.Time) error {
	app := v1alpha1.AppRun{Name: bypass.App, Revisions: bypass.Revisions, Outcome: v1alpha1.OutcomeBypassed, Message: status.DescribeBypass(bypass)}
	return s.addWithoutRun(ctx, release, v1alpha1.Origin{Cause: "a sync", AskedBy: argoapi.OneLine(bypass.By)}, app, now)
}

// AddRejection is for one that no run has.
func (s Store) AddRejection(ctx context.Context, rejection model.Rejection, now time.Time) error {
	app := v1alpha1.AppRun{Name: rejection.App, Revisions: rejection.Revisions, Outcome: v1alpha1.OutcomeFailed, Message: "failed its gate approve: " + rejection.Signature}
	return s.addWithoutRun(ctx, rejection.Release, v1alpha1.Origin{Cause: "a rejection"}, app, now)
}

// addWithoutRun stores what has become of one app. A bypass proves nothing, so it leaves an outcome that the release has.
func (s Store) addWithoutRun(ctx context.Context, release int64, origin v1alpha1.Origin, app v1alpha1.AppRun, now time.Time) error {
	run := v1alpha1.Run{Release: release, Started: metav1.NewTime(now), Outcome: app.Outcome, Origin: origin, Apps: []v1alpha1.AppRun{app}}
	return s.update(ctx, release, nil, func(status *v1alpha1.ReleaseStatus) {
		status.Runs = append(status.Runs, run)
		if status.Outcome == "" || run.Outcome != v1alpha1.OutcomeBypassed {
			status.Outcome = run.Outcome
		}
	})
}

// Add notes a run that has begun, and stores one that has ended in place of any with its number.
func (s Store) Add(ctx context.Context, run v1alpha1.Run, commits []v1alpha1.Commit) error {
	if run.Outcome == v1alpha1.OutcomeRunning {
		return s.update(ctx, run.Release, commits, func(status *v1alpha1.ReleaseStatus) { status.Outcome = run.Outcome })
	}
	err := s.update(ctx, run.Release, commits, func(status *v1alpha1.ReleaseStatus) {
		runs := slices.DeleteFunc(status.Runs, func(other v1alpha1.Run) bool { return other.Run == run.Run })
		status.Outcome = run.Outcome
		if later := slices.IndexFunc(runs, func(other v1alpha1.Run) bool { return other.Run > run.Run }); later >= 0 {
			status.Outcome = runs[later].Outcome
		}
		status.Runs = slices.SortedFunc(slices.Values(append(runs, fitted(run))), byStart)
	})
	if err != nil || run.Run%trimEvery != 0 {
		return err
	}
	releases, err := s.newestFirst(ctx)
	for _, old := range releases[min(releasesKept, len(releases)):] {
		err = errors.Join(err, client.IgnoreNotFound(s.Client.Delete(ctx, &v1alpha1.Release{ObjectMeta: old.ObjectMeta})))
	}
	return err
}

// Has reports whether the history has the end of a run.
func (s Store) Has(ctx context.Context, run v1alpha1.Run) (bool, error) {
	release := &v1alpha1.Release{}
	err := s.Client.Get(ctx, s.keyOf(run.Release), release)
	return slices.ContainsFunc(release.Status.Runs, func(other v1alpha1.Run) bool { return other.Run == run.Run }), client.IgnoreNotFound(err)
}

func (s Store) keyOf(release int64) client.ObjectKey {
	return client.ObjectKey{Namespace: s.AppGraph.Namespace, Name: fmt.Sprintf("%s-%d", s.AppGraph.Name, release)}
}

func size(runs []v1alpha1.Run) int {
	encoded, _ := json.Marshal(runs) // plain data
	return len(encoded)
}

func fitted(run v1alpha1.Run) v1alpha1.Run {
	for size([]v1alpha1.Run{run}) > largestRun && len(run.Apps) > 0 {
		kept := len(run.Apps) * 3 / 4
		run.Apps, run.AppsLeftOut = slices.SortedStableFunc(slices.Values(run.Apps), record.Weigh)[:kept], run.AppsLeftOut+len(run.Apps)-kept
		run.CriticalPath = run.CriticalPath[:min(kept, len(run.CriticalPath))]
	}
	return run
}

func byStart(a, b v1alpha1.Run) int {
	return cmp.Or(a.Started.Compare(b.Started.Time), cmp.Compare(a.Run, b.Run))
}

func numberOf(release metav1.PartialObjectMetadata) int64 {
	return model.Number(&release, v1alpha1.LabelRelease)
}

func (s Store) newestFirst(ctx context.Context) ([]metav1.PartialObjectMetadata, error) {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ReleaseList"))
	err := s.Client.List(ctx, list, s.ofGraph()...)
	slices.SortFunc(list.Items, func(a, b metav1.PartialObjectMetadata) int { return cmp.Compare(numberOf(b), numberOf(a)) })
	return list.Items, err
}

// LastNumber is that of the newest Release, or 0.
func (s Store) LastNumber(ctx context.Context) (int64, error) {
	releases, err := s.newestFirst(ctx)
	if len(releases) == 0 {
		return 0, err
	}
	return numberOf(releases[0]), err
}

// All returns every finished run, the oldest first.
func (s Store) All(ctx context.Context) ([]v1alpha1.Run, error) {
	runs, err := configmaps.Store(s).Runs(ctx)
	list := &v1alpha1.ReleaseList{}
	if err = errors.Join(err, s.Client.List(ctx, list, s.ofGraph()...)); err != nil {
		return nil, fmt.Errorf("reading the history: %w", err)
	}
	for i := range list.Items {
		runs = append(runs, list.Items[i].Status.Runs...)
	}
	slices.SortFunc(runs, byStart)
	return runs, nil
}

// Recent returns the runs of the last few releases, the oldest first.
func (s Store) Recent(ctx context.Context) (runs []v1alpha1.Run, err error) {
	releases, err := s.newestFirst(ctx)
	for _, listed := range releases[:min(recentReleases, len(releases))] {
		release := &v1alpha1.Release{}
		err = errors.Join(err, client.IgnoreNotFound(s.Client.Get(ctx, client.ObjectKeyFromObject(&listed), release)))
		runs = append(runs, release.Status.Runs...)
	}
	slices.SortFunc(runs, byStart)
	return runs, err
}
