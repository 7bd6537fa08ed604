package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// In these U stands for a rollback, W for the apps of one cluster and X for that cluster. The rest is as in Draw.
var (
	aroundRollbacks = []string{
		"add A service; settle; move A B; notice; wait T; U; wait 45s",
		"add A service; settle; move A B; add B service; notice; wait 45s; U; wait 45s; move B A; notice",
		"add A service; settle; on-failure RollBackApp; move A B; break B F; notice; wait 100s",
		"settle; add A service; commit B; notice; wait 45s; U; wait 45s; drop A; notice",
		"settle; commit; notice; wait 45s; respec A; notice; wait T; U; wait 45s; approve",
		"settle; respec A; notice; wait 45s; U; wait 45s; respec A; notice",
		"settle; wait 100s; commit A; notice; wait 45s; U; wait 100s; revert A; notice; wait 45s; U",
		"settle; on-failure RollBackRing; break A F; notice; wait 100s; break A F; notice; wait T; resume A; wait 100s",
	}
	aroundFleetRollbacks = []string{
		"settle; remove W; commit; notice; wait 45s; U; wait T; rejoin W; wait 45s",
		"settle; commit; notice; wait 45s; approve; wait 45s; remove W; wait T; rejoin W; wait T; U; wait 45s",
		"settle; lose X; commit; notice; wait 45s; U; wait 45s; find X; wait 45s; revert-last; notice",
	}
	rollbacks = []string{"undo", "undo", "undo A", "undo B", "rollback B 1"}
)

// withRollbacks adds rollbacks across moved resources, new specs and clusters that come and go.
func withRollbacks(script Script) Script {
	random := rand.New(rand.NewPCG(script.Seed, 4))
	templates := aroundRollbacks
	if script.Rings != nil {
		templates = slices.Concat(aroundRollbacks[6:], aroundFleetRollbacks)
	}
	for range 1 + random.IntN(3) {
		template := strings.ReplaceAll(pick(random, templates...), "U", pick(random, rollbacks...))
		// The last app may be in no ring.
		cluster := pick(random, script.Apps[:len(script.Apps)-1]...).Cluster
		template = strings.NewReplacer("W", strings.Join(appsOn(script.Apps, cluster), " "), "X", cluster).Replace(template)
		script.Actions = slices.Insert(script.Actions, random.IntN(len(script.Actions)+1), fill(random, script.Apps, template)...)
	}
	return script
}
