package argoapi

import "slices"

// Key is the same only for the same resource of one cluster.
func (r ResourceRef) Key() string { return r.Group + "/" + r.Kind + "/" + r.Namespace + "/" + r.Name }

// Applied returns the resources that the operation has applied. Hooks are not among them.
func (s *OperationState) Applied() (applied []ResourceRef) {
	for _, result := range s.results() {
		if result.Status == Synced && result.HookType == "" {
			applied = append(applied, result.ResourceRef)
		}
	}
	return applied
}

// FailedWithNoEffect reports an operation that has failed by itself before it applied anything or began a hook, as when its cluster is away.
func (s *OperationState) FailedWithNoEffect() bool {
	hadEffect := func(r ResourceResult) bool { return r.Status != syncFailed && r.Status != pruneSkipped }
	return s.Failed() && !s.Terminated() && !slices.ContainsFunc(s.results(), hadEffect)
}

// AppliedRevisions are the commits and versions that the operation's own stood for. A tag or a branch may move on.
func (s *OperationState) AppliedRevisions() []string {
	if s.Rollback() && s.SyncResult != nil && s.SyncResult.revisions() != nil {
		return s.SyncResult.revisions()
	}
	return s.Revisions()
}
