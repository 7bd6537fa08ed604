package hold

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

const all = "prod root staging"

func TestTheHoldShrinksOnlyOnAPersonsWord(t *testing.T) {
	for name, c := range map[string]struct {
		happens               func(*world)
		held, freed, stranded string
	}{
		"the root does not parse": {held: all, happens: func(w *world) {
			for _, child := range []string{"staging", "prod", "default"} {
				w.resource(child).Status, w.resource(child).RequiresPruning = "Unknown", true
			}
		}},
		"the root lists nothing": {held: all, stranded: "prod staging", happens: func(w *world) { w.app("root").Status.Resources = nil }},
		"the root is deleted":    {held: "prod staging", stranded: "prod staging", happens: func(w *world) { w.delete("root") }},
		"a child is leaving":     {held: all, happens: func(w *world) { w.leave("staging") }},
		"a child is left behind": {held: all, stranded: "staging", happens: func(w *world) {
			w.app("root").Spec.SyncPolicy.Automated.Prune = false
			w.leave("staging")
		}},
		"a child is pruned": {held: "prod root", happens: func(w *world) {
			w.leave("staging")
			w.delete("staging")
		}},
		"the AppGraph is refused":   {held: all, happens: func(w *world) { w.refused = true }},
		"the AppGraph is suspended": {held: all, happens: func(w *world) { w.edit("parents: [root], hold: {}, suspend: true") }},
		"its status is lost":        {held: all, happens: func(w *world) { w.Status, w.refused = v1alpha1.AppGraphStatus{}, true }},
		"the parent is mistyped":    {held: all, stranded: all, happens: func(w *world) { w.edit("parents: [rot], hold: {}") }},
		"one parent is mistyped":    {held: all, stranded: "prod root", happens: func(w *world) { w.edit("parents: [rot, staging], hold: {}") }},
		"a label is mistyped":       {held: all, stranded: all, happens: func(w *world) { w.edit("selector: {matchLabels: {a: b}}, hold: {}") }},
		"the window is wiped":       {held: all, happens: func(w *world) { w.project.Spec.SyncWindows = nil }},
		"an allow window is added":  {held: all, happens: func(w *world) { w.addWindow("allow", "*") }},
		"a namespace is unwatched": {held: all, happens: func(w *world) {
			w.Watched, w.refused = nil, true
			w.delete("prod")
		}},
		"an app is excluded": {held: "prod root", freed: "staging", happens: func(w *world) { w.edit("parents: [root], hold: {}, exclude: [{names: [staging]}]") }},
		"an app with a commit at its gate is excluded": {held: all, stranded: "prod", happens: func(w *world) {
			w.edit("parents: [root], hold: {}, exclude: [{names: [prod]}]")
		}},
		"a gated app with nothing pending is excluded": {held: "root staging", freed: "prod", happens: func(w *world) {
			w.app("prod").Status.Sync.Status = argoapi.Synced
			w.edit("parents: [root], hold: {}, exclude: [{names: [prod]}]")
		}},
		"the selection is narrowed": {held: "prod", freed: "root staging", happens: func(w *world) { w.edit("parents: [prod], hold: {}") }},
		"another AppGraph takes an app": {held: "root staging", freed: "prod", happens: func(w *world) {
			w.OtherHolds = []*v1alpha1.HoldStatus{{Apps: []string{"argocd/prod"}}}
			w.edit("parents: [root], hold: {}, exclude: [{names: [prod]}]")
		}},
		"an app is excepted":   {held: "root staging", freed: "prod", happens: func(w *world) { w.edit("parents: [root], hold: {}, holdExcept: [pro*]") }},
		"spec.hold is removed": {freed: "root staging prod", happens: func(w *world) { w.edit("parents: [root]") }},
		"spec.hold is removed from a refused AppGraph": {freed: "root staging prod", happens: func(w *world) {
			w.refused = true
			w.edit("parents: [root]")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.settle()
			c.happens(w)
			w.want("freed", names(w.settle()), c.freed)
			w.want("held", names(w.status().Apps), c.held)
			w.want("stranded", names(w.upkeep.stranded), c.stranded)
			// A name stays for as long as a parent lists it.
			w.want("window", strings.TrimSpace(w.windows()), c.held)
			if stalled := w.upkeep.Report(PolicyWorks).Stall != ""; stalled != (c.stranded != "") {
				t.Errorf("stalled is %t", stalled)
			}
		})
	}
}

func TestAHoldBeginsOnlyWithAnAppGraphThatReleases(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"suspended": func(w *world) { w.edit("parents: [root], hold: {}, suspend: true") },
		"refused":   func(w *world) { w.refused = true },
	} {
		w := newWorld(t)
		prepare(w)
		w.settle()
		w.want(name, names(w.status().Apps)+w.windows(), "")
	}
}

func TestAWindowMatchesNoAppOfOthers(t *testing.T) {
	const whole = "projects: [default], hold: {}"
	for name, c := range map[string]struct {
		spec           string
		happens        func(*world)
		window, exempt string
		windowless     string
	}{
		"a whole project":                     {spec: whole, window: "*", happens: func(*world) {}},
		"a project with other namespaces":     {spec: whole, window: all, happens: func(w *world) { w.project.Spec.SourceNamespaces = []string{"team-*"} }},
		"a whole project, and a refused spec": {spec: whole, window: all, happens: func(w *world) { w.refused = true }},
		"another team's app":                  {window: all, happens: func(w *world) { w.add("theirs") }},
		"another team's new app": {window: all, exempt: "theirs", happens: func(w *world) {
			w.add("theirs")
			w.app("theirs").Status.History = nil
		}},
		"a child that is yet to be created": {window: "new " + all, happens: func(w *world) { w.list("root", "Application new") }},
		"a namesake":                        {window: "root staging", windowless: "argocd/prod has a namesake", happens: func(w *world) { w.add("team/prod") }},
		"an auto-sync in flight": {window: "prod root", happens: func(w *world) {
			w.app("staging").Operation = &argoapi.Operation{InitiatedBy: argoapi.Initiator{Automated: true}}
		}},
		"windows from git": {windowless: "argocd/root applies the windows of project default from git", happens: (*world).applyWindowsFromGit},
		"an allow window that came first": {windowless: "set spec.hold.force", happens: func(w *world) {
			w.project.Spec.SyncWindows = nil
			w.addWindow("allow", "prod")
		}},
		"the same with force": {spec: "parents: [root], hold: {force: true}", window: all, happens: func(w *world) {
			w.project.Spec.SyncWindows = nil
			w.addWindow("allow", "prod")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.edit(cmp.Or(c.spec, "parents: [root], hold: {}"))
			w.settle()
			c.happens(w)
			w.settle()
			w.want("window", w.windows(), c.window)
			w.want("held", names(w.status().Apps), all)
			w.want("exempt", names(w.status().Exempt), c.exempt)
			withPolicy, without := w.upkeep.Report(PolicyWorks), w.upkeep.Report(PolicyMissing)
			if withPolicy.Trouble != "" || (without.Trouble != "") != (c.windowless != "") || !strings.Contains(without.Trouble, c.windowless) {
				t.Errorf("with the policy: %+v; without: %+v", withPolicy, without)
			}
		})
	}
}

func TestAStoredWildcardIsNarrowedToTheAppGraphsOwnApps(t *testing.T) {
	w := newWorld(t)
	w.settle()
	w.add("theirs")
	w.Status.Hold, w.refused = nil, true
	w.project.Spec.SyncWindows = []argoapi.Window{argoapi.MaintainedHoldWindow("argocd/g", []string{"*"})}
	w.want("freed", names(w.settle()), "theirs")
	w.want("window", w.windows(), all)
}

func TestOurWindowTurnsNoSyncOverrunOff(t *testing.T) {
	w := newWorld(t)
	ours := func() argoapi.Window { return w.project.Spec.SyncWindows[len(w.project.Spec.SyncWindows)-1] }
	if w.settle(); ours().SyncOverrun {
		t.Error("it has a field that the CRD may not know")
	}
	w.addWindow("deny", "prod").SyncOverrun = true
	if w.settle(); !ours().SyncOverrun {
		t.Error("it lacks syncOverrun")
	}
	holds, _ := Plan(w.Input, w.Order, ordertest.Rules(t, "parents: [root]"), "argocd/g")
	if !holds[0].Window.SyncOverrun {
		t.Error("the window to commit lacks syncOverrun")
	}
}

func TestALapsePassesNoGateAndUndoesNoRollbackUnlessItIsAskedTo(t *testing.T) {
	const lapsing = "parents: [root], hold: {lapseAfter: 1h}"
	for name, c := range map[string]struct {
		spec, rolledBack, lasting string
	}{
		"no gate":                      {spec: lapsing},
		"a gate before prod":           {spec: lapsing + ", " + gatedProd, lasting: "prod"},
		"a gate after staging":         {spec: lapsing + ", overrides: [{apps: {names: [staging]}, after: [{template: soak}]}]", lasting: "prod"},
		"a rollback of staging":        {spec: lapsing, rolledBack: "staging", lasting: "prod staging"},
		"a suspension of prod":         {spec: lapsing + ", suspendedApps: [prod]", lasting: "prod"},
		"a gate, and the owner's word": {spec: "parents: [root], hold: {lapseAfter: 1h, lapsePastGates: true}, " + gatedProd},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.edit(c.spec)
			w.settle()
			if c.rolledBack != "" {
				w.Status.Record("argocd/" + c.rolledBack).RolledBack = true
				w.settle()
			}
			heldAfter := func(outage time.Duration) (held []string) {
				for _, id := range w.status().Apps {
					for _, window := range w.project.Spec.SyncWindows {
						if window.ActiveAt(w.now.Add(outage)) && window.Matches(w.app(id)) {
							held = append(held, id)
						}
					}
				}
				return held
			}
			w.want("after an hour", names(heldAfter(time.Hour)), all)
			w.want("after two", names(heldAfter(2*time.Hour)), c.lasting)
			if exempt := len(w.status().Exempt); exempt != 3-len(strings.Fields(c.lasting)) {
				t.Errorf("the policy exempts %v", w.status().Exempt)
			}
		})
	}
}

func TestWithNoPolicyAnAppThatRewritesTheProjectWaits(t *testing.T) {
	w := newWorld(t)
	w.settle()
	w.resource("default").Status = argoapi.OutOfSync
	w.pass()
	for policy, want := range map[PolicyState][2]bool{PolicyWorks: {false, false}, PolicyUnproven: {true, false}, PolicyMissing: {true, true}} {
		report := w.upkeep.Report(policy)
		if got := [2]bool{report.Endangering["argocd/root"] != "", report.Stall != ""}; got != want {
			t.Errorf("in state %d, waits and stalls are %v", policy, got)
		}
	}
}

func TestOnlyANewCommitToAHaltedAppGraphIsApplied(t *testing.T) {
	const suspended = "parents: [root], hold: {}, suspend: true"
	for name, c := range map[string]struct {
		happens func(*world)
		applied bool
	}{
		"suspended":         {func(w *world) { w.edit(suspended) }, true},
		"refused":           {func(w *world) { w.refused = true }, true},
		"releasing":         {func(*world) {}, false},
		"edited by hand":    {func(w *world) { w.edit(suspended); w.app("root").Status.Sync.Revision = "one" }, false},
		"tried already":     {func(w *world) { w.edit(suspended); w.Status.Hold.AppliedFrom = []string{"two"} }, false},
		"before an upgrade": {func(w *world) { w.edit(suspended); w.Status.Hold = nil; w.pass() }, false},
		"behind a gate":     {func(w *world) { w.edit(suspended + ", before: [{template: approve}]"); w.pass() }, false},
		"in a freeze":       {func(w *world) { w.edit(suspended); w.addWindow("deny", "root") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.list("root", "AppGraph g")
			w.settle()
			root := w.app("root")
			root.Status.Sync.Status, root.Status.Sync.Revision, w.resource("g").Status = argoapi.OutOfSync, "two", argoapi.OutOfSync
			c.happens(w)
			if w.pass(); (w.operations != nil) != c.applied {
				t.Errorf("it applies %+v", w.upkeep.OwnManifest)
			}
		})
	}
}

func TestOnlyWhatAGateKeepsOutNeedsAWord(t *testing.T) {
	w := newWorld(t)
	w.app("staging").Status.Sync.Status = argoapi.OutOfSync
	w.settle()
	keptOut := func() string {
		w.AppGraph.Status = w.Status
		return names(KeptOut(w.Input, w.AppGraph))
	}
	if got := keptOut(); !strings.HasPrefix(got, "prod at one") || strings.Contains(got, "staging at") {
		t.Errorf("kept out: %s", got)
	}
	w.app("prod").Status.Sync.Status = argoapi.Synced
	w.want("with nothing at the gate", keptOut(), "")
	w.Status.Apps = nil
	w.want("with no records", keptOut(), "staging at one")
}

// Up to 3.1, Argo CD refuses a project in which two windows agree in these three fields.
func TestNoTwoWindowsHaveTheSameKindScheduleAndDuration(t *testing.T) {
	seen := map[string]string{"deny * * * * * 24h": "an earlier release"}
	for _, name := range []string{"g", "h"} {
		w := newWorld(t)
		w.AppGraph.Name = name
		w.edit("parents: [root], hold: {lapseAfter: 1h}, " + gatedProd)
		stored := argoapi.MaintainedHoldWindow("argocd/"+name, strings.Fields(all))
		stored.Duration = "24h"
		w.project.Spec.SyncWindows = []argoapi.Window{stored}
		w.want("freed", names(w.settle()), "")
		w.want("windows", w.windows(), "prod | root staging")
		for _, window := range w.project.Spec.SyncWindows {
			key := window.Kind + " " + window.Schedule + " " + window.Duration
			if seen[key] != "" || !window.ActiveAt(w.now) {
				t.Errorf("%s has the window %s, which is not in force or is also that of %s", name, key, seen[key])
			}
			seen[key] = name
		}
	}
}
