package request

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

var key = client.ObjectKey{Namespace: "argocd", Name: "shop"}

// cluster has one AppGraph, whose controller answers a request with its reason.
type cluster struct {
	client.WithWatch
	t *testing.T
}

func inCluster(t *testing.T, annotations map[string]string, test func(*testing.T, cluster)) {
	synctest.Test(t, func(t *testing.T) {
		appGraph := &v1alpha1.AppGraph{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Annotations: annotations}}
		test(t, cluster{fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(appGraph).Build(), t})
	})
}

func (c cluster) appGraph() *v1alpha1.AppGraph {
	appGraph := &v1alpha1.AppGraph{}
	if err := c.Get(context.Background(), key, appGraph); err != nil {
		c.t.Error(err)
	}
	return appGraph
}

// answer takes a while over each of a number of requests, and returns their reasons.
func (c cluster) answer(count int) (reasons []string) {
	for giveUpAt := time.Now().Add(time.Minute); len(reasons) < count && time.Now().Before(giveUpAt); {
		time.Sleep(730 * time.Millisecond)
		appGraph := c.appGraph()
		if request := appGraph.StoredRequest(); request != nil && !appGraph.Status.Answer.IsTo(request.ID) {
			appGraph.Status.Answer = &v1alpha1.Answer{ID: request.ID, Refused: request.Reason}
			if c.Update(context.Background(), appGraph) == nil {
				reasons = append(reasons, request.Reason)
			}
		}
	}
	return reasons
}

// with gives a person a client of their own. Its watch ends with its context, as a real one does.
func (c cluster) with(own interceptor.Funcs) Asker {
	if own.Watch == nil {
		own.Watch = func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
			watcher, err := c.Watch(ctx, list, options...)
			context.AfterFunc(ctx, watcher.Stop)
			return watcher, err
		}
	}
	return Asker{Client: interceptor.NewClient(c.WithWatch, own), AppGraph: key, Say: func(string, ...any) {}}
}

func wantOwnAnswer(ctx context.Context, asker Asker, name string) func() error {
	return func() error {
		answer, err := asker.Ask(ctx, v1alpha1.Request{By: name, Reason: name})
		if err == nil && answer.Refused != name {
			return errors.New(name + " got the answer for " + answer.Refused)
		}
		return err
	}
}

func TestPeopleWhoAskAtOnceEachGetTheirAnswerEvenWithNoRightToWatch(t *testing.T) {
	inCluster(t, nil, func(t *testing.T, c cluster) {
		forbidden := func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) (watch.Interface, error) {
			return nil, errors.New("forbidden")
		}
		names := []string{"a", "b", "c", "d"}
		var people errgroup.Group
		for _, name := range names {
			people.Go(wantOwnAnswer(t.Context(), c.with(interceptor.Funcs{Watch: forbidden}), name))
		}
		answered := slices.Sorted(slices.Values(c.answer(len(names))))
		if err := people.Wait(); err != nil || !slices.Equal(answered, names) || len(c.appGraph().Annotations) > 0 {
			t.Errorf("%v were answered, and %v is left: %v", answered, c.appGraph().Annotations, err)
		}
	})
}

func TestAnAnswerThatTheNextHasReplacedIsNotLost(t *testing.T) {
	inCluster(t, nil, func(t *testing.T, c cluster) {
		const stall = 20 * time.Second
		slowly := func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			time.Sleep(stall)
			return c.Get(ctx, key, object)
		}
		var people errgroup.Group
		people.Go(wantOwnAnswer(t.Context(), c.with(interceptor.Funcs{Get: slowly}), "slow"))
		time.Sleep(stall + lookEvery)
		people.Go(wantOwnAnswer(t.Context(), c.with(interceptor.Funcs{}), "quick"))
		answered := c.answer(2)
		if err := people.Wait(); err != nil || !slices.Equal(answered, []string{"slow", "quick"}) {
			t.Errorf("%v were answered: %v", answered, err)
		}
	})
}

func TestGivingUpWithdrawsOnlyOnesOwnRequest(t *testing.T) {
	for _, others := range []string{"", `{"id":"earlier"}`} {
		inCluster(t, map[string]string{v1alpha1.AnnotationRequest: others}, func(t *testing.T, c cluster) {
			_, err := c.with(interceptor.Funcs{}).Ask(t.Context(), v1alpha1.Request{By: "a"})
			if left := c.appGraph().Annotations[v1alpha1.AnnotationRequest]; !errors.Is(err, errNoAnswer) || left != others {
				t.Errorf("after %q, %q is left: %v", others, left, err)
			}
		})
	}
}
