package order

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Declaration says that an app depends on each app of a group.
type Declaration struct {
	App    string
	On     *Group
	Reason Reason
}

// Group is one app, or many that are named at once, as those of a set. All who name it share it, so that two large sets cost no pair of apps anything.
type Group struct {
	// Apps are sorted.
	Apps []string
	// key is the same for groups with the same apps, named in the same way.
	key, description string
}

func newGroup(description string, apps ...string) *Group {
	return &Group{Apps: apps, key: description + " " + argoapi.Hash(apps...), description: description}
}

func (g *Group) has(id string) bool {
	_, found := slices.BinarySearch(g.Apps, id)
	return found
}

// dependedOn returns the apps of all groups.
func (b *builder) dependedOn() graph.Set {
	apps, seen := graph.Set{}, map[*Group]bool{}
	for _, declaration := range b.Declarations {
		if seen[declaration.On] {
			continue
		}
		seen[declaration.On] = true
		for _, id := range declaration.On.Apps {
			apps[id] = true
		}
	}
	return apps
}

// connectDeclared leads the edges of all apps that depend on one group through one join.
func (b *builder) connectDeclared() {
	joins := map[string]string{}
	for _, declaration := range b.Declarations {
		group := declaration.On
		if len(group.Apps) == 1 {
			b.Graph.Connect(b.exit(group.Apps[0]), b.entry(declaration.App), declaration.Reason)
			continue
		}
		if joins[group.key] == "" {
			joins[group.key] = b.join(group.key, group.description)
			for _, id := range group.Apps {
				b.Graph.Connect(b.exit(id), joins[group.key], declaration.Reason)
			}
		}
		b.Graph.Connect(joins[group.key], b.entry(declaration.App), declaration.Reason)
	}
}

// findNeeds gives one list to all the apps that depend on the same groups.
func (b *builder) findNeeds() {
	groups := map[string][]*Group{}
	for _, declaration := range b.Declarations {
		for _, dependent := range append(b.Family(declaration.App), declaration.App) {
			groups[dependent] = append(groups[dependent], declaration.On)
		}
	}
	lists := map[string][]string{}
	for id, own := range groups {
		var key strings.Builder
		for _, group := range own {
			key.WriteString(group.key + "\n")
		}
		if lists[key.String()] == nil {
			lists[key.String()] = b.withFamilies(own)
		}
		b.Nodes[id].Needs = lists[key.String()]
	}
}

func (b *builder) withFamilies(groups []*Group) (apps []string) {
	for _, group := range groups {
		for _, id := range group.Apps {
			apps = append(append(apps, id), b.Family(id)...)
		}
	}
	apps = slices.DeleteFunc(apps, b.skips)
	slices.Sort(apps)
	return slices.Clip(slices.Compact(apps))
}
