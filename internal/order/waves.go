package order

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// ranked is an app with its number under one convention: a wave, a prefix or a step.
type ranked struct {
	id     string
	rank   int
	reason Reason
}

// ParseWave reads an app's sync-wave. declared is false where it has none.
func ParseWave(app *argoapi.Application) (wave int, declared bool, err error) {
	value, declared := app.Annotations[v1alpha1.AnnotationSyncWave]
	if !declared {
		return 0, false, nil
	}
	wave, err = strconv.Atoi(strings.TrimSpace(value))
	if err != nil {
		return 0, false, fmt.Errorf("%q is not an integer", value)
	}
	return wave, true, nil
}

func (b *builder) connectWaves(members []string) {
	var linear, tree []ranked
	fixed, withinSetWaves := map[string]int{}, map[int][]ranked{}
	for _, id := range members {
		app := b.apps[id]
		boundToParent := b.in.ParentsWaitForHealth && b.parents[id] != "" && !b.generatedChildren[id]
		if !b.uses(v1alpha1.SyncWave) && !boundToParent {
			continue
		}
		place := app.PlaceOf(v1alpha1.AnnotationSyncWave)
		wave, declared, err := ParseWave(app.Application)
		if err != nil {
			b.faults = append(b.faults, Fault{Name: FaultBadWave, Place: place, Apps: []string{id},
				Cause: fmt.Sprintf("sync-wave of %s: %v", id, err), Remedy: `Write a whole number, such as "-20".`})
			continue
		}
		member := ranked{id, wave, Reason{Convention: string(v1alpha1.SyncWave), Place: place}}
		if InBinaryTree(app) && !boundToParent {
			member.reason.Convention = "binary-tree"
			tree = append(tree, member)
			continue
		}
		// A parent applies a set at the set's wave. The apps' own waves then order them within that.
		if setWave, setDeclared := b.setWave(app); setDeclared && (b.generatedChildren[id] || !declared) {
			if b.generatedChildren[id] {
				withinSetWaves[setWave] = append(withinSetWaves[setWave], member)
			}
			member.rank, member.reason.Place, declared = setWave, b.sets[app.Set()].Place, true
		}
		if declared || boundToParent {
			fixed[id] = member.rank
		} else if b.isSideJob(app) {
			continue
		}
		linear = append(linear, member)
	}
	b.placeUnnumbered(linear, fixed)
	b.connectSiblings("wave", linear, previousRank)
	for _, setWave := range slices.Sorted(maps.Keys(withinSetWaves)) {
		b.connectSiblings(fmt.Sprintf("wave %d, inner wave", setWave), withinSetWaves[setWave], previousRank)
	}
	b.connectSiblings("tree wave", tree, treeAncestor)
	if b.uses(v1alpha1.SyncWave) {
		b.connectRollingSteps(members)
	}
	if b.uses(v1alpha1.NamePrefix) {
		b.connectPrefixes(members)
	}
}

// isSideJob reports an app with no wave that only a person ever syncs, such as a restore job.
// Nobody has said that others need it, and in wave 0 it would hold them all up.
func (b *builder) isSideJob(app *App) bool {
	return b.isKeptManual(app) && !app.WasAutomated() && len(b.Nodes[app.ID()].Children) == 0
}

// A predecessor picks the rank that ranks[i] comes after, from the sorted ranks that exist.
type predecessor func(ranks []int, i int) (rank int, found bool)

func previousRank(ranks []int, i int) (int, bool) { return ranks[max(i-1, 0)], i > 0 }

func (b *builder) connectSiblings(noun string, members []ranked, after predecessor) {
	groups := map[string][]ranked{}
	for _, member := range members {
		key := b.parents[member.id]
		if b.apps[member.id].Unreached {
			key += " unreached"
		}
		if b.rules.Spec.WavesPerCluster || b.rules.Spec.Rings != nil {
			key += " " + b.apps[member.id].Spec.Destination.Cluster()
		}
		groups[key] = append(groups[key], member)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		b.connectRanks(key, noun, groups[key], after)
	}
}

// connectRanks puts one join between a rank and those that come after it.
func (b *builder) connectRanks(group, noun string, members []ranked, after predecessor) {
	byRank := map[int][]ranked{}
	for _, member := range members {
		byRank[member.rank] = append(byRank[member.rank], member)
	}
	ranks := slices.Sorted(maps.Keys(byRank))
	for i, rank := range ranks {
		earlier, found := after(ranks, i)
		if !found {
			continue
		}
		description := fmt.Sprintf("after %s %d", noun, earlier)
		if parent := b.parents[members[0].id]; parent != "" {
			description += " of " + b.Nodes[parent].Name()
		}
		join := b.join(fmt.Sprintf("%s %d %s", noun, earlier, group), description)
		for _, member := range byRank[earlier] {
			member.reason.Detail = fmt.Sprintf("in %s %d", noun, earlier)
			b.Graph.Connect(b.exit(member.id), join, member.reason)
		}
		detail := fmt.Sprintf("%s %d comes after %s %d", noun, rank, noun, earlier)
		for _, member := range byRank[rank] {
			member.reason.Detail = detail
			b.Graph.Connect(join, b.entry(member.id), member.reason)
		}
	}
}

// placeUnnumbered gives each member that is not fixed the rank nearest 0 that
// its declared edges allow, so that mixing conventions makes no false cycle.
func (b *builder) placeUnnumbered(members []ranked, fixed map[string]int) {
	if len(fixed) == 0 || len(fixed) == len(members) {
		return
	}
	later, earlier := b.siblingEdges()
	ascending := slices.SortedFunc(maps.Keys(fixed), func(x, y string) int { return cmp.Compare(fixed[x], fixed[y]) })
	ceilings := spread(ascending, fixed, earlier)
	slices.Reverse(ascending)
	floors := spread(ascending, fixed, later)
	for i := range members {
		member := &members[i]
		if ceiling, bound := ceilings[member.id]; bound {
			member.rank = min(member.rank, ceiling)
		}
		if floor, bound := floors[member.id]; bound {
			member.rank = max(member.rank, floor)
		}
	}
}

// siblingEdges lifts each declared edge to two siblings. Those of a group's apps with one parent lead through one node, so that two large sets cost no pair of apps anything.
func (b *builder) siblingEdges() (later, earlier map[string][]string) {
	later, earlier = map[string][]string{}, map[string][]string{}
	connect := func(from, to string) { later[from], earlier[to] = append(later[from], to), append(earlier[to], from) }
	byParent := map[*Group]map[string][]string{}
	for _, declaration := range b.Declarations {
		group := declaration.On
		if byParent[group] == nil {
			byParent[group] = map[string][]string{}
			for _, id := range group.Apps {
				byParent[group][b.parents[id]] = append(byParent[group][b.parents[id]], id)
			}
		}
		for parent, members := range byParent[group] {
			from, to := b.asSiblings(members[0], declaration.App)
			if from == members[0] && len(members) > 1 {
				from = "~" + group.key + " " + parent
				for i := len(earlier[from]); i < len(members); i++ {
					connect(members[i], from)
				}
			}
			if from != to {
				connect(from, to)
			}
		}
	}
	return later, earlier
}

// spread gives every app that is not fixed the rank of the first source that reaches it.
func spread(sources []string, fixed map[string]int, next map[string][]string) map[string]int {
	reached := map[string]int{}
	for _, source := range sources {
		for queue := slices.Clone(next[source]); len(queue) > 0; queue = queue[1:] {
			_, isFixed := fixed[queue[0]]
			if _, seen := reached[queue[0]]; !seen && !isFixed {
				reached[queue[0]] = fixed[source]
				queue = append(queue, next[queue[0]]...)
			}
		}
	}
	return reached
}

// asSiblings lifts two apps to those of their parents that are siblings.
func (b *builder) asSiblings(from, to string) (string, string) {
	for x := from; x != ""; x = b.parents[x] {
		for y := to; y != ""; y = b.parents[y] {
			if b.parents[x] == b.parents[y] {
				return x, y
			}
		}
	}
	return from, to
}
