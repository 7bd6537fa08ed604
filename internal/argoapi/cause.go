package argoapi

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

func (s *OperationState) results() []ResourceResult {
	if s == nil || s.SyncResult == nil {
		return nil
	}
	return s.SyncResult.Resources
}

// Cause says why the operation failed, or what it is busy with.
func (s *OperationState) Cause() string {
	if s == nil {
		return ""
	}
	return redact(s.cause(), s.Sources())
}

func (s *OperationState) cause() string {
	if s.missedItsPin() {
		return "Argo CD applied " + Short(s.SyncResult.revisions()) + " in place of " + Short(s.Revisions())
	}
	for _, result := range s.results() {
		switch {
		case result.Failed() && result.HookType != "":
			return result.HookType + " hook " + result.Name + " failed: " + result.Message + result.logClause()
		case result.Failed():
			return result.String() + ": " + result.Message
		}
	}
	if s.HeldByWindow() {
		return s.Phase
	}
	return cmp.Or(s.Message, s.Phase)
}

// outage matches what Kubernetes clients say of a server that is away, overloaded or starting.
var outage = regexp.MustCompile(`(dial|read|write) tcp |connection (reset|refused)|closed (network|idle) connection|broken pipe|\bEOF\b|i/o timeout|TLS handshake|` +
	`http2:|stream error|code = Unavailable|no endpoints available|context deadline exceeded|in the time allotted|(?i:too many requests)|` +
	`unable to handle the request|apiserver (not ready|is shutting down)|etcdserver:|has not been fully initialized|not yet ready to handle`)

// Interrupted reports whether the operation's last try failed for want of a server or by Argo CD's restart, which says nothing about the revision.
func (s *OperationState) Interrupted() bool {
	hasFailed := s.Failed() || s.AwaitsRetry()
	return s.missedItsPin() || hasFailed && !slices.ContainsFunc(s.results(), ResourceResult.ranAndFailed) && outage.MatchString(s.Cause())
}

// ranAndFailed reports a hook's or a resource's own verdict, in whatever words, as against a failure to apply it.
func (r ResourceResult) ranAndFailed() bool { return r.HookPhase == "Failed" && r.Status != syncFailed }

// Unpruned returns what the operation found left over, and did not delete.
func (s *OperationState) Unpruned() (leftovers []ResourceRef) {
	for _, result := range s.results() {
		if result.Status == pruneSkipped {
			leftovers = append(leftovers, result.ResourceRef)
		}
	}
	return leftovers
}

// hookRanAndFailed tells a hook's own verdict, in whatever words, from a failure to create the hook.
func (s *OperationState) hookRanAndFailed() bool {
	return slices.ContainsFunc(s.results(), func(r ResourceResult) bool {
		return r.HookType != "" && r.ranAndFailed()
	})
}

// FailedHook returns the Cause where that is a hook's own verdict, or else "".
func (s *OperationState) FailedHook() string {
	if !s.hookRanAndFailed() {
		return ""
	}
	return s.Cause()
}

// HookRunning reports whether the operation waits for a hook.
func (s *OperationState) HookRunning() bool {
	return slices.ContainsFunc(s.results(), func(r ResourceResult) bool { return r.HookType != "" && r.HookPhase == PhaseRunning })
}

// HeldByWindow reports a sync of ours that a window has paused. Argo CD also says so in its first pass over that of a held app, and then goes on.
func (s *OperationState) HeldByWindow() bool {
	return s.InFlight() && s.Ours() && strings.Contains(s.Message, "blocked by sync window")
}

// AwaitsConfirmation reports an operation that a resource with Prune=confirm holds up.
func (s *OperationState) AwaitsConfirmation() bool {
	return s.InFlight() && strings.Contains(strings.ToLower(s.Message), "waiting for pruning confirmation")
}

// pruneSkipped is the status of a resource that Prune=false has kept.
const pruneSkipped = "PruneSkipped"

// Spared reports whether the operation was to prune the resource, and Prune=false has kept it.
func (s *OperationState) Spared(resource ResourceRef) bool {
	return s != nil && s.Operation.Sync.Prune && slices.ContainsFunc(s.results(), func(r ResourceResult) bool {
		return r.ResourceRef == resource && r.Status == pruneSkipped
	})
}

// RepoServerAway reports an error condition that says nothing about the app.
func (a *Application) RepoServerAway() bool {
	return a != nil && strings.Contains(a.errorText(), "code = Unavailable")
}

// CannotBeRendered reports an error condition that is about the app's sources, and no outage.
func (a *Application) CannotBeRendered() bool {
	return a.HasError() && !outage.MatchString(a.errorText())
}

// AwaitsRetry reports an operation that has failed, and is in the pause before its next attempt.
func (s *OperationState) AwaitsRetry() bool {
	return s.InFlight() && s.RetryCount > 0 && s.FinishedAt != nil
}

// AwaitsPerson reports an app that is paused, as a Rollout is for promotion, or whose sync needs a confirmation.
func (a *Application) AwaitsPerson() bool {
	last := a.LastOperation()
	return a.Status.Health.Status == Suspended || last.AwaitsConfirmation() && !last.Prune()
}
