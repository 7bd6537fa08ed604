package argoapi

import "strings"

// AgentUnsupported says why syncdag must not release the apps of argocd-agent.
const AgentUnsupported = "argocd-agent is not supported, as it can answer a refresh with an old status, and carry a prune's filter into the next sync"

// RelayedByAgent reports an app that argocd-agent copies between its control plane and a workload cluster.
func (a *Application) RelayedByAgent() bool {
	isCopy := a.Annotations["argocd.argoproj.io/source-uid"] != ""
	hasRelayedStatus := a.Annotations["argocd-agent.argoproj.io/last-updated"] != ""
	return isCopy || hasRelayedStatus || strings.Contains(a.Spec.Destination.Server, "agentName=")
}
