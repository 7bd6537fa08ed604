package sim

import (
	"fmt"
	"strings"
	"text/tabwriter"
)

// Tally counts how often each rule was judged, and how often it was broken with an excuse.
type Tally struct {
	judged map[*rule]int
	waived map[waiver]int
}

type waiver struct {
	rule   *rule
	excuse excuse
}

func newTally() Tally { return Tally{map[*rule]int{}, map[waiver]int{}} }

func (t Tally) add(other Tally) {
	for rule, count := range other.judged {
		t.judged[rule] += count
	}
	for waiver, count := range other.waived {
		t.waived[waiver] += count
	}
}

// String is a table with a row for each rule. It lists the excuses that were never needed too.
func (t Tally) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) { _, _ = fmt.Fprintln(table, strings.Join(cells, "\t")) } // a Builder takes all
	row("PROMISE", "RULE", "JUDGED", "WAIVED", "BY EXCUSE")
	for _, promise := range promises {
		for _, rule := range promise.rules {
			waived, byExcuse := 0, []string{}
			for _, excuse := range rule.excuses {
				count := t.waived[waiver{rule, excuse}]
				waived += count
				byExcuse = append(byExcuse, fmt.Sprint(excuse, " ", count))
			}
			row(promise.name, rule.name, fmt.Sprint(t.judged[rule]), fmt.Sprint(waived), strings.Join(byExcuse, ", "))
		}
	}
	_ = table.Flush() // as above
	return text.String()
}
