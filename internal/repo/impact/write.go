package impact

import (
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/view/draw"
)

// headline also warns of a lost gate, as such a change may sync nothing.
func (r Report) headline() string {
	apps := graph.Set{}
	for _, lost := range r.LostGates {
		maps.Copy(apps, graph.SetOf(lost.Apps...))
	}
	if len(apps) == 0 {
		return r.summary()
	}
	return r.summary() + " It takes " + ordering.Count(len(apps), "app") + " out of a gate."
}

func (r Report) summary() string {
	against := "Against " + argoapi.Short([]string{r.Base}) + ", "
	switch {
	case len(r.Apps) > 0:
		synced := ordering.Count(len(r.Apps), "app") + " in " + ordering.Count(r.Apps[len(r.Apps)-1].Stage, "stage")
		if len(r.Unaccounted) > 0 {
			return against + "this change syncs " + synced + ", and may sync more."
		}
		return against + "this change syncs " + synced + "."
	case len(r.Unaccounted) > 0:
		return against + "it is not known which apps this change syncs: " + ordering.Count(len(r.Unaccounted), "file") + " could not be accounted for."
	case len(r.RemovedApps) > 0:
		return against + "this change removes " + ordering.Count(len(r.RemovedApps), "app") + ", and syncs no other."
	}
	return against + "this change syncs no app."
}

// someFiles keeps a large change to a length that a comment may have. JSON has them all.
func someFiles(lines []string) []string {
	const shown = 50
	if len(lines) <= shown {
		return lines
	}
	return append(lines[:shown:shown], fmt.Sprintf("and %d more", len(lines)-shown))
}

func arrows[T Edge | Rename](pairs []T) (lines []string) {
	for _, pair := range pairs {
		lines = append(lines, Edge(pair).From+" → "+Edge(pair).To)
	}
	return lines
}

// lists writes the parts of the report that are not empty. heading and item are formats, and safe makes text fit for them.
func (r Report) lists(heading, item string, safe func(string) string) string {
	var unaccounted []string
	for _, file := range r.Unaccounted {
		unaccounted = append(unaccounted, file.File+" may be read by "+ordering.Some(file.MayBeReadBy))
	}
	var lost []string
	for _, gate := range r.LostGates {
		lost = append(lost, gate.String())
	}
	var out strings.Builder
	for _, list := range []struct {
		title string
		lines []string
	}{
		{"Taken out of a gate", someFiles(lost)},
		{"Take note", r.Notes}, {"Renamed apps", arrows(r.RenamedApps)}, {"Removed apps", r.RemovedApps},
		{"Added edges", arrows(r.AddedEdges)}, {"Removed edges", arrows(r.RemovedEdges)},
		{"Could not render", r.Unrendered}, {"Could not account for", someFiles(unaccounted)}, {"Read by no app", someFiles(r.Unread)},
	} {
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
