package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// Some rules are judged only where a move meets a verdict on just the right apps, which chance seldom arranges.
// In these E stands for an app, L for one that depends on it, and X for a way to part the two. The rest is as in Draw.
var (
	partings   = []string{"remove E; notice", "rename E; notice", "rename E folder; notice", "undepend L E", "undepend L E; rename L; notice", "rename L; undepend L E; notice"}
	alongEdges = []string{
		"settle; break E health; commit L; notice; wait 100s; X; wait 45s; commit L; notice; wait 45s",
		"gate E approve; settle; commit E L; notice; wait 45s; X; wait 45s; approve L; wait T",
		"before E approve; settle; commit E L; notice; wait 45s; reject E; wait 45s; X; wait 45s",
		"settle; break E health; commit L; notice; wait 100s; X; wait 45s; revert L; notice; wait 45s; commit L; notice; wait 45s",
		"settle; commit E L; wait T; X; wait 45s",
		"settle; old-names; rename E; notice; wait 45s; commit E L; notice; wait 45s; new-names",
		"add E; before L approve; settle; commit L; drop E; notice; wait 45s; undepend L E; wait 45s; approve; wait 45s",
		"add E; before E approve; before L approve; settle; commit L; drop E; notice; wait 45s; approve E; wait 45s; reset; commit L; notice L; wait T; " +
			"commit L; drop E; notice; wait 45s; approve-earlier; wait 45s; approve L; wait 45s; approve E; wait 45s",
		"gates E approve H; settle; rename E; commit E L; notice; wait 45s; approve; wait 45s",
		"before E approve; settle; remove E; notice; wait 45s; approve; wait T",
	}
	// In these E stands for an app of a ring that asks for approval, W for the apps of its cluster, and Y for any ring.
	outOfGatedRings = []string{
		"settle; commit; notice; wait 45s; relabel Y W; wait 45s; approve; wait 45s",
		"settle; commit E; notice; wait 45s; rename E; wait 45s; approve; wait T",
	}
)

// withPartings may add one of those to a script.
func withPartings(script Script) Script {
	random := rand.New(rand.NewPCG(script.Seed, 4))
	var templates []string
	for _, app := range script.Apps {
		for _, earlier := range app.After {
			if script.Rings == nil && !app.Auto && isMovable(script, earlier) {
				template := strings.Replace(pick(random, alongEdges...), "X", pick(random, partings...), 1)
				templates = append(templates, strings.NewReplacer("E", earlier, "L", app.Name).Replace(template))
			}
		}
		if slices.ContainsFunc(script.Rings, func(ring Ring) bool { return ring.Name == app.Ring && ring.Before.has("approve") }) {
			names := strings.NewReplacer("E", app.Name, "W", strings.Join(appsOn(script.Apps, app.Cluster), " "), "Y", pick(random, script.Rings...).Name)
			templates = append(templates, names.Replace(pick(random, outOfGatedRings...)))
		}
	}
	if templates != nil {
		script.Actions = slices.Insert(script.Actions, random.IntN(len(script.Actions)+1), fill(random, script.Apps, pick(random, templates...))...)
	}
	return script
}

func isMovable(script Script, name string) bool {
	return !script.isParent(name) && slices.ContainsFunc(script.Apps, func(app App) bool { return app.Name == name && !app.Auto && !app.AppliesGraph })
}
