package argoapi

import (
	"slices"
	"strconv"
	"time"
)

// Argo CD takes health from its cache of the cluster, which lags while CRDs are being created.
// Synced proves that the cache has our sync. An app that may differ needs another proof.

const (
	// longestCacheLag is twice the longest lag that has been seen.
	longestCacheLag = 20 * time.Second
)

// StaleHealth is the clause about an app for which HealthMayBeStale holds.
const StaleHealth = "is OutOfSync so soon after its sync that its health may be from before it"

// HasNoHealth reports a kind that is the same to an app's health, whatever its content and whether or not it exists yet.
func (r ResourceRef) HasNoHealth() bool {
	if r.Group == "" {
		return slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount"}, r.Kind)
	}
	return r.Group == "rbac.authorization.k8s.io" || r.Group == "admissionregistration.k8s.io"
}

// differsInWorkloads reports a difference in a resource that may have a health.
func (a *Application) differsInWorkloads() bool {
	changed, _ := a.Differing()
	return slices.ContainsFunc(changed, func(r ResourceRef) bool { return !r.HasNoHealth() })
}

// HealthMayBeStale reports whether a resource with a health differs that the last sync may have
// changed without Argo CD's cache knowing it yet.
func (a *Application) HealthMayBeStale() bool {
	return a.MayLackLastSync() && a.differsInWorkloads()
}

// MayLackLastSync reports a status from so soon after the last operation that the cache may not have had its changes. Both times are by Argo CD's clock.
func (a *Application) MayLackLastSync() bool {
	last, compared := a.LastOperation(), a.Status.ReconciledAt
	if last == nil || last.FinishedAt == nil {
		return false
	}
	return compared == nil || compared.Sub(last.FinishedAt.Time) < longestCacheLag
}

// ShowsLastSync reports a status that the cache cannot give without having the last sync's changes:
// no workload differs from what was synced or, where a later commit hides that, one is rolling out.
func (a *Application) ShowsLastSync() bool {
	last := a.LastOperation()
	if !last.Succeeded() || !a.StatusIsCurrent() || a.ErrorCondition() != "" {
		return false
	}
	if a.Targets(a.Revisions()) {
		return !a.differsInWorkloads()
	}
	return a.Status.Health.Status == Progressing
}

// Epoch changes whenever an app's status could stop being fresh.
func (a *Application) Epoch() string {
	last := a.LastOperation()
	return a.SpecHash() + " " + last.ID() + " " + strconv.FormatBool(last.InFlight())
}
