package sim

import (
	"slices"
)

// Shrink returns as short a script as it can find that breaks the same rule.
func Shrink(script Script) Script {
	rule := Run(script).Violation.Rule
	fails := func(candidate Script) (Script, bool) {
		// With other lags a shorter script may fail where it does not with these.
		for attempt := range uint64(4) {
			if candidate.Seed = script.Seed + attempt; Run(candidate).Violation.Rule == rule {
				return candidate, true
			}
		}
		return candidate, false
	}
	for shrunk := true; shrunk; {
		shrunk = false
		for i := 0; i < len(simpler(script)); i++ {
			if candidate, found := fails(simpler(script)[i]); found {
				script, shrunk, i = candidate, true, i-1
			}
		}
	}
	return script
}

// simpler returns the scripts that lack one thing of the given one's, the largest cuts first.
func simpler(script Script) (candidates []Script) {
	for _, length := range []int{8, 2, 1} {
		for start := 0; start+length <= len(script.Actions); start += length {
			candidate := script
			candidate.Actions = slices.Delete(slices.Clone(script.Actions), start, start+length)
			candidates = append(candidates, candidate)
		}
	}
	if script.Held {
		candidate := script
		candidate.Held = false
		candidates = append(candidates, candidate)
	}
	for i, app := range script.Apps {
		if len(script.Apps) > 1 {
			candidates = append(candidates, withoutApp(script, app.Name))
		}
		for _, plainer := range plainerApps(app) {
			candidate := script
			candidate.Apps = slices.Replace(slices.Clone(script.Apps), i, i+1, plainer)
			if candidate.String() != script.String() {
				candidates = append(candidates, candidate)
			}
		}
	}
	return candidates
}

func plainerApps(app App) []App {
	plainer := slices.Repeat([]App{app}, 14)
	plainer[11].Finalizer, plainer[12].Labelled, plainer[13].AppliesGraph = false, false, false
	plainer[9].Signers, plainer[10].Chart = false, false
	plainer[5].Repository, plainer[6].FollowsHead, plainer[7].Auto, plainer[8].Hooks = "", false, false, false
	plainer[0].After, plainer[1].Wave, plainer[2].Parent, plainer[3].Before, plainer[4].Gate = nil, 0, "", "", ""
	return plainer
}

func withoutApp(script Script, name string) Script {
	script.Actions = slices.DeleteFunc(slices.Clone(script.Actions), func(action Action) bool { return slices.Contains(action[1:], name) })
	script.Apps = slices.DeleteFunc(slices.Clone(script.Apps), func(app App) bool { return app.Name == name })
	hasSet := slices.ContainsFunc(script.Apps, func(app App) bool { return app.Set != "" })
	for i := range script.Apps {
		app := &script.Apps[i]
		app.After = slices.DeleteFunc(slices.Clone(app.After), func(other string) bool { return other == name || other == "set:fleet" && !hasSet })
		if app.Parent == name {
			app.Parent = ""
		}
	}
	return script
}
