package order

import (
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Guard is a gate that bears on an app: its own, its ring's, or that of an app or a ring before it.
type Guard struct {
	// Owner is the app or the ring that has the gate. Of an add-on's apps in one ring, the first stands for all.
	Owner *Node
	Call  v1alpha1.TemplateCall
	// IsAfter marks a gate that follows its owner's sync. IsAhead means that it must pass before the app's.
	IsAfter, IsAhead bool
}

// gatesOf returns the owner's. They are ahead of an app that comes after the owner, and otherwise only those before it.
func gatesOf(owner *Node, isEarlier bool) (guards []Guard) {
	for _, call := range owner.Policy.Before {
		guards = append(guards, Guard{Owner: owner, Call: call, IsAhead: true})
	}
	for _, call := range owner.Policy.After {
		guards = append(guards, Guard{Owner: owner, Call: call, IsAfter: true, IsAhead: isEarlier})
	}
	return guards
}

// Guards returns those of each selected app, its own first.
func (o *Order) Guards() map[string][]Guard {
	guards := map[string][]Guard{}
	// passed holds, for each node, the owners of gates that a release has passed once it is through that node.
	passed := map[string]map[string]*Node{}
	for _, id := range o.Graph.Sorted() {
		node, earlier := o.Nodes[id], map[string]*Node{}
		for _, before := range slices.Backward(o.Graph.Before(id)) {
			maps.Copy(earlier, passed[before])
		}
		if node.Selected() {
			guards[id] = guardsOf(node, earlier)
		}
		if key, owner := gateOwnerAt(node); owner != nil && gatesOf(owner, true) != nil {
			earlier[key] = owner
		}
		passed[id] = earlier
	}
	return guards
}

func guardsOf(node *Node, earlier map[string]*Node) []Guard {
	guards := gatesOf(node, false)
	if node.Ring != nil {
		guards = append(guards, gatesOf(node.Ring.Own, false)...)
	}
	for _, key := range slices.Sorted(maps.Keys(earlier)) {
		guards = append(guards, gatesOf(earlier[key], true)...)
	}
	return guards
}

// gateOwnerAt returns whose gates those after a node wait for, or nil. An add-on has one key for a whole ring, which keeps a fleet's sets small.
func gateOwnerAt(node *Node) (key string, owner *Node) {
	switch {
	case node.Ring != nil && node.ID == node.Ring.Exit:
		return node.Ring.Own.ID, node.Ring.Own
	case !node.Selected() || node.Skipped:
		return "", nil
	case node.Ring != nil:
		return node.Ring.Own.ID + " " + node.AddOn, node
	}
	return node.ID, node
}
