package release

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Things are removed in the reverse of the order. An app is synced without pruning, and what is
// left over goes in operations of its own, once nothing after the app can still be using it.

// pruning is where an app's deferred prune stands.
type pruning struct {
	// next are the leftovers for a new operation, and witnesses the apps that must be seen fresh before it.
	next      []argoapi.ResourceRef
	witnesses []string
	// message is empty where nothing is left to prune. stalled means that only a person can change it.
	message string
	stalled bool
	wake    time.Time
}

func (r *round) judgePrunes() {
	r.prunings = map[string]pruning{}
	for _, id := range r.Layout.Apps {
		m := r.member(id)
		if m.record.Pruning = ""; !m.record.PruneOwed || !m.atRest() {
			continue
		}
		r.prunings[id] = m.judgePrune()
		m.record.Pruning = argoapi.OneLine(r.prunings[id].message)
		if m.record.PruneOwed = m.record.Pruning != ""; !m.app.Differs(false) {
			m.record.LastingDifference = m.app.Difference(m.prunes())
		}
	}
}

// atRest reports an app that has been released with all that Argo CD knows of, and has nothing under way but a prune.
func (m member) atRest() bool {
	last := m.app.LastOperation()
	return m.judgements[m.id].caughtUp && m.record.Run == 0 && !m.judgements[m.id].starts && (!last.InFlight() || last.Prune())
}

// unpruned are the app's leftovers, but for those that Prune=false is known to keep.
func (m member) unpruned() []argoapi.ResourceRef {
	return slices.DeleteFunc(m.app.Leftovers(), m.app.LastOperation().Spared)
}

func (m member) judgePrune() pruning {
	last, leftovers := m.app.LastOperation(), m.unpruned()
	var asked []argoapi.ResourceRef
	if last.Prune() {
		asked = last.Operation.Sync.Resources
	}
	switch {
	case len(leftovers) == 0 || !m.prunes() || m.syncedByOthers():
		return pruning{}
	case last.InFlight():
		return pruning{message: "is pruning: " + last.Cause()}
	case last.Prune() && last.Failed():
		return pruning{message: fmt.Sprintf("failed to prune; `%s` tries again: %s", m.runCommand(), last.Cause()), stalled: true}
	case m.app.Emptied() && !m.app.Automated().AllowEmpty:
		return pruning{message: "has no resources, so pruning would delete all of it; set automated.allowEmpty if that is meant", stalled: true}
	case m.spec().Suspend || m.suspended():
		return pruning{message: fmt.Sprintf("prunes %s once it is resumed", leftovers[0])}
	case m.closedWindow() != "":
		return pruning{message: fmt.Sprintf("prunes %s once a sync window opens: %s", leftovers[0], m.closedWindow()), wake: m.now.Add(windowsRecheck)}
	}
	judged, followers := pruning{}, m.followers()
	var free []argoapi.ResourceRef
	for _, leftover := range leftovers {
		if slices.Contains(asked, leftover) {
			continue
		}
		why, needsPerson := m.keeps(leftover, followers)
		switch {
		case why == "":
			free = append(free, leftover)
		case judged.message == "" || needsPerson && !judged.stalled:
			judged.message, judged.stalled = fmt.Sprintf("keeps %s %s", leftover, why), needsPerson
		}
	}
	if free != nil {
		// Each operation repeats the one before, whose record it replaces.
		judged.next = slices.Concat(slices.DeleteFunc(m.app.Leftovers(), func(r argoapi.ResourceRef) bool { return !slices.Contains(asked, r) }), free)
		judged.witnesses = append(slices.DeleteFunc(followers, func(id string) bool {
			return !m.sharesCluster(m.Apps[id]) && !slices.Contains(m.Layout.Lineage(id), m.id)
		}), m.id)
		judged.message = cmp.Or(judged.message, "is about to prune "+free[0].String())
	}
	judged.message = cmp.Or(judged.message, fmt.Sprintf("waits for %s to be deleted", leftovers[0]))
	return judged
}

// followers are the selected apps that come after the app, or that it manages.
func (m member) followers() []string {
	after := m.Layout.Graph.Descendants(m.id)
	for _, id := range m.Layout.Family(m.id) {
		after[id] = true
	}
	return slices.DeleteFunc(after.Sorted(), func(id string) bool { return id == m.id || !m.Layout.Nodes[id].Selected() })
}

// keeps says why a leftover may not go yet, as the end of a sentence, or returns "".
func (m member) keeps(leftover argoapi.ResourceRef, followers []string) (why string, needsPerson bool) {
	if taker := m.takerOf(leftover); taker != "" {
		return "until " + taker + " has taken it over", false
	}
	for _, id := range followers {
		switch follower := m.member(id); {
		case !follower.mayUse(leftover, m):
		case !follower.atRest():
			return "until " + id + " is released", false
		case follower.record.PruneOwed && len(follower.unpruned()) > 0:
			return "until " + id + " has pruned its own", false
		}
	}
	return m.keepsApps(m.Layout.Removals[leftover])
}

// keepsApps is keeps for a leftover that is an Application or an ApplicationSet.
func (m member) keepsApps(removal ordering.Removal) (why string, needsPerson bool) {
	switch insisted := func(id string) bool { return m.rules.Names(m.spec().PruneAnyway, id) }; {
	case slices.ContainsFunc(removal.Apps, insisted):
	case removal.NeededBy != nil:
		_, name := argoapi.SplitID(removal.Apps[0])
		unreleased := func(id string) bool { return m.records[id] != nil && !m.member(id).atRest() }
		return fmt.Sprintf("for %s, which still depends on it; remove that dependency, or add %s to the AppGraph's spec.pruneAnyway", ordering.Some(removal.NeededBy), name),
			!slices.ContainsFunc(removal.NeededBy, unreleased)
	}
	if removal.After != nil {
		return "until " + ordering.Some(removal.After) + " is gone", false
	}
	return "", false
}

// takerOf returns another app that has the resource in its sources, and has yet to apply it.
func (m member) takerOf(leftover argoapi.ResourceRef) string {
	wanted := func(r argoapi.Resource) bool { return r.ResourceRef == leftover && !r.RequiresPruning }
	for _, id := range m.Layout.sorted {
		if other := m.Apps[id]; other != nil && id != m.id && slices.ContainsFunc(other.Status.Resources, wanted) && m.sharesCluster(other) {
			return id
		}
	}
	return ""
}

// sharesCluster is also true where one app names its cluster and the other gives an address, as that cannot be told.
func (m member) sharesCluster(other *argoapi.Application) bool {
	own, theirs := m.app.Spec.Destination.Cluster(), other.Spec.Destination.Cluster()
	local := own == argoapi.LocalCluster || theirs == argoapi.LocalCluster
	return own == theirs || !local && strings.Contains(own, "://") != strings.Contains(theirs, "://")
}

// mayUse reports whether what the app has deployed could be relying on a resource of an app before it.
func (m member) mayUse(resource argoapi.ResourceRef, owner member) bool {
	if resource.App() != "" || resource.Set() != "" {
		// Which apps need those is known, but a parent may have yet to apply a change to that.
		return slices.Contains(m.Layout.Lineage(m.id), owner.id)
	}
	declared := slices.Contains(m.node.Needs, owner.id) || slices.Contains(m.Layout.Lineage(m.id), owner.id)
	return owner.sharesCluster(m.app) && (declared || resource.Namespace == "" || resource.Namespace == m.app.Spec.Destination.Namespace)
}

// pruneMustWait reports a leftover that is known to matter to others.
func (m member) pruneMustWait() bool {
	return slices.ContainsFunc(m.app.Leftovers(), func(r argoapi.ResourceRef) bool {
		holdsOthers := r.App() != "" || r.Set() != "" || r.Kind == "CustomResourceDefinition" || r.Kind == "Namespace"
		return holdsOthers || m.takerOf(r) != ""
	})
}

// defersPrune says whether a sync to the target leaves its pruning for later. Where that is only a
// precaution, it gives way to what could keep the prune from ever coming: a leftover may be what makes the app fail.
func (m member) defersPrune(target Target) bool {
	if wanted := m.node.Policy.DeferPrune; !m.prunes() || wanted != nil && !*wanted {
		return false
	}
	// A later commit hides what the target leaves over.
	unknown := target.MovedOn(m.app)
	if m.pruneMustWait() || unknown && m.node.Children != nil {
		return true
	}
	inTheWay := m.phase() == failed && m.record.Failure.Target == m.nextAttempt() || m.app.Status.Health.Status == argoapi.Degraded || m.spec().Suspend
	return (unknown || m.app.Leftovers() != nil) && !inTheWay && len(m.followers()) > 0
}

// pruneWitnesses are the apps to refresh, as a prune could start if they are as they seem.
func (r *round) pruneWitnesses() (apps []string) {
	for _, id := range r.Layout.Apps {
		apps = append(apps, r.prunings[id].witnesses...)
	}
	return apps
}

// startPrunes starts those for which the fresh plan confirms what they were judged by.
// The status goes first, as a prune replaces the app's own record of its sync.
func (r *round) startPrunes() (effects []Effect) {
	unconfirmed := func(id string) bool {
		target, planned := r.freshTarget(id)
		return !planned || target.Error != "" && r.Apps[id].ErrorCondition() == "" || target.MovedOn(r.Apps[id])
	}
	for _, id := range r.Layout.Apps {
		if judged := r.prunings[id]; judged.next != nil && !slices.ContainsFunc(judged.witnesses, unconfirmed) {
			run := PlanID(string(r.AppGraph.UID), r.records[id].EndedRun)
			effects = append(effects, Store{}, Prune{r.Apps[id], pruneOperation(r.Apps[id], run, judged.next)})
		}
	}
	return effects
}
