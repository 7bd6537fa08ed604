package impact

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/draw"
)

func (r Report) headline() string {
	if len(r.Apps) == 0 {
		return fmt.Sprintf("Against %s, this change syncs no app.", argocd.Short([]string{r.Base}))
	}
	return fmt.Sprintf("Against %s, this change syncs %s in %s.", argocd.Short([]string{r.Base}),
		generator.Count(len(r.Apps), "app"), generator.Count(r.Apps[len(r.Apps)-1].Stage, "stage"))
}

// lists writes the parts of the report that are not empty. heading and item are formats, and safe makes text fit for them.
func (r Report) lists(heading, item string, safe func(string) string) string {
	arrows := func(edges []Edge) (lines []string) {
		for _, edge := range edges {
			lines = append(lines, edge.From+" → "+edge.To)
		}
		return lines
	}
	var out strings.Builder
	for _, list := range []struct {
		title string
		lines []string
	}{{"Removed apps", r.RemovedApps}, {"Added edges", arrows(r.AddedEdges)}, {"Removed edges", arrows(r.RemovedEdges)}, {"Could not render", r.Unrendered}} {
		if len(list.lines) > 0 {
			fmt.Fprintf(&out, heading, list.title)
		}
		for _, line := range list.lines {
			fmt.Fprintf(&out, item, safe(line))
		}
	}
	return out.String()
}

// Text is for a terminal.
func (r Report) Text() string {
	var out strings.Builder
	out.WriteString(r.headline() + "\n")
	width := 0
	for _, app := range r.Apps {
		width = max(width, len(app.ID))
	}
	for _, app := range r.Apps {
		fmt.Fprintf(&out, "%3d %-*s  %-8s  %s\n", app.Stage, width, app.ID, app.Action, draw.Printable(strings.Join(append([]string{app.Why}, app.Gates...), "; gate ")))
	}
	return out.String() + r.lists("\n%s:\n", "  %s\n", draw.Printable)
}

// Markdown is for a comment on a pull request.
func (r Report) Markdown() string {
	var out strings.Builder
	out.WriteString("**" + r.headline() + "**\n")
	if len(r.Apps) > 0 {
		out.WriteString("\n| stage | app | is | why | gates |\n|---|---|---|---|---|\n")
		for _, app := range r.Apps {
			fmt.Fprintf(&out, "| %d | %s | %s | %s | %s |\n", app.Stage, plain(app.ID), app.Action, plain(app.Why), plain(strings.Join(app.Gates, ", ")))
		}
		out.WriteString("\n```mermaid\n" + r.picture.Mermaid() + "```\n")
	}
	return out.String() + r.lists("\n%s:\n\n", "- %s\n", plain)
}

// plain keeps text from being read as Markdown or HTML.
func plain(text string) string {
	var out strings.Builder
	for _, r := range draw.Printable(text) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./,:", r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "&#%d;", r)
		}
	}
	return out.String()
}
