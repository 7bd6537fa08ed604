package parity

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// In these templates A and B stand for an app, R for a resource, K for a kind, and N and M for a new name.
var (
	commits = []string{
		"change R", "change R", "add A K N", "remove R", "remove R", "rename R N", "move R A", "move R A", "respec A",
		"split A N", "rename-app A N", "drop A", "app N S; add N K M", "move R B; drop A", "toggle A prune", "toggle A selfheal",
	}
	others = []string{"edit R", "delete R", "scale R", "sync A", "push", "revert; push", "revert; push", "typo A; C; push; mend; push", "break A; C; push; mend; push"}
	kinds  = []Kind{ConfigMap, ConfigMap, Guarded, Deployment, Deployment, Service, Claim, Job, Migration, Migration, Seed}
)

// drawer follows the repository, so that most steps apply.
type drawer struct {
	*rand.Rand
	*Repository
	script           Script
	names            int
	acrossNamespaces bool
}

// Draw makes the script of a seed.
func Draw(seed uint64) Script { return draw(seed, false) }

// DrawAcrossNamespaces is Draw with every other Application in OtherNamespace, for which the stack must be set up.
func DrawAcrossNamespaces(seed uint64) Script { return draw(seed, true) }

func draw(seed uint64, acrossNamespaces bool) Script {
	d := &drawer{Rand: rand.New(rand.NewPCG(seed, 3)), Repository: NewRepository(), acrossNamespaces: acrossNamespaces}
	for range 2 + d.IntN(2) {
		d.add("app N S; add N K M")
		d.add("add A K N")
	}
	d.add(Push)
	for range 3 {
		if d.IntN(5) < 2 {
			d.add(pick(d, others...))
		} else {
			d.add(pick(d, "C; push", "C; C; push", "C; C; C; push"))
		}
	}
	return d.script
}

func pick[T any](d *drawer, choices ...T) T { return choices[d.IntN(len(choices))] }

// one picks a key, or returns a name that nothing has.
func one[T any](d *drawer, things map[string]T) string {
	if len(things) == 0 {
		return "none"
	}
	return pick(d, slices.Sorted(maps.Keys(things))...)
}

// add takes a template, in which C stands for any of commits and S for an app's settings.
func (d *drawer) add(template string) {
	d.names++
	kind := pick(d, kinds...)
	// A CRD costs the API server as much as several scripts.
	if d.IntN(150) == 0 {
		kind = Widget
	}
	filler := strings.NewReplacer("A", one(d, d.Apps), "B", one(d, d.Apps), "R", one(d, d.Resources), "K", string(kind),
		"N", fmt.Sprint("n", d.names), "M", fmt.Sprint("m", d.names), "S", d.settings())
	for line := range strings.SplitSeq(template, ";") {
		step := Step(strings.Fields(filler.Replace(line)))
		switch step[0] {
		case "C":
			d.add(pick(d, commits...))
			continue
		case Push:
			d.Commit()
		}
		d.Apply(step)
		d.script = append(d.script, step)
	}
}

func (d *drawer) settings() string {
	// An edge leads from the newest wave, so there is no cycle.
	place := ""
	if len(d.Apps) > 0 {
		place = pick(d, "", "after="+one(d, d.Apps), "after="+one(d, d.Apps)) + fmt.Sprint(" wave=", d.names/2)
	}
	// Such a child has its root healed over and over, in both copies.
	if d.IntN(30) == 0 {
		place += " spelled-out"
	}
	owner := pick(d, "", "", "", "set")
	if d.acrossNamespaces && len(d.Apps)%2 == 0 {
		owner = "elsewhere"
	}
	return strings.Join([]string{
		pick(d, "", "", "helm", "kustomize", "values", "range"), owner, pick(d, "", "", "", "waves"),
		pick(d, "prune", "prune", "prune", ""), pick(d, "selfheal", ""), pick(d, "finalizer", "finalizer", ""), pick(d, "", "", "", "ignore"),
		pick(d, "", "", "", "option=ServerSideApply", "option=ApplyOutOfSyncOnly", "option=PruneLast"), place,
	}, " ")
}
