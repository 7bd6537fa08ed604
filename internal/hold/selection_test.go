package hold

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// condition returns its status, reason and message.
func (w *world) condition(kind string) string {
	found := meta.FindStatusCondition(w.Status.Conditions, kind)
	return string(found.Status) + " " + found.Reason + " " + found.Message
}

func (w *world) wantCondition(kind string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if got := w.condition(kind); !strings.Contains(got, part) {
			w.Errorf("%s is %q, want %q in it", kind, got, part)
		}
	}
}

func TestOrderedIsFalseWhileAutoSyncShipsAnAppWithTheAppGraphsLabels(t *testing.T) {
	const listed = "selector: {matchLabels: {role: fleet}}, sets: [dns], hold: {}"
	for name, c := range map[string]struct {
		spec, held, ordered string
		others              []string
	}{
		"a list of sets":       {spec: listed, held: "dns-eu", ordered: "False HoldIncomplete auto-sync ships these"},
		"the selector alone":   {spec: "selector: {matchLabels: {role: fleet}}, hold: {}", held: "dns-eu logs-eu", ordered: "True"},
		"the list alone":       {spec: "sets: [dns], hold: {}", held: "dns-eu", ordered: "True"},
		"an excluded set":      {spec: listed + ", exclude: [{applicationSet: logs}]", held: "dns-eu", ordered: "True"},
		"another AppGraph's":   {spec: listed, others: []string{"argocd/logs-eu"}, held: "dns-eu", ordered: "True"},
		"a gate, but not held": {spec: "sets: [dns], before: [{template: approve}]", ordered: "False NotHeld"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.add("dns-eu set=dns role=fleet")
			w.edit(c.spec)
			w.settle()
			w.add("logs-eu set=logs role=fleet")
			w.OtherHolds = []*v1alpha1.HoldStatus{{Apps: c.others}}
			w.settle()
			w.want("held", names(w.status().Apps), c.held)
			w.wantCondition(v1alpha1.ConditionOrdered, c.ordered)
		})
	}
}

func TestPreviewsAreLeftToAutoSync(t *testing.T) {
	for _, selection := range []string{"parents: [root], includeSetApps: true", "selector: {}"} {
		w := newWorld(t)
		w.edit(selection + ", excludePullRequests: true, hold: {}")
		w.list("root", "ApplicationSet previews")
		// The app is seen before its set.
		w.add("pr-1 set=previews")
		w.settle()
		set := &argoapi.ApplicationSet{Spec: argoapi.SetSpec{Generators: []argoapi.Generator{{PullRequest: &argoapi.PullRequestGenerator{}}}}}
		set.Namespace, set.Name = "argocd", "previews"
		w.Sets = []ordering.Set{{ApplicationSet: set}}
		w.want("freed", names(w.settle()), "pr-1")
		w.want("window", w.windows(), all)
		w.want("sets whose new apps are held", names(w.status().Sets), "")
		w.want("exempt sets", names(w.status().ExemptSets), "previews")
	}
}

func TestAnAppWhoseAutoSyncIsTurnedOffAndOnAgainStaysHeld(t *testing.T) {
	w := newWorld(t)
	w.edit("parents: [root], hold: {}, keepManual: true")
	w.settle()
	policy := w.app("prod").Spec.SyncPolicy
	for _, step := range []struct {
		policy    *argoapi.SyncPolicy
		turnedOff bool
	}{{nil, true}, {policy, false}} {
		w.app("prod").Spec.SyncPolicy = step.policy
		w.want("freed", names(w.settle()), "")
		w.want("window", w.windows(), all)
		if manual := w.Order.Nodes["argocd/prod"].Trigger == v1alpha1.TriggerManual; manual != step.turnedOff {
			t.Errorf("with auto-sync off being %t, waiting for a person is %t", step.turnedOff, manual)
		}
	}
}
