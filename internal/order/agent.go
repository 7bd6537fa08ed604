package order

import (
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// FaultAgent is the name of the fault that RefuseAgents reports.
const FaultAgent = "argocd-agent"

// RefuseAgents reports the selected apps that argocd-agent relays.
func RefuseAgents(order *Order) Faults {
	apps := slices.DeleteFunc(order.Selected(), func(id string) bool { return !order.Nodes[id].App.RelayedByAgent() })
	if len(apps) == 0 {
		return nil
	}
	return Faults{{Name: FaultAgent, Place: order.Nodes[apps[0]].App.Place, Apps: apps,
		Cause:  argoapi.AgentUnsupported + "; it relays " + Some(apps),
		Remedy: "Leave those apps out, with a label selector or spec.exclude."}}
}
