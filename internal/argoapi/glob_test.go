package argoapi

import "testing"

func TestAPatternThatCannotBeUsedMatchesNothing(t *testing.T) {
	for _, pattern := range []string{"web{", "web{,}", "web["} {
		if matches, err := Match(pattern, "web"); matches || err == nil {
			t.Errorf("%s: got %t, %v", pattern, matches, err)
		}
		if !MatchesAny([]string{pattern, "w*"}, "web") {
			t.Errorf("%s hides the pattern after it", pattern)
		}
	}
}
