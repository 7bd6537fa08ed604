package release

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

var oldConfig = argoapi.ResourceRef{Kind: "ConfigMap", Namespace: "staging", Name: "old"}

// owing is a graph in which a has a leftover whose prune is deferred, and b is in the next wave.
type owing struct {
	Snapshot
	a, b *argoapi.Application
}

func newOwing(edit func(*owing)) *owing {
	o := &owing{a: newApp("a"), b: newApp("b")}
	o.AppGraph = &v1alpha1.AppGraph{Spec: v1alpha1.AppGraphSpec{Policy: v1alpha1.Policy{Prune: ptr.To(true)}}}
	o.AppGraph.Namespace, o.b.Annotations = "argocd", map[string]string{v1alpha1.AnnotationSyncWave: "1"}
	o.a.Status.Resources = append(o.a.Status.Resources, argoapi.Resource{ResourceRef: oldConfig, Status: argoapi.OutOfSync, RequiresPruning: true})
	o.a.Status.Sync.Status = argoapi.OutOfSync
	operate(o.a, *newOperation(o.a, "earlier#1", Target{Action: Sync, Revisions: []string{"c0"}, Spec: o.a.SpecHash(), DefersPrune: true}, true), argoapi.PhaseSucceeded)
	o.Apps = map[string]*argoapi.Application{o.a.ID(): o.a, o.b.ID(): o.b}
	o.Project = func(*argoapi.Application) *argoapi.AppProject { return nil }
	o.decide()
	o.Memory = Memory{}
	edit(o)
	return o
}

func (o *owing) decide() Verdict {
	order, _ := ordering.NewOrder(ordering.Input{Apps: []ordering.App{{Application: o.a}, {Application: o.b}}}, Rules(o.AppGraph))
	o.Layout = NewLayout(order)
	verdict := Decide(o.Snapshot, noon)
	o.Status, o.Stored, o.Memory = verdict.Status, verdict.Status, verdict.Memory
	return verdict
}

// pruned answers the refresh that a round asks for, and returns what the next round then prunes.
func (o *owing) pruned(meanwhile func(*owing)) []argoapi.ResourceRef {
	for _, effect := range o.decide().Effects {
		if refresh, asked := effect.(BeginRefresh); asked {
			meanwhile(o)
			plan := &Plan{Apps: refresh.Survey.Apps}
			for id := range plan.Apps {
				plan.Observe(id, o.Apps[id])
			}
			o.Memory = o.Memory.Planned(refresh.ID, plan)
		}
	}
	for _, effect := range o.decide().Effects {
		if prune, starts := effect.(Prune); starts {
			return prune.Operation.Sync.Resources
		}
	}
	return nil
}

func TestWhatKeepsALeftover(t *testing.T) {
	nothing := func(*owing) {}
	unrelatedCommit := func(o *owing) { o.a.Status.Sync.Revision, o.b.Status.Sync.Revision = "c1", "c1" }
	bDiffers := func(o *owing) { unrelatedCommit(o); compare(o.b, "c1", argoapi.OutOfSync) }
	for name, test := range map[string]struct {
		before, duringRefresh func(*owing)
		kept                  string
	}{
		"nothing":                           {nothing, nothing, ""},
		"not a later wave elsewhere":        {bDiffers, nothing, ""},
		"not a commit that changes nothing": {unrelatedCommit, nothing, ""},
		"a dependent":                       {func(o *owing) { o.b.Annotations[v1alpha1.AnnotationDependsOn] = "a"; bDiffers(o) }, nothing, "until argocd/b is released"},
		"a dependent whose change only the refresh shows": {
			func(o *owing) { o.b.Annotations[v1alpha1.AnnotationDependsOn] = "a" }, bDiffers, "until argocd/b is released",
		},
		"a later wave in its namespace": {func(o *owing) { o.b.Spec.Destination.Namespace = "staging" }, nothing, "until argocd/b is released"},
		"an app that wants it": {nothing, func(o *owing) {
			o.b.Status.Resources = append(o.b.Status.Resources, argoapi.Resource{ResourceRef: oldConfig, Status: argoapi.OutOfSync})
		}, "until argocd/b has taken it over"},
		"a suspended graph":      {func(o *owing) { o.AppGraph.Spec.Suspend = true }, nothing, "once it is resumed"},
		"being all that is left": {func(o *owing) { o.a.Status.Resources = o.a.Status.Resources[1:] }, nothing, "allowEmpty"},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOwing(test.before)
			pruned := o.pruned(test.duringRefresh)
			if message := o.Status.Apps[0].Pruning; slices.Contains(pruned, oldConfig) != (test.kept == "") || !strings.Contains(message, test.kept) {
				t.Errorf("pruned %v, and says %q", pruned, message)
			}
		})
	}
}

func TestOnlyASyncThatDeferredItsPruneLeadsToOne(t *testing.T) {
	for name, edit := range map[string]func(*owing){
		"a record from before deferred prunes": func(o *owing) { o.Status.Apps[0].PruneOwed = false },
		"prune turned off since":               func(o *owing) { o.AppGraph.Spec.Prune = nil },
		"a further leftover, which needs a sync and its gates": func(o *owing) {
			o.a.Status.Sync.Revision, o.b.Status.Sync.Revision = "c1", "c1"
			o.a.Status.Resources = append(o.a.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Name: "new"}, Status: argoapi.OutOfSync, RequiresPruning: true})
		},
	} {
		if pruned := newOwing(edit).pruned(func(*owing) {}); pruned != nil {
			t.Errorf("%s: pruned %v", name, pruned)
		}
	}
}
