package preview

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

func TestAWorkflowIsForecastByItsSteps(t *testing.T) {
	automate := func(db *argoapi.Application) {
		db.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	}
	for name, c := range map[string]struct {
		spec    string
		change  func(db *argoapi.Application)
		claim   step.Claim
		onlyWeb bool
		db, web string
	}{
		"a dependent follows":    {db: "sync: it differs from c1", web: "sync: it follows argocd/db"},
		"unless told not to":     {spec: "resync: Never", db: "sync", web: "none: it is Healthy at c1"},
		"it is only awaited":     {onlyWeb: true, db: "wait: it is OutOfSync", web: "none"},
		"auto-sync has it":       {change: automate, db: "wait: it is OutOfSync: Deployment db (it is automated", web: "none"},
		"an AppGraph holds it":   {change: automate, claim: step.Claim{Held: true}, db: "sync", web: "sync"},
		"an AppGraph forbids it": {claim: step.Claim{Forbidden: "is behind a gate"}, db: "fail: it is behind a gate", web: "none"},
		"a step knows no trigger": {
			spec: "trigger: AnyRevision", change: func(db *argoapi.Application) { scene.Compare(db, "c1", argoapi.Synced) }, db: "none", web: "none",
		},
		"a prune would empty it": {
			spec: "prune: true", change: func(db *argoapi.Application) { db.Status.Resources[0].RequiresPruning = true }, db: "fail: it has no resources at c1", web: "none",
		},
	} {
		t.Run(name, func(t *testing.T) {
			db, web := scene.NewApp("db"), scene.NewApp("web")
			web.Annotations[v1alpha1.AnnotationDependsOn] = "db"
			scene.Compare(db, "c1", argoapi.OutOfSync)
			scene.Compare(web, "c1", argoapi.Synced)
			if c.change != nil {
				c.change(db)
			}
			chosen := graph.SetOf(db.ID(), web.ID())
			if c.onlyWeb {
				delete(chosen, db.ID())
			}
			order, _ := ordering.NewOrder(ordering.Input{Apps: []ordering.App{{Application: db}, {Application: web}}}, ordertest.Rules(t, c.spec))
			run := Workflow{
				Order: order.Part(chosen, true), Plan: &logic.Plan{Apps: Survey(order, chosen).Apps},
				Apps: map[string]*argoapi.Application{db.ID(): db, web.ID(): web}, Claims: map[string]step.Claim{db.ID(): c.claim},
				Project: func(*argoapi.Application) *argoapi.AppProject { return &argoapi.AppProject{} },
			}
			run.Plan.Observe(db.ID(), db)
			run.Plan.Observe(web.ID(), web)
			forecasts := run.Forecasts(scene.Noon)
			for i, want := range []string{c.db, c.web} {
				if got := forecasts[i].Action + ": " + forecasts[i].Why; !strings.HasPrefix(got, want) {
					t.Errorf("%s: got %q, want %q", forecasts[i].App, got, want)
				}
			}
		})
	}
}
