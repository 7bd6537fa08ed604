package argoapi

import "strings"

// LogClause ends a message with the command for the log of a pod, or of job/NAME.
func LogClause(namespace, pod string) string {
	return "; its log: `kubectl -n " + namespace + " logs " + pod + "`"
}

// logClause is empty for a hook that never ran, or that is of a kind with no log.
func (r ResourceResult) logClause() string {
	switch {
	case r.Status == syncFailed:
		return ""
	case r.Kind == "Job" || r.Kind == "Pod":
		return LogClause(r.Namespace, strings.ToLower(r.Kind)+"/"+r.Name)
	case r.Kind == "Workflow":
		return "; its log: `argo logs -n " + r.Namespace + " " + r.Name + "`"
	}
	return ""
}

// FailedHooks are those of the operation's last attempt.
func (s *OperationState) FailedHooks() (hooks []ResourceRef) {
	for _, result := range s.results() {
		if result.Failed() && result.HookType != "" {
			hooks = append(hooks, result.ResourceRef)
		}
	}
	return hooks
}
