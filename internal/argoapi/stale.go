package argoapi

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Argo CD takes health from its cache of the cluster, which lags while CRDs are being created.
// Being Synced with what was synced proves that the cache has our sync. Any other status needs another proof.

const (
	// longestCacheLag is twice the longest lag that has been seen.
	longestCacheLag = 20 * time.Second
)

// StaleHealth is the clause about an app for which HealthMayBeStale holds.
const StaleHealth = "was synced so recently that its health may be from before that"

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

// HealthMayBeStale reports whether the last sync may have changed a resource with a health, without Argo CD's cache knowing it yet.
func (a *Application) HealthMayBeStale() bool {
	return a.MayLackLastSync() && (a.differsInWorkloads() || a.mayBeRevertedInGit())
}

// mayBeRevertedInGit reports that a later commit may match the workloads as they were before the last sync, so that a lagging cache shows
// no difference. What rules that out is a difference from that same commit which has changed since the sync began.
func (a *Application) mayBeRevertedInGit() bool {
	last := a.LastOperation()
	comparedBefore, differenceBefore, mayChangeWorkloads := strings.Cut(last.info(infoStatusBefore), "/")
	cacheHasMoved := comparedBefore == a.comparedHash() && differenceBefore != a.Difference(false)
	return mayChangeWorkloads && !last.Resync() && !a.Targets(a.Revisions()) && !cacheHasMoved
}

// statusBefore is the infoStatusBefore of a sync to the revisions. It is empty where that is known to change no workload.
func (a *Application) statusBefore(revisions []string) string {
	if a.StatusIsCurrent() && slices.Equal(a.Revisions(), revisions) && !a.differsInWorkloads() {
		return ""
	}
	return a.comparedHash() + "/" + a.Difference(false)
}

// comparedHash identifies the revisions and the sources that the status is from.
func (a *Application) comparedHash() string {
	compared := a.Status.Sync.ComparedTo
	parts := append([]string{compared.Source.identity()}, a.Revisions()...)
	for _, source := range compared.Sources {
		parts = append(parts, source.identity())
	}
	return Hash(parts...)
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
	if !last.Succeeded() || !a.StatusIsCurrent() || a.HasError() {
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
