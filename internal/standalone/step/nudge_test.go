package step

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

func newApp(name string) *argoapi.Application {
	app := &argoapi.Application{Spec: argoapi.Spec{Source: &argoapi.Source{RepoURL: "r", Path: name}}}
	app.Namespace, app.Name = "argocd", name
	app.Status.Sync = argoapi.SyncStatus{Status: argoapi.Synced, ComparedTo: argoapi.ComparedTo{Source: *app.Spec.Source}}
	app.Status.OperationState = &argoapi.OperationState{Phase: argoapi.PhaseSucceeded}
	return app
}

// deafCluster holds an app and no Argo CD. patched is called after each patch.
func deafCluster(t *testing.T, app *argoapi.Application, patched func(client.Client)) Cluster {
	scheme := runtime.NewScheme()
	if err := argoapi.AddToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	return Cluster{
		Client: fake.NewClientBuilder().WithScheme(scheme).WithObjects(app).WithInterceptorFuncs(interceptor.Funcs{
			Patch: func(ctx context.Context, c client.WithWatch, object client.Object, patch client.Patch, _ ...client.PatchOption) error {
				defer patched(c)
				return c.Patch(ctx, object, patch)
			},
		}).Build(),
		Changes: func(context.Context, []string) <-chan struct{} { return nil },
	}
}

func TestWhatArgoCDLeavesWaitingIsNudgedLessAndLess(t *testing.T) {
	nudged := []time.Duration{2 * time.Second, 10 * time.Second, 42 * time.Second}
	for name, c := range map[string]struct {
		change func(*argoapi.Application)
		want   []time.Duration
	}{
		"refresh":     {func(a *argoapi.Application) { a.Annotations = map[string]string{v1alpha1.AnnotationRefresh: "hard"} }, nudged},
		"operation":   {func(a *argoapi.Application) { a.Operation = &argoapi.Operation{} }, nudged},
		"termination": {func(a *argoapi.Application) { a.Status.OperationState.Phase = argoapi.PhaseTerminating }, nudged},
		"spec":        {func(a *argoapi.Application) { a.Spec.Source.Path = "other" }, nudged},
		"slow sync":   {func(a *argoapi.Application) { a.Status.OperationState.Phase = argoapi.PhaseRunning }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				app, began := newApp("a"), time.Now()
				c.change(app)
				var got []time.Duration
				cluster := deafCluster(t, app, func(client.Client) { got = append(got, time.Since(began)) })
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				_ = cluster.follow(ctx, app.ID(), func(*handle) (bool, error) { return false, nil }) // ends at the deadline
				after, err := cluster.App(t.Context(), app.ID())
				if err != nil || !slices.Equal(got, c.want) || after.Annotations[v1alpha1.AnnotationRefresh] != app.Annotations[v1alpha1.AnnotationRefresh] {
					t.Errorf("nudged after %v, want %v; left %v, %v", got, c.want, after, err)
				}
			})
		})
	}
}

func TestTerminationThatARetryOverwritesIsAskedForAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		app := newApp("a")
		app.Status.OperationState.Phase = argoapi.PhaseRunning
		answers := []string{argoapi.PhaseRunning, "Failed"}
		cluster := deafCluster(t, app, func(c client.Client) {
			if err := c.Get(t.Context(), Key(app.ID()), app); err != nil || !app.LastOperation().Terminating() {
				t.Fatalf("the patch left %v, %v", app, err)
			}
			app.Status.OperationState.Phase, answers = answers[0], answers[1:]
			if err := c.Update(t.Context(), app); err != nil {
				t.Fatal(err)
			}
		})
		if err := cluster.TerminateOwn(t.Context(), app.ID(), func(*argoapi.OperationState) bool { return true }); err != nil || len(answers) > 0 {
			t.Errorf("got %v, with %v still to answer", err, answers)
		}
	})
}
