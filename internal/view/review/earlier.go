package review

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Hotfix is a release that was asked for past the app's dependencies.
type Hotfix struct {
	v1alpha1.Hotfix
	// Skips has a sentence about each app and ring that it would otherwise wait for.
	Skips []string `json:"skips,omitempty"`
}

// stage is something that a release passes on its way: an app, or a whole ring.
type stage struct {
	name string
	// gates are the names of its own, and apps the app itself or the ring's.
	gates []string
	apps  []*ordering.Node
}

func gateNames(gates ...[]v1alpha1.TemplateCall) (names []string) {
	for _, gate := range slices.Concat(gates...) {
		names = append(names, gate.Template)
	}
	return names
}

// earlier returns the stages before the app or ring, in their order. Of its own ring, an app has only the gates before it.
func (f Facts) earlier() (stages []stage) {
	own := f.node()
	if own == nil {
		return nil
	}
	start := own.ID
	if v1alpha1.IsRing(start) {
		start = own.Ring.Entry
	}
	ancestors, places := f.Order.Graph.Ancestors(start), map[*ordering.Ring]int{}
	for _, id := range f.Order.Graph.Sorted() {
		node := f.Order.Nodes[id]
		switch ring := node.Ring; {
		case !ancestors[id] || id == start:
		case ring != nil && id == ring.Entry && ring == own.Ring:
			stages = append(stages, stage{name: ring.Own.ID, gates: gateNames(ring.Before)})
		case ring != nil && id == ring.Entry:
			places[ring] = len(stages)
			stages = append(stages, stage{name: ring.Own.ID, gates: gateNames(ring.Before, ring.After)})
		case node.Join != "":
		case ring != nil && ring != own.Ring && ancestors[ring.Entry]:
			stages[places[ring]].apps = append(stages[places[ring]].apps, node)
		default:
			stages = append(stages, stage{name: id, gates: gateNames(node.Policy.Before, node.Policy.After), apps: []*ordering.Node{node}})
		}
	}
	return stages
}

// hasPassed reports whether a stage has passed the release on offer. But for a hotfix, none is on offer before that.
func (f Facts) hasPassed(s stage) bool {
	record := f.recordOf(s.name)
	if record.Name == "" && len(s.apps) == 1 {
		// An app outside the AppGraph only has to be Ready.
		app := f.Apps[s.name]
		isReady := app != nil && app.Status.Health.Status == argoapi.Healthy && app.Status.Sync.Status == argoapi.Synced
		return isReady || !f.isHotfix()
	}
	return record.State == v1alpha1.StateReleased || !f.isHotfix() && !record.PassedOver
}

func (f Facts) hotfix(earlier []stage) *Hotfix {
	if !f.isHotfix() {
		return nil
	}
	hotfix := &Hotfix{Hotfix: *f.asking().Hotfix}
	for _, s := range earlier {
		if f.hasPassed(s) {
			continue
		}
		skip := s.name
		if s.gates != nil {
			skip += " (" + strings.Join(s.gates, ", ") + ")"
		}
		hotfix.Skips = append(hotfix.Skips, skip+", which "+f.standingOf(s.name))
	}
	hotfix.Skips = shortened(hotfix.Skips)
	return hotfix
}

// unwell has a sentence for each earlier app that is Degraded now, whatever it has passed.
func (f Facts) unwell(earlier []stage) (sentences []string) {
	for _, s := range earlier {
		for _, node := range s.apps {
			if app := f.Apps[node.ID]; app != nil && f.sees(node.ID) && app.Status.Health.Status == argoapi.Degraded {
				sentences = append(sentences, node.ID+" is Degraded now")
			}
		}
	}
	return shortened(sentences)
}

// standingOf is a clause about an app or a ring that has yet to pass.
func (f Facts) standingOf(id string) string {
	switch record := f.recordOf(id); {
	case record.Name == "":
		return "is not Ready"
	case record.State == v1alpha1.StateFailed:
		return "has failed"
	case record.Gate != "":
		return "is at its gate " + record.Gate
	default:
		return "is " + strings.ToLower(string(record.State))
	}
}
