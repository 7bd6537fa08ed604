package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// stopMidRun leaves time for a stop that was overlooked to show.
const stopMidRun = "commit; notice; wait T; stop; wait 45s"

// driftWhileBehind falls into a soak, or a wait at a gate, and leaves time for a heal.
const driftWhileBehind = "commit; notice; wait T; commit; notice; wait T; drift A; wait 400s"

// In these templates A and B stand for an app, G and H for gates, F for a flaw, N for a small number and T for a time.
var (
	commits = []string{"commit A", "commit A B", "commit", "commit; notice", "commit A; notice", "commit; notice A", "notice A", "notice", "revert A; notice", "respec A; notice", "readme; notice A"}
	flaws   = []string{"break A F; notice", "break A F; notice", "break A F; commit B; notice", "drift A", "close A", "open A",
		"commit A; notice; await-sync A; close A; wait 100s; open A", driftWhileBehind, "readme; drift A; notice"}
	answers = []string{"approve A", "approve", "approve", "approve-node A", "commit; notice; wait 45s; approve-node A", "reject A", "approve-earlier", "commit; notice; wait 45s; commit; notice; wait 45s; approve-earlier"}
	edits   = []string{
		"depend A B", "undepend A B; depend B A", "wave A N", "before A G", "gate A G", "gates A G H", "suite A", "exclude A", "include A", "prune A false", "prune A true",
		"resync A never", "resync A always", "parallelism N", "parallelism 0", "rewrite-project", "delete A", "delete A; wait T; create A",
	}
	asks    = []string{"run A", "run", "force A", "rollback A N", "rollback A missing", "retry", "stop", "ask-stop", "commit; notice; wait T; ask-stop; wait 45s", stopMidRun, "suspend", "resume", "suspend A", "resume A", "pause; wait T; unpause"}
	byHand  = []string{"handsync A 0", "handsync A N", "dryrun A", "partial A", "break A health; partial A; commit B; notice", "break A posthook; notice; wait 45s; dryrun A", "reset; notice"}
	crashes = []string{"crash 0", "crash N", "crash N", "down T", "engine-down T", "engine-down 200s; commit; notice; wait 45s", "clear-status", "clear-status; crash 0", "restore", "delete-run", "deafen T", "fake-success A"}
	extras  = []string{"add A; notice", "add A; settle; drop A; notice A", "add A; settle; move A B; notice A", "drop A; commit; notice A", "move A B; notice"}
	ofRuns  = []string{"release", "release", "commit; release", "evict", "take-over", "pause", "unpause", "stop", "deafen T", "fake-success A"}
	// In these X stands for any other template of the script's, which so falls into a run, or into a wait at a gate.
	meanwhile = []string{"commit; notice; wait T; X", "commit; notice; wait 45s; X; wait 45s; approve", "commit; notice; wait 45s; X; approve"}
	// stream is a busy branch.
	stream = []string{strings.Repeat("commit; notice; wait 50s; ", 4) + "notice", strings.Repeat("commit; notice A; wait 5s; ", 12) + "notice"}
	// calm holds what gives one result however long things take, and so the same on the real stack.
	calm = []string{"commit; notice", "commit A; notice", "commit A B; notice", "break A hook; notice", "approve", "approve", "reject A", "exclude A", "include A",
		"suspend A", "resume A", "force A", "rollback A 1", "clear-status", "restore", "gate A approve"}
)

// severalBefore and severalAfter are for an app or a ring with more than one gate.
var (
	severalBefore = []Gates{"smoke,approve", "approve,smoke", "approve,approve", "smoke,approve,smoke", "approve"}
	severalAfter  = []Gates{"soak,smoke", "smoke,approve", "approve,soak", "smoke,soak,approve", "approve,approve", ""}
)

// Draw makes the script of a seed. Each leaves some kinds of action out, so that the others meet more often.
func Draw(seed uint64) Script {
	script := drawInPlace(seed)
	switch {
	case script.hasAppGraph() && seed%3 == 2:
		return withPartings(withMoves(script))
	case script.hasAppGraph() && seed%6 == 1:
		return withPartings(script)
	case script.hasAppGraph() && seed%12 == 3:
		return withWaitingReleases(script)
	case script.hasAppGraph() && seed%5 < 3:
		return withRollbacks(script)
	}
	return script
}

// drawInPlace makes a script in which each app keeps its name and its labels.
func drawInPlace(seed uint64) Script {
	random := rand.New(rand.NewPCG(seed, 1))
	script := Script{Seed: seed, Engine: pick(random, 10*time.Second, 10*time.Second, 200*time.Millisecond)}
	script.Steps = pick(random, append(slices.Repeat([]v1alpha1.Steps{v1alpha1.StepsController}, 17), v1alpha1.StepsPod, v1alpha1.StepsRunner, v1alpha1.StepsLocal)...)
	if script.hasAppGraph() && seed%4 == 0 {
		return drawFleet(random, script)
	}
	script.Apps = drawApps(random, 3+random.IntN(10), true)
	if script.hasAppGraph() {
		script.Held = random.IntN(3) > 0
		vary(random, script.Apps)
	}
	templates, optional := slices.Concat(commits, answers), [][]string{flaws, edits, asks, byHand, crashes, stream, extras, undos}
	if !script.hasAppGraph() {
		templates, optional = slices.Concat(templates, ofRuns, ofRuns), [][]string{flaws}
	}
	for _, kind := range optional {
		if random.IntN(2) == 0 {
			templates = append(templates, kind...)
		}
	}
	if random.IntN(3) > 0 {
		script.Actions = []Action{{"settle"}}
	}
	for range 10 + random.IntN(25) {
		template := pick(random, templates...)
		if !script.hasAppGraph() {
			// Generated workflows plan no app that cannot be rendered.
			template = strings.Replace(template, " F;", pick(random, " hook;", " hang;", " health;", " smoke;", " slow;"), 1)
		}
		if random.IntN(6) == 0 {
			template = strings.Replace(pick(random, meanwhile...), "X", template, 1)
		}
		script.Actions = append(script.Actions, fill(random, script.Apps, template+pick(random, "", "; wait T", "; wait T"))...)
	}
	return script
}

// DrawCalm makes a script that the real stack can run too: each action comes once the last has had all its effects.
func DrawCalm(seed uint64) Script {
	random := rand.New(rand.NewPCG(seed, 2))
	script := Script{Seed: seed, Steps: v1alpha1.StepsController, Engine: time.Second, Apps: drawApps(random, 4, false), Actions: []Action{{"settle"}}}
	for range 8 {
		script.Actions = append(script.Actions, fill(random, script.Apps, pick(random, calm...)+"; rest")...)
	}
	return script
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// drawApps has every edge lead to a later app, so there is no cycle until an edit makes one.
func drawApps(random *rand.Rand, count int, nested bool) (apps []App) {
	wave := 0
	for i := range count {
		wave += pick(random, 0, 0, 1)
		app := App{Name: string(rune('a' + i)), Wave: wave, Before: pick[Gates](random, "", "", "", "", "", "approve"), Gate: pick[Gates](random, "", "", "", "", "approve")}
		if nested && i > 0 {
			switch previous := apps[i-1]; random.IntN(8) {
			case 0, 1:
				app.Parent = pick(random, previous.Name, previous.Parent)
			case 2:
				app.Set = "fleet"
			case 3:
				app.Gate = "smoke"
			}
		}
		for _, earlier := range apps {
			if !isUnder(apps, app.Parent, earlier.Name) && random.IntN(i+1) == 0 {
				app.After = append(app.After, earlier.Name)
			}
		}
		apps = append(apps, app)
	}
	if last := &apps[count-1]; last.Set == "" && slices.ContainsFunc(apps, func(app App) bool { return app.Set != "" }) && last.Parent == "" {
		last.After = append(last.After, "set:fleet")
	}
	return apps
}

// vary gives the apps what only an AppGraph's controller has to deal with.
func vary(random *rand.Rand, apps []App) {
	hasBranches := random.IntN(3) == 0
	for i := range apps {
		app := &apps[i]
		app.Chart, app.Signers = random.IntN(4) == 0, random.IntN(3) == 0
		switch random.IntN(13) {
		case 9:
			app.Before, app.Gate = pick(random, severalBefore...), pick(random, severalAfter...)
		case 0:
			app.Gate = "soak"
		case 1:
			app.Before = "smoke"
		case 2:
			app.Auto = app.Before == "" && app.Parent == "" && !slices.ContainsFunc(apps, func(other App) bool { return other.Parent == app.Name })
		case 3, 4, 5:
			app.FollowsHead = hasBranches
		case 8:
			app.Hooks = true
		case 6, 7:
			if hasBranches {
				app.Repository = "2"
			}
		}
	}
}

// isUnder reports whether name is top, or is managed by it at any depth.
func isUnder(apps []App, name, top string) bool {
	i := slices.IndexFunc(apps, func(app App) bool { return app.Name == name })
	return name == top || i >= 0 && isUnder(apps, apps[i].Parent, top)
}

func fill(random *rand.Rand, apps []App, template string) (actions []Action) {
	two := random.Perm(len(apps))
	filled := strings.NewReplacer(
		// These keep their capitals.
		"RollBackApp", "RollBackApp", "RollBackRing", "RollBackRing",
		"A", apps[two[0]].Name, "B", apps[two[1]].Name, "N", fmt.Sprint(1+random.IntN(3)),
		"G", pick(random, "approve", "approve", "none", "none", "smoke,approve", "approve,approve"), "H", pick(random, "none", "approve", "soak,smoke"),
		"F", pick(random, "hook", "posthook", "hang", "health", "smoke", "render", "slow"),
		"T", pick(random, "100ms", "500ms", "1s", "2s", "4s", "8s", "15s", "45s"),
	).Replace(template)
	for line := range strings.SplitSeq(filled, ";") {
		actions = append(actions, strings.Fields(line))
	}
	return actions
}
