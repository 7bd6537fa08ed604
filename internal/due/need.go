package due

import (
	"cmp"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
)

// need is what an app calls for, seen on its own.
type need struct {
	// why is empty where nothing is pending.
	why   string
	force bool
	heal  bool
	// syncs means that a full sync is expected, which depends-on dependents must follow.
	syncs bool
	// failed means that something is pending, but trying again would not help yet.
	failed bool
}

func (s subject) waitOnly() bool {
	return s.node.Rolled || argocd.RunsAhead(s.app, s.Project(s.app))
}

func (s subject) at(revisions []string, spec string) bool {
	return s.app.StatusIsCurrent() && spec == s.app.SpecHash() && slices.Equal(revisions, s.app.Revisions())
}

// resync says what calls for a sync even with no difference: a dependency that will be synced, or one that has been.
func (s subject) resync() (followed string, owed bool) {
	if s.waitOnly() || s.node.Policy.Resync == v1alpha1.ResyncNever {
		return "", false
	}
	if i := slices.IndexFunc(s.node.Needs, func(id string) bool { return s.syncing[id] }); i >= 0 {
		followed = s.node.Needs[i]
	}
	return followed, s.record != nil && s.newestDependencySync() > s.record.Against
}

// need also moves the record on past a commit that changes nothing.
func (s subject) need() need {
	app, record := s.app, s.record
	changed := !s.at(record.Revisions, record.Spec)
	prune := app.Prunes(s.node.Policy.Prune)
	followed, owed := s.resync()
	anyRevision := changed && s.Rules.Spec.Trigger == v1alpha1.TriggerAnyRevision && !s.waitOnly() && record.Spec != "" && !app.SyncedTo(app.Revisions())
	n := need{force: owed || anyRevision}
	difference := argocd.Target{Revisions: app.Revisions(), Accept: Accept(s.node)}.SyncReason(app, prune)
	n.syncs = n.force || difference != "" || followed != ""

	switch failure := record.Failure; {
	case followed != "" && (difference == "" || !changed || failure != nil):
		n.why = "follows " + followed
	case failure != nil && failure.Target == s.wanted():
		n.why = cmp.Or(failure.Message, "failed")
		retriable := !failure.Final && (!failure.Tried || app.NotReady(Accept(s.node)) == "")
		n.failed = !retriable || s.until(nextAttempt(record))
	case !app.StatusIsCurrent():
		n.why = "its spec is new"
	case record.OffTarget:
		n.why = "it was synced by hand, perhaps to another revision"
	case (changed || failure != nil) && difference != "":
		n.why = difference
	case argocd.DifferOnlyInNulls(record.Spec, app.SpecHash()):
		// The status has no nulls, so it cannot show whether Argo CD has compared this spec yet.
		n.why = "its spec is new"
	case owed:
		n.why = "a dependency was synced after it"
	case anyRevision:
		n.why = "it has the new revision " + argocd.Short(app.Revisions())
	case record.Unverified || failure != nil:
		n.why = "its last sync has yet to be seen Ready"
	default:
		record.Revisions, record.Spec = app.Revisions(), app.SpecHash()
		n.syncs = false
		if n.heal = s.drifted() && !s.until(nextAttempt(record)); n.heal {
			n.why = "it has drifted"
		}
	}
	return n
}

// drifted reports a difference that auto-sync would repair, were we not standing in for it.
func (s subject) drifted() bool {
	return s.app.Automated().SelfHeal && !s.waitOnly() && !Accept(s.node).OutOfSync && s.app.Differs(false) && !s.app.LastOperation().InFlight()
}
