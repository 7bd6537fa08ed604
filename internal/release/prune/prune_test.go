package prune_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/release/scene"
)

var oldConfig = argoapi.ResourceRef{Kind: "ConfigMap", Namespace: "staging", Name: "old"}

// owing is a graph in which a has a leftover whose prune is deferred, and b is in the next wave.
type owing struct {
	*scene.Scene
	a, b *argoapi.Application
}

func newOwing(t *testing.T) *owing {
	o := &owing{a: scene.NewApp("a"), b: scene.NewApp("b")}
	o.b.Annotations[v1alpha1.AnnotationSyncWave] = "1"
	o.a.Status.Resources = append(o.a.Status.Resources, argoapi.Resource{ResourceRef: oldConfig, Status: argoapi.OutOfSync, RequiresPruning: true})
	o.a.Status.Sync.Status = argoapi.OutOfSync
	sync := o.a.PinnedOperation("earlier#1", argoapi.KindSync, []string{"c0"})
	sync.Note(argoapi.InfoPrune, "true")
	scene.ShowOperation(o.a, *sync, argoapi.PhaseSucceeded)
	o.Scene = scene.New(t, "prune: true", o.a, o.b)
	o.Memory = model.Memory{}
	return o
}

func (o *owing) prunes() bool {
	o.Pass(time.Second)
	return slices.ContainsFunc(o.Operations, func(operation *argoapi.Operation) bool { return slices.Contains(operation.Sync.Resources, oldConfig) })
}

func TestWhatKeepsALeftover(t *testing.T) {
	nothing := func(*owing) {}
	unrelatedCommit := func(o *owing) { o.a.Status.Sync.Revision, o.b.Status.Sync.Revision = "c1", "c1" }
	bDiffers := func(o *owing) { unrelatedCommit(o); scene.Compare(o.b, "c1", argoapi.OutOfSync) }
	inStaging := func(o *owing) {
		o.b.Spec.Destination.Namespace, o.b.Status.Sync.ComparedTo.Destination.Namespace = "staging", "staging"
	}
	depend := func(o *owing) { o.b.Annotations[v1alpha1.AnnotationDependsOn] = "a" }
	for name, c := range map[string]struct {
		before, duringRefresh func(*owing)
		kept                  string
	}{
		"nothing":                           {nothing, nothing, ""},
		"not a later wave elsewhere":        {bDiffers, nothing, ""},
		"not a commit that changes nothing": {unrelatedCommit, nothing, ""},
		"a dependent":                       {func(o *owing) { depend(o); bDiffers(o) }, nothing, "until argocd/b is released"},
		"a dependent whose change only the refresh shows": {depend, bDiffers, "until argocd/b is released"},
		"one that was a dependent until the controller restarted": {func(o *owing) {
			depend(o)
			o.Decide()
			o.Memory = model.Memory{}
			delete(o.b.Annotations, v1alpha1.AnnotationDependsOn)
			bDiffers(o)
		}, nothing, "until argocd/b is released"},
		"a later wave in its namespace": {inStaging, bDiffers, "until argocd/b is released"},
		"an app that wants it": {nothing, func(o *owing) {
			o.b.Status.Resources = append(o.b.Status.Resources, argoapi.Resource{ResourceRef: oldConfig, Status: argoapi.OutOfSync})
		}, "until argocd/b has taken it over"},
		"a suspended graph":      {func(o *owing) { o.AppGraph.Spec.Suspend = true }, nothing, "once it is resumed"},
		"a freeze":               {func(o *owing) { o.Freeze() }, nothing, "waits for a sync window"},
		"a suspended app":        {func(o *owing) { o.AppGraph.Spec.SuspendedApps = []string{"a"} }, nothing, "once it is resumed"},
		"not the trigger Manual": {func(o *owing) { o.AppGraph.Spec.Trigger = v1alpha1.TriggerManual }, nothing, ""},
		"being all that is left": {func(o *owing) { o.a.Status.Resources = o.a.Status.Resources[1:] }, nothing, "allowEmpty"},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOwing(t)
			c.before(o)
			o.OnRefresh = func() { c.duringRefresh(o) }
			pruned := o.prunes()
			if message := o.Record("a").Pruning; pruned != (c.kept == "") || !strings.Contains(message, c.kept) {
				t.Errorf("pruned: %t, and says %q", pruned, message)
			}
		})
	}
}

func TestWhatDatesADropAnew(t *testing.T) {
	syncTo := func(revision string) func(*model.App) {
		return func(a *model.App) {
			a.Record.Doubt()
			a.Record.ApplyTarget(record.Target{Revisions: []string{revision}, Spec: a.Spec})
		}
	}
	claim := func(a *model.App) {
		a.Record.KeepPruning(a.Dropping(), []record.Claim{{By: "argocd/b", Leftover: oldConfig}})
	}
	for name, c := range map[string]struct {
		event func(*model.App)
		anew  bool
	}{
		"not a sync to a commit that lacks it": {syncTo("c0"), false},
		"a sync to a commit that may have it":  {syncTo("c1"), true},
		"a commit that has it again":           {func(a *model.App) { a.Live.Status.Resources[1].RequiresPruning = false }, true},
		"a move to another app":                {claim, true},
	} {
		a := newOwing(t).Observe().Nodes["argocd/a"]
		a.Record.KeepPruning(a.Dropping(), nil)
		c.event(a)
		if a.MayHaveDroppedLater() != c.anew {
			t.Errorf("%s: want %t", name, c.anew)
		}
	}
}

func TestOnlyASyncThatDeferredItsPruneLeadsToOne(t *testing.T) {
	for name, edit := range map[string]func(*owing){
		"a record from before deferred prunes": func(o *owing) { o.Record("a").PruneOwed = false },
		"prune turned off since":               func(o *owing) { o.AppGraph.Spec.Prune = nil },
		"a further leftover, which needs a sync and its gates": func(o *owing) {
			o.a.Status.Sync.Revision, o.b.Status.Sync.Revision = "c1", "c1"
			o.a.Status.Resources = append(o.a.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Name: "new"}, Status: argoapi.OutOfSync, RequiresPruning: true})
		},
	} {
		o := newOwing(t)
		edit(o)
		if o.prunes() {
			t.Errorf("%s: it prunes", name)
		}
	}
}

func TestOnlyAnOutsiderThatTheCommitMayHaveMadeIsWaitedFor(t *testing.T) {
	for name, c := range map[string]struct {
		createdAfter      time.Duration
		hasParent, prunes bool
	}{
		"with the commit":       {5 * time.Second, false, false},
		"much later":            {time.Minute, false, true},
		"much later, by a root": {time.Minute, true, false},
	} {
		o, outsider, root := newOwing(t), scene.NewApp("outsider"), scene.NewApp("root")
		outsider.CreationTimestamp.Time, outsider.Status = scene.Noon.Add(c.createdAfter), argoapi.Status{}
		if c.hasParent {
			root.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: "argocd", Name: "outsider"}
		}
		o.Apps[outsider.ID()], o.Apps[root.ID()] = outsider, root
		if o.prunes() != c.prunes {
			t.Errorf("%s: want a prune: %t, and a says %q", name, c.prunes, o.Record("a").Pruning)
		}
	}
}

func TestAnotherTeamsRootIsWaitedForOnlyWhileItIsOnItsWay(t *testing.T) {
	for name, c := range map[string]struct {
		theirs v1alpha1.AppStatus
		prunes bool
	}{
		"being synced":         {v1alpha1.AppStatus{State: v1alpha1.StateRunning}, false},
		"at a gate":            {v1alpha1.AppStatus{State: v1alpha1.StateRunning, Gate: "approve"}, true},
		"due for a moment":     {v1alpha1.AppStatus{State: v1alpha1.StateDue, PendingSince: &metav1.Time{Time: scene.Noon.Add(2 * model.RefreshTimeout)}}, false},
		"in a suspended graph": {v1alpha1.AppStatus{State: v1alpha1.StateDue, PendingSince: &metav1.Time{Time: scene.Noon}}, true},
	} {
		o, root := newOwing(t), scene.NewApp("root")
		root.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{}}
		root.Status.Resources[0].ResourceRef = argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: "argocd", Name: "new"}
		scene.Compare(root, "c0", argoapi.OutOfSync)
		o.Apps[root.ID()] = root
		c.theirs.Name = root.ID()
		o.Others = []*v1alpha1.AppGraphStatus{{Apps: []v1alpha1.AppStatus{c.theirs}}}
		o.Pass(2 * model.RefreshTimeout)
		if message := o.Record("a").Pruning; o.prunes() != c.prunes || strings.Contains(message, "argocd app sync") {
			t.Errorf("%s: want a prune: %t, and a says %q", name, c.prunes, message)
		}
	}
}

func TestAWaitForAnOutsiderIsTimedFromItsOwnStart(t *testing.T) {
	o, outsider := newOwing(t), scene.NewApp("outsider")
	o.AppGraph.Spec.Suspend = true
	o.Pass(2 * model.RefreshTimeout)
	outsider.Status.Resources = append(outsider.Status.Resources, argoapi.Resource{ResourceRef: oldConfig, Status: argoapi.OutOfSync})
	o.Apps[outsider.ID()] = outsider
	o.AppGraph.Spec.Suspend = false
	for _, namesRemedy := range []bool{false, true} {
		o.Pass(model.RefreshTimeout * 2 / 3)
		if message := o.Record("a").Pruning; strings.Contains(message, "argocd app sync") != namesRemedy {
			t.Errorf("want a remedy: %t, and a says %q", namesRemedy, message)
		}
	}
}

func TestAnOutsiderWhoseRefreshIsLostIsTouched(t *testing.T) {
	o, outsider := newOwing(t), scene.NewApp("outsider")
	outsider.Status.Sync.Revision, outsider.Annotations[v1alpha1.AnnotationRefresh] = "earlier", "normal"
	o.Apps[outsider.ID()] = outsider
	touches := 0
	for range 30 {
		for _, write := range o.Decide().Writes {
			if patch, _ := write.Patch.Data(write.App); write.App == outsider && strings.Contains(string(patch), v1alpha1.AnnotationTouched) {
				touches++
			}
		}
		o.Now = o.Now.Add(time.Second)
	}
	if touches != 2 {
		t.Errorf("it is touched %d times in 30 s, and a %s", touches, o.Record("a").Pruning)
	}
}
