package draw

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// Sizes in pixels.
const (
	rowGap = 10
	// passHeight is the room of an edge that crosses a column.
	passHeight        = 10
	characterWidth    = 7.3
	columnGap, margin = 56, 20
	titleHeight, pad  = 24, 8
)

// slot is a place in a column: for a node, or for the edges of one that pass the column.
type slot struct {
	column int
	// family is the parent whose band the slot is in.
	family string
	isPass bool
	before []*slot
	// x and width are the column's; y is the top.
	x, y, width float64
	boxHeight   float64
}

func (s *slot) height() float64 {
	if s.isPass {
		return passHeight
	}
	return s.boxHeight + rowGap
}

func (s *slot) middle() float64 {
	if s.isPass {
		return s.y + passHeight/2
	}
	return s.y + s.boxHeight/2
}

// Rect is a place on the page.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Band is the frame around the children of one parent.
type Band struct {
	Parent string `json:"parent"`
	Rect
}

// BoxSize says how much room a node needs. Padding is what its width has beside the label.
type BoxSize struct{ Height, Padding, MinWidth float64 }

// Plan places a picture on a page. Boxes are in the order of its nodes, and Paths, for SVG, in that of its edges.
type Plan struct {
	Boxes         []Rect
	Paths         []string
	Bands         []Band
	Width, Height float64
}

// Plan lays the picture out from left to right.
func (p Picture) Plan(size BoxSize) Plan {
	l := p.layOut(size)
	plan := Plan{Bands: l.bands, Width: l.width, Height: l.height}
	for _, s := range l.nodes {
		plan.Boxes = append(plan.Boxes, Rect{s.x, s.y, s.width, s.boxHeight})
	}
	for _, route := range l.routes {
		plan.Paths = append(plan.Paths, path(route))
	}
	return plan
}

// layout gives each family a band of rows, and each edge a slot in every column that it crosses, so that none runs behind a box.
type layout struct {
	// nodes and routes are in the order of the picture's nodes and edges.
	nodes         []*slot
	routes        [][]*slot
	bands         []Band
	width, height float64
}

func (p Picture) layOut(size BoxSize) layout {
	l, index := layout{}, p.index()
	for _, node := range p.Nodes {
		width := max(math.Ceil(float64(len(node.Label))*characterWidth+size.Padding), size.MinWidth)
		l.nodes = append(l.nodes, &slot{family: node.Parent, width: width, boxHeight: size.Height})
	}
	neighbours := map[*slot][]*slot{}
	for _, edge := range p.Edges { // in dependency order
		from, to := l.nodes[index[edge.From]], l.nodes[index[edge.To]]
		neighbours[from], neighbours[to] = append(neighbours[from], to), append(neighbours[to], from)
		if to.column = max(to.column, from.column+1); p.Nodes[index[edge.To]].Join {
			to.family = from.family
		}
	}
	wrap(l.nodes, neighbours)
	slots := slices.Concat(l.nodes, l.route(p.Edges, index))
	l.placeColumns(slots)
	l.placeRows(slots)
	return l
}

// wrap deals a crowded column out over several, in a block of about a window's shape.
func wrap(nodes []*slot, neighbours map[*slot][]*slot) {
	const rowsPerColumn = 5
	var columns []map[string][]*slot
	for _, s := range nodes {
		for len(columns) <= s.column {
			columns = append(columns, map[string][]*slot{})
		}
		columns[s.column][s.family] = append(columns[s.column][s.family], s)
	}
	first := 0
	for _, families := range columns {
		last := first
		for _, members := range families {
			rows := max(fewestRows(members, neighbours), int(math.Ceil(math.Sqrt(float64(rowsPerColumn*len(members))))))
			for i, s := range members {
				s.column = first + i/rows
				last = max(last, s.column)
			}
		}
		first = last + 1
	}
}

// fewestRows is higher for nodes with edges of their own, which would each have to pass the added columns.
func fewestRows(members []*slot, neighbours map[*slot][]*slot) int {
	const withSharedEdges, withOwnEdges = 24, 100
	distinct := map[*slot]bool{}
	for _, member := range members {
		for _, neighbour := range neighbours[member] {
			distinct[neighbour] = true
		}
	}
	if len(distinct) > len(members)/4 {
		return withOwnEdges
	}
	return withSharedEdges
}

// route leads each edge through the columns that it crosses, and returns the passes. The edges that leave
// one node share theirs. So do those that lead to one node from nodes with no other edge.
func (l *layout) route(edges []Edge, index map[string]int) (passes []*slot) {
	type lane struct {
		from, to *slot
		family   string
		column   int
	}
	leaving, lanes := map[string]int{}, map[lane]*slot{}
	for _, edge := range edges {
		leaving[edge.From]++
	}
	for _, edge := range edges {
		last, to := l.nodes[index[edge.From]], l.nodes[index[edge.To]]
		route, own := []*slot{last}, lane{from: last, family: last.family}
		if leaving[edge.From] == 1 {
			own.from, own.to = nil, to
		}
		for own.column = last.column + 1; own.column < to.column; own.column++ {
			if lanes[own] == nil {
				lanes[own] = &slot{column: own.column, family: own.family, isPass: true, before: []*slot{last}}
				passes = append(passes, lanes[own])
			}
			last = lanes[own]
			route = append(route, last)
		}
		to.before, l.routes = append(to.before, last), append(l.routes, append(route, to))
	}
	return passes
}

func (l *layout) placeColumns(slots []*slot) {
	widths := map[int]float64{}
	for _, s := range slots {
		widths[s.column] = max(widths[s.column], s.width)
	}
	starts := []float64{margin}
	for column := range len(widths) {
		starts = append(starts, starts[column]+widths[column]+columnGap)
	}
	for _, s := range slots {
		s.x, s.width = starts[s.column], widths[s.column]
		l.width = max(l.width, s.x+s.width+margin)
	}
}

func (l *layout) placeRows(slots []*slot) {
	var families []string
	members := map[string][]*slot{}
	for _, s := range slots {
		if members[s.family] == nil {
			families = append(families, s.family)
		}
		members[s.family] = append(members[s.family], s)
	}
	l.height = margin
	for _, family := range families {
		frame := Band{Parent: family, Rect: Rect{X: l.width, Y: l.height}}
		if family != "" {
			l.height += titleHeight
		}
		l.height = stack(members[family], l.height)
		right := 0.0
		for _, s := range members[family] {
			if !s.isPass {
				frame.X, right = min(frame.X, s.x-pad), max(right, s.x+s.width+pad)
			}
		}
		if frame.Width, frame.Height = max(right-frame.X, float64(len(family)+3)*characterWidth+2*pad), l.height-frame.Y; family != "" {
			l.bands, l.width = append(l.bands, frame), max(l.width, frame.X+frame.Width+margin)
		}
		l.height += margin
	}
}

// stack fills each column from top, with slots in the order of the heights of those before them. It returns the lowest edge.
func stack(slots []*slot, top float64) (bottom float64) {
	slices.SortStableFunc(slots, func(a, b *slot) int { return a.column - b.column })
	for start, end := 0, 0; start < len(slots); start = end {
		for ; end < len(slots) && slots[end].column == slots[start].column; end++ {
			for _, from := range slots[end].before {
				slots[end].y += from.y / float64(len(slots[end].before))
			}
		}
		slices.SortStableFunc(slots[start:end], func(a, b *slot) int { return cmp.Compare(a.y, b.y) })
		y := top
		for _, s := range slots[start:end] {
			s.y, y = y, y+s.height()
		}
		bottom = max(bottom, y)
	}
	return bottom
}

// path bends only between columns.
func path(route []*slot) string {
	var out strings.Builder
	fmt.Fprintf(&out, "M%.0f %.0f", route[0].x+route[0].width, route[0].middle())
	for i, to := range route[1:] {
		bend := to.x - columnGap/2
		fmt.Fprintf(&out, " C%.0f %.0f %.0f %.0f %.0f %.0f", bend, route[i].middle(), bend, to.middle(), to.x, to.middle())
		if to.isPass {
			fmt.Fprintf(&out, " H%.0f", to.x+to.width)
		}
	}
	return out.String()
}
