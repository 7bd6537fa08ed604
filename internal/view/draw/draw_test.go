package draw

import (
	"strings"
	"testing"

	ordering "github.com/syncdag/syncdag/internal/order"
)

func TestNamesAndReasonsStayText(t *testing.T) {
	const hostile = "\"]; x -> y </title><script>alert(1)</script>\\\n%%{init}%%"
	picture := Picture{
		Nodes: []Node{{ID: "a", Label: hostile, State: hostile, Place: ordering.Place{File: hostile}}, {ID: "b", Label: "b"}},
		Edges: []Edge{{From: "a", To: "b", Reason: ordering.Reason{Convention: hostile, Detail: hostile}}},
	}
	if dot := picture.DOT(); strings.Count(dot, "\n") != 7 || strings.Count(strings.NewReplacer(`\\`, "", `\"`, "").Replace(dot), `"`) != 10 {
		t.Errorf("DOT:\n%s", dot)
	}
	if mermaid := picture.Mermaid(); strings.Count(mermaid, "\n") != 4 || strings.Count(mermaid, `"`) != 6 || strings.ContainsAny(mermaid, "<%") {
		t.Errorf("Mermaid:\n%s", mermaid)
	}
}
