package order

import (
	"slices"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// setParents returns the app that manages each ApplicationSet, by the set's namespace/name.
// A set that is left out has none, or its parent's later waves would wait for its apps.
func (b *builder) setParents() map[string]string {
	parents := map[string]string{}
	for _, id := range slices.Backward(b.ids) {
		for _, set := range b.apps[id].Sets() {
			parents[set] = id
		}
	}
	for id, set := range b.sets {
		if set.Parent != "" {
			parents[id] = set.Parent
		}
		if b.rules.LeavesOut(set) {
			delete(parents, id)
		}
	}
	return parents
}

// LeavesOut reports a set that spec.excludePullRequests applies to.
func (r Rules) LeavesOut(set *Set) bool {
	return r.Spec.ExcludePullRequests && set.FollowsPullRequests()
}

// SetsLeftOut returns those that spec.excludePullRequests applies to, sorted.
func (r Rules) SetsLeftOut(in Input) (ids []string) {
	for i := range in.Sets {
		if r.LeavesOut(&in.Sets[i]) {
			ids = append(ids, in.Sets[i].ID())
		}
	}
	slices.Sort(ids)
	return ids
}

func (b *builder) findPreviews() {
	b.Previews = graph.Set{}
	leftOut := graph.SetOf(b.rules.SetsLeftOut(b.in)...)
	if len(leftOut) == 0 {
		return
	}
	for _, id := range b.ids {
		if b.under(id, func(above string) bool { return leftOut[b.apps[above].Set()] }) {
			b.Previews[id] = true
		}
	}
}

// setWave returns the wave of the app's set, where that declares a valid one.
func (b *builder) setWave(app *App) (wave int, declared bool) {
	if set := b.sets[app.Set()]; set != nil {
		wave, declared, _ = ParseWave(&argoapi.Application{ObjectMeta: set.ObjectMeta}) // Argo CD ignores an invalid one too
	}
	return wave, declared
}

// lacksApps reports a set in a cluster that is yet to be looked at, or that names apps which the input does not have yet.
func (b *builder) lacksApps(set *Set) bool {
	return !set.Expanded && (set.Status.Conditions == nil || slices.ContainsFunc(set.Status.Resources, func(r argoapi.ResourceRef) bool {
		return b.apps[argoapi.ID(set.Namespace, r.Name)] == nil
	}))
}

// markPendingSets marks each parent whose children are not all known yet.
func (b *builder) markPendingSets() {
	for id, parent := range b.setParents() {
		if set, node := b.sets[id], b.Nodes[parent]; set != nil && node != nil && b.lacksApps(set) {
			node.PendingSet = max(node.PendingSet, id)
		}
	}
}

// underNamedParent reports whether spec.parents or spec.sets chooses the app or one above it, and whether a set lies between them.
func (b *builder) underNamedParent(id string) (under, throughSet bool) {
	for ; id != ""; id = b.parents[id] {
		if set := b.apps[id].Set(); b.rules.Names(b.rules.Spec.Parents, id) || set != "" && b.rules.Names(b.rules.Spec.Sets, set) {
			return true, throughSet
		}
		throughSet = throughSet || b.generatedChildren[id]
	}
	return false, false
}
