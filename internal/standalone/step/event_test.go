package step

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/templates"
)

// comparedApp was last synced at c1, and has been compared with c2.
func comparedApp(name string, differs bool) *argoapi.Application {
	source, status := argoapi.Source{RepoURL: "r", Path: name}, argoapi.Synced
	if differs {
		status = argoapi.OutOfSync
	}
	app := &argoapi.Application{Spec: argoapi.Spec{Source: &source}}
	app.Namespace, app.Name = "argocd", name
	app.Status.Sync.ComparedTo.Source, app.Status.Sync.Revision, app.Status.Sync.Status = source, "c2", status
	app.Status.Resources = []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{Kind: "Deployment", Name: name}, Status: status}}
	app.Status.OperationState = &argoapi.OperationState{Phase: argoapi.PhaseSucceeded, SyncResult: &argoapi.SyncResult{Revision: "c1", Source: source}}
	return app
}

// refreshAtOnce stands for an Argo CD that finds nothing new.
func refreshAtOnce(ctx context.Context, c client.WithWatch, app client.Object, _ client.Patch, _ ...client.PatchOption) error {
	return c.Get(ctx, client.ObjectKeyFromObject(app), app)
}

func TestWhatTheEventOfWebSyncs(t *testing.T) {
	// infra manages db. api also waits for cache, and web for an app of another workflow.
	const order = "argocd/web: argocd/db argocd/foreign\nargocd/api: argocd/db argocd/cache\n"
	own := []string{"api", "cache", "db", "infra", "other", "web"}
	for name, c := range map[string]struct{ differ, failed, withDependencies, want string }{
		"only itself":                            {differ: "web other", withDependencies: "true", want: "web"},
		"a changed dependency and what follows":  {differ: "web db other", withDependencies: "true", want: "api db web"},
		"the changed dependencies of those":      {differ: "web db cache", withDependencies: "true", want: "api cache db web"},
		"a dependency whose parent has changed":  {differ: "web infra", withDependencies: "true", want: "api db infra web"},
		"no app of another workflow":             {differ: "web foreign", withDependencies: "true", want: "web"},
		"no dependency that has failed":          {differ: "web db", failed: "db", withDependencies: "true", want: "web"},
		"no dependency where it is not asked to": {differ: "web db", withDependencies: "false", want: "web"},
	} {
		t.Run(name, func(t *testing.T) {
			builder := newBuilder().WithInterceptorFuncs(interceptor.Funcs{Patch: refreshAtOnce})
			for _, name := range append(own, "foreign") {
				app := comparedApp(name, slices.Contains(strings.Fields(c.differ), name))
				if last := app.Status.OperationState; name == c.failed {
					last.Phase, last.SyncResult.Revision = "Failed", "c2"
				}
				if name == "infra" {
					app.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: "argoproj.io", Kind: "Application", Namespace: "argocd", Name: "db"}
				}
				builder.WithObjects(app)
			}
			command := New(templates.Plan)
			if err := command.Flags.Parse([]string{"--changed=web", "--order=" + order, "--with-dependencies=" + c.withDependencies}); err != nil {
				t.Fatal(err)
			}
			env := Environment{Cluster: Direct(builder.Build()), ArgoCDNamespace: "argocd"}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			plan, err := command.newPlan(ctx, env, command.survey(env, ids(strings.Join(own, " "), "argocd"), []string{"argocd/foreign"}))
			if err != nil {
				t.Fatal(err)
			}
			synced := slices.DeleteFunc(slices.Clone(own), func(name string) bool { return plan.Apps["argocd/"+name].Action != logic.Sync })
			if got := strings.Join(synced, " "); got != c.want {
				t.Errorf("it syncs %q, want %q: %+v", got, c.want, plan.Apps)
			}
		})
	}
}
