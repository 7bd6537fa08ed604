package draw

import (
	_ "embed"
	"html/template"
	"slices"
	"strings"
)

//go:embed page.html
var pageSource string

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
	l, index := p.layOut(), p.index()
	page := struct {
		Boxes         []box
		Curves        []curve
		Bands         []band
		Width, Height float64
		Apps, Stages  int
		Doubt, Advice string
	}{Bands: l.bands, Width: l.width, Height: l.height, Stages: p.stages(), Doubt: p.doubt()}
	if len(p.Edges) == 0 {
		page.Advice = howToBegin
	}
	for i, node := range p.Nodes {
		page.Boxes = append(page.Boxes, box{node, l.nodes[i].x, l.nodes[i].y, l.nodes[i].width, class(node)})
		if !node.Join {
			page.Apps++
		}
	}
	for i, edge := range p.Edges {
		page.Curves = append(page.Curves, curve{edge, index[edge.From], index[edge.To], path(l.routes[i])})
	}
	parsed, err := template.New("page").Parse(pageSource)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, page)
	return out.String(), err
}

func class(node Node) string {
	classes := []string{"node"}
	for name, applies := range map[string]bool{
		"join": node.Join, "external": node.External || node.Unexpanded, "critical": node.Critical,
		"ready": node.State == Ready, "unready": node.State != Ready && node.State != "",
	} {
		if applies {
			classes = append(classes, name)
		}
	}
	slices.Sort(classes)
	return strings.Join(classes, " ")
}
