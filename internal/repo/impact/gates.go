package impact

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// LostGate is one that releases of some apps had to pass, and no longer do.
type LostGate struct {
	// Apps have their new names.
	Apps []string `json:"apps"`
	// Gate is such as "approve before ring:prod". Instead is a gate of the same template that takes its place, if any.
	Gate    string `json:"gate"`
	Instead string `json:"instead,omitempty"`
	Why     string `json:"why"`
}

func (l LostGate) String() string {
	gate := l.Gate
	if l.Instead != "" {
		gate += " (now " + l.Instead + ")"
	}
	return fmt.Sprintf("%s: %s, as %s", ordering.Some(l.Apps), gate, l.Why)
}

// gated is an app as its AppGraph has it.
type gated struct {
	*ordering.Node
	spec   *v1alpha1.AppGraphSpec
	guards []ordering.Guard
}

// gatedApps holds every selected app, of whichever AppGraph.
func (r Reading) gatedApps() map[string]gated {
	apps, all := map[string]gated{}, r.Several
	if all == nil {
		all = []ordering.Rules{r.Rules}
	}
	for _, rules := range all {
		order, _ := ordering.NewOrder(r.Input, rules) // lint reports each one's faults
		// An order heeds spec.skip only for an AppGraph in a cluster, which this one is to become.
		for id, node := range order.Nodes {
			node.Skipped = slices.ContainsFunc(rules.Spec.Skip, func(skip v1alpha1.Skip) bool { return skip.App != "" && rules.Names([]string{skip.App}, id) })
		}
		for id, guards := range order.Guards() {
			apps[id] = gated{order.Nodes[id], &rules.Spec, guards}
		}
	}
	return apps
}

// gateChange is both sides of a change, with the new name of each app that is renamed.
type gateChange struct {
	before, after map[string]gated
	newNames      map[string]string
}

func (c gateChange) newName(id string) string { return cmp.Or(c.newNames[id], id) }

func (a *assessment) lostGates() []LostGate {
	c := gateChange{a.before.gatedApps(), a.after.gatedApps(), map[string]string{}}
	for _, rename := range a.RenamedApps {
		c.newNames[rename.From] = rename.To
	}
	all := []LostGate{}
	for _, id := range slices.Sorted(maps.Keys(c.before)) {
		if !a.after.Has(c.newName(id)) {
			continue
		}
		for _, lost := range c.lostBy(id) {
			i := slices.IndexFunc(all, func(known LostGate) bool {
				return known.Gate == lost.Gate && known.Instead == lost.Instead && known.Why == lost.Why
			})
			if i < 0 {
				i, all = len(all), append(all, lost)
			}
			all[i].Apps = slices.Compact(append(all[i].Apps, c.newName(id)))
		}
	}
	return all
}

// lostBy takes a gate for kept where the app gains its equal, as it does when its ring or the app before it is renamed.
func (c gateChange) lostBy(id string) (all []LostGate) {
	app := c.before[id]
	gone, gained := withoutMatches(app.guards, c.after[c.newName(id)].guards, func(old, current ordering.Guard) bool {
		return c.newName(old.Owner.ID) == current.Owner.ID && isAsStrict(old, current)
	})
	gone, gained = withoutMatches(gone, gained, isAsStrict)
	for _, guard := range gone {
		lost := LostGate{Gate: describeGuard(guard, id), Why: c.whyLost(app, guard)}
		isInstead := func(other ordering.Guard) bool {
			return other.Call.Template == guard.Call.Template && other.IsAhead == guard.IsAhead
		}
		if i := slices.IndexFunc(gained, isInstead); i >= 0 {
			lost.Instead = describeCall(gained[i].Call)
		}
		all = append(all, lost)
	}
	return all
}

// isAsStrict is false for a gate that was ahead of the app, and now follows it.
func isAsStrict(old, current ordering.Guard) bool {
	return (current.IsAhead || !old.IsAhead) && describeCall(old.Call) == describeCall(current.Call)
}

// withoutMatches returns what is left of both once each guard has been paired with at most one.
func withoutMatches(before, after []ordering.Guard, match func(old, current ordering.Guard) bool) (gone, gained []ordering.Guard) {
	gained = slices.Clone(after)
	for _, old := range before {
		if i := slices.IndexFunc(gained, func(current ordering.Guard) bool { return match(old, current) }); i >= 0 {
			gained = slices.Delete(gained, i, i+1)
		} else {
			gone = append(gone, old)
		}
	}
	return gone, gained
}

func describeGuard(guard ordering.Guard, app string) string {
	when, owner := " before ", guard.Owner.ID
	if guard.IsAfter {
		when = " after "
	}
	if owner == app {
		owner = "it"
	}
	return describeCall(guard.Call) + when + owner
}

// whyLost lists what has changed that could take the gate away.
func (c gateChange) whyLost(app gated, guard ordering.Guard) string {
	causes := c.changesOf(app, "it", "its")
	if owner, isApp := c.before[guard.Owner.ID]; isApp && owner.ID != app.ID {
		causes = append(causes, c.changesOf(owner, owner.ID, owner.ID+"'s")...)
	}
	if current := c.after[c.newName(app.ID)]; current.Node != nil && !reflect.DeepEqual(app.spec, current.spec) {
		causes = append(causes, "the AppGraph's rules change")
	}
	return cmp.Or(strings.Join(causes, ", and "), "the order changes")
}

func (c gateChange) changesOf(app gated, subject, whose string) (changes []string) {
	current := c.after[c.newName(app.ID)]
	if c.newName(app.ID) != app.ID {
		changes = append(changes, app.ID+" is renamed")
	}
	if current.Node == nil {
		return append(changes, subject+" is no longer selected")
	}
	if !maps.Equal(app.App.Labels, current.App.Labels) {
		changes = append(changes, whose+" labels change")
	}
	if from, to := ringName(app.Ring), ringName(current.Ring); from != to {
		changes = append(changes, subject+" moves from "+from+" to "+to)
	}
	return changes
}

func ringName(ring *ordering.Ring) string {
	if ring == nil {
		return "no ring"
	}
	return "ring " + ring.Name
}
