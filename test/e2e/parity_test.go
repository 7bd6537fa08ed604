package e2e

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/parity"
	"github.com/syncdag/syncdag/test/stack"
)

// The twin test plays a script on two copies of a repository: one on plain auto-sync, and one that `syncdag init` has adopted.

var (
	paritySeed    = flag.Uint64("parity-seed", 1, "the first script of the twin test")
	parityScripts = flag.Uint64("parity-scripts", 3, "how many scripts the twin test draws")
	parityShrinks = flag.Bool("parity-shrinks", false, "shrink a script that fails, and keep it in "+keptParityScripts)
)

const keptParityScripts = "testdata/parity"

func TestParityOfDrawnScripts(t *testing.T) {
	t.Parallel()
	playDrawn(t, *parityScripts, parity.Draw)
}

// It is not parallel: both controllers are restarted to take the other namespace.
func TestParityOfDrawnScriptsAcrossNamespaces(t *testing.T) {
	long(t)
	undo, err := cluster.AllowAppsIn(parity.OtherNamespace)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := undo(); err != nil {
			t.Error(err)
		}
	})
	const scriptsForEach = 5
	playDrawn(t, max(*parityScripts/scriptsForEach, 2), parity.DrawAcrossNamespaces)
	playKept(t, true)
}

func playDrawn(t *testing.T, scripts uint64, draw func(seed uint64) parity.Script) {
	t.Helper()
	for seed := *paritySeed; seed < *paritySeed+scripts; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			script := draw(seed)
			if err := playTwins(t, script); err != nil {
				t.Errorf("%v\n%s", err, script)
			}
			if t.Failed() && *parityShrinks {
				shrinkAndKeep(t, script, seed)
			}
		})
	}
}

func shrinkAndKeep(t *testing.T, script parity.Script, seed uint64) {
	t.Helper()
	script = parity.Shrink(script, func(shorter parity.Script) (fails bool) {
		t.Run("shorter", func(t *testing.T) { fails = playTwins(t, shorter) != nil })
		return fails
	})
	path := filepath.Join(keptParityScripts, fmt.Sprintf("seed-%d.txt", seed))
	t.Logf("shrunk, in %s: %v\n%s", path, os.WriteFile(path, []byte(script.String()), 0o600), script)
}

func TestParityOfKeptScripts(t *testing.T) {
	long(t)
	t.Parallel()
	playKept(t, false)
}

func playKept(t *testing.T, acrossNamespaces bool) {
	t.Helper()
	paths, _ := filepath.Glob(keptParityScripts + "/*.txt")
	for _, path := range paths {
		text, err := os.ReadFile(path)
		script, unreadable := parity.Parse(string(text))
		if err = errors.Join(err, unreadable); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if script.Has("elsewhere") != acrossNamespaces {
			continue
		}
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			if err := playTwins(t, script); err != nil {
				t.Error(err)
			}
		})
	}
}

// twins are the two copies. tree is the last commit, and before the one at the rest before.
type twins struct {
	theirs, ours *twin
	tree, before parity.Tree
	// contested are the resources that have gone from one app to another. Auto-sync races over those.
	contested map[string]bool
	// spared are the resources of an app that has stopped pruning. Auto-sync may prune once more, before the root has applied that.
	spared map[string]bool
	// delayed are the objects that auto-sync has made anew while a fault keeps ours waiting. Ours may follow, once.
	delayed map[string]bool
	// skipped are the apps that Stalled has had passed over.
	skipped []string
	// namespaces are those of the script's Applications.
	namespaces []string
}

func playTwins(t *testing.T, script parity.Script) error {
	t.Helper()
	pair, repository := &twins{theirs: newTwin(t), ours: newTwin(t), contested: map[string]bool{}, spared: map[string]bool{}, delayed: map[string]bool{}}, parity.NewRepository()
	pair.namespaces = []string{"argocd"}
	if script.Has("elsewhere") {
		pair.namespaces = append(pair.namespaces, parity.OtherNamespace)
	}
	for i, step := range append(slices.Clone(script), parity.Step{"mend"}) {
		isLast := i == len(script)
		if repository.Apply(step) && (!isLast || !pair.tree.HasFault()) || len(repository.Apps) == 0 {
			continue
		}
		switch {
		case step[0] == parity.Push || isLast:
			pair.push(repository.Commit())
		case pair.tree.Apps == nil:
			continue
		default:
			pair.byHand(step)
		}
		if err := pair.rest(); err != nil {
			return fmt.Errorf("after step %d, %v: %w\n%s", i+1, step, err, pair.ours.describe()+pair.theirs.describe())
		}
	}
	return nil
}

func (p *twins) push(tree parity.Tree) {
	isFirst := p.tree.Apps == nil
	for name, resource := range tree.Resources {
		p.contested[name] = p.contested[name] || !isFirst && p.tree.Resources[name].App != resource.App
	}
	for name, app := range tree.Apps {
		_, isOld := p.tree.Apps[name]
		p.contested[app.Folder+"-own"] = p.contested[app.Folder+"-own"] || !isFirst && !isOld
	}
	for name, resource := range p.tree.Resources {
		p.spared[name] = p.spared[name] || stopsPruning(p.tree.Apps[resource.App], tree.Apps[resource.App])
	}
	p.tree = tree
	p.theirs.push(tree)
	p.ours.push(tree)
	if isFirst {
		p.theirs.createRoot()
		p.ours.createRoot()
		p.ours.adopt(tree, p.namespaces)
		return
	}
	if p.skipped != nil && !tree.HasFault() {
		p.ours.editGraph(`"skip":null`)
	}
	p.ours.refresh(slices.Collect(maps.Keys(p.ours.applications()))...)
	// Auto-sync gets the order in which it does best, as a child would otherwise race with its own new spec.
	p.theirs.refresh(p.theirs.full("root"))
	p.theirs.eventually("the root of auto-sync", func() bool { return p.theirs.busyWith(p.theirs.applications()[p.theirs.full("root")]) == "" })
	p.theirs.refresh(slices.Collect(maps.Keys(p.theirs.applications()))...)
}

// stopsPruning takes the zero App for one that has left git. With no finalizer, that leaves its resources behind.
func stopsPruning(before, after parity.App) bool {
	isDeletedWithAll := after.Folder == "" && before.Has("finalizer")
	return before.Has("prune") && !after.Has("prune") && !isDeletedWithAll
}

func (p *twins) byHand(step parity.Step) {
	if step[0] == parity.Sync {
		if _, exists := p.tree.Apps[step[1]]; exists {
			p.theirs.sync(step[1])
			p.ours.sync(step[1])
		}
		return
	}
	// Self-heal leaves a completed Job alone on purpose, as it would run again each time that it expires.
	if resource, exists := p.tree.Resources[step[1]]; exists && !resource.Kind.IsHook() && resource.Kind != parity.Job {
		p.theirs.byHand(step[0], step[1], resource)
		p.ours.byHand(step[0], step[1], resource)
	}
	if step[0] == parity.Delete {
		delete(p.before.Resources, step[1])
	}
}

// rest waits until the copies agree, and then checks how they got there.
func (p *twins) rest() error {
	const stillFor = 700 * time.Millisecond
	var theirs, ours map[string]thing
	err := stack.Poll(patience, func() error {
		versions := p.theirs.versions() + p.ours.versions()
		time.Sleep(stillFor)
		if busy := cmp.Or(p.theirs.busy(), p.ours.busy(), p.ours.releasing()); busy != "" || versions != p.theirs.versions()+p.ours.versions() {
			return errors.New("no rest: " + busy)
		}
		if missing := p.ungenerated(); missing != "" {
			return errors.New("no rest: auto-sync lacks " + missing)
		}
		theirs, ours = p.theirs.things(), p.ours.things()
		difference := p.difference(theirs, ours)
		if difference != nil {
			p.obeyStalled()
		}
		return cmp.Or(difference, p.falseAlarm())
	})
	if err != nil {
		return err
	}
	err = cmp.Or(p.loss(theirs, ours), p.hookCutShort())
	p.noteDelayed(theirs, ours)
	p.theirs.last, p.ours.last, p.before = theirs, ours, parity.Tree{Resources: maps.Clone(p.tree.Resources)}
	if !p.tree.HasFault() {
		p.skipped = nil
	}
	return err
}

// ungenerated names an app that its set has yet to make. Until then both copies would agree in lacking it.
func (p *twins) ungenerated() string {
	apps := p.theirs.applications()
	for name, app := range p.tree.Apps {
		if app.Has("set") && apps[p.theirs.full(name)] == nil {
			return name
		}
	}
	return ""
}

func (p *twins) noteDelayed(theirs, ours map[string]thing) {
	for name, was := range p.ours.last {
		theirsIsNew := theirs[name].uid != p.theirs.last[name].uid
		p.delayed[name] = p.tree.HasFault() && ours[name].uid == was.uid && (theirsIsNew || p.delayed[name])
	}
}

// inGit returns the version that the last commit has of a resource, and its app.
func (p *twins) inGit(name string) (version string, app parity.App, wanted bool) {
	for _, app := range p.tree.Apps {
		if name == app.Folder+"-own" && app.IsChart() {
			return fmt.Sprint(app.Stamp), app, true
		} else if name == app.Folder+"-own" {
			return "0", app, true
		}
	}
	resource, wanted := p.tree.Resources[name]
	return fmt.Sprint(resource.Version), p.tree.Apps[resource.App], wanted
}

func (p *twins) difference(theirs, ours map[string]thing) error {
	for _, name := range slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(theirs)), maps.Keys(ours)))) {
		version, app, wanted := p.inGit(name)
		switch {
		case theirs[name].content == ours[name].content || theirs[name].isHook || ours[name].isHook:
		case p.tree.HasFault() && (!wanted || app.Fault != ""):
			// A leftover waits for the mend, and so may what the broken app has.
		case p.spared[name] && !wanted && theirs[name].uid == "":
			p.ours.Logf("auto-sync has pruned %s by its app's old spec", name)
		case p.contested[name] && wanted && ours[name].version == version:
			p.ours.Logf("auto-sync has lost a race for %s", name)
		default:
			return fmt.Errorf("%s is %+v under auto-sync, and %+v under syncdag", name, theirs[name].content, ours[name].content)
		}
	}
	return nil
}

var namedCommand = regexp.MustCompile("`syncdag (skip [^`]*)`")

// obeyStalled runs the command that Stalled names, while the script's own fault keeps others waiting.
func (p *twins) obeyStalled() {
	stalled := meta.FindStatusCondition(p.ours.appGraph("@").Status.Conditions, v1alpha1.ConditionStalled)
	if command := namedCommand.FindStringSubmatch(stalled.Message); command != nil && p.tree.HasFault() && !slices.Contains(p.skipped, command[1]) {
		p.ours.syncdag(command[1], 0)
		p.skipped = append(p.skipped, command[1])
	}
}

func (p *twins) falseAlarm() error {
	stalled := meta.FindStatusCondition(p.ours.appGraph("@").Status.Conditions, v1alpha1.ConditionStalled)
	if stalled.Status == metav1.ConditionTrue && !p.tree.HasFault() {
		return errors.New("the AppGraph is Stalled with no fault: " + stalled.Message)
	}
	return nil
}

// loss finds what syncdag has deleted or made anew since the last rest, although auto-sync kept it or git had it throughout.
func (p *twins) loss(theirs, ours map[string]thing) error {
	for name, was := range p.ours.last {
		if was.uid == ours[name].uid || was.isHook && was.kind == "Job" {
			continue
		}
		if uid := p.theirs.last[name].uid; uid != "" && uid == theirs[name].uid && !p.delayed[name] && !p.isHookOfDonor(name) {
			return fmt.Errorf("syncdag has deleted %s, which auto-sync kept", name)
		}
		_, had := p.before.Resources[name]
		if _, has := p.tree.Resources[name]; had && has && !was.isHook && p.skipped == nil {
			return fmt.Errorf("syncdag has deleted %s, which never left git", name)
		}
	}
	return nil
}

// isHookOfDonor reports a hook of an app that has just lost a resource to another. Auto-sync runs that too, unless the other app wins the race.
func (p *twins) isHookOfDonor(name string) bool {
	hook := p.tree.Resources[name]
	for other, was := range p.before.Resources {
		if now, exists := p.tree.Resources[other]; exists && was.App == hook.App && now.App != hook.App {
			return hook.Kind.IsHook()
		}
	}
	return false
}

func (p *twins) hookCutShort() (err error) {
	for name := range p.ours.cutShort.Range {
		if _, alsoTheirs := p.theirs.cutShort.Load(name); !alsoTheirs {
			err = fmt.Errorf("syncdag has cut the hook %s short", name)
		}
	}
	return err
}
