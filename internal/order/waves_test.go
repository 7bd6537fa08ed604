package order_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	. "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func TestASetsAppsTakeItsWaveOrElseTheirOwn(t *testing.T) {
	for setWave, want := range map[string]string{"": "a>db db>b", "0": "a>b b>db", "7": "a>b db>a"} {
		in := ordertest.Input("root; db in=root wave=5; a set=s wave=1; b set=s wave=9")
		set := &argoapi.ApplicationSet{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "s"}}
		if setWave != "" {
			set.Annotations = map[string]string{v1alpha1.AnnotationSyncWave: setWave}
		}
		in.Sets = []Set{{ApplicationSet: set, Expanded: true, Parent: "argocd/root"}}
		order, faults := NewOrder(in, Rules{})
		if got := appEdges(order); got != want || faults != nil {
			t.Errorf("a set in wave %q: got %q %v, want %q", setWave, got, faults, want)
		}
	}
}
