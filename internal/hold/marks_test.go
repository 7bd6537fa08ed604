package hold

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
)

// marked settles, writes the marks, and names the apps that have one of a kind.
func (w *world) marked(kind string) string {
	w.Helper()
	w.settle()
	for _, marking := range w.upkeep.Markings {
		others := slices.DeleteFunc(marking.App.Status.Conditions, func(c argoapi.Condition) bool { return markOwner(c) == "argocd/g" })
		marking.App.Status.Conditions = slices.Concat(others, marking.Wanted)
		slices.Reverse(marking.App.Status.Conditions)
	}
	if w.pass(); w.upkeep.Markings != nil {
		w.Errorf("the marks never come to rest: %+v", w.upkeep.Markings)
	}
	var ids []string
	for _, app := range w.Apps {
		if hasKind(marksOf(app.Application, "argocd/g"), kind) {
			ids = append(ids, app.ID())
		}
	}
	slices.Sort(ids)
	return names(ids)
}

func TestOnlyAHeldAppWithNoWindowIsMarked(t *testing.T) {
	autoSync := &argoapi.Operation{InitiatedBy: argoapi.Initiator{Automated: true}}
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"the spec is refused":   {func(w *world) { w.refused = true }, "prod root staging"},
		"an auto-sync runs":     {func(w *world) { w.app("prod").Operation = autoSync }, "prod root staging"},
		"one is excepted":       {func(w *world) { w.edit("parents: [root], hold: {}, holdExcept: [prod]") }, "root staging"},
		"one is not automated":  {func(w *world) { w.app("prod").Spec.SyncPolicy = nil }, "root staging"},
		"a stranger comes":      {func(w *world) { w.add("theirs") }, "prod root staging"},
		"the window is back":    {func(w *world) { w.project.Annotations = nil }, ""},
		"the hold is taken off": {func(w *world) { w.edit("parents: [root]") }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.want("under a window", w.marked(holdMark), "")
			w.applyWindowsFromGit()
			w.want("with no window", w.marked(holdMark), "prod root staging")
			c.change(w)
			w.want("afterwards", w.marked(holdMark), c.want)
		})
	}
}

func TestLiftTakesOffOnlyItsOwnersMarksAndWakesTheApp(t *testing.T) {
	w := newWorld(t)
	kept := []argoapi.Condition{{Type: "OrphanedResourceWarning", Message: "AppGraph argocd/g "}, newMark(holdMark, "argocd/g2", "holds this app")}
	w.app("prod").Status.Conditions = slices.Insert(slices.Clone(kept), 1, newMark(holdMark, "argocd/g", "holds this app"))
	cluster := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(w.app("prod").DeepCopy()).Build()
	if _, err := Lift(t.Context(), cluster, w.Input, func(owner string) bool { return strings.HasSuffix(owner, "/g") }); err != nil {
		t.Fatal(err)
	}
	prod := &argoapi.Application{}
	if err := cluster.Get(t.Context(), client.ObjectKeyFromObject(w.app("prod")), prod); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(prod.Status.Conditions, kept) || prod.Annotations[v1alpha1.AnnotationRefresh] == "" {
		t.Errorf("prod has %v, and the annotations %v", prod.Status.Conditions, prod.Annotations)
	}
}
