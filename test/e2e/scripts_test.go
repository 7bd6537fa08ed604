package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/test/sim"
	"github.com/syncdag/syncdag/test/stack"
)

// These hold the simulation's models to real Argo: at each rest of a script, every app must stand where it stood there.

func TestKeptScriptsGoAsInTheSimulation(t *testing.T) {
	long(t)
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(stack.Root(), "test", "sim", "testdata", "both", "*.txt"))
	if err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			script, err := sim.Parse(string(text))
			if err != nil {
				t.Fatal(err)
			}
			play(t, script)
		})
	}
}

func TestDrawnScriptsGoAsInTheSimulation(t *testing.T) {
	long(t)
	t.Parallel()
	for i := range uint64(*drawnScripts) {
		t.Run(fmt.Sprint("seed ", *seed+i), func(t *testing.T) { play(t, sim.DrawCalm(*seed+i)) })
	}
}

// player does a script's actions on the real stack.
type player struct {
	*world
	declared            map[string]*sim.App
	excluded, suspended graph.Set
	commits             []string
}

func play(t *testing.T, script sim.Script) {
	simulated := sim.Run(script)
	if simulated.Violation.Rule != "" {
		t.Fatalf("in the simulation: %v\n%s", simulated.Violation, script)
	}
	p := &player{world: parallelWorld(t), declared: map[string]*sim.App{}, excluded: graph.Set{}, suspended: graph.Set{}}
	for _, declared := range script.Apps {
		p.declared[declared.Name], p.names = &declared, append(p.names, declared.Name)
		p.apps[declared.Name] = &app{after: declared.After, wave: strconv.Itoa(declared.Wave), readyAfter: "100ms"}
	}
	p.commits = []string{p.start()}
	p.declare()
	for i, action := range script.Actions {
		if action[0] != "rest" && action[0] != "settle" {
			p.act(action[0], action[1:])
			continue
		}
		want := simulated.Rests[0]
		simulated.Rests = simulated.Rests[1:]
		// They must also stay there.
		for range 2 {
			p.must(stack.Poll(patience, func() error {
				if action[0] == "settle" {
					p.act("approve", nil)
				}
				if got := p.standings(); !maps.EqualFunc(got, want, standAlike) {
					return fmt.Errorf("at action %d the apps stand at %v, and in the simulation at %v:\n%s", i+1, got, want, script)
				}
				return nil
			}))
			time.Sleep(time.Second)
		}
	}
	for name, want := range simulated.SyncsBeforeSettling {
		p.wantSyncs(want, name)
	}
}

// standAlike takes an app that is queued in a run for one that waits outside it. That depends only on which app Argo CD noticed first.
func standAlike(a, b sim.Standing) bool {
	waits := func(s sim.Standing) bool {
		return s.Gate == "" && (s.State == v1alpha1.StateRunning || s.State == v1alpha1.StateWaiting)
	}
	return a == b || a.Version == b.Version && waits(a) && waits(b)
}

func (p *player) standings() map[string]sim.Standing {
	standings := map[string]sim.Standing{}
	for _, name := range p.names {
		record := p.record(name)
		standings[name] = sim.Standing{Version: p.at(name), State: record.State, Gate: record.Gate}
	}
	return standings
}

func (p *player) declare() {
	gate := func(gates sim.Gates) string { return map[sim.Gates]string{"approve": "{template: approve}"}[gates] }
	var overrides, excluded, suspended []string
	for _, name := range p.names {
		overrides = append(overrides, fmt.Sprintf("{apps: {names: [@-%s]}, before: [%s], after: [%s]}", name, gate(p.declared[name].Before), gate(p.declared[name].Gate)))
		if p.suspended[name] {
			suspended = append(suspended, "argocd/@-"+name)
		}
		if p.excluded[name] {
			excluded = append(excluded, "{names: [@-"+name+"]}")
		}
	}
	p.manage("overrides: ["+strings.Join(overrides, ", ")+"]", "exclude: ["+strings.Join(excluded, ", ")+"]",
		"suspendedApps: ["+strings.Join(suspended, ", ")+"]")
}

// try runs a command that the script may give where it does not apply.
func (p *player) try(arguments string) {
	_, _ = cluster.Run("", "syncdag", strings.Fields(p.expand(arguments))...)
}

func (p *player) act(verb string, args []string) {
	names := args
	if len(args) == 0 {
		names = p.names
	}
	switch name := names[0]; verb {
	case "wait":
		p.awaitCurrent(p.names[0])
	case "commit":
		for _, name := range names {
			_ = os.Remove(filepath.Join(p.repo.Dir, name, "hook.yaml")) // most have none
		}
		p.commits = append(p.commits, p.commit(names...))
	case "break":
		p.hook(name, "PreSync", "100ms", true)
		p.commits = append(p.commits, p.commit(name))
	case "notice":
		p.notice(names...)
	case "depend":
		p.apps[name].after = append(slices.Clone(p.apps[name].after), args[1])
		p.create(name)
	case "undepend":
		p.apps[name].after = slices.DeleteFunc(slices.Clone(p.apps[name].after), func(other string) bool { return other == args[1] })
		p.create(name)
	case "before":
		p.declared[name].Before = sim.Gates(args[1])
		p.declare()
	case "gate":
		p.declared[name].Gate = sim.Gates(args[1])
		p.declare()
	case "exclude", "include":
		p.excluded[name] = verb == "exclude"
		p.declare()
	case "approve", "reject":
		for _, name := range slices.DeleteFunc(slices.Clone(names), func(name string) bool { return p.record(name).Gate == "" }) {
			if asking := p.record(name).Approval; asking != nil {
				p.try(fmt.Sprintf("approve @-%s --release %d --reject=%t", name, asking.Release, verb == "reject"))
			}
		}
	case "suspend", "resume":
		p.try(verb + " @ --app @-" + name)
		p.suspended[name] = verb == "suspend"
		p.declare()
	case "force":
		p.try("run @ --detach --ignore-dependencies --reason hotfix --app @-" + name)
	case "rollback":
		if back, err := strconv.Atoi(args[1]); err == nil {
			p.try("run @ --app @-" + name + " --revision " + p.commits[max(len(p.commits)-1-back, 0)])
		} else {
			p.syncdag("run @ --app @-"+name+" --revision no-such-tag", 1, "no-such-tag")
		}
	case "clear-status":
		p.kubectl(`patch appgraph @ --subresource status --type merge -p {"status":null}`)
	case "restore":
		p.kubectl("delete appgraph @")
		p.declare()
		p.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	default:
		p.Fatalf("the real stack has no verb %s", verb)
	}
}
