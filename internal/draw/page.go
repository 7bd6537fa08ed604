package draw

import (
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"slices"
	"strings"
)

//go:embed page.html
var pageSource string

// Sizes in pixels.
const (
	rowHeight, boxHeight = 32, 22
	characterWidth       = 7.3
	columnGap, margin    = 56, 20
)

type box struct {
	Node
	X, Y, Width float64
	Class       string
}

type curve struct {
	Edge
	FromIndex, ToIndex int
	Path               string
}

// HTML returns one page that needs nothing from the network.
func (p Picture) HTML() (string, error) {
	page := struct {
		Boxes         []box
		Curves        []curve
		Width, Height float64
		Apps, Stages  int
	}{Boxes: p.place(), Stages: len(p.CriticalPath)}
	for _, b := range page.Boxes {
		page.Width, page.Height = max(page.Width, b.X+b.Width+margin), max(page.Height, b.Y+rowHeight+margin)
		if !b.Join {
			page.Apps++
		}
	}
	index := p.index()
	for _, edge := range p.Edges {
		from, to := page.Boxes[index[edge.From]], page.Boxes[index[edge.To]]
		x1, y1, x2, y2 := from.X+from.Width, from.Y+boxHeight/2, to.X, to.Y+boxHeight/2
		page.Curves = append(page.Curves, curve{edge, index[edge.From], index[edge.To],
			fmt.Sprintf("M%.0f %.0f C%.0f %.0f %.0f %.0f %.0f %.0f", x1, y1, x1+columnGap, y1, x2-columnGap, y2, x2, y2)})
	}
	parsed, err := template.New("page").Parse(pageSource)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, page)
	return out.String(), err
}

// place puts nodes in columns, each as near as it can be to the height of those before it.
func (p Picture) place() []box {
	index, boxes := p.index(), make([]box, len(p.Nodes))
	before, leads, depth := make([][]int, len(p.Nodes)), make([]int, len(p.Nodes)), make([]int, len(p.Nodes))
	for _, edge := range p.Edges { // in dependency order
		from, to := index[edge.From], index[edge.To]
		before[to], leads[from], depth[to] = append(before[to], from), leads[from]+1, max(depth[to], depth[from]+1)
	}
	columns := make([][]int, slices.Max(append(depth, 0))+1)
	for i, node := range p.Nodes {
		columns[depth[i]] = append(columns[depth[i]], i)
		boxes[i] = box{Node: node, Class: class(node)}
	}
	x := float64(margin)
	for _, column := range columns {
		width := 0.0
		for _, i := range column {
			width = max(width, float64(len(boxes[i].Label))*characterWidth+16)
			for _, from := range before[i] {
				boxes[i].Y += boxes[from].Y / float64(len(before[i]))
			}
		}
		slices.SortStableFunc(column, func(a, b int) int { return cmp.Or(cmp.Compare(boxes[a].Y, boxes[b].Y), leads[b]-leads[a]) })
		for row, i := range column {
			boxes[i].X, boxes[i].Y, boxes[i].Width = x, float64(margin+row*rowHeight), float64(int(width))
		}
		x += float64(int(width)) + columnGap
	}
	return boxes
}

func class(node Node) string {
	classes := []string{"node"}
	for name, applies := range map[string]bool{
		"join": node.Join, "external": node.External, "critical": node.Critical,
		"ready": node.State == Ready, "unready": node.State != Ready && node.State != "",
	} {
		if applies {
			classes = append(classes, name)
		}
	}
	slices.Sort(classes)
	return strings.Join(classes, " ")
}
