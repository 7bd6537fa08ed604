package sim

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// In these W stands for the apps of one cluster, and Y for a ring. The rest is as in Draw.
var (
	moves = []string{
		"rename A; notice", "rename A; notice", "rename A folder; notice", "rename A; commit A; notice", "unlabel A; notice", "unlabel A; commit A; notice", "label A; notice",
		"remove A; notice", "remove A; commit; notice", "commit-gate A G; notice", "commit-gate A approve; notice A",
	}
	fleetMoves = []string{"remove W", "remove W; wait T; rejoin W", "relabel Y W", "relabel Y W", "rename A", "rename A folder", "remove A"}
	// In these X stands for a move.
	aroundMoves = []string{
		"X", "X; wait T", "settle; X; settle",
		"commit; notice; wait T; X; wait 45s",
		"commit; notice; wait 45s; X; wait 45s; approve",
		"commit; notice; wait 45s; reject A; wait 8s; X; wait 45s",
		"break A F; commit B; notice; wait 45s; X; wait 45s",
		"commit; notice; wait 45s; undo A; wait 45s; X; wait 45s",
		"gates A approve H; settle; commit; notice; wait T; X; wait 45s",
		"gates A approve H; settle; commit; notice; wait 45s; reject A; X; wait 45s; commit; notice",
		"gate A approve; settle; commit; notice; wait 45s; reject A; wait T; X; wait 45s; commit; notice; wait 45s",
		"settle; break A F; commit B; notice; wait 100s; X; wait T; commit; notice; wait 45s",
		"before A approve; settle; X; wait T; drift A; wait 400s",
		"commit; notice; wait 45s; undo A; wait 45s; X; wait T; resume A; wait T; X; wait 45s",
		"commit; notice; wait 45s; X; wait T; reset; notice; wait 45s",
	}
)

// withMoves adds renames, labels, removals and an AppGraph in git to a script, at any of its moments.
func withMoves(script Script) Script {
	random := rand.New(rand.NewPCG(script.Seed, 3))
	for i := range script.Apps {
		app := &script.Apps[i]
		app.Finalizer, app.Labelled = random.IntN(3) > 0, random.IntN(3) == 0
		if script.Rings == nil && !app.Auto && app.Before == "" && random.IntN(4) == 0 {
			app.Before = "approve"
		}
	}
	templates, movable := fleetMoves, script.Apps
	if script.Rings == nil {
		templates, script.Apps = moves, withApplier(random, script.Apps)
	}
	for range 1 + random.IntN(4) {
		template := strings.ReplaceAll(pick(random, aroundMoves...), "X", pick(random, templates...))
		if script.Rings != nil {
			// The last app may be in no ring.
			app := pick(random, script.Apps[:len(script.Apps)-1]...)
			cluster := strings.Join(appsOn(script.Apps, app.Cluster), " ")
			template = strings.NewReplacer("A", app.Name, "W", cluster, "Y", pick(random, script.Rings...).Name).Replace(template)
		}
		script.Actions = slices.Insert(script.Actions, random.IntN(len(script.Actions)+1), fill(random, movable, template)...)
	}
	return script
}

// withApplier has the AppGraph applied by the first app, or more often by a root above all.
func withApplier(random *rand.Rand, apps []App) []App {
	apps = slices.Clone(apps)
	if random.IntN(3) == 0 {
		apps[0].AppliesGraph = random.IntN(2) == 0
		return apps
	}
	for i := range apps {
		app := &apps[i]
		app.Set, app.Auto = "", false
		app.After = slices.DeleteFunc(slices.Clone(app.After), func(other string) bool { return other == "set:fleet" })
		if app.Parent == "" {
			app.Parent = "root"
		}
	}
	return append(apps, App{Name: "root", AppliesGraph: true})
}

func appsOn(apps []App, cluster string) (names []string) {
	for _, app := range apps {
		if app.Cluster == cluster {
			names = append(names, app.Name)
		}
	}
	return names
}
