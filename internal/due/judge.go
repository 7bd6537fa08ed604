package due

import (
	"cmp"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
)

const takenOver = "was taken over by a newer run"

func (s subject) set(state v1alpha1.State, waitsFor, message string) {
	s.record.State, s.record.WaitsFor, s.record.Message = state, waitsFor, argocd.OneLine(message)
}

func (s subject) judge(in flow) flow {
	id, record := s.node.ID, s.record
	blocked := flow{id, in.starting, in.stale}
	asked := s.requested[id] && !s.Request.Resume
	rollBack := asked && s.Request.Revisions != nil
	suspended := !rollBack && (record.RolledBack || s.Rules.Names(s.Rules.Spec.SuspendedApps, id))

	if record.Run != 0 && !s.givesWay(in, asked, suspended) {
		s.describeStep()
		return blocked
	}
	if s.invalid() {
		return blocked
	}
	n := s.need()
	if asked {
		n = need{why: cmp.Or(n.why, "it was asked for"), force: n.force, syncs: !rollBack && (n.syncs || s.app.Differs(false))}
	}
	parent := s.unappliedBy()
	switch {
	case suspended:
		s.describeSuspended(n)
		if n.why == "" || n.heal {
			return in
		}
		return blocked
	case n.why == "" && parent == "":
		s.set(v1alpha1.StateReleased, "", s.app.NotReady(Accept(s.node)))
		return in
	case n.failed:
		s.set(v1alpha1.StateFailed, "", n.why)
		return blocked
	}
	if waitsFor, why := s.obstacle(in, parent, asked); why != "" {
		if record.Run != 0 {
			s.describeStep()
			return blocked
		}
		s.set(v1alpha1.StateWaiting, waitsFor, why)
		if n.heal {
			return in
		}
		return blocked
	}
	return s.start(in, n, asked)
}

func (s subject) start(in flow, n need, asked bool) flow {
	id, spec := s.node.ID, s.Rules.Spec
	s.set(v1alpha1.StateDue, "", n.why)
	if n.syncs {
		s.syncing[id] = true
	}
	paused := !asked && (spec.Suspend || spec.Trigger == v1alpha1.TriggerManual)
	if paused && s.requested == nil {
		// Those after it are due too: status shows all that would sync.
		return in
	}
	if paused || in.stale && (!asked || !s.Request.IgnoreDependencies || s.Fresh.Apps[id].Revisions == nil) || s.Fresh != nil && s.record.OffTarget {
		delete(s.syncing, id)
		return flow{id, in.starting, in.stale}
	}
	target, _ := s.fresh(id)
	target.Action, target.Force = argocd.Sync, n.force
	switch {
	case asked && s.Request.Revisions != nil:
		target.Action, target.Revisions, target.Same, target.Filled = argocd.RollBack, s.Request.Revisions, false, false
	case n.heal:
		target.Action = argocd.Heal
	case s.waitOnly():
		target.Action = argocd.Wait
	}
	s.verdict.Start[id] = target
	if s.record.Run != 0 {
		s.withdraw(takenOver)
	}
	out := flow{starting: true, stale: in.stale}
	// A parent's sync may create or reorder its children, which what follows it must wait for.
	if (s.app.Children() != nil || s.app.Sets() != nil) && s.app.Differs(false) {
		out.blocker = id
	}
	return out
}

// givesWay decides whether an app with an unfinished step is looked at anew.
func (s subject) givesWay(in flow, asked, suspended bool) bool {
	step := s.Steps[s.node.ID]
	started := s.app.LastOperation().Run() == step.PlanID
	switch {
	case step.Target.Action == argocd.RollBack && !asked:
		return false
	case suspended && (!started || s.record.RolledBack):
		s.withdraw("was suspended")
	case s.node.Fault != nil && !started:
		s.withdraw("can no longer be ordered")
	case s.Rules.Spec.Suspend && !started && !step.Asked && !asked:
		s.withdraw("was left alone, as its AppGraph was suspended")
	case in.starting && step.Phase == Queued && !started:
		s.withdraw(takenOver)
	default:
		moved := !s.at(step.Target.Revisions, step.Target.Spec) && s.app.ErrorCondition() == "" && !suspended
		// A commit that changes nothing more is no reason to disturb a step.
		if moved && step.Target.Spec == s.app.SpecHash() && (!s.app.Differs(false) || started && s.app.LastOperation().InFlight() && s.app.LastOperation().RetryCount == 0) {
			moved = false
		}
		return asked || moved && !s.Rules.Spec.Suspend && s.Rules.Spec.Trigger != v1alpha1.TriggerManual
	}
	return true
}

func (s subject) withdraw(why string) {
	s.verdict.Withdraw[s.node.ID] = why
	s.verdict.Takeovers = max(s.verdict.Takeovers, s.Steps[s.node.ID].Takeovers+1)
	s.record.Run = 0
}
