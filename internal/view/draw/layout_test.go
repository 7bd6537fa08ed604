package draw

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

const boxHeight = 22

func TestNoEdgeRunsBehindABoxAndBandsHoldOnlyTheirChildren(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		var picture Picture
		for to := range 61 {
			picture.Nodes = append(picture.Nodes, Node{ID: fmt.Sprint(to), Label: fmt.Sprint("app-", to), Parent: []string{"", "infra", "shop"}[random.IntN(3)]})
			for range min(to, 2) {
				picture.Edges = append(picture.Edges, Edge{From: fmt.Sprint(random.IntN(to)), To: fmt.Sprint(to)})
			}
		}
		l := picture.layOut(BoxSize{Height: boxHeight, Padding: 16})
		for _, route := range l.routes {
			for i, step := range route[1:] {
				if step.column != route[i].column+1 {
					t.Fatalf("an edge jumps from column %d to %d", route[i].column, step.column)
				}
				for _, box := range l.nodes {
					if box != step && box.column == step.column && box.y <= step.middle() && step.middle() <= box.y+boxHeight {
						t.Fatalf("an edge runs behind the box at %v, %v", box.x, box.y)
					}
				}
			}
		}
		if len(l.bands) != 2 {
			t.Fatalf("got the bands %v", l.bands)
		}
		for i, box := range l.nodes {
			for _, b := range l.bands {
				inside := b.X <= box.x && box.x+box.width <= b.X+b.Width && b.Y <= box.y && box.y+boxHeight <= b.Y+b.Height
				if inside != (picture.Nodes[i].Parent == b.Parent) {
					t.Fatalf("%v is inside %v: %t", picture.Nodes[i], b, inside)
				}
			}
		}
	}
}

func TestACrowdedStageIsWrappedToAboutTheShapeOfAWindow(t *testing.T) {
	for _, ordered := range []bool{false, true} {
		picture := Picture{Nodes: []Node{{ID: "first", Label: "first"}, {ID: "last", Label: "last"}}}
		var toLast []Edge
		for i := range 137 {
			id := fmt.Sprint("service-", i)
			picture.Nodes = append(picture.Nodes, Node{ID: id, Label: id})
			if ordered {
				picture.Edges, toLast = append(picture.Edges, Edge{From: "first", To: id}), append(toLast, Edge{From: id, To: "last"})
			}
		}
		picture.Edges = append(picture.Edges, toLast...)
		if l := picture.layOut(BoxSize{Height: boxHeight, Padding: 16}); l.height > 1000 || l.width > 1400 {
			t.Errorf("with edges %t, the page is %v by %v", ordered, l.width, l.height)
		}
	}
}
