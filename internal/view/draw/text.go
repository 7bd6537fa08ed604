package draw

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// Text lists the apps stage by stage, each with what it waits for, within a width.
func (p Picture) Text(width int) string {
	index, before := p.index(), map[string][]Edge{}
	for _, edge := range p.Edges {
		before[edge.To] = append(before[edge.To], edge)
	}
	column, apps := 0, 0
	for _, node := range p.Nodes {
		if !node.Join {
			column, apps = min(max(column, len(node.Label)), width/2-6), apps+1
		}
	}
	var out strings.Builder
	stage := 0
	for _, node := range p.Nodes {
		if node.Join {
			continue
		}
		number, mark := "", " "
		if node.Stage != stage {
			stage, number = node.Stage, fmt.Sprint(node.Stage)
		}
		if node.Critical {
			mark = "*"
		}
		head := fmt.Sprintf("%3s %s %-*s ", number, mark, column, node.Label)
		writeWrapped(&out, head, column+7, width, p.describe(node, before, index))
	}
	path := make([]string, len(p.CriticalPath))
	for i, id := range p.CriticalPath {
		path[i] = p.Nodes[index[id]].Label
	}
	fmt.Fprintf(&out, "\n%s in %s.\n", ordering.Count(apps, "app"), ordering.Count(stage, "stage"))
	if len(p.Edges) == 0 {
		writeParagraph(&out, width, HowToBegin)
	} else {
		writeWrapped(&out, "* critical path:", 1, width, strings.Join(path, " → "))
	}
	if doubt := p.Doubt(); doubt != "" {
		writeParagraph(&out, width, doubt)
	}
	return out.String()
}

func writeParagraph(out *strings.Builder, width int, text string) {
	first, rest, _ := strings.Cut(text, " ")
	writeWrapped(out, first, 1, width, rest)
}

func (p Picture) describe(node Node, before map[string][]Edge, index map[string]int) string {
	var parts, conventions []string
	names := map[string][]string{}
	for _, edge := range before[node.ID] {
		from, convention := p.Nodes[index[edge.From]], edge.Reason.Convention
		if from.Join && strings.HasPrefix(from.Label, "ring ") {
			// That is the start of the app's own ring.
			parts = append(parts, "in "+from.Label)
			continue
		}
		if from.Join {
			from.Label = strings.TrimPrefix(from.Label, "after ")
			if rest, inherited := strings.CutPrefix(from.Label, "before "); inherited {
				from.Label = "what " + rest + " waits for"
			}
		}
		if !slices.Contains(conventions, convention) {
			conventions = append(conventions, convention)
		}
		names[convention] = append(names[convention], from.Label)
	}
	for _, convention := range conventions {
		parts = append(parts, fmt.Sprintf("after %s (%s)", strings.Join(names[convention], ", "), convention))
	}
	if node.Parent != "" {
		parts = append(parts, "in "+p.Nodes[index[node.Parent]].Label)
	}
	if node.External {
		parts = append(parts, "only waited for")
	}
	if node.State != "" {
		parts = append(parts, "["+Printable(node.State)+"]")
	}
	return strings.Join(parts, "; ")
}

func writeWrapped(out *strings.Builder, line string, indent, width int, text string) {
	for i, word := range strings.Fields(text) {
		if i > 0 && utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > width {
			out.WriteString(line + "\n")
			line = strings.Repeat(" ", indent)
		}
		line += " " + word
	}
	out.WriteString(strings.TrimRight(line, " ") + "\n")
}
