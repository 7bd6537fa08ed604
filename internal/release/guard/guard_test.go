package guard_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/guard"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/scene"
)

const id = "argocd/a"

// operations are one of each kind that the guard tells apart.
var operations = map[string]guard.Operation{
	"sync":     {},
	"approved": {Approved: true},
	"asked":    guard.AskedFor(false, nil),
	"hotfix":   guard.AskedFor(true, nil),
	"rollback": guard.AskedFor(true, []string{"c0"}),
	"heal":     {Kind: guard.Heal},
	"prune":    {Kind: guard.Prune},
}

const (
	all            = "sync approved asked hotfix rollback heal prune"
	allButHeal     = "sync approved asked hotfix rollback prune"
	allButRollback = "sync approved asked hotfix heal prune"
)

// obstacle is one Reason. Its app a has a commit to take, and other is at rest.
type obstacle struct {
	reason *guard.Reason
	blocks string
	spec   string
	// arrange comes before the round is read, and adjust after it.
	arrange func(s *scene.Scene, a, other *argoapi.Application)
	adjust  func(a *model.App)
}

func withCondition(kind, message string) func(*scene.Scene, *argoapi.Application, *argoapi.Application) {
	return func(_ *scene.Scene, a, _ *argoapi.Application) {
		a.Status.Conditions = []argoapi.Condition{{Type: kind, Message: message}}
	}
}

func withAnnotation(name, value string) func(*scene.Scene, *argoapi.Application, *argoapi.Application) {
	return func(_ *scene.Scene, a, _ *argoapi.Application) { a.Annotations[name] = value }
}

func overdue(a *model.App) { a.Notes.Asked.At = a.World.Now.Add(-model.RefreshTimeout) }

var obstacles = []obstacle{
	{reason: guard.Contested, blocks: all, arrange: func(s *scene.Scene, _, _ *argoapi.Application) { s.Contested = map[string]string{id: "is another's"} }},
	{reason: guard.MissingDependency, blocks: allButHeal, arrange: withAnnotation(v1alpha1.AnnotationDependsOn, "missing")},
	{reason: guard.BadOrder, blocks: allButHeal, arrange: withAnnotation(v1alpha1.AnnotationSyncWave, "soon")},
	{reason: guard.BeingDeleted, blocks: all, arrange: func(_ *scene.Scene, a, _ *argoapi.Application) { a.DeletionTimestamp = &metav1.Time{Time: scene.Noon} }},
	{reason: guard.ComparisonError, blocks: allButRollback, arrange: withCondition("ComparisonError", "no such folder")},
	{reason: guard.SkipsReconcile, blocks: all, arrange: withAnnotation(v1alpha1.AnnotationSkipReconcile, "true")},
	{reason: guard.NotRefreshed, blocks: all, adjust: overdue},
	{reason: guard.NotHydrated, blocks: all, adjust: func(a *model.App) {
		overdue(a)
		a.Notes.Asked.Hydration = &argoapi.Hydration{}
	}},
	{
		reason: guard.ClusterUnreachable, blocks: allButRollback, spec: "rings: [{name: prod, apps: {names: [a]}}]",
		arrange: withCondition("ComparisonError", "Failed to load live state: dial tcp: connection refused"),
		adjust:  func(a *model.App) { a.Cluster.Contact.Miss(a.World.Now) },
	},

	{reason: guard.AppSuspended, blocks: allButRollback, spec: "suspendedApps: [a]"},
	{reason: guard.GraphSuspended, blocks: "sync approved heal prune", spec: "suspend: true"},
	{reason: guard.GraphManual, blocks: "sync heal", spec: "trigger: Manual"},
	{reason: guard.AppManual, blocks: "sync heal", spec: "overrides: [{apps: {names: [a]}, trigger: Manual}]"},
	{reason: guard.AutoSyncOff, blocks: "sync heal prune", adjust: func(a *model.App) { a.Record.Automated = true }},
	{reason: guard.WindowClosed, blocks: all, arrange: func(s *scene.Scene, _, _ *argoapi.Application) { s.Freeze() }},

	{reason: guard.Barred, blocks: "sync approved asked", adjust: func(a *model.App) {
		a.Barriers = []*record.Departure{{App: "argocd/gone", Open: record.LeftFailed}}
	}},
	{reason: guard.Renaming, blocks: "sync approved asked", adjust: func(a *model.App) {
		a.Barriers = []*record.Departure{{App: "argocd/gone", Open: record.LeftRenamed, Parent: "argocd/other"}}
	}},
	{reason: guard.OwnerRolledBack, blocks: "sync approved asked", arrange: func(_ *scene.Scene, a, _ *argoapi.Application) {
		a.Status.OperationState = nil
		a.Status.Conditions = []argoapi.Condition{{Type: "SharedResourceWarning", Message: "Deployment/a is part of applications argocd/a and other"}}
	}, adjust: func(a *model.App) { a.World.Nodes["argocd/other"].Record.AssumeRolledBack() }},
	{reason: guard.NotHeld, blocks: "rollback", arrange: func(_ *scene.Scene, a, _ *argoapi.Application) {
		a.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
	}},
	{reason: guard.WrongRevisionCount, blocks: "rollback", adjust: func(a *model.App) { a.Sources = slices.Repeat(a.Sources, 2) }},
	{reason: guard.EndangersHold, blocks: "sync approved heal prune", arrange: func(s *scene.Scene, _, _ *argoapi.Application) {
		s.Hold.Endangering = map[string]string{id: "would rewrite its project"}
	}},
	{reason: guard.DependencyUnhealthy, blocks: "sync approved asked", arrange: func(_ *scene.Scene, a, other *argoapi.Application) {
		a.Annotations[v1alpha1.AnnotationDependsOn] = "other"
		other.Status.Health.Status = argoapi.Degraded
	}},
	{reason: guard.MaxFailures, blocks: "sync", spec: "maxFailures: 1", adjust: func(a *model.App) {
		a.World.Nodes["argocd/other"].Record.Fail(v1alpha1.Failure{Final: true})
	}},
	{reason: guard.NewApp, blocks: "sync", arrange: func(s *scene.Scene, a, _ *argoapi.Application) {
		a.Status.OperationState, a.CreationTimestamp.Time = nil, s.Now
	}},
}

func (o obstacle) app(t *testing.T) *model.App {
	a, other := scene.NewAppOnItsOwnCluster("a"), scene.NewApp("other")
	s := scene.New(t, o.spec, a, other)
	s.Pass(time.Second)
	scene.Compare(a, "c1", argoapi.OutOfSync)
	if o.arrange != nil {
		o.arrange(s, a, other)
	}
	app := s.Observe().Nodes[id]
	if o.adjust != nil {
		o.adjust(app)
	}
	return app
}

func TestWhichOperationsEachReasonBlocks(t *testing.T) {
	for _, o := range obstacles {
		t.Run(o.reason.Name, func(t *testing.T) {
			a := o.app(t)
			for name, operation := range operations {
				var want *guard.Reason
				if slices.Contains(strings.Fields(o.blocks), name) {
					want = o.reason
				}
				if block := guard.New(a.World).Check(a, operation); block.Reason != want || strings.Contains(block.Clause(), "%!") {
					t.Errorf("%s: want it blocked: %t, and got %q", name, want != nil, block.Clause())
				}
			}
		})
	}
}

func TestWhatKeepsTheAppGraphsOwnManifestFromBeingApplied(t *testing.T) {
	for want, arrange := range map[*guard.Reason]func(*scene.Scene, *argoapi.Application){
		nil:                func(s *scene.Scene, _ *argoapi.Application) { s.Edit("suspend: true") },
		guard.WindowClosed: func(s *scene.Scene, _ *argoapi.Application) { s.Freeze() },
		guard.OtherSync:    func(_ *scene.Scene, app *argoapi.Application) { app.Status.OperationState.Phase = argoapi.PhaseRunning },
	} {
		app := scene.NewApp("root")
		s := scene.New(t, "", app)
		arrange(s, app)
		if block := guard.CheckManifest(model.Manifest{App: app, Project: s.Project(app)}, s.Now); block.Reason != want {
			t.Errorf("want %v, got %q", want, block.Clause())
		}
	}
}

func TestThePruneAfterARollbackWaitsForAClosedWindow(t *testing.T) {
	s := scene.NewShop(t, "prune: true")
	prod, added := s.Named("prod"), argoapi.ResourceRef{Group: "apps", Kind: "Deployment", Name: "added"}
	prod.Status.Resources = append(prod.Status.Resources, argoapi.Resource{ResourceRef: added, Status: argoapi.Synced})
	s.Push("prod")
	s.Send(v1alpha1.Request{ID: "back", Rollback: &v1alpha1.Rollback{}})
	s.Pass(time.Second)
	rollback := prod.Status.OperationState
	if !rollback.Rollback() {
		t.Fatal(s.Record("prod").Sentence())
	}
	thaw := s.Freeze()
	rollback.Phase, rollback.SyncResult.Resources = argoapi.PhaseSucceeded, []argoapi.ResourceResult{{ResourceRef: added, Status: "PruneSkipped", Message: "ignored (requires pruning)"}}
	scene.Compare(prod, scene.CommitID(1), argoapi.OutOfSync)
	prunes := func() bool {
		s.Pass(time.Minute)
		return slices.Contains(prod.LastOperation().Operation.Sync.Resources, added)
	}
	if prunes() {
		t.Error("it prunes in a freeze")
	}
	thaw()
	if !prunes() {
		t.Errorf("after the freeze, %s", s.Record("prod").Sentence())
	}
}
