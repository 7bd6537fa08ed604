package live

import (
	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
	"github.com/syncdag/syncdag/internal/view/fleet"
)

// StaticPage returns one page that needs nothing from the network.
func StaticPage(picture draw.Picture, order *ordering.Order) (string, error) {
	view := staticView(picture)
	if order.Rings != nil {
		view.Fleet = staticFleet(order, view.Graph.Boxes)
	}
	return page(view.Summary, &view)
}

func staticView(picture draw.Picture) View {
	var w words
	size := bareBox
	for _, node := range picture.Nodes {
		if node.State != "" {
			size = compactBox
		}
	}
	view := View{Title: "Order", Graph: w.graph(picture, size)}
	view.Graph.Compact = true
	var states []string
	for i, node := range picture.Nodes {
		box := &view.Graph.Boxes[i]
		switch node.State {
		case "":
		case draw.Ready:
			box.State, box.Caption = ready, lookOf(ready).Label
		default:
			box.State, box.Caption = notReady, lookOf(notReady).Label
			box.Facts = append(box.Facts, Fact{"Why", node.State})
			view.Attention = append(view.Attention, Step{box.App, w.text(node.State)})
		}
		if !node.Join {
			states = append(states, box.State)
		}
	}
	view.Legend = legend(states)
	view.Summary = ordering.Count(len(states), "app") + " in " + ordering.Count(picture.Stages(), "stage")
	if len(picture.Edges) == 0 {
		view.Notices = append(view.Notices, Notice{Text: w.text(draw.HowToBegin)})
	}
	if doubt := picture.Doubt(); doubt != "" {
		view.Notices = append(view.Notices, Notice{Text: w.text(doubt)})
	}
	return view
}

// staticFleet groups an order's apps as the controller's records would.
func staticFleet(order *ordering.Order, boxes []Box) *Fleet {
	shown, declared, states := &Fleet{Clusters: []Cluster{}}, &v1alpha1.AppGraph{}, map[string]string{}
	for _, ring := range order.Rings {
		declared.Spec.Rings = append(declared.Spec.Rings, ring.Ring)
	}
	for _, box := range boxes {
		switch node := order.Nodes[box.ID]; {
		case box.IsJoin:
		case node.Ring == nil:
			shown.Others = append(shown.Others, box.App)
		default:
			states[box.ID] = box.State
			declared.Status.Apps = append(declared.Status.Apps, v1alpha1.AppStatus{Name: box.ID, Ring: node.Ring.Name, Cluster: node.Cluster, ClusterName: node.ClusterName, AddOn: node.AddOn})
		}
	}
	rings := fleet.Rings(declared)
	shown.AddOns = append([]string{}, fleet.AddOns(rings)...)
	for _, ring := range rings {
		clusters := clustersOf(ring, shown.AddOns, func(record v1alpha1.AppStatus) string { return states[record.Name] })
		shown.Rings = append(shown.Rings, Ring{Step: Step{App: App{Label: ring.Name}}, Summary: countClusters(clusters)})
		shown.Clusters = append(shown.Clusters, clusters...)
	}
	sortClusters(shown.Clusters)
	return shown
}
