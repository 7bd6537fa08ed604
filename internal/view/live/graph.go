package live

import (
	"fmt"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
)

// mostRoomy is how many boxes fit a window with a caption each.
const mostRoomy = 40

var (
	roomyBox   = draw.BoxSize{Height: 46, Padding: 44, MinWidth: 200}
	compactBox = draw.BoxSize{Height: 22, Padding: 62}
	// bareBox has no state to show.
	bareBox = draw.BoxSize{Height: 24, Padding: 20}
)

// pictureOf has every app of the status, also where the order is missing or a moment behind.
func pictureOf(state State) draw.Picture {
	order := state.Order
	if order == nil {
		order = &ordering.Order{Graph: graph.New[ordering.Reason]()}
	}
	picture := draw.New(order, nil)
	for _, record := range state.AppGraph.Status.Apps {
		if order.Nodes[record.Name] == nil {
			picture.Nodes = append(picture.Nodes, draw.Node{ID: record.Name, Label: words{state.AppGraph.Namespace}.short(record.Name)})
		}
	}
	return picture
}

func (w words) liveGraph(picture draw.Picture, status *v1alpha1.AppGraphStatus) *Graph {
	isCompact, size := len(picture.Nodes) > mostRoomy, roomyBox
	if isCompact {
		size = compactBox
	}
	laidOut := w.graph(picture, size)
	laidOut.Compact = isCompact
	for i := range laidOut.Boxes {
		box := &laidOut.Boxes[i]
		if record := status.Record(box.ID); record != nil {
			box.State, box.Release, box.Caption = stateOf(*record), record.Release, caption(*record)
		}
	}
	return laidOut
}

// graph has no states.
func (w words) graph(picture draw.Picture, size draw.BoxSize) *Graph {
	plan := picture.Plan(size)
	laidOut := &Graph{Width: plan.Width, Height: plan.Height, Boxes: []Box{}, Links: []Link{}}
	index := map[string]int{}
	for i, node := range picture.Nodes {
		index[node.ID] = i
		box := Box{App: App{ID: node.ID, Label: node.Label}, Rect: plan.Boxes[i], IsJoin: node.Join, IsCritical: node.Critical}
		box.IsOutside = node.External || node.Unexpanded
		box.Facts = facts(Fact{"Managed by", w.short(node.Parent)})
		if node.File != "" {
			box.Facts = append(box.Facts, Fact{"Declared in", fmt.Sprint(node.Place)})
		}
		if node.External {
			box.Caption = "Only waited for"
		}
		laidOut.Boxes = append(laidOut.Boxes, box)
	}
	for i, edge := range picture.Edges {
		laidOut.Links = append(laidOut.Links, Link{index[edge.From], index[edge.To], plan.Paths[i], w.short(edge.Reason.String()), edge.Critical})
	}
	for _, band := range plan.Bands {
		laidOut.Bands = append(laidOut.Bands, draw.Band{Parent: w.short(band.Parent), Rect: band.Rect})
	}
	for _, id := range picture.CriticalPath {
		laidOut.CriticalPath = append(laidOut.CriticalPath, index[id])
	}
	return laidOut
}
