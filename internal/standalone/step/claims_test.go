package step

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/store/pages"
)

func newBuilder() *fake.ClientBuilder {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(argoapi.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)))
	return fake.NewClientBuilder().WithScheme(scheme)
}

// shop has root, which manages db and web, and other, which is no part of it.
func shop() *fake.ClientBuilder {
	builder := newBuilder()
	for _, app := range ordertest.Input("root; db; web; other").Apps {
		if app.Name == "root" {
			for _, child := range []string{"db", "web"} {
				ref := argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: child}
				app.Status.Resources = append(app.Status.Resources, argoapi.Resource{ResourceRef: ref})
			}
		}
		builder.WithObjects(app.Application)
	}
	return builder
}

// seenGraph is the AppGraph of root's family, with a status that is up to date.
func seenGraph(t *testing.T, spec string) *v1alpha1.AppGraph {
	appGraph := &v1alpha1.AppGraph{Spec: ordertest.Rules(t, "parents: [root], "+spec).Spec}
	appGraph.Namespace, appGraph.Name, appGraph.Generation = "argocd", "shop", 1
	appGraph.Status = v1alpha1.AppGraphStatus{
		ObservedGeneration: 1,
		Conditions:         []metav1.Condition{{Type: v1alpha1.ConditionStalled}},
		Apps:               []v1alpha1.AppStatus{{Name: "argocd/db"}, {Name: "argocd/root"}, {Name: "argocd/web"}},
	}
	return appGraph
}

func wantForbidden(t *testing.T, builder *fake.ClientBuilder, want string) {
	t.Helper()
	claims, err := Direct(builder.Build()).Claims(t.Context(), map[string]*argoapi.Application{"argocd/db": nil, "argocd/other": nil, "argocd/web": nil})
	var forbidden []string
	for _, name := range []string{"db", "other", "web"} {
		if claims["argocd/"+name].Forbidden != "" {
			forbidden = append(forbidden, name)
		}
	}
	if got := strings.Join(forbidden, " "); got != want || err != nil {
		t.Errorf("forbidden are %q, want %q: %v, %v", got, want, claims, err)
	}
}

func TestWhatAnAppGraphKeepsFromOtherRuns(t *testing.T) {
	asItIs := func(*v1alpha1.AppGraph) {}
	neverSeen := func(g *v1alpha1.AppGraph) { g.Status = v1alpha1.AppGraphStatus{ObservedGeneration: -1} }
	justEdited := func(g *v1alpha1.AppGraph) { g.Generation++ }
	invalid := func(g *v1alpha1.AppGraph) { g.Status.Conditions[0].Reason = status.ReasonInvalidSpec }
	webIsGated := func(g *v1alpha1.AppGraph) { g.Status.Record("argocd/web").Gated = true }
	const gate = "overrides: [{apps: {names: [web]}, before: [{template: approve}]}]"
	for name, c := range map[string]struct {
		spec   string
		change func(*v1alpha1.AppGraph)
		want   string
	}{
		"nothing":                              {"", asItIs, ""},
		"nothing, before it is seen":           {"", neverSeen, ""},
		"a suspension":                         {"suspend: true", asItIs, "db web"},
		"a suspension before it is seen":       {"suspend: true", neverSeen, "db web"},
		"startSuspended before it is seen":     {"startSuspended: true", neverSeen, "db web"},
		"startSuspended after it was resumed":  {"startSuspended: true", asItIs, ""},
		"a suspended app":                      {"suspendedApps: [web]", asItIs, "web"},
		"what may come after a suspended app":  {"suspendedApps: [db]", justEdited, "db web"},
		"a gate":                               {gate, webIsGated, "web"},
		"a gate that no record shows yet":      {gate, justEdited, "db web"},
		"a gate in a spec that it has refused": {gate, invalid, "db web"},
	} {
		t.Run(name, func(t *testing.T) {
			appGraph := seenGraph(t, c.spec)
			c.change(appGraph)
			wantForbidden(t, shop().WithObjects(appGraph), c.want)
		})
	}
}

func TestAnAppGraphOnPagesClaimsOnlyItsOwnApps(t *testing.T) {
	appGraph := seenGraph(t, "")
	appGraph.Status.Record("argocd/web").Gated = true
	for i := range 2000 {
		appGraph.Status.Apps = append(appGraph.Status.Apps, v1alpha1.AppStatus{Name: fmt.Sprintf("argocd/z%04d", i)})
	}
	var stored []v1alpha1.StatusPage
	appGraph.Status, stored = pages.Split(appGraph, appGraph.Status)
	t.Run("with its pages", func(t *testing.T) { wantForbidden(t, shop().WithObjects(appGraph, &stored[0]), "web") })
	t.Run("with its pages gone", func(t *testing.T) { wantForbidden(t, shop().WithObjects(appGraph), "db web") })
	t.Run("with no right to its pages", func(t *testing.T) {
		get := func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			if _, isPage := object.(*v1alpha1.StatusPage); isPage {
				return apierrors.NewForbidden(schema.GroupResource{Resource: "statuspages"}, key.Name, errors.New("no role"))
			}
			return c.Get(ctx, key, object)
		}
		wantForbidden(t, shop().WithObjects(appGraph, &stored[0]).WithInterceptorFuncs(interceptor.Funcs{Get: get}), "db web")
	})
}
