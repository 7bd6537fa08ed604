package kube

import (
	"context"
	"strconv"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/syncdag/syncdag/internal/argoapi"
)

func TestAListThatExpiresHalfwayLeavesNoAppOut(t *testing.T) {
	const apps = 2*appsPerPage + 50
	expired := false
	list := func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if options.Continue != "" && !expired {
			expired = true
			return nil, apierrors.NewResourceExpired("the continue token is too old")
		}
		first, _ := strconv.Atoi(options.Continue) // none is the start
		page := &argoapi.ApplicationList{}
		for i := first; i < apps; i++ {
			if options.Limit > 0 && len(page.Items) == int(options.Limit) {
				page.Continue = strconv.Itoa(i)
				break
			}
			page.Items = append(page.Items, argoapi.Application{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i)}})
		}
		return page, nil
	}
	informer := NewInformer(&toolscache.ListWatch{
		ListWithContextFunc:  list,
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
	}, &argoapi.Application{}, 0, nil)
	go informer.RunWithContext(t.Context())
	toolscache.WaitForCacheSync(t.Context().Done(), informer.HasSynced)
	if got := len(informer.GetStore().List()); got != apps || !expired {
		t.Errorf("the cache has %d of %d apps", got, apps)
	}
}
