// Package sim runs the real controller, and the rules of generated workflows, against small models of Argo CD, the engine and people, on a fake clock.
//
// A Script says what people and faults do. Its seed decides every lag, so it replays exactly. docs/testing.md lists the verbs.
package sim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Script is one simulation.
type Script struct {
	Seed uint64
	// Steps is pod or controller for an AppGraph, and runner or local for generated workflows.
	Steps v1alpha1.Steps
	// Engine is how long the engine lets a change wait.
	Engine time.Duration
	// Held is the set-up that `syncdag init` makes: automated apps that were deployed before the AppGraph came, under its hold.
	Held    bool
	Rings   []Ring
	Apps    []App
	Actions []Action
}

// App declares an Application.
type App struct {
	Name string
	Wave int
	// After are apps, or sets as "set:name".
	After       []string
	Parent, Set string
	// Before and Gate are the gates before and after it.
	Before, Gate Gates
	// Signers gives its approve gates two named approvers.
	Signers bool
	// Chart gives it two sources: a chart, and its values in git.
	Chart bool
	// Repository is empty for the main one. FollowsHead names its branch HEAD, and not main.
	Repository  string
	FollowsHead bool
	// Auto leaves it to auto-sync.
	Auto bool
	// Hooks gives it a migration, which any commit may change.
	Hooks bool
	// Finalizer has its workload go when its parent or set deletes it.
	Finalizer bool
	// Labelled has its gates select it by a label, and not by its name.
	Labelled bool
	// AppliesGraph puts the AppGraph among its manifests.
	AppliesGraph bool
	// Ring and Cluster are set for an app of a fleet.
	Ring, Cluster string
}

// Gates are approve, smoke and soak, in any number and with commas between them.
type Gates string

func (g Gates) kinds() []string {
	return strings.FieldsFunc(string(g), func(r rune) bool { return r == ',' })
}

func (g Gates) count(kind string) int { return strings.Count(string(g), kind) }

func (g Gates) has(kind string) bool { return g.count(kind) > 0 }

// without leaves out the first of a kind.
func (g Gates) without(kind string) Gates {
	return Gates(strings.Join(Gates(strings.Replace(string(g), kind, "", 1)).kinds(), ","))
}

// Action is a verb with its arguments.
type Action []string

func (s Script) hasAppGraph() bool {
	return s.Steps == v1alpha1.StepsPod || s.Steps == v1alpha1.StepsController
}

func (s Script) hasOneBranch() bool {
	return !slices.ContainsFunc(s.Apps, func(app App) bool { return app.Repository != "" || app.FollowsHead })
}

func (s Script) hasRing(name string) bool {
	return slices.ContainsFunc(s.Rings, func(ring Ring) bool { return ring.Name == name })
}

func (s Script) isParent(name string) bool {
	return slices.ContainsFunc(s.Apps, func(app App) bool { return app.Parent == name })
}

// applier is the app that applies the AppGraph, or "".
func (s Script) applier() string {
	if i := slices.IndexFunc(s.Apps, func(app App) bool { return app.AppliesGraph }); i >= 0 {
		return s.Apps[i].Name
	}
	return ""
}

// Parse reads what String writes. A line may end in a comment that starts with #.
func Parse(text string) (script Script, err error) {
	script.Steps, script.Engine = v1alpha1.StepsController, 10*time.Second
	for number, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		switch words := strings.Fields(line); {
		case len(words) == 0:
		case len(words) == 2 && words[0] == "seed":
			script.Seed, err = strconv.ParseUint(words[1], 10, 64)
		case len(words) == 2 && words[0] == "steps":
			script.Steps = v1alpha1.Steps(words[1])
		case len(words) == 2 && words[0] == "engine":
			script.Engine, err = time.ParseDuration(words[1])
		case len(words) == 1 && words[0] == "held":
			script.Held = true
		case len(words) >= 2 && words[0] == "app":
			var app App
			app, err = parseApp(words[1], words[2:])
			script.Apps = append(script.Apps, app)
		case len(words) >= 2 && words[0] == "ring":
			var ring Ring
			ring, err = parseRing(words[1], words[2:])
			script.Rings = append(script.Rings, ring)
		case verbs[words[0]] != nil:
			script.Actions = append(script.Actions, words)
		default:
			err = fmt.Errorf("%q is no verb", words[0])
		}
		if err != nil {
			return script, fmt.Errorf("line %d: %w", number+1, err)
		}
	}
	return script, nil
}

func parseApp(name string, settings []string) (app App, err error) {
	app.Name = name
	for _, setting := range settings {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "wave":
			if app.Wave, err = strconv.Atoi(value); err != nil {
				return app, err
			}
		case "after":
			app.After = strings.Split(value, ",")
		case "parent":
			app.Parent = value
		case "set":
			app.Set = value
		case "before":
			app.Before = Gates(value)
		case "gate":
			app.Gate = Gates(value)
		case "repo":
			app.Repository = value
		case "ring":
			app.Ring = value
		case "cluster":
			app.Cluster = value
		case "head":
			app.FollowsHead = true
		case "hooks":
			app.Hooks = true
		case "signers":
			app.Signers = true
		case "chart":
			app.Chart = true
		case "finalizer":
			app.Finalizer = true
		case "labelled":
			app.Labelled = true
		case "graph":
			app.AppliesGraph = true
		case "auto":
			app.Auto = true
		default:
			return app, fmt.Errorf("an app has no %q", key)
		}
	}
	return app, nil
}

func (s Script) String() string {
	lines := []string{fmt.Sprint("seed ", s.Seed), "steps " + string(s.Steps), "engine " + s.Engine.String()}
	if s.Held {
		lines = append(lines, "held")
	}
	for _, ring := range s.Rings {
		lines = append(lines, ring.String())
	}
	for _, app := range s.Apps {
		settings := []string{
			"app", app.Name, strings.TrimSuffix(fmt.Sprint("wave=", app.Wave), "wave=0"), "after=" + strings.Join(app.After, ","),
			"parent=" + app.Parent, "set=" + app.Set, "before=" + string(app.Before), "gate=" + string(app.Gate), "repo=" + app.Repository,
			"ring=" + app.Ring, "cluster=" + app.Cluster,
		}
		flags := map[string]bool{
			"head": app.FollowsHead, "hooks": app.Hooks, "auto": app.Auto, "signers": app.Signers, "chart": app.Chart,
			"finalizer": app.Finalizer, "labelled": app.Labelled, "graph": app.AppliesGraph,
		}
		settings = append(settings, slices.DeleteFunc(sortedKeys(flags), func(flag string) bool { return !flags[flag] })...)
		lines = append(lines, strings.Join(slices.DeleteFunc(settings, func(s string) bool { return s == "" || strings.HasSuffix(s, "=") }), " "))
	}
	for _, action := range s.Actions {
		lines = append(lines, strings.Join(action, " "))
	}
	return strings.Join(lines, "\n") + "\n"
}
