package workflow

import (
	"testing"

	"github.com/syncdag/syncdag/graph"
)

// Six digits of a hash that is hashed again repeat within a few thousand rounds.
func TestAnyNumberOfNamesakesGetNamesOfTheirOwn(t *testing.T) {
	const namesakes = 6000
	names, given := &taskNames{taken: graph.Set{}}, graph.Set{}
	for range namesakes {
		given[names.claim("web-after-soak", "argocd/web")] = true
	}
	if len(given) != namesakes {
		t.Errorf("%d tasks got %d names", namesakes, len(given))
	}
}
