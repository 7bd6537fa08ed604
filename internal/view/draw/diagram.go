package draw

import (
	"fmt"
	"strings"
	"unicode"
)

// DOT returns the picture for Graphviz. Nodes are numbered, so text appears only in labels.
func (p Picture) DOT() string {
	quote := func(text string) string {
		return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace(Printable(text)) + `"`
	}
	var out strings.Builder
	out.WriteString("digraph syncdag {\n  rankdir=LR\n  node [shape=box, style=rounded]\n")
	if doubt := p.Doubt(); doubt != "" {
		fmt.Fprintf(&out, "  label=%s\n", quote(doubt))
	}
	for i, node := range p.Nodes {
		style := ""
		switch {
		case node.Join:
			style = ", shape=plaintext"
		case node.External:
			style = `, style="rounded,dashed"`
		case node.Critical:
			style = ", penwidth=2"
		}
		fmt.Fprintf(&out, "  n%d [label=%s, tooltip=%s%s]\n", i, quote(node.Label), quote(strings.TrimSpace(node.ID+" "+node.State)), style)
	}
	index := p.index()
	for _, edge := range p.Edges {
		style := ""
		if edge.Critical {
			style = ", penwidth=2"
		}
		fmt.Fprintf(&out, "  n%d -> n%d [tooltip=%s%s]\n", index[edge.From], index[edge.To], quote(edge.Reason.String()), style)
	}
	return out.String() + "}\n"
}

// Mermaid returns the picture as a flowchart.
func (p Picture) Mermaid() string {
	quote := func(text string) string {
		var quoted strings.Builder
		for _, r := range text {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./", r) {
				quoted.WriteRune(r)
			} else {
				fmt.Fprintf(&quoted, "#%d;", r)
			}
		}
		return `"` + quoted.String() + `"`
	}
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	if doubt := p.Doubt(); doubt != "" {
		fmt.Fprintf(&out, "  doubt>%s]\n", quote(doubt))
	}
	for i, node := range p.Nodes {
		shape := "  n%d[%s]\n"
		if node.Join {
			shape = "  n%d([%s])\n"
		}
		fmt.Fprintf(&out, shape, i, quote(node.Label))
	}
	index := p.index()
	for _, edge := range p.Edges {
		arrow := "-->"
		if edge.Critical {
			arrow = "==>"
		}
		fmt.Fprintf(&out, "  n%d %s|%s| n%d\n", index[edge.From], arrow, quote(edge.Reason.Convention), index[edge.To])
	}
	return out.String()
}
