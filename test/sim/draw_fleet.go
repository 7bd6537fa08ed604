package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// In these X stands for a cluster, Y for a ring, and Z for the apps of one add-on. The rest is as in Draw.
var (
	ofFleets = []string{
		"commit Z; notice", "commit Z; notice A", "commit Z; notice; wait 45s; approve", "commit A; notice", "commit A B; notice", "commit; notice", "readme; notice", "revert-last; notice",
		"approve", "approve; wait 45s; approve", "reject ring:Y", "approve-earlier", "wait 45s",
	}
	outages = []string{
		"lose X", "lose X; commit Z; notice", "blind X", "find X", "find X; wait 45s", "skip X", "unskip X",
		"break-all cut Z; notice; wait 45s; approve; wait 45s", "commit Z; notice; await-sync A; lose X", "commit Z; notice; await-sync A; wait T; lose X",
	}
	freezes     = []string{"close; commit; notice; wait 45s; approve; wait 45s; commit; notice; wait 45s; open; wait 45s", "commit; notice; wait T; close; wait 100s; open"}
	fleetFlaws  = []string{"break A F; notice", "break-all F Z; notice", "break-all F Z; notice; wait 45s; approve; wait 45s; revert-last; notice", "drift A", "close A", "open A", "retry"}
	fleetPeople = []string{"run A", "run", "force A", "stop", "suspend", "resume", "suspend A", "resume A", "handsync A 0", "rollback A 1", "delete A; wait T; create A", "retry"}
	undos       = []string{"undo", "undo A", "undo; wait T; crash N", "undo; wait 45s; revert-last; notice", "on-failure RollBackApp", "on-failure RollBackRing", "resume A"}
)

// drawFleet makes a script with two or three add-ons on each of a few clusters.
func drawFleet(random *rand.Rand, script Script) Script {
	script.Held = random.IntN(3) > 0
	addOns, byWaves := "abc"[:2+random.IntN(2)], random.IntN(2) == 0
	var clusters []string
	for _, name := range []string{"canary", "staging", "prod"}[random.IntN(2):] {
		ring := Ring{Name: name, AtOnce: random.IntN(3), Budget: random.IntN(2)}
		ring.Before = pick[Gates](random, "", "", "", "approve", "smoke", pick(random, severalBefore...))
		ring.Gate = pick[Gates](random, "", "", "", "soak", "smoke", "soak,smoke")
		if !ring.Before.has("approve") && random.IntN(5) == 0 {
			ring.Gate = pick[Gates](random, "approve", "smoke,approve")
		}
		script.Rings = append(script.Rings, ring)
		for range 1 + random.IntN(3) {
			clusters = append(clusters, fmt.Sprint("c", len(clusters)+1))
			script.Apps = append(script.Apps, addOnsOf(name, clusters[len(clusters)-1], addOns, byWaves)...)
		}
	}
	if firstHasChart := random.IntN(3) == 0; firstHasChart {
		for i := 0; i < len(script.Apps); i += len(addOns) {
			script.Apps[i].Chart = true
		}
	}
	if hasBase := random.IntN(4) == 0; hasBase {
		// The last add-on of each cluster depends on an app that is in no ring, and so is resynced after it.
		for i := len(addOns) - 1; i < len(script.Apps); i += len(addOns) {
			script.Apps[i].After = append(script.Apps[i].After, "base")
		}
		script.Apps = append(script.Apps, App{Name: "base", Cluster: "hub"})
	}
	templates := ofFleets
	for _, kind := range [][]string{outages, fleetFlaws, fleetPeople, crashes[:8], append(undos, "undo ring:Y"), freezes} {
		if random.IntN(2) == 0 {
			templates = slices.Concat(templates, kind)
		}
	}
	if random.IntN(4) > 0 {
		script.Actions = []Action{{"settle"}}
	}
	for range 8 + random.IntN(12) {
		addOn := string(addOns[random.IntN(len(addOns))])
		names := strings.NewReplacer("X", pick(random, clusters...), "Y", pick(random, script.Rings...).Name, "Z", addOn+"-"+strings.Join(clusters, " "+addOn+"-"))
		script.Actions = append(script.Actions, fill(random, script.Apps, names.Replace(pick(random, templates...))+pick(random, "", "; wait T", "; wait T"))...)
	}
	return script
}

// addOnsOf has all the others come after the first.
func addOnsOf(ring, cluster, addOns string, byWaves bool) (apps []App) {
	for i, addOn := range addOns {
		app := App{Name: string(addOn) + "-" + cluster, Ring: ring, Cluster: cluster}
		if i > 0 && byWaves {
			app.Wave = 1
		} else if i > 0 {
			app.After = []string{apps[0].Name}
		}
		apps = append(apps, app)
	}
	return apps
}
