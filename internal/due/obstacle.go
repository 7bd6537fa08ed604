package due

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// windowsRecheck is how often a closed sync window is looked at again.
const windowsRecheck = 2 * time.Second

// invalid records why an app cannot be ordered or compared, if so.
func (s subject) invalid() bool {
	switch fault := s.node.Fault; {
	case s.Contested[s.node.ID] != "":
		s.set(v1alpha1.StateInvalid, "", "is left to the older AppGraph "+s.Contested[s.node.ID]+", which selects it too")
	case fault != nil && (fault.Name == generator.FaultUnknownDependency || fault.Name == generator.FaultSetNotGenerated):
		s.set(v1alpha1.StateWaiting, "", fault.Cause)
	case fault != nil:
		s.set(v1alpha1.StateInvalid, "", fault.Cause)
	case s.app.DeletionTimestamp != nil:
		s.set(v1alpha1.StateWaiting, "", "is being deleted")
	case s.app.ErrorCondition() != "":
		s.set(v1alpha1.StateInvalid, "", "has "+s.app.ErrorCondition())
	default:
		return false
	}
	return true
}

// unappliedBy returns the highest parent that has a change to the app, or to an app above it, still to apply,
// or a set whose apps may come before it and are yet to be generated.
func (s subject) unappliedBy() string {
	found := ""
	for child, id := s.node.ID, s.node.Parent; id != ""; child, id = id, s.Layout.Nodes[id].Parent {
		if parent := s.Apps[id]; !parent.AppliedFor(child, s.Apps[child], parent.Revisions()) || s.Layout.Nodes[id].PendingSet != "" {
			found = id
		}
	}
	return found
}

// obstacle says what keeps a due app from starting now.
func (s subject) obstacle(in flow, parent string, asked bool) (waitsFor, why string) {
	if !asked || !s.Request.IgnoreDependencies {
		if waitsFor, why = s.unmetDependency(in, parent); why != "" {
			return waitsFor, why
		}
	}
	switch project := s.Project(s.app); {
	case asked && s.Request.Revisions != nil && s.waitOnly():
		return "", "is automated and not held, so Argo CD would undo a rollback"
	case asked && s.Request.Revisions != nil && len(s.Request.Revisions) != len(s.app.Sources()):
		return "", fmt.Sprintf("has %d sources, and needs a revision for each", len(s.app.Sources()))
	case s.record.OffTarget && s.app.LastOperation().InFlight():
		return "", "is being synced by " + s.app.LastOperation().Initiator()
	case project != nil && project.Closed(s.app, s.Now) != "":
		s.until(s.Now.Add(windowsRecheck))
		return "", "waits for a sync window: " + project.Closed(s.app, s.Now)
	case asked:
	case s.Rules.Spec.MaxFailures > 0 && s.failures >= s.Rules.Spec.MaxFailures && s.record.Failure == nil:
		return "", fmt.Sprintf("waits, as maxFailures (%d) is reached", s.Rules.Spec.MaxFailures)
	case s.until(s.settledAt()):
		return "", "is new, and waits a moment for lower waves to be created"
	case s.protector[s.node.ID] != "" && s.until(s.Steps[s.protector[s.node.ID]].protectedUntil()):
		return "", fmt.Sprintf("lets run %d go on for a while before it takes over", s.records[s.protector[s.node.ID]].Run)
	}
	return "", ""
}

func (s subject) unmetDependency(in flow, parent string) (waitsFor, why string) {
	switch {
	case parent != "" && s.Layout.Nodes[parent].PendingSet != "":
		return "", "waits for ApplicationSet " + s.Layout.Nodes[parent].PendingSet + " to generate its apps"
	case parent != "":
		return parent, "waits for its parent " + parent + " to apply it"
	case in.blocker != "" && s.Layout.Nodes[in.blocker].External:
		return in.blocker, fmt.Sprintf("waits for %s, which %s", in.blocker, s.notReady(in.blocker))
	case in.blocker != "":
		return in.blocker, "waits for " + in.blocker
	}
	for _, id := range s.node.Needs {
		if _, starts := s.verdict.Start[id]; starts || s.records[id] != nil && s.records[id].State == v1alpha1.StateDue {
			continue
		}
		if why := s.notReady(id); why != "" {
			return id, fmt.Sprintf("waits for %s, which %s", id, why)
		}
	}
	return "", ""
}

// settledAt is when a new app stops waiting for lower waves, which cannot be
// missed by name. A parent creates its children wave by wave, so they need not wait.
func (s subject) settledAt() time.Time {
	conventions := s.Rules.Spec.OrderBy
	byWave := (len(conventions) == 0 || slices.Contains(conventions, v1alpha1.SyncWave)) && s.node.Parent == ""
	if !s.app.NeverSynced() || !byWave && !slices.Contains(conventions, v1alpha1.NamePrefix) {
		return time.Time{}
	}
	// Each further app extends the wait, up to a bound.
	const mostDelays = 6
	delay := s.Rules.Spec.NewAppDelay.Or(v1alpha1.DefaultNewAppDelay)
	if bound := s.app.CreationTimestamp.Add(mostDelays * delay); bound.Before(s.newestApp.Add(delay)) {
		return bound
	}
	return s.newestApp.Add(delay)
}

func (s subject) describeStep() {
	// An engine takes a new Workflow up at once.
	const enginesTime = 10 * time.Second
	switch step := s.Steps[s.node.ID]; {
	case step.Unseen && !s.until(step.Created.Add(enginesTime)):
		s.set(v1alpha1.StateRunning, "", "is in a run that Argo Workflows has not taken up; `syncdag check` tells why")
	case step.Phase == Queued:
		waitsFor := ""
		for _, from := range s.Layout.before[s.node.ID] {
			waitsFor = cmp.Or(waitsFor, s.flows[from].blocker)
		}
		s.set(v1alpha1.StateRunning, waitsFor, "waits for its turn")
	default:
		s.set(v1alpha1.StateRunning, "", cmp.Or(step.Message, step.Target.NotReady(s.app), "is being checked"))
	}
}

func (s subject) describeSuspended(n need) {
	switch {
	case s.record.RolledBack:
		s.set(v1alpha1.StateSuspended, "", "was rolled back to "+argocd.Short(s.app.LastOperation().Revisions())+", and stays there until it is resumed")
	case n.why != "":
		s.set(v1alpha1.StateSuspended, "", "is suspended, or else it would be due: "+n.why)
	default:
		s.set(v1alpha1.StateSuspended, "", "is suspended")
	}
}
