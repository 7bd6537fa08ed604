package argoapi

import "slices"

// Key is a short name for a resource of one cluster.
func (r ResourceRef) Key() string { return Hash(r.Group, r.Kind, r.Namespace, r.Name) }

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
