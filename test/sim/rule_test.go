package sim

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheCheckerImportsNothingOfTheProduct(t *testing.T) {
	paths := slices.Concat(must(filepath.Glob("rule*.go")), must(filepath.Glob("truth*.go")), must(filepath.Glob("promise_*.go")))
	for _, path := range paths {
		for _, imported := range must(parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)).Imports {
			if isStandard := !strings.Contains(imported.Path.Value, "."); !isStandard {
				t.Errorf("%s imports %s", path, imported.Path.Value)
			}
		}
	}
}

func TestTheTallyCountsEachExcuse(t *testing.T) {
	truth := &truth{tally: newTally()}
	for _, v := range []verdict{notJudged, kept, kept.unless(true, notYetHeld), broken("early").unless(true, notYetHeld).unless(true, holdLostTwice)} {
		truth.enter(holdRule, v)
	}
	const want = "kept out hold 3 1 not yet held 1, window and status lost 0"
	if got := strings.Join(strings.Fields(truth.tally.String()), " "); !strings.Contains(got, want) || truth.violation.Rule != "" {
		t.Errorf("want %q and no violation, got %v and\n%s", want, truth.violation, truth.tally)
	}
}

func TestAnExcuseGoesNoFurtherThanItsCase(t *testing.T) {
	for name, v := range map[string]verdict{
		"it is another rule's":  broken("early").unless(true, lostRecord),
		"it does not fit":       broken("early").unless(false, notYetHeld),
		"it is for another app": worse(broken("a is early").unless(true, notYetHeld), broken("b is early")),
	} {
		truth := &truth{tally: newTally()}
		if truth.enter(holdRule, v); truth.violation.Rule != holdRule.name {
			t.Errorf("an excuse counts although %s", name)
		}
	}
}
