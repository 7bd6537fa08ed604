package impact

import (
	"context"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// addHookSyncs adds the dependencies whose hooks the controller runs at the new commit, before a dependent ships it.
func (a *assessment) addHookSyncs(ctx context.Context) {
	seen := graph.Set{}
	for _, dependent := range a.shipping {
		for _, id := range dependent.Needs {
			if !seen[id] && ctx.Err() == nil && a.mayOweHooks(id, dependent) {
				seen[id] = true
				a.addHookSync(a.after.Order.Nodes[id], dependent.ID)
			}
		}
	}
}

// mayOweHooks is the controller's rule (OwesHooks and AwaitedHooks), but for what only rendering tells.
func (a *assessment) mayOweHooks(id string, dependent *ordering.Node) bool {
	if !a.staysAsItIs(id) || !a.differences[id].NewCommit {
		return false
	}
	node := a.after.Order.Nodes[id]
	syncsUnasked := node.Trigger != v1alpha1.TriggerManual && !node.Rolled
	// An app of a ring is synced only in its cluster's turn.
	hasItsTurn := node.Cluster == "" || node.Cluster == dependent.Cluster
	return syncsUnasked && hasItsTurn
}

// addHookSync goes by the hooks of the base, as the controller knows of hooks from an app's last sync.
func (a *assessment) addHookSync(node *ordering.Node, dependent string) {
	hooks, areAll := a.before.Hooks(node.ID)
	switch {
	case slices.ContainsFunc(hooks, manifest.Hook.KeepsData):
	case hooks != nil:
		if current, _ := a.after.Hooks(node.ID); current != nil {
			hooks = current
		}
		var names []string
		for _, hook := range hooks {
			names = append(names, hook.String())
		}
		a.add(node, Resynced, "its hooks run before "+dependent+" ships: "+ordering.Some(names), gatesBefore(node))
	case !areAll:
		a.Notes = append(a.Notes, node.ID+" cannot be rendered here; if it has hooks, it is synced to run them before "+dependent+" ships")
	}
}

func (a *assessment) noteSkippedHooks() {
	for _, id := range a.after.Order.Selected() {
		runsNoHook := a.staysAsItIs(id) || a.ungated[id]
		if !a.differences[id].HooksChange || !runsNoHook {
			continue
		}
		if earlier, _ := a.before.Hooks(id); earlier == nil {
			a.Notes = append(a.Notes, id+" gets its first hook, which does not run until something else of it changes, not even before a dependent ships; change one of its resources too")
		} else {
			a.Notes = append(a.Notes, "a hook of "+id+" changes, and runs only with its next sync, or before a dependent ships: Argo CD does not compare hooks")
		}
	}
}
