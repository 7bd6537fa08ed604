package sim

import (
	"math/rand/v2"
	"slices"
)

// Much can go stale while several releases wait at a gate, and they are approved one by one.
var (
	whileWaiting  = []string{"commit A", "commit A", "commit", "commit B; drop A", "drop A", "add A", "move A B", "reset", "reset", "reset; commit B", "revert A", "respec A", "undepend A B"}
	answersInTurn = []string{"approve A", "approve A", "approve-earlier", "approve-earlier", "approve-earlier", "reject A", "run A", "undo A; wait 15s; resume A"}
)

// withWaitingReleases may add a burst of those about two gated apps, one of which depends on the other.
func withWaitingReleases(script Script) Script {
	random := rand.New(rand.NewPCG(script.Seed, 5))
	var pairs [][]App
	for _, later := range script.Apps {
		for _, earlier := range script.Apps {
			if script.Rings == nil && !later.Auto && !earlier.Auto && slices.Contains(later.After, earlier.Name) {
				pairs = append(pairs, []App{earlier, later})
			}
		}
	}
	if pairs == nil {
		return script
	}
	pair := pick(random, pairs...)
	burst := fill(random, pair, "before A approve; gates B approve H; add A; add B; settle")
	for range 7 + random.IntN(8) {
		template := pick(random, pick(random, whileWaiting...)+"; notice", pick(random, answersInTurn...))
		burst = append(burst, fill(random, pair, template+pick(random, "; wait T", "; wait 15s"))...)
	}
	script.Actions = slices.Insert(script.Actions, random.IntN(len(script.Actions)+1), burst...)
	return script
}
