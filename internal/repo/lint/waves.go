package lint

import (
	"fmt"

	ordering "github.com/syncdag/syncdag/internal/order"
)

// siblings are the apps whose waves can be compared: those of one parent, on one cluster.
type siblings struct{ parent, cluster string }

func siblingsOf(node *ordering.Node) siblings {
	return siblings{node.Parent, node.App.Spec.Destination.Cluster()}
}

type appInWave struct {
	id   string
	wave int
}

// declaredWave takes a bad wave for none, as that is reported already.
func declaredWave(node *ordering.Node) (wave int, isDeclared bool) {
	if node.App == nil {
		return 0, false
	}
	wave, isDeclared, _ = ordering.ParseWave(node.App.Application)
	return wave, isDeclared
}

// latestWaves finds, among each set of siblings in a group, the app with the latest wave.
func latestWaves(order *ordering.Order, group *ordering.Group) map[siblings]appInWave {
	latest := map[siblings]appInWave{}
	for _, id := range group.Apps {
		node := order.Nodes[id]
		wave, isDeclared := declaredWave(node)
		if !isDeclared {
			continue
		}
		if known, found := latest[siblingsOf(node)]; !found || wave > known.wave {
			latest[siblingsOf(node)] = appInWave{id, wave}
		}
	}
	return latest
}

// contradictions finds apps that depend on a later wave. Of a whole set it names only the latest app, whose wave the remedy needs.
func contradictions(order *ordering.Order) (findings ordering.Faults) {
	latestIn := map[*ordering.Group]map[siblings]appInWave{}
	for _, declaration := range order.Declarations {
		node := order.Nodes[declaration.App]
		wave, isDeclared := declaredWave(node)
		isReportedAsCycle := node.Fault != nil && node.Fault.Name == ordering.FaultCycle
		if !isDeclared || isReportedAsCycle || ordering.InBinaryTree(node.App) {
			continue
		}
		if latestIn[declaration.On] == nil {
			latestIn[declaration.On] = latestWaves(order, declaration.On)
		}
		dependency, found := latestIn[declaration.On][siblingsOf(node)]
		if found && dependency.wave > wave {
			findings = append(findings, ordering.Fault{Name: ContradictsWaves, Place: declaration.Reason.Place, Apps: []string{node.ID},
				Cause:  fmt.Sprintf("%s is in wave %d but depends on %s, in the later wave %d", node.ID, wave, dependency.id, dependency.wave),
				Remedy: fmt.Sprintf("Move it to wave %d or later, or remove its wave.", dependency.wave)})
		}
	}
	return findings
}
